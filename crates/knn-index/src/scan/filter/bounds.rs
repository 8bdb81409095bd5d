//! The filter: finds the rows whose codes do not rule them out.
//!
//! Let a row x and a query q have codes that stand for the points X and Q, with errors e and f. By
//! the triangle inequality `|x - q| >= |X - Q| - e - f`. So with a limit L on the distance, the row
//! is out if its *bound* `|X - Q| - e` exceeds the query's *threshold* `L + f`.
//!
//! With each side's offset a and scale s, and whole numbers that are summed exactly:
//!
//! ```text
//! Euclidean   |X - Q|^2 = a + a' - 2 s s' sum(c c')        a = s^2 sum(c^2)
//! Manhattan   |X - Q|   = a + a' - 2 s sum(min(c, c'))     a = s sum(c), as bytes
//! Chebyshev   |X - Q|   = s max |c - c'|
//! ```
//! Each rounding from there errs by half an epsilon of at most `2 (a + a')`, or of the threshold plus
//! e (squared, for Euclidean). The quantizer's `MARGIN` has moved both by more than all of them
//! together, always towards keeping the row. A bound equal to the threshold keeps it too.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u32x16};
use knn_metric::space::Norm;

use crate::scan::codes::{Code, CodeTable, ZERO};
use crate::scan::shortlist::Shortlist;
use crate::scan::tile::{BLOCK, GROUPS, Stripe, is_wide, tile};
use crate::simd::bytes::dot;
use crate::simd::{
    Gaps, L1, LANES, Max, SquaredL2, bits, kernel, lane_numbers, prefetch, set_bits,
};

/// The stripes that the first-level cache holds beside a tile's queries and lists.
const CACHED_STRIPES: usize = 96;
/// A tile fetches at most this many stripes of a block. The processor follows from there.
const FETCHED_STRIPES: usize = 16;

/// One query's side of the filter.
pub(crate) struct QueryFilter {
    words: Vec<u32>,
    /// The value that the integer sum starts from.
    start: i32,
    /// The factor on that sum, apart from the row's own scale.
    weight: f32,
    pub code: Code,
    pub threshold: f32,
    pub list: Shortlist,
}

impl QueryFilter {
    pub fn new(norm: Norm, code: Code, words: &[u32], list: Shortlist) -> Self {
        let (mut words, mut start) = (words.to_vec(), 0_i32);
        if norm == Norm::SquaredL2 {
            // The query's bytes become signed. A row's stay `ZERO` too high, which `start` undoes.
            for byte in bytemuck::cast_slice_mut::<u32, u8>(&mut words) {
                *byte ^= ZERO;
                start -= i32::from(*byte as i8) * i32::from(ZERO);
            }
        }
        let weight = match norm {
            Norm::SquaredL2 => -2.0 * code.scale,
            Norm::L1 => -2.0,
            Norm::Max => 1.0,
        };
        Self { words, start, weight, code, threshold: f32::INFINITY, list }
    }
}

/// A block's number, and a bit for each of its rows that may be part of an answer.
pub(crate) type Visit = (usize, u64);

/// Adds to each filter's list the rows of these blocks that are within its threshold.
#[inline(never)]
pub(crate) fn filter_blocks<S: Simd>(
    simd: S,
    table: &CodeTable,
    visits: &[Visit],
    filters: &mut [QueryFilter],
) {
    fn by_norm<S: Simd, N: Gaps>(
        simd: S,
        table: &CodeTable,
        visits: &[Visit],
        filters: &mut [QueryFilter],
    ) {
        if filters.len() == 1 {
            kernel!(simd, by_tiles::<S, N, GROUPS, 1>(simd, table, visits, filters));
        } else if const { is_wide::<S>() } {
            kernel!(simd, by_tiles::<S, N, GROUPS, 6>(simd, table, visits, filters));
        } else {
            kernel!(simd, by_tiles::<S, N, 1, 5>(simd, table, visits, filters));
        }
    }
    match table.encoder.quantizer.norm {
        Norm::SquaredL2 => by_norm::<S, SquaredL2>(simd, table, visits, filters),
        Norm::L1 => by_norm::<S, L1>(simd, table, visits, filters),
        Norm::Max => by_norm::<S, Max>(simd, table, visits, filters),
    }
}

