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
//! 1. **Passes.** Many queries go over the rows together, so each code is read from memory once for
//!    all of them. A `tile` of several rows and several queries stays in registers.
//! 2. **Shortlists.** A row that passes is not measured at once, but put on its query's `shortlist`.
//!    By the time that is worked off, the limit has fallen and rules out most of it.
//! 3. **Stages.** The rows are visited in an order that finds a tight limit early (`filter`).
//! 4. **Stopping early.** If some directions hold more of the variance than others, the codes are of
//!    the principal directions, the widest first, and rows that are alike share a block. The first
//!    few columns then rule out most blocks (`codes`, `filter`).
//! 5. **Islands.** Tight clusters that lie far apart each have codes around their own centre, and a
//!    query reads only those of the nearest (`codes`).
//! 6. **Giving up.** A query for which the codes rule out too little moves on to codes of all columns,
//!    and then to the `exhaustive` scan. That scan also serves the metrics that have no codes.

pub(crate) mod codes;
mod distance;
mod exhaustive;
mod filter;
mod query;
mod shortlist;
mod tile;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Simd;
use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use self::codes::islands::Islands;
use self::codes::{CodeTable, Codes};
use self::exhaustive::block::Source;
use self::exhaustive::sets::Sets;
use self::filter::Pass;
use self::query::QueryState;
use self::tile::BLOCK;
use crate::error::Error;
use crate::kind::{MANY_QUERIES, UNKNOWN_QUERIES};
use crate::parallel;
use crate::search::Index;
use crate::simd::{InstructionSet, Real, dispatch, for_float};
use crate::structure::collect::{SLACK, sort};
use crate::structure::{Answers, Candidates, Counts, Engine, Goal, StaticEngine, enter};

/// An exact scan for many dimensions: the index for images, embeddings and wide tables.
///
/// It keeps each row a second time in one byte a column. The distance between two such codes, less
/// what rounding can have changed, discards nearly all rows, and the rest get the real distance.
/// Where some directions hold most of the variance, those come first, and settle most rows. A query
/// for which codes discard too little carries on without them.
///
/// Building takes O(rows x dimension), and so does a query. It serves every built-in metric. Those
/// that are not defined through Euclidean, Manhattan or Chebyshev distance have no codes: vector
/// instructions estimate them from below, or count the bits of rows that are sets.
///
/// ```
/// # use knn_index::{Euclidean, Index, Points, QuantizedScan};
/// let points = Points::new((0..6400).map(|i| i as f32).collect(), 64)?;
/// let scan = QuantizedScan::build(&points, Euclidean)?;
/// assert_eq!(scan.nearest(&[1000.0; 64], 1)?[0].row, 15);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct QuantizedScan<T: Float> {
    space: Space<T>,
    points: Points<T>,
    /// Clones share them, as they do the points.
    codes: Arc<Codes<T>>,
    /// The number of queries that it was built for.
    planned: usize,
    sets: Option<Sets>,
    set: InstructionSet,
    kernels: Kernels<T>,
}

#[derive(Clone, Copy, Debug)]
struct Kernels<T: Float> {
    encode: fn(&QuantizedScan<T>, usize) -> Result<(), Error>,
    search: for<'q> fn(
        &QuantizedScan<T>,
        &'q [T],
        &Goal<T>,
        Vec<QueryState<T>>,
    ) -> Vec<QueryState<'q, T>>,
}

impl<T: Real> Kernels<T> {
    const ALL: Self = Self {
        encode: |scan, queries| {
            let Some(norm) = scan.space.norm() else { return Ok(()) };
            dispatch!(scan.set, simd => scan.codes.make(simd, &scan.points, norm, queries))
        },
        search: |scan, queries, goal, previous| dispatch!(scan.set, simd => search(simd, scan, queries, goal, previous)),
    };
}

/// With fewer queries than this, the threads share out the rows and not the queries.
const LEAST_RUN: usize = 48;
/// A thread that shares the rows gets at least this many values, or this many products of a row's
/// value with a query's.
const LEAST_VALUES: usize = 1 << 20;
const LEAST_PRODUCTS: usize = 1 << 23;

impl<T: Float> QuantizedScan<T> {
    const NAME: &'static str = "quantized";

