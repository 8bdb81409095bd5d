//! Sorts and selects candidates by 32-bit *keys*, which vector instructions handle well.
//!
//! A key is a distance as an `f32` in a form that sorts as an integer, with the candidate's position in its low bits. Shortening a
//! distance in that way never reverses two of them, but may make them equal. Candidates whose keys
//! are equal are then ordered by their full distance and row.

use std::mem::swap;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::best::entry;
use super::candidates::Candidates;
use crate::counting_sort::counting_sort;
use crate::simd::network::sort_keys;
use crate::simd::select::value_at;
use crate::simd::{LANES, Lanes, Real, bits, first_lanes, kernel, lane_numbers, window};

/// The most candidates that the sorting network takes. The positions of more would leave a key too few
/// bits for its distance.
const KEYED: usize = 2048;

/// Sorts by distance and then by row, and keeps the first k.
/// The storage must have room up to the next multiple of 32.
#[inline(never)]
pub(crate) fn sort<S: Simd, T: Real>(simd: S, found: &mut Candidates<T>, k: usize) {
    let none = u32x16::splat(simd, 0);
    if found.len <= LANES {
        kernel!(simd, by_keys(simd, found, k, &mut [none; 1], &mut [[0; LANES]; 2]));
    } else if found.len <= 2 * LANES {
        kernel!(simd, by_keys(simd, found, k, &mut [none; 2], &mut [[0; LANES]; 3]));
    } else if found.len <= 4 * LANES {
        kernel!(simd, by_keys(simd, found, k, &mut [none; 4], &mut [[0; LANES]; 5]));
    } else if found.len <= KEYED {
        let groups = found.len.div_ceil(LANES);
        let (mut keys, mut sorted) = (vec![none; groups], vec![[0; LANES]; groups + 1]);
        kernel!(simd, by_keys(simd, found, k, &mut keys, &mut sorted));
    } else {
        by_digits(found, k);
    }
    found.len = found.len.min(k);
}

/// A distance that at least k of the rows are within: the k-th, or one within a rounding of it.
#[inline(always)]
pub(super) fn kth_distance<S: Simd, T: Real>(simd: S, found: &mut Candidates<T>, k: usize) -> T {
    #[inline(always)]
    fn among<S: Simd, T: Real, const N: usize>(simd: S, found: &Candidates<T>, k: usize) -> T {
        let mut keys = [u32x16::splat(simd, 0); N];
        load_keys(simd, found, 0, &mut keys);
        sort_keys(simd, &mut keys);
        T::above_key(keys[(k - 1) / LANES][(k - 1) % LANES])
    }
    if found.len <= 2 * LANES {
        among::<S, T, 2>(simd, found, k)
    } else if found.len <= 4 * LANES {
        among::<S, T, 4>(simd, found, k)
    } else {
        value_at(simd, &found.distances, found.len, k - 1, &mut found.spare_distances)
    }
}

/// Each row's key, with its position in the bits of `positions`. Lanes past the rows sort last.
#[inline(always)]
fn load_keys<S: Simd, T: Real>(
    simd: S,
    found: &Candidates<T>,
    positions: u32,
    keys: &mut [u32x16<S>],
) {
    for (i, keys) in keys.iter_mut().enumerate() {
        let position = lane_numbers(simd) + (i * LANES) as u32;
        let distances = T::Lanes::load(simd, window(&found.distances, i * LANES));
        let real: mask32x16<S> = position.simd_lt(found.len as u32);
        *keys = real.select(
            (distances.sort_keys() & !positions) | (position & positions),
            u32x16::splat(simd, u32::MAX),
        );
    }
}

/// Sorts with the network, and puts the first k in front. `sorted` is working space, of one group
/// more than `keys`.
#[inline(always)]
fn by_keys<S: Simd, T: Real>(
    simd: S,
    found: &mut Candidates<T>,
    k: usize,
    keys: &mut [u32x16<S>],
    sorted: &mut [[u32; LANES]],
) {
    let positions = (keys.len() * LANES).next_power_of_two() as u32 - 1;
    load_keys(simd, found, positions, keys);
    sort_keys(simd, keys);
    let (len, mut tied) = (found.len, 0);
    for i in 0..keys.len() {
        sorted[i] = keys[i].into();
        let next = keys[i].slide::<1>(if i + 1 < keys.len() { keys[i + 1] } else { !keys[i] });
        let counted = first_lanes(len.min(k).saturating_sub(i * LANES));
        tied |= bits((keys[i] ^ next).simd_le(positions)) & counted;
    }
    let sorted = &mut sorted.as_flattened_mut()[..len];
    if tied != 0 {
        break_ties(found, k, positions, sorted);
    }
    arrange(found, sorted.iter().take(k).map(|key| key & positions));
}

/// Puts the entries at these positions first, in this order.
#[inline(always)]
fn arrange<T: Real>(found: &mut Candidates<T>, positions: impl Iterator<Item = u32>) {
    let Candidates { distances, rows, spare_distances, spare_rows, len, .. } = found;
    let (from_distances, from_rows) = (&distances[..*len], &rows[..*len]);
    for ((position, distance), row) in positions.zip(&mut *spare_distances).zip(&mut *spare_rows) {
        (*distance, *row) = (from_distances[position as usize], from_rows[position as usize]);
    }
    swap(distances, spare_distances);
    swap(rows, spare_rows);
}

/// Orders the runs of keys that differ only in their positions, as far as the k-th.
#[inline(never)]
fn break_ties<T: Real>(found: &Candidates<T>, k: usize, positions: u32, keys: &mut [u32]) {
    let mut done = 0;
    for run in keys.chunk_by_mut(|a, b| a ^ b <= positions) {
        if done >= k {
            break;
        }
        done += run.len();
        if run.len() > 1 {
            run.sort_unstable_by_key(|key| order(&found.distances, &found.rows, key & positions));
        }
    }
}

/// Sorts many candidates by a radix sort of two digits. Each entry has a position in its low half, and
/// in its high half the distance as a fraction of their range. Few rows share such a key, unless a few
/// distances dwarf the rest, and those that do are then compared.
fn by_digits<T: Real>(found: &mut Candidates<T>, k: usize) {
    let Candidates { distances, rows, len, .. } = found;
    let distances = &distances[..*len];
    let digit = (len.ilog2() / 2 + 4).min(12);
    let least = distances.iter().fold(T::ZERO, |least, &other| least.lesser(other));
    let range =
        distances.iter().fold(T::MIN_POSITIVE, |range, &other| range.greater(other - least));
    let steps = T::from_f64(f64::from((1 << (2 * digit)) - 1));
    let key = |distance: T| u64::from(((distance - least) / range * steps).to_f64() as u32);
    let mut keyed: Vec<u64> = distances
        .iter()
        .zip(0..)
        .map(|(&distance, position)| key(distance) << 32 | position)
        .collect();
    for shift in [32, 32 + digit] {
        let digits = keyed.iter().map(|&entry| ((entry >> shift) as usize % (1 << digit), entry));
        keyed = counting_sort(digits, 1 << digit).0;
    }
    for run in keyed.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1) {
        run.sort_unstable_by_key(|&entry| order(distances, rows, entry as u32));
    }
    arrange(found, keyed.iter().take(k).map(|&entry| entry as u32));
}

/// What the candidate at this position sorts by.
#[inline(always)]
fn order<T: Real>(distances: &[T], rows: &[u32], position: u32) -> u128 {
    entry(distances[position as usize], rows[position as usize])
}
