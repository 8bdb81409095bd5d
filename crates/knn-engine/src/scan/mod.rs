//! The quantized scan. In its plain form, it is a linear scan that looks at a cheap bound first:
//!
//! ```text
//! for each row:
//!     bound = distance(row's code, query's code) - both codes' rounding errors
//!     if bound <= limit:  offer the row with its real distance, and the limit may fall
//! ```
//!
//! A *code* is a row rounded to one byte a column. The scan departs from the plain form in six ways,
//! none of which changes the answer.
//!
//! 1. **Query batches.** Many queries go over the rows together, so each code is read from memory once for
//!    all of them. A `tile` of several rows and several queries stays in registers.
//! 2. **Shortlists.** A row that passes is not measured at once, but put on its query's `shortlist`.
//!    By the time that is worked off, the limit has fallen and rules out most of it.
//! 3. **Stages.** The rows are visited in an order that finds a tight limit early (`filter`).
//! 4. **Stopping early.** If some directions hold more of the variance than others, the codes are of
//!    the principal directions, the widest first, and rows that are alike share a block. The first
//!    few columns then rule out most blocks (`codes`, `filter`).
//! 5. **Clusters.** Tight clusters that lie far apart each have codes around their own centre, and a
//!    query reads only those of the nearest (`codes`).
//! 6. **Giving up.** A query for which the codes rule out too little moves on to codes of all columns,
//!    and then to the `exhaustive` scan. That scan also serves the metrics that have no codes. One or two
//!    queries go `row_by_row` instead.
//!
//! The rows stay as they came, and `gather` widens or scales those that are about to be read.

mod codes;
mod distance;
mod exhaustive;
mod filter;
mod gather;
mod pairs;
mod query;
mod row_by_row;
mod shortlist;
mod tile;

use std::sync::Arc;

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Space, StoredRows};

use self::codes::clusters::Clusters;
pub use self::codes::{ArraySink, ArraySource, least_queries};
use self::codes::{CodeTable, Codes};
use self::distance::Geometry;
use self::exhaustive::block::Source;
use self::exhaustive::sets::Sets;
use self::filter::QueryBatch;
use self::query::{QueryState, Shard};
use self::tile::BLOCK;
use crate::collect::{Answers, Candidates, Counts, Goal, SLACK, sort};
use crate::error::Error;
use crate::parallel;
use crate::simd::{InstructionSet, Real, dispatch, for_float};

/// Rows, and the codes that rule most of them out.
#[derive(Clone, Debug)]
pub struct QuantizedScan<T: Float> {
    space: Space<T>,
    points: StoredRows<T>,
    /// Clones share them, as they do the points.
    codes: Arc<Codes<T>>,
    sets: Option<Sets>,
    set: InstructionSet,
    kernels: Kernels<T>,
}

/// The codes that [`QuantizedScan::write_codes`] gave.
pub struct SavedCodes<T>(Codes<T>);

impl<T: Float> SavedCodes<T> {
    /// Reads them, unless they are missing or do not suit this release and this processor.
    pub fn read(space: &Space<T>, saved: &mut impl ArraySource) -> Option<Self> {
        Codes::read(saved, Geometry::of(space)?, InstructionSet::default()).map(Self)
    }
}

#[derive(Clone, Copy, Debug)]
struct Kernels<T: Float> {
    encode: fn(InstructionSet, &StoredRows<T>, Geometry, usize) -> Result<Codes<T>, Error>,
    search: fn(&QuantizedScan<T>, &Goal<T>, &mut [QueryState<T>]),
}

impl<T: Real> Kernels<T> {
    const ALL: Self = Self {
        encode: |set, points, geometry, queries| dispatch!(set, simd => Codes::new(simd, points, geometry, queries)),
        search: |scan, goal, states| dispatch!(scan.set, simd => search(simd, scan, goal, states)),
    };
}

/// With fewer queries than this, the threads share out the rows and not the queries.
const LEAST_CHUNK: usize = 48;
/// In one step, the scan reads about this many of the rows' values from memory, or multiplies this
/// many of them with a query's.
const VALUES_PER_STEP: usize = 32;
const PRODUCTS_PER_STEP: usize = 256;

impl<T: Float> QuantizedScan<T> {
    /// Whether a scan can search this space exactly, which it can under every built-in metric.
    pub fn serves(space: &Space<T>) -> bool {
        space.entered_metric().is_some()
    }

    /// Shares the points, and makes those codes whose cost this many queries amortize.
    pub fn build(
        space: Space<T>,
        points: StoredRows<T>,
        set: InstructionSet,
        queries: usize,
    ) -> Result<Self, Error> {
        let codes = match Geometry::of(&space) {
            Some(geometry) => {
                (for_float!(Kernels, Kernels::ALL).encode)(set, &points, geometry, queries)?
            }
            None => Codes::NONE,
        };
        Self::with_codes(space, points, set, codes)
    }

