//! Makes a [`RowSet`], and decides whether it gets an index of its own.

use knn_engine::collect::Members;
use knn_engine::reserve;
use knn_metric::{Error as MetricError, Float};

use crate::error::Error;
use crate::kind::{IndexKind, MANY_QUERIES};
use crate::search::{Index, RowSet};

impl<'i, T: Float> RowSet<'i, T> {
    /// The rows with these numbers, which may come in any order and more than once.
    pub fn from_list(
        index: &'i dyn Index<T>,
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        Self::for_queries(index, rows, MANY_QUERIES)
    }

    /// The rows that are true in a mask, which has an entry for each row of the index.
    pub fn from_mask(index: &'i dyn Index<T>, mask: &[bool]) -> Result<Self, Error> {
        if mask.len() != index.len() {
            return Err(Error::RowSetLength { made_for: mask.len(), rows: index.len() });
        }
        Self::from_list(index, (0..mask.len()).filter(|&row| mask[row]))
    }

    /// As [`from_list`](Self::from_list), for a set that about this many queries will search among.
    pub fn for_queries(
        index: &'i dyn Index<T>,
        rows: impl IntoIterator<Item = usize>,
        queries: usize,
    ) -> Result<Self, Error> {
        let (given, mut rows) = (rows.into_iter(), Vec::new());
        reserve(&mut rows, given.size_hint().0.min(index.len()))?;
        for row in given {
            if row >= index.len() {
                return Err(MetricError::NoSuchRow { row, rows: index.len() }.into());
            }
            rows.push(row as u32);
        }
        rows.sort_unstable();
        rows.dedup();
        let own_index = own_index(index, &rows, queries);
        let members = match own_index {
            Some(_) => Members::new(rows),
            None => Members::new(rows).with_bits(index.len()),
        };
        Ok(Self { whole: index, members, own_index })
    }
}

/// An index of these rows alone, if this many queries of the whole would lose more time than
/// building it takes. Without the memory for it, the whole gives the same answers.
#[cfg(feature = "all-indexes")]
fn own_index<T: Float>(
    whole: &dyn Index<T>,
    rows: &[u32],
    queries: usize,
) -> Option<Box<dyn Index<T>>> {
    /// Copying and encoding a row takes as long as scanning it for this many queries.
    const SCANS_PER_BUILD: f64 = 24.0;
    /// One query of a tree takes as long as building this many rows into it.
    const ROWS_PER_WALK: f64 = 8.0;
    let kind = whole.kind().unwrap_or(IndexKind::Auto);
    let (kept, others) = (rows.len() as f64, (whole.len() - rows.len()) as f64);
    let is_amortized = match kind {
        // It is the definition of the answer, and so takes no shortcut.
        IndexKind::Linear | IndexKind::SparseScan => false,
        IndexKind::Quantized | IndexKind::Inverted => {
            queries as f64 * others >= SCANS_PER_BUILD * kept
        }
        // A walk meets others / kept rows for each one that it may keep.
        _ => queries as f64 * ROWS_PER_WALK * others >= kept * kept,
    };
    if !is_amortized || kept > others {
        return None;
    }
    kind.build_from(whole, &Vec::from_iter(rows.iter().map(|&row| row as usize)), queries).ok()
}

#[cfg(not(feature = "all-indexes"))]
fn own_index<T: Float>(_: &dyn Index<T>, _: &[u32], _: usize) -> Option<Box<dyn Index<T>>> {
    None
}
