//! The layout of a table's codes. They are in blocks of 64 rows, and a block is a run of *stripes*,
//! each with four bytes of every row:
//!
//! ```text
//! offsets    row 0 | row 1 | .. | row 63
//! scales     of the first dimension block
//! codes      row 0: a b c d | row 1: a b c d | ..
//!            row 0: e f g h | ..
//! tails      after the last dimension block only for an inner product
//! scales     of the second dimension block, and so on
//! errors
//! ```
//! So a query that stops early has read only the start of the block.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Buffer;

use super::quantize::Quantized;
use crate::error::Error;
use crate::scan::distance::Geometry;
use crate::scan::tile::{BLOCK, Stripe};
use crate::simd::{LANES, Lanes, Real, kernel, transpose};

#[derive(Debug)]
pub(crate) struct Blocks {
    pub dimension_blocks: Vec<DimensionBlock>,
    /// The stripes in a block.
    pub depth: usize,
    pub stripes: Buffer<Stripe<u32>>,
    /// The largest error in each block.
    pub largest_errors: Vec<f32>,
}

#[derive(Debug)]
pub(crate) struct DimensionBlock {
    /// Its position among the words of a row's code.
    pub words: Range<usize>,
    /// Its position in a block, from the offsets or its scales to its tails.
    pub stripes: Range<usize>,
}

impl DimensionBlock {
    #[inline(always)]
    pub fn offsets(&self) -> Option<usize> {
        (self.stripes.start == 0).then_some(0)
    }

    #[inline(always)]
    pub fn scales(&self) -> usize {
        self.stripes.start.max(1)
    }

    #[inline(always)]
    pub fn codes(&self) -> Range<usize> {
        self.scales() + 1..self.scales() + 1 + (self.words.end - self.words.start)
    }

    #[inline(always)]
    pub fn tails(&self) -> Option<usize> {
        Some(self.codes().end).filter(|&stripe| stripe < self.stripes.end)
    }
}

impl Blocks {
    /// Empty blocks for this many rows, whose codes have dimension blocks of these words.
    pub fn new(rows: usize, words: &[Range<usize>], geometry: Geometry) -> Result<Self, Error> {
        let (dimension_blocks, depth) = Self::plan(words, geometry);
        let len = rows.div_ceil(BLOCK);
        let (stripes, largest_errors) = (Buffer::zeroed(len * depth)?, vec![0.0; len]);
        Ok(Self { dimension_blocks, depth, stripes, largest_errors })
    }

    /// Where each dimension block is in a block, and the number of stripes in all.
    pub fn plan(words: &[Range<usize>], geometry: Geometry) -> (Vec<DimensionBlock>, usize) {
        let (mut dimension_blocks, mut depth) = (Vec::new(), 0);
        for (number, own) in words.iter().enumerate() {
            let has_tails = number + 1 < words.len() || geometry == Geometry::InnerProduct;
            let end = depth.max(1) + 1 + own.len() + usize::from(has_tails);
            dimension_blocks.push(DimensionBlock { words: own.clone(), stripes: depth..end });
            depth = end;
        }
        (dimension_blocks, depth + 1)
    }

    pub fn len(&self) -> usize {
        self.largest_errors.len()
    }

    /// The position of the errors in a block.
    pub fn errors(&self) -> usize {
        self.depth - 1
    }

    #[inline(always)]
    pub fn get(&self, block: usize) -> &[Stripe<u32>] {
        &self.stripes[block * self.depth..][..self.depth]
    }

    /// The words in a block.
    pub fn words(&self) -> usize {
        self.depth * BLOCK
    }
}

/// Fills a block with the codes of up to 64 rows, and returns their largest error.
#[inline(never)]
pub(super) fn pack<S: Simd>(
    simd: S,
    quantized: &Quantized,
    dimension_blocks: &[DimensionBlock],
    block: &mut [Stripe<u32>],
) -> f32 {
    let errors = block.len() - 1;
    for dimension_block in dimension_blocks {
        kernel!(
            simd,
            transpose_words(
                simd,
                quantized,
                dimension_block.words.start,
                &mut block[dimension_block.codes()]
            )
        );
    }
    for (row, code) in quantized.codes.iter().enumerate() {
        let mut set =
            |stripe: usize, value: f32| block[stripe].as_flattened_mut()[row] = value.to_bits();
        set(0, code.offset);
        set(errors, code.error);
        for (dimension_block, code) in dimension_blocks.iter().zip(quantized.dimension_blocks(row))
        {
            set(dimension_block.scales(), code.scale);
            if let Some(tails) = dimension_block.tails() {
                set(tails, code.tail);
            }
        }
    }
    quantized.codes.iter().fold(0.0, |largest, code| code.error.max(largest))
}

/// Fills each stripe with one word of every row, from the word `first` on.
#[inline(always)]
fn transpose_words<S: Simd>(
    simd: S,
    quantized: &Quantized,
    first: usize,
    stripes: &mut [Stripe<u32>],
) {
    // Shuffles move bits untouched, so words can pass as floats.
    type Words<S> = <f32 as Real>::Lanes<S>;
    let rows = quantized.codes.len().min(BLOCK);
    for (start, stripes) in (first..).step_by(LANES).zip(stripes.chunks_mut(LANES)) {
        for group in 0..rows.div_ceil(LANES) {
            let mut square = [Words::splat(simd, 0.0); LANES];
            for (i, lanes) in square.iter_mut().enumerate() {
                let words = quantized.window((group * LANES + i).min(rows - 1), start);
                *lanes = Words::load(simd, bytemuck::cast_ref(words));
            }
            let square = transpose(square);
            for i in 0..LANES {
                if let Some(stripe) = stripes.get_mut(i) {
                    stripe[group] = bytemuck::cast(square[i].array());
                }
            }
        }
    }
}
