//! Compiles the walk for counting. A count visits many leaves near each other, so its queries go one
//! at a time: there is little waiting for a packet to hide.

use fearless_simd::Simd;
use knn_metric::Float;

use super::KdTree;
use super::any_metric::AnyMetric;
use super::kernels::is_periodic_l2;
use super::measure::{ByNorm, Measure};
use super::order::order;
use super::walk::{Scratch, Walker};
use crate::collect::{Answers, Any, Counts, Goal, RowCounts, Store, Tally};
use crate::simd::{
    Gaps, PeriodicL2, Real, SquaredL2, VectorNorm, baseline, dispatch_tuned, for_float, kernel,
};

impl<T: Float> KdTree<T> {
    /// The number of rows in the answer to one query, unless only listing them can tell.
    #[inline]
    pub fn count_one(&self, query: &[T], goal: &Goal<T>) -> Option<usize> {
        if goal.k == 1 && goal.filter.is_none() {
            type Probe<T> = fn(&KdTree<T>, &[T], &Goal<T>) -> bool;
            let probe =
                for_float!(Probe, |tree, query, goal| with_walker(tree, Probing { query, goal }));
            return Some(probe(self, query, goal).into());
        }
        self.can_count(goal).then(|| {
            let mut bins = [0];
            self.tally(
                query,
                goal,
                &[goal.limit],
                RowCounts { bins: &mut bins, enough: goal.k as u64 },
            );
            goal.k.min(bins[0] as usize)
        })
    }

    /// Whether a subtree that is within the limit adds all its rows to a count.
    pub(super) fn can_count(&self, goal: &Goal<T>) -> bool {
        goal.filter.is_none() && !self.has_erased_rows
    }

    /// Answers a chunk whose answers are only counted.
    pub(super) fn count_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<T>) {
        type Order<T> = fn(&KdTree<T>, &[T]) -> Vec<u32>;
        let width = self.layout.width;
        for number in for_float!(Order, order)(self, queries).into_iter().map(|it| it as usize) {
            let (query, goal) =
                (&queries[number * width..][..width], answers.goal_of(number, goal));
            match &mut answers.store {
                Store::Counts(counts) => {
                    counts[number] = self.count_one(query, &goal).unwrap_or_default() as u64;
                }
                Store::Bins { limits, bins } => {
                    self.tally(query, &goal, limits, RowCounts { bins, enough: u64::MAX });
                }
                _ => unreachable!("the other stores list their rows"),
            }
            if answers.finish_query().is_break() {
                return;
            }
        }
    }

    /// Adds one query's rows to the bins of these limits.
    fn tally(&self, query: &[T], goal: &Goal<T>, limits: &[T], counts: RowCounts) {
        type Count<T> = fn(&KdTree<T>, Counting<T>);
        let work = Counting { query, goal, limits, counts };
        for_float!(Count, |tree, work| with_walker(tree, work))(self, work);
    }
}

/// Work that can be done with the walker of any metric and instruction set.
pub(super) trait Walks<T: Real> {
    /// Whether it is worth a copy of the walk for three dimensions.
    const UNROLLED: bool;
    type Output;

    fn run<S: Simd>(
        self,
        simd: S,
        walker: &mut Walker<S, T, impl Measure<S, T>, 1>,
    ) -> Self::Output;
}

/// Gives `work` the quickest walker that there is for the tree.
pub(super) fn with_walker<T: Real, W: Walks<T>>(tree: &KdTree<T>, work: W) -> W::Output {
    let (space, width) = (&tree.space, tree.layout.width);
    match VectorNorm::of(space).filter(|_| tree.set.is_tuned()) {
        Some(VectorNorm::SquaredL2) if const { W::UNROLLED } && width == 3 => {
            by_norm::<T, SquaredL2, 3, W>(tree, work)
        }
        Some(VectorNorm::SquaredL2) => by_norm::<T, SquaredL2, 0, W>(tree, work),
        _ if is_periodic_l2(tree.set, space) => by_norm::<T, PeriodicL2, 0, W>(tree, work),
        _ => {
            let counts = &mut Counts::default();
            by_measure(baseline(), tree, width, AnyMetric::new(tree, usize::MAX, counts), work)
        }
    }
}

fn by_norm<T: Real, N: Gaps, const WIDTH: usize, W: Walks<T>>(
    tree: &KdTree<T>,
    work: W,
) -> W::Output {
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        by_measure(simd, tree, width, ByNorm::<T, N>::new(&tree.space), work)
    }))
}

#[inline(always)]
fn by_measure<S: Simd, T: Real, W: Walks<T>>(
    simd: S,
    tree: &KdTree<T>,
    width: usize,
    measure: impl Measure<S, T>,
    work: W,
) -> W::Output {
    let mut scratch = Scratch::new::<_, T>(simd);
    work.run(simd, &mut Walker::new(simd, &tree.layout, width, measure, &mut scratch))
}

struct Counting<'c, T> {
    query: &'c [T],
    goal: &'c Goal<'c, T>,
    limits: &'c [T],
    counts: RowCounts<'c>,
}

impl<T: Real> Walks<T> for Counting<'_, T> {
    const UNROLLED: bool = true;
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, walker: &mut Walker<S, T, impl Measure<S, T>, 1>) {
        walker.walk(
            self.query,
            1,
            self.goal,
            &mut [Tally::new(simd, self.limits, &mut self.counts)],
        );
    }
}

/// Asks whether any row is within the goal's limit.
struct Probing<'p, T> {
    query: &'p [T],
    goal: &'p Goal<'p, T>,
}

impl<T: Real> Walks<T> for Probing<'_, T> {
    const UNROLLED: bool = true;
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, walker: &mut Walker<S, T, impl Measure<S, T>, 1>) -> bool {
        let mut any = [Any::new(simd, self.goal.limit)];
        walker.walk(self.query, 1, self.goal, &mut any);
        any[0].has_found_a_row()
    }
}
