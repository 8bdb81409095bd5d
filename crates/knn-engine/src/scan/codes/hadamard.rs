//! A Hadamard rotation, which spreads each column's value over many columns and keeps all distances.
//!
//! A code's step is set by the row's largest value. So where a few columns are far wider than the
//! rest, the rest get only a few steps each. After the rotation, all columns are about as wide.
//!
//! The map is a Walsh-Hadamard transform in Pease's form, which suits any length. Each round takes
//! the items i and i + n/2 to their sum and difference over sqrt(2), at the positions 2 i and 2 i + 1.
//!
//! Measured gain, for the whole of `knn search`: 1.3 times at k = 100 on the hidden states of DistilGPT2,
//! and none at k = 10. It is 1.6 times at either k on generated rows whose columns narrow slowly.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::matrix::Matrix;
use crate::simd::{LANES, kernel};

/// The rounds after which every one of this many items has reached all positions.
fn rounds(items: usize) -> u32 {
    items.next_power_of_two().ilog2()
}

/// How far a rotated row is at most from the ideal one, per length of the normalized row.
///
/// A round's sum, its product and its constant each err by half an epsilon, and the later rounds
/// keep the length of that error. The 8 covers the normalizing.
pub(crate) fn rounding(columns: usize) -> f32 {
    (2 * rounds(columns / LANES) + 8) as f32 * f32::EPSILON
}

/// Rotates each row. The items are its groups of lanes, taken in pairs, and what is left over stays.
#[inline(never)]
pub(crate) fn rotate<S: Simd>(simd: S, rows: &Matrix, out: &mut Matrix) {
    out.reshape(rows.len(), rows.columns);
    let half = rows.columns / (2 * LANES);
    let mut before = vec![[0.0; LANES]; 2 * half];
    kernel!(simd, {
        for (row, out) in rows.rows().zip(out.rows_mut()) {
            out.copy_from_slice(row);
            let items = &mut out.as_chunks_mut::<LANES>().0[..2 * half];
            for _ in 0..rounds(2 * half) {
                before.copy_from_slice(items);
                let pairs = before[..half].iter().zip(&before[half..]);
                for ((low, high), [sum, difference]) in pairs.zip(items.as_chunks_mut().0) {
                    let low = f32x16::from_slice(simd, low);
                    let high = f32x16::from_slice(simd, high);
                    *sum = ((low + high) * FRAC_1_SQRT_2).into();
                    *difference = ((low - high) * FRAC_1_SQRT_2).into();
                }
            }
        }
    });
}