    /// Shares the points and encodes them, on all threads of the current rayon pool.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, InstructionSet::default())
    }

    /// Builds a scan that uses the given vector instructions.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Self::in_space(space, points, set, MANY_QUERIES)
    }

    pub(crate) fn serves(space: &Space<T>) -> bool {
        space.entered_metric().is_some()
    }

    /// Makes only the codes that repay themselves over this many queries, and none if their number
    /// is unknown. Searches make the others once enough queries have come.
    pub(crate) fn in_space(
        space: Space<T>,
        points: Points<T>,
        set: InstructionSet,
        queries: usize,
    ) -> Result<Self, Error> {
        if !Self::serves(&space) {
            return Err(Error::unsupported(Self::NAME, &space));
        }
        let kernels = for_float!(Kernels, Kernels::ALL);
        let sets = Sets::build(&space, &points)?;
        let codes = Arc::new(Codes::default());
        let scan = Self { space, points, codes, planned: queries, sets, set, kernels };
        if queries != UNKNOWN_QUERIES {
            (kernels.encode)(&scan, queries)?;
        }
        Ok(scan)
    }

    /// Makes the codes that this many queries repay. If there is no memory for them, searches give
    /// the same answers without.
    fn encode_for(&self, queries: usize) {
        let _ = (self.kernels.encode)(self, queries);
    }

    /// The most queries in a pass. More queries need more working memory. They share more of the rows
    /// that they measure, which matters if rows are long, and more of the cells that they start in.
    fn longest_pass(&self) -> usize {
        let least = if self.codes.projected.get().is_some() { 256 } else { 128 };
        (2 * self.points.dimension()).clamp(least, 1024)
    }
}

/// One of `count` parts of the rows, for one thread.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub number: usize,
    pub count: usize,
}

/// Answers a pass of queries, reusing the storage of the `previous` pass. Each way of searching
/// takes the queries that those before it have left.
fn search<'q, S: Simd, T: Real>(
    simd: S,
    scan: &QuantizedScan<T>,
    queries: &'q [T],
    goal: &Goal<T>,
    previous: Vec<QueryState<T>>,
) -> Vec<QueryState<'q, T>> {
    let QuantizedScan { points, codes, .. } = scan;
    let (rows, width) = (points.len(), points.dimension());
    let mut storage = previous.into_iter().map(|state| (state.found, state.spare));
    let states = (0..queries.len()).step_by(width).map(|start| {
        let (mut found, spare) = storage.next().unwrap_or_default();
        found.len = 0;
        QueryState { found, spare, ..QueryState::new(&queries[start..], goal.limit) }
    });
    let mut searcher = Searcher { simd, points, goal, states: states.collect() };

    if let Some(islands) = codes.islands.get() {
        searcher.by_islands(islands);
    }
    if let Some(table) = codes.projected.get() {
        searcher.by_table(table);
        if table.shortened_to().is_some() {
            codes.count_failures(simd, points, searcher.waiting().len(), searcher.states.len());
        }
    }
    if let Some(table) = codes.whole().get() {
        searcher.by_table(table);
    }
    searcher.in_shares(&|share, states| {
        let source = Source { space: &scan.space, points, sets: scan.sets.as_ref(), set: scan.set };
        let part = rows.div_ceil(share.count).next_multiple_of(BLOCK);
        let part = rows.min(share.number * part)..rows.min((share.number + 1) * part);
        let mut rest: Vec<_> = states.iter_mut().filter(|state| !state.done).collect();
        exhaustive::scan(simd, &source, part, goal, &mut rest);
        rest.iter_mut().for_each(|state| state.done = true);
    });
    searcher.states
}

/// The queries of one pass.
struct Searcher<'s, 'q, S, T: Real> {
    simd: S,
    points: &'s Points<T>,
    goal: &'s Goal<'s, T>,
    states: Vec<QueryState<'q, T>>,
}

/// Searches a share of the rows for the queries that are not done.
type Work<'w, T> = dyn Fn(Share, &mut [QueryState<T>]) + Sync + 'w;

