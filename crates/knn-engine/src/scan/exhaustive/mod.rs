//! The scan without codes: every query meets every row, a block of 32 at a time.
//!
//! Each block is transposed once for all queries, and `block` measures it. Under Jaccard distance and
//! both Hamming distances, `sets` has `bits` count in place of that.

mod bits;
pub(crate) mod block;
pub(crate) mod sets;

use std::ops::Range;

use fearless_simd::Simd;

use self::block::{Block, ROWS, Source};
use self::sets::Sets;
use super::gather::transform;
use super::query::QueryState;
use crate::collect::Goal;
use crate::collect::{Collector, Many};
use crate::simd::estimate::{Estimate, WIDEST};
use crate::simd::{
    ClampedL1, ClampedL2, Column, InnerProduct, L1, LANES, Lanes, Max, Real, SquaredL2, VectorNorm,
    kernel, load_first, prefetch, transpose,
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
    sets: Option<&Sets>,
    rows: Range<usize>,
    goal: &Goal<T>,
    states: &mut [&mut QueryState<T>],
) {
    let (space, width) = (source.space, source.points.width());
    let estimated = VectorNorm::of(space).is_none() && !space.is_inner_product() && sets.is_none();
    let (mut queries, mut collectors) = (Vec::new(), Vec::new());
    for QueryState { query, limit, found, .. } in states.iter_mut().map(|state| &mut **state) {
        let collector = Many::new(simd, &Goal { limit: *limit, ..*goal }, found, width);
        collectors.push(if estimated { collector.eager() } else { collector });
        queries.push(*query);
    }
    let refined = match sets {
        Some(sets) => sets.scan(simd, source, rows.clone(), goal, &queries, &mut collectors),
        None => scan_values(simd, source, rows.clone(), goal, &queries, &mut collectors),
    };
    collectors.iter_mut().for_each(Many::finish);
    let measured = if estimated { refined / states.len() } else { rows.len() };
    for state in states {
        state.measured += measured;
        state.codes += if estimated { rows.len() } else { 0 };
    }
}

/// Whether a scan can stop, because it has been cancelled or each query has all the rows that it needs.
/// It is about to read this many `values`, and keeps their sum in `total`.
fn can_stop<S: Simd, T: Real>(
    goal: &Goal<T>,
    collectors: &[Many<S, T>],
    values: usize,
    total: &mut usize,
) -> bool {
    goal.is_cancelled_after(values * collectors.len(), total)
        || (goal.takes_any_rows && collectors.iter().all(Many::has_k_rows))
}

/// Offers each query's collector these rows. Returns how many passed an estimate and were measured.
fn scan_values<S: Simd, T: Real>(
    simd: S,
    source: &Source<T>,
    rows: Range<usize>,
    goal: &Goal<T>,
    queries: &[&[T]],
    collectors: &mut [Many<S, T>],
) -> usize {
    let (width, estimate) = (source.points.width(), Estimate::of(source.space));
    // In rows of any order, a query has about 8 k candidates on the way to its k nearest. One that
    // starts with a limit may have far fewer.
    let k = if goal.limit == T::MAX { goal.rows_before_pruning() } else { 0 };
    let expected = k.saturating_mul(8).saturating_add(ROWS);
    let fusable =
        (LEAST_FUSED..=WIDEST).contains(&width) && expected < rows.len() / ROWS_PER_REFINEMENT;
    let (norm, mut refined, mut buffer) = (VectorNorm::of(source.space), 0, Vec::new());
    // The columns start on a cache line.
    let mut storage = vec![T::ZERO; (width.next_multiple_of(LANES) + 1) * ROWS];
    let aligned = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
    let columns = storage[aligned..].as_chunks_mut().0.as_chunks_mut().0;
    let mut values_read = 0;
    for first in rows.clone().step_by(ROWS) {
        if can_stop(goal, collectors, ROWS * width, &mut values_read) {
            break;
        }
        // Estimating stops if many ties, or rows in a bad order, make too many need refining.
        let fused = fusable
            && refined / queries.len() <= expected + (first - rows.start) / ROWS_PER_REFINEMENT;
        let rows = first..rows.end.min(first + ROWS);
        let values = match source.points.as_points() {
            Some(points) => &points.as_slice()[first * width..],
            None => {
                transform(simd, source.points, &Vec::from_iter(rows.clone()), &mut buffer);
                &buffer
            }
        };
        transpose_rows(simd, values, width, rows.len(), columns);
        let mut block = Block { simd, source, columns: &columns[..width], rows, goal, refined: 0 };
        match norm {
            Some(VectorNorm::SquaredL2) if fused => {
                block.scan::<SquaredL2, true>(queries, collectors)
            }
            Some(VectorNorm::SquaredL2) => block.scan::<SquaredL2, false>(queries, collectors),
            Some(VectorNorm::L1) => block.scan::<L1, false>(queries, collectors),
            Some(VectorNorm::Max) => block.scan::<Max, false>(queries, collectors),
            Some(VectorNorm::ClampedL1) => block.scan::<ClampedL1, false>(queries, collectors),
            Some(VectorNorm::ClampedL2) => block.scan::<ClampedL2, false>(queries, collectors),
            None if source.space.is_inner_product() => {
                block.scan::<InnerProduct, false>(queries, collectors)
            }
            None => block.estimate(estimate, queries, collectors),
        }
        refined += block.refined;
    }
    refined
}

/// Copies the first `count` rows of `values` into lanes, column by column. Lanes past the last row
/// repeat it.
#[inline(never)]
fn transpose_rows<S: Simd, T: Real>(
    simd: S,
    values: &[T],
    width: usize,
    count: usize,
    columns: &mut [Column<T>],
) {
    let mut ahead = values.get(ROWS * width..).unwrap_or_default().as_chunks::<LANES>().0.iter();
    kernel!(simd, {
        for half in 0..2 {
            for (start, columns) in (0..).step_by(LANES).zip(columns.as_chunks_mut::<LANES>().0) {
                let mut square = [T::Lanes::splat(simd, T::ZERO); LANES];
                for (i, lanes) in square.iter_mut().enumerate() {
                    let row = (half * LANES + i).min(count - 1);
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
