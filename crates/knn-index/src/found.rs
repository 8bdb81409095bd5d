use std::any::Any;
use std::cell::RefCell;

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

/// A thread keeps storage for this many entries between single queries, and frees any more.
const KEPT: usize = 1 << 16;

impl<T: Float> Found<T> {
    /// Appends a row with its ranking distance.
    #[inline]
    pub fn push(&mut self, rank: T, row: u32) {
        self.reserve(1);
        (self.ranks[self.len], self.rows[self.len]) = (rank, row);
        self.len += 1;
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

    /// Lends `work` this thread's storage, emptied, so that a single query allocates none.
    #[inline]
    pub(crate) fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static STORAGE: RefCell<(Found<f32>, Found<f64>)> = RefCell::default();
        }
        let mut work = Some(work);
        let lent = STORAGE.try_with(|storage| {
            let (single, double) = &mut *storage.try_borrow_mut().ok()?;
            let either: [&mut dyn Any; 2] = [single, double];
            let found = either.into_iter().find_map(<dyn Any>::downcast_mut::<Self>)?;
            found.len = 0;
            let result = work.take()?(found);
            if found.ranks.len() > KEPT {
                *found = Self::default();
            }
            Some(result)
        });
        // The storage is taken when a user's metric runs a search of its own.
        match (lent, work) {
            (Ok(Some(result)), _) => result,
            (_, Some(work)) => work(&mut Self::default()),
            (_, None) => unreachable!("work that ran gave a result"),
        }
    }
}
