//! Splits a batch into *runs* of queries for the threads, and assembles their answers.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use knn_metric::space::Space;
use knn_metric::{Buffer, Float, SparsePoints};

use super::index::Index;
use super::neighbors::{Layout, Neighbors};
use super::request::Search;
use crate::error::{Error, MAX_NEIGHBORS};
use crate::parallel;
use crate::structure::{
    Answers, Candidates, Engine, Goal, RaggedRun, Shared, Store, VALUES_PER_REPORT, row_size,
    stored_rows,
};

/// A longer run lets an index order its queries better, and costs it more working memory.
const LONGEST_RUN: usize = 1 << 20;
/// More runs even out the threads' loads, and leave each run's queries further apart.
const RUNS_PER_THREAD: usize = 8;
/// A run gets enough queries that a scan would read this many values, to repay waking a thread.
const LEAST_WORK: usize = 1 << 18;

/// Queries that have entered the index's space.
#[derive(Clone, Copy)]
pub(crate) enum Entered<'a, T: Float> {
    /// Row after row.
    Dense(&'a [T]),
    /// This many rows from the `first` on. Only an index of sparse rows is given such queries.
    Sparse { points: &'a SparsePoints<T>, first: usize, count: usize },
}

impl<T: Float> Entered<'_, T> {
    fn count(self, space: &Space<T>) -> usize {
        match self {
            Self::Dense(values) => values.len() / space.width(),
            Self::Sparse { count, .. } => count,
        }
    }
}

