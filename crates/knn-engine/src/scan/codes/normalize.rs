//! Moves rows to the data's centre, and scales them to where `f32` holds their squares.

use std::ops::Range;

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::StoredRows;

use super::matrix::Matrix;
use crate::sample::{self, sample};
use crate::scan::gather::gather;
use crate::simd::{LANES, Lanes, Real, kernel, load_first, prefetch, window};

/// An upper bound on the coordinates of an indexed row, once it is normalized.
pub(crate) const LARGEST: f64 = (1_u64 << 40) as f64;
/// A normalized coordinate that is smaller counts as rounding error.
pub(crate) const TINY: f32 = 1.0 / LARGEST as f32;
/// The centre is the trimmed mean of at most this many rows.
const SAMPLE: usize = 96;
/// A row is fetched about this many values before its turn.
const AHEAD: usize = 1024;

/// Maps a row x to `(x - center) * factor`, which multiplies every distance by `factor`.
///
/// Three roundings lead there, so a normalized coordinate is off by less than 2 `f32::EPSILON` of
/// itself, plus [`TINY`]. Any centre gives exact answers. A good one makes the codes finer.
#[derive(Clone, Debug)]
pub(crate) struct Normalizer<T> {
    /// Filled up with zeros to whole groups of lanes.
    pub center: Vec<T>,
    pub width: usize,
    pub factor: T,
}

impl<T: Float> Normalizer<T> {
    pub fn new(points: &StoredRows<T>) -> Self {
        let rows = sample(points, SAMPLE.min(points.len().div_ceil(32)));
        let (mut center, width) = (trimmed_mean(rows.map(Vec::from).collect()), points.width());
        let factor = (LARGEST / 2.0 / points.largest().to_f64()).min(T::MAX.to_f64());
        center.resize(width.next_multiple_of(LANES), T::ZERO);
        Self { center, width, factor: T::from_f64(factor) }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.center)
    }
}

/// Each column's mean, without its lowest and its highest sixteenth. There is at least one row.
fn trimmed_mean<T: Float>(mut rows: Vec<Vec<T>>) -> Vec<T> {
    let order = |lows: &mut [T], highs: &mut [T]| {
        for (low, high) in lows.iter_mut().zip(highs) {
            (*low, *high) = (low.lesser(*high), low.greater(*high));
        }
    };
    // Each round sweeps every column's lowest and highest value into two rows, and drops those. That
    // takes all the columns at once, and is many times as quick as sorting each.
    for _ in 0..rows.len() / 16 {
        let [rest @ .., lowest, highest] = &mut rows[..] else { break };
        order(lowest, highest);
        for row in rest {
            order(lowest, row);
            order(row, highest);
        }
        rows.truncate(rows.len() - 2);
    }
    let (mut mean, share) = (vec![0.0; rows[0].len()], 1.0 / rows.len() as f64);
    for row in &rows {
        mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += value.to_f64() * share);
    }
    mean.into_iter().map(T::from_f64).collect()
}

impl<T: Real> Normalizer<T> {
    /// The rows at these positions in the endless [`sample`] of the points, normalized.
    pub fn sample<S: Simd>(
        &self,
        simd: S,
        points: &StoredRows<T>,
        positions: Range<usize>,
    ) -> Matrix {
        let numbers = sample::positions(points.len(), positions.end).skip(positions.start);
        let (mut normalized, mut buffer) = <(Matrix, Vec<T>)>::default();
        let rows = gather(simd, points, &Vec::from_iter(numbers), &mut buffer);
        self.normalize(simd, &rows, &mut normalized);
        normalized
    }

    /// Replaces what `normalized` holds by these rows, normalized. A row's slice may be longer than
    /// the row.
    #[inline(never)]
    pub fn normalize<S: Simd>(&self, simd: S, rows: &[&[T]], normalized: &mut Matrix) {
        let (width, factor) = (self.width, T::Lanes::splat(simd, self.factor));
        normalized.reshape(rows.len(), width);
        let ahead = AHEAD.div_ceil(width);
        kernel!(simd, {
            for (i, (row, out)) in rows.iter().zip(normalized.rows_mut()).enumerate() {
                let later = rows.get(i + ahead).unwrap_or(row);
                let groups = out.as_chunks_mut().0.iter_mut().zip(self.center.as_chunks().0);
                for (start, (out, center)) in (0..).step_by(LANES).zip(groups) {
                    let values = match row[..width].get(start..start + LANES) {
                        Some(_) => T::Lanes::load(simd, window(row, start)),
                        None => load_first(simd, &row[start..], width - start),
                    };
                    if let Some(later) = later.get(start) {
                        prefetch(simd, later);
                    }
                    let normalized = values.sub(T::Lanes::load(simd, center)).mul(factor);
                    *out = normalized.singles().into();
                }
            }
        });
    }
}
