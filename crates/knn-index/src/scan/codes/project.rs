//! Finds the few directions that hold most of the data's variance, and projects rows onto them.
//!
//! A linear map lengthens no distance by more than its operator norm. That is measured, so nothing
//! here needs to be accurate: poor directions only let more rows through.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use knn_metric::{Float, Points};

use super::matrix::Matrix;
use super::normalize::Normalizer;
use super::{spread, trial};
use crate::scan::tile::{BLOCK, GROUPS, Stripe, is_wide, tile};
use crate::simd::{LANES, Real, kernel};

/// More directions take too long to fit and to apply.
const MOST_DIRECTIONS: usize = 256;
/// With fewer rows for each direction, projecting a query costs more than the shorter codes save.
const LEAST_ROWS: usize = 64;
/// The directions are fitted to this many rows for each of them.
const ROWS_PER_DIRECTION: usize = 16;
/// The share of the variance below which a projection lets too many rows through.
const LEAST_SHARE: f32 = 0.8;
/// Rounds of subspace iteration. Later ones gain little.
const ROUNDS: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Projection {
    directions: Packed,
    /// An upper bound on the factor by which it can lengthen a distance. It is at most 1.1.
    pub operator_norm: f64,
}

impl Projection {
    /// The most directions that a projection of these points may have, in whole groups of lanes.
    pub fn most<T: Float>(points: &Points<T>) -> usize {
        let most = MOST_DIRECTIONS.min(points.dimension() * 2 / 3).min(points.len() / LEAST_ROWS);
        most / LANES * LANES
    }

    /// Fits as many directions as make searches quickest, unless they are quickest with none.
    pub fn fit<S: Simd, T: Real>(
        simd: S,
        points: &Points<T>,
        normalizer: &Normalizer<T>,
    ) -> Option<Self> {
        let (most, width) = (Self::most(points), points.dimension());
        let fitted = most * ROWS_PER_DIRECTION;
        if most == 0 || is_even(simd, normalizer.sample(simd, points, 0..fitted.min(512)), most) {
            return None;
        }
        let mut basis = principal(simd, normalizer.sample(simd, points, 0..fitted), most);

        let held_out = fitted..fitted + trial::rows(points.len());
        let (held_out, mut projected) = (normalizer.sample(simd, points, held_out), <_>::default());
        Packed::of_rows(&basis).multiply(simd, &held_out, &mut projected);
        let size = trial::best_size(simd, points, &held_out, &projected)?;
        basis.reshape(size, width);
        // Every direction gets an equal share of the variance, so none makes the others' codes coarse.
        spread::across_rows(simd, &mut basis);

        // The squared norm is the Gram matrix's largest eigenvalue, which its largest absolute row
        // sum bounds (Gershgorin). With rows shorter than 1.1, an entry errs by under width x epsilon.
        let (directions, mut gram) = (Packed::of_rows(&basis), Matrix::default());
        directions.multiply(simd, &basis, &mut gram);
        let slack = (size * width) as f64 * f64::from(f32::EPSILON);
        let sums = gram.rows().map(|row| row.iter().map(|&x| f64::from(x.abs())).sum::<f64>());
        let operator_norm = (sums.max_by(f64::total_cmp)?.abs() + slack).sqrt();
        (operator_norm <= 1.1).then_some(Self { directions, operator_norm })
    }

    pub fn apply<S: Simd>(&self, simd: S, normalized: &Matrix, out: &mut Matrix) {
        self.directions.multiply(simd, normalized, out);
    }

    /// How far a computed projection is at most from the ideal one, per length of the normalized row.
    ///
    /// Each of `size` sums of `width` products errs by at most `width` x epsilon / 2 x the lengths
    /// of the row and of the direction. Doubling that covers the direction's length, and the 8
    /// covers the normalizing.
    pub fn rounding(&self) -> f32 {
        (self.size() as f32).sqrt() * (self.directions.depth + 8) as f32 * f32::EPSILON
    }

    /// The number of directions.
    pub fn size(&self) -> usize {
        self.directions.columns
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.directions.stripes)
    }
}

