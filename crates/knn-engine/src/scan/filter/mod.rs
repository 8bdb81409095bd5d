//! One batch of several queries over one table of codes. The queries follow a `probe_order` through the
//! blocks, `lower_bounds` puts rows on their shortlists, and `pairs` computes their real distances.
//! The lower-bound filter's inner loop is in `dimension_block`, and `far` sharpens its bounds for
//! outlying queries.
//!
//! After each stage of the probe order, a query measures the rows with the lowest bounds, which gives it a
//! tight limit for the next. Only what is within the last limit is measured at the end.
//!
//! An even sample of an eighth of the rows holds about an eighth of the k nearest. So on a probe order
//! without cells, an early limit is a *guess*: the distance of far fewer than k rows. The filter finds
//! every row within it. If those are k or more, they include the k nearest. If not, the query goes
//! through again without guessing. Measured gain: 1.2 to 1.4 times at k = 100, and 1.5 to 3.4 times at
//! k = 500, on GloVe, SIFT and MiniLM.

mod dimension_block;
mod far;
mod lower_bounds;
mod probe_order;
#[cfg(test)]
mod tests;

use fearless_simd::Simd;
use knn_metric::space::{Norm, StoredRows};

use self::far::FarBound;
use self::lower_bounds::{LowerBounds, Visit};
use self::probe_order::{GROWTH, ProbeOrder};
use super::codes::inner_product::ProductScale;
use super::codes::matrix::dot;
use super::codes::{CodeTable, MARGIN, Matrix, Quantized, trial};
use super::distance::{Geometry, distance, rounding};
use super::pairs::measure;
use super::query::{QueryState, Shard};
use super::shortlist::Pair;
use super::tile::BLOCK;
use crate::collect::Goal;
use crate::collect::{SLACK, narrow, sort};
use crate::simd::bytes::largest_signed;
use crate::simd::{Real, kernel};

/// A shortlist is worked off when it is this much longer than 8 k.
const LONGEST_LIST: usize = 2048;
/// A probe order through cells starts with at least this many rows for each neighbour.
const FIRST_STAGE: usize = 6;
/// Up to this k, a search for the k nearest within a radius runs as if it had no radius to help it.
const SMALL_K: usize = 128;
/// The squared length of a normalized query, beyond which its bounds could overflow.
const FARTHEST: f32 = (1_u128 << 100) as f32;

pub(crate) struct QueryBatch<'p, 'q, S, T: Real> {
    pub simd: S,
    pub points: &'p StoredRows<T>,
    pub table: &'p CodeTable<T>,
    pub shard: Shard,
    pub goal: &'p Goal<'p, T>,
    pub states: &'p mut [QueryState<'q, T>],
}

/// One attempt of some queries to get through all stages.
struct Attempt<'t, T> {
    lower_bounds: LowerBounds<'t>,
    /// One for each slot of the lower-bound filter.
    entries: Vec<Entry<T>>,
    /// The slots that have not given up.
    active: Vec<u32>,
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
    /// The error of its code.
    error: f32,
    /// Only an inner product has one.
    scale: Option<ProductScale>,
}

