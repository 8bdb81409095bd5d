//! Takes queries through one dimension block of one block: the inner loop of the `lower_bounds`, whose
//! opening comment has the formulas.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u32x16};
use knn_metric::space::Norm;

use crate::scan::codes::{DimensionBlock, ZERO};
use crate::scan::tile::{GROUPS, Stripe, is_wide, tile};
use crate::simd::bytes::{SEGMENT, dot, has_short_sums, widen};
use crate::simd::{Gaps, LANES, kernel};

/// What one dimension block needs of each query: its [`Terms`], and then each segment of its code,
/// after the value that the segment's integer sum starts from.
#[derive(Clone, Default)]
pub(super) struct Records {
    pub words: Vec<u32>,
    pub stride: usize,
}

/// The factors on the dimension block's sum and on the row's tail, the query's offset, and its threshold.
pub(super) type Terms = [f32; TERMS];
pub(super) const TERMS: usize = 4;

#[inline(always)]
pub(super) fn terms(record: &[u32]) -> &Terms {
    bytemuck::cast_ref::<[u32; TERMS], _>(
        record.first_chunk().expect("a record starts with its terms"),
    )
}

/// The queries that some row of a block is still in for.
#[derive(Default)]
pub(super) struct Survivors {
    pub slots: Vec<u32>,
    pub parts: Vec<Parts>,
}

/// For one query and each row of a block, the row's offset and the terms of the dimension blocks so far.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Parts(pub Stripe<f32>);

/// One dimension block of one block, and the queries' records for it.
#[derive(Clone, Copy)]
pub(super) struct Test<'b> {
    codes: &'b [Stripe<u32>],
    /// Only the first dimension block has offsets, and the last has tails only for an inner product.
    offsets: Option<&'b Stripe<f32>>,
    scales: &'b Stripe<f32>,
    tails: Option<&'b Stripe<f32>>,
    /// The block's largest error, which stands in for each row's own.
    error: f32,
    records: &'b [u32],
    stride: usize,
}

impl<'b> Test<'b> {
    #[inline(always)]
    pub fn new(
        block: &'b [Stripe<u32>],
        dimension_block: &DimensionBlock,
        error: f32,
        records: &'b Records,
    ) -> Self {
        Self {
            codes: &block[dimension_block.codes()],
            offsets: dimension_block.offsets().map(|stripe| floats(&block[stripe])),
            scales: floats(&block[dimension_block.scales()]),
            tails: dimension_block.tails().map(|stripe| floats(&block[stripe])),
            error,
            records: &records.words,
            stride: records.stride,
        }
    }

    /// Takes the first `count` survivors through the dimension block, and returns how many are left.
    #[inline(always)]
    pub fn run<S: Simd, N: Gaps>(&self, simd: S, count: usize, survivors: &mut Survivors) -> usize {
        let mut queue = Queue { next: 0, count, kept: 0 };
        if const { is_wide::<S>() } {
            self.by_tiles::<S, N, GROUPS, 4, false>(simd, &mut queue, survivors);
        } else if self.codes.len() > SEGMENT {
            self.by_tiles::<S, N, 1, 6, true>(simd, &mut queue, survivors);
            self.by_tiles::<S, N, GROUPS, 1, true>(simd, &mut queue, survivors);
        }
        self.by_tiles::<S, N, GROUPS, 1, false>(simd, &mut queue, survivors);
        queue.kept
    }

    /// Tests as many whole tiles of `Q` queries as the queue has.
    #[inline(always)]
    fn by_tiles<S: Simd, N: Gaps, const G: usize, const Q: usize, const LONG: bool>(
        &self,
        simd: S,
        queue: &mut Queue,
        survivors: &mut Survivors,
    ) {
        if queue.next + Q > queue.count {
            return;
        }
        kernel!(simd, {
            let (test, Queue { mut next, count, mut kept }) = (*self, *queue);
            let (slots, parts) = (&mut survivors.slots[..count], &mut survivors.parts[..count]);
            // Knowing the length spares the checks of every index into a record.
            let stride = if LONG { test.stride } else { TERMS + 1 + test.codes.len() };
            while next + Q <= count {
                let (mut tile, mut records) = ([0; Q], [&[][..]; Q]);
                for q in 0..Q {
                    tile[q] = slots[next + q];
                    records[q] = &test.records[tile[q] as usize * stride..][..stride];
                }
                let sums = test.sums::<S, N, G, Q, LONG>(simd, records);
                for q in 0..Q {
                    let before = test.offsets.unwrap_or(&parts[next + q].0);
                    let (after, survives) =
                        test.add::<S, N>(simd, before, sums[q], terms(records[q]));
                    // No processor can predict who survives. So every query is written to the end of
                    // the survivors, without a branch, and only a survivor moves that end on.
                    slots[kept] = tile[q];
                    for g in 0..GROUPS {
                        parts[kept].0[g] = after[g].into();
                    }
                    kept += usize::from(survives);
                }
                next += Q;
            }
            *queue = Queue { next, count, kept };
        });
    }