#[inline(always)]
fn by_tiles<S: Simd, N: Gaps, const G: usize, const Q: usize>(
    simd: S,
    table: &CodeTable,
    visits: &[Visit],
    filters: &mut [QueryFilter],
) {
    let (stripes, terms, depth) = (&*table.stripes, &*table.terms, table.depth);
    // A tile of queries goes through as many blocks as stay in the first-level cache.
    let run = if Q == 1 { visits.len() } else { CACHED_STRIPES / (depth + 3) }.max(1);
    let tiles = filters.len().div_ceil(Q).max(1);
    for (i, some) in visits.chunks(run).enumerate() {
        let later = &visits[visits.len().min(if Q == 1 { 2 } else { (i + 1) * run })..];
        for (turn, filters) in filters.chunks_mut(Q).enumerate() {
            let mut tile = Tile::<Q>::new(filters, depth);
            for (j, &(number, allowed)) in some.iter().enumerate() {
                // Each tile fetches its share of a block of the next run.
                if let Some(&(later, _)) = later.get(j) {
                    let share = (turn..depth).step_by(tiles).take(FETCHED_STRIPES);
                    for stripe in share {
                        prefetch(simd, &stripes[later * depth + stripe]);
                    }
                    if turn == 0 {
                        prefetch(simd, &terms[later]);
                    }
                }
                let block = Block {
                    stripes: &stripes[number * depth..][..depth],
                    terms: &terms[number],
                    first_row: (number * BLOCK) as u32,
                    allowed,
                };
                for first in (0..GROUPS).step_by(G) {
                    tile.filter::<S, N, G>(simd, &block, first);
                }
            }
        }
    }
}

struct Block<'b> {
    stripes: &'b [Stripe<u32>],
    terms: &'b [Stripe<f32>; 3],
    first_row: u32,
    allowed: u64,
}

