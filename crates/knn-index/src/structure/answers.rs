//! Where a structure puts the answers to one run of a batch.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Simd;
use knn_metric::{Error as MetricError, Float};

use super::candidates::Candidates;
use crate::error::Error;
use crate::search::Progress;
use crate::simd::prefetch;

/// A run adds to the batch's count of neighbours in steps of this many, so that threads seldom meet.
const COUNT_STEP: usize = 1 << 16;

/// The most neighbours of one answer whose memory is prefetched.
const MOST_PREFETCHED: usize = 128;

/// What all runs of a batch share.
#[derive(Default)]
pub(crate) struct Shared<'a> {
    /// The neighbours in answers of varying length so far, and the most that there may be.
    neighbors: AtomicU64,
    cap: u64,
    progress: Option<&'a Progress>,
    /// A run advances the progress in steps of this many queries.
    report_step: usize,
    /// The queries that the progress has been advanced by.
    pub reported: AtomicU64,
    failure: OnceLock<Error>,
}

impl<'a> Shared<'a> {
    pub fn new(cap: u64, progress: Option<&'a Progress>, report_step: usize) -> Self {
        Self { cap, progress, report_step, ..Self::default() }
    }

    /// Fails if the batch has been cancelled, or one of its runs has failed.
    pub fn check(&self) -> Result<(), Error> {
        if self.progress.is_some_and(Progress::is_cancelled) {
            return Err(Error::Cancelled);
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

/// Takes the answers to one run's queries.
pub(crate) struct Answers<'a, T: Float> {
    k: usize,
    /// The row that the run's first query is, if each query is to be left out of its own answer.
    first_row: Option<usize>,
    pub store: Store<'a, T>,
    shared: &'a Shared<'a>,
    /// The queries finished since the progress was last advanced.
    unreported: usize,
}

pub(crate) enum Store<'a, T> {
    /// This run's part of the result, with k entries for each query.
    Fixed {
        rows: &'a mut [usize],
        distances: &'a mut [T],
    },
    Ragged(&'a mut RaggedRun<T>),
}

impl<'a, T: Float> Answers<'a, T> {
    pub fn new(
        k: usize,
        first_row: Option<usize>,
        store: Store<'a, T>,
        shared: &'a Shared<'a>,
    ) -> Self {
        Self { k, first_row, store, shared, unreported: 0 }
    }

    /// Starts fetching the memory where this query's answer will go. A structure that reorders its
    /// queries writes all over the result, and would otherwise wait for each write.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, simd: S, query: usize) {
        if let Store::Fixed { rows, distances } = &self.store {
            let start = query * self.k;
            // A cache line holds 8 rows. The answer seldom starts on one, so its end is fetched too.
            let mut at = 0;
            while at < self.k.min(MOST_PREFETCHED) + 7 {
                prefetch(simd, &rows[start + at.min(self.k - 1)]);
                prefetch(simd, &distances[start + at.min(self.k - 1)]);
                at += 8;
            }
        }
    }

    /// Takes the answer to the run's query of this number, and leaves `found` empty.
    /// A break means that the batch has failed, and the other queries need no answer.
    #[inline]
    pub fn put(&mut self, query: usize, found: &mut Candidates<T>) -> ControlFlow<()> {
        // This comes first, since the answer of a cancelled search may be incomplete.
        if let Some(progress) = self.shared.progress {
            self.report(progress)?;
        }
        let len = std::mem::take(&mut found.len);
        let (mut rows, mut distances) = (&mut found.rows[..len], &mut found.distances[..len]);
        if let Some(first) = self.first_row
            && let Some(itself) = rows.iter().position(|&row| row as usize == first + query)
        {
            if itself > 0 {
                rows.copy_within(..itself, 1);
                distances.copy_within(..itself, 1);
            }
            (rows, distances) = (&mut rows[1..], &mut distances[1..]);
        }
        let k = self.k.min(rows.len());
        let (rows, distances) = (&rows[..k], &distances[..k]);
        match &mut self.store {
            Store::Fixed { rows: all_rows, distances: all_distances } => {
                let start = query * self.k;
                // Copying a slice costs a call, which shows when the answer is one row.
                if k == 1 {
                    (all_rows[start], all_distances[start]) = (rows[0] as usize, distances[0]);
                } else {
                    widen(rows, &mut all_rows[start..][..k]);
                    all_distances[start..][..k].copy_from_slice(distances);
                }
                ControlFlow::Continue(())
            }
            Store::Ragged(run) => run.push(query, rows, distances, self.shared),
        }
    }

    #[inline(never)]
    fn report(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.unreported += 1;
        let cancelled = if self.unreported < self.shared.report_step {
            progress.is_cancelled()
        } else {
            let queries = std::mem::take(&mut self.unreported) as u64;
            self.shared.reported.fetch_add(queries, Relaxed);
            progress.advance(queries).is_err()
        };
        if cancelled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// A run's answers of varying length, in the order in which they came.
#[derive(Default)]
pub(crate) struct RaggedRun<T> {
    rows: Vec<u32>,
    distances: Vec<T>,
    /// Each query's start and length.
    spans: Vec<(u32, u32)>,
    /// How many of the neighbours have been added to the batch's count.
    counted: usize,
}

impl<T: Float> RaggedRun<T> {
    pub fn new(queries: usize) -> Self {
        Self { spans: vec![(0, 0); queries], ..Self::default() }
    }

    pub fn neighbors(&self) -> usize {
        self.rows.len()
    }

    /// The length of each query's answer.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.spans.iter().map(|&(_, len)| len as usize)
    }

    /// Copies the answers out, in the order of the queries.
    pub fn copy_in_order(&self, rows: &mut [usize], distances: &mut [T]) {
        let mut at = 0;
        for &(start, len) in &self.spans {
            let (start, len) = (start as usize, len as usize);
            widen(&self.rows[start..][..len], &mut rows[at..][..len]);
            distances[at..][..len].copy_from_slice(&self.distances[start..][..len]);
            at += len;
        }
    }

    fn push(
        &mut self,
        query: usize,
        rows: &[u32],
        distances: &[T],
        shared: &Shared,
    ) -> ControlFlow<()> {
        if let Err(error) = self.make_room(rows.len(), shared) {
            shared.failure.get_or_init(|| error);
            return ControlFlow::Break(());
        }
        self.spans[query] = (self.rows.len() as u32, rows.len() as u32);
        self.rows.extend_from_slice(rows);
        self.distances.extend_from_slice(distances);
        ControlFlow::Continue(())
    }

    fn make_room(&mut self, more: usize, shared: &Shared) -> Result<(), Error> {
        let len = self.rows.len() + more;
        if len >= self.counted + COUNT_STEP {
            let added = (len - std::mem::replace(&mut self.counted, len)) as u64;
            let neighbors = shared.neighbors.fetch_add(added, Relaxed) + added;
            if neighbors > shared.cap {
                return Err(Error::ResultTooLarge { neighbors });
            }
        }
        let reserved = self.rows.try_reserve(more).and(self.distances.try_reserve(more));
        Ok(reserved.map_err(|_| MetricError::OutOfMemory { bytes: len * size_of::<(u32, T)>() })?)
    }
}

/// Structures number their rows in 32 bits, and users get `usize`.
#[inline(always)]
fn widen(rows: &[u32], out: &mut [usize]) {
    out.iter_mut().zip(rows).for_each(|(out, &row)| *out = row as usize);
}