    /// Adds the dimension block's term to each row's part. Also tells whether any row is still in.
    #[inline(always)]
    fn add<S: Simd, N: Gaps>(
        &self,
        simd: S,
        before: &Stripe<f32>,
        sums: [i32x16<S>; GROUPS],
        &[weight, tail, offset, threshold]: &Terms,
    ) -> ([f32x16<S>; GROUPS], bool) {
        let mut parts = [f32x16::splat(simd, 0.0); GROUPS];
        for g in 0..GROUPS {
            let sum = total::<S, N>(sums[g]) * f32x16::from_slice(simd, &self.scales[g]);
            parts[g] = sum.mul_add(weight, f32x16::from_slice(simd, &before[g]));
        }
        let mut least = parts;
        if let Some(tails) = self.tails {
            for g in 0..GROUPS {
                least[g] = f32x16::from_slice(simd, &tails[g]).mul_add(tail, parts[g]);
            }
        }
        let least = least[0].min(least[1]).min(least[2].min(least[3]));
        let most = most_part::<S, N>(f32x16::splat(simd, threshold) + self.error, offset);
        (parts, least.simd_le(most).any_true())
    }

    /// Each query's integer sums with the rows, of which `G` groups are in registers at a time. Unless
    /// the dimension block is `LONG`, it is a single segment.
    #[inline(always)]
    fn sums<S: Simd, N: Gaps, const G: usize, const Q: usize, const LONG: bool>(
        &self,
        simd: S,
        records: [&[u32]; Q],
    ) -> [[i32x16<S>; GROUPS]; Q] {
        // The last segment has from 1 to `SEGMENT` stripes, and the others are whole.
        let whole =
            if LONG && has_segments(simd, N::NORM) { (self.codes.len() - 1) / SEGMENT } else { 0 };
        let (others, last) = self.codes.split_at(whole * SEGMENT);
        let mut all = [[i32x16::splat(simd, 0); GROUPS]; Q];
        for first in (0..GROUPS).step_by(G) {
            let mut sums = segment::<S, N, G, Q>(simd, last, first, records, whole);
            for (number, stripes) in others.as_chunks::<SEGMENT>().0.iter().enumerate() {
                let more = segment::<S, N, G, Q>(simd, stripes, first, records, number);
                for q in 0..Q {
                    for g in 0..G {
                        sums[q][g] += more[q][g];
                    }
                }
            }
            for q in 0..Q {
                all[q][first..first + G].copy_from_slice(&sums[q]);
            }
        }
        all
    }
}

/// The survivors from `next` up to `count` wait for their test. The first `kept` have passed it.
#[derive(Clone, Copy)]
struct Queue {
    next: usize,
    count: usize,
    kept: usize,
}

/// The sums of each record's segment of this `number` with `G` groups of rows, from `first` on.
#[inline(always)]
fn segment<S: Simd, N: Gaps, const G: usize, const Q: usize>(
    simd: S,
    stripes: &[Stripe<u32>],
    first: usize,
    mut words: [&[u32]; Q],
    number: usize,
) -> [[i32x16<S>; G]; Q] {
    let mut sums = [[i32x16::splat(simd, 0); G]; Q];
    for q in 0..Q {
        let start = TERMS + number * (SEGMENT + 1);
        sums[q] = [i32x16::splat(simd, words[q][start] as i32); G];
        words[q] = &words[q][start + 1..];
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

#[inline(always)]
pub(super) fn floats(stripe: &Stripe<u32>) -> &Stripe<f32> {
    bytemuck::cast_ref(stripe)
}

/// Minus the sum that these signed bytes give with a row of zeros.
#[inline(always)]
pub(super) fn start<S: Simd>(simd: S, signed: impl Iterator<Item = u32>) -> u32 {
    let mut sums = i32x16::splat(simd, 0);
    for word in signed {
        let negated = u32::from_ne_bytes(word.to_ne_bytes().map(u8::wrapping_neg));
        sums = dot(simd, sums, u8x64::splat(simd, ZERO), negated);
    }
    sums[0] as u32
}

/// Whether sums are taken a [`SEGMENT`] at a time. Otherwise a whole dimension block is one segment.
#[inline(always)]
pub(super) fn has_segments<S: Simd>(simd: S, norm: Norm) -> bool {
    has_short_sums(simd) && norm != Norm::Max
}

/// The largest part with which a row's code is within `reach` of a query's that has this offset.
#[inline(always)]
pub(super) fn most_part<S: Simd, N: Gaps>(reach: f32x16<S>, offset: f32) -> f32x16<S> {
    if N::NORM == Norm::SquaredL2 { reach.mul_add(reach, -offset) } else { reach - offset }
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
