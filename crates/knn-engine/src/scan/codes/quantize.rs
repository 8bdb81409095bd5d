//! Rounds a normalized row to one byte a column, and bounds what that changed.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use knn_metric::space::Norm;

use super::matrix::Matrix;
use super::normalize::TINY;
use crate::simd::bytes::{SEGMENT, has_short_sums};
use crate::simd::{LANES, kernel, window};

/// 32 roundings of `f32`. Offsets are made smaller by this fraction, and errors and thresholds larger,
/// which outweighs the dozen roundings in computing a bound from them. Each further dimension block of
/// a code adds a few roundings, and takes the same fraction off its offset again.
pub(crate) const MARGIN: f32 = 16.0 * f32::EPSILON;
/// The byte of the code 0.
pub(crate) const ZERO: u8 = 128;
/// The 32 codes that meet in a short sum are at most this many times `levels` long before rounding,
/// which lengthens them by at most sqrt(32) / 2. By the Cauchy-Schwarz inequality, the sum for a row
/// of 127 levels and a query of 64 is then at most 253.1 x 129.0, which fits 16 bits.
const SHORT_LENGTH: f32 = 1.97;

/// What is known of a row's code, besides its bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Code {
    /// The row's own term in a distance between codes, a little less than it is.
    pub offset: f32,
    /// An upper bound on the distance from the point that it stands for to the ideal normalized row.
    pub error: f32,
}

/// A dimension block's whole numbers c stand for the coordinates `scale * c`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DimensionBlockCode {
    pub scale: f32,
    /// An upper bound on the Euclidean length of all later dimension blocks' coordinates.
    pub tail: f32,
}

/// How rows are quantized for a norm.
///
/// Euclidean codes meet in a dot product, so each dimension block has the finest scale that holds it. The
/// other norms compare bytes, so all rows share a scale, and are first clamped to what it holds. Clamping
/// widens no gap, so a lower bound on clamped rows holds for the rows.
#[derive(Clone, Debug)]
pub(crate) struct Quantizer {
    pub norm: Norm,
    /// The largest magnitude that the shared scale can represent.
    pub bound: f32,
    /// The words of each dimension block, with four columns to a word. Each starts at a whole group of
    /// lanes.
    pub dimension_blocks: Vec<Range<usize>>,
}

impl Quantizer {
    /// The Euclidean quantizer whose dimension blocks end at these columns.
    pub fn in_dimension_blocks(ends: &[usize]) -> Self {
        let starts = std::iter::once(&0).chain(ends);
        let dimension_blocks =
            starts.zip(ends).map(|(start, end)| start / 4..end.div_ceil(4)).collect();
        Self { norm: Norm::SquaredL2, bound: TINY, dimension_blocks }
    }

    /// The quantizer that holds all but the rarest values of these normalized rows.
    pub fn new(norm: Norm, sample: &Matrix) -> Self {
        let euclidean = Self::in_dimension_blocks(&[sample.columns]);
        if norm == Norm::SquaredL2 {
            return euclidean;
        }
        let values = sample.rows().flat_map(|row| &row[..sample.columns]);
        let mut sizes: Vec<_> =
            values.map(|value| value.abs().to_bits()).filter(|&size| size > 0).collect();
        let rare = sizes.len() * 499 / 500;
        let size = if sizes.is_empty() { 0 } else { *sizes.select_nth_unstable(rare).1 };
        Self { norm, bound: (1.25 * f32::from_bits(size)).max(TINY), ..euclidean }
    }

    /// Rounds each row to codes from `-levels` to `levels`, in place of what `out` held. A row gets
    /// as many bytes as it has lanes, four to a word.
    #[inline(never)]
    pub fn quantize<S: Simd>(&self, simd: S, rows: &Matrix, levels: u8, out: &mut Quantized) {
        let groups = rows.columns.div_ceil(LANES);
        (out.groups, out.words) = (groups, rows.columns.div_ceil(4));
        out.bytes.resize(rows.len() * groups + 3, [0; LANES / 4]);
        out.dimension_blocks
            .resize(rows.len() * self.dimension_blocks.len(), DimensionBlockCode::default());
        out.codes.clear();
        let all = out
            .bytes
            .chunks_exact_mut(groups)
            .zip(out.dimension_blocks.chunks_mut(self.dimension_blocks.len()));
        kernel!(simd, {
            for (row, (bytes, dimension_blocks)) in rows.rows().zip(all) {
                let (row, levels) = (row.as_chunks().0, f32::from(levels));
                out.codes.push(if self.norm == Norm::SquaredL2 {
                    self.quantize_dimension_blocks(simd, row, levels, bytes, dimension_blocks)
                } else {
                    let (code, scale) = self.round::<S, false>(simd, row, levels, out.words, bytes);
                    dimension_blocks[0] = DimensionBlockCode { scale, tail: 0.0 };
                    code
                });
            }
        });
    }

