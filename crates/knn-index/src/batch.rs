//! Splits a batch into runs for the threads, and assembles their answers.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Buffer;
use crate::neighbors::Layout;
use crate::{
    Error, Float, Found, Goal, Index, MAX_NEIGHBORS, MetricError, Neighbors, Space, parallel,
};

/// A longer run lets an index order its queries better, and costs it more working memory.
const LONGEST_RUN: usize = 1 << 20;
/// More runs even out the threads' loads, and leave each run's queries further apart.
const RUNS_PER_THREAD: usize = 8;
/// A run gets enough queries that a scan would read this many values, to repay waking a thread.
const LEAST_WORK: usize = 1 << 18;
/// A run of varying answers adds to the batch's count of neighbours in steps of this many.
const COUNT_STEP: usize = 1 << 16;

type Rank<'a, T> = dyn Fn(&[T], &Goal<T>, &mut Answers<T>) + Sync + 'a;

/// Answers entered queries. `own` is the row that the first is, if they are the index's own rows.
pub(crate) fn answer<T: Float>(
    index: &(impl Index<T> + ?Sized),
    queries: &[T],
    own: Option<usize>,
    goal: Goal<T>,
    cap: u64,
) -> Result<Neighbors<T>, Error> {
    let space = index.space();
    let share = (queries.len() / space.width()).div_ceil(parallel::threads());
    let least = LEAST_WORK.div_ceil(index.len().max(1) * space.width()).max(index.least_run(share));
    let rank: &Rank<T> = &|run, goal, answers| index.rank_batch(run, goal, answers);
    Batch { space, queries, own, goal, rank, least, cap }.run()
}

/// It does not know the index's type, so that it is compiled once for each float.
struct Batch<'a, T: Float> {
    space: &'a Space<T>,
    queries: &'a [T],
    own: Option<usize>,
    goal: Goal<'a, T>,
    rank: &'a Rank<'a, T>,
    /// The fewest queries in a run.
    least: usize,
    /// The most neighbours in answers of varying length.
    cap: u64,
}

impl<T: Float> Batch<'_, T> {
    fn run(&self) -> Result<Neighbors<T>, Error> {
        let (queries, least) = (self.queries.len() / self.space.width(), self.least);
        let threads = if queries > least { parallel::threads() } else { 1 };
        let runs = if threads == 1 { 1 } else { threads * RUNS_PER_THREAD };
        let run = queries.div_ceil(runs.max(queries.div_ceil(LONGEST_RUN))).max(least);
        if self.goal.is_fixed() || self.goal.k == 0 {
            self.fixed(queries, run)
        } else {
            self.ragged(queries, run)
        }
    }

    fn fixed(&self, queries: usize, run: usize) -> Result<Neighbors<T>, Error> {
        let k = self.goal.k;
        let mut all = allocate((queries as u64).saturating_mul(k as u64))?;
        if k > 0 {
            let size = run.min(queries).max(1) * k;
            let parts = all.rows.chunks_mut(size).zip(all.distances.chunks_mut(size));
            self.answer(run, parts.map(|(rows, distances)| Store::Fixed { rows, distances }));
        }
        all.layout = Layout::Fixed { queries, k };
        Ok(all)
    }

    fn ragged(&self, queries: usize, run: usize) -> Result<Neighbors<T>, Error> {
        let count = Arc::new(AtomicU64::new(0));
        let mut lists: Vec<_> = (0..queries)
            .step_by(run)
            .map(|first| Lists::new(run.min(queries - first), count.clone(), self.cap))
            .collect();
        self.answer(run, lists.iter_mut().map(Store::Ragged));
        if let Some(error) = lists.iter_mut().find_map(|lists| lists.failure.take()) {
            return Err(error);
        }

        let mut all = allocate(lists.iter().map(|lists| lists.rows.len() as u64).sum())?;
        let mut starts = vec![0];
        starts.extend(lists.iter().flat_map(|lists| &lists.spans).scan(0, |end, &(_, len)| {
            *end += len;
            Some(*end)
        }));
        let (mut rows, mut distances) = (&mut *all.rows, &mut *all.distances);
        let parts = lists.iter().filter_map(|lists| {
            let part = ..lists.rows.len();
            Some((lists, rows.split_off_mut(part)?, distances.split_off_mut(part)?))
        });
        parallel::for_each(&mut parts.collect::<Vec<_>>(), &|(lists, rows, distances)| {
            lists.copy_in_order(rows, distances);
            self.space.report(distances);
        });
        all.layout = Layout::Ragged(starts);
        Ok(all)
    }

    /// Answers `run` queries into each store.
    fn answer<'s>(&'s self, run: usize, stores: impl Iterator<Item = Store<'s, T>>) {
        // The k nearest without a row are among the k + 1 nearest with it.
        let goal = Goal { k: self.goal.k + usize::from(self.own.is_some()), ..self.goal };
        let runs = self.queries.chunks(run * self.space.width());
        let jobs = runs.zip(stores).enumerate().map(|(i, (queries, store))| {
            let own = self.own.map(|first| first + i * run);
            (queries, Answers { k: self.goal.k, own, store })
        });
        parallel::for_each(&mut jobs.collect::<Vec<_>>(), &|(queries, answers)| {
            (self.rank)(queries, &goal, answers);
            if let Store::Fixed { distances, .. } = &mut answers.store {
                self.space.report(distances);
            }
        });
    }
}

