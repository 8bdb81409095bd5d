//! Sorts points into leaves by halving them at the median of their widest side.
//!
//! A subtree's rows are stored column by column in the stretch of memory that its leaves will
//! fill. Each halving moves them into the same stretch of a second buffer, as two such subtrees, so
//! every pass is sequential and the last one leaves finished leaves.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::{Buffer, Points};

use super::layout::Layout;
use super::shape::{LEAF, Shape};
use crate::collect::NO_ROW;
use crate::error::Error;
use crate::simd::select::value_at;
use crate::simd::{InstructionSet, LANES, Lanes, Real, bits, dispatch, kernel, window_mut};
use crate::{parallel, simd};

/// The widest side is judged from this many groups of rows at most.
const SAMPLED_GROUPS: usize = 32;

pub(super) fn build<T: Real>(
    set: InstructionSet,
    points: &Points<T>,
    caps: &[T],
) -> Result<Layout<T>, Error> {
    let (shape, width) = (Shape::new(points.len()), points.dimension());
    let (mut values, mut rows) =
        (Buffer::zeroed(shape.leaves * width)?, Buffer::zeroed(shape.leaves)?);
    let whole = Subtree {
        values: bytemuck::cast_slice_mut(&mut values),
        rows: bytemuck::cast_slice_mut(&mut rows),
    };
    let slots = 0..1 << shape.depth;
    if !points.is_empty() {
        let mut spare_values = Buffer::zeroed(shape.leaves * LEAF * width)?;
        let mut spare_rows = Buffer::zeroed(shape.leaves * LEAF)?;
        let spare = Subtree { values: &mut spare_values, rows: &mut spare_rows };
        let [mut from, to] = whole.with_spare(spare, &slots);
        transpose(points, &mut from);
        dispatch!(set, simd => divide(simd, &shape, caps, slots, from, to, &mut Vec::new()));
    }
    dispatch!(set, simd => Layout::from_leaves(simd, shape, width, values, rows))
}

/// A subtree's columns, one after another, and its row numbers. The last leaf is filled up with
/// rows at infinity, which every halving leaves at the end.
struct Subtree<'a, T> {
    values: &'a mut [T],
    rows: &'a mut [u32],
}

impl<T> Subtree<'_, T> {
    /// The two buffers for [`divide`], in the order that makes the leaves of `slots` end up in this one.
    fn with_spare(self, spare: Self, slots: &Range<usize>) -> [Self; 2] {
        if slots.len().ilog2() % 2 == 1 { [spare, self] } else { [self, spare] }
    }

    fn split(self, rows: usize, width: usize) -> (Self, Self) {
        let (values, rows) = (self.values.split_at_mut(rows * width), self.rows.split_at_mut(rows));
        (Self { values: values.0, rows: rows.0 }, Self { values: values.1, rows: rows.1 })
    }
}

/// Copies the points into `to` column by column, and numbers their rows.
fn transpose<T: Real>(points: &Points<T>, to: &mut Subtree<T>) {
    /// Rows that stay in the cache while each of their columns is copied.
    const BLOCK: usize = 128;
    let (len, width) = (points.len(), points.dimension());
    let part = len.div_ceil(parallel::threads()).max(parallel::chunk_len(width));
    let mut jobs: Vec<_> = (0..len).step_by(part).map(|first| (first, Vec::new())).collect();
    for column in to.values.chunks_exact_mut(to.rows.len()) {
        column[len..].fill(T::INFINITY);
        for ((_, pieces), piece) in jobs.iter_mut().zip(column[..len].chunks_mut(part)) {
            pieces.push(piece);
        }
    }
    to.rows[len..].fill(NO_ROW);
    let mut jobs: Vec<_> = jobs.into_iter().zip(to.rows[..len].chunks_mut(part)).collect();
    parallel::for_each(&mut jobs, &|((first, pieces), rows)| {
        rows.iter_mut().zip(*first as u32..).for_each(|(row, number)| *row = number);
        let source = &points.as_slice()[*first * width..][..rows.len() * width];
        for (start, block) in (0..).step_by(BLOCK).zip(source.chunks(BLOCK * width)) {
            for (axis, piece) in pieces.iter_mut().enumerate() {
                for (value, row) in piece[start..].iter_mut().zip(block.chunks_exact(width)) {
                    *value = row[axis];
                }
            }
        }
    });
}

/// Recursively halves the rows of `from` into the leaves of `slots`. The two buffers swap roles at
/// each level, so the leaves end up in `from` after an even number of halvings.
fn divide<S: Simd, T: Real>(
    simd: S,
    shape: &Shape,
    caps: &[T],
    slots: Range<usize>,
    from: Subtree<T>,
    mut to: Subtree<T>,
    sides: &mut Vec<u16>,
) {
    if from.rows.len() == LEAF {
        to.values.copy_from_slice(from.values);
        return to.rows.copy_from_slice(from.rows);
    }
    let (middle, left) = shape.halve(&slots);
    let (size, width) = (from.values.len(), from.values.len() / from.rows.len());
    kernel!(simd, halve(simd, caps, &from, &mut to, left, sides));
    if slots.len() == 2 {
        return;
    }
    let (from, to) = (to.split(left, width), from.split(left, width));
    let first = |sides: &mut _| divide(simd, shape, caps, slots.start..middle, from.0, to.0, sides);
    let second = |sides: &mut _| divide(simd, shape, caps, middle..slots.end, from.1, to.1, sides);
    if parallel::is_worth_sharing(size) {
        parallel::join(size, || first(sides), || second(&mut Vec::new()));
    } else {
        first(sides);
        second(sides);
    }
}

