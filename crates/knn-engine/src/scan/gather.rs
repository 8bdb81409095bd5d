//! Gets at the transformed form of rows that are stored in another.

use fearless_simd::Simd;
use knn_metric::space::StoredRows;

use crate::simd::{LANES, Real, kernel, prefetch};

/// A row is fetched this many bytes of other rows ahead of its turn.
pub(crate) const AHEAD_BYTES: usize = 4096;

/// The rows with these `numbers`, transformed. Each slice may go on past its row, so that the last
/// columns load as a whole group of lanes.
///
/// Narrow rows, and those under cosine distance, are made in `buffer`. Every other kernel then reads
/// plain floats, and none is compiled again for them.
#[inline(never)]
pub(crate) fn gather<'r, S: Simd, T: Real>(
    simd: S,
    rows: &'r StoredRows<T>,
    numbers: &[usize],
    buffer: &'r mut Vec<T>,
) -> Vec<&'r [T]> {
    let width = rows.width();
    if let Some(points) = rows.as_points() {
        return numbers.iter().map(|row| &points.as_slice()[row * width..]).collect();
    }
    transform(simd, rows, numbers, buffer);
    (0..numbers.len()).map(|at| &buffer[at * width..]).collect()
}

/// Fills `buffer` with the rows that have these `numbers`, transformed and one after another. A group
/// of lanes follows them.
#[inline(never)]
pub(crate) fn transform<S: Simd, T: Real>(
    simd: S,
    rows: &StoredRows<T>,
    numbers: &[usize],
    buffer: &mut Vec<T>,
) {
    let (width, ahead) = (rows.width(), AHEAD_BYTES.div_ceil(rows.width() * size_of::<f32>()));
    buffer.resize(numbers.len() * width + LANES, T::ZERO);
    kernel!(simd, {
        for at in 0..numbers.len() + ahead {
            if let Some(&row) = numbers.get(at) {
                let bytes = rows.bytes_of(row..row + 1);
                for byte in bytes.iter().step_by(64).chain(bytes.last()) {
                    prefetch(simd, byte);
                }
                if let Some(scales) = rows.unit_scales() {
                    prefetch(simd, &scales[2 * row]);
                }
            }
            if let Some(at) = at.checked_sub(ahead) {
                rows.write(numbers[at], &mut buffer[at * width..][..width]);
            }
        }
    });
}
