//! One pass of several queries over one table of codes. `bounds` puts rows on their shortlists, and
//! `pairs` computes their real distances.
//!
//! The blocks are visited in stages, each spread over all rows and several times as long as the
//! last. After a stage, each query measures the rows with the lowest bounds, which gives it a
//! tight limit for the next. Only what is within the last limit is measured at the end.
//!
//! An eighth of the rows holds about an eighth of the k nearest, so an early limit is a *guess*: the
//! distance of far fewer than k rows. The filter finds every row within it. If those are k or more,
//! they include the k nearest. If not, the query goes through again without guessing.

mod bounds;
mod pairs;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Points;
use knn_metric::space::Norm;

use self::bounds::{QueryFilter, Visit, filter_blocks};
use self::pairs::measure;
use super::codes::project::dot;
use super::codes::{CodeTable, MARGIN, Matrix, Quantized, trial};
use super::distance::{distance, rounding};
use super::query::QueryState;
use super::shortlist::Pair;
use super::tile::BLOCK;
use crate::simd::bytes::largest_signed;
use crate::simd::{Real, kernel};
use crate::structure::Goal;
use crate::structure::collect::{SLACK, narrow, sort};

/// The blocks between two looks at the shortlists' lengths.
const BLOCKS_PER_STEP: usize = 32;
/// A shortlist is worked off when it is this much longer than 8 k.
const LONGEST_LIST: usize = 2048;
/// The squared length of a normalized query, beyond which its bounds could overflow.
const FARTHEST: f32 = (1_u128 << 100) as f32;

pub(crate) struct Pass<'p, 'q, S, T: Real> {
    pub simd: S,
    pub points: &'p Points<T>,
    pub table: &'p CodeTable<T>,
    /// The rows to search, of which the table may hold only some.
    pub rows: Range<usize>,
    pub goal: &'p Goal<'p, T>,
    pub states: &'p mut [QueryState<'q, T>],
}

/// The queries still in a pass, and their filters.
#[derive(Default)]
struct Active<T> {
    queries: Vec<Entry<T>>,
    filters: Vec<QueryFilter>,
    guessing: bool,
    pairs: Vec<Pair>,
    scratch: Vec<f32>,
}

/// A query's number, with its limit and its count of measured rows when the attempt began.
#[derive(Clone, Copy)]
struct Entry<T> {
    number: usize,
    limit: T,
    measured: usize,
}

impl<S: Simd, T: Real> Pass<'_, '_, S, T> {
    /// Answers these queries from the table's rows, unless the codes discard too little.
    pub fn run(mut self, numbers: &[usize]) {
        // Measuring the k rows of the answer may already cost more than the exhaustive scan. `cost`
        // is the time to measure one chosen row, in rows of that scan.
        let cost = match self.table.encoder.projection() {
            Some(it) if !trial::suits::<S, T>(self.points, it.size(), self.expected()) => return,
            Some(_) => 64,
            None => (4 + 2048 / size_of_val(self.points.row(0))).min(20),
        };
        let budget = self.rows.len() * if self.states.len() < 4 { 2 } else { 1 };
        if numbers.is_empty() || self.expected() * cost > budget {
            return;
        }
        let missed = self.attempt(numbers, true);
        self.attempt(&missed, false);
    }

