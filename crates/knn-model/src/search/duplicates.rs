//! Identical training rows, counted together.
//!
//! If a million rows have fifty different values, each query is tied with twenty thousand of them.
//! So such a table gets a second index, which has each different row once. In its answers, a row
//! with few copies is replaced by those copies. A row with many is a *large group*, and stays one
//! entry, whose number is past those of the rows.

use std::sync::Arc;

use knn_engine::counting_sort;
use knn_index::sparse::SparseIndex;
use knn_index::structure::stored_rows;
use knn_index::{Float, Index, IndexKind};

use crate::error::Error;
use crate::table::Copies;

/// This many copies of a row make a large group. Fewer are cheap enough to take one by one, and a higher
/// number spares more tables the second index.
pub(super) const LARGE_GROUP: usize = 24;

/// The training rows, grouped by their values.
#[derive(Debug)]
pub(crate) struct Duplicates {
    /// The rows of one group after another, each group's in ascending order.
    rows: Vec<u32>,
    /// Where each group's rows start, then where the last one's end.
    starts: Vec<u32>,
    /// The groups that are large, in ascending order.
    large_groups: Vec<u32>,
}

/// An index in which row i stands for group i.
#[derive(Debug)]
pub(super) struct Distinct<T: Float> {
    pub duplicates: Arc<Duplicates>,
    pub index: Box<dyn Index<T>>,
}

impl<T: Float> Distinct<T> {
    /// Groups the rows of `all`. There is no need if none of them makes a large group.
    /// The second index is built for this many queries.
    pub fn of(all: &dyn Index<T>, queries: usize) -> Result<Option<Self>, Error> {
        let copies = if let Some(sparse) = SparseIndex::of(all) {
            Copies::of_sparse(all.len(), |row| sparse.points().row(row))
        } else {
            let (values, width) = (stored_rows(all, 0..all.len())?, all.space().width());
            Copies::find(all.len(), |row| &values[row * width..][..width])
        };
        if copies.repeats() + 1 < LARGE_GROUP {
            return Ok(None);
        }
        let duplicates = Duplicates::new(&copies);
        if duplicates.large_groups.is_empty() {
            return Ok(None);
        }
        let index = IndexKind::Auto.build_from(all, copies.first_rows(), queries)?;
        Ok(Some(Self { duplicates: duplicates.into(), index }))
    }
}

impl Duplicates {
    fn new(copies: &Copies) -> Self {
        let groups = copies.first_rows().len();
        let rows =
            copies.groups().iter().enumerate().map(|(row, &group)| (group as usize, row as u32));
        let (rows, ends) = counting_sort(rows, groups);
        let starts = Vec::from_iter([0].into_iter().chain(ends).map(|start| start as u32));
        let is_large = |&group: &u32| {
            (starts[group as usize + 1] - starts[group as usize]) as usize >= LARGE_GROUP
        };
        let large_groups = (0..groups as u32).filter(is_large).collect();
        Self { rows, starts, large_groups }
    }

    /// The rows of each large group.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.large_groups.iter().map(|&group| self.group(group as usize))
    }

    /// The number and the rows of the large group that `entry` stands for, unless it is a single row.
    #[inline]
    pub fn get(&self, entry: usize) -> Option<(usize, &[u32])> {
        let large_group = entry.checked_sub(self.rows.len())?;
        Some((large_group, self.group(self.large_groups[large_group] as usize)))
    }

    /// How many rows `entry` stands for, apart from one that is left out.
    #[inline]
    pub fn rows_in(&self, entry: usize, left_out: Option<usize>) -> usize {
        self.get(entry).map_or(1, |(_, rows)| {
            let has = |row| rows.binary_search(&(row as u32)).is_ok();
            rows.len() - usize::from(left_out.is_some_and(has))
        })
    }

    /// The entries for a group: its large group, or else each of its rows.
    #[inline]
    pub(super) fn entries(&self, group: usize) -> impl Iterator<Item = usize> {
        let rows = self.group(group);
        let large_group =
            || self.rows.len() + self.large_groups.partition_point(|&at| (at as usize) < group);
        let (large_group, rows) =
            if rows.len() >= LARGE_GROUP { (Some(large_group()), &[][..]) } else { (None, rows) };
        large_group.into_iter().chain(rows.iter().map(|&row| row as usize))
    }

    #[inline]
    fn group(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}
