//! Puts rows that are near each other into the same block, and near blocks into the same *cell*.
//!
//! A query can then rule out most blocks whole after a few columns, and can start with the cells
//! that are nearest to it. No answer depends on the order.
//!
//! The rows are halved again and again, each time across the direction in which they spread most.
//! Only their *sketches* are looked at: their coordinates along the first few principal directions.

use fearless_simd::Simd;
use knn_metric::space::StoredRows;

use super::matrix::{Matrix, Packed, add_multiple, dot, to_unit_length};
use super::normalize::Normalizer;
use crate::parallel;
use crate::sample::positions;
use crate::scan::gather::gather;
use crate::scan::tile::BLOCK;
use crate::simd::{Real, kernel};

/// The most coordinates in a sketch.
pub(super) const SKETCH: usize = 32;
/// Smaller cells lead a query more closely to its neighbours, and take it longer to rank.
const LEAST_BLOCKS: usize = 2;
const MOST_CELLS: usize = 256;
/// The direction of a cut comes from this many rows, in this many rounds of power iteration.
const SAMPLE: usize = 64;
const ROUNDS: usize = 3;

#[derive(Debug)]
pub(crate) struct Cells {
    /// The blocks in each cell but the last.
    pub blocks: usize,
    /// Takes normalized rows to their sketches.
    pub directions: Packed,
    /// The mean of each cell's sketches, and half of its squared length.
    pub centers: Packed,
    pub half_squares: Vec<f32>,
}

impl Cells {
    /// The cells of these points, and the rows in their new order.
    pub fn new<S: Simd, T: Real>(
        simd: S,
        points: &StoredRows<T>,
        normalizer: &Normalizer<T>,
        directions: Packed,
    ) -> (Self, Vec<u32>) {
        let mut sketches = Matrix::zeros(points.len(), directions.columns);
        let stride = sketches.stride();
        let len = parallel::chunk_len(BLOCK * points.width() / 16) * BLOCK;
        let mut jobs: Vec<_> = sketches.values_mut().chunks_mut(len * stride).zip(0..).collect();
        parallel::for_each(&mut jobs, &|(out, job)| {
            let mut numbers = *job * len..points.len();
            let (mut normalized, mut some, mut buffer) = <(Matrix, Matrix, Vec<T>)>::default();
            for out in out.chunks_mut(BLOCK * stride) {
                let numbers = Vec::from_iter(numbers.by_ref().take(BLOCK));
                normalizer.normalize(
                    simd,
                    &gather(simd, points, &numbers, &mut buffer),
                    &mut normalized,
                );
                directions.multiply(simd, &normalized, &mut some);
                out.copy_from_slice(some.values_mut());
            }
        });

        let blocks = points.len().div_ceil(BLOCK * MOST_CELLS).max(LEAST_BLOCKS);
        let mut order: Vec<_> = (0..points.len() as u32).map(|row| (0, row)).collect();
        halve(simd, &sketches, &mut order, blocks * BLOCK);

        let mut centers = Matrix::zeros(order.len().div_ceil(blocks * BLOCK), directions.columns);
        for (center, cell) in centers.rows_mut().zip(order.chunks(blocks * BLOCK)) {
            for &(_, row) in cell {
                add_multiple(simd, center, 1.0 / cell.len() as f32, sketches.row(row as usize));
            }
        }
        let half_squares = centers.rows().map(|center| dot(simd, center, center) / 2.0).collect();
        let cells = Self { blocks, directions, centers: Packed::of_rows(&centers), half_squares };
        (cells, order.iter().map(|&(_, row)| row).collect())
    }

    pub fn len(&self) -> usize {
        self.half_squares.len()
    }

    /// The same cells, ranked by the product of a query with their centres and not by its distance.
    pub fn by_inner_product(self) -> Self {
        Self { half_squares: vec![0.0; self.len()], ..self }
    }

    /// For each normalized query and each cell, a number that rises with their distance.
    pub fn remoteness<S: Simd>(&self, simd: S, queries: &Matrix) -> Matrix {
        let (mut sketches, mut products) = <(Matrix, Matrix)>::default();
        self.directions.multiply(simd, queries, &mut sketches);
        self.centers.multiply(simd, &sketches, &mut products);
        for row in products.rows_mut() {
            row.iter_mut().zip(&self.half_squares).for_each(|(value, half)| *value = half - *value);
        }
        products
    }

    pub fn memory(&self) -> usize {
        self.directions.memory() + self.centers.memory() + size_of_val(&*self.half_squares)
    }
}

/// Orders these rows, each of which has room for a key. Cuts fall between cells of this many rows,
/// then between blocks, and last in the middle of a block.
fn halve<S: Simd>(simd: S, sketches: &Matrix, rows: &mut [(i32, u32)], cell: usize) {
    let Some(unit) = [cell, BLOCK, BLOCK / 2].into_iter().find(|&unit| unit < rows.len()) else {
        return;
    };
    kernel!(simd, {
        let direction = widest_direction(simd, sketches, rows);
        for (key, row) in rows.iter_mut() {
            // With the other bits of a negative float flipped, its bits sort as it does.
            let bits = dot(simd, &direction, sketches.row(*row as usize)).to_bits() as i32;
            *key = bits ^ (bits >> 31 & i32::MAX);
        }
    });
    let middle = rows.len().div_ceil(unit) / 2 * unit;
    rows.select_nth_unstable_by_key(middle, |&(key, _)| key);
    let (low, high) = rows.split_at_mut(middle);
    let steps = middle * sketches.columns;
    parallel::join(
        steps,
        || halve(simd, sketches, low, cell),
        || halve(simd, sketches, high, cell),
    );
}

/// About the first principal direction of these rows' sketches.
#[inline(always)]
fn widest_direction<S: Simd>(simd: S, sketches: &Matrix, rows: &[(i32, u32)]) -> [f32; SKETCH] {
    let count = SAMPLE.min(rows.len() / 2);
    let (mut sample, mut mean) = ([[0.0; SKETCH]; SAMPLE], [0.0; SKETCH]);
    for (out, position) in sample.iter_mut().zip(positions(rows.len(), count)) {
        add_multiple(simd, out, 1.0, sketches.row(rows[position].1 as usize));
        add_multiple(simd, &mut mean, 1.0 / count as f32, out);
    }
    let sample = &mut sample[..count];
    for row in sample.iter_mut() {
        add_multiple(simd, row, -1.0, &mean);
        to_unit_length(simd, row);
    }
    let mut direction = sample[0];
    for _ in 0..ROUNDS {
        let before = std::mem::replace(&mut direction, [0.0; SKETCH]);
        for row in sample.iter() {
            add_multiple(simd, &mut direction, dot(simd, row, &before), row);
        }
    }
    direction
}
