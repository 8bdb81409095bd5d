//! Distance as an index sees it. Only the author of an index needs this module.
//!
//! A [`Space`] stands between the user's rows and a structure, and gives two terms their meaning:
//!
//! - An *entered* row has been checked for range, so that every index refuses the same input. Some
//!   metrics also map it, as cosine does to a unit vector.
//! - A *reduced distance* orders rows as the true distance does, and is cheaper to compute. For
//!   Euclidean distance it is the square.

mod rows;
mod sparse;
mod underflow;

use std::sync::Arc;

use crate::error::Error;
use crate::metric::builtin::BuiltinMetric;
use crate::metric::row_map::RowMap;
use crate::metric::{Metric, SharedMetric, Shortcuts};
use crate::points::float::Float;
use crate::points::{Points, check_range, largest_magnitude};

pub use self::rows::{RowValues, StoredRows};
pub use crate::metric::norm::{ACCUMULATORS, Norm};
pub use crate::metric::products::byte_of;

/// A metric bound to one set of points: all that an index needs to know about distance.
///
/// Rows [`enter`](Self::enter) the space, are compared by their
/// [`reduced_distance`](Self::reduced_distance), and leave it with
/// [true distances](Self::to_true_distances).
#[derive(Clone, Debug)]
pub struct Space<T: Float> {
    metric: SharedMetric<T>,
    /// The metric between transformed rows. It is `metric` itself unless the rows are `mapped`.
    inner: SharedMetric<T>,
    mapped: bool,
    norm: Option<Norm>,
    clamped_norm: Option<Norm>,
    caps: Vec<T>,
    periodic_norm: Option<Norm>,
    sides: Vec<T>,
    /// Whether a reduced distance is the square of the distance between transformed rows.
    squared: bool,
    is_inner_product: bool,
    /// Whether each coordinate has to be a byte.
    takes_bytes: bool,
    dimension: usize,
    width: usize,
    /// The largest entered coordinate that cannot overflow a distance.
    limit: T,
}

