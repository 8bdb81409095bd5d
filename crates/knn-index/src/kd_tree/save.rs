//! A tree in a file: the leaf size, the rows in leaf order, and their points. The rest is derived.

use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};

use super::KdTree;
use super::layout::Layout;
use super::shape::{LEAF, Shape};
use crate::file::{FileError, Source, Writer, check_permutation};
use crate::parallel;
use crate::simd::{Column, InstructionSet, LANES, Real, dispatch, for_float};
use crate::structure::collect::NO_ROW;

/// Points pass through a block of about this many bytes, which stays in the cache.
const BLOCK_BYTES: usize = 1 << 17;

type Read<T> = fn(&mut Source, Space<T>, usize) -> Result<KdTree<T>, FileError>;

impl<T: Float> KdTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        let Layout { shape, width, values, .. } = &self.layout;
        out.value(&(LEAF as u32))?;
        out.array(self.layout.order())?;
        let mut left = shape.rows * width;
        out.section(left * size_of::<T>(), |out| {
            let mut block = block::<T>(*width)?;
            for leaves in values.chunks(block.len() / LEAF) {
                for (leaf, points) in leaves.chunks(*width).zip(block.chunks_mut(LEAF * width)) {
                    for (axis, column) in leaf.iter().enumerate() {
                        let places = points[axis..].iter_mut().step_by(*width);
                        places.zip(column.as_flattened()).for_each(|(to, &value)| *to = value);
                    }
                }
                let len = left.min(block.len());
                out.put(&block[..len])?;
                left -= len;
            }
            Ok(())
        })
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        rows: usize,
    ) -> Result<Self, FileError> {
        for_float!(Read, read)(source, space, rows)
    }
}

/// Room for the points of some whole leaves.
fn block<T: Float>(width: usize) -> Result<Buffer<T>, FileError> {
    Ok(Buffer::zeroed((BLOCK_BYTES / size_of::<T>()).next_multiple_of(LEAF * width))?)
}

fn read<T: Real>(source: &mut Source, space: Space<T>, len: usize) -> Result<KdTree<T>, FileError> {
    let (shape, width, set) = (Shape::new(len), space.width(), InstructionSet::default());
    source.leaf_size(LEAF)?;
    source.begin::<u32>(len as u64)?;
    let mut rows = Buffer::<Column<u32>>::zeroed(shape.leaves)?;
    let (order, padding) = rows.as_flattened_mut().as_flattened_mut().split_at_mut(len);
    source.fill(order)?;
    source.end()?;
    padding.fill(NO_ROW);
    let (values, permutation) =
        parallel::beside(|| read_leaves(source, &space, shape), || check_permutation(order));
    let (values, ()) = (values?, permutation?);

    let layout = dispatch!(set, simd => Layout::from_leaves(simd, shape, width, values, rows))?;
    check_halvings(&layout.boxes, width)?;
    if len > 0 {
        space.check_extent(&corners(&layout.boxes[..width])?)?;
    }
    Ok(KdTree::from_layout(space, set, |_| Ok(layout))?)
}

fn read_leaves<T: Float>(
    source: &mut Source,
    space: &Space<T>,
    shape: Shape,
) -> Result<Buffer<Column<T>>, FileError> {
    let width = space.width();
    source.begin::<T>((shape.rows as u64).saturating_mul(width as u64))?;
    let mut values = Buffer::<Column<T>>::zeroed(shape.leaves * width)?;
    let (mut block, mut next, mut range) = (block::<T>(width)?, block::<T>(width)?, Ok(()));
    let (step, len) = (block.len() / width, |first: usize| shape.rows.saturating_sub(first));
    source.fill(&mut block[..len(0).min(step) * width])?;
    for (first, leaves) in (0..).step_by(step).zip(values.chunks_mut(step / LEAF * width)) {
        // One block is checked and put in place while the next is read.
        let mut place = || {
            let (points, padding) = block.split_at_mut(len(first).min(step) * width);
            let checked = space.check_entered(points, first);
            padding.fill(T::INFINITY);
            match width {
                2 => transpose(&block, leaves, 2),
                3 => transpose(&block, leaves, 3),
                _ => transpose(&block, leaves, width),
            }
            checked
        };
        let mut read = || source.fill(&mut next[..len(first + step).min(step) * width]);
        // Narrow points stay on this thread, since the other is busy checking the rows' order.
        let (read, checked) =
            if width > 4 { parallel::beside(read, place) } else { (read(), place()) };
        range = read.map(|()| range.and(checked))?;
        std::mem::swap(&mut block, &mut next);
    }
    source.end()?;
    Ok(range.map(|()| values)?)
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

/// Checks that each halving has an axis on which its first half lies wholly below its second.
fn check_halvings<T: Float>(boxes: &[Column<T>], width: usize) -> Result<(), FileError> {
    for (number, node) in boxes.chunks_exact(width).enumerate() {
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
        if separated.count_ones() as usize != LANES {
            return Err(FileError::wrong_side(number));
        }
    }
    Ok(())
}

/// The lowest and the highest corner of the box around a node.
fn corners<T: Float>(node: &[Column<T>]) -> Result<Points<T>, FileError> {
    let side = |[lows, highs]: &Column<T>| (*lows).into_iter().zip(*highs).reduce(around);
    let (low, high): (Vec<T>, Vec<T>) = node.iter().filter_map(side).unzip();
    Ok(Points::from_rows(&[low, high])?)
}

fn around<T: Float>(a: (T, T), b: (T, T)) -> (T, T) {
    (a.0.lesser(b.0), a.1.greater(b.1))
}
