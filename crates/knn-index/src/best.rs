use std::collections::BinaryHeap;

use crate::{Counts, Float, Found, Goal};

/// The best rows that a search has met: all that a structure needs to serve every kind of [`Goal`].
///
/// A structure writes one walk, which [`offer`](Self::offer)s rows and skips those that it knows to
/// be beyond the [`limit`](Self::limit). It runs that walk through [`collect`](Self::collect) in
/// [`Index::rank`](crate::Index::rank), and through [`count`](Self::count) in
/// [`Index::count_ranking`](crate::Index::count_ranking). Only the second compiles the counters in.
#[derive(Debug)]
pub struct Best<'g, T, const COUNTING: bool> {
    goal: Goal<'g, T>,
    /// Each is a rank's bits above a row. Ranks are not negative, so these sort as neighbours do.
    kept: BinaryHeap<u128>,
    counts: Counts,
}

/// Room for more rows than this is made only as they come, since a radius may hold few.
const RESERVED: usize = 256;

impl<'g, T: Float> Best<'g, T, false> {
    /// Leaves the answer that `walk` finds in `found`.
    #[inline]
    pub fn collect(goal: &Goal<'g, T>, found: &mut Found<T>, walk: impl FnOnce(&mut Self)) {
        let mut best = Self::new(goal);
        walk(&mut best);
        let mut kept = best.kept.into_vec();
        kept.sort_unstable();
        kept.into_iter().for_each(|entry| found.push(rank_of(entry), entry as u32));
    }
}

impl<'g, T: Float> Best<'g, T, true> {
    /// The work that `walk` does in an index of this many rows.
    pub fn count(goal: &Goal<'g, T>, rows: usize, walk: impl FnOnce(&mut Self)) -> Counts {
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

    /// No row of the answer has a larger rank. One at exactly this rank may still win its tie.
    #[inline]
    pub fn limit(&self) -> T {
        self.goal.limit
    }

    /// Takes a row, which has not been offered before, with its [`Space::rank`](crate::Space::rank).
    #[inline]
    pub fn offer(&mut self, rank: T, row: u32) {
        if rank <= self.goal.limit && self.goal.allows(row) {
            self.keep(u128::from(rank.bits()) << 32 | u128::from(row));
        }
    }

    /// Counts a node, at which this many rows are measured.
    #[inline]
    pub fn visit(&mut self, rows: usize) {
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
            self.goal.limit = rank_of(worst);
        }
    }
}

fn rank_of<T: Float>(entry: u128) -> T {
    T::from_bits((entry >> 32) as u64)
}
