use std::fmt;

use crate::{Error, Float, MAX_NEIGHBORS, Space};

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
    k: usize,
    radius: Option<T>,
    filter: Option<Filter<'f>>,
    cap: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Filter<'f>(pub &'f (dyn Fn(usize) -> bool + Sync));

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Filter")
    }
}

impl<'f, T: Float> Search<'f, T> {
    /// The `k` nearest rows, or all of them if there are fewer.
    pub fn nearest(k: usize) -> Self {
        Self { k, radius: None, filter: None, cap: MAX_NEIGHBORS }
    }

    /// The rows whose reported distance is at most `radius`.
    pub fn within(radius: T) -> Self {
        Self { k: usize::MAX, radius: Some(radius), filter: None, cap: MAX_NEIGHBORS }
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

    /// The neighbours at which a batch among this many rows stops.
    pub(crate) fn cap(&self, rows: usize) -> u64 {
        self.cap.max(rows).min(MAX_NEIGHBORS) as u64
    }

    /// This search, checked and put in terms of an index of `rows` rows.
    #[inline]
    pub(crate) fn goal(&self, space: &Space<T>, rows: usize) -> Result<Goal<'_, T>, Error> {
        let limit = match self.radius {
            None => T::MAX,
            Some(radius) if radius >= T::ZERO => space.rank_limit(radius),
            Some(radius) => return Err(Error::Radius { radius: radius.to_f64() }),
        };
        Ok(Goal { k: self.k.min(rows), limit, filter: self.filter.as_ref() })
    }
}

/// A checked [`Search`], as an [`Index`](crate::Index) receives it: of the rows that it
/// [`allows`](Self::allows) and whose ranking distance is at most `limit`, the first `k` by that
/// distance and then by row.
#[derive(Clone, Copy, Debug)]
pub struct Goal<'f, T> {
    /// At least 1, and at most the index's length.
    pub k: usize,
    /// Finite, and not negative.
    pub limit: T,
    pub(crate) filter: Option<&'f Filter<'f>>,
}

impl<T: Float> Goal<'_, T> {
    /// Whether this row may be part of the answer.
    #[inline]
    pub fn allows(&self, row: u32) -> bool {
        self.filter.is_none_or(|filter| filter.0(row as usize))
    }

    /// How many rows of any kind are sure to leave no room for farther ones.
    pub(crate) fn enough(&self) -> usize {
        if self.filter.is_some() { usize::MAX } else { self.k }
    }

    /// Whether every query gets exactly `k` rows.
    pub(crate) fn is_fixed(&self) -> bool {
        self.limit == T::MAX && self.filter.is_none()
    }
}

/// The work that one search took. [`Index::count`](crate::Index::count) measures it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The rows whose distance from the query was computed.
    pub distances: u64,
    /// The tree nodes visited, leaves included.
    pub nodes: u64,
    /// The rows that a shortcut ruled out without their distance.
    pub discarded: u64,
}