    /// Takes the codes that were saved for the same rows, and trusts them.
    pub fn open(
        space: Space<T>,
        points: StoredRows<T>,
        codes: SavedCodes<T>,
    ) -> Result<Self, Error> {
        Self::with_codes(space, points, InstructionSet::default(), codes.0)
    }

    /// Gives `out` the codes, as arrays of numbers. A scan without codes gives none.
    pub fn write_codes(&self, out: &mut impl ArraySink) {
        self.codes.write(out, self.set);
    }

    fn with_codes(
        space: Space<T>,
        points: StoredRows<T>,
        set: InstructionSet,
        codes: Codes<T>,
    ) -> Result<Self, Error> {
        let (sets, kernels) = (Sets::build(&space, &points)?, for_float!(Kernels, Kernels::ALL));
        Ok(Self { space, points, codes: Arc::new(codes), sets, set, kernels })
    }

    /// Fills the empty `found` with the answer to one query, in order.
    pub fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        found.extend(&self.search_alone(query, goal).found);
    }

    fn search_alone<'q>(&self, query: &'q [T], goal: &Goal<T>) -> QueryState<'q, T> {
        let mut states = [QueryState::new(query, goal.limit)];
        (self.kernels.search)(self, goal, &mut states);
        let [state] = states;
        state
    }

    /// Answers the queries, in query batches that each go over the rows once.
    pub fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        // A query batch holds its answers until it ends, so a large k makes it shorter. Under a radius,
        // k is the number of all rows, which a query seldom finds.
        let held = if goal.limit == T::MAX { 1 << 16 } else { 1 << 26 };
        let longest = (held / goal.k).clamp(12, self.longest_batch());
        let width = self.points.width();
        let count = queries.len() / width;
        let len = count.div_ceil(count.div_ceil(longest).max(1)).max(1);
        let mut states: Vec<QueryState<T>> = Vec::new();
        for first in (0..count).step_by(len) {
            // Each query batch reuses the storage of the one before.
            let mut storage = states.into_iter().map(|state| (state.found, state.spare));
            let start = |number: usize| {
                let (found, spare) = storage.next().unwrap_or_default();
                let limit = answers.goal_of(number, goal).limit;
                QueryState { found, spare, ..QueryState::new(&queries[number * width..], limit) }
            };
            states = (first..count.min(first + len)).map(start).collect();
            (self.kernels.search)(self, goal, &mut states);
            for (number, state) in (first..).zip(&mut states) {
                if answers.put(number, &mut state.found).is_break() {
                    return;
                }
            }
        }
    }

    /// The fewest queries that a chunk should have, when a batch has this many for each thread. A
    /// thread's queries are cut into equal chunks, so that no thread is left with one more than another.
    pub fn shortest_chunk(&self, per_thread: usize) -> usize {
        per_thread.div_ceil(per_thread.div_ceil(self.longest_batch()).max(1)).max(LEAST_CHUNK)
    }

    /// The most queries in one batch. More queries need more working memory. They share more of the rows
    /// that they measure, which matters if rows are long, and more of the cells that they start in.
    fn longest_batch(&self) -> usize {
        let least = if self.codes.projected.is_some() { 256 } else { 128 };
        (2 * self.points.width()).clamp(least, 1024)
    }

    /// The work that one query takes.
    pub fn profile(&self, query: &[T], goal: &Goal<T>) -> Counts {
        let (state, rows) = (self.search_alone(query, goal), self.points.len() as u64);
        // A query that gives up on the codes measures some rows twice.
        let (calls, codes) = (state.measured as u64, state.codes as u64);
        let distances = calls.min(rows);
        let other_calls = calls - distances;
        Counts { distances, nodes: 0, discarded: rows - distances, other_calls, codes }
    }

    /// The space that it was built in.
    pub fn space(&self) -> &Space<T> {
        &self.space
    }

    /// The rows that it was built on.
    pub fn points(&self) -> &StoredRows<T> {
        &self.points
    }

    /// The bytes that it keeps.
    pub fn memory(&self) -> usize {
        let codes = self.codes.memory();
        self.points.memory() + codes + self.sets.as_ref().map_or(0, Sets::memory)
    }
}

