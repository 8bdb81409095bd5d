use knn_metric::Float;

use super::filter::Filter;
use crate::error::Error;
use crate::progress::Meter;

/// A checked `Search`, in the terms of one index. Its answer is the first `k`, by reduced distance
/// and then by row, of the rows that pass the filter and are within `limit`.
#[derive(Clone, Copy, Debug)]
pub struct Goal<'f, T> {
    /// At most the index's length. A structure is never searched with 0.
    pub k: usize,
    /// A reduced distance, which is `T::MAX` unless the search has a radius.
    pub limit: T,
    /// Whether any `k` such rows will do, as when they are only counted. A search may then stop as soon
    /// as it has that many.
    pub takes_any_rows: bool,
    /// Whether an answer that holds every row within the limit may come in any order.
    pub takes_any_order: bool,
    /// Which rows may be part of the answer, unless all may.
    pub filter: Option<&'f Filter<'f>>,
    /// Where to report progress, and to look whether the search has been cancelled.
    pub progress: Option<&'f Meter>,
}

impl<T: Float> Goal<'_, T> {
    /// The first `k` of all rows that are within `limit`.
    pub fn new(k: usize, limit: T) -> Self {
        Self {
            k,
            limit,
            takes_any_rows: false,
            takes_any_order: false,
            filter: None,
            progress: None,
        }
    }

    /// Whether this row passes the filter.
    #[inline]
    pub fn allows(&self, row: u32) -> bool {
        self.filter.is_none_or(|filter| filter.allows(row))
    }

    /// How many rows must be seen before pruning can start: k, or unbounded under a filter, which
    /// may reject them.
    pub fn rows_before_pruning(&self) -> usize {
        if self.filter.is_some() { usize::MAX } else { self.k }
    }

    /// Whether only the nearest row is wanted, for which there is a quicker collector.
    #[inline]
    pub fn wants_one_row(&self) -> bool {
        self.k == 1
    }

    /// Reports this many finished queries, and fails if the search has been cancelled.
    #[inline]
    pub fn advance(&self, queries: usize) -> Result<(), Error> {
        self.progress.map_or(Ok(()), |progress| progress.advance(queries as u64))
    }

    /// Whether the answer is no longer wanted. A search may then stop anywhere, since whatever it
    /// has found is thrown away.
    #[inline(always)]
    pub fn is_cancelled(&self) -> bool {
        self.progress.is_some_and(Meter::is_cancelled)
    }

    /// As [`is_cancelled`](Self::is_cancelled), for a long loop in which no query finishes. The loop
    /// has just read this many `values`, and keeps their sum in `total`. Now and then,
    /// the progress's callback gets a chance to cancel.
    #[inline]
    pub fn is_cancelled_after(&self, values: usize, total: &mut usize) -> bool {
        let Some(progress) = self.progress else { return false };
        *total = total.saturating_add(values);
        if *total < VALUES_PER_REPORT {
            return progress.is_cancelled();
        }
        *total = 0;
        progress.advance(0).is_err()
    }
}

/// Vector kernels read this many values in a few milliseconds, and the slowest built-in metric in a
/// few tenths of a second.
pub const VALUES_PER_REPORT: usize = 1 << 24;
