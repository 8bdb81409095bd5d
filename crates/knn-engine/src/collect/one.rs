use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::candidates::Candidates;
use super::filter::Filter;
use super::goal::Goal;
use super::{Collector, NO_ROW};
use crate::simd::{LANES, Lanes, Real, bits};

/// Keeps the one nearest row, without a branch on the distances.
pub(crate) struct One<'f, S: Simd, T: Real> {
    simd: S,
    limit: T,
    filter: Option<&'f Filter<'f>>,
    /// In each lane, the lowest row seen there at exactly the limit.
    rows: u32x16<S>,
    found: &'f mut Candidates<T>,
}

impl<'f, S: Simd, T: Real> One<'f, S, T> {
    #[inline(always)]
    pub fn new(simd: S, goal: &Goal<'f, T>, found: &'f mut Candidates<T>) -> Self {
        let Goal { limit, filter, .. } = *goal;
        Self { simd, limit, filter, rows: u32x16::splat(simd, NO_ROW), found }
    }
}

impl<S: Simd, T: Real> Collector<S, T> for One<'_, S, T> {
    #[inline(always)]
    fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, _: usize, mut distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]) {
        let simd = self.simd;
        let before = T::Lanes::splat(simd, self.limit);
        if let Some(filter) = self.filter {
            let near = [bits(distances[0].le(before)), bits(distances[1].le(before))];
            let allowed = filter.allowed_lanes(rows, near);
            for i in 0..2 {
                let allowed = mask32x16::from_bitmask(simd, allowed[i].into());
                distances[i] = distances[i].or(allowed, T::Lanes::splat(simd, T::INFINITY));
            }
        }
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
