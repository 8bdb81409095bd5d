#[cfg(feature = "all-indexes")]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use knn_metric::{Error as MetricError, Float};

use super::index::Index;
use crate::error::{Error, reserve};
use crate::structure::{Engine, Members};
#[cfg(feature = "all-indexes")]
use crate::{kind::IndexKind, kind::UNKNOWN_QUERIES, on_demand::OnDemand};

/// Some of an index's rows, to [search among](crate::Search::among_rows).
///
/// Make it once and keep it for many queries. At first the index walks as usual, and passes over the
/// other rows. That is slow if the set is a small share of them, so the set builds an index of its
/// own rows as soon as that costs less than the queries so far have lost.
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points, RowSet, Search};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 2.0, 3.0], 1)?, Euclidean)?;
/// let in_stock = RowSet::from_list(&tree, [2, 3])?;
/// assert_eq!(tree.search(&[0.2], Search::nearest(1).among_rows(&in_stock))?[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Debug)]
pub struct RowSet<'i, T: Float> {
    index: &'i dyn Index<T>,
    pub(crate) members: Members,
    #[cfg(feature = "all-indexes")]
    queries: AtomicU64,
    #[cfg(feature = "all-indexes")]
    own_index: OnDemand<Box<dyn Index<T>>>,
}

impl<'i, T: Float> RowSet<'i, T> {
    /// The rows with these numbers, which may come in any order and more than once.
    pub fn from_list(
        index: &'i dyn Index<T>,
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        let len = index.len();
        let (given, mut rows) = (rows.into_iter(), Vec::new());
        reserve(&mut rows, given.size_hint().0.min(len))?;
        for row in given {
            if row >= len {
                return Err(MetricError::NoSuchRow { row, rows: len }.into());
            }
            rows.push(row as u32);
        }
        rows.sort_unstable();
        rows.dedup();
        Ok(Self {
            index,
            members: Members::new(rows, len),
            #[cfg(feature = "all-indexes")]
            queries: AtomicU64::new(0),
            #[cfg(feature = "all-indexes")]
            own_index: OnDemand::default(),
        })
    }

    /// The rows that are true in a mask, which has an entry for each row of the index.
    pub fn from_mask(index: &'i dyn Index<T>, mask: &[bool]) -> Result<Self, Error> {
        if mask.len() != index.len() {
            return Err(Error::RowSetLength { made_for: mask.len(), rows: index.len() });
        }
        Self::from_list(index, (0..mask.len()).filter(|&row| mask[row]))
    }

    /// The number of rows in the set.
    pub fn len(&self) -> usize {
        self.members.rows().len()
    }

    /// Whether the set has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The index of only the set's rows, if it should answer these further queries in place of
    /// `searched`. Its row i is the i-th lowest of the set, so ties come out in the same order.
    #[inline]
    pub(crate) fn stand_in(
        &self,
        searched: &(impl Engine<T> + ?Sized),
        queries: usize,
    ) -> Result<Option<&dyn Index<T>>, Error> {
        let (made_for, rows) = (self.index.len(), searched.row_count());
        if made_for != rows {
            return Err(Error::RowSetLength { made_for, rows });
        }
        // An index cannot move while the set borrows it, so the address of its space identifies it.
        let is_same = std::ptr::eq(searched.metric_space(), self.index.space())
            && searched.structure_name() == self.index.name();
        Ok(if is_same { self.own_index(queries) } else { None })
    }

    #[cfg(not(feature = "all-indexes"))]
    fn own_index(&self, _queries: usize) -> Option<&dyn Index<T>> {
        None
    }

    #[cfg(feature = "all-indexes")]
    fn own_index(&self, queries: usize) -> Option<&dyn Index<T>> {
        if self.own_index.get().is_none() {
            let kind = self.index.kind().unwrap_or(IndexKind::Auto);
            let queries = self.queries.fetch_add(queries as u64, Relaxed) + queries as u64;
            if self.is_repaid(kind, queries as f64) {
                let rows: Vec<_> = self.members.rows().iter().map(|&row| row as usize).collect();
                let build = || kind.build_from(self.index, &rows, UNKNOWN_QUERIES).map(Some);
                // Without the memory for it, the whole index gives the same answers.
                self.own_index.make(build).ok()?;
            }
        }
        self.own_index.get().map(|index| &**index)
    }

    /// Whether this many queries of the whole index lose more time than building would take.
    #[cfg(feature = "all-indexes")]
    fn is_repaid(&self, kind: IndexKind, queries: f64) -> bool {
        /// Copying and encoding a row takes as long as scanning it for this many queries.
        const SCANS_PER_BUILD: f64 = 24.0;
        /// One query of a tree takes as long as building this many rows into it.
        const ROWS_PER_WALK: f64 = 8.0;
        let (kept, all) = (self.len() as f64, self.index.len() as f64);
        match kind {
            // It is the definition of the answer, and so takes no shortcut.
            IndexKind::Linear | IndexKind::SparseScan => false,
            IndexKind::Quantized | IndexKind::Inverted => {
                queries * (all - kept) >= SCANS_PER_BUILD * kept
            }
            // A walk meets all / kept rows for each one that it may keep.
            _ => queries * ROWS_PER_WALK * (all - kept) >= kept * kept,
        }
    }
}
