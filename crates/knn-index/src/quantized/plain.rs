//! The scan without codes: tiles of 32 rows and a few queries, measured or closely estimated.

use std::ops::Range;

use fearless_simd::Simd;

use super::sets::{Set, Sets};
use super::tile::is_wide;
use super::{QuantizedScan, Seeker};
use crate::collect::{Collector, Many};
use crate::simd::estimate::{Estimate, WIDEST, refine};
use crate::simd::{
    Column, Gaps, L1, LANES, Lanes, Max, Real, SquaredL2, bits, combine_columns, kernel,
    load_first, prefetch, transpose,
};
use crate::{Goal, Norm, Points};

const ROWS: usize = 2 * LANES;
/// One real distance takes as long as estimating, rather than measuring, saves on this many rows.
const REFINING: usize = 24;
/// Shorter rows save too little by it.
const LEAST_FUSED: usize = 32;

/// Answers these seekers from these rows, within the limits that they have come to.
#[inline(never)]
pub(super) fn scan<S: Simd, T: Real>(
    simd: S,
    scan: &QuantizedScan<T>,
    rows: Range<usize>,
    goal: &Goal<T>,
    seekers: &mut [&mut Seeker<T>],
) {
    let (width, estimate) = (scan.points.dimension(), Estimate::of(&scan.space));
    // In rows of any order, a query has about 8 k candidates on the way to its k nearest.
    let expected = goal.enough().saturating_mul(8).saturating_add(ROWS);
    let fusable = (LEAST_FUSED..=WIDEST).contains(&width) && expected < rows.len() / REFINING;
    let mut refined = 0;
    let (queries, mut collectors): (Vec<_>, Vec<_>) = (seekers.iter_mut())
        .map(|seeker| {
            let goal = Goal { limit: seeker.limit, ..*goal };
            let collector = Many::new(simd, &goal, &mut seeker.found, width);
            (
                seeker.query,
                if estimate.is_some() && scan.sets.is_none() {
                    collector.eager()
                } else {
                    collector
                },
            )
        })
        .unzip();
    // The columns start on a cache line.
    let mut storage = vec![T::ZERO; (width.next_multiple_of(LANES) + 1) * ROWS];
    let aligned = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
    let columns = storage[aligned..].as_chunks_mut().0.as_chunks_mut().0;
    let sets = scan
        .sets
        .as_ref()
        .map(|sets| (sets, Vec::from_iter(queries.iter().map(|query| sets.of(query)))));
    for first in rows.clone().step_by(ROWS) {
        // Many ties, or rows in a bad order, end the estimating.
        let fused =
            fusable && refined / queries.len() <= expected + (first - rows.start) / REFINING;
        let rows = first..rows.end.min(first + ROWS);
        if sets.is_none() {
            turn(simd, &scan.points, rows.clone(), columns);
        }
        let mut block = Block { simd, scan, columns: &columns[..width], rows, goal, refined: 0 };
        match (scan.space.norm(), &sets) {
            (Some(Norm::SquaredL2), _) if fused => {
                block.scan::<SquaredL2, true>(&queries, &mut collectors)
            }
            (Some(Norm::SquaredL2), _) => block.scan::<SquaredL2, false>(&queries, &mut collectors),
            (Some(Norm::L1), _) => block.scan::<L1, false>(&queries, &mut collectors),
            (Some(Norm::Max), _) => block.scan::<Max, false>(&queries, &mut collectors),
            (None, Some((sets, theirs))) => block.count(sets, theirs, &queries, &mut collectors),
            (None, None) => block.estimate(estimate, &queries, &mut collectors),
        }
        refined += block.refined;
    }
    collectors.iter_mut().for_each(Many::finish);
    let measured = if scan.space.norm().is_none() && sets.is_none() {
        refined / seekers.len()
    } else {
        rows.len()
    };
    seekers.iter_mut().for_each(|seeker| seeker.measured += measured);
}

/// Copies rows into lanes, column by column. Lanes past the last row repeat it.
#[inline(never)]
fn turn<S: Simd, T: Real>(
    simd: S,
    points: &Points<T>,
    rows: Range<usize>,
    columns: &mut [Column<T>],
) {
    let width = points.dimension();
    let values = &points.as_slice()[rows.start * width..];
    let mut ahead = values.get(ROWS * width..).unwrap_or_default().as_chunks::<LANES>().0.iter();
    kernel!(simd, {
        for half in 0..2 {
            for (start, columns) in (0..).step_by(LANES).zip(columns.chunks_exact_mut(LANES)) {
                let mut square = [T::Lanes::splat(simd, T::ZERO); LANES];
                for (i, lanes) in square.iter_mut().enumerate() {
                    let row = (half * LANES + i).min(rows.len() - 1);
                    *lanes = load_first(simd, &values[row * width + start..], LANES);
                    if let Some(later) = ahead.next() {
                        prefetch(simd, later);
                    }
                }
                for (column, lanes) in columns.iter_mut().zip(transpose(square)) {
                    column[half] = lanes.array();
                }
            }
        }
    });
}

#[inline(always)]
fn gap<S: Simd, T: Real>(simd: S, query: T, rows: &[T; LANES]) -> T::Lanes<S> {
    T::Lanes::splat(simd, query).sub(T::Lanes::load(simd, rows))
}

struct Block<'b, S, T: Real> {
    simd: S,
    scan: &'b QuantizedScan<T>,
    columns: &'b [Column<T>],
    rows: Range<usize>,
    goal: &'b Goal<'b, T>,
    /// The real distances that estimates have called for.
    refined: usize,
}

