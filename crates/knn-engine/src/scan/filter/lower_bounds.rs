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
//! A Euclidean code may have several *dimension blocks*, each with its own scale and its own term in that
//! sum. The dimension blocks after any one are its *tail*. By the Cauchy-Schwarz inequality, their
//! terms take off at most `2 t t'`, where t and t' are the lengths of the two tails. So there is a
//! bound after every dimension block, and most queries leave a block long before its last:
//!
//! ```text
//! survivors = the queries that visit the block
//! for each dimension block:
//!     for each survivor: add the dimension block's term for every row, and drop out if all rows are out
//! put the rows that are still in on the survivors' shortlists
//! ```
//!
//! For an [inner product](crate::scan::codes::inner_product), the sum with the last tails is itself the bound.
//!
//! Each rounding errs by half an epsilon of at most `2 (a + a')`, or of the threshold plus e (squared,
//! for Euclidean). The quantizer's `MARGIN` has moved both by more than all of them together, always
//! towards keeping the row. A bound equal to the threshold keeps it too.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use knn_metric::space::Norm;

use super::dimension_block::{
    Parts, Records, Survivors, TERMS, Terms, Test, floats, has_segments, most_part, start, terms,
};
use super::far::FarBound;
use crate::scan::codes::{Blocks, Quantized, ZERO};
use crate::scan::distance::Geometry;
use crate::scan::shortlist::Shortlist;
use crate::scan::tile::{BLOCK, GROUPS};
use crate::simd::bytes::SEGMENT;
use crate::simd::{
    Gaps, L1, LANES, Max, SquaredL2, bits, kernel, lane_numbers, prefetch, set_bits,
};

/// The queries that go through a block together. More fill the tiles of the late dimension blocks better,
/// and crowd the first-level cache.
const PARTY: usize = 128;
/// At most this many stripes of a dimension block are fetched ahead. The processor follows from there.
const FETCHED_STRIPES: usize = 32;

/// A block's number, and a bit for each of its rows that may be part of an answer.
pub(crate) type Visit = (usize, u64);

/// The queries' side of the filter. A query's *slot* is its position among them.
pub(crate) struct LowerBounds<'t> {
    blocks: &'t Blocks,
    geometry: Geometry,
    /// One for each dimension block.
    records: Vec<Records>,
    pub lists: Vec<Shortlist>,
    /// One for each query. It is empty for projected codes, and under any norm but the Euclidean.
    pub far_bounds: Vec<FarBound>,
    survivors: Survivors,
}

impl<'t> LowerBounds<'t> {
    pub fn new(blocks: &'t Blocks, geometry: Geometry) -> Self {
        let records = vec![Records::default(); blocks.dimension_blocks.len()];
        let (lists, far_bounds, survivors) = Default::default();
        Self { blocks, geometry, records, lists, far_bounds, survivors }
    }

