use knn_engine::collect::{Filter, Goal};
use knn_metric::Float;
use knn_metric::space::Space;

use super::progress::Progress;
use super::row_set::RowSet;
use crate::error::{Error, MAX_NEIGHBORS};

/// What to look for: the k nearest rows, those within a radius, or both; among all rows, or some.
///
/// | Wanted | Search |
/// |---|---|
/// | The k nearest | [`Search::nearest(k)`](Self::nearest) |
/// | All within a radius | [`Search::within(radius)`](Self::within), or [`within_each(&radii)`](Self::within_each) |
/// | The k nearest within a radius | [`Search::within(radius).at_most(k)`](Self::at_most) |
/// | Any of these among some rows | [`.among_rows(&set)`](Self::among_rows), or [`.among(&function)`](Self::among) |
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points, Search};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 2.0, 3.0], 1)?, Euclidean)?;
/// let in_stock = [false, false, true, true];
/// let found = tree.search(&[0.2], Search::nearest(1).among(&|row| in_stock[row]))?;
/// assert_eq!(found[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Search<'f, T: Float> {
    k: Option<usize>,
    radius: Option<T>,
    pub(crate) radii: Option<&'f [T]>,
    pub(crate) filter: Option<Filter<'f>>,
    pub(crate) row_set: Option<&'f RowSet<'f, T>>,
    /// Whether each of the index's own rows only looks for higher ones, so that a pair comes once.
    pub(crate) higher_only: bool,
    /// Whether the rows are only counted, so that any k of them will do.
    pub(crate) is_count: bool,
    /// Whether the rows within a radius may come in any order.
    pub(crate) is_unordered: bool,
    cap: usize,
    progress: Option<&'f Progress>,
}

impl<'f, T: Float> Search<'f, T> {
    /// The `k` nearest rows, or all of them if there are fewer.
    pub fn nearest(k: usize) -> Self {
        Self {
            k: Some(k),
            radius: None,
            radii: None,
            filter: None,
            row_set: None,
            higher_only: false,
            is_count: false,
            is_unordered: false,
            cap: MAX_NEIGHBORS,
            progress: None,
        }
    }

    /// The rows whose reported distance is at most `radius`. It may only be negative under the inner
    /// product, where a radius of -0.9 asks for products of at least 0.9.
    pub fn within(radius: T) -> Self {
        Self { k: None, radius: Some(radius), ..Self::nearest(0) }
    }

    /// As [`within`](Self::within), with one radius for each query of a batch or a stream.
    pub fn within_each(radii: &'f [T]) -> Self {
        Self { k: None, radii: Some(radii), ..Self::nearest(0) }
    }

    /// The same search, cut to its `k` nearest rows. The index stops looking once it has them.
    ///
    /// ```
    /// # use knn_index::{Euclidean, Index, KdTree, Points, Search};
    /// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 9.0], 1)?, Euclidean)?;
    /// let partner = Search::within(2.0).at_most(1);
    /// assert_eq!(tree.search(&[0.9], partner)?[0].row, 1);
    /// assert!(tree.search(&[5.0], partner)?.is_empty());
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    pub fn at_most(self, k: usize) -> Self {
        Self { k: Some(self.k.map_or(k, |before| before.min(k))), ..self }
    }

    /// The same search within a radius, whose rows may come in any order. Where a radius holds thousands
    /// of rows, sorting them takes longer than finding them. A search that has a k stays in order.
    ///
    /// ```
    /// # use knn_index::{Euclidean, Index, KdTree, Points, Search};
    /// let tree = KdTree::build(&Points::new(vec![1.0, 0.0, 9.0], 1)?, Euclidean)?;
    /// let found = tree.search(&[0.0], Search::within(2.0).unordered())?;
    /// assert_eq!(found.iter().map(|neighbor| neighbor.distance).sum::<f64>(), 1.0);
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    pub fn unordered(self) -> Self {
        Self { is_unordered: true, ..self }
    }

    /// The same search among only the rows of a list or a mask, in place of any earlier filter.
    pub fn among_rows(self, rows: &'f RowSet<'f, T>) -> Self {
        Self { filter: Some(Filter::Members(&rows.members)), row_set: Some(rows), ..self }
    }

    /// The same search among only the rows for which `allowed` is true, in place of any earlier
    /// filter. An index asks about any of its rows, in any order and any number of times, and needs
    /// the same answer each time. If few rows pass, [`among_rows`](Self::among_rows) is far quicker.
    pub fn among(self, allowed: &'f (dyn Fn(usize) -> bool + Sync)) -> Self {
        Self { filter: Some(Filter::Function(allowed)), row_set: None, ..self }
    }

