//! Orders a batch by where its queries fall in the tree, so that each finds the cache warm.

use fearless_simd::Simd;

use super::KdTree;
use super::layout::Layout;
use super::measure::{ByNorm, Measure};
use super::walk::nearest_lane;
use crate::simd::{L1, Real, dispatch, kernel};

/// Queries that descend together, so that each one's wait hides behind the others' work.
const INTERLEAVED: usize = 64;

/// The queries' numbers, sorted by the node that each reaches this many levels below the root.
pub(super) fn order<T: Real>(tree: &KdTree<T>, queries: &[T], levels: u32) -> Vec<u32> {
    let (layout, shape) = (&tree.layout, &tree.layout.shape);
    let mut homes = vec![0; queries.len() / layout.width];
    dispatch!(tree.set, simd => kernel!(simd, descend(simd, layout, queries, levels, &mut homes)));

    let first = shape.first_of_level(levels);
    let mut starts = vec![0_u32; shape.first_of_level(levels + 1) - first];
    homes.iter().for_each(|&home| starts[home as usize - first] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut order = vec![0; homes.len()];
    for (query, &home) in (0..).zip(&homes) {
        let start = &mut starts[home as usize - first];
        order[*start as usize] = query;
        *start += 1;
    }
    order
}

/// Any norm finds the box that holds a query, and the order never changes an answer.
#[inline(always)]
fn descend<S: Simd, T: Real>(
    simd: S,
    layout: &Layout<T>,
    queries: &[T],
    levels: u32,
    homes: &mut [u32],
) {
    let (shape, width, boxes) = (layout.shape, layout.width, &*layout.boxes);
    for (homes, queries) in homes.chunks_mut(INTERLEAVED).zip(queries.chunks(INTERLEAVED * width)) {
        for _ in 0..levels {
            for (home, query) in homes.iter_mut().zip(queries.chunks_exact(width)) {
                let node = &boxes[*home as usize * width..][..query.len()];
                let bounds = ByNorm::<T, L1>::new(query).boxes(simd, node, T::MAX);
                let lane = nearest_lane::<S, T>(simd, bounds, u32::MAX);
                *home = (shape.first_child(*home as usize) + lane) as u32;
            }
        }
    }
}
