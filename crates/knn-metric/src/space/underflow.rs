//! Rows that are so close that the squares of their gaps underflow.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::error::Error;
use crate::metric::builtin::BuiltinMetric;
use crate::points::Points;
use crate::points::float::Float;

/// Two different `f32` values are less than 2^-63 apart, so that the square of their gap underflows,
/// only if both are smaller than this, which is 2^-39.
const TINY: f32 = 1.0 / (1_u64 << 39) as f32;

impl BuiltinMetric {
    /// Whether these `f32` rows should be searched in `f64`, because the square of the distance
    /// between a point and another point or a query may underflow. Different rows could then come
    /// out at distance 0. Saturated outputs of a softmax are such data.
    ///
    /// That is the case if the metric squares its gaps, and two rows differ only in values below
    /// about 2e-12. Ordinary data takes one quick pass. Both slices hold rows of `dimension`
    /// values, and `queries` may be empty.
    ///
    /// ```
    /// # use knn_metric::Euclidean;
    /// assert!(Euclidean.needs_f64(&[1.0, 1e-25, 1.0, 3e-25], &[], 2));
    /// assert!(!Euclidean.needs_f64(&[1.0, 1e-25, 2.0, 3e-25], &[], 2));
    /// ```
    pub fn needs_f64(&self, points: &[f32], queries: &[f32], dimension: usize) -> bool {
        let squared = self.row_map().map_or(self.is_squared(), |map| map.inner().is_squared());
        let has_tiny = |values: &[f32]| {
            values.iter().fold(false, |any, value| any | ((value.abs() < TINY) & (*value != 0.0)))
        };
        if !squared || dimension == 0 || !(has_tiny(points) || has_tiny(queries)) {
            return false;
        }
        // Sorting brings together the rows that agree outside their tiny values, with points first.
        let rows = [(points, false), (queries, true)].into_iter().flat_map(|(values, is_query)| {
            values.chunks_exact(dimension).map(move |row| (hash_large_values(row), is_query, row))
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by_key(|&(hash, is_query, _)| (hash, is_query));
        rows.chunk_by(|a, b| a.0 == b.0).any(|group| {
            let (_, is_query, first) = group[0];
            let tiny_gap = |(a, b): (&f32, &f32)| a != b && a.abs() < TINY;
            !is_query && group.iter().any(|(_, _, row)| row.iter().zip(first).any(tiny_gap))
        })
    }
}

/// A hash of the row in which every tiny value counts as zero.
fn hash_large_values(row: &[f32]) -> u64 {
    let large = row.iter().map(|value| if value.abs() < TINY { 0 } else { value.to_bits() });
    // A list is hashed in one call, which is quicker than a call for each value.
    BuildHasherDefault::<DefaultHasher>::new().hash_one(Vec::from_iter(large))
}

/// Refuses points that differ, but only by gaps whose squares underflow.
pub(super) fn check_extent<T: Float>(points: &Points<T>) -> Result<(), Error> {
    let limit = T::MIN_POSITIVE.sqrt().to_f64();
    let Some(first) = points.rows().next() else { return Ok(()) };
    let mut sides: Vec<_> = first.iter().map(|value| (value.to_f64(), value.to_f64())).collect();
    let mut extent = 0.0_f64;
    for row in points.rows().filter(|&row| row != first) {
        for ((low, high), value) in sides.iter_mut().zip(row) {
            (*low, *high) = (low.min(value.to_f64()), high.max(value.to_f64()));
            extent = extent.max(*high - *low);
        }
        if extent >= limit {
            return Ok(());
        }
    }
    if extent == 0.0 { Ok(()) } else { Err(Error::TooClose { extent, limit }) }
}
