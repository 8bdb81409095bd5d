//! The search, for a *packet* of queries that take each step together.
//!
//! A query goes down to its nearest leaves, which set a limit. From then on it takes all leaves of
//! its bottom node that are within the limit, and moves to the nearest such child of the deepest
//! node that has one left.
//!
//! One query alone waits at every step, for memory and for the comparison that decides the next.
//! A step for many is a loop of independent work, with nothing to predict.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::layout::Layout;
use super::measure::Measure;
use super::shape::{LEAF, MAX_LEVELS, Shape};
use crate::simd::{
    Column, LANES, Lanes, Real, bits, compress, lane_numbers, prefetch, set_bits, window_mut,
};
use crate::structure::collect::Collector;
use crate::structure::goal::Goal;

/// A leaf is fetched this many leaves before its turn.
const AHEAD: usize = 8;
/// Wider leaves and nodes are fetched only this far. The processor follows from there.
const FETCHED_COLUMNS: usize = 4;
/// In a tree of more values than this, a leaf is seldom in the cache.
const CACHED_VALUES: usize = 1 << 19;

/// Each query's node on one level, and the bounds of its children. A child that is done with has
/// infinity, and so has every child on a level that the query has left.
#[derive(Clone, Copy)]
struct Level<L, const W: usize> {
    bounds: [L; W],
    nodes: [u32; W],
}

/// The level whose children are leaves. The root is as far above it as the tree is high.
const BOTTOM: usize = MAX_LEVELS - 1;

/// A walker's working memory. Kept apart, it lets the walker itself stay in registers.
pub(super) struct Scratch<L, const W: usize> {
    levels: [Level<L, W>; MAX_LEVELS],
    /// The leaves that wait to be scanned: a query's number times 16, plus a lane of its bottom
    /// node. One query alone lists none.
    listed: Vec<u32>,
    leaves: Vec<u32>,
}

impl<L: Copy, const W: usize> Scratch<L, W> {
    #[inline(always)]
    pub fn new<S: Simd, T: Real>(simd: S) -> Self
    where
        L: Lanes<S, T>,
    {
        let level = Level { bounds: [<L as Lanes<S, T>>::splat(simd, T::ZERO); W], nodes: [0; W] };
        let list = || if W == 1 { Vec::new() } else { vec![0; (W + 1) * LANES] };
        Self { levels: [level; MAX_LEVELS], listed: list(), leaves: list() }
    }
}

/// Walks up to `W` queries at a time.
pub(super) struct Walker<'t, S: Simd, T: Real, M, const W: usize> {
    simd: S,
    shape: Shape,
    width: usize,
    values: &'t [Column<T>],
    rows: &'t [Column<u32>],
    boxes: &'t [Column<T>],
    lowest_rows: &'t [[u32; LANES]],
    measure: M,
    levels: &'t mut [Level<T::Lanes<S>, W>; MAX_LEVELS],
    listed: &'t mut [u32],
    leaves: &'t mut [u32],
    /// How many are listed.
    len: usize,
}

impl<'t, S: Simd, T: Real, M: Measure<S, T>, const W: usize> Walker<'t, S, T, M, W> {
    /// `width` is the layout's. As a constant, it unrolls the loops over columns.
    #[inline(always)]
    pub fn new(
        simd: S,
        layout: &'t Layout<T>,
        width: usize,
        measure: M,
        scratch: &'t mut Scratch<T::Lanes<S>, W>,
    ) -> Self {
        let Scratch { levels, listed, leaves } = scratch;
        Self {
            simd,
            shape: layout.shape,
            width,
            values: &layout.values,
            rows: &layout.rows,
            boxes: &layout.boxes,
            lowest_rows: &layout.lowest_rows,
            measure,
            levels,
            listed,
            leaves,
            len: 0,
        }
    }

