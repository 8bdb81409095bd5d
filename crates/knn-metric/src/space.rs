use std::borrow::Cow;
use std::sync::Arc;

use crate::map::RowMap;
use crate::points::{check_range, largest_magnitude};
use crate::{BuiltinMetric, Error, Float, Metric, Norm, Points, SharedMetric, Shortcuts};

/// A metric bound to one set of points: all that an index needs to know about distance.
///
/// Rows *enter* the space, which checks their range, so every index refuses the same inputs. Some
/// metrics also map them, as cosine does to unit vectors. Entered rows are compared by
/// [`rank`](Self::rank), and a rank is turned into the distance that users see by
/// [`report`](Self::report).
#[derive(Clone, Debug)]
pub struct Space<T: Float> {
    metric: SharedMetric<T>,
    /// The metric between entered rows: the same, unless they are `mapped`.
    inner: SharedMetric<T>,
    mapped: bool,
    norm: Option<Norm>,
    dimension: usize,
    width: usize,
    /// The largest entered coordinate that cannot overflow a distance.
    limit: T,
}

impl<T: Float> Space<T> {
    /// The space of `points` under `metric`, and the points as they entered it.
    pub fn new(points: &Points<T>, metric: impl Metric<T>) -> Result<(Self, Points<T>), Error> {
        let dimension = points.dimension();
        let space = if let Some(BuiltinMetric::Mahalanobis(covariance)) = metric.as_builtin() {
            check_range(points.as_slice(), dimension, T::MAX / T::from_f64(4.0))?;
            Self::bind(Arc::new(BuiltinMetric::Mahalanobis(covariance.fitted(points)?)), dimension)?
        } else {
            Self::bind(Arc::new(metric), dimension)?
        };
        let points = space.enter(points)?;
        space.check_extent(&points)?;
        Ok((space, points))
    }

    /// The space that had this [`metric`](Self::metric) and dimension. Nothing is learned.
    pub fn restore(metric: impl Metric<T>, dimension: usize) -> Result<Self, Error> {
        if dimension == 0 {
            return Err(Error::NoColumns);
        }
        Self::bind(Arc::new(metric), dimension)
    }

    fn bind(metric: SharedMetric<T>, dimension: usize) -> Result<Self, Error> {
        let map = metric.as_builtin().and_then(BuiltinMetric::row_map);
        let width = map.map_or(Ok(dimension), |map| map.width(dimension))?;
        if let Some(RowMap::Whiten(covariance)) = map {
            covariance.check()?;
        }
        let inner = map.map_or_else(|| metric.clone(), |map| Arc::new(map.inner()));
        let norm = inner.as_builtin().and_then(BuiltinMetric::norm);
        // A gap is at most twice the limit. A further factor of 2 leaves room for rounding.
        let share = T::MAX / T::from_f64(width as f64);
        let limit = match (norm, inner.as_builtin()) {
            (Some(Norm::SquaredL2), _) => share.sqrt() / T::from_f64(4.0),
            (_, Some(_)) => share / T::from_f64(4.0),
            (_, None) => T::MAX,
        };
        Ok(Self { mapped: map.is_some(), metric, inner, norm, dimension, width, limit })
    }

    /// Checks a batch of queries, and returns them as [`rank`](Self::rank) takes them.
    pub fn enter(&self, queries: &Points<T>) -> Result<Points<T>, Error> {
        self.check_dimension(queries.dimension())?;
        if let Some(map) = self.map() {
            return Points::fill(queries.len(), self.width, &|first, run| {
                self.map_rows(map, &queries.as_slice()[first * self.dimension..], first, run)
            });
        }
        if queries.largest() > self.limit {
            check_range(queries.as_slice(), self.dimension, self.limit)?;
        }
        Ok(queries.clone())
    }