/// The filters of up to `Q` queries. The first stands in for any that are missing.
struct Tile<'s, const Q: usize> {
    words: [&'s [u32]; Q],
    starts: [i32; Q],
    weights: [f32; Q],
    offsets: [f32; Q],
    thresholds: [f32; Q],
    lists: [Option<&'s mut Shortlist>; Q],
}

impl<'s, const Q: usize> Tile<'s, Q> {
    #[inline(always)]
    fn new(filters: &'s mut [QueryFilter], depth: usize) -> Self {
        let (words, starts, weights) = ([&[][..]; Q], [0; Q], [0.0; Q]);
        // A missing query gets an infinite offset, so that no row passes for it.
        let (offsets, thresholds, lists) = ([f32::INFINITY; Q], [0.0; Q], [const { None }; Q]);
        let mut tile = Self { words, starts, weights, offsets, thresholds, lists };
        for (q, filter) in (0..Q).zip(filters) {
            (tile.words[q], tile.starts[q], tile.weights[q]) =
                (&filter.words, filter.start, filter.weight);
            (tile.offsets[q], tile.thresholds[q]) = (filter.code.offset, filter.threshold);
            tile.lists[q] = Some(&mut filter.list);
        }
        for q in 0..Q {
            tile.words[q] = &tile.words[if tile.lists[q].is_some() { q } else { 0 }][..depth];
        }
        tile
    }

    /// Filters the `G` groups of a block's rows from `first` on.
    #[inline(always)]
    fn filter<S: Simd, N: Gaps, const G: usize>(&mut self, simd: S, block: &Block, first: usize) {
        let squares = N::NORM == Norm::SquaredL2;
        let mut sums = [[i32x16::splat(simd, 0); G]; Q];
        for q in 0..Q {
            sums[q] = [i32x16::splat(simd, self.starts[q]); G];
        }
        let sums = tile(
            block.stripes,
            first,
            self.words,
            sums,
            #[inline(always)]
            |sums, rows, query| step::<S, N>(simd, sums, rows, query),
        );

        let [scales, offsets, errors] = block.terms;
        let (scales, offsets) = (&scales[first..][..G], &offsets[first..][..G]);
        let errors = &errors[first..][..G];
        // The distances between codes, still without the query's offset.
        let mut parts = [[f32x16::splat(simd, 0.0); G]; Q];
        let mut hits = 0;
        for q in 0..Q {
            let mut least = f32x16::splat(simd, f32::INFINITY);
            for g in 0..G {
                let sum = total::<S, N>(sums[q][g]) * f32x16::from_slice(simd, &scales[g]);
                let part = sum.mul_add(self.weights[q], f32x16::from_slice(simd, &offsets[g]));
                let excess = excess::<S, N>(simd, part, &errors[g], self.thresholds[q]);
                (parts[q][g], least) = (part, if g == 0 { excess } else { least.min(excess) });
            }
            hits |= u32::from(least.simd_le(-self.offsets[q]).any_true()) << q;
        }

        // Few tiles have a row that passes, so only those work out their bounds.
        for q in set_bits(hits) {
            let Some(list) = &mut self.lists[q] else { continue };
            list.reserve(G * LANES);
            let mut groups = 0;
            for g in 0..G {
                let excess = excess::<S, N>(simd, parts[q][g], &errors[g], self.thresholds[q]);
                groups |= u32::from(excess.simd_le(-self.offsets[q]).any_true()) << g;
            }
            for g in set_bits(groups) {
                let between = parts[q][g] + self.offsets[q];
                let between = if squares { between.max(0.0).sqrt() } else { between };
                let bounds = between - f32x16::from_slice(simd, &errors[g]);
                let lane = (first + g) * LANES;
                let kept =
                    bits(bounds.simd_le(self.thresholds[q])) & (block.allowed >> lane) as u32;
                let rows = lane_numbers(simd) + (block.first_row + lane as u32);
                list.append(simd, &bounds.into(), &rows.into(), kept);
            }
        }
    }
}

/// How far `part` lies beyond the threshold and the rows' errors, without taking a root.
#[inline(always)]
fn excess<S: Simd, N: Gaps>(
    simd: S,
    part: f32x16<S>,
    errors: &[f32; LANES],
    threshold: f32,
) -> f32x16<S> {
    let threshold = f32x16::from_slice(simd, errors) + threshold;
    if N::NORM == Norm::SquaredL2 {
        (-threshold).mul_add(threshold, part)
    } else {
        part - threshold
    }
}

/// Takes four more columns of 16 rows into their sums.
#[inline(always)]
fn step<S: Simd, N: Gaps>(simd: S, sums: i32x16<S>, rows: &[u32; LANES], query: u32) -> i32x16<S> {
    let rows: u8x64<S> = u32x16::from_slice(simd, rows).bitcast();
    let bytes: u8x64<S> = u32x16::splat(simd, query).bitcast();
    match N::NORM {
        Norm::SquaredL2 => dot(simd, sums, rows, query),
        Norm::L1 => dot(simd, sums, rows.min(bytes), 0x0101_0101),
        Norm::Max => (rows.max(bytes) - rows.min(bytes)).max(sums.bitcast::<u8x64<S>>()).bitcast(),
    }
}

/// Each lane's sum as a number. The largest gap is still spread over the lane's four bytes.
#[inline(always)]
fn total<S: Simd, N: Gaps>(mut sums: i32x16<S>) -> f32x16<S> {
    if N::NORM == Norm::Max {
        for shift in [16, 8] {
            sums = sums.bitcast::<u8x64<S>>().max((sums >> shift).bitcast::<u8x64<S>>()).bitcast();
        }
        sums &= 0xff;
    }
    sums.to_float()
}
