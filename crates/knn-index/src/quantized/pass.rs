//! One pass of several queries over one book of codes.
//!
//! The blocks are visited in stages, each spread over all rows and several times as long as the
//! last. After a stage, each query measures the rows with the lowest bounds, which gives it a
//! tight limit for the next. Only what is within the last limit is measured at the end.
//!
//! An eighth of the rows holds about an eighth of the k nearest, so an early limit is a *guess*: the
//! distance of far fewer than k rows. The filter finds every row within it. If those are k or more,
//! they include the k nearest. If not, the query goes through again without guessing.

#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Norm;

use super::Seeker;
use super::codes::Book;
use super::frame::{Frame, Matrix};
use super::pairs::{Pair, measure};
use super::project::dot;
use super::round::{MARGIN, Rounded};
use super::sift::{Sieve, Visit, sift};
use super::tile::BLOCK;
use crate::collect::{SLACK, narrow, sort};
use crate::simd::bytes::largest_signed;
use crate::simd::{Real, kernel};
use crate::{Euclidean, Goal, Manhattan, Metric, Points, Rounding};

/// How much longer each stage is than all before it. More makes fewer stages, with looser limits.
const GROWTH: usize = 8;
/// The blocks between two looks at the shortlists' lengths.
const STRETCH: usize = 32;
/// A shortlist is worked off when it is this much longer than 8 k.
const LONGEST_LIST: usize = 2048;
/// The squared length of a placed query, beyond which its bounds could overflow.
const FARTHEST: f32 = (1_u128 << 100) as f32;

pub(super) struct Pass<'p, 'q, S, T: Real> {
    pub simd: S,
    pub points: &'p Points<T>,
    pub frame: &'p Frame<T>,
    pub book: &'p Book,
    /// They start at a block.
    pub rows: Range<usize>,
    pub goal: &'p Goal<'p, T>,
    pub seekers: &'p mut [Seeker<'q, T>],
}

/// The queries still in a pass, and their sieves.
#[derive(Default)]
struct Open<T> {
    queries: Vec<Entry<T>>,
    sieves: Vec<Sieve>,
    guessing: bool,
    pairs: Vec<Pair>,
    scratch: Vec<f32>,
}

/// A seeker's number, and how it entered the pass.
#[derive(Clone, Copy)]
struct Entry<T> {
    number: usize,
    limit: T,
    measured: usize,
}

impl<S: Simd, T: Real> Pass<'_, '_, S, T> {
    /// Answers the seekers that are not done, except those for which the codes discard too little.
    pub fn run(mut self) {
        // The k rows alone may cost more than a scan without codes. Each takes as long as a few of
        // that scan's rows, and as 2 kB more.
        let cost = match self.book.encoder.projection {
            Some(_) => 64,
            None => (4 + 2048 / size_of_val(self.points.row(0))).min(20),
        };
        if self.expected() * cost > self.rows.len() * if self.seekers.len() < 4 { 2 } else { 1 } {
            return;
        }
        let waiting = (0..self.seekers.len()).filter(|&number| !self.seekers[number].done);
        let missed = self.attempt(&waiting.collect::<Vec<_>>(), true);
        self.attempt(&missed, false);
    }

    /// Gives back the numbers of the seekers whose guess was too low.
    fn attempt(&mut self, numbers: &[usize], guessing: bool) -> Vec<usize> {
        let mut open = Open { guessing, ..self.open(numbers) };
        let blocks = self.rows.len().div_ceil(BLOCK);
        let least = if guessing { 1 } else { self.goal.k.div_ceil(BLOCK) };
        let mut stride = 1;
        while self.goal.limit == T::MAX && blocks / (stride * GROWTH) >= least {
            stride *= GROWTH;
        }
        let (first, mut scanned, mut visits) = (stride, 0, Vec::new());
        while stride > 0 {
            let is_new = |block: &usize| stride == first || !block.is_multiple_of(stride * GROWTH);
            let mut stage = (0..blocks).step_by(stride).filter(is_new).peekable();
            while !open.sieves.is_empty() && stage.peek().is_some() {
                visits.clear();
                visits.extend(stage.by_ref().take(STRETCH).map(|block| self.visit(block)));
                sift(self.simd, self.book, &visits, &mut open.sieves);
                scanned += visits.len() * BLOCK;
                let longest = LONGEST_LIST + 8 * self.expected().min(1 << 16);
                self.tighten(&mut open, if stage.peek().is_some() { longest } else { 0 }, scanned);
            }
            stride /= GROWTH;
        }
        self.measure(&mut open, 0, usize::MAX);
        let mut missed = Vec::new();
        for (entry, sieve) in open.queries.into_iter().zip(open.sieves) {
            let seeker = &mut self.seekers[entry.number];
            seeker.spare = sieve.list;
            if seeker.found.len < self.goal.k && seeker.limit < entry.limit {
                (seeker.found.len, seeker.limit) = (0, entry.limit);
                missed.push(entry.number);
            } else {
                seeker.found.reserve(SLACK);
                sort(self.simd, &mut seeker.found, self.goal.k);
                seeker.done = true;
            }
        }
        missed
    }

    /// The rows that an answer is known to have. A radius's k is merely all rows.
    fn expected(&self) -> usize {
        if self.goal.limit == T::MAX { self.goal.k } else { 0 }
    }