/// Whether the variance of these rows is spread too evenly for `size` directions to be worth fitting.
///
/// The mean squared cosine between rows is the sum of the squared shares of the principal components.
/// That is 1 / width if all are equal, and at least share² / `size` if `size` of them hold that share.
fn is_even<S: Simd>(simd: S, mut sample: Matrix, size: usize) -> bool {
    let rows = sample.len();
    sample.rows_mut().for_each(|row| to_unit_length(simd, row));
    let cosines = (1..rows).map(|i| dot(simd, sample.row(i - 1), sample.row(i)).powi(2));
    let least = (LEAST_SHARE.powi(2) / size as f32).max(1.25 / sample.columns as f32);
    cosines.sum::<f32>() / (rows as f32) < least
}

/// About the first `size` principal directions of these rows, in order, by subspace iteration.
fn principal<S: Simd>(simd: S, mut sample: Matrix, size: usize) -> Matrix {
    // Rows are scaled to unit length, so that no outlier dominates the fit.
    kernel!(simd, {
        for row in sample.rows_mut() {
            to_unit_length(simd, row);
        }
    });
    let (mut basis, mut weights) = (Matrix::zeros(size, sample.columns), Matrix::default());
    basis.rows_mut().zip(sample.rows()).for_each(|(out, row)| out.copy_from_slice(row));
    let rows = Packed::of_rows(&sample);
    let columns = Packed::new(sample.len(), sample.columns, |i, j| sample.row(i)[j]);
    for _ in 0..ROUNDS {
        rows.multiply(simd, &basis, &mut weights);
        columns.multiply(simd, &weights, &mut basis);
        orthonormalize(simd, &mut basis);
    }
    basis
}

/// The right side of a matrix product, in blocks of 64 columns.
#[derive(Clone, Debug)]
struct Packed {
    stripes: Vec<Stripe<f32>>,
    depth: usize,
    columns: usize,
}

impl Packed {
    fn new(depth: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mut stripes = vec![[[0.0; LANES]; GROUPS]; depth * columns.div_ceil(BLOCK)];
        for (at, stripe) in stripes.iter_mut().enumerate() {
            for (out, j) in stripe.as_flattened_mut().iter_mut().zip(at / depth * BLOCK..columns) {
                *out = value(at % depth, j);
            }
        }
        Self { stripes, depth, columns }
    }

    /// The transpose of `matrix`.
    fn of_rows(matrix: &Matrix) -> Self {
        Self::new(matrix.columns, matrix.len(), |i, j| matrix.row(j)[i])
    }

    #[inline(never)]
    fn multiply<S: Simd>(&self, simd: S, left: &Matrix, out: &mut Matrix) {
        out.reshape(left.len(), self.columns);
        let mut out: Vec<_> = out.rows_mut().map(|row| row.as_chunks_mut::<LANES>().0).collect();
        kernel!(simd, {
            if const { is_wide::<S>() } && left.len() == 1 {
                self.by_tiles::<S, GROUPS, 1>(simd, left, &mut out);
            } else if const { is_wide::<S>() } {
                self.by_tiles::<S, GROUPS, 6>(simd, left, &mut out);
            } else {
                self.by_tiles::<S, 1, 6>(simd, left, &mut out);
            }
        });
    }

    #[inline(always)]
    fn by_tiles<S: Simd, const G: usize, const Q: usize>(
        &self,
        simd: S,
        left: &Matrix,
        out: &mut [&mut [[f32; LANES]]],
    ) {
        let last = out.len().saturating_sub(1);
        for group in (0..self.columns.div_ceil(LANES)).step_by(G) {
            let block = &self.stripes[group / GROUPS * self.depth..][..self.depth];
            for (start, out) in (0..).step_by(Q).zip(out.chunks_mut(Q)) {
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
fn to_unit_length<S: Simd>(simd: S, row: &mut [f32]) {
    let square = dot(simd, row, row);
    let factor = if square.is_normal() { square.sqrt().recip() } else { 0.0 };
    for value in row {
        *value *= factor;
    }
}

/// Gram-Schmidt, twice over for each row, which keeps it accurate.
fn orthonormalize<S: Simd>(simd: S, basis: &mut Matrix) {
    let mut done: Vec<&[f32]> = Vec::new();
    kernel!(simd, {
        for row in basis.rows_mut() {
            for _ in 0..2 {
                for earlier in &done {
                    let along = dot(simd, row, earlier);
                    for (value, earlier) in row.iter_mut().zip(*earlier) {
                        *value -= along * earlier;
                    }
                }
                to_unit_length(simd, row);
            }
            done.push(row);
        }
    });
}