/// Answers a batch of queries. Each way of searching takes the queries that those before it have left.
fn search<S: Simd, T: Real>(
    simd: S,
    scan: &QuantizedScan<T>,
    goal: &Goal<T>,
    states: &mut [QueryState<T>],
) {
    let QuantizedScan { points, codes, .. } = scan;
    let rows = points.len();
    let mut searcher = Searcher { simd, points, goal, states };
    if let Some(clusters) = &codes.clusters {
        searcher.by_clusters(clusters);
    }
    for table in codes.projected.iter().chain(&codes.whole) {
        searcher.by_table(table);
    }
    searcher.in_shards(&|shard, states| {
        let source = Source { space: &scan.space, points, set: scan.set };
        let part = rows.div_ceil(shard.count).next_multiple_of(BLOCK);
        let part = rows.min(shard.number * part)..rows.min((shard.number + 1) * part);
        let mut rest: Vec<_> = states.iter_mut().filter(|state| !state.done).collect();
        match Geometry::of(&scan.space) {
            Some(geometry) if row_by_row::is_quicker(rest.len(), points.width()) => {
                row_by_row::scan(simd, (points, geometry), part, goal, states);
            }
            _ => exhaustive::scan(simd, &source, scan.sets.as_ref(), part, goal, &mut rest),
        }
        states.iter_mut().for_each(|state| state.done = true);
    });
}

/// The queries of one batch.
struct Searcher<'s, 'q, S, T: Real> {
    simd: S,
    points: &'s StoredRows<T>,
    goal: &'s Goal<'s, T>,
    states: &'s mut [QueryState<'q, T>],
}

/// Searches a shard of the rows for the queries that are not done.
type Work<'w, T> = dyn Fn(Shard, &mut [QueryState<T>]) + Sync + 'w;

impl<'q, S: Simd, T: Real> Searcher<'_, 'q, S, T> {
    fn waiting(&self) -> Vec<usize> {
        (0..self.states.len()).filter(|&number| !self.states[number].done).collect()
    }

    fn by_table(&mut self, table: &CodeTable<T>) {
        let Self { simd, points, goal, .. } = *self;
        let waiting = self.waiting();
        self.in_shards(&|shard, states| {
            QueryBatch { simd, points, table, shard, goal, states }.run(&waiting)
        });
    }

    /// Answers each query from its home cluster, where no other cluster can hold a row of its answer.
    fn by_clusters(&mut self, clusters: &Clusters<T>) {
        let Self { simd, points, goal, .. } = *self;
        let homes: Vec<_> = self.states.iter().map(|state| clusters.home(state.query)).collect();
        self.in_shards(&|shard, states| {
            for (cluster, table) in clusters.tables.iter().enumerate() {
                let residents = (0..homes.len()).filter(|&i| homes[i].cluster == cluster);
                QueryBatch { simd, points, table, shard, goal, states }
                    .run(&Vec::from_iter(residents));
            }
        });
        for (state, home) in self.states.iter_mut().zip(homes).filter(|(state, _)| state.done) {
            if state.found.len >= goal.k {
                state.limit = state.found.distances[goal.k - 1];
            }
            if !clusters.is_enough(home, state.limit) {
                state.done = false;
                state.found.len = 0;
            }
        }
    }

    /// Runs `work` on all rows. If the queries are few, each thread takes a shard of the rows, and a
    /// query is done if it is done in every shard.
    fn in_shards(&mut self, work: &Work<T>) {
        let (waiting, values) = (self.waiting(), self.points.len() * self.points.width());
        let products = values.saturating_mul(waiting.len());
        let steps = (values / VALUES_PER_STEP).max(products / PRODUCTS_PER_STEP);
        let useful = steps / parallel::chunk_len(1);
        let is_shared = self.states.len() < LEAST_CHUNK && useful > 1;
        let count = if is_shared { useful.min(parallel::threads()) } else { 1 };
        if waiting.is_empty() {
            return;
        } else if count == 1 {
            return work(Shard { number: 0, count }, self.states);
        }
        let copy = |state: &QueryState<'q, T>| QueryState {
            done: state.done,
            ..QueryState::new(state.query, state.limit)
        };
        let shard =
            |number| (Shard { number, count }, Vec::from_iter(self.states.iter().map(copy)));
        let mut shards: Vec<_> = (0..count).map(shard).collect();
        parallel::for_each(&mut shards, &|(shard, states)| work(*shard, states));
        for number in waiting {
            let state = &mut self.states[number];
            let parts = || shards.iter().map(|(_, states)| &states[number]);
            state.measured += parts().map(|part| part.measured).sum::<usize>();
            state.codes += parts().map(|part| part.codes).sum::<usize>();
            state.done = parts().all(|part| part.done);
            if state.done {
                parts().for_each(|part| state.found.extend(&part.found));
                state.found.reserve(SLACK);
                sort(self.simd, &mut state.found, self.goal.k);
            }
        }
    }
}