    fn open(&mut self, numbers: &[usize]) -> Open<T> {
        let (simd, encoder) = (self.simd, &self.book.encoder);
        let norm = encoder.grid.norm;
        let levels = if norm == Norm::SquaredL2 { largest_signed(simd) } else { 127 };
        let (mut open, mut placed, mut rounded) = <(Open<T>, Matrix, Rounded)>::default();
        let expected = self.expected();
        for some in numbers.chunks(BLOCK) {
            let queries: Vec<_> = some.iter().map(|&number| self.seekers[number].query).collect();
            self.frame.place(simd, &queries, &mut placed);
            encoder.encode(simd, &placed, levels, &mut rounded);
            for (i, (&number, row)) in some.iter().zip(placed.rows()).enumerate() {
                if kernel!(simd, dot(simd, row, row)) <= FARTHEST {
                    let Seeker { limit, measured, .. } = self.seekers[number];
                    let list = std::mem::take(&mut self.seekers[number].spare).cleared();
                    let mut sieve = Sieve::new(norm, rounded.codes[i], rounded.words(i), list);
                    sieve.reach = self.reach(limit, &sieve);
                    sieve.list.reserve(2 * (BLOCK + expected));
                    self.seekers[number].found.reserve(SLACK + 3 * expected / 2);
                    open.sieves.push(sieve);
                    open.queries.push(Entry { number, limit, measured });
                }
            }
        }
        open
    }

    /// At least the ideal distance, placed and projected, of any row whose computed rank is within
    /// `limit`, plus the query's error.
    fn reach(&self, limit: T, sieve: &Sieve) -> f32 {
        let (metric, distance) = match self.book.encoder.grid.norm {
            Norm::SquaredL2 => (Euclidean, limit.to_f64().sqrt()),
            Norm::L1 | Norm::Max => (Manhattan, limit.to_f64()),
        };
        let rounding = Metric::<T>::shortcuts(&metric, self.points.dimension()).map(|s| s.rounding);
        let ideal = rounding.map_or(f64::INFINITY, |rounding| Rounding::above(rounding, distance));
        let stretch = self.book.encoder.projection.as_ref().map_or(1.0, |it| it.stretch);
        ((ideal * self.frame.factor.to_f64() * stretch) as f32 + sieve.code.error) * (1.0 + MARGIN)
    }

    fn visit(&self, block: usize) -> Visit {
        let first = self.rows.start + block * BLOCK;
        let rows = BLOCK.min(self.rows.end - first);
        let mut allowed = u64::MAX >> (BLOCK - rows);
        if self.goal.filter.is_some() {
            let passed = (0..rows).filter(|i| self.goal.allows((first + i) as u32));
            allowed = passed.fold(0, |mask, i| mask | 1 << i);
        }
        (first / BLOCK, allowed)
    }

    /// How many of this many rows a query may measure before the next way to search is cheaper.
    /// One query alone waits for memory either way, and so affords more.
    fn affordable(&self, rows: usize) -> usize {
        let share = if self.book.encoder.projection.is_some() { 32 } else { 10 };
        rows * if self.seekers.len() < 4 { 4 } else { 1 } / share
    }

    /// Lowers the limits of the queries whose lists are longer than `longest`, gives up on those
    /// that still keep too many rows, and works off what is still too long.
    fn tighten(&mut self, open: &mut Open<T>, longest: usize, scanned: usize) {
        if open.sieves.iter().all(|sieve| sieve.list.len() <= longest) {
            return;
        }
        let (k, mut allowance) = (self.goal.k, BLOCK);
        if self.goal.limit == T::MAX {
            // In rows of any order, that many of the k nearest come so early once in a few thousand.
            let share = k as f64 * scanned as f64 / self.rows.len() as f64;
            let guess = (share + 3.5 * share.sqrt()) as usize + 4;
            self.measure(open, longest, if open.guessing { guess.min(k) } else { k });
            allowance += 4 * k;
        }
        // As limits fall, later rows add ever fewer. That is past hoping for if a list overflows, or
        // if rounding moves the query about as far as its limit.
        let horizons = [self.rows.len().min(GROWTH * scanned), scanned];
        let budgets = horizons.map(|rows| allowance + self.affordable(rows));
        for i in (0..open.sieves.len()).rev() {
            let (entry, Sieve { reach, code, .. }) = (open.queries[i], &open.sieves[i]);
            let budget = budgets[usize::from(longest > 0 || *reach < 4.0 * code.error)];
            let seeker = &mut self.seekers[entry.number];
            if seeker.measured - entry.measured + open.sieves[i].list.len() > budget {
                if std::mem::take(&mut seeker.found.len) < k {
                    seeker.limit = entry.limit;
                }
                open.sieves.swap_remove(i);
                open.queries.swap_remove(i);
            }
        }
        if longest > 0 {
            self.measure(open, longest / 2, usize::MAX);
        }
    }

    /// Measures the `count` most promising rows of each list that is longer than `longest`, and
    /// lowers its limit to the rank at that place, or at the k-th.
    fn measure(&mut self, open: &mut Open<T>, longest: usize, count: usize) {
        let (simd, Open { sieves, queries, pairs, scratch, .. }) = (self.simd, open);
        for (sieve, entry) in sieves.iter_mut().zip(&*queries) {
            if sieve.list.len() > longest {
                let near = sieve.list.cut(simd, count, scratch);
                sieve.list.take(simd, near, entry.number as u32, pairs);
            }
        }
        measure(simd, self.points, self.book.encoder.grid.norm, pairs, self.seekers);
        if (longest, count) == (0, usize::MAX) {
            return;
        }
        let (k, place) = (self.goal.k, count.min(self.goal.k));
        for (sieve, entry) in sieves.iter_mut().zip(&*queries) {
            let seeker = &mut self.seekers[entry.number];
            if seeker.found.len >= place {
                seeker.found.reserve(SLACK);
                seeker.limit = narrow(simd, &mut seeker.found, place, k, seeker.limit);
                sieve.reach = self.reach(self.seekers[entry.number].limit, sieve);
                sieve.list.keep(simd, sieve.reach);
            }
        }
    }
}
