//! Where a structure puts the answers to one *chunk* of a batch: the queries that one thread takes.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Simd;
use knn_metric::{Error as MetricError, Float};

use super::candidates::Candidates;
use super::filter::Filter;
use super::goal::Goal;
use crate::error::Error;
use crate::progress::Meter;
use crate::simd::prefetch;

/// A chunk adds to the batch's count of neighbours in steps of this many, so that threads seldom meet.
const COUNT_STEP: usize = 1 << 16;

/// A chunk's storage grows by at most this factor at once, in case its first answers are unusually long.
const MOST_GROWTH: usize = 15;

/// The most neighbours of one answer whose memory is prefetched.
const MOST_PREFETCHED: usize = 128;

/// What all chunks of a batch share.
#[derive(Default)]
pub struct Shared<'a> {
    /// The neighbours in answers of varying length so far, and the most that there may be.
    neighbors: AtomicU64,
    cap: u64,
    progress: Option<&'a Meter>,
    /// A chunk advances the progress in steps of this many queries.
    report_step: usize,
    /// The queries that the progress has been advanced by.
    pub reported: AtomicU64,
    failure: OnceLock<Error>,
    /// If an index of only some rows stands in, the number that each of them has in the whole.
    pub row_numbers: Option<&'a [u32]>,
    /// Whether each of the index's own rows keeps only higher ones, and only if it passes `filter`.
    pub higher_only: bool,
    /// The search's filter, in the numbers of the whole index.
    pub filter: Option<Filter<'a>>,
}

impl<'a> Shared<'a> {
    /// Starts a batch that fails after `cap` neighbours, and reports every `report_step` queries.
    pub fn new(cap: u64, progress: Option<&'a Meter>, report_step: usize) -> Self {
        Self { cap, progress, report_step, ..Self::default() }
    }

