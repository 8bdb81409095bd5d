//! Batcher's bitonic sort, across lanes and groups. It never branches on a key.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

/// Sorts the keys of any number of groups. With a number that is known when compiling, they stay
/// in registers.
#[inline(always)]
pub(crate) fn sort_keys<S: Simd>(simd: S, groups: &mut [u32x16<S>]) {
    for group in groups.iter_mut() {
        *group = order::<S, 1>(simd, *group);
        *group = order::<S, 1>(simd, order::<S, 3>(simd, *group));
        *group = order::<S, 1>(simd, order::<S, 2>(simd, order::<S, 7>(simd, *group)));
        *group = merge_halves(simd, order::<S, 15>(simd, *group));
    }
    // Missing groups would hold the largest keys, which no step moves.
    for level in 0..groups.len().next_power_of_two().ilog2() {
        let half = 1 << level;
        for low in 0..groups.len() {
            let high = low ^ (2 * half - 1);
            if low < high && high < groups.len() {
                let (a, b) = (groups[low], swap::<S, 15>(simd, groups[high]));
                (groups[low], groups[high]) = (a.min(b), swap::<S, 15>(simd, a.max(b)));
            }
        }
        for step in (0..level).rev() {
            for low in 0..groups.len() {
                let high = low ^ (1 << step);
                if low < high && high < groups.len() {
                    let (a, b) = (groups[low], groups[high]);
                    (groups[low], groups[high]) = (a.min(b), a.max(b));
                }
            }
        }
        for group in groups.iter_mut() {
            *group = merge_halves(simd, order::<S, 8>(simd, *group));
        }
    }
}

/// Sorts each half of a group, if it rises and then falls, or is a rotation of such keys.
#[inline(always)]
fn merge_halves<S: Simd>(simd: S, keys: u32x16<S>) -> u32x16<S> {
    order::<S, 1>(simd, order::<S, 2>(simd, order::<S, 4>(simd, keys)))
}

/// Puts the smaller key of lanes i and `i ^ X` into the lower one.
#[inline(always)]
fn order<S: Simd, const X: usize>(simd: S, keys: u32x16<S>) -> u32x16<S> {
    let other = swap::<S, X>(simd, keys);
    let upper = const { [0xaaaa, 0xcccc, 0xf0f0, 0xff00][X.ilog2() as usize] };
    mask32x16::from_bitmask(simd, upper).select(keys.max(other), keys.min(other))
}

/// Swaps lanes i and `i ^ X`.
#[inline(always)]
fn swap<S: Simd, const X: usize>(simd: S, keys: u32x16<S>) -> u32x16<S> {
    let keys = keys.to_array();
    macro_rules! lanes {
        ($($lane:literal)+) => { [$(keys[$lane ^ X]),+] };
    }
    lanes!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15).simd_into(simd)
}
