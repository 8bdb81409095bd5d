//! Spreads each column's value over many columns, by a map that keeps Euclidean distances.
//!
//! A code's step is set by the row's largest value. So where a few columns are far wider than the
//! rest, the rest get only a few steps each. After spreading, all columns are about as wide.
//!
//! The map is a Walsh-Hadamard transform in Pease's form, which suits any length. Each round takes
//! the items i and i + n/2 to their sum and difference over sqrt(2), at the places 2 i and 2 i + 1.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::matrix::Matrix;
use crate::simd::{LANES, kernel};

/// The rounds after which every one of this many items has reached all places.
fn rounds(items: usize) -> u32 {
    items.next_power_of_two().ilog2()
}

/// How far a spread row is at most from the ideal one, per length of the normalized row.
///
/// A round's sum, its product and its constant each err by half an epsilon, and the later rounds
/// keep the length of that error. The 8 covers the normalizing.
pub(crate) fn rounding(columns: usize) -> f32 {
    (2 * rounds(columns / LANES) + 8) as f32 * f32::EPSILON
}

/// Spreads each row. The items are its groups of lanes, taken in pairs, and what is left over stays.
pub(crate) fn across_columns<S: Simd>(simd: S, rows: &Matrix, out: &mut Matrix) {
    out.reshape(rows.len(), rows.columns);
    let len = rows.columns / (2 * LANES) * (2 * LANES);
    let mut scratch = vec![0.0; len];
    for (row, out) in rows.rows().zip(out.rows_mut()) {
        out.copy_from_slice(row);
        spread(simd, &mut out[..len], LANES, &mut scratch);
    }
}

/// Spreads the first `count` rows of a matrix over each other. The count is even.
pub(crate) fn across_rows<S: Simd>(simd: S, matrix: &mut Matrix, count: usize) {
    let item = matrix.stride();
    let values = &mut matrix.values_mut()[..count * item];
    spread(simd, values, item, &mut vec![0.0; values.len()]);
}

/// `values` is an even number of items, each of `item` values, which make whole groups of lanes.
#[inline(never)]
fn spread<S: Simd>(simd: S, values: &mut [f32], item: usize, scratch: &mut [f32]) {
    let (rounds, groups) = (rounds(values.len() / item), item / LANES);
    let (mut from, mut to) = (values.as_chunks_mut::<LANES>().0, scratch.as_chunks_mut().0);
    kernel!(simd, {
        for _ in 0..rounds {
            let (low, high) = from.split_at(from.len() / 2);
            let pairs = low.chunks_exact(groups).zip(high.chunks_exact(groups));
            for ((low, high), out) in pairs.zip(to.chunks_exact_mut(2 * groups)) {
                for i in 0..groups {
                    let a = f32x16::from_slice(simd, &low[i]);
                    let b = f32x16::from_slice(simd, &high[i]);
                    out[i] = ((a + b) * FRAC_1_SQRT_2).into();
                    out[groups + i] = ((a - b) * FRAC_1_SQRT_2).into();
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
    });
    if rounds % 2 == 1 {
        to.copy_from_slice(from);
    }
}
