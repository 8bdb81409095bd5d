use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use knn_metric::{Buffer, Float};

use super::positions::Positions;
use super::shape::{LEAF, Shape};
use crate::collect::NO_ROW;
use crate::error::Error;
use crate::parallel;
use crate::simd::{Column, LANES, Lanes, Real, kernel};

/// A tree's arrays. Leaves and nodes alike are stored axis by axis, with one row or box in a lane:
///
/// ```text
/// leaf   x0 .. x31                  | y0 .. y31                  | ..
/// node   low x0 .. x15, high x0 .. x15 | low y0 .. y15, high y0 .. y15 | ..
/// ```
///
/// A lane without a row holds infinity, and one without a box the sides infinity and minus
/// infinity. Either is infinitely far from every query.
#[derive(Clone, Debug)]
pub(super) struct Layout<T: Float> {
    pub shape: Shape,
    pub width: usize,
    pub values: Buffer<Column<T>>,
    /// The row in each lane of each leaf.
    pub rows: Buffer<Column<u32>>,
    /// The smallest box around the rows of each child of each node.
    pub boxes: Buffer<Column<T>>,
    /// The lowest row in each child of each node, by which ties are discarded.
    pub lowest_rows: Buffer<[u32; LANES]>,
    positions: Positions,
}

impl<T: Real> Layout<T> {
    /// Derives the nodes from the leaves, level by level from the bottom.
    pub fn from_leaves<S: Simd>(
        simd: S,
        shape: Shape,
        width: usize,
        values: Buffer<Column<T>>,
        rows: Buffer<Column<u32>>,
    ) -> Result<Self, Error> {
        let mut boxes = Buffer::zeroed(shape.nodes * width)?;
        let mut lowest_rows = Buffer::zeroed(shape.nodes)?;
        let job = parallel::chunk_len(2 * LANES * width);
        for level in (0..shape.levels).rev() {
            let (first, end) = (shape.first_of_level(level), shape.first_of_level(level + 1));
            let (boxes, boxes_below) = boxes[first * width..].split_at_mut((end - first) * width);
            let (lowest, lowest_below) = lowest_rows[first..].split_at_mut(end - first);
            let jobs = boxes.chunks_mut(job * width).zip(lowest.chunks_mut(job));
            let mut jobs: Vec<_> = jobs.zip((first..).step_by(job)).collect();
            parallel::for_each(&mut jobs, &|((boxes, lowest), first)| {
                kernel!(simd, {
                    let nodes = boxes.chunks_mut(width).zip(lowest.iter_mut());
                    for (node, (sides, lowest)) in (*first..).zip(nodes) {
                        sides.fill([[T::INFINITY; LANES], [-T::INFINITY; LANES]]);
                        *lowest = [NO_ROW; LANES];
                        for (lane, lowest) in
                            lowest.iter_mut().enumerate().take(shape.children(node))
                        {
                            let child = shape.first_child(node) + lane - end;
                            let leaf = shape.leaf(child);
                            if end < shape.nodes {
                                let below = &boxes_below[child * width..][..width];
                                *lowest = least_row(simd, &lowest_below[child]);
                                around_boxes(simd, below, sides, lane);
                            } else if leaf < shape.leaf(child + 1) {
                                let [left, right] = &rows[leaf];
                                *lowest = least_row(simd, left).min(least_row(simd, right));
                                around_rows(simd, &values[leaf * width..][..width], sides, lane);
                            }
                        }
                    }
                })
            });
        }
        Ok(Self { shape, width, values, rows, boxes, lowest_rows, positions: Positions::default() })
    }
}

impl<T: Float> Layout<T> {
    /// The row at each position, leaf after leaf.
    pub fn order(&self) -> &[u32] {
        &self.rows.as_flattened().as_flattened()[..self.shape.rows]
    }

    /// Copies these rows' points into `out`, one after another.
    pub fn copy_rows(&self, rows: Range<usize>, out: &mut [T]) {
        let (values, width) = (&*self.values, self.width);
        self.positions.for_each(self.order(), rows, |offset, position| {
            let leaf = &values[position / LEAF * width..][..width];
            for (value, column) in out[offset * width..].iter_mut().zip(leaf) {
                *value = column.as_flattened()[position % LEAF];
            }
        });
    }

    pub fn memory(&self) -> usize {
        let leaves = size_of_val(&*self.values) + size_of_val(&*self.rows);
        leaves + size_of_val(&*self.boxes) + size_of_val(&*self.lowest_rows)
    }
}

#[inline(always)]
fn least_row<S: Simd>(simd: S, rows: &[u32; LANES]) -> u32 {
    u32x16::from_slice(simd, rows).reduce_min()
}

/// Sets the box in `lane` of `sides` around a node's boxes.
#[inline(always)]
fn around_boxes<S: Simd, T: Real>(
    simd: S,
    node: &[Column<T>],
    sides: &mut [Column<T>],
    lane: usize,
) {
    for ([lows, highs], [low, high]) in node.iter().zip(sides) {
        low[lane] = T::Lanes::load(simd, lows).least();
        high[lane] = T::Lanes::load(simd, highs).greatest();
    }
}

/// Sets the box in `lane` of `sides` around a leaf's rows.
#[inline(always)]
fn around_rows<S: Simd, T: Real>(
    simd: S,
    leaf: &[Column<T>],
    sides: &mut [Column<T>],
    lane: usize,
) {
    let (nothing, lowest) =
        (T::Lanes::splat(simd, T::INFINITY), T::Lanes::splat(simd, -T::INFINITY));
    for ([left, right], [low, high]) in leaf.iter().zip(sides) {
        let (left, right) = (T::Lanes::load(simd, left), T::Lanes::load(simd, right));
        low[lane] = left.min(right).least();
        high[lane] =
            left.or(left.lt(nothing), lowest).max(right.or(right.lt(nothing), lowest)).greatest();
    }
}
