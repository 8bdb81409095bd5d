use std::borrow::Cow;
use std::sync::Arc;

use crate::points::check_range;
use crate::{BuiltinMetric, Error, Float, Metric, Norm, Points, SharedMetric, Shortcuts};

/// A metric bound to one set of points: all that an index needs to know about distance.
///
/// Rows *enter* the space, which checks their range, so every index refuses the same inputs.
/// Entered rows are compared by [`rank`](Self::rank), and a rank is turned into the distance that
/// users see by [`report`](Self::report).
#[derive(Clone, Debug)]
pub struct Space<T: Float> {
    metric: SharedMetric<T>,
    norm: Option<Norm>,
    dimension: usize,
    /// The largest coordinate that cannot overflow a distance.
    limit: T,
}

impl<T: Float> Space<T> {
    /// The space of `points` under `metric`, and the points as they entered it.
    pub fn new(points: &Points<T>, metric: impl Metric<T>) -> Result<(Self, Points<T>), Error> {
        let dimension = points.dimension();
        let norm = metric.as_builtin().and_then(BuiltinMetric::norm);
        // A gap is at most twice the limit. A further factor of 2 leaves room for rounding.
        let share = T::MAX / T::from_f64(dimension as f64);
        let limit = match (norm, metric.as_builtin()) {
            (Some(Norm::SquaredL2), _) => share.sqrt() / T::from_f64(4.0),
            (_, Some(_)) => share / T::from_f64(4.0),
            (_, None) => T::MAX,
        };
        let space = Self { metric: Arc::new(metric), norm, dimension, limit };
        let points = space.enter(points)?;
        if norm == Some(Norm::SquaredL2) {
            check_extent(&points)?;
        }
        Ok((space, points))
    }

    /// Checks a batch of queries, and returns them as [`rank`](Self::rank) takes them.
    pub fn enter(&self, queries: &Points<T>) -> Result<Points<T>, Error> {
        self.check_dimension(queries.dimension())?;
        if queries.largest() > self.limit {
            check_range(queries.as_slice(), self.dimension, self.limit)?;
        }
        Ok(queries.clone())
    }

    /// Checks one query, and returns it as [`rank`](Self::rank) takes it.
    #[inline]
    pub fn enter_row<'q>(&self, query: &'q [T]) -> Result<Cow<'q, [T]>, Error> {
        self.check_dimension(query.len())?;
        check_range(query, self.dimension, self.limit)?;
        Ok(Cow::Borrowed(query))
    }

    /// The ranking distance between two entered rows: finite, and not negative.
    #[inline]
    pub fn rank(&self, a: &[T], b: &[T]) -> T {
        let Some(norm) = self.norm else {
            return match self.metric.distance(a, b) {
                distance if distance <= T::ZERO => T::ZERO,
                distance if distance < T::MAX => distance,
                _ => T::MAX,
            };
        };
        norm.rank(a, b)
    }

    /// Turns ranking distances into true ones, in place. A larger rank never gives a smaller one.
    #[inline]
    pub fn report(&self, ranks: &mut [T]) {
        if self.norm == Some(Norm::SquaredL2) {
            ranks.iter_mut().for_each(|rank| *rank = rank.sqrt());
        } else if self.norm.is_none() {
            ranks.iter_mut().filter(|rank| **rank == T::MAX).for_each(|rank| *rank = T::INFINITY);
        }
    }

    /// The largest rank whose reported distance is at most `radius`, which must not be negative.
    pub fn rank_limit(&self, radius: T) -> T {
        let inside = |bits: u64| {
            let mut rank = [T::from_bits(bits)];
            self.report(&mut rank);
            rank[0] <= radius
        };
        // Bisects the bit patterns, from a narrow bracket around the ideal answer if that holds.
        let ideal = if self.norm == Some(Norm::SquaredL2) { radius * radius } else { radius.abs() };
        let end = T::INFINITY.bits();
        let (low, high) = (end.min(ideal.bits()).saturating_sub(1), end.min(ideal.bits() + 3));
        let mut low = if inside(low) { low } else { 0 };
        let mut high = if high == end || inside(high) { end } else { high };
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if inside(middle) { &mut low } else { &mut high }) = middle;
        }
        T::from_bits(low)
    }

    /// The metric.
    pub fn metric(&self) -> &SharedMetric<T> {
        &self.metric
    }

    /// The norm that [`rank`](Self::rank) is, if it is one.
    #[inline]
    pub fn norm(&self) -> Option<Norm> {
        self.norm
    }

    /// Whether no rank is below the largest gap between the two rows' coordinates.
    pub fn is_at_least_largest_gap(&self) -> bool {
        let minkowski = matches!(self.metric.as_builtin(), Some(BuiltinMetric::Minkowski(_)));
        self.norm.map_or(minkowski, |norm| norm != Norm::SquaredL2)
    }

    /// What an index may assume of the distance between entered rows.
    pub fn shortcuts(&self) -> Option<Shortcuts> {
        self.metric.shortcuts(self.dimension)
    }

    /// The number of columns in a query.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of values in an entered row.
    #[inline]
    pub fn width(&self) -> usize {
        self.dimension
    }

    #[inline]
    fn check_dimension(&self, found: usize) -> Result<(), Error> {
        let expected = self.dimension;
        if found == expected { Ok(()) } else { Err(Error::Dimension { expected, found }) }
    }
}

/// Refuses points that differ, but only by gaps whose squares underflow.
fn check_extent<T: Float>(points: &Points<T>) -> Result<(), Error> {
    let limit = T::MIN_POSITIVE.sqrt().to_f64();
    let Some(first) = points.rows().next() else { return Ok(()) };
    let mut sides: Vec<_> = first.iter().map(|value| (value.to_f64(), value.to_f64())).collect();
    let mut extent = 0.0_f64;
    for row in points.rows().filter(|&row| row != first) {
        for ((low, high), value) in sides.iter_mut().zip(row) {
            (*low, *high) = (low.min(value.to_f64()), high.max(value.to_f64()));
            extent = extent.max(*high - *low);
        }
        if extent >= limit {
            return Ok(());
        }
    }
    if extent == 0.0 { Ok(()) } else { Err(Error::TooClose { extent, limit }) }
}