    /// Checks one query, and returns it as [`rank`](Self::rank) takes it.
    #[inline(always)]
    pub fn enter_row<'q>(&self, query: &'q [T]) -> Result<Cow<'q, [T]>, Error> {
        self.check_dimension(query.len())?;
        if let Some(map) = self.map() {
            check_range(query, self.dimension, T::MAX)?;
            let mut mapped = vec![T::ZERO; self.width];
            return self.map_rows(map, query, 0, &mut mapped).map(|()| Cow::Owned(mapped));
        }
        check_range(query, self.dimension, self.limit)?;
        Ok(Cow::Borrowed(query))
    }

    #[inline]
    fn map(&self) -> Option<RowMap<'_>> {
        if self.mapped { self.metric.as_builtin()?.row_map() } else { None }
    }

    /// Fills `mapped` from the rows of `values`. Errors count them from `first`.
    #[inline(never)]
    fn map_rows(
        &self,
        map: RowMap,
        values: &[T],
        first: usize,
        mapped: &mut [T],
    ) -> Result<(), Error> {
        let pairs = values.chunks_exact(self.dimension).zip(mapped.chunks_exact_mut(self.width));
        for (row, (point, out)) in (first..).zip(pairs) {
            if let RowMap::Place(sphere) = map
                && point[0].abs() > T::from_f64(sphere.pole())
            {
                return Err(Error::Latitude {
                    row,
                    value: point[0].to_f64(),
                    limit: sphere.pole(),
                });
            }
            map.apply(point, out);
            if !map.makes_unit_vectors()
                && let Some(column) = out.iter().position(|&value| !self.holds(value))
            {
                let value = point[column].to_f64();
                let limit = self.limit.to_f64() * (value / out[column].to_f64()).abs();
                return Err(Error::TooLarge { row, column, value, limit });
            }
        }
        Ok(())
    }

    fn holds(&self, value: T) -> bool {
        value.abs() <= self.limit
    }

    /// Checks rows that are said to have entered already. Errors count them from `first`.
    pub fn check_entered(&self, values: &[T], first: usize) -> Result<(), Error> {
        let unit = self.map().is_some_and(RowMap::makes_unit_vectors);
        if !unit && self.holds(largest_magnitude(values)) {
            return Ok(());
        }
        let slack = (self.width as f64 + 8.0) * 2.0 * T::EPSILON.to_f64();
        let origin = vec![T::ZERO; self.width.min(values.len())];
        for (row, point) in (first..).zip(values.chunks_exact(self.width)) {
            if let Some(column) = point.iter().position(|&value| !self.holds(value)) {
                return Err(Error::out_of_range(row, column, point[column], self.limit));
            }
            if unit && (Norm::SquaredL2.rank(point, &origin).to_f64() - 1.0).abs() > slack {
                return Err(Error::NotUnit { row });
            }
        }
        Ok(())
    }

    /// Refuses entered points that differ, but only by gaps whose squares underflow. Unit vectors
    /// are let through: no change of scale would part them.
    pub fn check_extent(&self, points: &Points<T>) -> Result<(), Error> {
        let unit = self.map().is_some_and(RowMap::makes_unit_vectors);
        if self.norm == Some(Norm::SquaredL2) && !unit { check_extent(points) } else { Ok(()) }
    }

    /// The ranking distance between two entered rows: finite, and not negative.
    #[inline]
    pub fn rank(&self, a: &[T], b: &[T]) -> T {
        let Some(norm) = self.norm else {
            return match self.inner.distance(a, b) {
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
        if self.mapped {
            self.report_mapped(ranks);
        } else if self.norm == Some(Norm::SquaredL2) {
            ranks.iter_mut().for_each(|rank| *rank = rank.sqrt());
        } else if self.norm.is_none() {
            ranks.iter_mut().filter(|rank| **rank == T::MAX).for_each(|rank| *rank = T::INFINITY);
        }
    }

    #[inline(never)]
    fn report_mapped(&self, ranks: &mut [T]) {
        if let Some(map) = self.map() {
            ranks.iter_mut().for_each(|rank| *rank = map.report(*rank));
        }
    }

    /// The distance between entered rows that [`shortcuts`](Self::shortcuts) speak of, from their
    /// rank. A larger rank never gives a smaller one.
    #[inline]
    pub fn span(&self, rank: T) -> T {
        if self.norm == Some(Norm::SquaredL2) { rank.sqrt() } else { rank }
    }

    /// A rank that no row is below which lies, in every column, at `corner` or beyond it as seen
    /// from `query`. It is 0 unless the [`shortcuts`](Self::shortcuts) allow boxes.
    #[inline]
    pub fn bound_beyond(&self, query: &[T], corner: &[T]) -> T {
        // A norm rounds monotonically, and so needs no margin.
        if let Some(norm) = self.norm {
            return norm.rank(query, corner);
        }
        // One margin leads from the corner's computed distance to its ideal one, which no row's
        // ideal one is below; the second, on to the row's computed one.
        self.shortcuts().filter(|has| has.boxes).map_or(
            T::ZERO,
            |Shortcuts { rounding, .. }| {
                T::from_f64(rounding.below(rounding.below(self.rank(query, corner).to_f64())))
            },
        )
    }

    /// The largest rank whose reported distance is at most `radius`, which must not be negative.
    pub fn rank_limit(&self, radius: T) -> T {
        let inside = |bits: u64| {
            let mut rank = [T::from_bits(bits)];
            self.report(&mut rank);
            rank[0] <= radius
        };
        // Bisects the bit patterns, from a narrow bracket around the ideal answer if that holds.
        let (ideal, slack) = match self.map() {
            Some(RowMap::Direction) => (radius + radius, 1),
            Some(RowMap::Place(sphere)) => (T::from_f64(sphere.squared_chord(radius.to_f64())), 16),
            _ if self.norm == Some(Norm::SquaredL2) => (radius * radius, 1),
            _ => (radius, 1),
        };
        let (ideal, end) = (ideal.abs().bits(), T::INFINITY.bits());
        let (low, high) = (end.min(ideal).saturating_sub(slack), end.min(ideal + 3 * slack));
        let mut low = if inside(low) { low } else { 0 };
        let mut high = if high == end || inside(high) { end } else { high };
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if inside(middle) { &mut low } else { &mut high }) = middle;
        }
        T::from_bits(low)
    }

    /// The metric, with whatever it learned from the points.
    pub fn metric(&self) -> &SharedMetric<T> {
        &self.metric
    }

    /// The norm that [`rank`](Self::rank) is, if it is one.
    #[inline]
    pub fn norm(&self) -> Option<Norm> {
        self.norm
    }

    /// The metric between entered rows, if it is a built-in one.
    pub fn entered_metric(&self) -> Option<&BuiltinMetric> {
        self.inner.as_builtin()
    }

    /// What an index may assume of the distance between entered rows.
    pub fn shortcuts(&self) -> Option<Shortcuts> {
        self.inner.shortcuts(self.width)
    }

    /// The number of columns in a query.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of values in an entered row.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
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