impl<'q, S: Simd, T: Real> Searcher<'_, 'q, S, T> {
    fn waiting(&self) -> Vec<usize> {
        (0..self.states.len()).filter(|&number| !self.states[number].done).collect()
    }

    fn by_table(&mut self, table: &CodeTable<T>) {
        let Self { simd, points, goal, .. } = *self;
        let waiting = self.waiting();
        self.in_shares(&|share, states| {
            Pass { simd, points, table, share, goal, states }.run(&waiting)
        });
    }

    /// Answers each query from its home island, where no other island can hold a row of its answer.
    fn by_islands(&mut self, islands: &Islands<T>) {
        let Self { simd, points, goal, .. } = *self;
        let homes: Vec<_> = self.states.iter().map(|state| islands.home(state.query)).collect();
        self.in_shares(&|share, states| {
            for (island, table) in islands.tables.iter().enumerate() {
                let residents = (0..homes.len()).filter(|&i| homes[i].island == island);
                Pass { simd, points, table, share, goal, states }.run(&Vec::from_iter(residents));
            }
        });
        for (state, home) in self.states.iter_mut().zip(homes).filter(|(state, _)| state.done) {
            if state.found.len >= goal.k {
                state.limit = state.found.distances[goal.k - 1];
            }
            if !islands.is_enough(home, state.limit) {
                state.done = false;
                state.found.len = 0;
            }
        }
    }

    /// Runs `work` on all rows. If the queries are few, each thread takes a share of the rows, and a
    /// query is done if it is done in every share.
    fn in_shares(&mut self, work: &Work<T>) {
        let (waiting, values) = (self.waiting(), self.points.as_slice().len());
        let useful =
            (values / LEAST_VALUES).max(values.saturating_mul(waiting.len()) / LEAST_PRODUCTS);
        let count = if self.states.len() < LEAST_RUN && useful > 1 {
            useful.min(parallel::threads())
        } else {
            1
        };
        if waiting.is_empty() {
            return;
        } else if count == 1 {
            return work(Share { number: 0, count }, &mut self.states);
        }
        let copy = |state: &QueryState<'q, T>| QueryState {
            done: state.done,
            ..QueryState::new(state.query, state.limit)
        };
        let share =
            |number| (Share { number, count }, Vec::from_iter(self.states.iter().map(copy)));
        let mut shares: Vec<_> = (0..count).map(share).collect();
        parallel::for_each(&mut shares, &|(share, states)| work(*share, states));
        for number in waiting {
            let state = &mut self.states[number];
            let parts = || shares.iter().map(|(_, states)| &states[number]);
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

impl<T: Float> Index<T> for QuantizedScan<T> {}

impl<T: Float> Engine<T> for QuantizedScan<T> {
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.encode_for(self.codes.count(1));
        for state in (self.kernels.search)(self, query, goal, Vec::new()) {
            found.extend(&state.found);
        }
    }

    fn prepare(&self, queries: &[T], _: &Goal<T>) -> Option<&dyn Index<T>> {
        self.encode_for(self.codes.count(queries.len() / self.points.dimension()));
        None
    }

    fn search_run(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        // A pass holds its answers until it ends, so a large k makes it shorter. Under a radius, k is
        // the number of all rows, which a query seldom finds.
        let held = if goal.limit == T::MAX { 1 << 16 } else { 1 << 26 };
        let (width, longest) =
            (self.points.dimension(), (held / goal.k).clamp(12, self.longest_pass()));
        let count = queries.len() / width;
        let pass = count.div_ceil(count.div_ceil(longest).max(1)).max(1);
        let mut states = Vec::new();
        for (first, queries) in (0..).step_by(pass).zip(queries.chunks(pass * width)) {
            states = (self.kernels.search)(self, queries, goal, states);
            for (number, state) in (first..).zip(&mut states) {
                if answers.put(number, &mut state.found).is_break() {
                    return;
                }
            }
        }
    }

    fn shortest_run(&self, per_thread: usize) -> usize {
        per_thread.clamp(LEAST_RUN, self.longest_pass())
    }

    fn structure_name(&self) -> &'static str {
        Self::NAME
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }
}

impl<T: Float> StaticEngine<T> for QuantizedScan<T> {
    fn bytes(&self) -> usize {
        let codes = self.codes.memory();
        size_of_val(self.points.as_slice()) + codes + self.sets.as_ref().map_or(0, Sets::memory)
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }

    fn profile_one(&self, query: &[T], goal: &Goal<T>) -> Counts {
        // The counts are those of the codes that it was built for, whether or not they were needed yet.
        self.encode_for(self.planned);
        let states = (self.kernels.search)(self, query, goal, Vec::new());
        // A query that gives up on the codes measures some rows twice.
        let (calls, codes) = (states[0].measured as u64, states[0].codes as u64);
        let distances = calls.min(self.len() as u64);
        let discarded = self.len() as u64 - distances;
        Counts { distances, nodes: 0, discarded, other_calls: calls - distances, codes }
    }
}