    /// Fails if the batch has been cancelled, or one of its chunks has failed.
    pub fn check(&self) -> Result<(), Error> {
        if self.progress.is_some_and(Meter::is_cancelled) {
            return Err(Error::Cancelled);
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

/// Takes the answers to one chunk's queries.
pub struct Answers<'a, T: Float> {
    k: usize,
    /// The row that the chunk's first query is, if each query is to be left out of its own answer.
    first_row: Option<usize>,
    /// Where the answers go.
    pub store: Store<'a, T>,
    /// Each query's own limit, which is at most the goal's. It is empty if all have the goal's.
    pub limits: &'a [T],
    shared: &'a Shared<'a>,
    /// The queries finished since the progress was last advanced.
    unreported: usize,
}

/// What is kept of a chunk's answers.
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Store<'a, T> {
    /// This chunk's part of the result, with k entries for each query.
    Fixed { rows: &'a mut [usize], distances: &'a mut [T] },
    /// Answers whose lengths are not known beforehand.
    Ragged(&'a mut RaggedChunk<T>),
    /// Only the number of each query's neighbours.
    Counts(&'a mut [u64]),
    /// Only the number of all queries' neighbours that are within each of these rising reduced
    /// distances, and beyond the one before.
    Bins { limits: &'a [T], bins: &'a mut [u64] },
}

impl<'a, T: Float> Answers<'a, T> {
    /// Keeps at most `k` rows for each query. If the queries are rows of the index, from `first_row` on,
    /// each is left out of its own answer.
    pub fn new(
        k: usize,
        first_row: Option<usize>,
        store: Store<'a, T>,
        shared: &'a Shared<'a>,
    ) -> Self {
        Self { k, first_row, store, limits: &[], shared, unreported: 0 }
    }

    /// The goal of the query with this number, where `goal` is that of the whole chunk.
    #[inline(always)]
    pub fn goal_of<'g>(&self, query: usize, goal: &Goal<'g, T>) -> Goal<'g, T> {
        Goal { limit: self.limits.get(query).copied().unwrap_or(goal.limit), ..*goal }
    }

    /// Answers these queries one at a time. `search` is given each one's number and goal, and fills
    /// the empty candidates.
    #[inline]
    pub fn search_each(
        &mut self,
        queries: impl Iterator<Item = usize>,
        goal: &Goal<T>,
        mut search: impl FnMut(usize, &Goal<T>, &mut Candidates<T>),
    ) {
        let mut storage = Candidates::lease(1);
        let found = &mut storage.get()[0];
        for query in queries {
            search(query, &self.goal_of(query, goal), found);
            if self.put(query, found).is_break() {
                return;
            }
        }
    }

    /// Whether it is enough to know how many rows are within each limit, and not which they are.
    pub(crate) fn only_counts(&self) -> bool {
        matches!(self.store, Store::Counts(_) | Store::Bins { .. }) && !self.shared.higher_only
    }

    /// Starts fetching the memory where this query's answer will go. A structure that reorders its
    /// queries writes all over the result, and would otherwise wait for each write.
    #[inline(always)]
    pub(crate) fn prefetch<S: Simd>(&self, simd: S, query: usize) {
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

    /// Takes the answer to the chunk's query of this number, and leaves `found` empty.
    /// A break means that the batch has failed, and the other queries need no answer.
    #[inline]
    pub fn put(&mut self, query: usize, found: &mut Candidates<T>) -> ControlFlow<()> {
        // This comes first, since the answer of a cancelled search may be incomplete.
        self.finish_query()?;
        if self.shared.row_numbers.is_some() || self.shared.higher_only {
            self.renumber_and_pair(query, found);
        }
        let len = std::mem::take(&mut found.len);
        let (mut rows, mut distances) = (&mut found.rows[..len], &mut found.distances[..len]);
        if let Some(first) = self.first_row.filter(|_| !self.shared.higher_only)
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
            Store::Ragged(chunk) => chunk.push(query, rows, distances, self.shared),
            Store::Counts(counts) => {
                counts[query] = k as u64;
                ControlFlow::Continue(())
            }
            Store::Bins { limits, bins } => {
                fill_bins(distances, limits, bins);
                ControlFlow::Continue(())
            }
        }
    }

    /// The lowest row that the answer to this query will keep, in the searched index's own numbers.
    #[inline(always)]
    pub(crate) fn lowest_wanted(&self, query: usize) -> u32 {
        let is_known = self.shared.higher_only && self.shared.row_numbers.is_none();
        self.first_row.filter(|_| is_known).map_or(0, |first| (first + query + 1) as u32)
    }

    /// Gives the rows their numbers in the whole index, and drops those that make no pair.
    #[inline(never)]
    fn renumber_and_pair(&self, query: usize, found: &mut Candidates<T>) {
        let (rows, distances) = (&mut found.rows[..found.len], &mut found.distances[..found.len]);
        if let Some(numbers) = self.shared.row_numbers {
            rows.iter_mut().for_each(|row| *row = numbers[*row as usize]);
        }
        let Some(first) = self.first_row.filter(|_| self.shared.higher_only) else { return };
        let itself = (first + query) as u32;
        if self.shared.filter.is_some_and(|filter| !filter.allows(itself)) {
            found.len = 0;
        } else if found.lowest_wanted == 0 {
            found.len = 0;
            for at in 0..rows.len() {
                rows[found.len] = rows[at];
                distances[found.len] = distances[at];
                found.len += usize::from(rows[at] > itself);
            }
        }
    }

    /// Ends the whole batch with an error.
    pub fn fail(&self, error: Error) {
        self.shared.failure.get_or_init(|| error);
    }

    /// Tells the progress of one more finished query. A break means that it has been cancelled.
    #[inline]
    pub(crate) fn finish_query(&mut self) -> ControlFlow<()> {
        self.shared.progress.map_or(ControlFlow::Continue(()), |progress| self.report(progress))
    }

    #[inline(never)]
    fn report(&mut self, progress: &Meter) -> ControlFlow<()> {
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

/// A chunk's answers of varying length, in the order in which they came.
#[derive(Default)]
pub struct RaggedChunk<T> {
    rows: Vec<u32>,
    distances: Vec<T>,
    /// Each query's start and length.
    spans: Vec<(u32, u32)>,
    /// How many of the neighbours have been added to the batch's count.
    counted: usize,
    /// The number of queries that have been answered.
    answered: usize,
}

impl<T: Float> RaggedChunk<T> {
    /// Starts on a chunk of this many queries.
    pub fn new(queries: usize) -> Self {
        Self { spans: vec![(0, 0); queries], ..Self::default() }
    }

    /// The number of neighbours in all the answers.
    pub fn neighbors(&self) -> usize {
        self.rows.len()
    }

    /// The rows and the distances of one query's answer.
    #[inline]
    pub fn of(&self, query: usize) -> (&[u32], &[T]) {
        let (start, len) = (self.spans[query].0 as usize, self.spans[query].1 as usize);
        (&self.rows[start..][..len], &self.distances[start..][..len])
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
            if len == 1 {
                (rows[at], distances[at]) = (self.rows[start] as usize, self.distances[start]);
            } else if len > 1 {
                widen(&self.rows[start..][..len], &mut rows[at..][..len]);
                distances[at..][..len].copy_from_slice(&self.distances[start..][..len]);
            }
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
        self.answered += 1;
        if let (&[row], &[distance]) = (rows, distances) {
            self.rows.push(row);
            self.distances.push(distance);
        } else if !rows.is_empty() {
            self.rows.extend_from_slice(rows);
            self.distances.extend_from_slice(distances);
        }
        ControlFlow::Continue(())
    }

    fn make_room(&mut self, more: usize, shared: &Shared) -> Result<(), Error> {
        let len = self.rows.len() + more;
        if len >= self.counted + COUNT_STEP {
            let added = (len - std::mem::replace(&mut self.counted, len)) as u64;
            let neighbors = shared.neighbors.fetch_add(added, Relaxed) + added;
            if neighbors > shared.cap {
                return Err(Error::ResultTooLarge(neighbors));
            }
        }
        if len <= self.rows.capacity().min(self.distances.capacity()) {
            return Ok(());
        }
        // Growing copies what is there, so it aims at what the whole chunk seems to need. Room that
        // stays unused is never touched, and so takes no memory.
        let expected = len.saturating_mul(self.spans.len()) / (self.answered + 1);
        let more = more + (expected - len + expected / 8).min(MOST_GROWTH * len);
        let reserved = self.rows.try_reserve(more).and(self.distances.try_reserve(more));
        Ok(reserved.map_err(|_| MetricError::OutOfMemory { bytes: len * size_of::<(u32, T)>() })?)
    }
}

/// Adds rising distances to the bins of rising limits.
fn fill_bins<T: Float>(distances: &[T], limits: &[T], bins: &mut [u64]) {
    let mut counted = 0;
    for (limit, bin) in limits.iter().zip(bins) {
        let within = distances.partition_point(|distance| distance <= limit);
        *bin += (within - counted) as u64;
        counted = within;
    }
}

/// Structures number their rows in 32 bits, and users get `usize`.
#[inline(always)]
fn widen(rows: &[u32], out: &mut [usize]) {
    out.iter_mut().zip(rows).for_each(|(out, &row)| *out = row as usize);
}
