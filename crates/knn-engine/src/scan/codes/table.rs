//! One code for each of many rows, laid out for the filter.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Norm, StoredRows};

use super::blocks::{Blocks, pack};
use super::cells::Cells;
use super::matrix::{Matrix, dot};
use super::normalize::Normalizer;
use super::project::{Fitted, Projection};
use super::quantize::{MARGIN, Quantized, Quantizer};
use super::{hadamard, inner_product};
use crate::error::Error;
use crate::parallel;
use crate::scan::distance::Geometry;
use crate::scan::gather::gather;
use crate::scan::tile::BLOCK;
use crate::simd::{LANES, Real, kernel};

/// Rows are rotated if that leaves at most this fraction of their codes' errors.
const ROTATED_ERROR: f32 = 0.8;

#[derive(Debug)]
pub(crate) struct CodeTable<T> {
    pub normalizer: Normalizer<T>,
    pub encoder: Encoder,
    pub blocks: Blocks,
    pub len: usize,
    /// The row at each position, unless the table holds all rows of an index in their own order.
    pub members: Option<Vec<u32>>,
    pub cells: Option<Cells>,
}

/// Takes normalized rows to their codes.
#[derive(Debug)]
pub(crate) struct Encoder {
    pub geometry: Geometry,
    /// The linear map between normalizing a row and rounding it, if there is one.
    pub projection: Option<Projection>,
    /// Whether a Hadamard rotation stands there in place of a projection.
    pub rotates: bool,
    pub quantizer: Quantizer,
}

impl Encoder {
    pub fn encode<S: Simd, T: Float>(
        &self,
        simd: S,
        normalized: &Matrix,
        levels: u8,
        out: &mut Quantized,
    ) {
        let mut mapped = Matrix::default();
        let rounding = if let Some(projection) = &self.projection {
            projection.apply(simd, normalized, &mut mapped);
            Some(projection.rounding())
        } else if self.rotates {
            hadamard::rotate(simd, normalized, &mut mapped);
            Some(hadamard::rounding(normalized.columns))
        } else {
            None
        };
        if let Some(rounding) = rounding {
            self.quantizer.quantize(simd, &mapped, levels, out);
            kernel!(simd, {
                for (code, row) in out.codes.iter_mut().zip(normalized.rows()) {
                    // Add the map's rounding. Any underflow here is far below the `TINY` that the
                    // error already includes.
                    let more = rounding * dot(simd, row, row).sqrt();
                    code.error = (code.error + more) * (1.0 + MARGIN);
                }
            });
        } else {
            self.quantizer.quantize(simd, normalized, levels, out);
        }
        if self.geometry == Geometry::InnerProduct {
            let projected = self.projection.as_ref().map(|projection| (projection, &mapped));
            inner_product::move_into_tails::<S, T>(simd, normalized, projected, out);
        }
    }

    /// An upper bound on the factor by which it lengthens a distance.
    pub fn operator_norm(&self) -> f64 {
        self.projection.as_ref().map_or(1.0, |projection| projection.operator_norm)
    }
}

impl<T: Real> CodeTable<T> {
    /// Encodes every column of the points, of which there is at least one row.
    pub fn whole<S: Simd>(
        simd: S,
        points: &StoredRows<T>,
        geometry: Geometry,
    ) -> Result<Self, Error> {
        let (normalizer, norm) = (Normalizer::new(points), geometry.norm());
        let rows = if norm == Norm::SquaredL2 { LANES } else { BLOCK };
        let sample = normalizer.sample(simd, points, 0..rows);
        let quantizer = Quantizer::new(norm, &sample);
        let rotates = norm == Norm::SquaredL2 && gains_by_rotation(simd, &quantizer, &sample);
        let encoder = Encoder { geometry, projection: None, rotates, quantizer };
        Self::new(simd, points, normalizer, encoder, None)
    }

