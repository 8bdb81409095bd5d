//! One pass of several queries over one book of codes.
//!
//! The blocks are visited in stages, each spread over all rows and several times as long as the
//! last. After a stage, each query measures the k rows with the lowest bounds, which gives it a
//! tight limit for the next. Only what is within the last limit is measured at the end.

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

/// The queries still in a pass: each one's sieve, its seeker's number, and what that had measured.
#[derive(Default)]
struct Open {
    sieves: Vec<Sieve>,
    numbers: Vec<(u32, usize)>,
    pairs: Vec<Pair>,
    scratch: Vec<f32>,
}

impl<S: Simd, T: Real> Pass<'_, '_, S, T> {
    /// Answers the seekers that are not done, except those for which the codes discard too little.
    /// These keep only a lower limit.
    pub fn run(mut self) {
        if self.goal.limit == T::MAX && 2 * self.goal.k > self.affordable(self.rows.len()) {
            return;
        }
        let mut open = self.open();
        let blocks = self.rows.len().div_ceil(BLOCK);
        let mut stride = 1;
        while self.goal.limit == T::MAX && blocks / (stride * GROWTH) * BLOCK >= self.goal.k {
            stride *= GROWTH;
        }
        let (first, mut scanned, mut visits) = (stride, 0, Vec::new());
        while stride > 0 {
            let mut stage = (0..blocks)
                .step_by(stride)
                .filter(|i| stride == first || i % (stride * GROWTH) != 0)
                .peekable();
            while stage.peek().is_some() && !open.sieves.is_empty() {
                visits.clear();
                visits.extend(stage.by_ref().take(STRETCH).map(|block| self.visit(block)));
                sift(self.simd, self.book, &visits, &mut open.sieves);
                scanned += visits.len() * BLOCK;
                let longest = if stage.peek().is_some() {
                    LONGEST_LIST + 8 * self.goal.k.min(1 << 16)
                } else {
                    0
                };
                self.tighten(&mut open, longest, scanned);
            }
            stride /= GROWTH;
        }
        self.measure(&mut open, 0, usize::MAX);
        for (number, _) in open.numbers {
            let seeker = &mut self.seekers[number as usize];
            seeker.found.reserve(SLACK);
            sort(self.simd, &mut seeker.found, self.goal.k);
            seeker.done = true;
        }
    }

    fn open(&self) -> Open {
        let (simd, encoder) = (self.simd, &self.book.encoder);
        let norm = encoder.grid.norm;
        let levels = if norm == Norm::SquaredL2 { largest_signed(simd) } else { 127 };
        let (mut open, mut placed, mut rounded) =
            (Open::default(), Matrix::default(), Rounded::default());
        let waiting: Vec<_> =
            (0..).zip(&*self.seekers).filter(|(_, seeker)| !seeker.done).collect();
        for some in waiting.chunks(BLOCK) {
            let queries: Vec<_> = some.iter().map(|(_, seeker)| seeker.query).collect();
            self.frame.place(simd, &queries, &mut placed);
            encoder.encode(simd, &placed, levels, &mut rounded);
            for (i, (&(number, seeker), row)) in some.iter().zip(placed.rows()).enumerate() {
                if kernel!(simd, dot(simd, row, row)) <= FARTHEST {
                    let mut sieve = Sieve::new(norm, rounded.codes[i], rounded.words(i));
                    sieve.reach = self.reach(seeker.limit, &sieve);
                    sieve.list.reserve(8 * self.goal.k.min(128));
                    open.sieves.push(sieve);
                    open.numbers.push((number, seeker.measured));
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
    fn tighten(&mut self, open: &mut Open, longest: usize, scanned: usize) {
        if open.sieves.iter().all(|sieve| sieve.list.len() <= longest) {
            return;
        }
        let nearest = self.goal.limit == T::MAX;
        if nearest {
            self.measure(open, longest, self.goal.k);
        }
        let allowance = BLOCK + if nearest { 4 * self.goal.k } else { 0 };
        // As limits fall, later rows add ever fewer. But a list that overflows is past hoping for that.
        let horizon = if longest > 0 { scanned } else { self.rows.len().min(GROWTH * scanned) };
        let budget = allowance + self.affordable(horizon);
        for i in (0..open.sieves.len()).rev() {
            let (number, before) = open.numbers[i];
            let seeker = &mut self.seekers[number as usize];
            if seeker.measured - before + open.sieves[i].list.len() > budget {
                seeker.found.len = 0;
                open.sieves.swap_remove(i);
                open.numbers.swap_remove(i);
            }
        }
        if longest > 0 {
            self.measure(open, longest / 2, usize::MAX);
        }
    }

    /// Measures the `count` most promising rows of each list that is longer than `longest`.
    fn measure(&mut self, open: &mut Open, longest: usize, count: usize) {
        let (simd, Open { sieves, numbers, pairs, scratch }) = (self.simd, open);
        for (sieve, &(number, _)) in sieves.iter_mut().zip(&*numbers) {
            if sieve.list.len() > longest {
                let near = sieve.list.cut(simd, count, scratch);
                sieve.list.part(simd, near, sieve.reach, number, pairs);
            }
        }
        measure(simd, self.points, self.book.encoder.grid.norm, pairs, self.seekers);
        for (sieve, &(number, _)) in sieves.iter_mut().zip(&*numbers) {
            let seeker = &mut self.seekers[number as usize];
            let (len, k) = (seeker.found.len, self.goal.k);
            if (len > k && (count == k || longest > 0)) || (len == k && seeker.limit == T::MAX) {
                seeker.found.reserve(SLACK);
                seeker.limit = narrow(simd, &mut seeker.found, k, seeker.limit);
                sieve.reach = self.reach(self.seekers[number as usize].limit, sieve);
                sieve.list.part(simd, -f32::INFINITY, sieve.reach, number, pairs);
            }
        }
    }
}