    /// The same search, but a batch whose size is not known beforehand stops with
    /// [`Error::ResultTooLarge`] soon after it has found this many neighbours. A caller that streams
    /// then tries again with fewer queries. One query is never refused for this.
    pub fn capped(self, neighbors: usize) -> Self {
        Self { cap: neighbors, ..self }
    }

    /// The same search, which counts its finished queries in `progress`, and fails with
    /// [`Error::Cancelled`] soon after that is cancelled.
    pub fn watch(self, progress: &'f Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// The most rows that it asks for, if it has such a limit.
    pub fn k(&self) -> Option<usize> {
        self.k
    }

    /// Its filter as a function of the row, if it has one.
    pub fn filter(&self) -> Option<impl Fn(usize) -> bool + Sync + use<'f, T>> {
        self.filter.map(|filter| {
            move |row: usize| {
                filter.function().map_or_else(|| filter.allows(row as u32), |allows| allows(row))
            }
        })
    }

    /// How far it looks, if it is a search within one radius.
    pub fn radius(&self) -> Option<T> {
        self.radius
    }

    /// Its one radius, or each query's, or none.
    pub fn radii(&self) -> &[T] {
        self.radii.unwrap_or(self.radius.as_slice())
    }

    /// The same search for only these of its queries, which matters if each has its own radius.
    pub fn for_queries(self, queries: std::ops::Range<usize>) -> Self {
        let part = |radii: &'f [T]| radii.get(queries).unwrap_or_default();
        Self { radii: self.radii.map(part), ..self }
    }

    pub(crate) fn with_radius(self, radius: T) -> Self {
        Self { radius: Some(radius), radii: None, ..self }
    }

    pub(crate) fn with_radii(self, radii: &'f [T]) -> Self {
        Self { radius: None, radii: Some(radii), ..self }
    }

    /// The radius of the query with this number, if it has one.
    #[inline]
    pub(crate) fn radius_of(&self, query: usize) -> Option<T> {
        self.radius.or_else(|| self.radii?.get(query).copied())
    }

    /// The same search for a count, which may stop at `extra` more rows than its k.
    pub(crate) fn counted(self, extra: usize) -> Self {
        Self { k: self.k.map(|k| k.saturating_add(extra)), is_count: true, ..self }
    }

    pub(crate) fn without_filter(self) -> Self {
        Self { filter: None, row_set: None, ..self }
    }

    /// The number of neighbours at which a batch stops, in an index of this many rows.
    pub(crate) fn cap(&self, rows: usize) -> u64 {
        self.cap.max(rows).min(MAX_NEIGHBORS) as u64
    }

    /// Checks that this search can answer this many queries in a space.
    #[inline]
    pub(crate) fn check(&self, queries: usize, space: &Space<T>) -> Result<(), Error> {
        if self.radius.is_none() && self.radii.is_none() {
            return Ok(());
        }
        if self.higher_only && self.k.is_some() {
            return Err(Error::PairsNeedRadius);
        }
        if let Some(radii) = self.radii.filter(|radii| radii.len() != queries) {
            return Err(Error::RadiusCount { radii: radii.len(), queries });
        }
        let least = if space.is_inner_product() { -T::INFINITY } else { T::ZERO };
        let is_valid = |radius: T| radius >= least;
        match self.radii().iter().find(|&&radius| !is_valid(radius)) {
            Some(radius) => Err(Error::Radius { radius: radius.to_f64() }),
            None => Ok(()),
        }
    }

    /// The checked search for the query of this number, in the terms of an index of `rows` rows.
    #[inline]
    pub(crate) fn goal(&self, query: usize, space: &Space<T>, rows: usize) -> Goal<'_, T> {
        let limit = self.radius_of(query).map_or(T::MAX, |radius| space.reduced_radius(radius));
        let rows = self.row_set.map_or(rows, |set| set.len().min(rows));
        let k = self.k.map_or(rows, |k| k.min(rows));
        let (filter, progress) = (self.filter.as_ref(), self.progress.map(|it| &*it.0));
        let takes_any_order = self.is_count || (self.is_unordered && self.k.is_none());
        Goal { k, limit, takes_any_rows: self.is_count, takes_any_order, filter, progress }
    }
}
