use knn_index::{Float, MetricError, Points};

use super::moments::Moments;
use super::quantile::Between;
use super::scale::{QUARTILES, Scale, bounds};
use crate::error::Error;

/// A [`Scale`] as learned from some rows. It computes in `f64`, and works for any finite values.
///
/// ```
/// # use knn_model::{Points, Scale, prepare::Scaler};
/// let scaler = Scaler::fit(Scale::MinMax, &Points::from_rows(&[[10.0, 7.0], [30.0, 7.0]])?)?;
/// assert_eq!(scaler.transform(&Points::from_rows(&[[40.0, 9.0]])?)?.row(0), [1.5, 0.0]);
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaler {
    scale: Scale,
    dimension: usize,
    // A value becomes (value * factor - origin) / spread + start. The factor is a power of two that
    // brings the column near 1, so it changes no rounding, and no sum or square leaves the range.
    factors: Vec<f64>,
    origins: Vec<f64>,
    spreads: Vec<f64>,
    start: f64,
}

impl Scaler {
    /// Learns `scale` from at least one row, in O(rows x dimension).
    pub fn fit<T: Float>(scale: Scale, points: &Points<T>) -> Result<Self, Error> {
        if points.is_empty() {
            return Err(Error::NoRows);
        }
        if scale == Scale::None {
            return Ok(Self::none(points.dimension()));
        } else if scale == Scale::Learned {
            return Err(Error::NeedsTargets);
        }
        let (lows, highs) = bounds(points);
        let ranges = lows.iter().zip(&highs).map(|(low, high)| (low.to_f64(), high.to_f64()));
        let mut this = Self::by_range(scale, ranges);
        if scale == Scale::Standard {
            // Summing the differences from the least value keeps the digits that a large offset would take.
            let mut all = Vec::from_iter((0..lows.len()).map(|at| this.moments(at, points.len())));
            for row in points.rows() {
                all.iter_mut()
                    .zip(this.differences(row))
                    .for_each(|(moments, difference)| moments.add(difference, 1.0));
            }
            all.into_iter().enumerate().for_each(|(at, moments)| this.standardize(at, moments));
        }
        for at in (0..lows.len()).filter(|_| scale == Scale::Robust) {
            let mut values: Vec<_> = points.rows().map(|row| row[at].to_f64()).collect();
            this.set_quartiles(at, QUARTILES.map(|level| Between::select(&mut values, level)));
        }
        Ok(this)
    }

    /// Scales each column by its least and greatest value. Standard and robust scaling go on from there.
    pub(super) fn by_range(
        scale: Scale,
        ranges: impl ExactSizeIterator<Item = (f64, f64)>,
    ) -> Self {
        let start = if scale == Scale::Symmetric { -1.0 } else { 0.0 };
        let mut this = Self { scale, start, ..Self::none(ranges.len()) };
        for (low, high) in ranges.filter(|_| scale != Scale::None) {
            let factor = 1.0 / unit_of(low.abs().max(high.abs()));
            let is_constant = low == high;
            this.factors.push(if is_constant { 0.0 } else { factor });
            this.origins.push(if is_constant { start } else { low * factor });
            let spread = (high * factor - low * factor) / (1.0 - start);
            this.spreads.push(if is_constant { 1.0 } else { spread });
        }
        this
    }

    /// Empty sums for this many [differences](Self::difference) of a column that is scaled by its range.
    pub(super) fn moments(&self, column: usize, rows: usize) -> Moments {
        Moments::new(self.spreads[column], rows)
    }

    /// A value's signed distance from its column's origin.
    pub(super) fn difference(&self, column: usize, value: f64) -> f64 {
        value * self.factors[column] - self.origins[column]
    }

    pub(super) fn standardize(&mut self, column: usize, moments: Moments) {
        if self.factors[column] > 0.0 {
            let (mean, deviation) = moments.mean_and_deviation();
            self.origins[column] += mean;
            self.spreads[column] = deviation;
        }
    }

    pub(super) fn set_quartiles(&mut self, column: usize, quartiles: [Option<Between>; 3]) {
        let factor = self.factors[column];
        let [low, median, high] = quartiles.map(|at| at.map_or(0.0, |at| at.times(factor)));
        self.origins[column] = median;
        if high > low {
            self.spreads[column] = high - low;
        }
    }