impl<S: Simd, T: Real> Block<'_, S, T> {
    /// `FUSED` sums squares in one step each, and in any order, which gives only an estimate.
    #[inline(never)]
    fn scan<N: Gaps, const FUSED: bool>(
        &mut self,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) {
        kernel!(self.simd, {
            let done = if const { is_wide::<S>() } {
                self.by_tiles::<N, FUSED, 4, 8>(queries, collectors)
            } else {
                self.by_tiles::<N, FUSED, 2, 4>(queries, collectors)
            };
            self.by_tiles::<N, FUSED, 1, 2>(&queries[done..], &mut collectors[done..]);
        });
    }

    /// Measures whole tiles of `Q` queries, which are `G` groups, and tells how many queries that is.
    #[inline(always)]
    fn by_tiles<N: Gaps, const FUSED: bool, const Q: usize, const G: usize>(
        &mut self,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) -> usize {
        let (simd, columns, tiles) = (self.simd, self.columns, queries.as_chunks::<Q>().0);
        let (zero, width) = (T::Lanes::splat(simd, T::ZERO), columns.len());
        for (&queries, collectors) in tiles.iter().zip(collectors.as_chunks_mut::<Q>().0) {
            let mut queries = queries;
            for query in &mut queries {
                *query = &query[..width];
            }
            let mut ranks = [zero; G];
            if FUSED {
                for axis in 0..width {
                    for i in 0..G {
                        ranks[i] = gap(simd, queries[i / 2][axis], &columns[axis][i % 2])
                            .square_onto(ranks[i]);
                    }
                }
                // This sum and the metric's each err by half an epsilon a column and two more, and
                // where they underflow by less than the least normal float in all.
                let short = T::from_f64(1.0 - (2 * width + 8) as f64 * T::EPSILON.to_f64());
                for rank in &mut ranks {
                    *rank = rank
                        .mul(T::Lanes::splat(simd, short))
                        .sub(T::Lanes::splat(simd, T::MIN_POSITIVE));
                }
            } else {
                ranks = combine_columns::<S, T, _, N, G>(
                    width,
                    #[inline(always)]
                    |axis| {
                        let mut gaps = [zero; G];
                        for i in 0..G {
                            gaps[i] = gap(simd, queries[i / 2][axis], &columns[axis][i % 2]);
                        }
                        gaps
                    },
                );
            }
            for q in 0..Q {
                self.consider(
                    [ranks[2 * q], ranks[2 * q + 1]],
                    FUSED.then_some(queries[q]),
                    &mut collectors[q],
                );
            }
        }
        tiles.len() * Q
    }

    #[inline(never)]
    fn count(
        &mut self,
        sets: &Sets,
        theirs: &[Set],
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) {
        kernel!(self.simd, {
            for ((set, query), collector) in theirs.iter().zip(queries).zip(collectors) {
                let ranks = sets.ranks::<S, T>(self.simd, self.rows.start, set);
                self.consider(
                    ranks,
                    (!set.is_exact).then(|| &query[..self.columns.len()]),
                    collector,
                );
            }
        });
    }

    /// Without an estimate, every row's bound is 0.
    #[inline(never)]
    fn estimate(
        &mut self,
        estimate: Option<Estimate>,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) {
        let simd = self.simd;
        kernel!(simd, {
            for (&query, collector) in queries.iter().zip(collectors) {
                let (set, query) = (self.scan.set, &query[..self.columns.len()]);
                let [left, right] =
                    estimate.map(|it| it.below(set, query, self.columns)).unwrap_or_default();
                self.consider(
                    [T::Lanes::load(simd, &left), T::Lanes::load(simd, &right)],
                    Some(query),
                    collector,
                );
            }
        });
    }

    /// With a `query`, the `ranks` are only lower bounds on its ranks.
    #[inline(always)]
    fn consider(
        &mut self,
        ranks: [T::Lanes<S>; 2],
        query: Option<&[T]>,
        collector: &mut Many<S, T>,
    ) {
        if bits(ranks[0].min(ranks[1]).le(T::Lanes::splat(self.simd, collector.limit()))) != 0 {
            self.offer(ranks, query, collector);
        }
    }

    #[inline(never)]
    fn offer(&mut self, ranks: [T::Lanes<S>; 2], query: Option<&[T]>, collector: &mut Many<S, T>) {
        let (simd, first, QuantizedScan { space, points, .. }) =
            (self.simd, self.rows.start, self.scan);
        kernel!(simd, {
            // Rows come in order, so once there are k, a tie with the limit never wins.
            let nearer = ranks[0].min(ranks[1]).lt(T::Lanes::splat(simd, collector.limit()));
            if bits(nearer) == 0 && (collector.last_row() as usize) < first {
                return;
            }
            let (mut ranks, mut rows) = ([ranks[0].array(), ranks[1].array()], [[0; LANES]; 2]);
            ranks.as_flattened_mut()[self.rows.len()..].fill(T::INFINITY);
            if let Some(query) = query {
                let wanted = (self.goal.enough(), collector.limit());
                self.refined += refine(&mut ranks, wanted, &mut |lane| {
                    space.rank(query, points.row(first + lane))
                });
            }
            for (row, number) in rows.as_flattened_mut().iter_mut().zip(first as u32..) {
                *row = number;
            }
            collector
                .offer([T::Lanes::load(simd, &ranks[0]), T::Lanes::load(simd, &ranks[1])], &rows);
        });
    }
}
