use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::simd::select::value_at;
use crate::simd::{LANES, Real, bits, compress, first_lanes, kernel, window, window_mut};

/// A row, and the number of a query in its query batch.
pub(crate) type Pair = [u32; 2];

/// The rows that a query's filter has let through and that are not yet measured, with their bounds.
#[derive(Default)]
pub(crate) struct Shortlist {
    /// Longer than `len`, so that whole lanes can be stored.
    bounds: Vec<f32>,
    rows: Vec<u32>,
    len: usize,
}

impl Shortlist {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn cleared(self) -> Self {
        Self { len: 0, ..self }
    }

    /// Makes room to append `more` rows.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if self.len + more + 2 * LANES > self.rows.len() {
            self.grow(more);
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        let len = 2 * self.len + more + 2 * LANES;
        self.bounds.resize(len, 0.0);
        self.rows.resize(len, 0);
    }

    /// Appends the lanes of `mask`.
    #[inline(always)]
    pub fn append<S: Simd>(
        &mut self,
        simd: S,
        bounds: &[f32; LANES],
        rows: &[u32; LANES],
        mask: u32,
    ) {
        let len = self.len;
        f32::compress(simd, bounds, mask, window_mut(&mut self.bounds, len));
        compress(simd, rows, mask, window_mut(&mut self.rows, len));
        self.len = len + mask.count_ones() as usize;
    }

    /// The `count`-th lowest bound, or infinity if the list has no more rows than that.
    #[inline(never)]
    pub fn nth_bound<S: Simd>(&self, simd: S, count: usize, scratch: &mut Vec<f32>) -> f32 {
        if self.len <= count {
            return f32::INFINITY;
        }
        scratch.resize(scratch.len().max(self.bounds.len()), 0.0);
        kernel!(simd, value_at(simd, &self.bounds, self.len, count - 1, scratch))
    }

    /// Moves the rows up to the bound `near` into `pairs`, each with the number `query`.
    #[inline(never)]
    pub fn take<S: Simd>(&mut self, simd: S, near: f32, query: u32, pairs: &mut Vec<Pair>) {
        let mut end = pairs.len();
        pairs.resize(end + self.len + LANES, [0; 2]);
        kernel!(simd, {
            self.retain(
                simd,
                #[inline(always)]
                |bounds, rows, real| {
                    let (taken, mut packed) = (bits(bounds.simd_le(near)) & real, [0; LANES]);
                    compress(simd, rows, taken, &mut packed);
                    *window_mut(pairs, end) = packed.map(|row| [row, query]);
                    end += taken.count_ones() as usize;
                    real & !taken
                },
            );
        });
        pairs.truncate(end);
    }

    /// Drops the rows past the bound `far`.
    #[inline(never)]
    pub fn keep<S: Simd>(&mut self, simd: S, far: f32) {
        kernel!(simd, {
            self.retain(
                simd,
                #[inline(always)]
                |bounds, _, real| bits(bounds.simd_le(far)) & real,
            );
        });
    }

    /// Keeps the lanes whose bits `kept` returns. It is given each group's bounds, its rows, and a mask
    /// of the lanes that hold a row.
    #[inline(always)]
    fn retain<S: Simd>(
        &mut self,
        simd: S,
        mut kept: impl FnMut(f32x16<S>, &[u32; LANES], u32) -> u32,
    ) {
        let len = std::mem::take(&mut self.len);
        for start in (0..len).step_by(LANES) {
            let (bounds, rows) = (*window(&self.bounds, start), *window(&self.rows, start));
            let mask = kept(f32x16::from_slice(simd, &bounds), &rows, first_lanes(len - start));
            self.append(simd, &bounds, &rows, mask);
        }
    }
}
