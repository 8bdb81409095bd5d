//! The latest rows, which are too few to index.

use knn_metric::Float;
use knn_metric::space::{Norm, Space};

use super::rows::Marks;
use crate::error::{Error, reserve};
use crate::simd::LANES;

/// Every query measures all recent rows, and a full buffer costs a small build.
const MOST: usize = 32;
/// The buffer is longer where its rows can be measured 16 at a time. That spares the smallest
/// segments, which take the most time for each row, both to build and to search.
const MOST_IN_COLUMNS: usize = 256;
/// In wider rows, a tree skips enough of so many rows to repay building it.
const MOST_COLUMNS: usize = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Recent<T> {
    /// In rising order.
    pub ids: Vec<u64>,
    pub values: Vec<T>,
    /// It only has marks while an edit is under way.
    pub dead: Marks,
    /// Under Euclidean distance in few dimensions, the values once more, column by column. Each
    /// column ends in 16 spare values, so that whole groups can be read.
    columns: Vec<Vec<T>>,
}

impl<T: Float> Recent<T> {
    fn has_columns(space: &Space<T>) -> bool {
        space.norm() == Some(Norm::SquaredL2) && space.width() <= MOST_COLUMNS
    }

    /// The number of rows in a full buffer.
    pub fn capacity(space: &Space<T>) -> usize {
        if Self::has_columns(space) { MOST_IN_COLUMNS } else { MOST }
    }

    /// Makes room for this many more rows, after which inserting them cannot fail.
    pub fn reserve(&mut self, space: &Space<T>, more: usize) -> Result<(), Error> {
        if self.ids.capacity() == 0 && more > 0 {
            self.dead = Marks::new(Self::capacity(space))?;
            if Self::has_columns(space) {
                self.columns = vec![vec![T::ZERO; LANES]; space.width()];
            }
        }
        self.columns.iter_mut().try_for_each(|column| reserve(column, more))?;
        reserve(&mut self.values, more * space.width())?;
        reserve(&mut self.ids, more)
    }

    /// The place of this id, or else the place where it would go.
    #[inline]
    pub fn find(&self, id: u64) -> Result<usize, usize> {
        match self.ids.last() {
            Some(&last) if id <= last => self.ids.binary_search(&id),
            _ => Err(self.ids.len()),
        }
    }

    pub fn insert(&mut self, id: u64, row: &[T]) {
        let (Ok(place) | Err(place), len) = (self.find(id), self.ids.len());
        self.ids.insert(place, id);
        self.values.extend_from_slice(row);
        if place < len {
            self.values[place * row.len()..].rotate_right(row.len());
        }
        self.columns.iter_mut().zip(row).for_each(|(column, &value)| column.insert(place, value));
    }

    /// Takes out the rows that are marked as dead.
    pub fn drop_dead(&mut self, width: usize) {
        while let Some(row) = self.dead.take_last() {
            self.ids.remove(row);
            self.values.drain(row * width..(row + 1) * width);
            for column in &mut self.columns {
                column.remove(row);
            }
        }
    }

    pub fn clear(&mut self) {
        while self.dead.take_last().is_some() {}
        self.ids.clear();
        self.values.clear();
        self.columns.iter_mut().for_each(|column| column.truncate(LANES));
    }

    /// Gives `offer` each row that is within the limit, and its reduced distance. `offer` returns
    /// the limit from then on.
    #[inline]
    pub fn search(
        &self,
        space: &Space<T>,
        query: &[T],
        mut limit: T,
        mut offer: impl FnMut(usize, T) -> T,
    ) {
        for first in (0..self.ids.len()).step_by(LANES) {
            // The squares are summed in the metric's own order, so they have the bits of its
            // distances. Without columns they are 0, and every row is measured.
            let mut bounds = [T::ZERO; LANES];
            for (column, &coordinate) in self.columns.iter().zip(query) {
                for (bound, &value) in bounds.iter_mut().zip(&column[first..first + LANES]) {
                    *bound = *bound + (coordinate - value) * (coordinate - value);
                }
            }
            if !bounds.iter().fold(false, |any, &bound| any | (bound <= limit)) {
                continue;
            }
            for (row, bound) in (first..self.ids.len()).zip(bounds) {
                if bound <= limit {
                    let point = &self.values[row * query.len()..][..query.len()];
                    let distance = space.reduced_distance(query, point);
                    if distance <= limit {
                        limit = offer(row, distance);
                    }
                }
            }
        }
    }

    pub fn memory(&self) -> usize {
        let values = self.values.capacity() + self.columns.iter().map(Vec::capacity).sum::<usize>();
        self.ids.capacity() * size_of::<u64>() + values * size_of::<T>()
    }
}
