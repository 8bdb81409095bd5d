//! The scan without codes: every query meets every row, a block of 32 at a time.
//!
//! Each block is transposed once for all queries, and `block` measures it. Under Jaccard and Hamming
//! distance, `sets` counts bits in place of that.

pub(crate) mod block;
pub(crate) mod sets;

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Points;

use self::block::{Block, Source};
use self::sets::ROWS;
use super::query::QueryState;
use crate::collect::Goal;
use crate::collect::{Collector, Many};
use crate::simd::estimate::{Estimate, WIDEST};
use crate::simd::{
    ClampedL1, ClampedL2, Column, L1, LANES, Lanes, Max, Real, SquaredL2, VectorNorm, kernel,
    load_first, prefetch, transpose,
};

/// Long Euclidean rows are first estimated with fused multiply-adds. That pays while at most one row
/// in this many then needs its real distance.
const ROWS_PER_REFINEMENT: usize = 24;
/// Shorter rows save too little by that estimate.
const LEAST_FUSED: usize = 32;

/// Answers these queries from these rows, starting from the limits that they have reached.
#[inline(never)]
pub(crate) fn scan<S: Simd, T: Real>(
    simd: S,
    source: &Source<T>,
    rows: Range<usize>,
    goal: &Goal<T>,
    states: &mut [&mut QueryState<T>],
) {
    let (width, estimate) = (source.points.dimension(), Estimate::of(source.space));
    // In rows of any order, a query has about 8 k candidates on the way to its k nearest.
    let expected = goal.rows_before_pruning().saturating_mul(8).saturating_add(ROWS);
    let fusable =
        (LEAST_FUSED..=WIDEST).contains(&width) && expected < rows.len() / ROWS_PER_REFINEMENT;
    let norm = VectorNorm::of(source.space);
    let estimated = norm.is_none() && source.sets.is_none();
    let mut refined = 0;
    let (mut queries, mut sets, mut collectors) = (Vec::new(), Vec::new(), Vec::new());
    for QueryState { query, limit, found, .. } in states.iter_mut().map(|state| &mut **state) {
        let collector = Many::new(simd, &Goal { limit: *limit, ..*goal }, found, width);
        collectors.push(if estimated { collector.eager() } else { collector });
        sets.extend(source.sets.map(|sets| sets.of(query)));
        queries.push(*query);
    }
    // The columns start on a cache line.
    let mut storage = vec![T::ZERO; (width.next_multiple_of(LANES) + 1) * ROWS];
    let aligned = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
    let columns = storage[aligned..].as_chunks_mut().0.as_chunks_mut().0;
    let mut values_read = 0;
    for first in rows.clone().step_by(ROWS) {
        if goal.is_cancelled_after(ROWS * width * queries.len(), &mut values_read)
            || (goal.takes_any_rows && collectors.iter().all(Many::has_k_rows))
        {
            break;
        }
        // Estimating stops if many ties, or rows in a bad order, make too many need refining.
        let fused = fusable
            && refined / queries.len() <= expected + (first - rows.start) / ROWS_PER_REFINEMENT;
        let rows = first..rows.end.min(first + ROWS);
        if source.sets.is_none() {
            transpose_rows(simd, source.points, rows.clone(), columns);
        }
        let mut block = Block { simd, source, columns: &columns[..width], rows, goal, refined: 0 };
        match (norm, source.sets) {
            (Some(VectorNorm::SquaredL2), _) if fused => {
                block.scan::<SquaredL2, true>(&queries, &mut collectors)
            }
            (Some(VectorNorm::SquaredL2), _) => {
                block.scan::<SquaredL2, false>(&queries, &mut collectors)
            }
            (Some(VectorNorm::L1), _) => block.scan::<L1, false>(&queries, &mut collectors),
            (Some(VectorNorm::Max), _) => block.scan::<Max, false>(&queries, &mut collectors),
            (Some(VectorNorm::ClampedL1), _) => {
                block.scan::<ClampedL1, false>(&queries, &mut collectors)
            }
            (Some(VectorNorm::ClampedL2), _) => {
                block.scan::<ClampedL2, false>(&queries, &mut collectors)
            }
            (None, Some(all)) => block.count_bits(all, &sets, &queries, &mut collectors),
            (None, None) => block.estimate(estimate, &queries, &mut collectors),
        }
        refined += block.refined;
    }
    collectors.iter_mut().for_each(Many::finish);
    let measured = if estimated { refined / states.len() } else { rows.len() };
    for state in states {
        state.measured += measured;
        state.codes += if estimated { rows.len() } else { 0 };
    }
}

/// Copies rows into lanes, column by column. Lanes past the last row repeat it.
#[inline(never)]
fn transpose_rows<S: Simd, T: Real>(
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
            for (start, columns) in (0..).step_by(LANES).zip(columns.as_chunks_mut::<LANES>().0) {
                let mut square = [T::Lanes::splat(simd, T::ZERO); LANES];
                for (i, lanes) in square.iter_mut().enumerate() {
                    let row = (half * LANES + i).min(rows.len() - 1);
                    *lanes = load_first(simd, &values[row * width + start..], LANES);
                    if let Some(later) = ahead.next() {
                        prefetch(simd, later);
                    }
                }
                let square = transpose(square);
                for i in 0..LANES {
                    columns[i][half] = square[i].array();
                }
            }
        }
    });
}
