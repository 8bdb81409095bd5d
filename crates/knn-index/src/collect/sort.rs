use std::mem::swap;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use crate::Found;
use crate::simd::select::{count_smaller, tally};
use crate::simd::{LANES, Lanes, Real, kernel, window};

/// Up to this many rows are sorted by counting, whose work grows with the square of their number.
const COUNTED: usize = 384;

/// Sorts by rank and then by row, and keeps the first k.
/// The storage reaches to the next multiple of 32.
#[inline(never)]
pub(super) fn sort<S: Simd, T: Real>(simd: S, found: &mut Found<T>, k: usize) {
    if found.len > COUNTED {
        by_comparisons(found);
    } else {
        kernel!(simd, {
            let distinct = if found.len <= LANES {
                place::<S, T, 1, false>(simd, found)
            } else {
                place::<S, T, 2, false>(simd, found)
            };
            if !distinct {
                place::<S, T, 1, true>(simd, found);
            }
        });
        swap(&mut found.ranks, &mut found.spare_ranks);
        swap(&mut found.rows, &mut found.spare_rows);
    }
    found.len = found.len.min(k);
}

/// Moves each row to its place in the spare storage: the number of rows that come before it.
/// Without `TIES` that looks at ranks alone, and the result tells whether they were enough.
#[inline(always)]
fn place<S: Simd, T: Real, const N: usize, const TIES: bool>(
    simd: S,
    found: &mut Found<T>,
) -> bool {
    let len = found.len;
    let (ranks, rows) = (&found.ranks[..len], &found.rows[..len]);
    let (sorted_ranks, sorted_rows) = (&mut found.spare_ranks[..len], &mut found.spare_rows[..len]);
    let mut total = 0;
    for start in (0..len).step_by(N * LANES) {
        let mut groups = [T::Lanes::splat(simd, T::ZERO); N];
        for (i, group) in groups.iter_mut().enumerate() {
            *group = T::Lanes::load(simd, window(&found.ranks, start + i * LANES));
        }
        let mut counts = count_smaller::<S, T, N>(simd, &groups, ranks);
        let mut places = [[0; LANES]; N];
        for i in 0..N {
            if TIES {
                let numbers = u32x16::from_slice(simd, window(&found.rows, start + i * LANES));
                for (&rank, &row) in ranks.iter().zip(rows) {
                    let tied = T::Lanes::splat(simd, rank).eq(groups[i]);
                    counts[i] = tally(counts[i], tied & numbers.simd_gt(row));
                }
            }
            places[i] = counts[i].into();
        }
        let entries = ranks[start..].iter().zip(&rows[start..]);
        for (&place, (&rank, &row)) in places.as_flattened().iter().zip(entries) {
            (sorted_ranks[place as usize], sorted_rows[place as usize]) = (rank, row);
            total += place as usize;
        }
    }
    // Tied rows share the lowest of their places, so the places add up only if none is tied.
    2 * total + len == len * len
}

fn by_comparisons<T: Real>(found: &mut Found<T>) {
    /// Ranks are not negative, so their bits sort as they do.
    fn by_key<T: Real, K: Ord>(
        found: &mut Found<T>,
        pack: impl Fn(u64, u32) -> K,
        unpack: impl Fn(K) -> (u64, u32),
    ) {
        let entries = found.ranks.iter().zip(&found.rows).take(found.len);
        let mut keys: Vec<K> = entries.map(|(rank, &row)| pack(rank.bits(), row)).collect();
        keys.sort_unstable();
        for (i, (rank, row)) in keys.into_iter().map(unpack).enumerate() {
            (found.ranks[i], found.rows[i]) = (T::from_bits(rank), row);
        }
    }
    if size_of::<T>() == size_of::<u32>() {
        by_key(found, |rank, row| rank << 32 | u64::from(row), |key| (key >> 32, key as u32));
    } else {
        let pack = |rank, row| u128::from(rank) << 32 | u128::from(row);
        by_key(found, pack, |key| ((key >> 32) as u64, key as u32));
    }
}