    /// What a column's differences are multiplied by, unless it is constant or is not scaled.
    pub(super) fn stretch(&self, column: usize) -> Option<f64> {
        let factor = self.factors.get(column).filter(|&&factor| factor > 0.0)?;
        Some(factor / self.spreads[column])
    }

    /// How far from zero it puts the value that `other` puts at zero, in a column that both have
    /// scaled by the same range.
    pub(super) fn offset_from(&self, other: &Self, column: usize) -> f64 {
        let offset = |spread| (self.origins[column] - other.origins[column]) / spread;
        self.spreads.get(column).map_or(0.0, offset)
    }

    pub(crate) fn none(dimension: usize) -> Self {
        let (factors, origins, spreads) = Default::default();
        Self { scale: Scale::None, dimension, factors, origins, spreads, start: 0.0 }
    }

    /// The kind of scaling.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// Scales every row.
    pub fn transform<T: Float>(&self, points: &Points<T>) -> Result<Points<T>, Error> {
        let (expected, found) = (self.dimension, points.dimension());
        if found != expected {
            return Err(MetricError::Dimension { expected, found }.into());
        }
        if self.scale == Scale::None {
            return Ok(points.clone());
        }
        let scaled = Points::fill(points.len(), found, &|first, chunk| {
            for (out, row) in chunk.chunks_exact_mut(found).zip(points.rows().skip(first)) {
                out.iter_mut().zip(self.scaled(row)).for_each(|(out, value)| *out = value);
            }
            Ok(())
        });
        scaled.map_err(|error| match error {
            MetricError::NotFinite { row, column, .. } => {
                Error::OutOfScale { row, column, value: points.row(row)[column].to_f64() }
            }
            error => error.into(),
        })
    }

    /// The scaled values of a row. There are none under [`Scale::None`].
    #[inline]
    pub(super) fn scaled<T: Float>(&self, row: &[T]) -> impl Iterator<Item = T> {
        let terms = self.differences(row).zip(&self.spreads);
        terms.map(|(difference, spread)| T::from_f64(difference / spread + self.start))
    }

    /// Whether it could have been learned from rows of this dimension.
    #[cfg(feature = "serde")]
    pub(crate) fn is_sound(&self, dimension: usize) -> bool {
        let len = if self.scale == Scale::None { 0 } else { dimension };
        let whole = |part: &[f64]| part.len() == len && part.iter().all(|value| value.is_finite());
        self.dimension == dimension
            && [&self.factors, &self.origins, &self.spreads].into_iter().all(|part| whole(part))
            && self.spreads.iter().all(|&spread| spread > 0.0)
            && self.start.is_finite()
    }

    /// Each value's signed distance from its column's origin.
    #[inline]
    fn differences<T: Float>(&self, row: &[T]) -> impl Iterator<Item = f64> {
        let columns = self.factors.iter().zip(&self.origins);
        row.iter().zip(columns).map(|(value, (factor, origin))| value.to_f64() * factor - origin)
    }

    /// The least and the greatest training value of a column, if this scale keeps them.
    #[cfg(feature = "serde")]
    pub(crate) fn range(&self, column: usize) -> Option<(f64, f64)> {
        let (factor, origin) = (*self.factors.get(column)?, *self.origins.get(column)?);
        let width = self.spreads.get(column)? * (1.0 - self.start);
        let keeps = matches!(self.scale, Scale::MinMax | Scale::Symmetric) && factor > 0.0;
        keeps.then(|| (origin / factor, (origin + width) / factor))
    }
}

/// The power of two at or below `size`, kept where both it and its inverse have full precision.
/// Values divided by it keep their digits, and can be squared without overflow or underflow.
#[inline]
pub(crate) fn unit_of(size: f64) -> f64 {
    let exponent = size.to_bits() & f64::INFINITY.to_bits();
    f64::from_bits(exponent).clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE)
}

/// The `unit_of` the largest magnitude among `values`.
#[doc(hidden)]
pub fn common_unit(values: impl Iterator<Item = f64>) -> f64 {
    unit_of(values.map(f64::abs).fold(0.0, f64::max))
}
