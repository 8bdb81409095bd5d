//! Finds the rows whose codes do not rule them out.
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
//!
//! A Euclidean code may have several *sections*, each with its own scale and its own term in that
//! sum. The sections after any one are its *tail*. By the Cauchy-Schwarz inequality, their terms take
//! off at most `2 t t'`, where t and t' are the lengths of the two tails. So there is a bound after
//! every section, and most queries leave a block long before its last:
//!
//! ```text
//! survivors = the queries that visit the block
//! for each section:
//!     for each survivor: add the section's term for every row, and drop out if all rows are out
//! put the rows that are still in on the survivors' shortlists
//! ```
//!
//! Each rounding errs by half an epsilon of at most `2 (a + a')`, or of the threshold plus e (squared,
//! for Euclidean). The quantizer's `MARGIN` has moved both by more than all of them together, always
//! towards keeping the row. A bound equal to the threshold keeps it too.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u32x16};
use knn_metric::space::Norm;

use crate::scan::codes::{Blocks, Quantized, Section, ZERO};
use crate::scan::shortlist::Shortlist;
use crate::scan::tile::{BLOCK, GROUPS, Stripe, is_wide, tile};
use crate::simd::bytes::{SEGMENT, dot, has_short_sums, widen};
use crate::simd::{
    Gaps, L1, LANES, Max, SquaredL2, bits, kernel, lane_numbers, prefetch, set_bits,
};

/// The queries that go through a block together. More fill the tiles of the late sections better,
/// and crowd the first-level cache.
const PARTY: usize = 128;
/// At most this many stripes of a section are fetched ahead. The processor follows from there.
const FETCHED_STRIPES: usize = 32;

/// A block's number, and a bit for each of its rows that may be part of an answer.
pub(crate) type Visit = (usize, u64);

/// The queries' side of the filter. A query's *slot* is its place among them.
pub(crate) struct Sieve<'t> {
    blocks: &'t Blocks,
    norm: Norm,
    /// One for each section.
    records: Vec<Records>,
    pub lists: Vec<Shortlist>,
    survivors: Survivors,
}

/// What one section needs of each query: its [`Terms`], and then each segment of its code, after the
/// value that the segment's integer sum starts from.
#[derive(Clone, Default)]
struct Records {
    words: Vec<u32>,
    stride: usize,
}

/// The factors on the section's sum and on the row's tail, the query's offset, and its threshold.
type Terms = [f32; TERMS];
const TERMS: usize = 4;

#[inline(always)]
fn terms(record: &[u32]) -> &Terms {
    bytemuck::cast_ref::<[u32; TERMS], _>(
        record.first_chunk().expect("a record starts with its terms"),
    )
}

/// The queries that some row of a block is still in for.
#[derive(Default)]
struct Survivors {
    slots: Vec<u32>,
    parts: Vec<Parts>,
}

/// For one query and each row of a block, the row's offset and the terms of the sections so far.
#[derive(Default)]
#[repr(align(64))]
struct Parts(Stripe<f32>);

impl<'t> Sieve<'t> {
    pub fn new(blocks: &'t Blocks, norm: Norm) -> Self {
        let records = vec![Records::default(); blocks.sections.len()];
        Self { blocks, norm, records, lists: Vec::new(), survivors: Survivors::default() }
    }

    /// Gives the next slot to the query that is this row of `codes`. It has no threshold yet.
    pub fn push<S: Simd>(&mut self, simd: S, codes: &Quantized, row: usize, list: Shortlist) {
        let segment = if has_segments(simd, self.norm) { SEGMENT } else { usize::MAX };
        let sections = self.blocks.sections.iter().zip(codes.sections(row));
        for (Records { words, stride }, (section, code)) in self.records.iter_mut().zip(sections) {
            let weight = match self.norm {
                Norm::SquaredL2 => -2.0 * code.scale,
                Norm::L1 => -2.0,
                Norm::Max => 1.0,
            };
            let terms: Terms = [weight, -2.0 * code.tail, codes.codes[row].offset, f32::INFINITY];
            let before = words.len();
            words.extend(terms.map(f32::to_bits));
            for segment in codes.words(row)[section.words.clone()].chunks(segment) {
                if self.norm == Norm::SquaredL2 {
                    // The query's bytes become signed. A row's stay `ZERO` too high, which the start undoes.
                    let signed = segment.iter().map(|word| word ^ u32::from_ne_bytes([ZERO; 4]));
                    words.push(kernel!(simd, start(simd, signed.clone())));
                    words.extend(signed);
                } else {
                    words.push(0);
                    words.extend(segment);
                }
            }
            *stride = words.len() - before;
        }
        self.lists.push(list);
        self.survivors.slots.resize(self.lists.len().min(PARTY), 0);
        self.survivors.parts.resize_with(self.lists.len().min(PARTY), Parts::default);
    }

    pub fn set_threshold(&mut self, slot: u32, threshold: f32) {
        for Records { words, stride } in &mut self.records {
            words[slot as usize * *stride + TERMS - 1] = threshold.to_bits();
        }
    }