    /// Encodes a projection of the points, in cells, if that would speed up searches. The geometry
    /// has Euclidean codes.
    pub fn projected<S: Simd>(
        simd: S,
        points: &StoredRows<T>,
        geometry: Geometry,
    ) -> Result<Option<Self>, Error> {
        let normalizer = Normalizer::new(points);
        let Some(Fitted { projection, ends, leading }) = Projection::fit(simd, points, &normalizer)
        else {
            return Ok(None);
        };
        let (cells, order) = Cells::new(simd, points, &normalizer, leading);
        let quantizer = Quantizer::in_dimension_blocks(&ends);
        let encoder = Encoder { geometry, projection: Some(projection), rotates: false, quantizer };
        let table = Self::new(simd, points, normalizer, encoder, Some(order))?;
        let cells =
            if geometry == Geometry::InnerProduct { cells.by_inner_product() } else { cells };
        Ok(Some(Self { cells: Some(cells), ..table }))
    }

    /// Encodes all the points, in the order of `members` if there is one.
    fn new<S: Simd>(
        simd: S,
        points: &StoredRows<T>,
        normalizer: Normalizer<T>,
        encoder: Encoder,
        members: Option<Vec<u32>>,
    ) -> Result<Self, Error> {
        let (len, width) = (points.len(), points.width());
        let mut blocks = Blocks::new(len, &encoder.quantizer.dimension_blocks, encoder.geometry)?;
        let row = |position: usize| members.as_ref().map_or(position, |all| all[position] as usize);

        // Few long jobs, so that two threads seldom wait for the same fresh page.
        let job = parallel::chunk_len(BLOCK * width / 4)
            .max(blocks.len().div_ceil(4 * parallel::threads()));
        let Blocks { dimension_blocks, depth, stripes, largest_errors } = &mut blocks;
        let parts = stripes.chunks_mut(job * *depth).zip(largest_errors.chunks_mut(job));
        let mut jobs: Vec<_> = parts.zip((0..).step_by(job * BLOCK)).collect();
        parallel::for_each(&mut jobs, &|((stripes, errors), first)| {
            let (mut normalized, mut quantized, mut buffer) = Default::default();
            for ((block, error), first) in
                stripes.chunks_mut(*depth).zip(&mut **errors).zip((*first..).step_by(BLOCK))
            {
                let numbers = Vec::from_iter((first..len.min(first + BLOCK)).map(row));
                let rows = gather(simd, points, &numbers, &mut buffer);
                normalizer.normalize(simd, &rows, &mut normalized);
                encoder.encode::<S, T>(simd, &normalized, 127, &mut quantized);
                *error = pack(simd, &quantized, dimension_blocks, block);
            }
        });
        Ok(Self { normalizer, encoder, blocks, len, members, cells: None })
    }
}

/// Whether a Hadamard rotation makes the codes of these rows finer by enough to amortize it.
fn gains_by_rotation<S: Simd>(simd: S, quantizer: &Quantizer, sample: &Matrix) -> bool {
    let error = |rows: &Matrix| {
        let mut quantized = Quantized::default();
        quantizer.quantize(simd, rows, 127, &mut quantized);
        quantized.codes.iter().map(|code| code.error).sum::<f32>()
    };
    let mut rotated = Matrix::default();
    hadamard::rotate(simd, sample, &mut rotated);
    error(&rotated) < ROTATED_ERROR * error(sample)
}

impl<T: Float> CodeTable<T> {
    /// The number of directions in the codes, if they leave any out.
    pub fn shortened_to(&self) -> Option<usize> {
        self.encoder
            .projection
            .as_ref()
            .map(Projection::size)
            .filter(|&size| size < self.normalizer.width)
    }

    /// The row at this position.
    pub fn row(&self, position: usize) -> u32 {
        self.members.as_ref().map_or(position as u32, |members| members[position])
    }

    pub fn memory(&self) -> usize {
        let projection = self.encoder.projection.as_ref().map_or(0, Projection::memory);
        let members = self.members.as_deref().map_or(0, size_of_val);
        let codes =
            size_of_val(&*self.blocks.stripes) + self.cells.as_ref().map_or(0, Cells::memory);
        self.normalizer.memory() + projection + members + codes
    }
}