fn allocate<T: Float>(neighbors: u64) -> Result<Neighbors<T>, Error> {
    if neighbors > MAX_NEIGHBORS as u64 {
        return Err(Error::ResultTooLarge { neighbors });
    }
    let (len, layout) = (neighbors as usize, Layout::Fixed { queries: 0, k: 0 });
    Ok(Neighbors { rows: Buffer::zeroed(len)?, distances: Buffer::zeroed(len)?, layout })
}

/// Where [`Index::rank_batch`](crate::Index::rank_batch) puts each query's rows.
pub struct Answers<'a, T: Float> {
    k: usize,
    own: Option<usize>,
    store: Store<'a, T>,
}

enum Store<'a, T> {
    /// This run's part of the result, k entries for each query.
    Fixed {
        rows: &'a mut [u32],
        distances: &'a mut [T],
    },
    Ragged(&'a mut Lists<T>),
}

impl<T: Float> Answers<'_, T> {
    /// Takes the answer to the run's query of this number, and leaves `found` empty.
    /// A break means that the batch has failed, and the other queries need no answer.
    #[inline]
    pub fn put(&mut self, query: usize, found: &mut Found<T>) -> ControlFlow<()> {
        let len = std::mem::take(&mut found.len);
        let (mut rows, mut ranks) = (&mut found.rows[..len], &mut found.ranks[..len]);
        if let Some(first) = self.own
            && let Some(at) = rows.iter().position(|&row| row as usize == first + query)
        {
            if at > 0 {
                rows.copy_within(..at, 1);
                ranks.copy_within(..at, 1);
            }
            (rows, ranks) = (&mut rows[1..], &mut ranks[1..]);
        }
        let k = self.k.min(rows.len());
        let (found_rows, ranks) = (&rows[..k], &ranks[..k]);
        match &mut self.store {
            Store::Fixed { rows, distances } => {
                let start = query * self.k;
                if k == 1 {
                    (rows[start], distances[start]) = (found_rows[0], ranks[0]);
                } else {
                    rows[start..][..k].copy_from_slice(found_rows);
                    distances[start..][..k].copy_from_slice(ranks);
                }
                ControlFlow::Continue(())
            }
            Store::Ragged(lists) => lists.push(query, found_rows, ranks),
        }
    }
}

/// A run's answers of varying length, in the order in which they came.
struct Lists<T> {
    rows: Vec<u32>,
    ranks: Vec<T>,
    /// Each query's start and length.
    spans: Vec<(u32, u32)>,
    /// The neighbours of all runs so far, and how many of them are this run's.
    count: Arc<AtomicU64>,
    counted: usize,
    cap: u64,
    failure: Option<Error>,
}

impl<T: Float> Lists<T> {
    fn new(queries: usize, count: Arc<AtomicU64>, cap: u64) -> Self {
        let spans = vec![(0, 0); queries];
        Self { rows: Vec::new(), ranks: Vec::new(), spans, count, counted: 0, cap, failure: None }
    }

    fn push(&mut self, query: usize, rows: &[u32], ranks: &[T]) -> ControlFlow<()> {
        if let Err(error) = self.make_room(rows.len()) {
            self.failure = Some(error);
            return ControlFlow::Break(());
        }
        self.spans[query] = (self.rows.len() as u32, rows.len() as u32);
        self.rows.extend_from_slice(rows);
        self.ranks.extend_from_slice(ranks);
        ControlFlow::Continue(())
    }

    fn make_room(&mut self, more: usize) -> Result<(), Error> {
        let len = self.rows.len() + more;
        if len >= self.counted + COUNT_STEP {
            let added = (len - std::mem::replace(&mut self.counted, len)) as u64;
            let neighbors = self.count.fetch_add(added, Relaxed) + added;
            if neighbors > self.cap {
                return Err(Error::ResultTooLarge { neighbors });
            }
        }
        let reserved = self.rows.try_reserve(more).and(self.ranks.try_reserve(more));
        Ok(reserved.map_err(|_| MetricError::OutOfMemory { bytes: len * size_of::<(u32, T)>() })?)
    }

    fn copy_in_order(&self, rows: &mut [u32], ranks: &mut [T]) {
        let mut at = 0;
        for &(start, len) in &self.spans {
            let (start, len) = (start as usize, len as usize);
            rows[at..][..len].copy_from_slice(&self.rows[start..][..len]);
            ranks[at..][..len].copy_from_slice(&self.ranks[start..][..len]);
            at += len;
        }
    }
}
