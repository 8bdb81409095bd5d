//! Finds the value of a given position in sorted order, without sorting.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::{LANES, Lanes, Real, bits, first_lanes, window, window_mut};

/// After this many rounds of quickselect, the data is taken to defeat the choice of pivots, and the
/// standard library finishes the job in linear time.
const PATIENCE: usize = 40;

/// Adds 1 in the lanes of `mask`.
#[inline(always)]
fn tally<S: Simd>(counts: u32x16<S>, mask: mask32x16<S>) -> u32x16<S> {
    counts - mask.to_vector().bitcast::<u32x16<S>>()
}

/// For each lane of each group, how many of `values` are smaller. No step waits for a comparison,
/// which for a few dozen values beats any method that does less work.
#[inline(always)]
fn count_smaller<S: Simd, T: Real, const N: usize>(
    simd: S,
    groups: &[T::Lanes<S>; N],
    values: &[T],
) -> [u32x16<S>; N] {
    let mut counts = [u32x16::splat(simd, 0); N];
    for &value in values {
        let value = T::Lanes::splat(simd, value);
        for i in 0..N {
            counts[i] = tally(counts[i], value.lt(groups[i]));
        }
    }
    counts
}

/// The value at `position`, from 0, among the first `len` of `values`, which fill at most N groups.
#[inline(always)]
fn among_few<S: Simd, T: Real, const N: usize>(
    simd: S,
    values: &[T],
    len: usize,
    position: usize,
) -> T {
    let mut best = T::Lanes::splat(simd, -T::INFINITY);
    let mut groups = [best; N];
    for (i, group) in groups.iter_mut().enumerate() {
        *group = T::Lanes::load(simd, window(values, i * LANES));
    }
    let counts = count_smaller::<S, T, N>(simd, &groups, &values[..len]);
    for i in 0..N {
        let real = mask32x16::from_bitmask(simd, first_lanes(len.saturating_sub(i * LANES)).into());
        best = best.max(groups[i]).or(real & counts[i].simd_le(position as u32), best);
    }
    best.greatest()
}

/// The value at `position`, from 0, among the first `len` of `values`.
/// This is quickselect. Both `values` and `scratch` must have room up to the next multiple of 32.
#[inline(always)]
pub(crate) fn value_at<S: Simd, T: Real>(
    simd: S,
    values: &[T],
    mut len: usize,
    mut position: usize,
    scratch: &mut [T],
) -> T {
    for round in 0..PATIENCE {
        let source = if round == 0 { values } else { &*scratch };
        if len <= 2 * LANES {
            return among_few::<S, T, 2>(simd, source, len, position);
        }
        let pivot = pivot(simd, &source[..len], position);
        let pivots = T::Lanes::splat(simd, pivot);
        let mut below = 0;
        for start in (0..len).step_by(LANES) {
            let group = T::Lanes::load(simd, window(source, start));
            below += (bits(group.lt(pivots)) & first_lanes(len - start)).count_ones() as usize;
        }
        // Keep only the side of the pivot that may hold the position.
        let upper = position >= below;
        let mut kept = 0;
        for start in (0..len).step_by(LANES) {
            let group = *window(if round == 0 { values } else { scratch }, start);
            let lanes = T::Lanes::load(simd, &group);
            let side = if upper { pivots.lt(lanes) } else { lanes.lt(pivots) };
            let mask = bits(side) & first_lanes(len - start);
            T::compress(simd, &group, mask, window_mut(scratch, kept));
            kept += mask.count_ones() as usize;
        }
        if upper {
            let Some(among_kept) = position.checked_sub(len - kept) else { return pivot };
            position = among_kept;
        }
        len = kept;
    }
    by_comparisons(&mut scratch[..len], position)
}

/// One of `values` that probably lies a little beyond `position`, seen from the nearer end, so that
/// the side which holds the position is the short one.
#[inline(always)]
fn pivot<S: Simd, T: Real>(simd: S, values: &[T], position: usize) -> T {
    let (len, mut sample) = (values.len(), [T::ZERO; LANES]);
    for (i, value) in sample.iter_mut().enumerate() {
        *value = values[(2 * i + 1) * len / (2 * LANES)];
    }
    let even = (position as f32 / len as f32 * LANES as f32) as usize;
    let aim = if even < LANES / 2 { even + 1 } else { even - 1 };
    among_few::<S, T, 1>(simd, &sample, LANES, aim)
}

#[cold]
fn by_comparisons<T: Real>(values: &mut [T], position: usize) -> T {
    *values.select_nth_unstable_by(position, |a, b| a.to_f64().total_cmp(&b.to_f64())).1
}