impl<T: Float> Space<T> {
    /// The space of `points` under `metric`, and the points as it transformed them.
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
        let clamped_norm = inner.as_builtin().and_then(BuiltinMetric::clamped_norm);
        let squared = inner.as_builtin().is_some_and(BuiltinMetric::is_squared);
        let is_inner_product = inner.as_builtin() == Some(&BuiltinMetric::InnerProduct);
        let takes_bytes = inner.as_builtin() == Some(&BuiltinMetric::HammingBits);
        let mut caps = Vec::new();
        if let Some(BuiltinMetric::ClampedMinkowski(clamped)) = inner.as_builtin() {
            caps.extend(clamped.caps().iter().map(|&cap| T::from_f64(cap)));
            if caps.len() != dimension {
                let (metric, expected) = ("the list of caps", caps.len());
                return Err(Error::MetricDimension { metric, expected, found: dimension });
            }
        }
        let periodic_norm = inner.as_builtin().and_then(BuiltinMetric::periodic_norm);
        let sides = match map {
            Some(RowMap::Wrap(periodic)) => periodic.rounded_sides().collect(),
            _ => Vec::new(),
        };
        // A gap is at most twice the limit. A further factor of 2 leaves room for rounding.
        let share = T::MAX / T::from_f64(width as f64);
        let limit = match inner.as_builtin() {
            _ if squared || is_inner_product => share.sqrt() / T::from_f64(4.0),
            Some(_) => share / T::from_f64(4.0),
            None => T::MAX,
        };
        Ok(Self {
            mapped: map.is_some(),
            metric,
            inner,
            norm,
            clamped_norm,
            caps,
            periodic_norm,
            sides,
            squared,
            is_inner_product,
            takes_bytes,
            dimension,
            width,
            limit,
        })
    }

    /// Checks a batch of queries, and returns them as transformed rows.
    pub fn enter(&self, queries: &Points<T>) -> Result<Points<T>, Error> {
        self.check_dimension(queries.dimension())?;
        if let Some(map) = self.map().filter(|_| self.maps_rows()) {
            return Points::fill(queries.len(), self.width, &|first, run| {
                self.map_rows(map, &queries.as_slice()[first * self.dimension..], first, run)
            });
        }
        if queries.largest() > self.limit {
            check_range(queries.as_slice(), self.dimension, self.limit)?;
        }
        self.check_bytes(queries.as_slice(), 0)?;
        Ok(queries.clone())
    }

    /// Checks one query, and returns it as a transformed row. A mapped one is kept in `storage`.
    #[inline(always)]
    pub fn enter_row<'q>(&self, query: &'q [T], storage: &'q mut Vec<T>) -> Result<&'q [T], Error> {
        self.check_dimension(query.len())?;
        if let Some(map) = self.map() {
            check_range(query, self.dimension, T::MAX)?;
            storage.resize(self.width, T::ZERO);
            self.map_rows(map, query, 0, storage)?;
            return Ok(storage);
        }
        check_range(query, self.dimension, self.limit)?;
        self.check_bytes(query, 0)?;
        Ok(query)
    }

    /// Checks that these rows are bytes, if the metric needs that. Errors count them from `first`.
    #[inline(always)]
    fn check_bytes(&self, values: &[T], first: usize) -> Result<(), Error> {
        if self.takes_bytes
            && let Some(at) = values.iter().position(|&it| byte_of(it).is_none())
        {
            let (row, column) = (first + at / self.width, at % self.width);
            return Err(Error::NotByte { row, column, value: values[at].to_f64() });
        }
        Ok(())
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
            if let RowMap::OnSphere(sphere) = map
                && point[0].abs().to_f64() > sphere.highest_latitude()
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

    /// Checks rows that should have entered already, such as those of a saved index.
    /// Errors count them from `first`.
    pub fn check_entered(&self, values: &[T], first: usize) -> Result<(), Error> {
        self.check_bytes(values, first)?;
        if let Some(RowMap::Wrap(periodic)) = self.map() {
            for (row, point) in (first..).zip(values.chunks_exact(self.width)) {
                if let Some(column) = periodic.first_outside(point) {
                    return Err(Error::OutsideBox { row, column, value: point[column].to_f64() });
                }
            }
        }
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
            if unit
                && (Norm::SquaredL2.reduced_distance(point, &origin).to_f64() - 1.0).abs() > slack
            {
                return Err(Error::NotUnit { row });
            }
        }
        Ok(())
    }

    /// Refuses transformed points that differ, but only by gaps whose squares underflow. Unit vectors
    /// are let through: no change of scale would part them.
    pub fn check_extent(&self, points: &Points<T>) -> Result<(), Error> {
        let unit = self.map().is_some_and(RowMap::makes_unit_vectors);
        if self.squared && !unit { underflow::check_extent(points) } else { Ok(()) }
    }

    /// The reduced distance between two transformed rows: finite, and only negative for an inner product.
    #[inline]
    pub fn reduced_distance(&self, a: &[T], b: &[T]) -> T {
        match self.norm {
            Some(norm) => norm.reduced_distance(a, b),
            None => self.reduced_distance_without_norm(a, b),
        }
    }

    /// Kept out of line, so that a loop over a norm stays short.
    #[inline(never)]
    fn reduced_distance_without_norm(&self, a: &[T], b: &[T]) -> T {
        let reduced = match self.inner.as_builtin() {
            Some(builtin) => builtin.reduced_distance(a, b),
            None => self.inner.distance(a, b),
        };
        match reduced {
            distance if distance <= T::ZERO && !self.is_inner_product => T::ZERO,
            distance if distance < T::MAX => distance,
            _ => T::MAX,
        }
    }

    /// Turns reduced distances into true ones, in place. It never reverses two of them.
    #[inline]
    pub fn to_true_distances(&self, distances: &mut [T]) {
        if self.mapped && self.sides.is_empty() {
            self.to_true_distances_of_mapped(distances);
        } else if self.squared {
            distances.iter_mut().for_each(|reduced| *reduced = reduced.sqrt());
        } else if self.norm.is_none() {
            distances
                .iter_mut()
                .filter(|reduced| **reduced == T::MAX)
                .for_each(|reduced| *reduced = T::INFINITY);
        }
    }

    #[inline(never)]
    fn to_true_distances_of_mapped(&self, distances: &mut [T]) {
        if let Some(map) = self.map() {
            distances.iter_mut().for_each(|reduced| *reduced = map.true_distance(*reduced));
        }
    }

    /// Turns a reduced distance into the distance between transformed rows, for which the
    /// [`shortcuts`](Self::shortcuts) hold. A larger argument never gives a smaller result.
    #[inline]
    pub fn entered_distance(&self, reduced: T) -> T {
        if self.squared { reduced.sqrt() } else { reduced }
    }

    /// A lower bound on the reduced distance from `query` to any row in a box, where `corner` is the
    /// box's nearest point to the query. It holds after rounding.
    /// It is 0 unless the [`shortcuts`](Self::shortcuts) allow boxes, or the space is periodic and
    /// the corner is the nearest either way round.
    #[inline]
    pub fn bound_beyond(&self, query: &[T], corner: &[T]) -> T {
        // A norm rounds monotonically, and so needs no margin.
        if let Some(norm) = self.norm {
            return norm.reduced_distance(query, corner);
        } else if self.clamped_norm.or(self.periodic_norm).is_some() {
            return self.reduced_distance_without_norm(query, corner);
        }
        // The corner's ideal distance is a lower bound on a row's ideal one. So the rounding error
        // comes off twice: once for the corner's computed distance, and once for the row's.
        self.shortcuts().filter(|has| has.boxes || !self.sides.is_empty()).map_or(
            T::ZERO,
            |Shortcuts { rounding, .. }| {
                T::from_f64(rounding.below(
                    rounding.below(self.reduced_distance_without_norm(query, corner).to_f64()),
                ))
            },
        )
    }

    /// The largest reduced distance whose true distance is within a `radius`, which is zero or more
    /// unless the metric [is the inner product](Self::is_inner_product).
    pub fn reduced_radius(&self, radius: T) -> T {
        if self.is_inner_product {
            return radius.greater(-T::MAX).lesser(T::MAX);
        }
        let inside = |bits: u64| {
            let mut reduced = [T::from_bits(bits)];
            self.to_true_distances(&mut reduced);
            reduced[0] <= radius
        };
        // Bisects the bit patterns, from a narrow bracket around the ideal answer if that holds.
        let (ideal, slack) = match self.map() {
            Some(RowMap::UnitLength | RowMap::CenteredUnitLength) => (radius + radius, 1),
            Some(RowMap::Unchanged) => (radius, 1),
            Some(RowMap::OnSphere(sphere)) => {
                (T::from_f64(sphere.squared_chord(radius.to_f64())), 16)
            }
            _ if self.squared => (radius * radius, 1),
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

    /// Whether the metric is minus the inner product, the only one whose distances can be negative.
    #[inline]
    pub fn is_inner_product(&self) -> bool {
        self.is_inner_product
    }

    /// Whether an index stores other coordinates than it was given, as it does under cosine distance.
    pub fn maps_rows(&self) -> bool {
        self.metric.as_builtin().is_some_and(BuiltinMetric::maps_rows)
    }

    /// The metric, with whatever it learned from the points.
    pub fn metric(&self) -> &SharedMetric<T> {
        &self.metric
    }

    /// The norm that the reduced distance is, if it is one.
    #[inline]
    pub fn norm(&self) -> Option<Norm> {
        self.norm
    }

    /// The norm that the reduced distance is after clamping each gap to its [cap](Self::caps), if
    /// the metric does that.
    #[inline]
    pub fn clamped_norm(&self) -> Option<Norm> {
        self.clamped_norm
    }

    /// The largest gap that counts in each column. It is empty unless the metric clamps its gaps.
    #[inline]
    pub fn caps(&self) -> &[T] {
        &self.caps
    }

    /// The norm that the reduced distance is of the gaps in a periodic box, if it is one.
    #[inline]
    pub fn periodic_norm(&self) -> Option<Norm> {
        self.periodic_norm
    }

    /// The periodic box's side in each column, with the largest float for a column that does not
    /// wrap. It is empty unless the metric is periodic.
    #[inline]
    pub fn sides(&self) -> &[T] {
        &self.sides
    }

    /// The metric between transformed rows, if it is a built-in one.
    pub fn entered_metric(&self) -> Option<&BuiltinMetric> {
        self.inner.as_builtin()
    }

    /// What an index may assume of the distance between transformed rows.
    pub fn shortcuts(&self) -> Option<Shortcuts> {
        self.inner.shortcuts(self.width)
    }

    /// The number of columns in a query.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of values in a transformed row. Under cosine and haversine distance, that is one more
    /// than the dimension.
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
