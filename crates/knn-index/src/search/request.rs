use knn_metric::Float;
use knn_metric::space::Space;

use super::progress::Progress;
use crate::error::{Error, MAX_NEIGHBORS};
use crate::structure::{Filter, Goal};

/// What to look for: the k nearest rows, or all within a radius; among all rows, or some.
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
pub struct Search<'f, T> {
    k: Option<usize>,
    radius: Option<T>,
    pub(crate) radii: Option<&'f [T]>,
    filter: Option<Filter<'f>>,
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
            cap: MAX_NEIGHBORS,
            progress: None,
        }
    }

    /// The rows whose reported distance is at most `radius`.
    pub fn within(radius: T) -> Self {
        Self { k: None, radius: Some(radius), ..Self::nearest(0) }
    }

    /// As [`within`](Self::within), with one radius for each query of a batch or a stream. The
    /// queries share no work, so this is slower than one radius for all.
    pub fn within_each(radii: &'f [T]) -> Self {
        Self { k: None, radii: Some(radii), ..Self::nearest(0) }
    }

    /// The same search among only the rows for which `allowed` is true. An index asks about any of
    /// its rows, in any order and any number of times, and needs the same answer each time.
    pub fn among(self, allowed: &'f (dyn Fn(usize) -> bool + Sync)) -> Self {
        Self { filter: Some(Filter(allowed)), ..self }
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

    /// How many rows it asks for, if it is a search for the nearest.
    pub fn k(&self) -> Option<usize> {
        self.k
    }

    /// How far it looks, if it is a search within one radius.
    pub fn radius(&self) -> Option<T> {
        self.radius
    }

    /// The number of neighbours at which a batch stops, in an index of this many rows.
    pub(crate) fn cap(&self, rows: usize) -> u64 {
        self.cap.max(rows).min(MAX_NEIGHBORS) as u64
    }

    /// Checks that this search can answer this many queries.
    #[inline]
    pub(crate) fn check(&self, queries: usize) -> Result<(), Error> {
        if let Some(radii) = self.radii.filter(|radii| radii.len() != queries) {
            return Err(Error::RadiusCount { radii: radii.len(), queries });
        }
        let is_valid = |radius: T| radius >= T::ZERO;
        let mut radii = self.radii.unwrap_or(self.radius.as_slice()).iter();
        match radii.find(|&&radius| !is_valid(radius)) {
            Some(radius) => Err(Error::Radius { radius: radius.to_f64() }),
            None => Ok(()),
        }
    }

    /// The checked search for the query of this number, in the terms of an index of `rows` rows.
    #[inline]
    pub(crate) fn goal(&self, query: usize, space: &Space<T>, rows: usize) -> Goal<'_, T> {
        let radius = self.radius.or_else(|| self.radii?.get(query).copied());
        let limit = radius.map_or(T::MAX, |radius| space.reduced_radius(radius));
        let k = self.k.map_or(rows, |k| k.min(rows));
        Goal { k, limit, filter: self.filter.as_ref(), progress: self.progress }
    }
}
