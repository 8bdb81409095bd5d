use crate::norm::fold;
use crate::{BuiltinMetric, Covariance, Error, Float, Norm, Sphere, Weighted};

/// The first half of a metric that is a map of each row, and then a Minkowski distance.
/// A row is mapped in `f64`, and rounded once.
#[derive(Clone, Copy)]
pub(crate) enum RowMap<'m> {
    /// To a unit vector with one more coordinate, which is 1 for a zero row and otherwise 0.
    Direction,
    Place(Sphere),
    Whiten(&'m Covariance),
    Scale(&'m Weighted),
}

impl RowMap<'_> {
    /// The metric between mapped rows.
    pub fn inner(self) -> BuiltinMetric {
        match self {
            Self::Scale(weighted) => BuiltinMetric::Minkowski(weighted.p()),
            _ => BuiltinMetric::Euclidean,
        }
    }

    /// The length of a mapped row, if the map takes rows of this many columns.
    pub fn width(self, dimension: usize) -> Result<usize, Error> {
        let (metric, expected, width) = match self {
            Self::Direction => return Ok(dimension.saturating_add(1)),
            Self::Place(_) => ("haversine, which takes latitude and longitude,", 2, 3),
            Self::Whiten(covariance) => ("the covariance", covariance.dimension(), dimension),
            Self::Scale(weighted) => ("the list of weights", weighted.scales().len(), dimension),
        };
        if dimension == expected {
            return Ok(width);
        }
        Err(Error::MetricDimension { metric, expected, found: dimension })
    }

    pub fn makes_unit_vectors(self) -> bool {
        matches!(self, Self::Direction | Self::Place(_))
    }

    /// Maps a row that has a [`width`](Self::width) into `out`, which is that long.
    pub fn apply<T: Float>(self, row: &[T], out: &mut [T]) {
        match self {
            Self::Direction => direction(row, out),
            Self::Place(sphere) => out.copy_from_slice(&sphere.unit_vector(row[0], row[1])),
            Self::Whiten(covariance) => covariance.whiten(row, out),
            Self::Scale(weighted) => {
                for ((out, value), scale) in out.iter_mut().zip(row).zip(weighted.scales()) {
                    *out = T::from_f64(value.to_f64() * scale);
                }
            }
        }
    }

    /// The distance that users see, from the inner metric's rank. It is monotonic.
    pub fn report<T: Float>(self, rank: T) -> T {
        match self {
            Self::Direction => T::from_f64((rank.to_f64() / 2.0).min(2.0)),
            Self::Place(sphere) => T::from_f64(sphere.arc(rank.to_f64())),
            _ if self.inner().norm() == Some(Norm::SquaredL2) => rank.sqrt(),
            _ => rank,
        }
    }

    /// The distance between two rows as they come, or NaN if the map does not take them.
    pub fn distance<T: Float>(self, a: &[T], b: &[T]) -> T {
        let (Ok(width), true) = (self.width(a.len()), a.len() == b.len()) else {
            return T::from_f64(f64::NAN);
        };
        let mut mapped = vec![T::ZERO; 2 * width];
        let (from, to) = mapped.split_at_mut(width);
        self.apply(a, from);
        self.apply(b, to);
        self.report(self.inner().rank(from, to))
    }
}

fn direction<T: Float>(row: &[T], out: &mut [T]) {
    // In units of the largest coordinate, no square overflows and not all vanish.
    let largest = fold(row, row, |x, _| x.abs(), T::greater).to_f64();
    let (out, last) = out.split_at_mut(row.len());
    last[0] = T::from_f64(f64::from(largest == 0.0));
    if largest == 0.0 {
        return out.fill(T::ZERO);
    }
    let share = |value: T| value.to_f64() / largest;
    let inverse = 1.0 / fold(row, row, |x, _| share(x) * share(x), |x, y| x + y).sqrt();
    out.iter_mut().zip(row).for_each(|(out, &value)| *out = T::from_f64(share(value) * inverse));
}
