//! One code for each of many rows, laid out for the filter.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::space::Norm;
use knn_metric::{Buffer, Float, Points};

use super::matrix::Matrix;
use super::normalize::Normalizer;
use super::project::{Projection, dot};
use super::quantize::{MARGIN, Quantized, Quantizer};
use super::spread;
use crate::error::Error;
use crate::parallel;
use crate::scan::tile::{BLOCK, Stripe};
use crate::simd::{LANES, Lanes, Real, kernel, transpose};

/// The values that one thread encodes at a time.
const JOB_VALUES: usize = 1 << 17;
/// Rows are spread if that leaves at most this share of their codes' errors.
const SPREAD_ERROR: f32 = 0.8;

/// The codes are in blocks of 64 rows. A block has one stripe for every four columns:
///
/// ```text
/// row 0: a b c d | row 1: a b c d | .. | row 63: a b c d
/// row 0: e f g h | ..
/// ```
#[derive(Debug)]
pub(crate) struct CodeTable<T> {
    pub normalizer: Normalizer<T>,
    pub encoder: Encoder,
    /// The stripes in a block.
    pub depth: usize,
    pub stripes: Buffer<Stripe<u32>>,
    /// Each block's [`Code`](super::Code)s: the scales, the offsets and the errors.
    pub terms: Buffer<[Stripe<f32>; 3]>,
    /// The row at each position, in rising order, if the table holds only some of an index's rows.
    pub members: Option<Vec<u32>>,
}

/// Takes normalized rows to their codes.
#[derive(Debug)]
pub(crate) struct Encoder {
    pub transform: Transform,
    pub quantizer: Quantizer,
}

/// The linear map between normalizing a row and rounding it.
#[derive(Debug)]
pub(crate) enum Transform {
    Identity,
    Spread,
    Project(Projection),
}

impl Encoder {
    pub fn projection(&self) -> Option<&Projection> {
        if let Transform::Project(projection) = &self.transform { Some(projection) } else { None }
    }

    pub fn encode<S: Simd>(&self, simd: S, normalized: &Matrix, levels: u8, out: &mut Quantized) {
        let mut mapped = Matrix::default();
        let rounding = match &self.transform {
            Transform::Identity => return self.quantizer.quantize(simd, normalized, levels, out),
            Transform::Spread => {
                spread::across_columns(simd, normalized, &mut mapped);
                spread::rounding(normalized.columns)
            }
            Transform::Project(projection) => {
                projection.apply(simd, normalized, &mut mapped);
                projection.rounding()
            }
        };
        self.quantizer.quantize(simd, &mapped, levels, out);
        kernel!(simd, {
            for (code, row) in out.codes.iter_mut().zip(normalized.rows()) {
                // Add the map's rounding. Any underflow here is far below the `TINY` that the error
                // already includes.
                let more = rounding * dot(simd, row, row).sqrt();
                code.error = (code.error + more) * (1.0 + MARGIN);
            }
        });
    }
}

impl<T: Real> CodeTable<T> {
    /// Encodes every column of the points, of which there is at least one row.
    pub fn whole<S: Simd>(simd: S, points: &Points<T>, norm: Norm) -> Result<Self, Error> {
        let normalizer = Normalizer::new(points);
        let rows = if norm == Norm::SquaredL2 { LANES } else { BLOCK };
        let sample = normalizer.sample(simd, points, 0..rows);
        let quantizer = Quantizer::new(norm, &sample);
        let [plain, spread] = [Transform::Identity, Transform::Spread]
            .map(|transform| Encoder { transform, quantizer });
        let error = |encoder: &Encoder| {
            let mut quantized = Quantized::default();
            encoder.encode(simd, &sample, 127, &mut quantized);
            quantized.codes.iter().map(|code| code.error).sum::<f32>()
        };
        let spreads = norm == Norm::SquaredL2 && error(&spread) < SPREAD_ERROR * error(&plain);
        Self::new(simd, points, normalizer, if spreads { spread } else { plain })
    }

