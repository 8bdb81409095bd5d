//! What a walk hands its rows to. A walk decides where to look; a collector, what to keep.

mod many;
mod one;
mod sort;

use fearless_simd::Simd;

use super::candidates::Candidates;
use super::goal::Goal;
use crate::simd::{LANES, Real};

pub(crate) use many::{Many, SLACK, narrow};
pub(crate) use one::One;
pub(crate) use sort::sort;

/// Stands where there is no row, and sorts after every row.
pub(crate) const NO_ROW: u32 = u32::MAX;

pub(crate) trait Collector<'f, S: Simd, T: Real> {
    /// Rows of this `width` are to be offered.
    fn new(simd: S, goal: &Goal<'f, T>, found: &'f mut Candidates<T>, width: usize) -> Self;

    /// A finite distance that no row of the answer exceeds. It only ever falls.
    fn limit(&self) -> T;

    /// Offers two groups of rows with their reduced distances. Lanes without a row have infinity.
    fn offer(&mut self, distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]);

    /// The highest row that can still enter the answer at exactly the limit, which may fall first.
    fn last_row(&mut self) -> u32;

    /// Leaves the answer in `found`.
    fn finish(&mut self);
}