/// Gives `search` some of the index's own rows as queries, in the form in which it keeps them.
pub(super) fn with_own_rows<T: Float, R>(
    index: &(impl Index<T> + ?Sized),
    rows: Range<usize>,
    search: impl FnOnce(Entered<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    match index.sparse_rows() {
        Some(points) if rows.end <= points.len() => {
            search(Entered::Sparse { points, first: rows.start, count: rows.len() })
        }
        _ => search(Entered::Dense(&stored_rows(index, rows)?)),
    }
}

/// Answers entered queries. If they are the index's own rows, `first_row` is the first one's number.
pub(crate) fn answer<T: Float>(
    index: &dyn Engine<T>,
    queries: Entered<T>,
    first_row: Option<usize>,
    search: Search<T>,
) -> Result<Neighbors<T>, Error> {
    run(index, queries, first_row, search, &|batch: &Batch<T>| {
        if batch.is_fixed { batch.fixed() } else { batch.ragged() }
    })
}

/// Plans a batch, and has `gather` search its runs into stores of its choice.
pub(super) fn run<T: Float, R>(
    index: &dyn Engine<T>,
    queries: Entered<T>,
    first_row: Option<usize>,
    search: Search<T>,
    gather: &dyn Fn(&Batch<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    let count = queries.count(index.metric_space());
    search.check(count)?;
    if let Some(set) = search.row_set
        && let Some(stand_in) = set.stand_in(index, count)?
    {
        return run_on(stand_in, Some(set.members.rows()), queries, first_row, search, gather);
    }
    run_on(index, None, queries, first_row, search, gather)
}

/// As [`run`], where `index` may hold only the rows that pass the filter. Then `row_numbers` gives
/// their numbers in the whole.
fn run_on<T: Float, R>(
    index: &dyn Engine<T>,
    row_numbers: Option<&[u32]>,
    queries: Entered<T>,
    first_row: Option<usize>,
    given: Search<T>,
    gather: &dyn Fn(&Batch<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    let (space, rows) = (index.metric_space(), index.row_count());
    let count = queries.count(space);
    let search = if row_numbers.is_some() { given.without_filter() } else { given };
    let holds_queries = first_row.is_some() && row_numbers.is_none();
    let goal = search.goal(0, space, rows.saturating_sub(usize::from(holds_queries)));
    if goal.k > 0
        && search.radii.is_none()
        && let Entered::Dense(values) = queries
        && let Some(other) = index.prepare(values, &goal)
    {
        return run_on(other, row_numbers, queries, first_row, given, gather);
    }
    let values = rows.max(1) * row_size(index);
    let shortest = index.shortest_run(count.div_ceil(parallel::threads()));
    let run = run_length(count, shortest.max(LEAST_WORK.div_ceil(values)));
    // Even if each query reads every row, progress is reported many times a second.
    let budget = VALUES_PER_REPORT * if space.norm().is_some() { 16 } else { 1 };
    let mut shared = Shared::new(search.cap(rows), goal.progress, (budget / values).clamp(1, 1024));
    shared.row_numbers = row_numbers;
    shared.higher_only = search.higher_only;
    shared.filter = given.filter;

    let search_run: &SearchRun<T> = &|numbers, goal, answers| {
        let goal_of = &|number| match search.radii {
            None => *goal,
            Some(_) => {
                Goal { limit: search.goal(numbers.start + number, space, rows).limit, ..*goal }
            }
        };
        let run = match queries {
            Entered::Dense(values) => {
                &values[numbers.start * space.width()..numbers.end * space.width()]
            }
            Entered::Sparse { points, first, .. } => {
                let mut found = Candidates::default();
                let _ = numbers.clone().enumerate().try_for_each(|(place, number)| {
                    index.search_one_sparse(
                        points.row(first + number),
                        &goal_of(place),
                        &mut found,
                    );
                    answers.put(place, &mut found)
                });
                return;
            }
        };
        let only_counts = matches!(answers.store, Store::Counts(_) | Store::Bins { .. });
        let takes_all = goal.filter.is_none() && !search.higher_only;
        if only_counts && takes_all && index.count_run(run, answers, goal_of) {
            return;
        }
        match search.radii {
            None => index.search_run(run, goal, answers),
            Some(_) => index.search_each(run, answers, goal_of),
        }
    };
    // A set of rows has a known length, but a query may or may not be one of them.
    let has_enough = given.filter.is_none() || (given.row_set.is_some() && first_row.is_none());
    let is_unbounded = goal.limit == T::MAX && search.radii.is_none() && !search.higher_only;
    let is_fixed = (is_unbounded && has_enough) || goal.k == 0;
    let batch = Batch { space, rows, count, run, first_row, goal, is_fixed, search_run, shared };
    batch.settle_progress(gather(&batch))
}

fn run_length(queries: usize, shortest: usize) -> usize {
    let threads = if queries > shortest { parallel::threads() } else { 1 };
    let runs = if threads == 1 { 1 } else { threads * RUNS_PER_THREAD };
    queries.div_ceil(runs.max(queries.div_ceil(LONGEST_RUN))).max(shortest)
}

/// Answers a run, given the numbers of its queries.
type SearchRun<'a, T> = dyn Fn(Range<usize>, &Goal<T>, &mut Answers<T>) + Sync + 'a;

/// It does not know the index's type, so that it is compiled once for each float.
pub(super) struct Batch<'a, T: Float> {
    space: &'a Space<T>,
    /// The number of rows in the index.
    rows: usize,
    /// The number of queries in the batch.
    pub count: usize,
    /// The number of queries in each run but the last.
    pub run: usize,
    first_row: Option<usize>,
    goal: Goal<'a, T>,
    /// Whether every query gets exactly k neighbours.
    is_fixed: bool,
    search_run: &'a SearchRun<'a, T>,
    shared: Shared<'a>,
}

impl<T: Float> Batch<'_, T> {
    /// Counts all queries of a finished batch as done, and none of a failed one.
    fn settle_progress<R>(&self, result: Result<R, Error>) -> Result<R, Error> {
        if let Some(progress) = self.goal.progress {
            let reported = self.shared.reported.load(Relaxed);
            match result {
                Ok(_) => progress.advance(self.count as u64 - reported)?,
                Err(_) => progress.retract(reported),
            }
        }
        result
    }

    /// Every query gets k neighbours, so each run writes straight into its part of the result.
    fn fixed(&self) -> Result<Neighbors<T>, Error> {
        let k = self.goal.k;
        let mut all = allocate((self.count as u64).saturating_mul(k as u64))?;
        if k > 0 {
            let size = self.run.min(self.count).max(1) * k;
            let parts = all.rows.chunks_mut(size).zip(all.distances.chunks_mut(size));
            self.search_runs(parts.map(|(rows, distances)| Store::Fixed { rows, distances }))?;
        }
        all.layout = Layout::Fixed { queries: self.count, k };
        Ok(all)
    }

    /// The answers' lengths are unknown, so each run gathers its own, which are then joined.
    fn ragged(&self) -> Result<Neighbors<T>, Error> {
        let lengths =
            (0..self.count).step_by(self.run).map(|first| self.run.min(self.count - first));
        let mut runs: Vec<_> = lengths.map(RaggedRun::new).collect();
        self.search_runs(runs.iter_mut().map(Store::Ragged))?;

        let mut all = allocate(runs.iter().map(|run| run.neighbors() as u64).sum())?;
        let mut starts = vec![0];
        starts.extend(runs.iter().flat_map(RaggedRun::lengths).scan(0, |end, length| {
            *end += length;
            Some(*end)
        }));
        let (mut rows, mut distances) = (&mut *all.rows, &mut *all.distances);
        let parts = runs.iter().filter_map(|run| {
            let part = ..run.neighbors();
            Some((run, rows.split_off_mut(part)?, distances.split_off_mut(part)?))
        });
        parallel::for_each(&mut parts.collect::<Vec<_>>(), &|(run, rows, distances)| {
            run.copy_in_order(rows, distances);
            self.space.to_true_distances(distances);
        });
        all.layout = Layout::Ragged(starts);
        Ok(all)
    }

    /// Answers one run into each store.
    pub fn search_runs<'s>(
        &'s self,
        stores: impl Iterator<Item = Store<'s, T>>,
    ) -> Result<(), Error> {
        // The k nearest without a row are among the k + 1 nearest with it.
        let k = (self.goal.k + usize::from(self.first_row.is_some())).min(self.rows);
        let goal = Goal { k, ..self.goal };
        let jobs = (0..self.count).step_by(self.run).zip(stores).map(|(start, store)| {
            let first_row = self.first_row.map(|first| first + start);
            let numbers = start..self.count.min(start + self.run);
            (numbers, Answers::new(self.goal.k, first_row, store, &self.shared))
        });
        parallel::for_each(&mut jobs.collect::<Vec<_>>(), &|(numbers, answers)| {
            if k > 0 && self.shared.check().is_ok() {
                (self.search_run)(numbers.clone(), &goal, answers);
            }
            if let Store::Fixed { distances, .. } = &mut answers.store {
                self.space.to_true_distances(distances);
            }
        });
        self.shared.check()
    }
}

fn allocate<T: Float>(neighbors: u64) -> Result<Neighbors<T>, Error> {
    if neighbors > MAX_NEIGHBORS as u64 {
        return Err(Error::ResultTooLarge { neighbors });
    }
    let len = neighbors as usize;
    Ok(Neighbors {
        rows: Buffer::zeroed(len)?,
        distances: Buffer::zeroed(len)?,
        layout: Layout::default(),
    })
}
