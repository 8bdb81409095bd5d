//! The scan without codes: every query meets every row, a block of 32 at a time.

use std::ops::Range;

use fearless_simd::Simd;

use super::block::Block;
use super::{QuantizedScan, Seeker};
use crate::collect::{Collector, Many};
use crate::simd::estimate::{Estimate, WIDEST};
use crate::simd::{
    Column, L1, LANES, Lanes, Max, Real, SquaredL2, kernel, load_first, prefetch, transpose,
};
use crate::{Goal, Norm, Points};

pub(super) const ROWS: usize = 2 * LANES;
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
    let (estimated, mut refined) = (scan.space.norm().is_none() && scan.sets.is_none(), 0);
    let (mut queries, mut sets, mut collectors) = (Vec::new(), Vec::new(), Vec::new());
    for Seeker { query, limit, found, .. } in seekers.iter_mut().map(|seeker| &mut **seeker) {
        let collector = Many::new(simd, &Goal { limit: *limit, ..*goal }, found, width);
        collectors.push(if estimated { collector.eager() } else { collector });
        sets.extend(scan.sets.as_ref().map(|sets| sets.of(query)));
        queries.push(*query);
    }
    // The columns start on a cache line.
    let mut storage = vec![T::ZERO; (width.next_multiple_of(LANES) + 1) * ROWS];
    let aligned = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
    let columns = storage[aligned..].as_chunks_mut().0.as_chunks_mut().0;
    for first in rows.clone().step_by(ROWS) {
        // Many ties, or rows in a bad order, end the estimating.
        let fused =
            fusable && refined / queries.len() <= expected + (first - rows.start) / REFINING;
        let rows = first..rows.end.min(first + ROWS);
        if scan.sets.is_none() {
            turn(simd, &scan.points, rows.clone(), columns);
        }
        let mut block = Block { simd, scan, columns: &columns[..width], rows, goal, refined: 0 };
        match (scan.space.norm(), &scan.sets) {
            (Some(Norm::SquaredL2), _) if fused => {
                block.scan::<SquaredL2, true>(&queries, &mut collectors)
            }
            (Some(Norm::SquaredL2), _) => block.scan::<SquaredL2, false>(&queries, &mut collectors),
            (Some(Norm::L1), _) => block.scan::<L1, false>(&queries, &mut collectors),
            (Some(Norm::Max), _) => block.scan::<Max, false>(&queries, &mut collectors),
            (None, Some(all)) => block.count(all, &sets, &queries, &mut collectors),
            (None, None) => block.estimate(estimate, &queries, &mut collectors),
        }
        refined += block.refined;
    }
    collectors.iter_mut().for_each(Many::finish);
    let measured = if estimated { refined / seekers.len() } else { rows.len() };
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