    /// Gives the next slot to the query that is this row of `codes`. It has no threshold yet.
    pub fn push<S: Simd>(&mut self, simd: S, codes: &Quantized, row: usize, list: Shortlist) {
        let segment = if has_segments(simd, self.geometry.norm()) { SEGMENT } else { usize::MAX };
        let dimension_blocks = self.blocks.dimension_blocks.iter().zip(codes.dimension_blocks(row));
        for (Records { words, stride }, (dimension_block, code)) in
            self.records.iter_mut().zip(dimension_blocks)
        {
            let weight = match self.geometry.norm() {
                Norm::SquaredL2 => -2.0 * code.scale,
                Norm::L1 => -2.0,
                Norm::Max => 1.0,
            };
            let terms: Terms = [weight, -2.0 * code.tail, codes.codes[row].offset, f32::INFINITY];
            let before = words.len();
            words.extend(terms.map(f32::to_bits));
            for segment in codes.words(row)[dimension_block.words.clone()].chunks(segment) {
                if self.geometry.norm() == Norm::SquaredL2 {
                    // The query's bytes become signed. A row's stay `ZERO` too high, which the start
                    // undoes.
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
        // The kernel compares with the threshold's square less the offset. An inner product's bound
        // is not to be squared, so its threshold goes in the offset's place.
        let is_product = self.geometry == Geometry::InnerProduct;
        let last = if is_product { &[-threshold, 0.0][..] } else { &[threshold] };
        for Records { words, stride } in &mut self.records {
            let terms = &mut words[slot as usize * *stride..][..TERMS];
            terms[TERMS - last.len()..].copy_from_slice(bytemuck::cast_slice(last));
        }
    }

    /// Adds to each visitor's list the rows of these blocks that are within its threshold. Returns
    /// the length of the longest list that has grown.
    #[inline(never)]
    pub fn filter_blocks<S: Simd>(&mut self, simd: S, visits: &[Visit], visitors: &[u32]) -> usize {
        match self.geometry.norm() {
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
                // The next block probably needs as many dimension blocks as this one.
                let next =
                    blocks.get(visits.get(i + 1).map_or(last.min(number + 1), |next| next.0));
                let mut count = party.len();
                match party {
                    // Copying a slice costs a call, which shows when there is one query.
                    &[slot] => self.survivors.slots[0] = slot,
                    _ => self.survivors.slots[..count].copy_from_slice(party),
                }
                for (dimension_block, records) in blocks.dimension_blocks.iter().zip(&self.records)
                {
                    if turn == 0 {
                        for stripe in
                            next[dimension_block.stripes.clone()].iter().take(FETCHED_STRIPES)
                        {
                            prefetch(simd, stripe);
                        }
                    }
                    count = Test::new(block, dimension_block, error, records).run::<S, N>(
                        simd,
                        count,
                        &mut self.survivors,
                    );
                    if count == 0 {
                        break;
                    }
                }
                if count > 0
                    && N::NORM == Norm::SquaredL2
                    && self.geometry == Geometry::InnerProduct
                {
                    longest = longest.max(self.list_products(simd, count, number, allowed));
                } else if count > 0 {
                    longest = longest.max(self.list::<S, N>(simd, count, number, allowed));
                }
            }
        }
        longest
    }

    /// As [`list`](Self::list), for an inner product.
    #[inline(always)]
    fn list_products<S: Simd>(
        &mut self,
        simd: S,
        count: usize,
        block: usize,
        allowed: u64,
    ) -> usize {
        // The last dimension block's tails come just before the errors.
        let tails = floats(&self.blocks.get(block)[self.blocks.errors() - 1]);
        let Records { words, stride } = &self.records[self.records.len() - 1];
        let Survivors { parts, slots, .. } = &self.survivors;
        let mut longest = 0;
        for (&slot, Parts(parts)) in slots[..count].iter().zip(parts) {
            let [_, tail, offset, _] = *terms(&words[slot as usize * stride..]);
            let list = &mut self.lists[slot as usize];
            list.reserve(BLOCK);
            for g in 0..GROUPS {
                let part = f32x16::from_slice(simd, &parts[g]);
                let bounds = f32x16::from_slice(simd, &tails[g]).mul_add(tail, part);
                let kept = bits(bounds.simd_le(-offset)) & (allowed >> (g * LANES)) as u32;
                if kept != 0 {
                    let positions = lane_numbers(simd) + (block * BLOCK + g * LANES) as u32;
                    list.append(simd, &bounds.into(), &positions.into(), kept);
                }
            }
            longest = longest.max(list.len());
        }
        longest
    }

    /// Works out the bounds for the survivors of the last dimension block, and lists the rows that pass.
    #[inline(always)]
    fn list<S: Simd, N: Gaps>(
        &mut self,
        simd: S,
        count: usize,
        block: usize,
        allowed: u64,
    ) -> usize {
        let stripes = self.blocks.get(block);
        let (offsets, errors) = (floats(&stripes[0]), floats(&stripes[self.blocks.errors()]));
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
                let errors = f32x16::from_slice(simd, &errors[g]);
                let mut bounds = between - errors;
                if squares && let Some(far) = self.far_bounds.get(slot as usize) {
                    bounds = far.raise(bounds, f32x16::from_slice(simd, &offsets[g]), errors);
                }
                let kept = bits(bounds.simd_le(threshold)) & (allowed >> (g * LANES)) as u32;
                if kept != 0 {
                    let positions = lane_numbers(simd) + (block * BLOCK + g * LANES) as u32;
                    list.append(simd, &bounds.into(), &positions.into(), kept);
                }
            }
            longest = longest.max(list.len());
        }
        longest
    }
}
