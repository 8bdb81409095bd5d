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
use crate::simd::bytes::{SEGMENT, dot, has_short_sums, widen};
use crate::simd::{
    Gaps, L1, LANES, Max, SquaredL2, bits, kernel, lane_numbers, prefetch, set_bits,
};

/// The stripes that the first-level cache holds beside a tile's queries and lists.
const CACHED_STRIPES: usize = 96;
/// A tile fetches at most this many stripes of a block. The processor follows from there.
const FETCHED_STRIPES: usize = 16;

/// The hits that wait to be put on their shortlists, at most.
const QUEUE: usize = 32;

/// One query's side of the filter.
pub(crate) struct QueryFilter {
    /// Each segment of its code, after the value that the segment's integer sum starts from.
    words: Vec<u32>,
    /// The factor on that sum, apart from the row's own scale.
    weight: f32,
    pub code: Code,
    pub threshold: f32,
    pub list: Shortlist,
}

impl QueryFilter {
    pub fn new<S: Simd>(simd: S, norm: Norm, code: Code, bytes: &[u32], list: Shortlist) -> Self {
        let mut words = Vec::with_capacity(bytes.len() + bytes.len().div_ceil(SEGMENT));
        for segment in bytes.chunks(if has_segments(simd, norm) { SEGMENT } else { usize::MAX }) {
            if norm == Norm::SquaredL2 {
                // The query's bytes become signed. A row's stay `ZERO` too high, which the start undoes.
                let signed = segment.iter().map(|word| word ^ u32::from_ne_bytes([ZERO; 4]));
                words.push(kernel!(simd, start(simd, signed.clone())));
                words.extend(signed);
            } else {
                words.push(0);
                words.extend(segment);
            }
        }
        let weight = match norm {
            Norm::SquaredL2 => -2.0 * code.scale,
            Norm::L1 => -2.0,
            Norm::Max => 1.0,
        };
        Self { words, weight, code, threshold: f32::INFINITY, list }
    }
}

/// Minus the sum that these signed bytes give with a row of zeros.
#[inline(always)]
fn start<S: Simd>(simd: S, signed: impl Iterator<Item = u32>) -> u32 {
    let mut sums = i32x16::splat(simd, 0);
    for word in signed {
        let negated = u32::from_ne_bytes(word.to_ne_bytes().map(u8::wrapping_neg));
        sums = dot(simd, sums, u8x64::splat(simd, ZERO), negated);
    }
    sums[0] as u32
}

/// Whether sums are taken a [`SEGMENT`] at a time. Otherwise a whole code is one segment.
#[inline(always)]
fn has_segments<S: Simd>(simd: S, norm: Norm) -> bool {
    has_short_sums(simd) && norm != Norm::Max
}

/// A block's number, and a bit for each of its rows that may be part of an answer.
pub(crate) type Visit = (usize, u64);

/// Adds to each filter's list the rows of these blocks that are within its threshold.
#[inline(never)]
pub(crate) fn filter_blocks<S: Simd, T>(
    simd: S,
    table: &CodeTable<T>,
    visits: &[Visit],
    filters: &mut [QueryFilter],
) {
    fn by_norm<S: Simd, N: Gaps>(
        simd: S,
        table: Blocks,
        visits: &[Visit],
        filters: &mut [QueryFilter],
    ) {
        if filters.len() == 1 {
            kernel!(simd, by_tiles::<S, N, GROUPS, 1>(simd, table, visits, filters));
        } else if const { is_wide::<S>() } {
            kernel!(simd, by_tiles::<S, N, GROUPS, 6>(simd, table, visits, filters));
        } else {
            kernel!(simd, by_tiles::<S, N, 1, 6>(simd, table, visits, filters));
        }
    }
    let norm = table.encoder.quantizer.norm;
    let table = Blocks { stripes: &table.stripes, terms: &table.terms, depth: table.depth };
    match norm {
        Norm::SquaredL2 => by_norm::<S, SquaredL2>(simd, table, visits, filters),
        Norm::L1 => by_norm::<S, L1>(simd, table, visits, filters),
        Norm::Max => by_norm::<S, Max>(simd, table, visits, filters),
    }
}

