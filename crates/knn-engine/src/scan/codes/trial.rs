//! Chooses where the dimension blocks of a projection end, by trying a few queries on a sample of the rows.
//!
//! Each dimension block costs a test, and spares the queries that drop out all later ones. The last end
//! is the number of directions: more let fewer rows through to their real distance, and take longer to
//! project a query onto. Costs are counted in products of two bytes. No answer depends on them.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use knn_metric::Float;
use knn_metric::space::StoredRows;

use super::matrix::{Matrix, dot};
use crate::scan::tile::is_wide;
use crate::simd::{LANES, kernel};

const QUERIES: usize = 32;
/// The number of neighbours that the choice is made for.
const K: usize = 10;
/// About the errors of a row's code and a query's together, per length of the query.
const CODE_ERROR: f32 = 0.022;
/// The cost of turning one row's sum into its bound.
const BOUND_COST: f32 = 24.0;
/// A block's rows are tested together, and are so alike that they pass as often as this many
/// unrelated ones would.
const ROWS_PER_TEST: f32 = 8.0;
/// The cost of a product of two floats.
const FLOAT_COST: f32 = 4.0;
/// What a query costs that gives up on the projection, in searches of the whole codes.
const GIVING_UP: f32 = 1.2;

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
pub(crate) fn suits<S: Simd, T: Float>(points: &StoredRows<T>, size: usize, k: usize) -> bool {
    let saved = (points.width() - size / 2).saturating_mul(points.len());
    k <= K || k.saturating_mul(3 * distance_cost::<S>(points.width() * size_of::<T>())) < saved
}

/// The best ends for dimension blocks of `projected`, which holds the projections of `sample`.
#[inline(never)]
pub(super) fn best_dimension_blocks<S: Simd, T: Float>(
    simd: S,
    points: &StoredRows<T>,
    sample: &Matrix,
    projected: &Matrix,
) -> Option<Vec<usize>> {
    let (rows, width) = (sample.len() - QUERIES, points.width() as f32);
    let passed = kernel!(simd, count_passed(simd, points.len(), sample, projected));
    let measuring = distance_cost::<S>(points.width() * size_of::<T>()) as f32 / rows as f32;
    // Whole codes let about three times as many rows through as the answer has.
    let whole = width + BOUND_COST + (3 * K * rows) as f32 / points.len() as f32 * measuring;
    let mean = |passed: &[u32; QUERIES], cost: &dyn Fn(f32) -> f32| {
        passed.iter().map(|&count| cost(count as f32)).sum::<f32>() / QUERIES as f32
    };

    // The cheapest way to each end extends the cheapest way to an earlier one by a dimension block.
    let mut ways = vec![Way { ends: Vec::new(), cost: 0.0, going_on: 1.0 }];
    let (mut best, mut least) = (None, whole);
    for (groups, passed) in (1..).zip(&passed) {
        let end = (groups * LANES).min(projected.columns);
        let cost = |way: &Way| {
            let columns = end - way.ends.last().unwrap_or(&0);
            way.cost + way.going_on * (columns as f32 + BOUND_COST)
        };
        let before = ways.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let going_on = mean(passed, &|count| 1.0 - (1.0 - count / rows as f32).powf(ROWS_PER_TEST));
        let way = Way { ends: [&before.ends[..], &[end]].concat(), cost: cost(before), going_on };
        // A query that lets too many rows through moves on to the whole codes.
        let measured = mean(passed, &|count| (GIVING_UP * whole).min(count * measuring));
        let total = way.cost + measured + FLOAT_COST * width * end as f32 / points.len() as f32;
        if total < least {
            (best, least) = (Some(way.ends.clone()), total);
        }
        ways.push(way);
    }
    best
}

/// Some first dimension blocks, what they cost for each row, and the fraction of the tests that pass
/// them all.
struct Way {
    ends: Vec<usize>,
    cost: f32,
    going_on: f32,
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
    let groups = projected.stride() / LANES;
    let mut passed = vec![[0; QUERIES]; groups];
    let mut tails = vec![0.0; projected.len() * groups];
    for (row, tails) in projected.rows().zip(tails.chunks_exact_mut(groups)) {
        let mut square = 0.0_f32;
        for (group, tail) in row.chunks_exact(LANES).zip(tails).rev() {
            *tail = square.sqrt();
            square += dot(simd, group, group);
        }
    }
    for (query, squares) in squares.iter_mut().enumerate() {
        let values = projected.row(query);
        let limit = squares.select_nth_unstable_by(rank, f32::total_cmp).1.sqrt();
        let threshold = (limit + CODE_ERROR * dot(simd, values, values).sqrt()).powi(2);
        for row in rows.clone() {
            let tails = tails[query * groups..].iter().zip(&tails[row * groups..]);
            let parts = values.chunks_exact(LANES).zip(projected.row(row).chunks_exact(LANES));
            let mut sum = 0.0;
            for (((query_part, row_part), tails), passed) in parts.zip(tails).zip(&mut passed) {
                sum += squared_distance(simd, query_part, row_part);
                if sum + (tails.0 - tails.1).powi(2) > threshold {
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
