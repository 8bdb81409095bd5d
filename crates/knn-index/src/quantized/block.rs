//! Gives each query's collector the near ones of 32 rows, measured in tiles or first estimated.

use std::ops::Range;

use fearless_simd::Simd;

use super::QuantizedScan;
use super::sets::{Set, Sets};
use super::tile::is_wide;
use crate::Goal;
use crate::collect::{Collector, Many};
use crate::simd::estimate::{Estimate, refine};
use crate::simd::{Column, Gaps, LANES, Lanes, Real, bits, combine_columns, kernel};

#[inline(always)]
fn gap<S: Simd, T: Real>(simd: S, query: T, rows: &[T; LANES]) -> T::Lanes<S> {
    T::Lanes::splat(simd, query).sub(T::Lanes::load(simd, rows))
}

pub(super) struct Block<'b, S, T: Real> {
    pub simd: S,
    pub scan: &'b QuantizedScan<T>,
    pub columns: &'b [Column<T>],
    pub rows: Range<usize>,
    pub goal: &'b Goal<'b, T>,
    /// The real distances that estimates have called for.
    pub refined: usize,
}

impl<S: Simd, T: Real> Block<'_, S, T> {
    /// `FUSED` sums squares in one step each, and in any order, which gives only an estimate.
    #[inline(never)]
    pub fn scan<N: Gaps, const FUSED: bool>(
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
    pub fn count(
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
    pub fn estimate(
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
