//! Rows in `f32`, and the test by which those rule out a row for certain.
//!
//! A value's *sketch* is its gap from its column's centre, times one power of two for all columns,
//! rounded to `f32`. A row's *estimate* E is the sum of the squared gaps between its sketch and the
//! query's, over the s columns that both have. A row is ruled out if E > reach x s + slack.
//!
//! To see that this loses no row within the limit L, let there be w columns, and let S be the ideal
//! sum of the squared gaps, with all lengths in the sketch's units.
//!
//! 1. The metric computes sqrt(S w / s) with w + 8 roundings at most, and each square may underflow.
//!    So if its result is within L, then S <= L² s / w x (1 + r) + w x tiny. Here r is twice the error
//!    of those roundings, and tiny is the least normal float.
//! 2. Sketching moves a value by u times its size at most, where u is `f32`'s epsilon. A row's value
//!    is no larger than the query's plus their gap. So the sketches' gap is at most the true gap
//!    times 1 + u, plus 2 u times the query's value. Over all columns, that second part has the
//!    length e = 2 u |query|. Capping a gap only shortens it.
//! 3. By the triangle inequality, sqrt(E) <= sqrt(S) + e, before the roundings of `f32`. For any
//!    t > 0, that gives E <= S (1 + t) + e² (1 + 1/t).
//!
//! So the reach is L² / w, widened by t and by all the roundings, and the slack holds the other terms.
//! A box's nearest point is no farther than any of its rows in any column, so the test holds for it too.

use knn_metric::metric::NanEuclidean;
use knn_metric::{Buffer, Float, Points};

use crate::error::Error;

/// The rows' sketches are scaled to about this size. Their squares then neither overflow in a sum,
/// nor underflow unless a gap is 10^30 times smaller.
const LARGEST: f64 = (1_u64 << 40) as f64;
/// The t of step 3. It trades the margin on every limit against that for queries far from the centre.
const SPLIT: f64 = 1.0 / 1024.0;
/// A column's centre is the median of about this many rows.
const SAMPLE: usize = 64;

/// The map from values to their sketches.
#[derive(Clone, Debug)]
pub(super) struct Sketcher {
    centres: Vec<f64>,
    scale: f64,
    /// The sketch of each column's cap.
    pub caps: Vec<f32>,
    /// A factor that covers t and all relative errors.
    margin: f64,
    /// What all underflows can add to an estimate.
    floor: f64,
}

/// A query's sketch in the columns that it has.
pub(super) struct Query {
    /// Each column without a cap, and the query's value there.
    pub plain: Vec<(usize, f32)>,
    /// The same for each other column, and its cap.
    pub capped: Vec<(usize, f32, f32)>,
    pub slack: f32,
}

impl Query {
    /// The columns that it has.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.plain.iter().map(|it| it.0).chain(self.capped.iter().map(|it| it.0))
    }
}

impl Sketcher {
    pub fn new<T: Float>(points: &Points<T>, metric: &NanEuclidean) -> Self {
        let width = points.dimension();
        let centre = |column: usize| {
            let sample = points.rows().step_by(points.len() / SAMPLE + 1).map(|row| row[column]);
            let present = sample.filter(|&value| NanEuclidean::is_present(value));
            let mut values = Vec::from_iter(present.map(T::to_f64));
            values.sort_unstable_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(0.0)
        };
        let centres = Vec::from_iter((0..width).map(centre));
        let cells = points.rows().flat_map(|row| row.iter().zip(&centres));
        let present = cells.filter(|(value, _)| NanEuclidean::is_present(**value));
        let largest =
            present.fold(0.0, |most: f64, (value, at)| most.max((value.to_f64() - at).abs()));
        // The bounds keep the square of the scale within range.
        let exponent = (LARGEST / largest).log2().floor().clamp(-500.0, 500.0);
        let scale = if largest > 0.0 { 2_f64.powi(exponent as i32) } else { 1.0 };

        let caps = (0..width).map(|column| (metric.cap::<T>(column).to_f64() * scale) as f32);
        let roundings = 4.0 * (width as f64 + 16.0) * f64::from(f32::EPSILON);
        let margin = (1.0 + SPLIT) * roundings.exp();
        let tiny = T::MIN_POSITIVE.to_f64() * scale * scale + f64::from(f32::MIN_POSITIVE);
        let (caps, floor) = (caps.collect(), 2.0 * width as f64 * tiny);
        Self { centres, scale, caps, margin, floor }
    }

    /// All rows' sketches, in which a missing value is NaN.
    pub fn rows<T: Float>(&self, points: &Points<T>) -> Result<Buffer<f32>, Error> {
        let mut sketches = Buffer::zeroed(points.as_slice().len())?;
        for (out, row) in sketches.chunks_exact_mut(points.dimension()).zip(points.rows()) {
            for (column, (out, &value)) in out.iter_mut().zip(row).enumerate() {
                *out = self.value(column, value).unwrap_or(f32::NAN);
            }
        }
        Ok(sketches)
    }

    pub fn query<T: Float>(&self, query: &[T]) -> Query {
        let (mut plain, mut capped) = (Vec::with_capacity(query.len()), Vec::new());
        let mut squared_length = 0.0;
        for (column, (&value, &cap)) in query.iter().zip(&self.caps).enumerate() {
            let Some(value) = self.value(column, value) else { continue };
            squared_length += f64::from(value).powi(2);
            if cap < f32::INFINITY {
                capped.push((column, value, cap));
            } else {
                plain.push((column, value));
            }
        }
        let moved = (2.0 * f64::from(f32::EPSILON)).powi(2) * squared_length;
        let slack = (moved * (1.0 + 1.0 / SPLIT) + self.floor) * self.margin;
        Query { plain, capped, slack: slack as f32 }
    }

    /// What each shared column may add to the estimate of a row within `limit`. It is infinite only
    /// if there is no limit yet, so that even a row without a shared column is wanted.
    #[inline]
    pub fn reach<T: Float>(&self, limit: T) -> f32 {
        if limit == T::MAX {
            return f32::INFINITY;
        }
        let reach = (limit.to_f64() * self.scale).powi(2) * self.margin / self.centres.len() as f64;
        (reach as f32).min(f32::MAX)
    }

    /// A value far beyond all rows is brought nearer to them, which can only lower an estimate.
    #[inline]
    fn value<T: Float>(&self, column: usize, value: T) -> Option<f32> {
        let scaled = (value.to_f64() - self.centres[column]) * self.scale;
        let bound = 1024.0 * LARGEST;
        NanEuclidean::is_present(value).then_some(scaled.clamp(-bound, bound) as f32)
    }
}
