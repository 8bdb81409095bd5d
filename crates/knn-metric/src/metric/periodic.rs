use super::minkowski::Exponent;
use crate::error::Error;
use crate::points::float::Float;

/// Minkowski's p with the sides of a periodic box, in which what leaves through one wall comes back
/// through the opposite one.
///
/// Each coordinate is first wrapped into the box, from 0 to its side. A column's gap is then the
/// shorter way round, `min(|a - b|, side - |a - b|)`, which simulations call the minimum image. A
/// column whose side is infinite is an ordinary one. Sides are rounded to the points' float.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(f64, Vec<f64>)"))]
pub struct Periodic(Exponent, Vec<f64>);

impl TryFrom<(f64, Vec<f64>)> for Periodic {
    type Error = Error;

    fn try_from((p, sides): (f64, Vec<f64>)) -> Result<Self, Error> {
        if sides.is_empty() {
            return Err(Error::NoColumns);
        }
        if let Some(column) = sides.iter().position(|&side| side <= 0.0 || side.is_nan()) {
            return Err(Error::Side { column, side: sides[column] });
        }
        Ok(Self(p.try_into()?, sides))
    }
}

impl Periodic {
    /// The exponent.
    pub fn p(&self) -> Exponent {
        self.0
    }

    /// The box's side along each column.
    pub fn sides(&self) -> &[f64] {
        &self.1
    }

    /// The sides in the points' float. The largest float stands for an infinite side, so that
    /// kernels can subtract an infinite gap from it without making NaN.
    pub(crate) fn rounded_sides<T: Float>(&self) -> impl Iterator<Item = T> {
        self.1.iter().map(|&side| rounded(side))
    }

    /// Wraps a row into the box.
    pub(crate) fn wrap<T: Float>(&self, row: &[T], out: &mut [T]) {
        for ((out, &value), side) in out.iter_mut().zip(row).zip(self.rounded_sides()) {
            *out = wrap(value, side);
        }
    }

    /// The first column in which this row lies outside the box, if there is one.
    pub(crate) fn first_outside<T: Float>(&self, row: &[T]) -> Option<usize> {
        row.iter().zip(self.rounded_sides()).position(|(&value, side)| wrap(value, side) != value)
    }

    /// Minkowski's reduced distance of the shorter gaps.
    pub(crate) fn reduced_distance<T: Float>(&self, a: &[T], b: &[T]) -> T {
        let shorter = |gap: T, side: T| gap.lesser(side - gap);
        // Rows are usually inside the box already. Without the branches of wrapping, this sum is
        // vectorized, and a value that is outside makes it NaN.
        let inside = self.0.reduced_length(a, b, &self.1, |x, y, side| {
            let side = rounded(side);
            let gap = shorter((x - y).abs(), side);
            if is_inside(x, side) & is_inside(y, side) { gap } else { T::from_f64(f64::NAN) }
        });
        if !inside.to_f64().is_nan() {
            return inside;
        }
        self.0.reduced_length(a, b, &self.1, |x, y, side| {
            let side = rounded(side);
            shorter((wrap(x, side) - wrap(y, side)).abs(), side)
        })
    }

    /// How far rounding can move a distance, however short it is. Two wrapped coordinates and their
    /// difference are each rounded at the scale of the side, and the way round keeps those errors.
    pub(crate) fn absolute_error<T: Float>(&self) -> f64 {
        let sides = self.rounded_sides::<T>().filter(|&side| side < T::MAX);
        sides.map(|side| side.to_f64() * (2.0 * T::EPSILON.to_f64())).sum()
    }
}

#[inline]
fn rounded<T: Float>(side: f64) -> T {
    T::from_f64(side).greater(T::MIN_POSITIVE).lesser(T::MAX)
}

#[inline]
fn is_inside<T: Float>(value: T, side: T) -> bool {
    ((T::ZERO <= value) & (value < side)) | (side == T::MAX)
}

#[inline]
fn wrap<T: Float>(value: T, side: T) -> T {
    if is_inside(value, side) {
        return value;
    }
    // A value just below zero rounds up to the side itself, which is the same place as zero.
    let wrapped = T::from_f64(value.to_f64().rem_euclid(side.to_f64()));
    if wrapped == side { T::ZERO } else { wrapped }
}
