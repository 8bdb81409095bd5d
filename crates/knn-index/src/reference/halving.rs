//! The shape that the ball tree and the vantage-point tree share.
//!
//! A node is a run of leaves, which is halved until single leaves are left. Every leaf but the last
//! is full. A node is numbered by where it is halved: node i parts leaf i from leaf i + 1.

use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use super::entries::Entry;
use super::{Calls, entries};

/// The number and the halves of a node of two or more leaves.
#[inline]
pub(super) fn halve(leaves: &Range<usize>) -> (usize, [Range<usize>; 2]) {
    let middle = leaves.start + leaves.len() / 2;
    (middle - 1, [leaves.start..middle, middle..leaves.end])
}

/// The halves of every node, by its number.
#[cfg(feature = "serde")]
pub(super) fn nodes(leaves: usize) -> Vec<[Range<usize>; 2]> {
    let (mut nodes, mut pending) = (vec![[0..0, 0..0]; leaves.saturating_sub(1)], Vec::new());
    pending.push(0..leaves);
    while let Some(leaves) = pending.pop() {
        if leaves.len() > 1 {
            let (node, halves) = halve(&leaves);
            pending.extend(halves.clone());
            nodes[node] = halves;
        }
    }
    nodes
}

/// Sets the keys of a node's rows, and returns the row that they were measured from.
type Key<'a, T> = dyn Fn(&mut [Entry<T>]) -> u32 + Sync + 'a;

/// How a node's rows were halved.
#[derive(Clone, Copy, Default)]
pub(super) struct Halved<T> {
    /// The row that their keys were measured from.
    pub pivot: u32,
    /// The least and the greatest key in each half.
    pub keys: [(T, T); 2],
}

/// Orders the rows so that each node's lower keys are in its first half.
pub(super) fn order<T: Float>(
    points: &Points<T>,
    leaf_size: usize,
    key: &Key<T>,
) -> (Vec<Entry<T>>, Vec<Halved<T>>) {
    let mut entries = entries::all(points);
    let mut nodes = vec![Halved::default(); points.len().div_ceil(leaf_size).saturating_sub(1)];
    divide(&mut entries, &mut nodes, leaf_size, key);
    (entries, nodes)
}

fn divide<T: Float>(
    entries: &mut [Entry<T>],
    nodes: &mut [Halved<T>],
    leaf_size: usize,
    key: &Key<T>,
) {
    if nodes.is_empty() {
        return;
    }
    let (rows, node) = (entries.len(), halve(&(0..nodes.len() + 1)).0);
    let (pivot, middle) = (key(entries), (node + 1) * leaf_size);
    entries::select(entries, middle);
    let (first, second) = entries.split_at_mut(middle);
    nodes[node] = Halved { pivot, keys: [entries::key_range(first), entries::key_range(second)] };
    let (before, after) = nodes.split_at_mut(node);
    entries::both(
        rows,
        || divide(first, before, leaf_size, key),
        || divide(second, &mut after[1..], leaf_size, key),
    );
}

/// A row that is far from `from`: the farthest of a sample. More rows would favour outliers.
pub(super) fn far_row<T: Float>(
    space: &Space<T>,
    points: &Points<T>,
    entries: &[Entry<T>],
    from: u32,
    calls: &Calls,
) -> u32 {
    const SAMPLE: usize = 32;
    let sample =
        entries.iter().step_by(entries.len().div_ceil(SAMPLE).max(4)).map(|entry| entry.row);
    calls.add(sample.len());
    let distance = |row: u32| {
        space.reduced_distance(points.row(from as usize), points.row(row as usize)).bits()
    };
    sample.max_by_key(|&row| distance(row)).unwrap_or(from)
}
