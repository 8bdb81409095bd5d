//! Splits a batch into *chunks* of queries for the threads, and assembles their answers.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use knn_engine::collect::{Answers, Goal, RaggedChunk, Shared, Store, VALUES_PER_REPORT};
use knn_engine::parallel;
use knn_metric::space::Space;
use knn_metric::{Buffer, Error as MetricError, Float, SparsePoints};

use super::engine::Engine;
use super::index::Index;
use super::neighbors::{Lengths, Neighbors};
use super::request::Search;
use crate::error::{Error, MAX_NEIGHBORS};

/// A longer chunk lets an index order its queries better, and costs it more working memory.
const LONGEST_CHUNK: usize = 1 << 20;
/// More chunks even out the threads' loads, and leave each chunk's queries further apart.
const CHUNKS_PER_THREAD: usize = 8;
/// A scan of rows that are in the cache reads about this many values in one [step](parallel).
const VALUES_PER_STEP: usize = 8;

/// Queries that the index's space has validated and transformed.
#[derive(Clone, Copy)]
pub(crate) enum Transformed<'a, T: Float> {
    /// Row after row.
    Dense(&'a [T]),
    /// This many rows from the `first` on. Only an index of sparse rows is given such queries.
    Sparse { points: &'a SparsePoints<T>, first: usize, count: usize },
}

impl<T: Float> Transformed<'_, T> {
    fn count(self, space: &Space<T>) -> usize {
        match self {
            Self::Dense(values) => values.len() / space.width(),
            Self::Sparse { count, .. } => count,
        }
    }

    /// The reduced distance between the query of this number and a copy of it. The inner product, or a
    /// metric of the user's, can put a row at some distance from itself.
    pub fn reduced_from_itself(self, number: usize, space: &Space<T>) -> T {
        match self {
            Self::Dense(values) => {
                let query = &values[number * space.width()..][..space.width()];
                space.reduced_distance(query, query)
            }
            Self::Sparse { points, first, .. } => {
                let query = points.row(first + number);
                space
                    .sparse_metric()
                    .map_or(T::ZERO, |metric| metric.reduced_distance(query, query))
            }
        }
    }
}

