//! The search: depth first, into the nearest box that may still hold part of the answer.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};
use knn_metric::Norm;

use super::KdTree;
use super::layout::Layout;
use super::measure::{ByMetric, ByNorm, Counted, Measure};
use super::shape::MAX_LEVELS;
use crate::collect::{Collector, Many, One};
use crate::simd::{Gaps, L1, LANES, Lanes, Max, Real, SquaredL2, baseline, bits, dispatch, kernel};
use crate::{Counts, Found, Goal};

/// Answers one query.
pub(super) type Walk<T> = fn(&KdTree<T>, &[T], &Goal<T>, &mut Found<T>);

/// The walks for this norm and width: one for the nearest row, and one for any other goal.
pub(super) fn choose<T: Real>(norm: Option<Norm>, width: usize) -> [Walk<T>; 2] {
    fn both<T: Real, N: Gaps, const WIDTH: usize>() -> [Walk<T>; 2] {
        [by_norm::<T, N, WIDTH, true>, by_norm::<T, N, WIDTH, false>]
    }
    match (norm, width) {
        (Some(Norm::SquaredL2), 2) => both::<T, SquaredL2, 2>(),
        (Some(Norm::SquaredL2), 3) => both::<T, SquaredL2, 3>(),
        (Some(Norm::SquaredL2), _) => both::<T, SquaredL2, 0>(),
        (Some(Norm::L1), _) => both::<T, L1, 0>(),
        (Some(Norm::Max), _) => both::<T, Max, 0>(),
        (None, _) => [by_metric; 2],
    }
}

/// A `WIDTH` other than 0 is the query's, and unrolls the loops over its columns.
fn by_norm<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>(
    tree: &KdTree<T>,
    query: &[T],
    goal: &Goal<T>,
    found: &mut Found<T>,
) {
    dispatch!(tree.set, simd => kernel!(simd, {
        let measure = ByNorm::<T, N>::new(if WIDTH == 0 { query } else { &query[..WIDTH] });
        if ONE {
            walk(simd, &tree.layout, measure, One::new(simd, goal, found));
        } else {
            walk(simd, &tree.layout, measure, Many::new(simd, goal, found));
        }
    }))
}

fn by_metric<T: Real>(tree: &KdTree<T>, query: &[T], goal: &Goal<T>, found: &mut Found<T>) {
    let measure = ByMetric::new(&tree.space, query);
    dispatch!(tree.set, simd => kernel!(simd, {
        walk(simd, &tree.layout, measure, Many::new(simd, goal, found));
    }))
}

/// The work of the walk for any goal. It takes no time worth tuning, so one instruction set does.
pub(super) fn count<T: Real>(tree: &KdTree<T>, query: &[T], goal: &Goal<T>) -> Counts {
    let (simd, found, mut counts) = (baseline(), &mut Found::default(), Counts::default());
    let measure = Counted::new(&tree.space, query, &mut counts);
    walk(simd, &tree.layout, measure, Many::new(simd, goal, found));
    Counts { discarded: tree.layout.shape.rows as u64 - counts.distances, ..counts }
}

/// A node on the path from the root.
#[derive(Clone, Copy)]
struct Frame<L> {
    bounds: L,
    node: usize,
    /// The lanes not yet visited or discarded.
    pending: u32,
}

#[inline(always)]
fn walk<'f, S: Simd, T: Real>(
    simd: S,
    layout: &Layout<T>,
    mut measure: impl Measure<S, T>,
    mut collector: impl Collector<'f, S, T>,
) {
    let (shape, width) = (layout.shape, measure.width());
    let (values, rows, boxes) = (&*layout.values, &*layout.rows, &*layout.boxes);
    let bounds = measure.boxes(simd, &boxes[..width], collector.limit());
    let mut frame = Frame { bounds, node: 0, pending: u32::MAX };
    let (mut above, mut depth) = ([frame; MAX_LEVELS], 0);
    loop {
        let limit = T::Lanes::splat(simd, collector.limit());
        frame.pending &= bits(frame.bounds.le(limit));
        if frame.pending & bits(frame.bounds.eq(limit)) != 0 {
            // A box at exactly the limit can only win a tie, for which it needs a lower row.
            let lowest = u32x16::from_slice(simd, &layout.lowest_rows[frame.node]);
            let wins = lowest.simd_le(collector.last_row());
            let limit = T::Lanes::splat(simd, collector.limit());
            frame.pending &= bits(frame.bounds.lt(limit) | (frame.bounds.eq(limit) & wins));
        }
        if frame.pending == 0 {
            if depth == 0 {
                return collector.finish();
            }
            depth -= 1;
            frame = above[depth];
            continue;
        }
        let lane = if collector.narrows() {
            nearest_lane::<S, T>(simd, frame.bounds, frame.pending)
        } else {
            frame.pending.trailing_zeros() as usize
        };
        frame.pending ^= 1 << lane;
        let child = shape.first_child(frame.node) + lane;
        if child < shape.nodes {
            above[depth] = frame;
            depth += 1;
            let bounds = measure.boxes(simd, &boxes[child * width..][..width], collector.limit());
            frame = Frame { bounds, node: child, pending: u32::MAX };
        } else {
            let leaf = shape.leaf(child - shape.nodes);
            let ranks = measure.rows(simd, &values[leaf * width..][..width], collector.limit());
            collector.offer(ranks, &rows[leaf]);
        }
    }
}

/// The lane of `among` with about the smallest bound, and the first of equal ones.
#[inline(always)]
pub(super) fn nearest_lane<S: Simd, T: Real>(simd: S, bounds: T::Lanes<S>, among: u32) -> usize {
    const LANE_BITS: u32 = LANES as u32 - 1;
    let keys = (bounds.high_bits() & !LANE_BITS) | u32x16::from_fn(simd, |lane| lane as u32);
    let among = mask32x16::from_bitmask(simd, among.into());
    (among.select(keys, u32x16::splat(simd, u32::MAX)).reduce_min() & LANE_BITS) as usize
}
