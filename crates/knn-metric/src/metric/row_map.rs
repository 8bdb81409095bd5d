use super::builtin::BuiltinMetric;
use super::covariance::Covariance;
use super::norm::fold;
use super::periodic::Periodic;
use super::scratch::with_zeros;
use super::sphere::Sphere;
use super::weighted::{Weighted, scaled};
use crate::error::Error;
use crate::points::float::Float;

/// The first half of a metric that is a map of each row, and then a Minkowski distance.
/// A row is mapped in `f64`, and rounded once.
#[derive(Clone, Copy)]
pub(crate) enum RowMap<'m> {
    /// To a unit vector with one more coordinate, which is 1 for a zero row and otherwise 0.
    UnitLength,
    /// The same, after taking the row's mean off each of its values.
    CenteredUnitLength,
    /// No change. The metric reports the square that Euclidean distance takes the root of.
    Unchanged,
    OnSphere(Sphere),
    Whiten(&'m Covariance),
    Scale(&'m Weighted),
    /// Into a periodic box. The distance between such rows is still the periodic one.
    Wrap(&'m Periodic),
}

impl RowMap<'_> {
    /// The metric between mapped rows.
    pub fn inner(self) -> BuiltinMetric {
        match self {
            Self::Scale(weighted) => BuiltinMetric::Minkowski(weighted.p()),
            Self::Wrap(periodic) => BuiltinMetric::Periodic(periodic.clone()),
            _ => BuiltinMetric::Euclidean,
        }
    }

    /// The length of a mapped row, if the map takes rows of this many columns.
    pub fn width(self, dimension: usize) -> Result<usize, Error> {
        let (metric, expected, width) = match self {
            Self::UnitLength | Self::CenteredUnitLength => return Ok(dimension.saturating_add(1)),
            Self::Unchanged => return Ok(dimension),
            Self::OnSphere(_) => ("haversine, which takes latitude and longitude,", 2, 3),
            Self::Whiten(covariance) => ("the covariance", covariance.dimension(), dimension),
            Self::Scale(weighted) => ("the list of weights", weighted.scales().len(), dimension),
            Self::Wrap(periodic) => ("the periodic box", periodic.sides().len(), dimension),
        };
        if dimension == expected {
            return Ok(width);
        }
        Err(Error::MetricDimension { metric, expected, found: dimension })
    }

    pub fn makes_unit_vectors(self) -> bool {
        matches!(self, Self::UnitLength | Self::CenteredUnitLength | Self::OnSphere(_))
    }

    /// Maps a row that has a [`width`](Self::width) into `out`, which is that long.
    pub fn apply<T: Float>(self, row: &[T], out: &mut [T]) {
        match self {
            Self::UnitLength => direction(row, out),
            Self::CenteredUnitLength => centered_direction(row, out),
            Self::Unchanged => out.copy_from_slice(row),
            Self::OnSphere(sphere) => out.copy_from_slice(&sphere.unit_vector(row[0], row[1])),
            Self::Whiten(covariance) => covariance.whiten(row, out),
            Self::Wrap(periodic) => periodic.wrap(row, out),
            Self::Scale(weighted) => {
                for ((out, value), scale) in out.iter_mut().zip(row).zip(weighted.scales()) {
                    *out = scaled(*value, *scale);
                }
            }
        }
    }

    /// The distance that users see, from the inner metric's reduced distance. It is monotonic.
    #[inline]
    pub fn true_distance<T: Float>(self, reduced: T) -> T {
        match self {
            Self::Unchanged => reduced,
            Self::UnitLength | Self::CenteredUnitLength => {
                T::from_f64((reduced.to_f64() / 2.0).lesser(2.0))
            }
            Self::OnSphere(sphere) => T::from_f64(sphere.arc(reduced.to_f64())),
            Self::Whiten(_) => reduced.sqrt(),
            Self::Scale(weighted) => weighted.p().true_distance(reduced),
            Self::Wrap(periodic) => periodic.p().true_distance(reduced),
        }
    }

    /// The distance between two unmapped rows of one length, or NaN if the map does not take them.
    pub fn distance<T: Float>(self, a: &[T], b: &[T]) -> T {
        let Ok(width) = self.width(a.len()) else {
            return T::from_f64(f64::NAN);
        };
        with_zeros(2 * width, |mapped| {
            let (from, to) = mapped.split_at_mut(width);
            self.apply(a, from);
            self.apply(b, to);
            self.true_distance(self.inner().reduced_distance(from, to))
        })
    }
}

/// Writes a quarter of each value's difference from the row's mean.
#[inline(always)]
pub(super) fn center<T: Float>(row: &[T], out: &mut [f64]) {
    // Taking the first value off first makes a constant row exactly zero, and saves the digits of one
    // that is far from zero. Quarters cannot overflow.
    let first = row.first().map_or(0.0, |value| value.to_f64() / 4.0);
    out.iter_mut().zip(row).for_each(|(out, value)| *out = value.to_f64() / 4.0 - first);
    let mean = fold(out, out, |x, _| x / row.len() as f64, |x, y| x + y);
    out.iter_mut().for_each(|value| *value -= mean);
}

fn centered_direction<T: Float>(row: &[T], out: &mut [T]) {
    let mut centered = vec![0.0; row.len()];
    center(row, &mut centered);
    let mut unit = vec![0.0; out.len()];
    direction(&centered, &mut unit);
    out.iter_mut().zip(unit).for_each(|(out, value)| *out = T::from_f64(value));
}

fn direction<T: Float>(row: &[T], out: &mut [T]) {
    out[..row.len()].copy_from_slice(row);
    to_direction(out, unit_scale(row));
}

/// What takes a row to unit length: a number to divide it by, and then one to multiply it by. The
/// second is 0 for a row of zeros.
pub(crate) type UnitScale = [f64; 2];

#[inline(always)]
pub(crate) fn unit_scale<T: Float>(row: &[T]) -> UnitScale {
    // In units of the largest coordinate, no square overflows and not all vanish. The square of an
    // `f32` does neither in `f64`, and needs no such unit.
    let is_wide = size_of::<T>() == size_of::<f64>();
    let largest = || fold(row, row, |x, _| x.abs(), T::greater).greater(T::from_bits(1));
    let unit = if is_wide { largest().to_f64() } else { 1.0 };
    let square = fold(row, row, |x, _| (x.to_f64() / unit) * (x.to_f64() / unit), |x, y| x + y);
    [unit, if square == 0.0 { 0.0 } else { 1.0 / square.sqrt() }]
}

/// Scales a row in place. It is followed by one more coordinate, which marks a row of zeros.
#[inline(always)]
pub(crate) fn to_direction<T: Float>(row: &mut [T], [unit, factor]: UnitScale) {
    let Some((last, row)) = row.split_last_mut() else { return };
    let unit = if size_of::<T>() == size_of::<f64>() { unit } else { 1.0 };
    for value in row {
        *value = T::from_f64(value.to_f64() / unit * factor);
    }
    *last = T::from_f64(f64::from(factor == 0.0));
}
