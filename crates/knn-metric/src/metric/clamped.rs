use super::minkowski::Exponent;
use crate::error::Error;
use crate::points::float::Float;

/// Minkowski's p with a cap for each column: a column's gap counts as `min(|a - b|, cap)`.
///
/// It lets one column hold a category. If the codes are at least the cap apart, any two different
/// categories are exactly the cap apart. A column whose cap is infinite is an ordinary number.
/// Caps are rounded to the points' float.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(f64, Vec<f64>)"))]
pub struct Clamped(Exponent, Vec<f64>);

impl TryFrom<(f64, Vec<f64>)> for Clamped {
    type Error = Error;

    fn try_from((p, caps): (f64, Vec<f64>)) -> Result<Self, Error> {
        if caps.is_empty() {
            return Err(Error::NoColumns);
        }
        if let Some(column) = caps.iter().position(|&cap| cap < 0.0 || cap.is_nan()) {
            return Err(Error::Cap { column, cap: caps[column] });
        }
        // A cap of -0 would give a distance whose bits do not sort.
        Ok(Self(p.try_into()?, caps.into_iter().map(f64::abs).collect()))
    }
}

impl Clamped {
    /// The exponent.
    pub fn p(&self) -> Exponent {
        self.0
    }

    /// Each column's cap.
    pub fn caps(&self) -> &[f64] {
        &self.1
    }

    /// Minkowski's reduced distance of the clamped gaps. Clamping is exact and monotonic, so the
    /// rounding error and the bounds for boxes are those of the plain distance.
    pub(crate) fn reduced_distance<T: Float>(&self, a: &[T], b: &[T]) -> T {
        self.0.reduced_length(a, b, &self.1, |x, y, cap| (x - y).abs().lesser(T::from_f64(cap)))
    }
}
