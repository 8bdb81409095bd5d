//! The vector collectors, to which the kd-tree and the scan hand 32 rows at a time.
//!
//! A search decides where to look, and a collector decides what to keep. `one` keeps the nearest row.
//! `many` keeps any number of rows unsorted, and has `sort` put them in order at the end.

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
    /// Starts on a query, in an index whose rows have `width` values.
    fn new(simd: S, goal: &Goal<'f, T>, found: &'f mut Candidates<T>, width: usize) -> Self;

    /// A finite upper bound on the reduced distances in the answer. It only ever falls.
    fn limit(&self) -> T;

    /// Offers two groups of rows with their reduced distances. Lanes without a row have infinity.
    fn offer(&mut self, distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]);

    /// The highest row number that can still enter the answer at exactly the limit. Working that out
    /// may lower the limit.
    fn last_row(&mut self) -> u32;

    /// Leaves the answer in `found`.
    fn finish(&mut self);
}
