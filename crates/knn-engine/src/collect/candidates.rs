use std::any::Any;
use std::cell::Cell;

use knn_metric::Float;

/// The rows that one query has found so far and their reduced distances,
/// in storage that is reused from query to query.
#[derive(Debug, Default)]
pub struct Candidates<T> {
    /// The reduced distances.
    pub distances: Vec<T>,
    /// The row that is at each of them.
    pub rows: Vec<u32>,
    /// The number of entries. The vectors are longer, so that a whole group of lanes can be stored.
    pub len: usize,
    /// Working space for selecting and sorting, as long as the two above.
    pub(crate) spare_distances: Vec<T>,
    pub(crate) spare_rows: Vec<u32>,
    /// Working space for a [`Best`](super::Best).
    pub(crate) entries: Vec<u128>,
    /// Holds a single query under a metric that maps its rows.
    pub mapped_query: Vec<T>,
    /// Lower rows will be dropped from the answer, so a collector need not keep them.
    pub lowest_wanted: u32,
    /// The query's own limit, which takes the place of the goal's. It is set for each query of a packet.
    pub(crate) known_limit: Option<T>,
}

/// A thread keeps storage for this many entries between searches, and frees any more.
const MOST_KEPT: usize = 1 << 16;

impl<T: Float> Candidates<T> {
    /// Appends a row with its reduced distance.
    #[inline]
    pub fn push(&mut self, distance: T, row: u32) {
        self.reserve(1);
        (self.distances[self.len], self.rows[self.len]) = (distance, row);
        self.len += 1;
    }

    /// Appends the entries of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.reserve(other.len);
        self.distances[self.len..][..other.len].copy_from_slice(&other.distances[..other.len]);
        self.rows[self.len..][..other.len].copy_from_slice(&other.rows[..other.len]);
        self.len += other.len;
    }

    /// Makes room for `more` entries.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if self.len + more > self.distances.len() {
            self.grow(self.len + more);
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let len = len + len / 2;
        self.distances.resize(len, T::ZERO);
        self.rows.resize(len, 0);
        self.spare_distances.resize(len, T::ZERO);
        self.spare_rows.resize(len, 0);
    }

    /// Borrows this thread's storage for `count` queries, emptied, so that a search need not allocate
    /// any. A search that runs inside another, as from a user's metric, gets new storage.
    #[inline(always)]
    pub fn lease(count: usize) -> Lease<T> {
        let mut all = Self::kept(Cell::take).flatten().unwrap_or_default();
        if all.len() < count {
            all.resize_with(count, Self::default);
        }
        for found in &mut all[..count] {
            found.len = 0;
            found.lowest_wanted = 0;
        }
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

/// It is boxed so that taking it and putting it back each move one word.
type Storage<T> = Option<Box<Vec<Candidates<T>>>>;

/// Borrowed storage, which goes back to its thread when it is dropped.
pub struct Lease<T: Float> {
    all: Storage<T>,
    count: usize,
}

impl<T: Float> Lease<T> {
    /// The storage of each query.
    #[inline(always)]
    pub fn get(&mut self) -> &mut [Candidates<T>] {
        self.all.as_mut().map_or(&mut [], |all| &mut all[..self.count])
    }
}

impl<T: Float> Drop for Lease<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.get().iter().map(|found| found.distances.len()).sum::<usize>() <= MOST_KEPT {
            Candidates::kept(|kept| kept.set(self.all.take()));
        }
    }
}
