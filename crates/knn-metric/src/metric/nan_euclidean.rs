//! Euclidean distance over the coordinates that both rows have.

use std::sync::Arc;

use super::Metric;
use super::norm::ACCUMULATORS;
use crate::error::Error;
use crate::points::Points;
use crate::points::float::Float;

/// Euclidean distance that skips missing coordinates, as scikit-learn's `nan_euclidean` does. It is
/// due to Dixon (1979).
///
/// The squared gaps are summed over the columns that both rows have. The sum is then multiplied by
/// the number of all columns over the number of those, to stand for the whole row. Two rows that
/// have no column in common are infinitely far apart. Between rows that lack nothing, it has the bits
/// of Euclidean distance. Between rows of different lengths, it is NaN.
///
/// [`Points`] cannot hold NaN, so there the largest float marks a missing coordinate.
/// [`points`](Self::points) puts it in.
///
/// ```
/// use knn_metric::Metric;
/// use knn_metric::metric::NanEuclidean;
///
/// let (a, b) = ([3.0, f64::NAN, f64::NAN, 6.0], [1.0, f64::NAN, 4.0, 5.0]);
/// assert_eq!(NanEuclidean::new().distance(&a, &b), (5.0_f64 * 4.0 / 2.0).sqrt());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NanEuclidean {
    caps: Arc<[f64]>,
}

impl NanEuclidean {
    /// The plain distance.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance in which a column's gap counts as its cap at most, which lets the column hold a
    /// [category](super::Clamped). A column past the end of `caps` has no cap.
    pub fn clamped(caps: &[f64]) -> Result<Self, Error> {
        match caps.iter().position(|&cap| cap < 0.0 || cap.is_nan()) {
            Some(column) => Err(Error::Cap { column, cap: caps[column] }),
            None => Ok(Self { caps: caps.into() }),
        }
    }

    /// The largest gap that counts in a column.
    #[inline]
    pub fn cap<T: Float>(&self, column: usize) -> T {
        self.caps.get(column).map_or(T::INFINITY, |&cap| T::from_f64(cap))
    }

    /// Whether a coordinate is there: it is neither NaN nor the mark that stands for NaN.
    #[inline]
    pub fn is_present<T: Float>(value: T) -> bool {
        value < T::MAX
    }

    /// The largest magnitude that cannot overflow a distance between rows of this dimension.
    pub fn limit<T: Float>(dimension: usize) -> T {
        (T::MAX / T::from_f64(dimension as f64)).sqrt() / T::from_f64(4.0)
    }

    /// Copies `values`, row after row, and marks each NaN as missing. Infinity is refused, and so is
    /// a value that could overflow a distance.
    pub fn points<T: Float>(values: &[T], dimension: usize) -> Result<Points<T>, Error> {
        let limit = Self::limit::<T>(dimension.max(1));
        if let Some(at) = values.iter().position(|value| value.abs() > limit) {
            let (row, column) = (at / dimension.max(1), at % dimension.max(1));
            return Err(Error::out_of_range(row, column, values[at], limit));
        }
        let marked =
            values.iter().map(|&value| if Self::is_present(value) { value } else { T::MAX });
        Points::new(marked.collect(), dimension)
    }
}

impl<T: Float> Metric<T> for NanEuclidean {
    fn distance(&self, a: &[T], b: &[T]) -> T {
        if a.len() != b.len() {
            return T::from_f64(f64::NAN);
        }
        let (mut sums, mut shared) = ([T::ZERO; ACCUMULATORS], 0);
        for (column, (&x, &y)) in a.iter().zip(b).enumerate() {
            let is_shared = Self::is_present(x) & Self::is_present(y);
            let gap = if is_shared { (x - y).abs().lesser(self.cap(column)) } else { T::ZERO };
            sums[column % ACCUMULATORS] = sums[column % ACCUMULATORS] + gap * gap;
            shared += usize::from(is_shared);
        }
        if shared == 0 {
            return T::INFINITY;
        }
        let sum = sums.into_iter().fold(T::ZERO, |total, sum| total + sum);
        (sum * (T::from_f64(a.len() as f64) / T::from_f64(shared as f64))).sqrt()
    }
}
