//! Lists the rows in an axis-aligned box, with the same walk as a search within a radius.
//!
//! The "distance" of a row is how far it sticks out of the box along its worst axis, and the radius is
//! 0. A difference of two floats has the sign of the ideal one, so rounding moves no row across an edge.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use knn_metric::Float;

use super::KdTree;
use super::measure::Measure;
use super::walk::{Scratch, Walker};
use crate::collect::{Candidates, Collector, Goal, NO_ROW, SLACK};
use crate::simd::network::sort_keys;
use crate::simd::{
    Column, LANES, Lanes, Real, compress, dispatch, for_float, kernel, window, window_mut,
};

/// A sorting network is quicker than a bit for each row of the tree, if the tree has this many rows for
/// each one that is found.
const ROWS_PER_SORTED: usize = 256;

impl<T: Float> KdTree<T> {
    /// The rows from `low` to `high` along every axis, in rising order. Neither corner holds NaN.
    pub fn in_box(&self, low: &[T], high: &[T]) -> Vec<usize> {
        type List<T> = fn(&KdTree<T>, &[T], &[T], &mut Candidates<T>) -> Vec<usize>;
        for_float!(List, list)(self, low, high, &mut Candidates::lease(1).get()[0])
    }
}

fn list<T: Real>(tree: &KdTree<T>, low: &[T], high: &[T], found: &mut Candidates<T>) -> Vec<usize> {
    found.reserve(SLACK);
    dispatch!(tree.set, simd => kernel!(simd, {
        let mut scratch = Scratch::new::<_, T>(simd);
        let mut walker = Walker::new(simd, &tree.layout, low.len(), Outside { high }, &mut scratch);
        walker.walk(low, 1, &Goal::new(tree.len(), T::ZERO), &mut [Inside { simd, found }]);
        if found.len <= LANES {
            by_network(simd, found, &mut [u32x16::splat(simd, 0)])
        } else if found.len * ROWS_PER_SORTED <= tree.len() {
            by_network(simd, found, &mut vec![u32x16::splat(simd, 0); found.len.div_ceil(LANES)])
        } else {
            by_bits(&found.rows[..found.len], tree.len())
        }
    }))
}

/// Measures how far something is outside the box. The walk's query is the box's low corner.
struct Outside<'b, T> {
    high: &'b [T],
}

impl<T: Real> Outside<'_, T> {
    /// For each lane, the largest gap along any axis between the box and the interval that the
    /// `sides` of a column give. It is zero or less if the two meet.
    #[inline(always)]
    fn gap<S: Simd>(
        &self,
        simd: S,
        low: &[T],
        columns: &[Column<T>],
        sides: [usize; 2],
    ) -> T::Lanes<S> {
        let mut gap = T::Lanes::splat(simd, -T::MAX);
        for ((column, &low), &high) in columns.iter().zip(low).zip(self.high) {
            // An empty lane holds infinity, which must stay outside a box that has no end.
            let low = T::Lanes::splat(simd, low.greater(-T::MAX));
            let high = T::Lanes::splat(simd, high.lesser(T::MAX));
            let from = T::Lanes::load(simd, &column[sides[0]]);
            let to = T::Lanes::load(simd, &column[sides[1]]);
            gap = gap.max(from.sub(high).max(low.sub(to)));
        }
        gap
    }
}

impl<S: Simd, T: Real> Measure<S, T> for Outside<'_, T> {
    #[inline(always)]
    fn rows(&mut self, simd: S, low: &[T], leaf: &[Column<T>], _: T) -> [T::Lanes<S>; 2] {
        [self.gap(simd, low, leaf, [0, 0]), self.gap(simd, low, leaf, [1, 1])]
    }

    #[inline(always)]
    fn boxes(&mut self, simd: S, low: &[T], node: &[Column<T>], _: T) -> T::Lanes<S> {
        self.gap(simd, low, node, [0, 1])
    }

    #[inline(always)]
    fn far_corners(&mut self, simd: S, _: &[T], _: &[Column<T>]) -> T::Lanes<S> {
        T::Lanes::splat(simd, T::INFINITY)
    }
}

/// Collects the numbers of the rows that are inside, in the order in which they come.
struct Inside<'f, S, T> {
    simd: S,
    found: &'f mut Candidates<T>,
}

impl<S: Simd, T: Real> Collector<S, T> for Inside<'_, S, T> {
    #[inline(always)]
    fn limit(&self) -> T {
        T::ZERO
    }

    #[inline(always)]
    fn offer(&mut self, _: usize, gaps: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]) {
        let (simd, found) = (self.simd, &mut *self.found);
        for i in 0..2 {
            let inside = gaps[i].le_bits(T::Lanes::splat(simd, T::ZERO));
            compress(simd, &rows[i], inside, window_mut(&mut found.rows, found.len));
            found.len += inside.count_ones() as usize;
        }
        found.reserve(SLACK);
    }

    #[inline(always)]
    fn last_row(&mut self) -> u32 {
        NO_ROW
    }

    fn finish(&mut self) {}
}

/// Sorts the found rows in `groups`, which have room for them.
#[inline(always)]
fn by_network<S: Simd, T>(
    simd: S,
    found: &mut Candidates<T>,
    groups: &mut [u32x16<S>],
) -> Vec<usize> {
    *window_mut(&mut found.rows, found.len) = [NO_ROW; LANES];
    for (i, group) in groups.iter_mut().enumerate() {
        *group = u32x16::from_slice(simd, window(&found.rows, i * LANES));
    }
    sort_keys(simd, groups);
    for (i, group) in groups.iter().enumerate() {
        *window_mut(&mut found.rows, i * LANES) = group.to_array();
    }
    found.rows[..found.len].iter().map(|&row| row as usize).collect()
}

/// Sorts different rows of a tree of `len` rows, by setting a bit for each and reading the bits in order.
#[inline(always)]
fn by_bits(rows: &[u32], len: usize) -> Vec<usize> {
    let mut words = vec![0_u64; len.div_ceil(64)];
    for &row in rows {
        words[row as usize / 64] |= 1 << (row % 64);
    }
    let mut sorted = Vec::with_capacity(rows.len());
    for (first, mut word) in (0..).step_by(64).zip(words) {
        while word != 0 {
            sorted.push(first + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
    sorted
}
