//! A second Euclidean bound, for a query that lies far from the rows.
//!
//! A long query has a coarse code. The triangle inequality takes that code's whole error f off every
//! distance, which may be more than the distances differ by. But most of the error moves all
//! distances alike. For a row x, and a query q whose code stands for Q:
//!
//! ```text
//! |x - q|^2  =  |x - Q|^2 + (|q|^2 - |Q|^2) - 2 (q - Q) . x
//! ```
//!
//! The lower-bound filter's bound is at most `|x - Q|`. The term in brackets, the query's *excess*, is
//! the same for all rows. By the Cauchy-Schwarz inequality, the last term takes off at most `2 f |x|`,
//! which is little if the row is near the centre.
//!
//! Each of the three terms is moved by a `MARGIN` of its own size, which outweighs the roundings here.
//!
//! Measured gain: 2.2 to 2.4 times on SIFT and MiniLM, for queries in a unit ten times the rows'.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::scan::codes::MARGIN;
use crate::scan::codes::normalize::TINY;
use crate::scan::codes::quantize::Code;
use crate::simd::LANES;

/// The bound is worth its square roots only if the query's error is this many times a row's. An ordinary
/// query has up to twice a row's error, because it may be rounded to fewer steps.
const COARSER: f32 = 4.0;

/// What the second bound needs to know of a query.
#[derive(Clone, Copy, Debug)]
pub(super) struct FarBound {
    /// A lower bound on `|q|^2 - |Q|^2`.
    excess: f32,
    /// The error f of the query's code.
    error: f32,
}

impl FarBound {
    /// `square` is the computed squared length of the normalized query. Its `code` has one dimension block,
    /// and was made by a map that keeps lengths.
    pub fn new(square: f32, columns: usize, code: Code) -> Self {
        // Each lane's sum errs by a rounding for each of its columns. The 32 covers adding up the
        // lanes, and normalizing, which may also underflow.
        let rounding = (columns / LANES + 32) as f32 * f32::EPSILON;
        let underflow = TINY * (columns as f32).sqrt();
        let length = (square.sqrt() * (1.0 - rounding) - underflow).max(0.0);
        // An offset is already one margin less than the code's squared length.
        let excess = length * length * (1.0 - MARGIN) - code.offset * (1.0 + 3.0 * MARGIN);
        Self { excess, error: code.error }
    }

    /// Raises the lower-bound filter's `bounds` where this one is higher, for rows whose codes have
    /// these offsets and errors. A threshold includes the query's error, so that is added here too.
    #[inline(always)]
    pub fn raise<S: Simd>(
        self,
        bounds: f32x16<S>,
        offsets: f32x16<S>,
        errors: f32x16<S>,
    ) -> f32x16<S> {
        if errors.simd_gt(self.error / COARSER).all_true() {
            return bounds;
        }
        let (to_code, lengths) = (bounds.max(0.0), offsets.sqrt() + errors);
        let last_term = lengths * (2.0 * self.error * (1.0 + 2.0 * MARGIN));
        let squares = to_code * to_code * (1.0 - MARGIN) + self.excess - last_term;
        squares.simd_gt(0.0).select(bounds.max(squares.sqrt() + self.error), bounds)
    }
}
