//! A Hadamard rotation, which evens out the variances along the first principal directions.
//!
//! A code's step is set by its largest value. So where a few directions are far wider than the rest,
//! the rest get only a few steps each. After the rotation, all are about as wide.
//!
//! The map is a Walsh-Hadamard transform in Pease's form, which suits any length. Each round takes
//! the items i and i + n/2 to their sum and difference over sqrt(2), at the positions 2 i and 2 i + 1.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::matrix::Matrix;
use crate::simd::{LANES, kernel};

/// The rounds after which every one of this many items has reached all positions.
fn rounds(items: usize) -> u32 {
    items.next_power_of_two().ilog2()
}

/// Mixes the first `count` rows of a matrix into each other. The count is even.
pub(crate) fn across_rows<S: Simd>(simd: S, matrix: &mut Matrix, count: usize) {
    let item = matrix.stride();
    let values = &mut matrix.values_mut()[..count * item];
    rotate(simd, values, item, &mut vec![0.0; values.len()]);
}

/// `values` is an even number of items, each of `item` values, which make whole groups of lanes.
#[inline(never)]
fn rotate<S: Simd>(simd: S, values: &mut [f32], item: usize, scratch: &mut [f32]) {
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
