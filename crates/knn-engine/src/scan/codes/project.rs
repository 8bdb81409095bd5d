//! Finds the data's principal directions, and projects rows onto them. A projected row's first
//! columns then hold most of its length.
//!
//! A linear map lengthens no distance by more than its operator norm. That is measured, so nothing
//! here needs to be accurate: poor directions only let more rows through.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::StoredRows;

use super::cells::SKETCH;
use super::matrix::{Matrix, Packed, add_multiple, dot, to_unit_length};
use super::normalize::Normalizer;
use super::trial;
use crate::simd::{LANES, Real, kernel};

/// There is at most one direction for every two columns, but within these limits. More take too long
/// to fit and to apply.
const MOST_DIRECTIONS: (usize, usize) = (256, 512);
/// With fewer rows for each direction, projecting a query costs more than the shorter codes save.
const LEAST_ROWS: usize = 24;
/// The directions are fitted to this many rows for each of them, up to a limit.
const ROWS_PER_DIRECTION: usize = 12;
const MOST_FITTED: usize = 4096;
/// The share of the variance below which a projection lets too many rows through.
const LEAST_SHARE: f32 = 0.8;
/// Rounds of subspace iteration. Later ones gain little.
const ROUNDS: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Projection {
    pub directions: Packed,
    /// An upper bound on the factor by which it can lengthen a distance. It is at most 1.1.
    pub operator_norm: f64,
}

/// A projection, and how a table is to use it.
pub(crate) struct Fitted {
    pub projection: Projection,
    /// The column at which each dimension block of a code ends.
    pub ends: Vec<usize>,
    /// The first few principal directions, by which the rows are put in order.
    pub leading: Packed,
}

impl Projection {
    /// The most directions that a projection of these points may have.
    fn most<T: Float>(points: &StoredRows<T>) -> usize {
        let most = (points.width() / 2).clamp(MOST_DIRECTIONS.0, MOST_DIRECTIONS.1);
        (most.min(points.len() / LEAST_ROWS) / LANES * LANES).min(points.width())
    }

    /// The number of queries that amortize fitting a projection and applying it to these points.
    ///
    /// A query saves about a third of its products of bytes, and one of floats costs five of those, as
    /// measured on MiniLM. Each round of the fit takes two products with its rows.
    pub fn amortized_by<T: Float>(points: &StoredRows<T>) -> usize {
        const QUERIES_PER_DIRECTION: usize = 15;
        let most = Self::most(points);
        let fitting = 2 * ROUNDS * MOST_FITTED.min(most * ROWS_PER_DIRECTION);
        QUERIES_PER_DIRECTION * (most + most * fitting / points.len())
    }

    /// Fits as many directions as make searches quickest, unless they are quickest with none.
    pub fn fit<S: Simd, T: Real>(
        simd: S,
        points: &StoredRows<T>,
        normalizer: &Normalizer<T>,
    ) -> Option<Fitted> {
        let (most, width) = (Self::most(points), points.width());
        let fitted = MOST_FITTED.min(most * ROWS_PER_DIRECTION);
        if most == 0
            || width < 2 * LANES
            || is_even(
                simd,
                normalizer.sample(simd, points, 0..fitted.min(512)),
                most.min(MOST_DIRECTIONS.0),
            )
        {
            return None;
        }
        let mut basis = principal(simd, normalizer.sample(simd, points, 0..fitted), most);

        let held_out = fitted..fitted + trial::rows(points.len());
        let (held_out, mut projected) = (normalizer.sample(simd, points, held_out), <_>::default());
        Packed::of_rows(&basis).multiply(simd, &held_out, &mut projected);
        let ends = trial::best_dimension_blocks(simd, points, &held_out, &projected)?;
        basis.reshape(*ends.last()?, width);
        let leading = Packed::new(width, SKETCH.min(basis.len()), |i, j| basis.row(j)[i]);

        let operator_norm = kernel!(simd, operator_norm(simd, &basis));
        let projection = Self { directions: Packed::of_rows(&basis), operator_norm };
        (operator_norm <= 1.1).then_some(Fitted { projection, ends, leading })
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
        self.directions.memory()
    }
}

/// An upper bound on the operator norm of these directions, if it comes out at 1.1 or less.
///
/// The squared norm is the Gram matrix's largest eigenvalue, which its largest absolute row sum
/// bounds (Gershgorin). A product in an entry is rounded once, then once for each group of lanes, and
/// then at most once for each other lane. Between rows shorter than 1.1, each time is worth less than
/// an epsilon.
#[inline(always)]
fn operator_norm<S: Simd>(simd: S, basis: &Matrix) -> f64 {
    let roundings = basis.len() * (basis.stride() / LANES + LANES);
    let mut largest = 0.0_f64;
    for row in basis.rows() {
        let mut sum = roundings as f64 * f64::from(f32::EPSILON);
        for other in basis.rows() {
            sum += f64::from(dot(simd, row, other).abs());
        }
        largest = largest.max(sum);
    }
    largest.sqrt()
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

/// Gram-Schmidt. A row that loses most of its length has lost its accuracy too, and goes through
/// again. If that keeps happening, the earlier rows span it, and a random row takes its place.
fn orthonormalize<S: Simd>(simd: S, basis: &mut Matrix) {
    const RANDOM_AFTER: usize = 3;
    let (columns, mut random) = (basis.columns, 0_u32);
    let mut done: Vec<&[f32]> = Vec::new();
    kernel!(simd, {
        for row in basis.rows_mut() {
            for attempt in 0..2 * RANDOM_AFTER {
                if attempt == RANDOM_AFTER {
                    for value in &mut row[..columns] {
                        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                        *value = random as i32 as f32;
                    }
                }
                to_unit_length(simd, row);
                for earlier in &done {
                    add_multiple(simd, row, -dot(simd, row, earlier), earlier);
                }
                if dot(simd, row, row) > 0.5 {
                    break;
                }
            }
            to_unit_length(simd, row);
            done.push(row);
        }
    });
}
