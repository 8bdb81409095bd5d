use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::{Collector, NO_ROW};
use crate::simd::{LANES, Lanes, Real};
use crate::structure::candidates::Candidates;
use crate::structure::goal::Goal;

/// Keeps the one nearest row of an unfiltered search, without a branch.
pub(crate) struct One<'f, S: Simd, T: Real> {
    simd: S,
    limit: T,
    /// In each lane, the lowest row seen there at exactly the limit.
    rows: u32x16<S>,
    found: &'f mut Candidates<T>,
}

impl<'f, S: Simd, T: Real> Collector<'f, S, T> for One<'f, S, T> {
    #[inline(always)]
    fn new(simd: S, goal: &Goal<'f, T>, found: &'f mut Candidates<T>, _: usize) -> Self {
        Self { simd, limit: goal.limit, rows: u32x16::splat(simd, NO_ROW), found }
    }

    #[inline(always)]
    fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]) {
        let simd = self.simd;
        let before = T::Lanes::splat(simd, self.limit);
        self.limit = distances[0].min(distances[1]).least().lesser(self.limit);
        let limit = T::Lanes::splat(simd, self.limit);
        self.rows = before.eq(limit).select(self.rows, u32x16::splat(simd, NO_ROW));
        for i in 0..2 {
            let lower = self.rows.min(u32x16::from_slice(simd, &rows[i]));
            self.rows = distances[i].eq(limit).select(lower, self.rows);
        }
    }

    #[inline(always)]
    fn last_row(&mut self) -> u32 {
        self.rows.reduce_min()
    }

    #[inline(always)]
    fn finish(&mut self) {
        let row = self.last_row();
        if row != NO_ROW {
            self.found.push(self.limit, row);
        }
    }
}