    /// Offers each of the first `count` queries' collectors every row that may be in its answer.
    #[inline(always)]
    pub fn walk<'f>(
        &mut self,
        queries: &[T],
        count: usize,
        goal: &Goal<T>,
        collectors: &mut [impl Collector<'f, S, T>; W],
    ) {
        let (count, root) =
            (count.min(W), MAX_LEVELS.saturating_sub(self.shape.levels as usize).min(BOTTOM));
        self.levels[root].nodes = [0; W];
        for level in root..MAX_LEVELS {
            for q in 0..count {
                let bounds = self.bounds(queries, q, self.levels[level].nodes[q], goal.limit);
                self.levels[level].bounds[q] = bounds;
                if level < BOTTOM {
                    self.go_down(q, level, bounds, u32::MAX);
                }
            }
        }
        if goal.limit == T::MAX {
            self.scan_nearest(queries, count, goal.k, collectors);
        }

        let (mut active, mut count) = (std::array::from_fn::<_, W, _>(|q| q), count);
        while count > 0 && !goal.is_cancelled() {
            for &q in &active[..count] {
                let q = q % W;
                let open = self.open(
                    self.levels[BOTTOM].nodes[q],
                    self.levels[BOTTOM].bounds[q],
                    &mut collectors[q],
                );
                self.levels[BOTTOM].bounds[q] = T::Lanes::splat(self.simd, T::INFINITY);
                self.list(queries, q, open, collectors);
            }
            self.scan_listed(queries, collectors);

            let (mut chosen, mut left) = ([(0, 0); W], 0);
            for i in 0..count {
                let (q, mut choice) = (active[i % W] % W, (0, 0));
                for level in root..BOTTOM {
                    let Level { bounds, nodes } = &self.levels[level];
                    let open = self.open(nodes[q], bounds[q], &mut collectors[q]);
                    choice = select_unpredictable(open != 0, (level as u32, open), choice);
                }
                (active[left % W], chosen[left % W]) = (q, choice);
                left += usize::from(choice.1 != 0);
            }
            count = left.min(W);
            for (&q, &(level, open)) in active[..count].iter().zip(&chosen) {
                let (q, level) = (q % W, level as usize);
                self.go_down(q, level, self.levels[level].bounds[q], open);
            }
            for (&q, &(level, _)) in active[..count].iter().zip(&chosen) {
                let (q, level) = (q % W, level as usize + 1);
                let node = self.levels[level].nodes[q];
                self.levels[level].bounds[q] = self.bounds(queries, q, node, collectors[q].limit());
            }
        }
    }

    #[inline(always)]
    fn bounds(&mut self, queries: &[T], q: usize, node: u32, limit: T) -> T::Lanes<S> {
        let (query, width) = (&queries[q * self.width..][..self.width], self.width);
        self.measure.boxes(self.simd, query, &self.boxes[node as usize * width..][..width], limit)
    }

