//! What a search looks for, and where it keeps what it finds.
//!
//! A search decides where to look, and a *collector* decides what to keep. It follows a [`Goal`],
//! whose [`Filter`] may rule some rows out, and leaves the answer in [`Candidates`]. In a batch, each
//! query's answer then goes to [`Answers`].
//!
//! [`Best`] is the collector that takes one row at a time. The kd-tree and the scan hand 32 rows at a
//! time to the vector collectors: `any` stops at the first row, `one` keeps the nearest, `tally` only counts
//! rows, and `many` keeps any number unsorted and has `sort` put them in order at the end.

mod answers;
mod any;
mod best;
mod candidates;
mod counts;
mod filter;
mod goal;
mod many;
mod one;
mod sort;
mod tally;

use fearless_simd::Simd;

use crate::simd::{LANES, Real};

pub use answers::{Answers, RaggedChunk, Shared, Store};
pub(crate) use any::Any;
pub use best::Best;
pub use candidates::{Candidates, Lease};
pub use counts::Counts;
pub use filter::{Filter, Members};
pub use goal::{Goal, VALUES_PER_REPORT};
pub(crate) use many::{Many, SLACK, narrow};
pub(crate) use one::One;
pub(crate) use sort::sort;
pub(crate) use tally::{Bins, RowCounts, Tally};

/// Stands where there is no row, and sorts after every row.
pub(crate) const NO_ROW: u32 = u32::MAX;

pub(crate) trait Collector<S: Simd, T: Real> {
    /// Whether it can [take a subtree](Self::take_subtrees) without seeing its rows.
    const TAKES_SUBTREES: bool = false;

    /// A finite upper bound on the reduced distances in the answer. It only ever falls.
    fn limit(&self) -> T;

    /// Offers two groups of rows with their reduced distances. Lanes without a row have infinity.
    /// `leaf` is their number among a tree's leaves, or among a scan's blocks.
    fn offer(&mut self, leaf: usize, distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]);

    /// Offers 16 subtrees, numbered from `first` on, each with bounds on the distances of its rows
    /// and with their number.
    /// Returns a bit for each one that it has dealt with, and that must not be visited.
    fn take_subtrees(
        &mut self,
        _first: usize,
        _nearest: T::Lanes<S>,
        _farthest: T::Lanes<S>,
        _rows_in: impl Fn(usize) -> usize,
    ) -> u32 {
        0
    }

    /// The highest row number that can still enter the answer at exactly the limit. Working that out
    /// may lower the limit.
    fn last_row(&mut self) -> u32;

    /// Leaves the answer in `found`.
    fn finish(&mut self);
}
