//! Measures one block of 32 rows against every query, and offers the near rows to their collectors.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::space::{Space, StoredRows};

use crate::collect::Goal;
use crate::collect::{Collector, Many};
use crate::scan::tile::is_wide;
use crate::simd::estimate::{Estimate, refine};
use crate::simd::{
    Column, Gaps, InstructionSet, LANES, Lanes, Real, bits, combine_columns, kernel,
};

#[inline(always)]
fn gap<S: Simd, T: Real, N: Gaps>(simd: S, query: T, rows: &[T; LANES]) -> T::Lanes<S> {
    N::between::<S, T>(simd, T::Lanes::splat(simd, query), T::Lanes::load(simd, rows))
}

/// The rows in a block.
pub(crate) const ROWS: usize = 2 * LANES;

/// What the exhaustive scan reads of an index.
pub(crate) struct Source<'s, T: Real> {
    pub space: &'s Space<T>,
    pub points: &'s StoredRows<T>,
    pub set: InstructionSet,
}

/// Up to 32 consecutive rows, with their values stored column by column.
pub(crate) struct Block<'b, S, T: Real> {
    pub simd: S,
    pub source: &'b Source<'b, T>,
    pub columns: &'b [Column<T>],
    pub rows: Range<usize>,
    pub goal: &'b Goal<'b, T>,
    /// How many rows passed an estimate, and so had their real distance computed.
    pub refined: usize,
}

impl<S: Simd, T: Real> Block<'_, S, T> {
    /// Measures the block under a norm. `FUSED` uses fused multiply-adds in another order than the
    /// metric's, which is quicker but only gives a lower bound.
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

    /// Measures as many whole tiles of `Q` queries as there are, and returns how many queries that is.
    /// `G` is 2 `Q`, since each query has two groups of rows.
    #[inline(always)]
    fn by_tiles<N: Gaps, const FUSED: bool, const Q: usize, const G: usize>(
        &mut self,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) -> usize {
        let (simd, columns, tiles) = (self.simd, self.columns, queries.as_chunks::<Q>().0);
        let (zero, width) = (T::Lanes::splat(simd, T::ZERO), columns.len());
        let caps = if N::CLAMPED { &self.source.space.caps()[..width] } else { &[] };
        for (&queries, collectors) in tiles.iter().zip(collectors.as_chunks_mut::<Q>().0) {
            let mut queries = queries;
            for query in &mut queries {
                *query = &query[..width];
            }
            let mut distances = [zero; G];
            if FUSED {
                for axis in 0..width {
                    for i in 0..G {
                        distances[i] =
                            gap::<S, T, N>(simd, queries[i / 2][axis], &columns[axis][i % 2])
                                .square_onto(distances[i]);
                    }
                }
                // This sum and the metric's each err by half an epsilon a column and two more, and
                // where they underflow by less than the least normal float in all.
                let short = T::from_f64(1.0 - (2 * width + 8) as f64 * T::EPSILON.to_f64());
                for distance in &mut distances {
                    *distance = distance
                        .mul(T::Lanes::splat(simd, short))
                        .sub(T::Lanes::splat(simd, T::MIN_POSITIVE));
                }
            } else {
                distances = combine_columns::<S, T, N, G>(
                    simd,
                    width,
                    #[inline(always)]
                    |axis| {
                        let mut gaps = [zero; G];
                        for i in 0..G {
                            let gap =
                                gap::<S, T, N>(simd, queries[i / 2][axis], &columns[axis][i % 2]);
                            gaps[i] = N::clamp(simd, gap, caps, axis);
                        }
                        gaps
                    },
                );
            }
            for q in 0..Q {
                self.consider(
                    [distances[2 * q], distances[2 * q + 1]],
                    FUSED.then_some(queries[q]),
                    &mut collectors[q],
                );
            }
        }
        tiles.len() * Q
    }

    /// Measures the block under a metric that is not a norm. Without an estimate, every row's lower
    /// bound is 0.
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
                let (set, query) = (self.source.set, &query[..self.columns.len()]);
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

    /// Offers the block if any row is within the limit. If `query` is given, `distances` are only lower
    /// bounds, and the rows that pass are measured again.
    #[inline(always)]
    pub fn consider(
        &mut self,
        distances: [T::Lanes<S>; 2],
        query: Option<&[T]>,
        collector: &mut Many<S, T>,
    ) {
        if bits(distances[0].min(distances[1]).le(T::Lanes::splat(self.simd, collector.limit())))
            != 0
        {
            self.offer(distances, query, collector);
        }
    }

    #[inline(never)]
    fn offer(
        &mut self,
        distances: [T::Lanes<S>; 2],
        query: Option<&[T]>,
        collector: &mut Many<S, T>,
    ) {
        let (simd, first, Source { space, points, .. }) = (self.simd, self.rows.start, self.source);
        kernel!(simd, {
            // Rows come in order, so once there are k, a tie with the limit never wins.
            let nearer =
                distances[0].min(distances[1]).lt(T::Lanes::splat(simd, collector.limit()));
            if bits(nearer) == 0 && (collector.last_row() as usize) < first {
                return;
            }
            let (mut distances, mut rows) =
                ([distances[0].array(), distances[1].array()], [[0; LANES]; 2]);
            distances.as_flattened_mut()[self.rows.len()..].fill(T::INFINITY);
            if let Some(query) = query {
                let wanted = (self.goal.rows_before_pruning(), collector.limit());
                let mut buffer = Vec::new();
                self.refined += refine(&mut distances, wanted, &mut |lane| {
                    space.reduced_distance(query, points.row(first + lane, &mut buffer))
                });
            }
            for (row, number) in rows.as_flattened_mut().iter_mut().zip(first as u32..) {
                *row = number;
            }
            collector.offer(
                first / (2 * LANES),
                [T::Lanes::load(simd, &distances[0]), T::Lanes::load(simd, &distances[1])],
                &rows,
            );
        });
    }
}
