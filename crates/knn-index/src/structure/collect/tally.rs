use fearless_simd::Simd;

use super::{Collector, NO_ROW};
use crate::simd::{LANES, Lanes, Real, set_bits};

/// Counts rows without listing them, for one radius or for many at once.
///
/// The limits cut the distances into *bins*. Bin i gets the rows that are within limit i and beyond
/// the limit before it.
pub(crate) struct Tally<'f, S, T> {
    simd: S,
    /// Reduced distances in rising order. There is at least one.
    limits: &'f [T],
    highest: T,
    bins: &'f mut [u64],
}

impl<'f, S: Simd, T: Real> Tally<'f, S, T> {
    #[inline(always)]
    pub fn new(simd: S, limits: &'f [T], bins: &'f mut [u64]) -> Self {
        Self { simd, limits, highest: limits[limits.len() - 1], bins }
    }

    /// A bit for each lane that is within `limit`.
    #[inline(always)]
    fn within(&self, distances: T::Lanes<S>, limit: T) -> u32 {
        distances.le_bits(T::Lanes::splat(self.simd, limit))
    }

    #[inline(always)]
    fn count(&self, [left, right]: [T::Lanes<S>; 2], limit: T) -> u32 {
        (self.within(left, limit) | self.within(right, limit) << LANES).count_ones()
    }
}

impl<S: Simd, T: Real> Collector<S, T> for Tally<'_, S, T> {
    const TAKES_SUBTREES: bool = true;

    #[inline(always)]
    fn limit(&self) -> T {
        self.highest
    }

    #[inline(always)]
    fn offer(&mut self, [left, right]: [T::Lanes<S>; 2], _: &[[u32; LANES]; 2]) {
        if self.limits.len() == 1 {
            self.bins[0] += u64::from(self.count([left, right], self.highest));
            return;
        }
        // Of many bins, only those from the nearest row's to the farthest row's can gain any.
        let nearest = left.min(right).least();
        let mut bin = self.limits.partition_point(|&limit| limit < nearest);
        let mut counted = 0;
        while bin < self.limits.len() && counted < 2 * LANES as u32 {
            let within = self.count([left, right], self.limits[bin]);
            self.bins[bin] += u64::from(within - counted);
            counted = within;
            bin += 1;
        }
    }

    /// A subtree is taken if its nearest and its farthest possible row fall in the same bin.
    #[inline(always)]
    fn take_subtrees(
        &mut self,
        nearest: T::Lanes<S>,
        farthest: T::Lanes<S>,
        rows_in: impl Fn(usize) -> usize,
    ) -> u32 {
        let (mut taken, mut starts_earlier) = (0, 0);
        for bin in 0..self.limits.len() {
            let whole = self.within(farthest, self.limits[bin]) & !starts_earlier;
            self.bins[bin] += set_bits(whole).map(&rows_in).sum::<usize>() as u64;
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
