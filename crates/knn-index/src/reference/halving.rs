//! What the two metric trees share: their shape, and the triangle inequality after rounding.
//!
//! A node is a run of leaves, which is halved until single leaves are left. Every leaf but the last
//! is full. A node is numbered by where it is halved: node i parts leaf i from leaf i + 1.

use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points, Rounding};

use super::entries;
use super::entries::Entry;
use super::leaf::LEAF;

/// The number and the halves of a node of two or more leaves.
#[inline]
pub(super) fn halve(leaves: &Range<usize>) -> (usize, [Range<usize>; 2]) {
    let middle = leaves.start + leaves.len() / 2;
    (middle - 1, [leaves.start..middle, middle..leaves.end])
}

/// The halves of every node, by its number.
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

/// Orders the rows so that each node's lower keys are in its first half. Also gives what `key`
/// returned for each node.
pub(super) fn order<T: Float>(points: &Points<T>, key: &Key<T>) -> (Vec<Entry<T>>, Vec<u32>) {
    fn divide<T: Float>(entries: &mut [Entry<T>], pivots: &mut [u32], key: &Key<T>) {
        if pivots.is_empty() {
            return;
        }
        let (rows, node) = (entries.len(), halve(&(0..pivots.len() + 1)).0);
        pivots[node] = key(entries);
        entries::select(entries, (node + 1) * LEAF);
        let (first, second) = entries.split_at_mut((node + 1) * LEAF);
        let (before, after) = pivots.split_at_mut(node);
        entries::both(rows, || divide(first, before, key), || divide(second, &mut after[1..], key));
    }
    let mut entries = entries::all(points);
    let mut pivots = vec![0; points.len().div_ceil(LEAF).saturating_sub(1)];
    divide(&mut entries, &mut pivots, key);
    (entries, pivots)
}

/// A row that is far from `from`: the farthest of a sample. More rows would favour outliers.
pub(super) fn far_row<T: Float>(
    space: &Space<T>,
    points: &Points<T>,
    entries: &[Entry<T>],
    from: u32,
) -> u32 {
    const SAMPLE: usize = 32;
    let sample =
        entries.iter().step_by(entries.len().div_ceil(SAMPLE).max(4)).map(|entry| entry.row);
    let distance = |row: u32| {
        space.reduced_distance(points.row(from as usize), points.row(row as usize)).bits()
    };
    sample.max_by_key(|&row| distance(row)).unwrap_or(from)
}

/// The triangle inequality, for distances that are computed and so break it slightly.
///
/// It holds of ideal distances. So each computed distance is first widened to a bound on its ideal
/// one, and the difference of two such bounds is narrowed to one on a computed distance again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Triangle(pub Rounding);

impl Triangle {
    /// A lower bound on the ideal distance between two points at this reduced distance.
    #[inline]
    pub fn at_least<T: Float>(self, space: &Space<T>, distance: T) -> f64 {
        self.0.below(space.entered_distance(distance).to_f64())
    }

    /// An upper bound on the ideal distance between two points at this reduced distance. `T::MAX` also
    /// stands for larger values, and no [`at_least`](Self::at_least) exceeds its bound.
    #[inline]
    pub fn at_most<T: Float>(self, space: &Space<T>, distance: T) -> f64 {
        self.0.above(space.entered_distance(distance).to_f64())
    }

    /// A lower bound on the computed [distance](Space::entered_distance) to a row whose ideal distance
    /// is at least `gap`.
    #[inline]
    pub fn bound(self, gap: f64) -> f64 {
        self.0.below(gap)
    }
}

/// Whether rows with this [`Triangle::bound`] must lie beyond the reduced distance `limit`.
/// The comparison is strict, so ties are kept.
#[inline]
pub(super) fn is_beyond<T: Float>(space: &Space<T>, bound: f64, limit: T) -> bool {
    bound > space.entered_distance(limit).to_f64()
}