    /// Takes these queries through all stages. Returns those whose guess was too low.
    fn attempt(&mut self, numbers: &[usize], guessing: bool) -> Vec<usize> {
        let mut active = Active { guessing, ..self.activate(numbers) };
        let positions = self.table.positions(&self.rows);
        let first_block = positions.start / BLOCK;
        let blocks = positions.end.div_ceil(BLOCK) - first_block;
        // A stage visits every `stride`-th block that no earlier stage has. A radius is a tight limit
        // already, and needs only one stage.
        let least = if guessing { 1 } else { self.goal.k.div_ceil(BLOCK) };
        let (mut stride, growth) = (1, self.growth());
        while self.goal.limit == T::MAX && blocks / (stride * growth) >= least {
            stride *= growth;
        }
        let first = stride;
        let mut visits = Vec::new();
        let (mut scanned, mut values_read) = (0, 0);
        while stride > 0 {
            let is_new = |block: &usize| stride == first || !block.is_multiple_of(stride * growth);
            let mut stage = (0..blocks).step_by(stride).filter(is_new).peekable();
            while !active.filters.is_empty() && stage.peek().is_some() {
                visits.clear();
                let step = stage.by_ref().take(BLOCKS_PER_STEP);
                visits.extend(step.map(|block| self.visit(first_block + block, &positions)));
                filter_blocks(self.simd, self.table, &visits, &mut active.filters);
                scanned += visits.len() * BLOCK;
                let values =
                    (visits.len() * BLOCK * self.table.depth).saturating_mul(active.filters.len());
                if self.goal.is_cancelled_after(values, &mut values_read) {
                    return Vec::new();
                }
                let longest = LONGEST_LIST + 8 * self.expected().min(1 << 16);
                // At the end of a stage, every list is tightened.
                let longest = if stage.peek().is_some() { longest } else { 0 };
                self.tighten(&mut active, longest, scanned as f64 / (blocks * BLOCK) as f64);
            }
            stride /= growth;
        }
        debug_assert!(
            active.filters.is_empty() || scanned == blocks * BLOCK,
            "each block is visited once"
        );
        self.measure(&mut active, 0, usize::MAX);
        let mut missed = Vec::new();
        for (entry, filter) in active.queries.into_iter().zip(active.filters) {
            let state = &mut self.states[entry.number];
            debug_assert_eq!(filter.list.len(), 0, "every row that passed has been measured");
            state.spare = filter.list;
            if state.found.len < self.goal.k && state.limit < entry.limit {
                debug_assert!(
                    guessing,
                    "only a guess can leave fewer than k rows within the limit"
                );
                state.found.len = 0;
                state.limit = entry.limit;
                missed.push(entry.number);
            } else {
                state.found.reserve(SLACK);
                sort(self.simd, &mut state.found, self.goal.k);
                state.done = true;
            }
        }
        missed
    }

    /// How many times as many blocks have been visited after each stage as before it. More makes fewer
    /// stages, with looser limits, and a loose limit lets far more rows through a projection.
    fn growth(&self) -> usize {
        if self.table.encoder.projection().is_some() { 4 } else { 8 }
    }

    /// How many rows to expect in an answer: k, or 0 under a radius, where that is not known.
    fn expected(&self) -> usize {
        if self.goal.limit == T::MAX { self.goal.k } else { 0 }
    }

    /// Encodes these queries. One that lies too far out for the codes is left to the exhaustive scan.
    fn activate(&mut self, numbers: &[usize]) -> Active<T> {
        let (simd, encoder) = (self.simd, &self.table.encoder);
        let norm = encoder.quantizer.norm;
        let levels = if norm == Norm::SquaredL2 { largest_signed(simd) } else { 127 };
        let (mut active, mut normalized, mut quantized) =
            <(Active<T>, Matrix, Quantized)>::default();
        let expected = self.expected();
        for some in numbers.chunks(BLOCK) {
            let queries: Vec<_> = some.iter().map(|&number| self.states[number].query).collect();
            self.table.normalizer.normalize(simd, &queries, &mut normalized);
            encoder.encode(simd, &normalized, levels, &mut quantized);
            for (i, (&number, row)) in some.iter().zip(normalized.rows()).enumerate() {
                if kernel!(simd, dot(simd, row, row)) <= FARTHEST {
                    let QueryState { limit, measured, .. } = self.states[number];
                    let list = std::mem::take(&mut self.states[number].spare).cleared();
                    let mut filter =
                        QueryFilter::new(simd, norm, quantized.codes[i], quantized.words(i), list);
                    filter.threshold = self.threshold(limit, &filter);
                    filter.list.reserve(2 * (BLOCK + expected));
                    self.states[number].found.reserve(SLACK + 3 * expected / 2);
                    active.filters.push(filter);
                    active.queries.push(Entry { number, limit, measured });
                }
            }
        }
        active
    }

    /// The value above which a row's bound rules it out. The limit is widened by the metric's rounding
    /// error, scaled as the codes are, and increased by the rounding error of the query's code.
    fn threshold(&self, limit: T, filter: &QueryFilter) -> f32 {
        let CodeTable { normalizer, encoder, .. } = self.table;
        let norm = encoder.quantizer.norm;
        let ideal = rounding::<T>(norm, self.points.dimension()).above(distance(norm, limit));
        let operator_norm = encoder.projection().map_or(1.0, |it| it.operator_norm);
        ((ideal * normalizer.factor.to_f64() * operator_norm) as f32 + filter.code.error)
            * (1.0 + MARGIN)
    }