    /// Adds to each visitor's list the rows of these blocks that are within its threshold. Returns
    /// the length of the longest list that has grown.
    #[inline(never)]
    pub fn sift<S: Simd>(&mut self, simd: S, visits: &[Visit], visitors: &[u32]) -> usize {
        match self.norm {
            Norm::SquaredL2 => kernel!(simd, self.by_norm::<S, SquaredL2>(simd, visits, visitors)),
            Norm::L1 => kernel!(simd, self.by_norm::<S, L1>(simd, visits, visitors)),
            Norm::Max => kernel!(simd, self.by_norm::<S, Max>(simd, visits, visitors)),
        }
    }

    #[inline(always)]
    fn by_norm<S: Simd, N: Gaps>(&mut self, simd: S, visits: &[Visit], visitors: &[u32]) -> usize {
        let (blocks, last, mut longest) = (self.blocks, self.blocks.len() - 1, 0);
        for (turn, party) in visitors.chunks(PARTY).enumerate() {
            for (i, &(number, allowed)) in visits.iter().enumerate() {
                let (block, error) = (blocks.get(number), blocks.largest_errors[number]);
                // The next block probably needs as many sections as this one.
                let next =
                    blocks.get(visits.get(i + 1).map_or(last.min(number + 1), |next| next.0));
                let mut count = party.len();
                match party {
                    // Copying a slice costs a call, which shows when there is one query.
                    &[slot] => self.survivors.slots[0] = slot,
                    _ => self.survivors.slots[..count].copy_from_slice(party),
                }
                for (section, records) in blocks.sections.iter().zip(&self.records) {
                    if turn == 0 {
                        for stripe in next[section.stripes.clone()].iter().take(FETCHED_STRIPES) {
                            prefetch(simd, stripe);
                        }
                    }
                    count = Test::new(block, section, error, records).run::<S, N>(
                        simd,
                        count,
                        &mut self.survivors,
                    );
                    if count == 0 {
                        break;
                    }
                }
                if count > 0 {
                    longest = longest.max(self.list::<S, N>(simd, count, number, allowed));
                }
            }
        }
        longest
    }

    /// Works out the bounds for the survivors of the last section, and lists the rows that pass.
    #[inline(always)]
    fn list<S: Simd, N: Gaps>(
        &mut self,
        simd: S,
        count: usize,
        block: usize,
        allowed: u64,
    ) -> usize {
        let errors = floats(&self.blocks.get(block)[self.blocks.errors()]);
        let Survivors { parts, slots, .. } = &self.survivors;
        let mut longest = 0;
        for (&slot, Parts(parts)) in slots[..count].iter().zip(parts) {
            let Records { words, stride } = &self.records[0];
            let [_, _, offset, threshold] = *terms(&words[slot as usize * stride..]);
            let list = &mut self.lists[slot as usize];
            list.reserve(BLOCK);
            let mut hits = 0;
            for g in 0..GROUPS {
                let most =
                    most_part::<S, N>(f32x16::from_slice(simd, &errors[g]) + threshold, offset);
                hits |=
                    u32::from(f32x16::from_slice(simd, &parts[g]).simd_le(most).any_true()) << g;
            }
            for g in set_bits(hits) {
                let between = f32x16::from_slice(simd, &parts[g]) + offset;
                let squares = N::NORM == Norm::SquaredL2;
                let between = if squares { between.max(0.0).sqrt() } else { between };
                let bounds = between - f32x16::from_slice(simd, &errors[g]);
                let kept = bits(bounds.simd_le(threshold)) & (allowed >> (g * LANES)) as u32;
                let positions = lane_numbers(simd) + (block * BLOCK + g * LANES) as u32;
                list.append(simd, &bounds.into(), &positions.into(), kept);
            }
            longest = longest.max(list.len());
        }
        longest
    }
}

/// One section of one block, and the queries' records for it.
#[derive(Clone, Copy)]
struct Test<'b> {
    codes: &'b [Stripe<u32>],
    /// Only the first section has offsets, and the last has no tails.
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
    fn new(block: &'b [Stripe<u32>], section: &Section, error: f32, records: &'b Records) -> Self {
        Self {
            codes: &block[section.codes()],
            offsets: section.offsets().map(|stripe| floats(&block[stripe])),
            scales: floats(&block[section.scales()]),
            tails: section.tails().map(|stripe| floats(&block[stripe])),
            error,
            records: &records.words,
            stride: records.stride,
        }
    }

    /// Takes the first `count` survivors through the section, and returns how many are left.
    #[inline(always)]
    fn run<S: Simd, N: Gaps>(&self, simd: S, count: usize, survivors: &mut Survivors) -> usize {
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

    /// Adds the section's term to each row's part. Also tells whether any row is still in.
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
    /// the section is `LONG`, it is a single segment.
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
fn floats(stripe: &Stripe<u32>) -> &Stripe<f32> {
    bytemuck::cast_ref(stripe)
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

/// Whether sums are taken a [`SEGMENT`] at a time. Otherwise a whole section is one segment.
#[inline(always)]
fn has_segments<S: Simd>(simd: S, norm: Norm) -> bool {
    has_short_sums(simd) && norm != Norm::Max
}

/// The largest part with which a row's code is within `reach` of a query's that has this offset.
#[inline(always)]
fn most_part<S: Simd, N: Gaps>(reach: f32x16<S>, offset: f32) -> f32x16<S> {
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