    /// The lanes whose children of `node` may still hold part of the answer.
    #[inline(always)]
    fn open<'f>(
        &self,
        node: u32,
        bounds: T::Lanes<S>,
        collector: &mut impl Collector<'f, S, T>,
    ) -> u32 {
        let limit = T::Lanes::splat(self.simd, collector.limit());
        if bits(bounds.eq(limit)) == 0 {
            return bits(bounds.lt(limit));
        }
        // A box at exactly the limit can only win a tie, for which it needs a lower row.
        let lowest = u32x16::from_slice(self.simd, &self.lowest_rows[node as usize]);
        let wins = lowest.simd_le(collector.last_row());
        let limit = T::Lanes::splat(self.simd, collector.limit());
        bits(bounds.lt(limit) | (bounds.eq(limit) & wins))
    }

    /// Moves a query to the nearest child `among` these of its node on an upper level.
    #[inline(always)]
    fn go_down(&mut self, q: usize, level: usize, bounds: T::Lanes<S>, among: u32) {
        let (simd, spent) = (self.simd, T::Lanes::splat(self.simd, T::INFINITY));
        // A box that holds the query is found sooner, which matters to one that waits for it.
        let inside = bits(bounds.eq(T::Lanes::splat(simd, T::ZERO))) & among;
        let (lane, rest) = if const { W == 1 } && inside != 0 {
            let lane = inside.trailing_zeros();
            (lane as usize, spent.or(lane_numbers(simd).simd_eq(lane), bounds))
        } else {
            take_nearest::<S, T>(simd, bounds, among)
        };
        let child = self.shape.first_child(self.levels[level].nodes[q] as usize) + lane;
        (self.levels[level].bounds[q], self.levels[level + 1].nodes[q]) = (rest, child as u32);
        if const { W > 1 } {
            self.fetch(self.boxes, child);
        }
    }

    #[inline(always)]
    fn fetch(&self, columns: &[Column<T>], item: usize) {
        for column in &columns[item * self.width..][..self.width.min(FETCHED_COLUMNS)] {
            prefetch(self.simd, column);
        }
    }

    /// Scans each query's nearest leaves, with rows enough to set it a good limit.
    #[inline(always)]
    fn scan_nearest<'f>(
        &mut self,
        queries: &[T],
        count: usize,
        k: usize,
        collectors: &mut [impl Collector<'f, S, T>; W],
    ) {
        // Where one query waits for a leaf anyway, it may as well wait for the next at once. For
        // the nearest row, a second leaf also costs less than mispredicting whether it is needed.
        let waits = W == 1 && (k == 1 || self.shape.rows * self.width > CACHED_VALUES);
        let leaves = (2 * k).div_ceil(LEAF) + if waits { k.min(2) } else { 0 };
        for _ in 0..leaves.min(LANES) {
            for q in 0..count {
                let bounds = self.levels[BOTTOM].bounds[q];
                let real = bits(bounds.le(T::Lanes::splat(self.simd, T::MAX)));
                let (lane, rest) = take_nearest::<S, T>(self.simd, bounds, real);
                self.levels[BOTTOM].bounds[q] = rest;
                if const { W > 1 } {
                    self.listed[self.len] = (q * LANES + lane) as u32;
                    self.len += usize::from(real != 0);
                } else if real != 0 {
                    self.scan(queries, q, self.leaf(q, lane), collectors);
                }
            }
        }
        self.scan_listed(queries, collectors);
    }

    #[inline(always)]
    fn list<'f>(
        &mut self,
        queries: &[T],
        q: usize,
        lanes: u32,
        collectors: &mut [impl Collector<'f, S, T>; W],
    ) {
        if const { W == 1 } {
            for lane in set_bits(lanes) {
                self.scan(queries, q, self.leaf(q, lane), collectors);
            }
        } else {
            let entries = lane_numbers(self.simd) + (q * LANES) as u32;
            compress(self.simd, &entries.into(), lanes, window_mut(self.listed, self.len));
            self.len += lanes.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn scan_listed<'f>(&mut self, queries: &[T], collectors: &mut [impl Collector<'f, S, T>; W]) {
        if const { W == 1 } {
            return;
        }
        let len = std::mem::take(&mut self.len);
        for at in 0..len + AHEAD {
            if at < len {
                let entry = self.listed[at] as usize;
                let leaf = self.leaf(entry / LANES % W, entry % LANES);
                self.leaves[at] = leaf as u32;
                prefetch(self.simd, &self.rows[leaf]);
                self.fetch(self.values, leaf);
            }
            if let Some(at) = at.checked_sub(AHEAD) {
                let q = self.listed[at] as usize / LANES % W;
                self.scan(queries, q, self.leaves[at] as usize, collectors);
            }
        }
    }

    /// The leaf in this lane of a query's bottom node.
    #[inline(always)]
    fn leaf(&self, q: usize, lane: usize) -> usize {
        let child = self.shape.first_child(self.levels[BOTTOM].nodes[q] as usize) + lane;
        self.shape.leaf(child - self.shape.nodes)
    }

    #[inline(always)]
    fn scan<'f>(
        &mut self,
        queries: &[T],
        q: usize,
        leaf: usize,
        collectors: &mut [impl Collector<'f, S, T>; W],
    ) {
        let (query, width) = (&queries[q * self.width..][..self.width], self.width);
        let columns = &self.values[leaf * width..][..width];
        let distances = self.measure.rows(self.simd, query, columns, collectors[q].limit());
        collectors[q].offer(distances, &self.rows[leaf]);
    }
}

/// The lane of `among` with about the smallest bound, the first of equal ones, and the bounds with
/// infinity there.
#[inline(always)]
pub(super) fn take_nearest<S: Simd, T: Real>(
    simd: S,
    bounds: T::Lanes<S>,
    among: u32,
) -> (usize, T::Lanes<S>) {
    const LANE_BITS: u32 = LANES as u32 - 1;
    let keys = (bounds.high_bits() & !LANE_BITS) | lane_numbers(simd);
    let keys =
        mask32x16::from_bitmask(simd, among.into()).select(keys, u32x16::splat(simd, u32::MAX));
    let least = keys.reduce_min();
    (
        (least & LANE_BITS) as usize,
        T::Lanes::splat(simd, T::INFINITY).or(keys.simd_eq(least), bounds),
    )
}