    /// A block, with those of its rows that are at these positions and that the search's own filter
    /// allows.
    fn visit(&self, block: usize, positions: &Range<usize>) -> Visit {
        let first = block * BLOCK;
        let lanes = positions.start.saturating_sub(first)..BLOCK.min(positions.end - first);
        let mut allowed = (u64::MAX >> (BLOCK - lanes.end)) & (u64::MAX << lanes.start);
        if self.goal.filter.is_some() {
            let passed = lanes.filter(|i| self.goal.allows(self.table.row(first + i)));
            allowed = passed.fold(0, |mask, i| mask | 1 << i);
        }
        (block, allowed)
    }

    /// How many rows out of `rows` a query may measure before giving up is cheaper. A few queries can
    /// afford more, since they wait for memory in the exhaustive scan too.
    fn affordable(&self, rows: usize) -> usize {
        let share = if self.table.encoder.projection().is_some() { 32 } else { 10 };
        rows * if self.states.len() < 4 { 4 } else { 1 } / share
    }

    /// Lowers the limits of the queries whose lists are longer than `longest`, gives up on those
    /// that still keep too many rows, and works off what is still too long. `scanned` is the share
    /// of the blocks that have been visited.
    fn tighten(&mut self, active: &mut Active<T>, longest: usize, scanned: f64) {
        if active.filters.iter().all(|filter| filter.list.len() <= longest) {
            return;
        }
        let (k, mut allowance) = (self.goal.k, BLOCK);
        if self.goal.limit == T::MAX {
            // If the rows are in random order, about `share` of the k nearest have been scanned. The
            // guess is 3.5 standard deviations above that, so it fails once in a few thousand queries.
            let share = k as f64 * scanned;
            let guess = (share + 3.5 * share.sqrt()) as usize + 4;
            self.measure(active, longest, if active.guessing { guess.min(k) } else { k });
            allowance += 4 * k;
        }
        // Later rows pass ever more seldom as the limit falls, so a query may spend the budget of the
        // next stage too. It may not if its list has overflowed, or if its code's error is about as
        // large as its limit, for then a lower limit would not help.
        let horizons = [(self.growth() as f64 * scanned).min(1.0), scanned];
        let budgets = horizons
            .map(|share| allowance + self.affordable((share * self.rows.len() as f64) as usize));
        for i in (0..active.filters.len()).rev() {
            let (entry, QueryFilter { threshold, code, .. }) =
                (active.queries[i], &active.filters[i]);
            let budget = budgets[usize::from(longest > 0 || *threshold < 4.0 * code.error)];
            let state = &mut self.states[entry.number];
            if state.measured - entry.measured + active.filters[i].list.len() > budget {
                // Give up. A limit that fewer than k rows support was a guess, and is dropped too.
                if std::mem::take(&mut state.found.len) < k {
                    state.limit = entry.limit;
                }
                active.filters.swap_remove(i);
                active.queries.swap_remove(i);
            }
        }
        if longest > 0 {
            self.measure(active, longest / 2, usize::MAX);
        }
    }

    /// Measures the `count` rows with the lowest bounds in each list that is longer than `longest`.
    /// Each limit then falls to the `count`-th distance found, or to the k-th if that comes first.
    fn measure(&mut self, active: &mut Active<T>, longest: usize, count: usize) {
        let (simd, Active { filters, queries, pairs, scratch, .. }) = (self.simd, active);
        for (filter, entry) in filters.iter_mut().zip(&*queries) {
            if filter.list.len() > longest {
                let near = filter.list.nth_bound(simd, count, scratch);
                filter.list.take(simd, near, entry.number as u32, pairs);
            }
        }
        if self.table.members.is_some() {
            pairs
                .iter_mut()
                .for_each(|[position, _]| *position = self.table.row(*position as usize));
        }
        measure(simd, self.points, self.table.encoder.quantizer.norm, pairs, self.states);
        // After the last rows have been measured, no limit is needed.
        if (longest, count) == (0, usize::MAX) {
            return;
        }
        let (k, place) = (self.goal.k, count.min(self.goal.k));
        for (filter, entry) in filters.iter_mut().zip(&*queries) {
            let state = &mut self.states[entry.number];
            if state.found.len >= place {
                state.found.reserve(SLACK);
                state.limit = narrow(simd, &mut state.found, place, k, state.limit);
                filter.threshold = self.threshold(self.states[entry.number].limit, filter);
                filter.list.keep(simd, filter.threshold);
            }
        }
    }
}
