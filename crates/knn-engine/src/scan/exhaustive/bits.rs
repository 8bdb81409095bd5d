//! Counts the bits in which packed rows differ from queries.
//!
//! A few queries go a word at a time. Many count four bits at a time, by looking them up. A block of 64
//! rows is first cut into *planes*, each with the same four bits of every row. The four bits that a *pair*
//! of queries have there choose a table, and one vector shuffle looks up the whole plane in it. An entry
//! has the first query's count in its low half, and the second one's in its high half.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64, u16x32, u32x16};

use crate::scan::tile::{BLOCK, GROUPS};
use crate::simd::{LANES, Lanes, Real, kernel, transpose};

/// A count in half a byte cannot overflow within this many planes.
const PLANES_PER_HALF: usize = 3;
/// A count in a whole byte cannot within this many.
const PLANES_PER_BYTE: usize = 11 * PLANES_PER_HALF;
/// A count in two bytes cannot overflow for rows of this many bytes.
pub(super) const LONGEST_ROW: usize = u16::MAX as usize / 8;
/// This many pairs of queries go over the planes together.
const PAIRS: usize = 2;
pub(super) const TILE: usize = 2 * PAIRS;

/// `TABLES[a + 16 b][x]` has the number of bits in which x differs from a, and 16 times that from b.
static TABLES: [[u8; 16]; 256] = {
    let (mut tables, mut at) = ([[0; 16]; 256], 0);
    while at < 16 * 256 {
        let (x, a, b) = (at % 16, at / 16 % 16, at / 256);
        tables[at / 16][x] = ((x ^ a).count_ones() + 16 * (x ^ b).count_ones()) as u8;
        at += 1;
    }
    tables
};

/// The number of planes for rows of this many bytes. Those past the rows' end hold zeros.
pub(super) fn plane_count(size: usize) -> usize {
    (2 * size).next_multiple_of(PLANES_PER_HALF)
}

/// For each plane, the number of the table of this pair of queries.
pub(super) fn tables_of(first: &[u8], second: &[u8]) -> Vec<u8> {
    let pairs = first.iter().zip(second);
    let mut tables =
        Vec::from_iter(pairs.flat_map(|(a, b)| [a % 16 + 16 * (b % 16), a / 16 + 16 * (b / 16)]));
    tables.resize(plane_count(first.len()), 0);
    tables
}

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
                for byte in 0..(size - start - 4 * word).min(4) {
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

/// The bits in which each row differs from each query of the pairs that have these `tables`. The counts
/// of a plane's even bytes and those of its odd ones come apart.
#[inline(always)]
pub(super) fn count_by_planes<S: Simd>(
    simd: S,
    planes: &[u8x64<S>],
    tables: &[Vec<u8>; PAIRS],
) -> [[u16x32<S>; 2]; TILE] {
    let zero = u8x64::splat(simd, 0);
    let mut totals = [[u16x32::splat(simd, 0); 2]; TILE];
    for (first, planes) in (0..).step_by(PLANES_PER_BYTE).zip(planes.chunks(PLANES_PER_BYTE)) {
        let planes = planes.as_chunks::<PLANES_PER_HALF>().0;
        let mut numbers = [&[][..]; PAIRS];
        for pair in 0..PAIRS {
            numbers[pair] = &tables[pair][first..].as_chunks::<PLANES_PER_HALF>().0[..planes.len()];
        }
        // The entries are summed whole, which may wrap, and their high halves are summed alone.
        let (mut wholes, mut highs) = ([zero; PAIRS], [zero; PAIRS]);
        for (at, planes) in planes.iter().enumerate() {
            for pair in 0..PAIRS {
                let mut entries = zero;
                for i in 0..PLANES_PER_HALF {
                    let table = u8x16::from_slice(simd, &TABLES[usize::from(numbers[pair][at][i])]);
                    entries += u8x64::block_splat(table).swizzle_dyn_within_blocks(planes[i]);
                }
                wholes[pair] += entries;
                highs[pair] += (entries.bitcast::<u16x32<S>>() >> 4).bitcast::<u8x64<S>>() & 0x0f;
            }
        }
        for q in 0..TILE {
            let (whole, high) = (wholes[q / 2], highs[q / 2]);
            let high_part = (high.bitcast::<u16x32<S>>() << 4).bitcast::<u8x64<S>>() & 0xf0;
            let counts = if q % 2 == 0 { whole - high_part } else { high }.bitcast::<u16x32<S>>();
            totals[q] = [totals[q][0] + (counts & 0xff), totals[q][1] + (counts >> 8)];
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
    #[inline(always)]
    fn differing<const BYTES: usize>(a: &[u8; BYTES], b: &[u8; BYTES]) -> u32 {
        let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
        words.map(|(&a, &b)| (u64::from_ne_bytes(a) ^ u64::from_ne_bytes(b)).count_ones()).sum()
    }
    // The rows are the inner loop, so that a short row costs no loop of its own.
    let (mut counts, size) = ([0; BLOCK], query.len());
    let (lines, rest) = query.as_chunks::<32>();
    let (words, bytes) = rest.as_chunks::<8>();
    kernel!(simd, {
        for (at, line) in (0..).step_by(32).zip(lines) {
            for (count, row) in counts.iter_mut().zip(rows.chunks_exact(size)) {
                *count += row[at..].first_chunk().map_or(0, |part| differing(line, part));
            }
        }
        for (at, word) in (size - rest.len()..).step_by(8).zip(words) {
            for (count, row) in counts.iter_mut().zip(rows.chunks_exact(size)) {
                *count += row[at..].first_chunk().map_or(0, |part| differing(word, part));
            }
        }
        for (at, byte) in (size - bytes.len()..).zip(bytes) {
            for (count, row) in counts.iter_mut().zip(rows.chunks_exact(size)) {
                *count += (byte ^ row[at]).count_ones();
            }
        }
    });
    counts
}
