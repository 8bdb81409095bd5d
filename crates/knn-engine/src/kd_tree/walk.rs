//! The search. In its plain form, it is the branch and bound of any tree of boxes:
//!
//! ```text
//! visit(node):
//!     for each child of node, from the nearest box to the farthest:
//!         if distance(query, child's box) > collector.limit:  skip it
//!         else if child is a leaf:  offer its rows to the collector, whose limit may fall
//!         else:                     visit(child)
//! ```
//!
//! The code departs from that in seven ways, none of which changes the answer.
//!
//! 1. **Vectors.** One computation gives the *bounds* of a node, which are the distances to its 16
//!    children's boxes. Another gives the distances to a leaf's 32 rows.
//! 2. **No recursion.** A query keeps one node and its bounds for each level. A child that has been
//!    visited gets the bound infinity. To backtrack, the query finds the deepest level that still has
//!    a *viable* child, one whose bound is within the limit, and descends into the nearest.
//! 3. **A limit first.** Nothing can be skipped until k rows have been seen, so the query starts with
//!    the nearest few leaves of the first *bottom node* that it reaches, one whose children are leaves.
//! 4. **Unordered leaves.** After that, all viable leaves of a bottom node are scanned in any order,
//!    which costs less than sorting them.
//! 5. **Ties.** A box at exactly the limit is skipped unless it holds a lower row than the k-th best.
//!    That keeps many equal points cheap.
//! 6. **Packets.** One query alone waits at every step, for memory and for the comparison that
//!    decides the next step. So in a batch, a packet of `W` queries takes each step together: their
//!    waits overlap, and their leaves are queued and prefetched.
//! 7. **Whole subtrees.** A collector that only counts also gets the distance to each box's farthest
//!    corner. If that is within the radius, it adds the subtree's size, and the child is not visited.
//!
//! Throughout, `q` is a query's number in its packet. `q % W` equals `q`, and spares a bounds check.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::layout::Layout;
use super::measure::Measure;
use super::shape::{LEAF, MAX_LEVELS, Shape};
use crate::collect::Collector;
use crate::collect::Goal;
use crate::simd::{
    Column, LANES, Lanes, Real, bits, compress, lane_numbers, prefetch, set_bits, window_mut,
};

/// A queued leaf is prefetched this many leaves before its turn.
const AHEAD: usize = 8;
/// Only this many columns of a leaf or a node are prefetched. The processor's own prefetcher follows.
const FETCHED_COLUMNS: usize = 4;
/// In a tree of more values than this, a leaf is seldom in the cache.
const CACHED_VALUES: usize = 1 << 19;

/// Each query's node on one level, and the bounds of its children. A visited child has
/// infinity, so a level that the query has finished with has no viable child.
#[derive(Clone, Copy)]
struct Level<L, const W: usize> {
    bounds: [L; W],
    nodes: [u32; W],
}

/// The level whose children are leaves. A shallow tree's root is on a level after 0.
const BOTTOM: usize = MAX_LEVELS - 1;

/// A walker's working memory. It is kept apart so that the walker itself can stay in registers.
pub(super) struct Scratch<L, const W: usize> {
    levels: [Level<L, W>; MAX_LEVELS],
    /// The leaves that wait to be scanned, each as a query's number times 16 plus a lane of its
    /// bottom node. A single query scans its leaves at once, and queues none.
    queued: Vec<u32>,
    /// The number in the tree of each queued leaf.
    leaves: Vec<u32>,
}

