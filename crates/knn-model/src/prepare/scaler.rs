use knn_index::{Float, MetricError, Points};

use super::quantile::Between;
use super::scale::{QUARTILES, Scale, bounds};
use crate::error::Error;

/// A [`Scale`] as learned from some rows. It computes in `f64`, and works for any finite values.
///
/// ```
/// # use knn_model::{Points, Scale, prepare::Scaler};
/// let scaler = Scaler::fit(Scale::MinMax, &Points::from_rows(&[[10.0, 7.0], [30.0, 7.0]])?)?;
/// assert_eq!(scaler.transform_row(&[40.0, 9.0])?, [1.5, 0.0]);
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
        let start = if scale == Scale::Symmetric { -1.0 } else { 0.0 };
        let mut this = Self { scale, start, ..Self::none(points.dimension()) };
        if scale == Scale::None {
            return Ok(this);
        }
        let (lows, highs) = bounds(points);
        for (low, high) in lows.iter().zip(&highs).map(|(a, b)| (a.to_f64(), b.to_f64())) {
            let factor = 1.0 / unit_of(low.abs().max(high.abs()));
            this.factors.push(factor);
            this.origins.push(low * factor);
            this.spreads.push((high * factor - low * factor) / (1.0 - start));
        }
        if scale == Scale::Standard {
            // Summing the gaps from the least value keeps the digits that a large offset would take.
            let gaps = this.means(points, |gap| gap);
            this.origins.iter_mut().zip(gaps).for_each(|(origin, gap)| *origin += gap);
            this.spreads = this.means(points, |gap| gap * gap).into_iter().map(f64::sqrt).collect();
        }
        for j in (0..lows.len()).filter(|_| scale == Scale::Robust) {
            let mut values: Vec<_> = points.rows().map(|row| row[j].to_f64()).collect();
            let [low, median, high] = QUARTILES.map(|share| {
                Between::select(&mut values, share).map_or(0.0, |at| at.times(this.factors[j]))
            });
            this.origins[j] = median;
            if high > low {
                this.spreads[j] = high - low;
            }
        }
        for j in (0..lows.len()).filter(|&j| lows[j] == highs[j]) {
            (this.factors[j], this.origins[j], this.spreads[j]) = (0.0, start, 1.0);
        }
        Ok(this)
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
        let scaled = Points::fill(points.len(), found, &|first, run| {
            for (out, row) in run.chunks_exact_mut(found).zip(points.rows().skip(first)) {
                let terms = self.gaps(row).zip(&self.spreads);
                for (out, (gap, spread)) in out.iter_mut().zip(terms) {
                    *out = T::from_f64(gap / spread + self.start);
                }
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

    /// Scales one row.
    pub fn transform_row<T: Float>(&self, row: &[T]) -> Result<Vec<T>, Error> {
        Ok(self.transform(&Points::from_slice(row, row.len())?)?.as_slice().to_vec())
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
    fn gaps<T: Float>(&self, row: &[T]) -> impl Iterator<Item = f64> {
        let columns = self.factors.iter().zip(&self.origins);
        row.iter().zip(columns).map(|(value, (factor, origin))| value.to_f64() * factor - origin)
    }

    /// Each column's mean of `term` over its gaps, none of which is larger than its spread.
    ///
    /// An ordinary sum rounds differently in another order of the rows, and that would decide which
    /// rows are exactly as far from a query. So each term is split into a coarse and a fine part, on
    /// grids wide enough for both sums to be exact, as in Demmel and Nguyen's reproducible summation.
    fn means<T: Float>(&self, points: &Points<T>, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let rows = points.len() as f64;
        // Adding a pivot and taking it away again rounds a part to the pivot's last digit.
        let pivot = |largest_part: f64| 12.0 * unit_of(largest_part * rows);
        let coarse_pivots = Vec::from_iter(self.spreads.iter().map(|&spread| pivot(term(spread))));
        let fine_pivots = Vec::from_iter(coarse_pivots.iter().map(|p| pivot(p * f64::EPSILON)));
        let mut sums = vec![(0.0, 0.0); self.dimension];
        for row in points.rows() {
            let pivots = coarse_pivots.iter().zip(&fine_pivots);
            for ((sum, gap), (coarse_pivot, fine_pivot)) in
                sums.iter_mut().zip(self.gaps(row)).zip(pivots)
            {
                let coarse = (term(gap) + coarse_pivot) - coarse_pivot;
                sum.0 += coarse;
                sum.1 += (term(gap) - coarse + fine_pivot) - fine_pivot;
            }
        }
        sums.into_iter().map(|(coarse, fine)| (coarse + fine) / rows).collect()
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
pub fn unit_of(size: f64) -> f64 {
    let exponent = size.to_bits() & f64::INFINITY.to_bits();
    f64::from_bits(exponent).clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE)
}
