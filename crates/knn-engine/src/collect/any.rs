use fearless_simd::Simd;

use super::{Collector, NO_ROW};
use crate::simd::{LANES, Lanes, Real};

/// Finds out whether any row is within a limit, and ends the walk at the first one.
pub(crate) struct Any<S, T> {
    simd: S,
    /// It is negative once a row has been found. No distance is within such a limit.
    limit: T,
}

impl<S: Simd, T: Real> Any<S, T> {
    #[inline(always)]
    pub fn new(simd: S, limit: T) -> Self {
        Self { simd, limit }
    }

    #[inline(always)]
    pub fn has_found_a_row(&self) -> bool {
        self.limit < T::ZERO
    }
}

impl<S: Simd, T: Real> Collector<S, T> for Any<S, T> {
    #[inline(always)]
    fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, _: usize, [left, right]: [T::Lanes<S>; 2], _: &[[u32; LANES]; 2]) {
        if left.min(right).le_bits(T::Lanes::splat(self.simd, self.limit)) != 0 {
            self.limit = -T::MAX;
        }
    }

    #[inline(always)]
    fn last_row(&mut self) -> u32 {
        NO_ROW
    }

    fn finish(&mut self) {}
}
