use fearless_simd::Simd;

use super::{Collector, NO_ROW};
use crate::simd::{LANES, Lanes, Real, set_bits};

/// What a [`Tally`] adds rows to: a count or a sum of weights for each bin.
pub(crate) trait Bins<S: Simd> {
    /// Adds the rows of a leaf whose bits are set in `lanes`.
    fn add_rows(&mut self, simd: S, bin: usize, leaf: usize, lanes: u32);
    /// Adds all the rows of the subtree with this number, of which there are `rows`.
    fn add_subtree(&mut self, bin: usize, subtree: usize, rows: usize);
    /// Whether no more rows need to be added.
    #[inline(always)]
    fn is_full(&self) -> bool {
        false
    }
}

/// A number of rows for each bin.
pub(crate) struct RowCounts<'b> {
    pub bins: &'b mut [u64],
    /// Counting may stop once the first bin has this many rows.
    pub enough: u64,
}

impl<S: Simd> Bins<S> for RowCounts<'_> {
    #[inline(always)]
    fn add_rows(&mut self, _: S, bin: usize, _: usize, lanes: u32) {
        self.bins[bin] += u64::from(lanes.count_ones());
    }

    #[inline(always)]
    fn add_subtree(&mut self, bin: usize, _: usize, rows: usize) {
        self.bins[bin] += rows as u64;
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.bins[0] >= self.enough
    }
}

/// Counts rows without listing them, for one radius or for many at once.
///
/// The limits cut the distances into *bins*. Bin i gets the rows that are within limit i and beyond
/// the limit before it.
pub(crate) struct Tally<'f, S, T, B> {
    simd: S,
    /// Reduced distances in rising order. There is at least one.
    limits: &'f [T],
    highest: T,
    bins: &'f mut B,
}

impl<'f, S: Simd, T: Real, B: Bins<S>> Tally<'f, S, T, B> {
    #[inline(always)]
    pub fn new(simd: S, limits: &'f [T], bins: &'f mut B) -> Self {
        Self { simd, limits, highest: limits[limits.len() - 1], bins }
    }

    /// A bit for each lane that is within `limit`.
    #[inline(always)]
    fn within(&self, distances: T::Lanes<S>, limit: T) -> u32 {
        distances.le_bits(T::Lanes::splat(self.simd, limit))
    }

    #[inline(always)]
    fn rows_within(&self, [left, right]: [T::Lanes<S>; 2], limit: T) -> u32 {
        self.within(left, limit) | self.within(right, limit) << LANES
    }
}

impl<S: Simd, T: Real, B: Bins<S>> Collector<S, T> for Tally<'_, S, T, B> {
    const TAKES_SUBTREES: bool = true;

    #[inline(always)]
    fn limit(&self) -> T {
        // No distance is within a negative limit, so that ends the walk.
        if self.bins.is_full() { -T::MAX } else { self.highest }
    }

    #[inline(always)]
    fn offer(&mut self, leaf: usize, [left, right]: [T::Lanes<S>; 2], _: &[[u32; LANES]; 2]) {
        if self.limits.len() == 1 {
            let within = self.rows_within([left, right], self.highest);
            return self.bins.add_rows(self.simd, 0, leaf, within);
        }
        // Of many bins, only those from the nearest row's to the farthest row's can gain any.
        let nearest = left.min(right).least();
        let mut bin = self.limits.partition_point(|&limit| limit < nearest);
        let mut counted = 0;
        while bin < self.limits.len() && counted != u32::MAX {
            let within = self.rows_within([left, right], self.limits[bin]);
            self.bins.add_rows(self.simd, bin, leaf, within & !counted);
            counted = within;
            bin += 1;
        }
    }

    /// A subtree is taken if its nearest and its farthest possible row fall in the same bin.
    #[inline(always)]
    fn take_subtrees(
        &mut self,
        first: usize,
        nearest: T::Lanes<S>,
        farthest: T::Lanes<S>,
        rows_in: impl Fn(usize) -> usize,
    ) -> u32 {
        let (mut taken, mut starts_earlier) = (0, 0);
        for bin in 0..self.limits.len() {
            let whole = self.within(farthest, self.limits[bin]) & !starts_earlier;
            for lane in set_bits(whole) {
                self.bins.add_subtree(bin, first + lane, rows_in(lane));
            }
            taken |= whole;
            starts_earlier = self.within(nearest, self.limits[bin]);
        }
        taken
    }

    #[inline(always)]
    fn last_row(&mut self) -> u32 {
        NO_ROW
    }

    fn finish(&mut self) {}
}
