use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::candidates::Candidates;
use super::filter::Filter;
use super::goal::Goal;
use super::sort::kth_distance;
use super::{Collector, NO_ROW, sort};
use crate::simd::{LANES, Lanes, Real, bits, compress, first_lanes, kernel, window, window_mut};

/// Keeps the k nearest rows within a limit. Rows are appended unsorted, a whole group at a time;
/// now and then the k-th distance becomes the limit, and only the answer is sorted.
pub(crate) struct Many<'f, S: Simd, T: Real> {
    simd: S,
    k: usize,
    limit: T,
    filter: Option<&'f Filter<'f>>,
    /// The number of rows at which to lower the limit next.
    narrow_at: usize,
    /// How many rows are added between two lowerings.
    narrow_every: usize,
    /// Whether the rows are sorted and cut to k.
    is_sorted: bool,
    takes_any_order: bool,
    found: &'f mut Candidates<T>,
}

/// The room that is kept after the last candidate: two groups of lanes to append, and two more so
/// that whole groups can be read.
pub(crate) const SLACK: usize = 4 * LANES;

impl<'f, S: Simd, T: Real> Many<'f, S, T> {
    /// Lowers its limit sooner, which pays when a distance is costly.
    pub fn eager(self) -> Self {
        Self { narrow_every: self.k / 8 + 2, narrow_at: self.k, ..self }
    }

    /// Whether it holds at least k rows.
    pub fn has_k_rows(&self) -> bool {
        self.found.len >= self.k
    }

    /// Starts on a query, in an index whose rows have `width` values.
    #[inline(always)]
    pub fn new(simd: S, goal: &Goal<'f, T>, found: &'f mut Candidates<T>, width: usize) -> Self {
        let Goal { k, limit, filter, takes_any_order, .. } = *goal;
        // Narrowing sooner discards more of the index, above all in many dimensions, and takes longer.
        let narrow_every = if width <= 4 { k.max(22) } else { (k / 2).max(4) };
        let narrow_at = (2 * k).saturating_sub(1) / (2 * LANES) * (2 * LANES) + 1;
        found.reserve(SLACK);
        Self {
            simd,
            k,
            limit,
            filter,
            narrow_every,
            narrow_at: narrow_at.max(k),
            is_sorted: false,
            takes_any_order,
            found,
        }
    }
}

impl<S: Simd, T: Real> Collector<S, T> for Many<'_, S, T> {
    #[inline(always)]
    fn limit(&self) -> T {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, _: usize, distances: [T::Lanes<S>; 2], rows: &[[u32; LANES]; 2]) {
        let (simd, found) = (self.simd, &mut *self.found);
        let limit = T::Lanes::splat(simd, self.limit);
        let mut masks = [distances[0].le_bits(limit), distances[1].le_bits(limit)];
        if found.lowest_wanted > 0 {
            for i in 0..2 {
                masks[i] &= bits(u32x16::from_slice(simd, &rows[i]).simd_ge(found.lowest_wanted));
            }
        }
        if let Some(filter) = self.filter {
            masks = filter.allowed_lanes(rows, masks);
        }
        // One check of the room serves all the stores.
        let (start, mut added) = (found.len, 0);
        let kept_distances = &mut found.distances[start..start + 2 * LANES];
        let kept_rows = &mut found.rows[start..start + 2 * LANES];
        for i in 0..2 {
            T::compress(simd, &distances[i].array(), masks[i], window_mut(kept_distances, added));
            compress(simd, &rows[i], masks[i], window_mut(kept_rows, added));
            added += (masks[i] as u16).count_ones() as usize;
        }
        let len = start + added;
        self.is_sorted &= len == found.len;
        found.len = len;
        found.reserve(SLACK);
        if len >= self.narrow_at {
            self.limit = narrow(simd, found, self.k, self.k, self.limit);
            self.narrow_at = found.len + self.narrow_every;
        }
    }

    #[inline(always)]
    fn last_row(&mut self) -> u32 {
        if self.found.len < self.k {
            return NO_ROW;
        }
        if !self.is_sorted {
            sort(self.simd, self.found, self.k);
            (self.limit, self.is_sorted) = (self.found.distances[self.k - 1], true);
        }
        self.found.rows[self.k - 1]
    }

    #[inline(always)]
    fn finish(&mut self) {
        let is_final = self.takes_any_order && self.found.len <= self.k;
        if !self.is_sorted && !is_final && self.found.len > 1 {
            // With many more than k candidates, dropping most of them first makes the sort cheaper.
            if self.found.len > (self.k + self.k / 2).max(4 * LANES) {
                narrow(self.simd, self.found, self.k, self.k, self.limit);
            }
            sort(self.simd, self.found, self.k);
        }
    }
}

/// Lowers `limit` to about the distance of the `position`-th nearest candidate, counting from 1, and
/// drops the candidates beyond it. Of those within it, at least the first k stay. Returns the limit.
#[inline(never)]
pub(crate) fn narrow<S: Simd, T: Real>(
    simd: S,
    found: &mut Candidates<T>,
    position: usize,
    k: usize,
    limit: T,
) -> T {
    kernel!(simd, {
        let kth = kth_distance(simd, found, position);
        let limit = if kth < limit { kth } else { limit };
        let Candidates { distances, rows, len, .. } = found;
        let (distances, rows) = (&mut distances[..], &mut rows[..]);
        let mut kept = 0;
        for start in (0..*len).step_by(LANES) {
            let (group, numbers) = (*window(distances, start), *window(rows, start));
            let near = T::Lanes::load(simd, &group).le_bits(T::Lanes::splat(simd, limit));
            let mask = near & first_lanes(*len - start);
            T::compress(simd, &group, mask, window_mut(distances, kept));
            compress(simd, &numbers, mask, window_mut(rows, kept));
            kept += mask.count_ones() as usize;
        }
        *len = kept;
        // Many candidates tie with the limit. Only sorting, which goes by row number, can drop them.
        if kept > 2 * k + LANES {
            sort(simd, found, k);
            return found.distances[k - 1];
        }
        limit
    })
}