impl<'p, S: Simd, T: Real> QueryBatch<'p, '_, S, T> {
    /// Answers these queries from the table's rows, unless the codes discard too little.
    pub fn run(mut self, numbers: &[usize]) {
        // Measuring the k rows of the answer may already cost more than the exhaustive scan. `cost`
        // is the time to measure one chosen row, in rows of that scan.
        let cost = match self.table.shortened_to() {
            Some(size) if !trial::suits::<S, T>(self.points, size, self.expected()) => return,
            Some(_) => 64,
            None => (4 + 2048 / (self.points.width() * size_of::<T>())).min(20),
        };
        let budget = self.rows() * if self.states.len() < 4 { 2 } else { 1 };
        if numbers.is_empty() || self.expected() * cost > budget {
            return;
        }
        let missed = self.attempt(numbers, true);
        if !missed.is_empty() {
            self.attempt(&missed, false);
        }
    }

    /// Takes these queries through all stages. Returns those whose guess was too low.
    fn attempt(&mut self, numbers: &[usize], guessing: bool) -> Vec<usize> {
        let (table, k) = (self.table, self.goal.k);
        let least = match table.cells {
            // A radius is a tight limit already, and needs only one stage.
            _ if self.expected() == 0 => usize::MAX,
            Some(_) => FIRST_STAGE * k,
            None if guessing => 1,
            None => k,
        };
        let mut probe_order = ProbeOrder::new(
            table.cells.as_ref(),
            table.blocks.len(),
            self.shard,
            least,
            numbers.len(),
        );
        let mut attempt = self.start(numbers, guessing, &mut probe_order);
        let longest = LONGEST_LIST + 8 * self.expected().min(1 << 16);
        let (mut blocks, mut visits, mut visitors) = (Vec::new(), Vec::new(), Vec::new());
        let mut values_read = 0;
        loop {
            while !attempt.active.is_empty()
                && probe_order.next_step(&attempt.active, &mut blocks, &mut visitors)
            {
                visits.clear();
                visits.extend(blocks.iter().map(|&block| self.visit(block)));
                if let ([state], [_]) = (&mut *self.states, &visitors[..]) {
                    state.codes +=
                        visits.iter().map(|it| it.1.count_ones() as usize).sum::<usize>();
                }
                if attempt.lower_bounds.filter_blocks(self.simd, &visits, &visitors) > longest {
                    self.tighten(&mut attempt, longest, probe_order.met());
                }
                let values = (visits.len() * table.blocks.words()).saturating_mul(visitors.len());
                if self.goal.is_cancelled_after(values, &mut values_read) {
                    return Vec::new();
                }
            }
            self.tighten(&mut attempt, 0, probe_order.met());
            if !probe_order.next_stage() || self.has_enough(&attempt) {
                return self.finish(attempt);
            }
        }
    }

    /// Whether any k rows will do, and every query has that many.
    fn has_enough(&self, attempt: &Attempt<T>) -> bool {
        let found = |slot: &u32| self.states[attempt.entries[*slot as usize].number].found.len;
        self.goal.takes_any_rows && attempt.active.iter().all(|slot| found(slot) >= self.goal.k)
    }

    /// The rows that the exhaustive scan would read in place of this query batch.
    fn rows(&self) -> usize {
        self.points.len() / self.shard.count
    }

    /// How many rows to expect in an answer: k, or 0 if a radius is more likely to end it.
    fn expected(&self) -> usize {
        if self.goal.limit == T::MAX || self.goal.k <= SMALL_K { self.goal.k } else { 0 }
    }

    /// Encodes these queries. One that lies too far out for the codes is left to the exhaustive scan.
    fn start(
        &mut self,
        numbers: &[usize],
        guessing: bool,
        probe_order: &mut ProbeOrder,
    ) -> Attempt<'p, T> {
        let (simd, table, expected) = (self.simd, self.table, self.expected());
        let geometry = table.encoder.geometry;
        let levels = if geometry.norm() == Norm::SquaredL2 { largest_signed(simd) } else { 127 };
        let mut lower_bounds = LowerBounds::new(&table.blocks, geometry);
        let (mut entries, mut active) = (Vec::new(), Vec::new());
        let (mut normalized, mut quantized) = <(Matrix, Quantized)>::default();
        for some in numbers.chunks(BLOCK) {
            let queries: Vec<_> = some.iter().map(|&number| self.states[number].query).collect();
            let scales = self.normalize(&queries, &mut normalized);
            for (slot, row) in (entries.len() as u32..).zip(normalized.rows_mut()) {
                if kernel!(simd, dot(simd, row, row)) <= FARTHEST {
                    active.push(slot);
                } else {
                    row.fill(0.0);
                }
            }
            probe_order.plan(simd, &normalized, entries.len());
            table.encoder.encode::<S, T>(simd, &normalized, levels, &mut quantized);
            for (i, &number) in some.iter().enumerate() {
                let state = &mut self.states[number];
                let mut list = std::mem::take(&mut state.spare).cleared();
                list.reserve(
                    probe_order.first_rows().max(2 * (BLOCK + expected)).min(LONGEST_LIST),
                );
                state.found.reserve(SLACK + 3 * expected / 2);
                lower_bounds.push(simd, &quantized, i, list);
                if geometry == Geometry::Norm(Norm::SquaredL2) && table.encoder.projection.is_none()
                {
                    let (row, columns) = (normalized.row(i), normalized.columns);
                    let square = kernel!(simd, dot(simd, row, row));
                    lower_bounds.far_bounds.push(FarBound::new(
                        square,
                        columns,
                        quantized.codes[i],
                    ));
                }
                let (limit, measured, error) =
                    (state.limit, state.measured, quantized.codes[i].error);
                let entry = Entry { number, limit, measured, error, scale: scales.get(i).copied() };
                lower_bounds.set_threshold(entries.len() as u32, self.threshold(limit, &entry));
                entries.push(entry);
            }
        }
        Attempt { lower_bounds, entries, active, guessing, pairs: Vec::new(), scratch: Vec::new() }
    }

    /// Replaces what `out` holds by these queries, normalized. Under an inner product, each has a
    /// scale of its own, which is returned.
    fn normalize(&self, queries: &[&[T]], out: &mut Matrix) -> Vec<ProductScale> {
        let CodeTable { normalizer, encoder, .. } = self.table;
        if encoder.geometry != Geometry::InnerProduct {
            normalizer.normalize(self.simd, queries, out);
            return Vec::new();
        }
        out.reshape(queries.len(), normalizer.width);
        let pairs = queries.iter().zip(out.rows_mut());
        pairs.map(|(query, out)| ProductScale::normalize(normalizer, query, out)).collect()
    }

    /// Measures what is left on the lists. Returns the queries whose guess was too low.
    fn finish(&mut self, mut attempt: Attempt<T>) -> Vec<usize> {
        self.measure(&mut attempt, 0, usize::MAX);
        let mut missed = Vec::new();
        for slot in attempt.active {
            let entry = attempt.entries[slot as usize];
            let state = &mut self.states[entry.number];
            state.spare = std::mem::take(&mut attempt.lower_bounds.lists[slot as usize]);
            debug_assert_eq!(state.spare.len(), 0, "every row that passed has been measured");
            if state.found.len < self.goal.k && state.limit < entry.limit {
                debug_assert!(
                    attempt.guessing,
                    "only a guess leaves too few rows within the limit"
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

    /// The value above which a row's bound rules it out. The limit is widened by the metric's rounding
    /// error, scaled as the codes are, and increased by the rounding error of the query's code.
    fn threshold(&self, limit: T, &Entry { error, scale, .. }: &Entry<T>) -> f32 {
        let CodeTable { normalizer, encoder, .. } = self.table;
        let (norm, operator_norm) = (encoder.quantizer.norm, encoder.operator_norm());
        if let Some(scale) = scale {
            return scale.threshold(limit, normalizer, operator_norm);
        }
        let ideal = rounding::<T>(norm, self.points.width()).above(distance(norm, limit));
        ((ideal * normalizer.factor.to_f64() * operator_norm) as f32 + error) * (1.0 + MARGIN)
    }

    /// A block, with those of its rows that the search's own filter allows.
    fn visit(&self, block: usize) -> Visit {
        let first = block * BLOCK;
        let lanes = BLOCK.min(self.table.len - first);
        if self.goal.filter.is_none() {
            return (block, u64::MAX >> (BLOCK - lanes));
        }
        let passed = (0..lanes).filter(|i| self.goal.allows(self.table.row(first + i)));
        (block, passed.fold(0, |mask, i| mask | 1 << i))
    }

    /// The most exact distances that a query may compute over this fraction of the rows. Past that, the
    /// exhaustive scan is faster. A few queries can afford more, since they wait for memory in that too.
    fn affordable(&self, fraction: f64) -> usize {
        let rows =
            (fraction * self.rows() as f64) as usize * if self.states.len() < 4 { 4 } else { 1 };
        rows / if self.table.shortened_to().is_some() { 32 } else { 10 }
    }

    /// Lowers the limits of the queries whose lists are longer than `longest`, gives up on those
    /// that still keep too many rows, and works off what is still too long. `met` is the fraction of
    /// their nearest rows that the queries have met.
    fn tighten(&mut self, attempt: &mut Attempt<T>, longest: usize, met: f64) {
        let (k, mut allowance) = (self.goal.k, BLOCK);
        if self.expected() > 0 {
            // If the rows are in random order, about `expected` of the k nearest have been met. The
            // guess is 3.5 standard deviations above that, so it fails once in a few thousand queries.
            let expected = k as f64 * met;
            let guess = (expected + 3.5 * expected.sqrt()) as usize + 4;
            self.measure(attempt, longest, if attempt.guessing { guess.min(k) } else { k });
            allowance += 4 * k;
        }
        // Later rows pass ever more seldom as the limit falls, so a query may spend the budget of the
        // next stage too. It may not if its list has overflowed, or if its code's error is about as
        // large as its limit, for then a lower limit would not help.
        let horizons = [(GROWTH as f64 * met).min(1.0), met];
        let budgets = horizons.map(|fraction| allowance + self.affordable(fraction));
        attempt.active.retain(|&slot| {
            let entry = attempt.entries[slot as usize];
            let threshold = self.threshold(self.states[entry.number].limit, &entry);
            let budget = budgets[usize::from(longest > 0 || threshold.abs() < 4.0 * entry.error)];
            let state = &mut self.states[entry.number];
            let spent =
                state.measured - entry.measured + attempt.lower_bounds.lists[slot as usize].len();
            // On giving up, a limit that fewer than k rows support was a guess, and is dropped too.
            if spent > budget && std::mem::take(&mut state.found.len) < k {
                state.limit = entry.limit;
            }
            spent <= budget
        });
        if longest > 0 {
            self.measure(attempt, longest / 2, usize::MAX);
        }
    }

    /// Measures the `count` rows with the lowest bounds in each list that is longer than `longest`.
    /// Each limit then falls to the `count`-th distance found, or to the k-th if that comes first.
    fn measure(&mut self, attempt: &mut Attempt<T>, longest: usize, count: usize) {
        let (simd, Attempt { lower_bounds, entries, active, pairs, scratch, .. }) =
            (self.simd, attempt);
        let is_long = |&slot: &u32| lower_bounds.lists[slot as usize].len() > longest;
        let slots: Vec<_> = active.iter().copied().filter(is_long).collect();
        for &slot in &slots {
            let list = &mut lower_bounds.lists[slot as usize];
            let near = list.nth_bound(simd, count, scratch);
            list.take(simd, near, entries[slot as usize].number as u32, pairs);
        }
        if let Some(members) = &self.table.members {
            pairs.iter_mut().for_each(|[position, _]| *position = members[*position as usize]);
        }
        measure(simd, self.points, self.table.encoder.geometry, pairs, self.states);
        // After the last rows have been measured, no limit is needed.
        if (longest, count) == (0, usize::MAX) {
            return;
        }
        let (k, position) = (self.goal.k, count.min(self.goal.k));
        for slot in slots {
            let entry = &entries[slot as usize];
            let state = &mut self.states[entry.number];
            if state.found.len >= position {
                state.found.reserve(SLACK);
                state.limit = narrow(simd, &mut state.found, position, k, state.limit);
                let threshold = self.threshold(self.states[entry.number].limit, entry);
                lower_bounds.set_threshold(slot, threshold);
                lower_bounds.lists[slot as usize].keep(simd, threshold);
            }
        }
    }
}
