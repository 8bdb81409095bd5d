//! Joins a tree with itself, leaf against leaf, to find each close pair of its rows once.
//!
//! ```text
//! for each leaf A:
//!     for each leaf B, from A on, whose box is within the radius of A's:
//!         for each row of A that is within the radius of B's box:
//!             pair it with the rows of B that are within the radius
//! ```
//!
//! A search from each row would descend 32 times for a leaf, and meet each pair from both sides.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Simd;
use knn_metric::Float;

use super::KdTree;
use super::kernels::{is_periodic_l2, may_wrap};
use super::layout::Layout;
use super::measure::{ByNorm, Measure};
use super::shape::{LEAF, MAX_LEVELS};
use crate::collect::Goal;
use crate::error::{Error, reserve};
use crate::parallel;
use crate::simd::{
    Column, Gaps, LANES, Lanes, PeriodicL2, Real, SquaredL2, VectorNorm, compress, dispatch_tuned,
    for_float, kernel, set_bits, window_mut,
};

/// Pairs are handed over once there are this many, while they are still in the cache.
const PIECE: usize = 1 << 14;
/// Joining one leaf with all its neighbours takes at least about this many steps.
const STEPS_PER_LEAF: usize = LEAF * LEAF;

/// Takes some pairs, each with its lower row first. An error ends the join.
type Take<'a> = dyn FnMut(Vec<[u32; 2]>) -> Result<(), Error> + 'a;

impl<T: Float> KdTree<T> {
    /// Each pair of rows within the goal's limit, with its lower row first, in pieces whose order does
    /// not depend on the threads. More than `most` pairs are an error.
    ///
    /// There is no result if the goal has a filter, or the metric is not Euclidean distance.
    pub fn close_pairs(
        &self,
        goal: &Goal<T>,
        most: usize,
    ) -> Option<Result<Vec<Vec<[u32; 2]>>, Error>> {
        type Join<T> = fn(&KdTree<T>, Range<usize>, &Goal<T>, &mut Take) -> Result<(), Error>;
        let is_plain = VectorNorm::of(&self.space) == Some(VectorNorm::SquaredL2);
        let is_served = (is_plain && self.set.is_tuned()) || is_periodic_l2(self.set, &self.space);
        if !is_served || goal.filter.is_some() {
            return None;
        }
        let total = AtomicUsize::new(0);
        let jobs = parallel::try_map_chunks(self.layout.shape.leaves, STEPS_PER_LEAF, &|leaves| {
            let mut pieces = Vec::new();
            for_float!(Join, join)(self, leaves, goal, &mut |piece| {
                let pairs = total.fetch_add(piece.len(), Relaxed) + piece.len();
                if pairs > most {
                    return Err(Error::ResultTooLarge(pairs as u64));
                }
                pieces.push(piece);
                if goal.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
            })?;
            Ok(pieces)
        });
        Some(jobs.map(|jobs| jobs.into_iter().flatten().collect()))
    }
}

/// Finds the pairs whose earlier row in the tree is in one of these leaves.
fn join<T: Real>(
    tree: &KdTree<T>,
    leaves: Range<usize>,
    goal: &Goal<T>,
    take: &mut Take,
) -> Result<(), Error> {
    let (layout, sides, limit) = (&tree.layout, tree.space.sides(), goal.limit);
    let mut found = Found::new();
    let (mut points, mut near) = (vec![T::ZERO; LEAF * layout.width], Vec::new());
    for leaf in leaves {
        for (axis, column) in columns(layout, &layout.values, leaf).iter().enumerate() {
            for (point, &value) in points.chunks_exact_mut(layout.width).zip(column.as_flattened())
            {
                point[axis] = value;
            }
        }
        let rows = LEAF.min(layout.shape.rows - leaf * LEAF);
        let mut own = points.chunks_exact(layout.width).take(rows);
        let wraps = !sides.is_empty() && own.any(|point| may_wrap(point, sides, limit));
        let job = Job { tree, leaf, points: &points, limit };
        match (wraps, layout.width) {
            (true, _) => job.run::<PeriodicL2, 0>(&mut near, &mut found, take)?,
            (false, 3) => job.run::<SquaredL2, 3>(&mut near, &mut found, take)?,
            (false, _) => job.run::<SquaredL2, 0>(&mut near, &mut found, take)?,
        }
        goal.advance(rows)?;
    }
    found.hand_over(take)
}

/// The columns of a leaf or of a node.
#[inline(always)]
fn columns<'c, T: Real>(layout: &Layout<T>, all: &'c [Column<T>], item: usize) -> &'c [Column<T>] {
    &all[item * layout.width..][..layout.width]
}

/// The join of one leaf with itself and with all later ones.
#[derive(Clone, Copy)]
struct Job<'j, T: Real> {
    tree: &'j KdTree<T>,
    leaf: usize,
    /// The leaf's rows, one after another.
    points: &'j [T],
    limit: T,
}