impl<L: Copy, const W: usize> Scratch<L, W> {
    #[inline(always)]
    pub fn new<S: Simd, T: Real>(simd: S) -> Self
    where
        L: Lanes<S, T>,
    {
        let level = Level { bounds: [<L as Lanes<S, T>>::splat(simd, T::ZERO); W], nodes: [0; W] };
        let queue = || if W == 1 { Vec::new() } else { vec![0; (W + 1) * LANES] };
        Self { levels: [level; MAX_LEVELS], queued: queue(), leaves: queue() }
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
    queued: &'t mut [u32],
    leaves: &'t mut [u32],
    /// The number of queued leaves.
    queue_len: usize,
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
        let Scratch { levels, queued, leaves } = scratch;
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
            queued,
            leaves,
            queue_len: 0,
        }
    }

    /// Offers each of the first `count` queries' collectors every row that may be in its answer, and
    /// then has them finish.
    #[inline(always)]
    pub fn walk<C: Collector<S, T>>(
        &mut self,
        queries: &[T],
        count: usize,
        goal: &Goal<T>,
        collectors: &mut [C; W],
    ) {
        debug_assert!(count <= W && queries.len() >= count * self.width);
        let started = count.min(W);
        let mut count = started;
        let root = MAX_LEVELS.saturating_sub(self.shape.levels as usize).min(BOTTOM);

        self.levels[root].nodes = [0; W];
        if C::TAKES_SUBTREES {
            // A count has its limit from the start, and must not descend into a child that it took.
            for q in 0..count {
                self.open(queries, q, root, &mut collectors[q]);
                for level in root + 1..MAX_LEVELS {
                    self.levels[level].bounds[q] = T::Lanes::splat(self.simd, T::INFINITY);
                }
            }
        } else {
            // Each query descends through the nearest children to a bottom node, and finds a limit
            // there, unless it wants all rows within the limit that it has.
            for level in root..MAX_LEVELS {
                for q in 0..count {
                    let bounds = self.open(queries, q, level, &mut collectors[q]);
                    if level < BOTTOM {
                        self.descend(q, level, bounds, u32::MAX);
                    }
                }
            }
            if goal.k < self.shape.rows || goal.limit == T::MAX {
                self.scan_nearest(queries, count, goal.k, collectors);
            }
        }

        // The first `count` of `active` are the queries that have not finished.
        let mut active = std::array::from_fn::<_, W, _>(|q| q);
        // One query under a norm ends too soon to be worth interrupting.
        while count > 0 && !((W > 1 || M::MAY_BE_SLOW) && goal.is_cancelled()) {
            // Scan the viable leaves. A query that is on its way down has none.
            for &q in &active[..count] {
                let q = q % W;
                let Level { bounds, nodes } = &self.levels[BOTTOM];
                let viable = self.viable(nodes[q], bounds[q], &mut collectors[q]);
                self.levels[BOTTOM].bounds[q] = T::Lanes::splat(self.simd, T::INFINITY);
                self.enqueue(queries, q, viable, collectors);
            }
            self.scan_queued(queries, collectors);

            // Backtrack to the deepest level with a viable child. A query without one has finished.
            let mut chosen = [(0, 0); W];
            let mut unfinished = 0;
            for i in 0..count {
                let q = active[i % W] % W;
                let mut deepest = (0, 0);
                for level in root..BOTTOM {
                    let Level { bounds, nodes } = &self.levels[level];
                    let viable = self.viable(nodes[q], bounds[q], &mut collectors[q]);
                    deepest = select_unpredictable(viable != 0, (level as u32, viable), deepest);
                }
                active[unfinished % W] = q;
                chosen[unfinished % W] = deepest;
                unfinished += usize::from(deepest.1 != 0);
            }
            count = unfinished.min(W);

            // Descend one level. The first loop prefetches the nodes that the second measures.
            for (&q, &(level, viable)) in active[..count].iter().zip(&chosen) {
                let (q, level) = (q % W, level as usize);
                self.descend(q, level, self.levels[level].bounds[q], viable);
            }
            for (&q, &(level, _)) in active[..count].iter().zip(&chosen) {
                self.open(queries, q % W, level as usize + 1, &mut collectors[q % W]);
            }
        }
        debug_assert_eq!(self.queue_len, 0, "every queued leaf has been scanned");
        for collector in &mut collectors[..started] {
            collector.finish();
        }
    }

    /// Measures the children of a query's node on this level. Stores their bounds, and returns them.
    #[inline(always)]
    fn open<C: Collector<S, T>>(
        &mut self,
        queries: &[T],
        q: usize,
        level: usize,
        collector: &mut C,
    ) -> T::Lanes<S> {
        let (simd, width, node) = (self.simd, self.width, self.levels[level].nodes[q] as usize);
        let (query, boxes) = (&queries[q * width..][..width], &self.boxes[node * width..][..width]);
        let mut bounds = self.measure.boxes(simd, query, boxes, collector.limit());
        if C::TAKES_SUBTREES {
            let (farthest, shape) = (self.measure.far_corners(simd, query, boxes), self.shape);
            let rows_in = |lane| shape.rows_under(shape.first_child(node) + lane, BOTTOM - level);
            let taken = collector.take_subtrees(shape.first_child(node), bounds, farthest, rows_in);
            let taken = mask32x16::from_bitmask(simd, taken.into());
            bounds = T::Lanes::splat(simd, T::INFINITY).or(taken, bounds);
        }
        self.levels[level].bounds[q] = bounds;
        bounds
    }

    /// A bit for each child of `node` that may still hold part of the answer.
    #[inline(always)]
    fn viable(&self, node: u32, bounds: T::Lanes<S>, collector: &mut impl Collector<S, T>) -> u32 {
        debug_assert!(collector.limit() < T::INFINITY, "a visited child must not be viable");
        let limit = T::Lanes::splat(self.simd, collector.limit());
        let within = bounds.le_bits(limit);
        if within & limit.le_bits(bounds) == 0 {
            return within;
        }
        // A box at exactly the limit can only win a tie, for which it needs a lower row.
        let lowest = u32x16::from_slice(self.simd, &self.lowest_rows[node as usize]);
        let wins = lowest.simd_le(collector.last_row());
        // Finding the last row may have lowered the limit.
        let limit = T::Lanes::splat(self.simd, collector.limit());
        bits(bounds.lt(limit) | (bounds.eq(limit) & wins))
    }

    /// Moves a query from its node on an upper level to the nearest of the children in the mask
    /// `among`, and marks that child as visited.
    #[inline(always)]
    fn descend(&mut self, q: usize, level: usize, bounds: T::Lanes<S>, among: u32) {
        debug_assert!(level < BOTTOM && among != 0);
        let (simd, visited) = (self.simd, T::Lanes::splat(self.simd, T::INFINITY));
        // A box that holds the query is quicker to find than the least bound. That only pays for a
        // single query, which has nothing else to do meanwhile.
        let zero = T::Lanes::splat(simd, T::ZERO);
        let inside = if const { W == 1 } { bounds.le_bits(zero) & among } else { 0 };
        let (lane, rest) = if const { W == 1 } && inside != 0 {
            let lane = inside.trailing_zeros();
            (lane as usize, visited.or(lane_numbers(simd).simd_eq(lane), bounds))
        } else {
            take_nearest::<S, T>(simd, bounds, among)
        };
        let child = self.shape.first_child(self.levels[level].nodes[q] as usize) + lane;
        debug_assert!(child < self.shape.nodes, "the children of an upper node are nodes");
        self.levels[level].bounds[q] = rest;
        self.levels[level + 1].nodes[q] = child as u32;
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

    /// Scans each query's nearest leaves, which hold about 2 k rows and so set a good limit.
    #[inline(always)]
    fn scan_nearest(
        &mut self,
        queries: &[T],
        count: usize,
        k: usize,
        collectors: &mut [impl Collector<S, T>; W],
    ) {
        // A single query that waits for one leaf to come from memory may as well wait for two. For
        // the nearest row, the second nearest leaf often rules out all the others.
        let waits = W == 1 && (k == 1 || self.shape.rows * self.width > CACHED_VALUES);
        let leaves = (2 * k).div_ceil(LEAF) + if waits { k.min(2) } else { 0 };
        for _ in 0..leaves.min(LANES) {
            for q in 0..count {
                let bounds = self.levels[BOTTOM].bounds[q];
                let near = bounds.le_bits(T::Lanes::splat(self.simd, collectors[q].limit()));
                // Picking the leaf does not wait for `near`. If that is empty, no leaf is needed anyway.
                let (lane, rest) = take_nearest::<S, T>(self.simd, bounds, u32::MAX);
                self.levels[BOTTOM].bounds[q] = rest;
                if const { W > 1 } {
                    self.queued[self.queue_len] = (q * LANES + lane) as u32;
                    self.queue_len += usize::from(near != 0);
                } else if near != 0 {
                    self.scan(queries, q, self.leaf(q, lane), collectors);
                }
            }
        }
        self.scan_queued(queries, collectors);
    }

    /// Queues the leaves in these `lanes` of a query's bottom node.
    #[inline(always)]
    fn enqueue(
        &mut self,
        queries: &[T],
        q: usize,
        lanes: u32,
        collectors: &mut [impl Collector<S, T>; W],
    ) {
        if const { W == 1 } {
            for lane in set_bits(lanes) {
                self.scan(queries, q, self.leaf(q, lane), collectors);
            }
        } else {
            let entries = lane_numbers(self.simd) + (q * LANES) as u32;
            compress(self.simd, &entries.into(), lanes, window_mut(self.queued, self.queue_len));
            self.queue_len += lanes.count_ones() as usize;
        }
    }

    /// Empties the queue, prefetching each leaf some turns before it is scanned.
    #[inline(always)]
    fn scan_queued(&mut self, queries: &[T], collectors: &mut [impl Collector<S, T>; W]) {
        if const { W == 1 } {
            return;
        }
        let len = std::mem::take(&mut self.queue_len);
        for at in 0..len + AHEAD {
            if at < len {
                let entry = self.queued[at] as usize;
                let leaf = self.leaf(entry / LANES % W, entry % LANES);
                self.leaves[at] = leaf as u32;
                prefetch(self.simd, &self.rows[leaf]);
                self.fetch(self.values, leaf);
            }
            if let Some(at) = at.checked_sub(AHEAD) {
                let q = self.queued[at] as usize / LANES % W;
                self.scan(queries, q, self.leaves[at] as usize, collectors);
            }
        }
    }

    /// The leaf in this lane of a query's bottom node.
    #[inline(always)]
    fn leaf(&self, q: usize, lane: usize) -> usize {
        let child = self.shape.first_child(self.levels[BOTTOM].nodes[q] as usize) + lane;
        debug_assert!(child >= self.shape.nodes, "the children of a bottom node are leaves");
        self.shape.leaf(child - self.shape.nodes)
    }

    /// Measures a leaf's rows, and offers them to the query's collector.
    #[inline(always)]
    fn scan(
        &mut self,
        queries: &[T],
        q: usize,
        leaf: usize,
        collectors: &mut [impl Collector<S, T>; W],
    ) {
        let (query, width) = (&queries[q * self.width..][..self.width], self.width);
        let columns = &self.values[leaf * width..][..width];
        let distances = self.measure.rows(self.simd, query, columns, collectors[q].limit());
        let before = collectors[q].limit();
        collectors[q].offer(leaf, distances, &self.rows[leaf]);
        debug_assert!(collectors[q].limit() <= before, "a skipped child must stay out of reach");
    }
}

/// Picks the lane of `among` with the smallest bound, and returns it and the bounds with infinity in
/// that lane. A bound's low bits make way for its lane's number, so the pick may be off by a near
/// tie. That only changes the order of the visits.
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