#[inline(always)]
fn by_tiles<S: Simd, N: Gaps, const G: usize, const Q: usize>(
    simd: S,
    table: Blocks,
    visits: &[Visit],
    filters: &mut [QueryFilter],
) {
    let Blocks { stripes, terms, depth } = table;
    // A tile of queries goes through as many blocks as stay in the first-level cache.
    let run = if Q == 1 { visits.len() } else { CACHED_STRIPES / (depth + 3) }.max(1);
    let tiles = filters.len().div_ceil(Q).max(1);
    let mut hits = Hits::<G> { parts: [[[0.0; LANES]; G]; QUEUE], places: [(0, 0); QUEUE] };
    let mut queued = 0;
    for (start, some) in (0..).step_by(run).zip(visits.chunks(run)) {
        let later = &visits[visits.len().min(if Q == 1 { 2 } else { start + run })..];
        for turn in 0..filters.len().div_ceil(Q) {
            let mut tile = Tile::<Q>::new(filters, turn * Q);
            for (j, &(number, _)) in some.iter().enumerate() {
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
                let (block, terms) = (&stripes[number * depth..][..depth], &terms[number]);
                for first in (0..GROUPS).step_by(G) {
                    let sums = tile.sums::<S, N, G>(simd, block, first);
                    for q in 0..Q {
                        let parts = &mut hits.parts[queued % QUEUE];
                        let is_hit = tile.test::<S, N, G>(simd, q, sums[q], terms, first, parts);
                        hits.places[queued % QUEUE] =
                            ((turn * Q + q) as u32, ((start + j) * GROUPS + first) as u32);
                        queued += usize::from(is_hit);
                    }
                    if queued > QUEUE - Q {
                        hits.list::<S, N>(
                            simd,
                            std::mem::take(&mut queued),
                            table,
                            visits,
                            filters,
                        );
                        tile = Tile::new(filters, turn * Q);
                    }
                }
            }
        }
    }
    hits.list::<S, N>(simd, queued, table, visits, filters);
}

/// What the kernels read of a table. It has no float type, so they are compiled once for both.
#[derive(Clone, Copy)]
struct Blocks<'b> {
    stripes: &'b [Stripe<u32>],
    terms: &'b [[Stripe<f32>; 3]],
    depth: usize,
}

/// The filters of `Q` queries.
struct Tile<'s, const Q: usize> {
    words: [&'s [u32]; Q],
    weights: [f32; Q],
    offsets: [f32; Q],
    thresholds: [f32; Q],
}

impl<'s, const Q: usize> Tile<'s, Q> {
    /// The filters from `first` on. The last one stands in for any that are missing.
    #[inline(always)]
    fn new(filters: &'s [QueryFilter], first: usize) -> Self {
        let mut tile =
            Self { words: [&[]; Q], weights: [0.0; Q], offsets: [0.0; Q], thresholds: [0.0; Q] };
        for q in 0..Q {
            let filter = &filters[(first + q).min(filters.len() - 1)];
            tile.words[q] = &filter.words[..filters[0].words.len()];
            tile.weights[q] = filter.weight;
            tile.offsets[q] = filter.code.offset;
            tile.thresholds[q] = filter.threshold;
        }
        tile
    }

