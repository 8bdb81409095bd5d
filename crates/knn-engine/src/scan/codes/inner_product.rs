//! Bounds an inner product with the codes and the kernel of Euclidean distance.
//!
//! Only the rows are moved to their centre c, since `q . x = q . c + q . (x - c)`, and the first term is
//! the same for all rows. From here on, x and q are the normalized row and query.
//!
//! Let P be the projection, which lengthens nothing by more than s. Without one, P changes nothing and
//! s is 1. The codes stand for points X and Q that are within e of Px and within f of Pq. Then
//!
//! ```text
//! s^2 (q . x)  <=  Q . X  +  r r'  +  f l  +  l' e
//! ```
//!
//! Here `r^2 = s^2 |x|^2 - |Px|^2` is what the projection leaves out of the row, and l is an upper bound on
//! the lengths of X and of Px. Those of the query are r' and l'. For any a > 0, the last three terms are
//! the dot product of `(r, l sqrt(a), e / sqrt(a))` and `(r', f / sqrt(a), l' sqrt(a))`.
//!
//! So they act as three more columns that no code holds, and the Cauchy-Schwarz inequality bounds them
//! as it does any other tail. Each code's tails are lengthened by them, and the last dimension block gets a
//! tail too. The filter's sum `-2 Q . X - 2 t t'` is then a lower bound on `-2 s^2 (q . x)`, with no
//! offsets or errors beside it.

use fearless_simd::Simd;
use knn_metric::Float;

use super::matrix::{Matrix, dot};
use super::normalize::{LARGEST, Normalizer, TINY};
use super::project::Projection;
use super::quantize::{Code, MARGIN, Quantized};
use crate::simd::{LANES, kernel};

/// The number a above. The bound is tightest if it is a code's usual error over its length.
const BALANCE: f64 = 0.008;

/// No lower bound is this large, so a threshold may be cut off here.
const FARTHEST: f64 = 1e37;

/// Makes Euclidean codes of the `normalized` rows into codes for an inner product. `projected` has the
/// projection and what it made of the rows, if there is one.
#[inline(never)]
pub(super) fn move_into_tails<S: Simd, T: Float>(
    simd: S,
    normalized: &Matrix,
    projected: Option<(&Projection, &Matrix)>,
    quantized: &mut Quantized,
) {
    // A computed length errs by a rounding for each column of a lane. The 32 covers adding up the lanes,
    // and normalizing, which may also underflow.
    let relative = (normalized.columns / LANES + 32) as f64 * f64::from(f32::EPSILON);
    let underflow = f64::from(TINY) * (normalized.columns as f64).sqrt();
    let length_of = |row: &[f32]| f64::from(kernel!(simd, dot(simd, row, row))).sqrt();

    for (number, row) in normalized.rows().enumerate() {
        let error = f64::from(quantized.codes[number].error);
        let mut longest = length_of(row) * (1.0 + relative) + underflow;
        let mut left_out = 0.0;
        if let Some((projection, mapped)) = projected {
            let rounding = f64::from(projection.rounding()) * longest + underflow;
            let kept = (length_of(mapped.row(number)) * (1.0 - relative) - rounding).max(0.0);
            longest *= projection.operator_norm;
            left_out = (longest * longest - kept * kept).max(0.0);
        }
        let length = longest + error;

        // The metric's own sum errs by a fraction of the product of the two lengths, and so does the
        // filter's. Both are covered by counting that fraction of a length as error.
        let dimension_blocks = quantized.dimension_blocks_mut(number);
        let of_filter = f64::from(MARGIN) * (dimension_blocks.len() + 1) as f64;
        let error = error + (summing::<T>(normalized.columns) + of_filter) * length;
        let square = left_out + BALANCE * length * length + error * error / BALANCE;
        for code in dimension_blocks {
            code.tail = (f64::from(code.tail).powi(2) + square).sqrt() as f32 * (1.0 + MARGIN);
        }
        quantized.codes[number] = Code { offset: 0.0, error: 0.0 };
    }
}

/// An upper bound on the error of a computed inner product, as a fraction of the sum of its terms' sizes.
fn summing<T: Float>(columns: usize) -> f64 {
    (columns + 8) as f64 * T::EPSILON.to_f64()
}

/// How one query was normalized, and what the centre adds to its products.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ProductScale {
    factor: f64,
    /// An upper bound on `q . c`, and on what rounding adds to a computed product because of the centre.
    shift: f64,
}

impl ProductScale {
    /// Writes the normalized `query` into `out`. It has a factor of its own, and keeps its origin.
    pub fn normalize<T: Float>(rows: &Normalizer<T>, query: &[T], out: &mut [f32]) -> Self {
        let query = &query[..rows.width];
        let largest = query.iter().fold(T::ZERO, |largest, value| largest.greater(value.abs()));
        let factor = (LARGEST / 2.0 / largest.to_f64()).min(f64::MAX);
        let (mut product, mut size) = (0.0, 0.0);
        for ((value, center), out) in query.iter().zip(&rows.center).zip(out) {
            *out = (value.to_f64() * factor) as f32;
            product += value.to_f64() * center.to_f64();
            size += (value.to_f64() * center.to_f64()).abs();
        }
        // The sum here rounds no worse than the metric's, and each of their terms may underflow.
        let underflow = query.len() as f64 * T::from_bits(1).to_f64();
        Self { factor, shift: product + 2.0 * (summing::<T>(query.len()) * size + underflow) }
    }

    /// The value above which the filter's bound shows that a row's distance is beyond `limit`.
    pub fn threshold<T: Float>(self, limit: T, rows: &Normalizer<T>, operator_norm: f64) -> f32 {
        let scaled = (limit.to_f64() + self.shift) * self.factor * rows.factor.to_f64();
        let threshold =
            (2.0 * operator_norm * operator_norm * scaled).clamp(-FARTHEST, FARTHEST) as f32;
        // The 1 is nothing beside the products of normalized rows, and covers any underflow here.
        threshold + threshold.abs() * MARGIN + 1.0
    }
}