impl<T: Real> Job<'_, T> {
    /// `near` is working space. As in a search, a `WIDTH` of 0 stands for any.
    #[inline(never)]
    fn run<N: Gaps, const WIDTH: usize>(
        self,
        near: &mut Vec<usize>,
        found: &mut Found,
        take: &mut Take,
    ) -> Result<(), Error> {
        let Self { tree, leaf, points, .. } = self;
        dispatch_tuned!(tree.set, simd => kernel!(simd, {
            let (layout, shape) = (&tree.layout, tree.layout.shape);
            let width = if WIDTH == 0 { layout.width } else { WIDTH };
            let (values, boxes, rows) = (&*layout.values, &*layout.boxes, &*layout.rows);
            let (own, own_rows) = (&values[leaf * width..][..width], rows[leaf].as_flattened());
            let mut measure = ByNorm::<T, N>::new(&tree.space);
            let limit = T::Lanes::splat(simd, self.limit);
            for &child in self.near_slots(simd, &measure, near) {
                let (node, other) = (shape.parent(child), shape.leaf(child - shape.nodes));
                let its_box = (&boxes[node * width..][..width], child - shape.first_child(node));
                let mut lanes = 0;
                for half in 0..2 {
                    // A row is a box whose low and high sides are the same.
                    let bounds = measure.between_boxes(simd, its_box, |axis| [&own[axis][half]; 2]);
                    lanes |= bounds.le_bits(limit) << (half * LANES);
                }
                let columns = &values[other * width..][..width];
                for lane in set_bits(lanes) {
                    let point = &points[lane * width..][..width];
                    let [left, right] = measure.rows(simd, point, columns, self.limit);
                    let within = left.le_bits(limit) | right.le_bits(limit) << LANES;
                    let later = if other == leaf { u32::MAX << lane << 1 } else { u32::MAX };
                    found.push(simd, own_rows[lane], &rows[other], within & later);
                }
                if found.len >= PIECE {
                    found.hand_over(take)?;
                }
            }
            Ok(())
        }))
    }

    /// The slots, from the leaf's own on, whose boxes are within the limit of its box. It works down a
    /// level at a time, in `queue`.
    #[inline(always)]
    fn near_slots<'q, S: Simd, N: Gaps>(
        &self,
        simd: S,
        measure: &ByNorm<T, N>,
        queue: &'q mut Vec<usize>,
    ) -> &'q [usize] {
        let (layout, shape) = (&self.tree.layout, self.tree.layout.shape);
        // The leaf's slot, and then each of its ancestors.
        let mut path = [shape.nodes + shape.slot(self.leaf); MAX_LEVELS + 1];
        for height in 0..shape.levels as usize {
            path[height + 1] = shape.parent(path[height]);
        }
        let own_box =
            (columns(layout, &layout.boxes, path[1]), path[0] - shape.first_child(path[1]));
        queue.clear();
        queue.push(0);
        let mut level = 0..1;
        for &lowest in path[..shape.levels as usize].iter().rev() {
            for at in level.clone() {
                let (node, first) =
                    (columns(layout, &layout.boxes, queue[at]), shape.first_child(queue[at]));
                let bounds = measure.between_boxes(simd, own_box, |axis| node[axis].each_ref());
                let near = set_bits(bounds.le_bits(T::Lanes::splat(simd, self.limit)));
                queue.extend(near.map(|lane| first + lane).filter(|&child| child >= lowest));
            }
            level = level.end..queue.len();
        }
        &queue[level]
    }
}

/// The pairs that have not been handed over yet, as two columns.
struct Found {
    firsts: Vec<u32>,
    seconds: Vec<u32>,
    len: usize,
}

impl Found {
    fn new() -> Self {
        // Two leaves can add this many pairs to a piece that is nearly full.
        let room = PIECE + LEAF * LEAF;
        Self { firsts: vec![0; room], seconds: vec![0; room], len: 0 }
    }

    /// Pairs `first` with those of a leaf's `rows` whose bit is set in `mask`.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, first: u32, rows: &Column<u32>, mask: u32) {
        self.firsts[self.len..][..LEAF].fill(first);
        for (rows, mask) in rows.iter().zip([mask % (1 << LANES), mask >> LANES]) {
            compress(simd, rows, mask, window_mut(&mut self.seconds, self.len));
            self.len += mask.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn hand_over(&mut self, take: &mut Take) -> Result<(), Error> {
        let pairs = self.firsts[..std::mem::take(&mut self.len)].iter().zip(&self.seconds);
        let mut piece = Vec::new();
        reserve(&mut piece, pairs.len())?;
        piece.extend(pairs.map(|(&a, &b)| [a.min(b), a.max(b)]));
        take(piece)
    }
}