    /// Each query's integer sums with the `G` groups of a block's rows from `first` on.
    #[inline(always)]
    fn sums<S: Simd, N: Gaps, const G: usize>(
        &self,
        simd: S,
        block: &[Stripe<u32>],
        first: usize,
    ) -> [[i32x16<S>; G]; Q] {
        if !has_segments(simd, N::NORM) {
            return self.segment::<S, N, G>(simd, block, 0, first);
        }
        // The last segment has from 1 to `SEGMENT` stripes, and the others are whole.
        let whole = (block.len() - 1) / SEGMENT;
        let (others, last) = block.split_at(whole * SEGMENT);
        let mut sums = self.segment::<S, N, G>(simd, last, whole, first);
        for (number, stripes) in others.as_chunks::<SEGMENT>().0.iter().enumerate() {
            let more = self.segment::<S, N, G>(simd, stripes, number, first);
            for q in 0..Q {
                for g in 0..G {
                    sums[q][g] += more[q][g];
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn segment<S: Simd, N: Gaps, const G: usize>(
        &self,
        simd: S,
        stripes: &[Stripe<u32>],
        number: usize,
        first: usize,
    ) -> [[i32x16<S>; G]; Q] {
        let (mut sums, mut words) = ([[i32x16::splat(simd, 0); G]; Q], self.words);
        for q in 0..Q {
            let segment = &words[q][number * (SEGMENT + 1)..][..stripes.len() + 1];
            sums[q] = [i32x16::splat(simd, segment[0] as i32); G];
            words[q] = &segment[1..];
        }
        let mut sums = tile(
            stripes,
            first,
            words,
            sums,
            #[inline(always)]
            |sums, rows, query| step::<S, N>(simd, sums, rows, query),
        );
        if has_segments(simd, N::NORM) {
            for sum in sums.as_flattened_mut() {
                *sum = widen(simd, *sum);
            }
        }
        sums
    }

    /// Whether any of the rows with these sums is within the threshold of the query `q`. It fills
    /// `parts` with the distances between their codes, still without the query's offset.
    #[inline(always)]
    fn test<S: Simd, N: Gaps, const G: usize>(
        &self,
        simd: S,
        q: usize,
        sums: [i32x16<S>; G],
        [scales, offsets, errors]: &[Stripe<f32>; 3],
        first: usize,
        parts: &mut [[f32; LANES]; G],
    ) -> bool {
        let mut least = f32x16::splat(simd, f32::INFINITY);
        for g in 0..G {
            let sum = total::<S, N>(sums[g]) * f32x16::from_slice(simd, &scales[first + g]);
            let part = sum.mul_add(self.weights[q], f32x16::from_slice(simd, &offsets[first + g]));
            let excess = excess::<S, N>(simd, part, &errors[first + g], self.thresholds[q]);
            parts[g] = part.into();
            least = if g == 0 { excess } else { least.min(excess) };
        }
        least.simd_le(-self.offsets[q]).any_true()
    }
}

/// A queue of *hits*: `G` groups of rows, of which at least one is within a query's threshold.
///
/// No processor can predict which test gives a hit. So every test writes to the end of the queue,
/// without a branch, and only a hit moves that end on.
#[repr(C, align(64))]
struct Hits<const G: usize> {
    parts: [[[f32; LANES]; G]; QUEUE],
    /// The number of the filter, and that of the first group among all groups of the visits.
    places: [(u32, u32); QUEUE],
}

impl<const G: usize> Hits<G> {
    /// Works out the bounds of the first `count` hits, and lists the rows that pass.
    #[inline(never)]
    fn list<S: Simd, N: Gaps>(
        &self,
        simd: S,
        count: usize,
        table: Blocks,
        visits: &[Visit],
        filters: &mut [QueryFilter],
    ) {
        kernel!(simd, {
            for (parts, &(filter, group)) in self.parts[..count].iter().zip(&self.places) {
                let Some(QueryFilter { code, threshold, list, .. }) =
                    filters.get_mut(filter as usize)
                else {
                    continue;
                };
                let ((block, allowed), first) =
                    (visits[group as usize / GROUPS], group as usize % GROUPS);
                let errors = &table.terms[block][2][first..][..G];
                list.reserve(G * LANES);
                let mut groups = u32::from(G == 1);
                for g in (0..G).filter(|_| G > 1) {
                    let part = f32x16::from_slice(simd, &parts[g]);
                    let excess = excess::<S, N>(simd, part, &errors[g], *threshold);
                    groups |= u32::from(excess.simd_le(-code.offset).any_true()) << g;
                }
                for g in set_bits(groups) {
                    let between = f32x16::from_slice(simd, &parts[g]) + code.offset;
                    let squares = N::NORM == Norm::SquaredL2;
                    let between = if squares { between.max(0.0).sqrt() } else { between };
                    let bounds = between - f32x16::from_slice(simd, &errors[g]);
                    let lane = (first + g) * LANES;
                    let kept = bits(bounds.simd_le(*threshold)) & (allowed >> lane) as u32;
                    let rows = lane_numbers(simd) + (block * BLOCK + lane) as u32;
                    list.append(simd, &bounds.into(), &rows.into(), kept);
                }
            }
        });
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