/// Gives `search` some of the index's own rows as queries, in the form in which it keeps them.
pub(crate) fn with_own_rows<T: Float, R>(
    index: &(impl Index<T> + ?Sized),
    rows: Range<usize>,
    search: impl FnOnce(Transformed<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    if rows.end > index.len() {
        return Err(MetricError::NoSuchRow { row: rows.end - 1, rows: index.len() }.into());
    }
    let rows = rows.start.min(rows.end)..rows.end;
    match index.sparse_rows() {
        Some(points) => {
            search(Transformed::Sparse { points, first: rows.start, count: rows.len() })
        }
        None => search(Transformed::Dense(&index.rows_in_space(rows))),
    }
}

/// Answers transformed queries. If they are the index's own rows, `first_row` is the first one's number.
pub(crate) fn answer<T: Float>(
    index: &dyn Engine<T>,
    queries: Transformed<T>,
    first_row: Option<usize>,
    search: Search<T>,
) -> Result<Neighbors<T>, Error> {
    let to_true = |distances: &mut [T]| index.metric_space().to_true_distances(distances);
    run(index, queries, first_row, search, &|batch: &Batch<T>| batch.list(&to_true))
}

/// As [`answer`] for other queries than the index's rows, but the distances stay reduced ones.
pub(crate) fn answer_reduced<T: Float>(
    index: &dyn Engine<T>,
    queries: Transformed<T>,
    search: Search<T>,
) -> Result<Neighbors<T>, Error> {
    run(index, queries, None, search, &|batch: &Batch<T>| batch.list(&|_| {}))
}

/// Turns some of an answer's reduced distances into those that it reports.
type Convert<'c, T> = dyn Fn(&mut [T]) + Sync + 'c;

/// Plans a batch, and has `gather` search its chunks into stores of its choice.
pub(super) fn run<T: Float, R>(
    whole: &dyn Engine<T>,
    queries: Transformed<T>,
    first_row: Option<usize>,
    given: Search<T>,
    gather: &dyn Fn(&Batch<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    let space = whole.metric_space();
    let count = queries.count(space);
    given.check(count, space)?;

    // A set of rows may have an index of its own, which needs no filter and numbers its rows anew.
    let (mut index, mut search, mut row_numbers) = (whole, given, None);
    if let Some(set) = given.row_set
        && let Some(subset) = set.index_in_place_of(whole)?
    {
        index = subset.engine();
        search = given.without_filter();
        row_numbers = Some(set.members.rows());
    }
    let rows = index.row_count();
    let holds_queries = first_row.is_some() && row_numbers.is_none();
    let mut goal = search.goal(0, space, rows.saturating_sub(usize::from(holds_queries)));

    // If each query has its own radius, the batch's goal has the widest.
    let radii = search.radii.unwrap_or_default();
    let limits = Vec::from_iter(radii.iter().map(|&radius| space.reduced_radius(radius)));
    goal.limit = limits.iter().copied().fold(goal.limit, T::greater);

    let values = rows.max(1) * index.row_size();
    let shortest = index.shortest_chunk(count.div_ceil(parallel::threads()));
    let chunk = chunk_len(count, shortest.max(parallel::chunk_len(values / VALUES_PER_STEP)));
    // Even if each query reads every row, progress is reported many times a second.
    let budget =
        VALUES_PER_REPORT * if space.norm().is_some() || space.is_inner_product() { 16 } else { 1 };
    let mut shared = Shared::new(search.cap(rows), goal.progress, (budget / values).clamp(1, 1024));
    shared.row_numbers = row_numbers;
    shared.higher_only = search.higher_only;
    shared.filter = given.filter;

    // A set of rows has a known length, but a query may or may not be one of them.
    let has_enough = given.filter.is_none() || (given.row_set.is_some() && first_row.is_none());
    let is_unbounded = goal.limit == T::MAX && limits.is_empty() && !search.higher_only;
    let is_fixed = (is_unbounded && has_enough) || goal.k == 0;
    let batch = Batch { index, queries, count, chunk, first_row, goal, limits, is_fixed, shared };
    batch.settle_progress(gather(&batch))
}

fn chunk_len(queries: usize, shortest: usize) -> usize {
    let threads = if queries > shortest { parallel::threads() } else { 1 };
    let chunks = if threads == 1 { 1 } else { threads * CHUNKS_PER_THREAD };
    queries.div_ceil(chunks.max(queries.div_ceil(LONGEST_CHUNK))).max(shortest)
}

/// A batch that has been planned, and is ready to be searched.
pub(super) struct Batch<'a, T: Float> {
    index: &'a dyn Engine<T>,
    queries: Transformed<'a, T>,
    /// The number of queries in the batch.
    pub count: usize,
    /// The number of queries in each chunk but the last.
    pub chunk: usize,
    first_row: Option<usize>,
    goal: Goal<'a, T>,
    /// Each query's own limit. It is empty if all have the goal's.
    limits: Vec<T>,
    /// Whether every query gets exactly k neighbours.
    is_fixed: bool,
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

    /// The numbers of the queries in each chunk.
    fn chunks(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count).step_by(self.chunk).map(|first| first..self.count.min(first + self.chunk))
    }

    fn list(&self, convert: &Convert<T>) -> Result<Neighbors<T>, Error> {
        if self.is_fixed { self.fixed(convert) } else { self.ragged(convert) }
    }

    /// Every query gets k neighbours, so each chunk writes straight into its part of the result.
    fn fixed(&self, convert: &Convert<T>) -> Result<Neighbors<T>, Error> {
        let k = self.goal.k;
        let mut all = allocate((self.count as u64).saturating_mul(k as u64))?;
        if k > 0 {
            let size = self.chunk.min(self.count).max(1) * k;
            let parts = all.rows.chunks_mut(size).zip(all.distances.chunks_mut(size));
            self.search_chunks(
                parts.map(|(rows, distances)| Store::Fixed { rows, distances }),
                convert,
            )?;
        }
        all.lengths = Lengths::Fixed { queries: self.count, k };
        Ok(all)
    }

    /// The answers' lengths are unknown, so each chunk gathers its own, which are then joined.
    fn ragged(&self, convert: &Convert<T>) -> Result<Neighbors<T>, Error> {
        let mut chunks = Vec::from_iter(self.chunks().map(|chunk| RaggedChunk::new(chunk.len())));
        self.search_chunks(chunks.iter_mut().map(Store::Ragged), &|_| {})?;

        let mut all = allocate(chunks.iter().map(|chunk| chunk.neighbors() as u64).sum())?;
        let mut starts = vec![0];
        starts.extend(chunks.iter().flat_map(RaggedChunk::lengths).scan(0, |end, length| {
            *end += length;
            Some(*end)
        }));
        let (mut rows, mut distances) = (&mut *all.rows, &mut *all.distances);
        let parts = chunks.iter().filter_map(|chunk| {
            let part = ..chunk.neighbors();
            Some((chunk, rows.split_off_mut(part)?, distances.split_off_mut(part)?))
        });
        parallel::for_each(&mut parts.collect::<Vec<_>>(), &|(chunk, rows, distances)| {
            chunk.copy_in_order(rows, distances);
            convert(distances);
        });
        all.lengths = Lengths::Ragged(starts);
        Ok(all)
    }

    /// Answers one chunk into each store. The distances in a fixed one are converted while they are still
    /// in the cache.
    pub fn search_chunks<'s>(
        &'s self,
        stores: impl Iterator<Item = Store<'s, T>>,
        convert: &Convert<T>,
    ) -> Result<(), Error> {
        // The k nearest without a row are among the k + 1 nearest with it.
        let k = (self.goal.k + usize::from(self.first_row.is_some())).min(self.index.row_count());
        let goal = Goal { k, ..self.goal };
        let jobs = self.chunks().zip(stores).map(|(numbers, store)| {
            let first_row = self.first_row.map(|first| first + numbers.start);
            let mut answers = Answers::new(self.goal.k, first_row, store, &self.shared);
            answers.limits = self.limits.get(numbers.clone()).unwrap_or_default();
            (numbers, answers)
        });
        parallel::for_each(&mut jobs.collect::<Vec<_>>(), &|(numbers, answers)| {
            if k > 0 && self.shared.check().is_ok() {
                self.search_chunk(numbers.clone(), &goal, answers);
            }
            if let Store::Fixed { distances, .. } = &mut answers.store {
                convert(distances);
            }
        });
        Ok(self.shared.check()?)
    }

    /// Answers the queries with these numbers.
    fn search_chunk(&self, numbers: Range<usize>, goal: &Goal<T>, answers: &mut Answers<T>) {
        match self.queries {
            Transformed::Dense(values) => {
                let width = self.index.metric_space().width();
                let queries = &values[numbers.start * width..numbers.end * width];
                self.index.search_chunk(queries, goal, answers);
            }
            Transformed::Sparse { points, first, .. } => {
                answers.search_each(0..numbers.len(), goal, |query, goal, found| {
                    let query = points.row(first + numbers.start + query);
                    self.index.search_one_sparse(query, goal, found);
                });
            }
        }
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
        lengths: Lengths::default(),
    })
}
