//! Chooses how many directions a projection keeps, by trying a few queries on a sample of the rows.
//!
//! Each direction lengthens every code, and lets fewer rows through to their real distance. Costs
//! are counted in products of two bytes. No answer depends on them.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use knn_metric::{Float, Points};

use super::matrix::Matrix;
use super::project::dot;
use crate::scan::tile::is_wide;
use crate::simd::{LANES, kernel};

const QUERIES: usize = 32;
/// The number of neighbours that the choice is made for.
const K: usize = 10;
/// About the errors of a row's code and a query's together, per length of the query.
const CODE_ERROR: f32 = 0.022;
/// The cost of turning one row's sum into its bound.
const BOUND_COST: f32 = 20.0;
/// A projection must leave at most this share of the cost of whole codes.
const WORTHWHILE: f32 = 0.85;

/// The size of the sample for an index of this many rows, the queries included.
pub(super) fn rows(indexed: usize) -> usize {
    QUERIES + (indexed / 8).min(4096)
}

/// The cost of one real distance between rows of this many bytes, most of which goes to fetching
/// the row. Wider vectors make products cheaper, and memory no quicker.
fn distance_cost<S: Simd>(bytes: usize) -> usize {
    (2000 + 12 * bytes) * if is_wide::<S>() { 2 } else { 1 }
}

/// Whether a projection onto `size` directions still gains in a search for the `k` nearest. It lets
/// at least three more rows through for each of them than whole codes do.
pub(crate) fn suits<S: Simd, T: Float>(points: &Points<T>, size: usize, k: usize) -> bool {
    let saved = (points.dimension() - size).saturating_mul(points.len());
    k <= K || k.saturating_mul(3 * distance_cost::<S>(size_of_val(points.row(0)))) < saved
}

/// The best number of leading columns of `projected`, which holds the projections of `sample`.
#[inline(never)]
pub(super) fn best_size<S: Simd, T: Float>(
    simd: S,
    points: &Points<T>,
    sample: &Matrix,
    projected: &Matrix,
) -> Option<usize> {
    let (rows, width) = (sample.len() - QUERIES, points.dimension() as f32);
    let passed = kernel!(simd, count_passed(simd, points.len(), sample, projected));
    let measuring = distance_cost::<S>(size_of_val(points.row(0))) as f32 / rows as f32;
    // Whole codes let about three times as many rows through as the answer has.
    let whole = width + BOUND_COST + (3 * K * rows) as f32 / points.len() as f32 * measuring;
    let costs = passed.iter().zip(1..).map(|(passed, groups)| {
        // A query that lets too many rows through moves on to the whole codes.
        let rest = passed.iter().map(|&count| whole.min(count as f32 * measuring)).sum::<f32>();
        (groups * LANES, (groups * LANES) as f32 + BOUND_COST + rest / QUERIES as f32)
    });
    let (size, cost) = costs.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (cost < WORTHWHILE * whole).then_some(size)
}

/// For each number of groups of directions, how many rows of the sample each query cannot rule out.
#[inline(always)]
fn count_passed<S: Simd>(
    simd: S,
    indexed: usize,
    sample: &Matrix,
    projected: &Matrix,
) -> Vec<[u32; QUERIES]> {
    let rows = QUERIES..sample.len();
    let mut squares = vec![Vec::new(); QUERIES];
    for row in rows.clone() {
        for (query, squares) in squares.iter_mut().enumerate() {
            squares.push(squared_distance(simd, sample.row(query), sample.row(row)));
        }
    }
    // The row of this rank in the sample is about as far as the k-th nearest of all, or further.
    let rank = (K * rows.len() / indexed).saturating_sub(1);
    let mut passed = vec![[0; QUERIES]; projected.columns / LANES];
    for (query, squares) in squares.iter_mut().enumerate() {
        let values = projected.row(query);
        let limit = squares.select_nth_unstable_by(rank, f32::total_cmp).1.sqrt();
        let threshold = (limit + CODE_ERROR * dot(simd, values, values).sqrt()).powi(2);
        for row in rows.clone() {
            let groups = values.chunks_exact(LANES).zip(projected.row(row).chunks_exact(LANES));
            let mut sum = 0.0;
            for ((query_part, row_part), passed) in groups.zip(&mut passed) {
                sum += squared_distance(simd, query_part, row_part);
                if sum > threshold {
                    break;
                }
                passed[query] += 1;
            }
        }
    }
    passed
}

#[inline(always)]
fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        let gaps = f32x16::from_slice(simd, a) - f32x16::from_slice(simd, b);
        sum += gaps * gaps;
    }
    sum.reduce_sum()
}
