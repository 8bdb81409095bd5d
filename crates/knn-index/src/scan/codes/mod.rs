//! The codes of all rows, and how rows and queries get them.
//!
//! `normalize` centres and scales a row, `project` may shorten it, and `quantize` rounds it to bytes.
//! Each step bounds its own rounding error, and the code carries their total.

mod matrix;
pub(crate) mod normalize;
pub(crate) mod project;
pub(crate) mod quantize;

use fearless_simd::Simd;
use knn_metric::space::Norm;
use knn_metric::{Buffer, Points};

pub(crate) use self::matrix::Matrix;
pub(crate) use self::normalize::Normalizer;
use self::project::{Projection, dot};
pub(crate) use self::quantize::{Code, MARGIN, Quantized, Quantizer, ZERO};
use super::tile::{BLOCK, Stripe};
use crate::error::Error;
use crate::parallel;
use crate::sample::sample;
use crate::simd::{LANES, Lanes, Real, kernel, transpose};

/// With more columns, a dot product of codes could overflow 32 bits.
const WIDEST: usize = 1 << 16;
/// Fewer queries take less time without codes than it takes to make them.
pub(crate) const LEAST_QUERIES: usize = 24;
/// A projection is fitted to this many rows for each direction, and repaid by half as many queries.
const ROWS_PER_DIRECTION: usize = 16;
/// With fewer rows for each direction, projecting a query and measuring the further rows that it lets
/// through cost more than the shorter codes save.
const LEAST_ROWS: usize = 64;
/// The values that one thread encodes at a time.
const JOB_VALUES: usize = 1 << 17;

/// The tables that a scan tries in turn: the codes of the rows' projections, if those hold enough of
/// the variance, and then the codes of the rows themselves.
#[derive(Clone, Debug)]
pub(crate) struct Codes<T> {
    pub normalizer: Normalizer<T>,
    pub tables: Vec<CodeTable>,
}

/// One code for each row, in blocks of 64 rows. A block has one stripe for every four columns:
///
/// ```text
/// row 0: a b c d | row 1: a b c d | .. | row 63: a b c d
/// row 0: e f g h | ..
/// ```
#[derive(Clone, Debug)]
pub(crate) struct CodeTable {
    pub encoder: Encoder,
    /// The stripes in a block.
    pub depth: usize,
    pub stripes: Buffer<Stripe<u32>>,
    /// Each block's [`Code`](quantize::Code)s: the scales, the offsets and the errors.
    pub terms: Buffer<[Stripe<f32>; 3]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Encoder {
    pub projection: Option<Projection>,
    pub quantizer: Quantizer,
}

impl Encoder {
    pub fn encode<S: Simd>(&self, simd: S, normalized: &Matrix, levels: u8, out: &mut Quantized) {
        let Some(projection) = &self.projection else {
            return self.quantizer.quantize(simd, normalized, levels, out);
        };
        let mut projected = Matrix::default();
        projection.apply(simd, normalized, &mut projected);
        self.quantizer.quantize(simd, &projected, levels, out);
        kernel!(simd, {
            for (code, row) in out.codes.iter_mut().zip(normalized.rows()) {
                // Add the projection's rounding. Any underflow here is far below the `TINY` that
                // the error already includes.
                let more = projection.rounding() * dot(simd, row, row).sqrt();
                code.error = (code.error + more) * (1.0 + MARGIN);
            }
        });
    }
}

impl<T: Real> Codes<T> {
    /// Encodes the points, if that repays itself over this many queries.
    pub fn build<S: Simd>(
        simd: S,
        points: &Points<T>,
        norm: Option<Norm>,
        queries: usize,
    ) -> Result<Option<Self>, Error> {
        let (rows, width) = (points.len(), points.dimension());
        let repaid = rows >= BLOCK && width <= WIDEST && queries >= LEAST_QUERIES;
        let Some(norm) = norm.filter(|_| repaid) else { return Ok(None) };
        let normalizer = Normalizer::new(points);
        let normalized_sample = |count: usize| {
            let mut normalized = Matrix::default();
            normalizer.normalize(simd, &sample(points, count).collect::<Vec<_>>(), &mut normalized);
            normalized
        };
        let euclidean = norm == Norm::SquaredL2;
        let quantizer = Quantizer::new(norm, &normalized_sample(if euclidean { 0 } else { BLOCK }));
        let size = Projection::size(width).filter(|size| {
            euclidean && rows / size >= LEAST_ROWS && queries / size >= ROWS_PER_DIRECTION / 2
        });
        let projection = size.and_then(|size| {
            Projection::fit(simd, normalized_sample(size * ROWS_PER_DIRECTION), size)
        });

        let blocks = rows.div_ceil(BLOCK);
        let mut tables = Vec::new();
        for projection in projection.into_iter().map(Some).chain([None]) {
            let depth = projection.as_ref().map_or(width, Projection::size_out).div_ceil(4);
            let (stripes, terms) = (Buffer::zeroed(blocks * depth)?, Buffer::zeroed(blocks)?);
            tables.push(CodeTable {
                encoder: Encoder { projection, quantizer },
                depth,
                stripes,
                terms,
            });
        }

        // Few long jobs, so that two threads seldom wait for the same fresh page.
        let job = JOB_VALUES.div_ceil(BLOCK * width).max(blocks.div_ceil(4 * parallel::threads()));
        let values = points.as_slice().chunks(job * BLOCK * width);
        let mut jobs: Vec<_> = values.map(|values| (values, Vec::new())).collect();
        for CodeTable { encoder, depth, stripes, terms } in &mut tables {
            let parts = stripes.chunks_mut(job * *depth).zip(terms.chunks_mut(job));
            jobs.iter_mut()
                .zip(parts)
                .for_each(|(job, part)| job.1.push((&*encoder, *depth, part)));
        }
        parallel::for_each(&mut jobs, &|(values, parts)| {
            let (mut normalized, mut quantized, mut rows) = <(_, _, Vec<_>)>::default();
            for (block, values) in values.chunks(BLOCK * width).enumerate() {
                rows.clear();
                rows.extend((0..values.len()).step_by(width).map(|start| &values[start..]));
                normalizer.normalize(simd, &rows, &mut normalized);
                for (encoder, depth, (stripes, terms)) in parts.iter_mut() {
                    encoder.encode(simd, &normalized, 127, &mut quantized);
                    pack(
                        simd,
                        &quantized,
                        &mut stripes[block * *depth..][..*depth],
                        &mut terms[block],
                    );
                }
            }
        });
        Ok(Some(Self { normalizer, tables }))
    }
}

impl<T: crate::Float> Codes<T> {
    pub fn memory(&self) -> usize {
        let tables = self.tables.iter().map(|table| {
            let projection = table.encoder.projection.as_ref().map_or(0, Projection::memory);
            size_of_val(&*table.stripes) + size_of_val(&*table.terms) + projection
        });
        self.normalizer.memory() + tables.sum::<usize>()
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
