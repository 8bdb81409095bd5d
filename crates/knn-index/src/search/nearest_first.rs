use std::fmt;
use std::iter::FusedIterator;

use super::neighbors::Neighbor;
use crate::error::Error;

/// The first search is for this many rows, and each later one for `GROWTH` times as many as the last.
const FIRST: usize = 12;
const GROWTH: usize = 4;

/// Puts the k nearest rows in place of what a list held.
type Nearest<'a, T> = dyn FnMut(usize, &mut Vec<Neighbor<T>>) -> Result<(), Error> + Send + 'a;

/// An iterator over all the rows of an index, from the nearest to the farthest.
///
/// It searches for a few rows at first, and for four times as many whenever those have been used up.
/// Taking n rows therefore costs a small multiple of a search for the n nearest.
#[must_use = "the rows are only found as they are taken"]
pub struct NearestFirst<'a, T> {
    nearest: Box<Nearest<'a, T>>,
    /// The answer to the latest search, which was for `k` rows. The first `taken` have been given out.
    found: Vec<Neighbor<T>>,
    k: usize,
    taken: usize,
    rows: usize,
}

impl<'a, T> NearestFirst<'a, T> {
    /// Runs the first search of an index of this many rows, which checks the query.
    pub(crate) fn new(
        rows: usize,
        mut nearest: impl FnMut(usize, &mut Vec<Neighbor<T>>) -> Result<(), Error> + Send + 'a,
    ) -> Result<Self, Error> {
        let mut found = Vec::new();
        nearest(FIRST, &mut found)?;
        Ok(Self { nearest: Box::new(nearest), found, k: FIRST, taken: 0, rows })
    }
}

impl<T: Copy> Iterator for NearestFirst<'_, T> {
    type Item = Neighbor<T>;

    #[inline]
    fn next(&mut self) -> Option<Neighbor<T>> {
        // Ties go by row, so the longer answer starts with the shorter one.
        if self.taken == self.k && self.k < self.rows {
            self.k = self.k.saturating_mul(GROWTH);
            (self.nearest)(self.k, &mut self.found).expect("the first search took this query");
        }
        let neighbor = *self.found.get(self.taken)?;
        self.taken += 1;
        Some(neighbor)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rows - self.taken, Some(self.rows - self.taken))
    }
}

impl<T: Copy> ExactSizeIterator for NearestFirst<'_, T> {}

impl<T: Copy> FusedIterator for NearestFirst<'_, T> {}

impl<T> fmt::Debug for NearestFirst<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("NearestFirst").field("taken", &self.taken).finish_non_exhaustive()
    }
}
