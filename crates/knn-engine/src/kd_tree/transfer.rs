//! Copies a tree's points out in the order of its leaves, and makes the same tree of them again.
//! That order and the points are all that a saved tree needs, because the boxes follow from them.

use knn_metric::space::Space;
use knn_metric::{Buffer, Error as MetricError, Float, Points};

use super::KdTree;
use super::layout::Layout;
use super::shape::{LEAF, Shape};
use crate::collect::NO_ROW;
use crate::error::Error;
use crate::parallel;
use crate::simd::{Column, InstructionSet, LANES, Real, dispatch, for_float};

/// Points pass through a block of about this many bytes, which stays in the cache.
const BLOCK_BYTES: usize = 1 << 17;

impl<T: Float> KdTree<T> {
    /// The row at each position, leaf after leaf.
    pub fn order(&self) -> &[u32] {
        self.layout.order()
    }

    /// Gives `write` the points in that [order](Self::order), a block at a time.
    pub fn write_leaves<E: From<MetricError>>(
        &self,
        mut write: impl FnMut(&[T]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Layout { shape, width, values, .. } = &self.layout;
        let (mut block, mut left) = (block::<T>(*width)?, shape.rows * width);
        for leaves in values.chunks(block.len() / LEAF) {
            for (leaf, points) in leaves.chunks(*width).zip(block.chunks_mut(LEAF * width)) {
                for (axis, column) in leaf.iter().enumerate() {
                    let positions = points[axis..].iter_mut().step_by(*width);
                    positions.zip(column.as_flattened()).for_each(|(to, &value)| *to = value);
                }
            }
            let len = left.min(block.len());
            write(&block[..len])?;
            left -= len;
        }
        Ok(())
    }

    /// The first node that has a halving whose first half lies below its second on no axis. Only a
    /// tree of damaged [`Leaves`] has one.
    pub fn misplaced_node(&self) -> Option<usize> {
        self.layout.boxes.chunks_exact(self.layout.width).position(|node| !is_halved(node))
    }
}

/// Points that have been read in the order of a tree's leaves.
pub struct Leaves<T: Float> {
    space: Space<T>,
    shape: Shape,
    values: Buffer<Column<T>>,
    /// Whether the points are within the space's range. The error waits, so that the caller can first
    /// report that its source is damaged.
    range: Result<(), MetricError>,
}

impl<T: Float> Leaves<T> {
    /// Has `read` fill one block after another with the points of this many `rows`.
    pub fn read<E: From<MetricError>>(
        space: Space<T>,
        rows: usize,
        mut read: impl FnMut(&mut [T]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let (shape, width) = (Shape::new(rows), space.width());
        let mut values = Buffer::<Column<T>>::zeroed(shape.leaves * width)?;
        let (mut block, mut next, mut range) = (block::<T>(width)?, block::<T>(width)?, Ok(()));
        let step = block.len() / width;
        let values_from = |first: usize| rows.saturating_sub(first).min(step) * width;
        read(&mut block[..values_from(0)])?;
        for (first, leaves) in (0..).step_by(step).zip(values.chunks_mut(step / LEAF * width)) {
            // One block is checked and put in place while the next is read.
            let arrange = || {
                let (points, padding) = block.split_at_mut(values_from(first));
                let checked = space.check_entered(points, first);
                padding.fill(T::INFINITY);
                match width {
                    2 => transpose(&block, leaves, 2),
                    3 => transpose(&block, leaves, 3),
                    _ => transpose(&block, leaves, width),
                }
                checked
            };
            // Narrow points stay on this thread, which leaves another free to check the rows' order.
            let steps = if width > 4 { BLOCK_BYTES } else { 0 };
            let read_next = || read(&mut next[..values_from(first + step)]);
            let (was_read, checked) = parallel::beside(steps, read_next, arrange);
            was_read?;
            range = range.and(checked);
            std::mem::swap(&mut block, &mut next);
        }
        Ok(Self { space, shape, values, range })
    }

    /// The tree whose leaves these are, where `order` has the row at each position.
    pub fn into_tree(self, order: &[u32]) -> Result<KdTree<T>, Error> {
        type Assemble<T> = fn(Leaves<T>, &[u32]) -> Result<KdTree<T>, Error>;
        for_float!(Assemble, assemble)(self, order)
    }
}

/// Room for the points of some whole leaves.
fn block<T: Float>(width: usize) -> Result<Buffer<T>, MetricError> {
    Buffer::zeroed((BLOCK_BYTES / size_of::<T>()).next_multiple_of(LEAF * width))
}

fn assemble<T: Real>(leaves: Leaves<T>, order: &[u32]) -> Result<KdTree<T>, Error> {
    let Leaves { space, shape, values, range } = leaves;
    range?;
    let mut rows = Buffer::<Column<u32>>::zeroed(shape.leaves)?;
    let (filled, padding) = rows.as_flattened_mut().as_flattened_mut().split_at_mut(order.len());
    filled.copy_from_slice(order);
    padding.fill(NO_ROW);

    let (width, set) = (space.width(), InstructionSet::default());
    let layout = dispatch!(set, simd => Layout::from_leaves(simd, shape, width, values, rows))?;
    if !order.is_empty() {
        space.check_extent(&corners(&layout.boxes[..width])?)?;
    }
    Ok(KdTree::from_layout(space, set, layout))
}

/// Inlined, so that a constant `width` turns into vector shuffles.
#[inline(always)]
fn transpose<T: Float>(points: &[T], leaves: &mut [Column<T>], width: usize) {
    for (points, leaf) in points.chunks_exact(LEAF * width).zip(leaves.chunks_exact_mut(width)) {
        for (axis, column) in leaf.iter_mut().enumerate() {
            for (lane, value) in column.as_flattened_mut().iter_mut().enumerate() {
                *value = points[lane * width + axis];
            }
        }
    }
}

/// Whether each halving of a node has an axis on which its first half lies wholly below its second.
fn is_halved<T: Float>(node: &[Column<T>]) -> bool {
    // A node's 15 halvings are numbered as in a binary heap, from 1, and its 16 children follow.
    // Bit h is set once some axis separates the two sides of halving h.
    let mut separated = 1_u32;
    for [lows, highs] in node {
        let mut sides = [(T::ZERO, T::ZERO); 2 * LANES];
        (0..LANES).for_each(|lane| sides[LANES + lane] = (lows[lane], highs[lane]));
        for halving in (1..LANES).rev() {
            let (first, second) = (sides[2 * halving], sides[2 * halving + 1]);
            separated |= u32::from(first.1 <= second.0) << halving;
            sides[halving] = around(first, second);
        }
    }
    separated.count_ones() as usize == LANES
}

/// The lowest and the highest corner of the box around a node.
fn corners<T: Float>(node: &[Column<T>]) -> Result<Points<T>, MetricError> {
    let side = |[lows, highs]: &Column<T>| (*lows).into_iter().zip(*highs).reduce(around);
    let (low, high): (Vec<T>, Vec<T>) = node.iter().filter_map(side).unzip();
    Points::from_rows(&[low, high])
}

fn around<T: Float>(a: (T, T), b: (T, T)) -> (T, T) {
    (a.0.lesser(b.0), a.1.greater(b.1))
}
