use std::collections::BinaryHeap;

use knn_metric::Float;

use super::candidates::Candidates;
use super::goal::Goal;

/// The work that one search took, from [`Index::profile`](crate::Index::profile).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The rows whose distance from the query was computed.
    pub distances: u64,
    /// The tree nodes visited, leaves included.
    pub nodes: u64,
    /// The rows that a shortcut ruled out without their distance.
    pub discarded: u64,
}

/// The best rows that a [walk](super::Structure::walk) has met so far.
///
/// It applies the search's k, radius and filter, so the walk need not know them. `COUNTING` is true
/// only in [`Index::profile`](crate::Index::profile), so other searches pay nothing for counters.
#[derive(Debug)]
pub struct Best<'g, T, const COUNTING: bool> {
    goal: Goal<'g, T>,
    /// A max-heap of entries that hold a distance's bits above a row number. Distances are not
    /// negative, so the entries sort by distance and then by row.
    kept: BinaryHeap<u128>,
    counts: Counts,
}

/// Room for more rows than this is made only as they come, since a radius may hold few.
const RESERVED: usize = 256;

impl<'g, T: Float> Best<'g, T, false> {
    /// Leaves the answer that `walk` finds in `found`.
    #[inline]
    pub(crate) fn collect(
        goal: &Goal<'g, T>,
        found: &mut Candidates<T>,
        walk: impl FnOnce(&mut Self),
    ) {
        let mut best = Self::new(goal);
        walk(&mut best);
        let mut kept = best.kept.into_vec();
        kept.sort_unstable();
        kept.into_iter().for_each(|entry| found.push(distance_of(entry), entry as u32));
    }
}

impl<'g, T: Float> Best<'g, T, true> {
    /// The work that `walk` does in an index of this many rows.
    pub(crate) fn count(goal: &Goal<'g, T>, rows: usize, walk: impl FnOnce(&mut Self)) -> Counts {
        let mut best = Self::new(goal);
        walk(&mut best);
        Counts { discarded: (rows as u64).saturating_sub(best.counts.distances), ..best.counts }
    }
}

impl<'g, T: Float, const COUNTING: bool> Best<'g, T, COUNTING> {
    fn new(goal: &Goal<'g, T>) -> Self {
        let kept = BinaryHeap::with_capacity(goal.k.min(RESERVED));
        Self { goal: *goal, kept, counts: Counts::default() }
    }

    /// The largest reduced distance that can still enter the answer. It only ever falls. A row at
    /// exactly this distance may still win its tie.
    #[inline]
    pub fn limit(&self) -> T {
        self.goal.limit
    }

    /// Takes a row, which has not been offered before, with its
    /// [reduced distance](super::Space::reduced_distance) from the query.
    #[inline]
    pub fn offer(&mut self, distance: T, row: u32) {
        if distance <= self.goal.limit && self.goal.allows(row) {
            self.keep(u128::from(distance.bits()) << 32 | u128::from(row));
        }
    }

    /// Tells of a visit to a node, at which this many rows are measured. It feeds the [`Counts`],
    /// and ends a cancelled search early by lowering the limit.
    #[inline]
    pub fn visit(&mut self, rows: usize) {
        if self.goal.is_cancelled() {
            self.goal.limit = T::ZERO;
        }
        if COUNTING {
            self.counts.nodes += 1;
            self.counts.distances += rows as u64;
        }
    }

    fn keep(&mut self, entry: u128) {
        if self.kept.len() < self.goal.k {
            self.kept.push(entry);
        } else if let Some(mut worst) = self.kept.peek_mut() {
            *worst = entry.min(*worst);
        }
        if let Some(&worst) = self.kept.peek().filter(|_| self.kept.len() == self.goal.k) {
            self.goal.limit = self.goal.limit.lesser(distance_of(worst));
        }
    }
}

fn distance_of<T: Float>(entry: u128) -> T {
    T::from_bits((entry >> 32) as u64)
}
