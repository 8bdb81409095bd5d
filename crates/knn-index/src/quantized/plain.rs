//! The scan without a filter: every row's real distance, in tiles of 32 rows and a few queries.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Norm;

use super::Seeker;
use super::tile::is_wide;
use crate::collect::{Collector, Many};
use crate::simd::{
    Gaps, L1, LANES, Lanes, Max, Real, SquaredL2, bits, combine_columns, kernel, load_first,
    prefetch, transpose,
};
use crate::{Goal, Points};

const ROWS: usize = 2 * LANES;

/// Answers these seekers from these rows, within the limits that they have come to.
#[inline(never)]
pub(super) fn scan<S: Simd, T: Real>(
    simd: S,
    points: &Points<T>,
    norm: Norm,
    rows: Range<usize>,
    goal: &Goal<T>,
    seekers: &mut [&mut Seeker<T>],
) {
    let (queries, mut collectors): (Vec<_>, Vec<_>) = (seekers.iter_mut())
        .map(|seeker| {
            seeker.measured += rows.len();
            (
                seeker.query,
                Many::new(
                    simd,
                    &Goal { limit: seeker.limit, ..*goal },
                    &mut seeker.found,
                    points.dimension(),
                ),
            )
        })
        .unzip();
    let mut columns =
        vec![[T::Lanes::splat(simd, T::ZERO); 2]; points.dimension().next_multiple_of(LANES)];
    for first in rows.clone().step_by(ROWS) {
        let rows = first..rows.end.min(first + ROWS);
        turn(simd, points, rows.clone(), &mut columns);
        let block = Block { columns: &columns[..points.dimension()], rows };
        match norm {
            Norm::SquaredL2 => block.scan::<SquaredL2>(simd, &queries, &mut collectors),
            Norm::L1 => block.scan::<L1>(simd, &queries, &mut collectors),
            Norm::Max => block.scan::<Max>(simd, &queries, &mut collectors),
        }
    }
    collectors.iter_mut().for_each(Many::finish);
}

/// Copies rows into lanes, column by column. Lanes past the last row repeat it.
#[inline(never)]
fn turn<S: Simd, T: Real>(
    simd: S,
    points: &Points<T>,
    rows: Range<usize>,
    columns: &mut [[T::Lanes<S>; 2]],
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
                    column[half] = lanes;
                }
            }
        }
    });
}

struct Block<'b, S: Simd, T: Real> {
    columns: &'b [[T::Lanes<S>; 2]],
    rows: Range<usize>,
}

impl<S: Simd, T: Real> Block<'_, S, T> {
    #[inline(never)]
    fn scan<N: Gaps>(&self, simd: S, queries: &[&[T]], collectors: &mut [Many<S, T>]) {
        kernel!(simd, {
            let done = if const { is_wide::<S>() } {
                self.by_tiles::<N, 4, 8>(simd, queries, collectors)
            } else {
                self.by_tiles::<N, 2, 4>(simd, queries, collectors)
            };
            self.by_tiles::<N, 1, 2>(simd, &queries[done..], &mut collectors[done..]);
        });
    }

    /// Measures whole tiles of `Q` queries, which are `G` groups, and tells how many queries that is.
    #[inline(always)]
    fn by_tiles<N: Gaps, const Q: usize, const G: usize>(
        &self,
        simd: S,
        queries: &[&[T]],
        collectors: &mut [Many<S, T>],
    ) -> usize {
        let (tiles, width) = (queries.as_chunks::<Q>().0, self.columns.len());
        for (&queries, collectors) in tiles.iter().zip(collectors.as_chunks_mut::<Q>().0) {
            let mut queries = queries;
            for query in &mut queries {
                *query = &query[..width];
            }
            let ranks = combine_columns::<S, T, _, N, G>(
                width,
                #[inline(always)]
                |axis| {
                    let mut gaps = [T::Lanes::splat(simd, T::ZERO); G];
                    for (i, gap) in gaps.iter_mut().enumerate() {
                        *gap = T::Lanes::splat(simd, queries[i / 2][axis])
                            .sub(self.columns[axis][i % 2]);
                    }
                    gaps
                },
            );
            for (q, collector) in collectors.iter_mut().enumerate() {
                let ranks = [ranks[2 * q], ranks[2 * q + 1]];
                if bits(ranks[0].min(ranks[1]).le(T::Lanes::splat(simd, collector.limit()))) != 0 {
                    self.offer(simd, ranks, collector);
                }
            }
        }
        tiles.len() * Q
    }

    #[inline(never)]
    fn offer(&self, simd: S, ranks: [T::Lanes<S>; 2], collector: &mut Many<S, T>) {
        kernel!(simd, {
            // Rows come in order, so once there are k, a tie with the limit never wins.
            let nearer = ranks[0].min(ranks[1]).lt(T::Lanes::splat(simd, collector.limit()));
            if bits(nearer) == 0 && (collector.last_row() as usize) < self.rows.start {
                return;
            }
            let (mut ranks, mut rows) = ([ranks[0].array(), ranks[1].array()], [[0; LANES]; 2]);
            ranks.as_flattened_mut()[self.rows.len()..].fill(T::INFINITY);
            for (row, number) in rows.as_flattened_mut().iter_mut().zip(self.rows.start as u32..) {
                *row = number;
            }
            collector
                .offer([T::Lanes::load(simd, &ranks[0]), T::Lanes::load(simd, &ranks[1])], &rows);
        });
    }
}
