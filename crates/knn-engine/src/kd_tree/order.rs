//! Orders a batch by where its queries fall in the tree, so that each finds the cache warm.

use fearless_simd::Simd;

use super::KdTree;
use super::measure::{ByNorm, Measure};
use super::walk::take_nearest;
use crate::counting_sort::counting_sort;
use crate::simd::{L1, Real, dispatch, kernel};

/// Queries that descend together, so that each one's wait hides behind the others' work.
const INTERLEAVED: usize = 64;

/// A tree of fewer bytes stays in the cache, whatever the order of the queries.
const CACHED_BYTES: usize = 1 << 20;

/// The queries' numbers, sorted by the node that each falls in. More queries are sorted on a deeper
/// level: the deepest that has fewer nodes above it than there are queries.
pub(super) fn order<T: Real>(tree: &KdTree<T>, queries: &[T]) -> Vec<u32> {
    let (layout, shape) = (&tree.layout, &tree.layout.shape);
    let count = queries.len() / layout.width;
    let useful =
        |&levels: &u32| layout.memory() > CACHED_BYTES && shape.first_of_level(levels) < count;
    let Some(levels) = (1..shape.levels).take_while(useful).last() else {
        return (0..count as u32).collect();
    };
    let mut homes = vec![0; count];
    dispatch!(tree.set, simd => kernel!(simd, descend(simd, tree, queries, levels, &mut homes)));

    let first = shape.first_of_level(levels);
    let keyed =
        homes.iter().enumerate().map(|(query, &home)| (home as usize - first, query as u32));
    counting_sort(keyed, shape.first_of_level(levels + 1) - first).0
}

/// Moves each query's node in `homes` down by `levels`. It uses Manhattan distance whatever the
/// metric, since any norm finds the box that holds a query, and the order never changes an answer.
#[inline(always)]
fn descend<S: Simd, T: Real>(
    simd: S,
    tree: &KdTree<T>,
    queries: &[T],
    levels: u32,
    homes: &mut [u32],
) {
    let (shape, width, boxes) = (tree.layout.shape, tree.layout.width, &*tree.layout.boxes);
    for (homes, queries) in homes.chunks_mut(INTERLEAVED).zip(queries.chunks(INTERLEAVED * width)) {
        for _ in 0..levels {
            for (home, query) in homes.iter_mut().zip(queries.chunks_exact(width)) {
                let node = &boxes[*home as usize * width..][..query.len()];
                let bounds = ByNorm::<T, L1>::new(&tree.space).boxes(simd, query, node, T::MAX);
                let (lane, _) = take_nearest::<S, T>(simd, bounds, u32::MAX);
                *home = (shape.first_child(*home as usize) + lane) as u32;
            }
        }
    }
}