    /// Encodes a projection of the points, if one would speed up Euclidean searches.
    pub fn projected<S: Simd>(simd: S, points: &Points<T>) -> Result<Option<Self>, Error> {
        let normalizer = Normalizer::new(points);
        let Some(projection) = Projection::fit(simd, points, &normalizer) else { return Ok(None) };
        let quantizer = Quantizer::new(Norm::SquaredL2, &Matrix::zeros(0, 1));
        let encoder = Encoder { transform: Transform::Project(projection), quantizer };
        Self::new(simd, points, normalizer, encoder).map(Some)
    }

    fn new<S: Simd>(
        simd: S,
        points: &Points<T>,
        normalizer: Normalizer<T>,
        encoder: Encoder,
    ) -> Result<Self, Error> {
        let (blocks, width) = (points.len().div_ceil(BLOCK), points.dimension());
        let depth = encoder.projection().map_or(width, Projection::size).div_ceil(4);
        let (mut stripes, mut terms) = (Buffer::zeroed(blocks * depth)?, Buffer::zeroed(blocks)?);

        // Few long jobs, so that two threads seldom wait for the same fresh page.
        let job = JOB_VALUES.div_ceil(BLOCK * width).max(blocks.div_ceil(4 * parallel::threads()));
        let parts = stripes.chunks_mut(job * depth).zip(terms.chunks_mut(job));
        let mut jobs: Vec<_> = points.as_slice().chunks(job * BLOCK * width).zip(parts).collect();
        parallel::for_each(&mut jobs, &|(values, (stripes, terms))| {
            let (mut normalized, mut quantized, mut rows) = <(_, _, Vec<_>)>::default();
            for (block, values) in values.chunks(BLOCK * width).enumerate() {
                rows.clear();
                rows.extend((0..values.len()).step_by(width).map(|start| &values[start..]));
                normalizer.normalize(simd, &rows, &mut normalized);
                encoder.encode(simd, &normalized, 127, &mut quantized);
                pack(simd, &quantized, &mut stripes[block * depth..][..depth], &mut terms[block]);
            }
        });
        Ok(Self { normalizer, encoder, depth, stripes, terms, members: None })
    }
}

impl<T: Float> CodeTable<T> {
    /// The positions at which the table holds any of these rows.
    pub fn positions(&self, rows: &Range<usize>) -> Range<usize> {
        let position = |row: usize| match &self.members {
            Some(members) => members.partition_point(|&member| (member as usize) < row),
            None => row,
        };
        position(rows.start)..position(rows.end)
    }

    /// The row at this position.
    pub fn row(&self, position: usize) -> u32 {
        self.members.as_ref().map_or(position as u32, |members| members[position])
    }

    pub fn memory(&self) -> usize {
        let projection = self.encoder.projection().map_or(0, Projection::memory);
        let members = self.members.as_deref().map_or(0, size_of_val);
        let codes = size_of_val(&*self.stripes) + size_of_val(&*self.terms);
        self.normalizer.memory() + projection + members + codes
    }
}

#[inline(never)]
fn pack<S: Simd>(
    simd: S,
    quantized: &Quantized,
    stripes: &mut [Stripe<u32>],
    terms: &mut [Stripe<f32>; 3],
) {
    // Shuffles move bits untouched, so words can pass as floats.
    type Words<S> = <f32 as Real>::Lanes<S>;
    let rows = quantized.codes.len().min(BLOCK);
    kernel!(simd, {
        for (start, stripes) in (0..).step_by(LANES).zip(stripes.chunks_mut(LANES)) {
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
    });
    for (row, code) in quantized.codes.iter().enumerate() {
        for (terms, term) in terms.iter_mut().zip([code.scale, code.offset, code.error]) {
            terms.as_flattened_mut()[row] = term;
        }
    }
}