    /// Rounds each dimension block by itself. They are at right angles, so their squared lengths add
    /// up, and so do their squared errors.
    #[inline(always)]
    fn quantize_dimension_blocks<S: Simd>(
        &self,
        simd: S,
        row: &[[f32; LANES]],
        levels: f32,
        bytes: &mut [[u32; LANES / 4]],
        dimension_blocks: &mut [DimensionBlockCode],
    ) -> Code {
        let (mut offset, mut error) = (0.0_f64, 0.0_f64);
        for (words, out) in self.dimension_blocks.iter().zip(dimension_blocks).rev() {
            let groups = words.start * 4 / LANES..(words.end * 4).div_ceil(LANES);
            let (row, bytes) = (&row[groups.clone()], &mut bytes[groups]);
            let (code, scale) = self.round::<S, true>(simd, row, levels, words.len(), bytes);
            // The offsets are a margin too small, and a tail must be too large.
            *out = DimensionBlockCode { scale, tail: (offset as f32).sqrt() * (1.0 + MARGIN) };
            offset += f64::from(code.offset);
            error += f64::from(code.error).powi(2);
        }
        let margin = MARGIN * (self.dimension_blocks.len() - 1) as f32;
        Code { offset: offset as f32 * (1.0 - margin), error: error.sqrt() as f32 }
    }

    /// Rounds one dimension block, and returns its scale too.
    #[inline(always)]
    fn round<S: Simd, const SQUARES: bool>(
        &self,
        simd: S,
        row: &[[f32; LANES]],
        levels: f32,
        words: usize,
        bytes: &mut [[u32; LANES / 4]],
    ) -> (Code, f32) {
        /// Adding this rounds to a whole number, and leaves it plus [`ZERO`] in the lowest byte.
        const SHIFT: f32 = (3 << 22 | ZERO as u32) as f32;
        let zero = f32x16::splat(simd, 0.0);
        let mut bound = self.bound;
        if SQUARES {
            let mut largest = zero;
            for group in row {
                largest = largest.max(f32x16::from_slice(simd, group).abs());
            }
            bound = largest.reduce_max().max(TINY);
            if has_short_sums(simd) {
                bound = bound.max(longest_short_part(simd, row) / SHORT_LENGTH);
            }
        }
        let (scale, inverse) = (bound / levels, levels / bound);
        let (mut total, mut sum, mut largest) = (i32x16::splat(simd, 0), zero, zero);
        for (group, bytes) in row.iter().zip(bytes) {
            let values = f32x16::from_slice(simd, group);
            let values = if SQUARES { values } else { values.max(-bound).min(bound) };
            let shifted = values * inverse + SHIFT;
            let (code, gap) = (shifted.bitcast::<i32x16<S>>(), values - (shifted - SHIFT) * scale);
            *bytes = bytemuck::cast(code.to_array().map(|code| code as u8));
            let code = code - SHIFT.to_bits() as i32;
            total += if SQUARES { code * code } else { code };
            sum += if SQUARES { gap * gap } else { gap.abs() };
            largest = largest.max(gap.abs());
        }
        let (total, columns) = (total.reduce_sum(), (4 * words) as f32);
        // The norm of the gaps, the norm of a row of ones, and the offset.
        let (gaps, ones, offset) = match self.norm {
            _ if SQUARES => (sum.reduce_sum().sqrt(), columns.sqrt(), scale * scale * total as f32),
            Norm::Max => (largest.reduce_max(), 1.0, 0.0),
            _ => (sum.reduce_sum(), columns, scale * (total + 4 * words as i32 * 128) as f32),
        };
        // Summing errs by a rounding for each column. Normalizing a value and taking its gap err by
        // five roundings of `bound` together, and by less than `TINY` where they underflow.
        let summed = gaps * (1.0 + (columns + 8.0) * f32::EPSILON);
        let error = summed + ones * (4.0 * f32::EPSILON * bound + TINY);
        (Code { offset: offset * (1.0 - MARGIN), error: error * (1.0 + MARGIN) }, scale)
    }
}

/// The greatest Euclidean length of the values of this row that meet in one short sum.
#[inline(always)]
fn longest_short_part<S: Simd>(simd: S, row: &[[f32; LANES]]) -> f32 {
    let mut longest = 0.0_f32;
    for segment in row.chunks(4 * SEGMENT / LANES) {
        let mut squares = f32x16::splat(simd, 0.0);
        for group in segment {
            let values = f32x16::from_slice(simd, group);
            squares += values * values;
        }
        // The four positions in a word.
        let (low, high) = squares.split();
        let (low, high) = (low + high).split();
        let [a, b, c, d] = (low + high).to_array();
        longest = longest.max((a + b).max(c + d));
    }
    longest.sqrt()
}

/// The codes of a few rows.
#[derive(Default)]
pub(crate) struct Quantized {
    pub codes: Vec<Code>,
    dimension_blocks: Vec<DimensionBlockCode>,
    bytes: Vec<[u32; LANES / 4]>,
    groups: usize,
    words: usize,
}

impl Quantized {
    pub fn dimension_blocks(&self, row: usize) -> &[DimensionBlockCode] {
        let count = self.dimension_blocks.len() / self.codes.len();
        &self.dimension_blocks[row * count..][..count]
    }

    pub fn dimension_blocks_mut(&mut self, row: usize) -> &mut [DimensionBlockCode] {
        let count = self.dimension_blocks.len() / self.codes.len();
        &mut self.dimension_blocks[row * count..][..count]
    }

    /// A row's words from `start` on, and whatever follows them.
    #[inline(always)]
    pub fn window(&self, row: usize, start: usize) -> &[u32; LANES] {
        window(self.bytes.as_flattened(), row * self.groups * (LANES / 4) + start)
    }

    /// A row's bytes, four to a word.
    #[inline]
    pub fn words(&self, row: usize) -> &[u32] {
        &self.bytes[row * self.groups..].as_flattened()[..self.words]
    }
}