/// Moves the `left` lowest rows along the widest side, and then the others, into `to`. Both parts
/// keep their order, so of equal points the lower rows go left, where a search meets them first.
#[inline(always)]
fn halve<S: Simd, T: Real>(
    simd: S,
    caps: &[T],
    from: &Subtree<T>,
    to: &mut Subtree<T>,
    left: usize,
    sides: &mut Vec<u16>,
) {
    let len = from.rows.len();
    let width = from.values.len() / len;
    let keys = &from.values[widest_axis(simd, caps, from) * len..][..len];
    choose_sides(simd, keys, left, to.values, sides);

    let (lefts, rights) = to.values.split_at_mut(left * width);
    for axis in 0..width {
        let parts = [&mut lefts[axis * left..], &mut rights[axis * (len - left)..]];
        partition(
            &from.values[axis * len..][..len],
            sides,
            parts,
            #[inline(always)]
            |values, mask, out| T::compress(simd, values, mask, out),
        );
    }
    partition(
        from.rows,
        sides,
        to.rows.split_at_mut(left).into(),
        #[inline(always)]
        |rows, mask, out| simd::compress(simd, rows, mask, out),
    );
}

/// Sets a bit in `sides` for each of the `left` rows with the lowest keys: those below the median, and
/// then as many of those at the median as are still missing.
#[inline(always)]
fn choose_sides<S: Simd, T: Real>(
    simd: S,
    keys: &[T],
    left: usize,
    scratch: &mut [T],
    sides: &mut Vec<u16>,
) {
    let median = T::Lanes::splat(simd, value_at(simd, keys, keys.len(), left, scratch));
    let groups = keys.as_chunks::<LANES>().0;
    sides.resize(groups.len(), 0);
    let mut missing = left as u32;
    for (side, group) in sides.iter_mut().zip(groups) {
        *side = bits(T::Lanes::load(simd, group).lt(median)) as u16;
        missing -= side.count_ones();
    }
    for (side, group) in sides.iter_mut().zip(groups) {
        if missing == 0 {
            break;
        }
        let mut tied = bits(T::Lanes::load(simd, group).eq(median));
        while tied.count_ones() > missing {
            tied ^= 1 << tied.ilog2();
        }
        *side |= tied as u16;
        missing -= tied.count_ones();
    }
}

/// Copies each value of a column to the left or the right one of `parts`, as its bit in `sides`
/// says. It may overwrite values after those that it copies.
#[inline(always)]
fn partition<E: Copy + Default>(
    column: &[E],
    sides: &[u16],
    parts: [&mut [E]; 2],
    compress: impl Fn(&[E; LANES], u32, &mut [E; LANES]),
) {
    let [mut left, mut right] = parts;
    let mut groups = column.as_chunks::<LANES>().0.iter().zip(sides);
    while let (Some(low), Some(high)) = (left.first_chunk_mut(), right.first_chunk_mut()) {
        let Some((group, &side)) = groups.next() else { return };
        compress(group, side.into(), low);
        compress(group, (!side).into(), high);
        let count = side.count_ones() as usize;
        (left, right) = (&mut left[count..], &mut right[LANES - count..]);
    }

    // A store writes a whole group of lanes. Near the end of a part there is no room for that, so
    // the last values are collected in a tail, and copied at the end.
    let (parts, mut tails) = ([left, right], [[E::default(); 2 * LANES]; 2]);
    let mut filled = [0; 2];
    let mut in_tail = [0; 2];
    for (group, &side) in groups {
        for (i, mask) in [side, !side].into_iter().enumerate() {
            let count = mask.count_ones() as usize;
            if filled[i] + LANES <= parts[i].len() {
                compress(group, mask.into(), window_mut(parts[i], filled[i]));
                filled[i] += count;
            } else {
                compress(group, mask.into(), window_mut(&mut tails[i], in_tail[i]));
                in_tail[i] += count;
            }
        }
    }
    for i in 0..2 {
        if in_tail[i] > 0 {
            parts[i][filled[i]..][..in_tail[i]].copy_from_slice(&tails[i][..in_tail[i]]);
        }
    }
}

#[inline(always)]
fn widest_axis<S: Simd, T: Real>(simd: S, caps: &[T], subtree: &Subtree<T>) -> usize {
    let len = subtree.rows.len();
    // Only whole leaves are sampled, since the last one may be filled up with infinity.
    let full = if subtree.rows.last() == Some(&NO_ROW) { len - LEAF } else { len };
    let step = (full / LANES).div_ceil(SAMPLED_GROUPS);
    let (mut widest, mut longest) = (0, T::ZERO);
    for (axis, column) in subtree.values.chunks_exact(len).enumerate() {
        let groups = column[..full].as_chunks::<LANES>().0;
        let first = T::Lanes::load(simd, &groups[0]);
        let (mut low, mut high, mut at) = (first, first, step);
        while at < groups.len() {
            let group = T::Lanes::load(simd, &groups[at]);
            (low, high, at) = (low.min(group), high.max(group), at + step);
        }
        // No split can set rows further apart than their column's cap.
        let side =
            (high.greatest() - low.least()).lesser(caps.get(axis).copied().unwrap_or(T::INFINITY));
        (widest, longest) = if side > longest { (axis, side) } else { (widest, longest) };
    }
    widest
}
