//! How high a row's key must be for the row to be within a limit.
//!
//! Let Q and X be the [masses](SparseMetric::mass) of the query and of a row. Their *overlap* S is a
//! sum over the columns that both have, of:
//!
//! | Metric | Each column's term | The reduced distance |
//! |---|---|---|
//! | Euclidean | The product of the values | Q + X - 2S |
//! | Cosine | The same, with Q = X = 1 | 2 - 2S |
//! | Inner product | The same | -S |
//! | Manhattan | The lesser magnitude, or 0 if the signs differ | Q + X - 2S |
//! | Jaccard | 1 | 1 - S / (Q + X - S) |
//!
//! So under each metric, a row is within a limit only if S - slope x X is at least some number that
//! is the same for all rows. That pair is a [`Bar`].
//!
//! A *score* is the overlap in the lists that have been added. The overlap in the others is at most
//! the sum of their terms for each list's largest weight, which is MaxScore's bound (Turtle and
//! Flood, 1995). No term exceeds the root of the product of its two values' masses, so by the
//! Cauchy-Schwarz inequality that overlap is also at most the root of the query's mass in those
//! columns times the root of the row's, its *tail*. A *key* adds the lesser bound to the score.
//!
//! # Rounding
//!
//! The magnitudes of all terms add up to at most (Q + X) / 2. Count errors in units of that times
//! `f32::EPSILON`. For a query of n values, the score errs by less than n + 2 units. The bounds on
//! the other lists and the key's own four operations err by less than 12, a unit vector's mass by 4,
//! and the distance that the metric computes, in `f64` from fewer than 2^33 terms, by less than 20.
//! A bar is lowered by n + 64 units. It is also lowered by what underflow can take from that distance,
//! and by what raising weights to [`LEAST_WEIGHT`] can take from the score.

use knn_metric::Float;
use knn_metric::metric::SparseMetric;

use super::{LEAST_WEIGHT, Postings};

/// With more values than this in a query, the errors of its score are no longer small.
const MOST_VALUES: usize = 1 << 20;
/// With a scaled mass above this, a query's score could overflow.
const MOST_MASS: f64 = 1e30;

/// A row can only be within the limit if its key under this `slope` is at least `least`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bar {
    pub slope: f32,
    pub least: f32,
}

/// Gives the bar for each limit of one query.
pub(super) struct Bound {
    metric: SparseMetric,
    scale: f64,
    /// The query's scaled mass.
    pub mass: f64,
    /// The share of the masses that is left after the margin for rounding.
    kept: f64,
    floor: f64,
}

impl Bound {
    /// There is none for a query whose scores could not be trusted.
    pub fn new<T: Float>(postings: &Postings, values: &[T]) -> Option<Self> {
        let mass = values.iter().map(|value| postings.scaling.mass_of(value.to_f64())).sum();
        let count = values.len() as f64;
        (values.len() <= MOST_VALUES && mass <= MOST_MASS).then(|| Self {
            metric: postings.scaling.metric,
            scale: postings.scaling.scale,
            mass,
            kept: 1.0 - (count + 64.0) * f64::from(f32::EPSILON),
            floor: (count + 1.0) * 2.0 * f64::from(LEAST_WEIGHT),
        })
    }

    pub fn bar<T: Float>(&self, limit: T) -> Bar {
        let limit = limit.to_f64() + T::MIN_POSITIVE.to_f64();
        let half = self.kept / 2.0;
        let (slope, least) = match self.metric {
            // An empty query is at 0 from an empty row, though they do not overlap.
            SparseMetric::Cosine => (0.0, self.kept * self.mass - limit / 2.0),
            SparseMetric::Euclidean => {
                (half, half * self.mass - limit * self.scale * self.scale / 2.0)
            }
            // Here the masses only enter through the margin for rounding.
            SparseMetric::InnerProduct => {
                (half - 0.5, (half - 0.5) * self.mass - limit * self.scale * self.scale)
            }
            SparseMetric::Manhattan => (half, half * self.mass - limit * self.scale / 2.0),
            SparseMetric::Jaccard => {
                let similarity = (self.kept - limit).max(0.0);
                let slope = self.kept * similarity / (1.0 + similarity);
                (slope, slope * self.mass)
            }
        };
        // It stays finite, and so above the key of a row that is done.
        Bar { slope: slope as f32, least: ((least - self.floor) as f32).next_down().max(f32::MIN) }
    }
}
