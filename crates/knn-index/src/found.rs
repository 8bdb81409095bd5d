use std::any::Any;
use std::cell::Cell;

use crate::Float;

/// One query's rows and ranking distances, in storage that is reused from query to query.
#[derive(Debug, Default)]
pub struct Found<T> {
    pub(crate) ranks: Vec<T>,
    pub(crate) rows: Vec<u32>,
    /// How many entries count. The vectors are longer, so that whole lanes can be stored.
    pub(crate) len: usize,
    /// Working space for selecting and sorting, as long as the two above.
    pub(crate) spare_ranks: Vec<T>,
    pub(crate) spare_rows: Vec<u32>,
}

/// A thread keeps storage for this many entries between searches, and frees any more.
const MOST_KEPT: usize = 1 << 16;

impl<T: Float> Found<T> {
    /// Appends a row with its ranking distance.
    #[inline]
    pub fn push(&mut self, rank: T, row: u32) {
        self.reserve(1);
        (self.ranks[self.len], self.rows[self.len]) = (rank, row);
        self.len += 1;
    }

    /// Appends the entries of `other`.
    pub(crate) fn extend(&mut self, other: &Self) {
        self.reserve(other.len);
        self.ranks[self.len..][..other.len].copy_from_slice(&other.ranks[..other.len]);
        self.rows[self.len..][..other.len].copy_from_slice(&other.rows[..other.len]);
        self.len += other.len;
    }

    /// Makes room for `more` entries after those that count.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, more: usize) {
        if self.len + more > self.ranks.len() {
            self.grow(self.len + more);
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let len = len + len / 2;
        self.ranks.resize(len, T::ZERO);
        self.rows.resize(len, 0);
        self.spare_ranks.resize(len, T::ZERO);
        self.spare_rows.resize(len, 0);
    }

    /// This thread's storage for `count` queries, emptied, so that a search allocates none.
    /// One that runs inside another, as from a user's metric, gets new storage.
    #[inline(always)]
    pub(crate) fn lease(count: usize) -> Lease<T> {
        let mut all = Self::kept(Cell::take).flatten().unwrap_or_default();
        if all.len() < count {
            all.resize_with(count, Self::default);
        }
        all[..count].iter_mut().for_each(|found| found.len = 0);
        Lease { all: Some(all), count }
    }

    #[inline(always)]
    fn kept<R>(work: impl FnOnce(&Cell<Storage<T>>) -> R) -> Option<R> {
        thread_local! {
            static KEPT: (Cell<Storage<f32>>, Cell<Storage<f64>>) =
                const { (Cell::new(None), Cell::new(None)) };
        }
        let kept = KEPT.try_with(|(single, double)| {
            let either: [&dyn Any; 2] = [single, double];
            either[0].downcast_ref().or(either[1].downcast_ref()).map(work)
        });
        kept.ok()?
    }
}

/// Boxed, so that it changes hands as one word.
type Storage<T> = Option<Box<Vec<Found<T>>>>;

/// Storage that goes back to its thread.
pub(crate) struct Lease<T: Float> {
    all: Storage<T>,
    count: usize,
}

impl<T: Float> Lease<T> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut [Found<T>] {
        self.all.as_mut().map_or(&mut [], |all| &mut all[..self.count])
    }
}

impl<T: Float> Drop for Lease<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.get().iter().map(|found| found.ranks.len()).sum::<usize>() <= MOST_KEPT {
            Found::kept(|kept| kept.set(self.all.take()));
        }
    }
}
