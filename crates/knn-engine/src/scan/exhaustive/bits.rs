//! Counts the bits in which packed rows differ from queries.
//!
//! A few queries go a word at a time. Many count four bits at a time, by looking them up. A block of 64
//! rows is first cut into *planes*, each with the same four bits of every row. The query's own four
//! bits choose a table of 16 counts, and one vector shuffle looks up the whole plane in it.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64, u16x32, u32x16};

use crate::scan::tile::{BLOCK, GROUPS};
use crate::simd::{LANES, Lanes, Real, kernel, transpose};

/// A count in one byte cannot overflow within this many planes.
const PLANES_PER_BYTE: usize = 32;
/// A count in two bytes cannot overflow for rows of this many bytes.
pub(super) const LONGEST_ROW: usize = u16::MAX as usize / 8;
/// This many queries go over the planes together.
pub(super) const TILE: usize = 4;

/// `TABLES[q][x]` is the number of bits that differ between q and x.
static TABLES: [[u8; 16]; 16] = {
    let (mut tables, mut at) = ([[0; 16]; 16], 0);
    while at < 256 {
        tables[at / 16][at % 16] = ((at / 16) ^ (at % 16)).count_ones() as u8;
        at += 1;
    }
    tables
};

/// Cuts the first 64 rows of `bytes`, each of `size` bytes, into planes. Byte g of a plane's lane i belongs
/// to row 16 g + i. Rows past the end count as zeros.
#[inline(never)]
pub(super) fn cut_into_planes<S: Simd>(
    simd: S,
    bytes: &[u8],
    size: usize,
    planes: &mut [u8x64<S>],
) {
    // Shuffles move bits untouched, so words can pass as floats.
    type Words<S> = <f32 as Real>::Lanes<S>;
    kernel!(simd, {
        for start in (0..size).step_by(4 * LANES) {
            // `words[g][w]` has word w of each row in group g.
            let mut words = [[Words::splat(simd, 0.0); LANES]; GROUPS];
            for (row, lanes) in words.as_flattened_mut().iter_mut().enumerate() {
                let rest = bytes.get(row * size + start..).unwrap_or_default();
                let line = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
                *lanes = Words::load(simd, &bytemuck::cast::<[u8; 4 * LANES], _>(line));
            }
            for group in &mut words {
                *group = transpose(*group);
            }
            for word in 0..(size - start).div_ceil(4).min(LANES) {
                for byte in 0..4 {
                    let mut plane = u32x16::splat(simd, 0);
                    for g in 0..GROUPS {
                        let words = words[g][word].singles().bitcast::<u32x16<S>>();
                        plane |= ((words >> shift_of(byte)) & 0xff) << shift_of(g);
                    }
                    let at = 2 * (start + 4 * word + byte);
                    planes[at] = (plane & 0x0f0f_0f0f).bitcast();
                    planes[at + 1] = ((plane >> 4) & 0x0f0f_0f0f).bitcast();
                }
            }
        }
    });
}

/// How far up a word its byte of this number is.
const fn shift_of(byte: usize) -> u32 {
    8 * if cfg!(target_endian = "little") { byte } else { 3 - byte } as u32
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 4 * LANES] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// For each of the queries, which have four bits to a byte, the bits that differ from each row's.
/// The counts of a plane's even bytes and
/// those of its odd ones come apart.
#[inline(always)]
pub(super) fn count_by_planes<S: Simd>(
    simd: S,
    planes: &[u8x64<S>],
    queries: &[Vec<u8>; TILE],
) -> [[u16x32<S>; 2]; TILE] {
    let mut totals = [[u16x32::splat(simd, 0); 2]; TILE];
    for (first, planes) in (0..).step_by(PLANES_PER_BYTE).zip(planes.chunks(PLANES_PER_BYTE)) {
        let mut nibbles = [&[][..]; TILE];
        for q in 0..TILE {
            nibbles[q] = &queries[q][first..][..planes.len()];
        }
        let mut sums = [u8x64::splat(simd, 0); TILE];
        for (at, &plane) in planes.iter().enumerate() {
            for q in 0..TILE {
                let table = u8x16::from_slice(simd, &TABLES[usize::from(nibbles[q][at] % 16)]);
                sums[q] += u8x64::block_splat(table).swizzle_dyn_within_blocks(plane);
            }
        }
        for q in 0..TILE {
            let pairs = sums[q].bitcast::<u16x32<S>>();
            totals[q] = [totals[q][0] + (pairs & 0xff), totals[q][1] + (pairs >> 8)];
        }
    }
    totals
}

/// Puts what [`count_by_planes`] gave for one query in the order of the rows.
#[inline(always)]
pub(super) fn in_row_order<S: Simd>(even: u16x32<S>, odd: u16x32<S>) -> [u32; BLOCK] {
    let (even, odd) = (even.bitcast::<u32x16<S>>(), odd.bitcast::<u32x16<S>>());
    let mut groups = [even & 0xffff, odd & 0xffff, even >> 16, odd >> 16].map(|it| it.to_array());
    if cfg!(target_endian = "big") {
        groups.reverse();
    }
    bytemuck::cast(groups)
}

/// The bits that differ between a query and each of up to 64 `rows`, counted a word at a time.
#[inline(never)]
pub(super) fn count_by_rows<S: Simd>(simd: S, rows: &[u8], query: &[u8]) -> [u32; BLOCK] {
    let (mut counts, (words, rest)) = ([0; BLOCK], query.as_chunks());
    kernel!(simd, {
        for (count, row) in counts.iter_mut().zip(rows.chunks_exact(query.len())) {
            let (row_words, row_rest) = row.as_chunks();
            for (&a, &b) in words.iter().zip(row_words) {
                *count += (u64::from_ne_bytes(a) ^ u64::from_ne_bytes(b)).count_ones();
            }
            for (a, b) in rest.iter().zip(row_rest) {
                *count += (a ^ b).count_ones();
            }
        }
    });
    counts
}
