//! The little linear algebra that making codes needs.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::parallel;
use crate::scan::tile::{BLOCK, GROUPS, Stripe, is_wide, tile};
use crate::simd::{LANES, kernel};

/// A thread's part of a matrix product has at least this many rows, so that it fills whole tiles.
const LEAST_ROWS: usize = 96;

/// Rows of `f32`, each filled up with zeros to whole groups of lanes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matrix {
    values: Vec<f32>,
    pub columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: vec![0.0; rows * columns.next_multiple_of(LANES)], columns }
    }

    /// Keeps the storage if the columns stay the same.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        if columns != self.columns {
            *self = Self::zeros(rows, columns);
        }
        self.values.resize(rows * self.stride(), 0.0);
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.stride()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride()..][..self.stride()]
    }

    #[inline(always)]
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.stride())
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        let stride = self.stride();
        self.values.chunks_exact_mut(stride)
    }
}

/// The right side of a matrix product, in blocks of 64 columns.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    pub stripes: Vec<Stripe<f32>>,
    pub depth: usize,
    pub columns: usize,
}

impl Packed {
    pub fn new(depth: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mut stripes = vec![[[0.0; LANES]; GROUPS]; depth * columns.div_ceil(BLOCK)];
        for (at, stripe) in stripes.iter_mut().enumerate() {
            for (out, j) in stripe.as_flattened_mut().iter_mut().zip(at / depth * BLOCK..columns) {
                *out = value(at % depth, j);
            }
        }
        Self { stripes, depth, columns }
    }

    /// The transpose of `matrix`.
    pub fn of_rows(matrix: &Matrix) -> Self {
        Self::new(matrix.columns, matrix.len(), |i, j| matrix.row(j)[i])
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.stripes)
    }

    /// Replaces what `out` holds by `left` times this.
    #[inline(never)]
    pub fn multiply<S: Simd>(&self, simd: S, left: &Matrix, out: &mut Matrix) {
        out.reshape(left.len(), self.columns);
        let mut out: Vec<_> = out.rows_mut().map(|row| row.as_chunks_mut::<LANES>().0).collect();
        let job = LEAST_ROWS.max(parallel::chunk_len(self.depth * self.columns / 256));
        let mut jobs: Vec<_> = out.chunks_mut(job).zip((0..).step_by(job)).collect();
        parallel::for_each(&mut jobs, &|(out, first)| {
            kernel!(simd, {
                if const { is_wide::<S>() } && out.len() == 1 {
                    self.by_tiles::<S, GROUPS, 1>(simd, left, *first, out);
                } else if const { is_wide::<S>() } {
                    self.by_tiles::<S, GROUPS, 6>(simd, left, *first, out);
                } else {
                    self.by_tiles::<S, 1, 6>(simd, left, *first, out);
                }
            })
        });
    }

    /// Fills `out` with the products of the rows of `left` from `first` on.
    #[inline(always)]
    fn by_tiles<S: Simd, const G: usize, const Q: usize>(
        &self,
        simd: S,
        left: &Matrix,
        first: usize,
        out: &mut [&mut [[f32; LANES]]],
    ) {
        let last = left.len() - 1;
        for group in (0..self.columns.div_ceil(LANES)).step_by(G) {
            let block = &self.stripes[group / GROUPS * self.depth..][..self.depth];
            for (start, out) in (first..).step_by(Q).zip(out.chunks_mut(Q)) {
                let sums: [[_; G]; Q] = tile(
                    block,
                    group % GROUPS,
                    std::array::from_fn(|q| left.row(last.min(start + q))),
                    [[f32x16::splat(simd, 0.0); G]; Q],
                    #[inline(always)]
                    |sum, lanes, other| f32x16::from_slice(simd, lanes).mul_add(other, sum),
                );
                for (out, sums) in out.iter_mut().zip(sums) {
                    for (out, sum) in out[group..].iter_mut().zip(sums) {
                        *out = sum.into();
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        sum += f32x16::from_slice(simd, a) * f32x16::from_slice(simd, b);
    }
    sum.reduce_sum()
}

#[inline(always)]
pub(crate) fn to_unit_length<S: Simd>(simd: S, row: &mut [f32]) {
    let square = dot(simd, row, row);
    let factor = if square.is_normal() { square.sqrt().recip() } else { 0.0 };
    for value in row {
        *value *= factor;
    }
}

/// Adds `factor` times `row` to `sum`.
#[inline(always)]
pub(crate) fn add_multiple<S: Simd>(simd: S, sum: &mut [f32], factor: f32, row: &[f32]) {
    for (sum, row) in sum.as_chunks_mut::<LANES>().0.iter_mut().zip(row.as_chunks::<LANES>().0) {
        *sum = f32x16::from_slice(simd, row).mul_add(factor, f32x16::from_slice(simd, sum)).into();
    }
}
