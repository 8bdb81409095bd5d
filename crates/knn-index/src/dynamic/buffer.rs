//! The write buffer: the latest rows, which are too few to index.

use knn_engine::reserve;
use knn_metric::Float;
use knn_metric::space::Space;

use super::rows::Marks;
use crate::error::Error;

/// The rows in a full buffer. Every query measures them all, and a full buffer costs a small build.
pub(super) const CAPACITY: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct WriteBuffer<T> {
    /// In rising order.
    pub ids: Vec<u64>,
    pub values: Vec<T>,
    /// It only has marks while an edit is under way.
    pub dead: Marks,
}

impl<T: Float> WriteBuffer<T> {
    /// Makes room for this many more rows, after which inserting them cannot fail.
    pub fn reserve(&mut self, space: &Space<T>, more: usize) -> Result<(), Error> {
        if self.ids.capacity() == 0 && more > 0 {
            self.dead = Marks::new(CAPACITY)?;
        }
        reserve(&mut self.values, more * space.width())?;
        Ok(reserve(&mut self.ids, more)?)
    }

    /// The position of this id, or else the position where it would go.
    #[inline]
    pub fn find(&self, id: u64) -> Result<usize, usize> {
        match self.ids.last() {
            Some(&last) if id <= last => self.ids.binary_search(&id),
            _ => Err(self.ids.len()),
        }
    }

    pub fn insert(&mut self, id: u64, row: &[T]) {
        let (Ok(position) | Err(position), len) = (self.find(id), self.ids.len());
        self.ids.insert(position, id);
        self.values.extend_from_slice(row);
        if position < len {
            self.values[position * row.len()..].rotate_right(row.len());
        }
    }

    /// Takes out the rows that are marked as dead.
    pub fn drop_dead(&mut self, width: usize) {
        while let Some(row) = self.dead.take_last() {
            self.ids.remove(row);
            self.values.drain(row * width..(row + 1) * width);
        }
    }

    pub fn clear(&mut self) {
        while self.dead.take_last().is_some() {}
        self.ids.clear();
        self.values.clear();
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
        for (row, point) in self.values.chunks_exact(query.len()).enumerate() {
            let distance = space.reduced_distance(query, point);
            if distance <= limit {
                limit = offer(row, distance);
            }
        }
    }

    pub fn memory(&self) -> usize {
        self.ids.capacity() * size_of::<u64>() + self.values.capacity() * size_of::<T>()
    }
}
