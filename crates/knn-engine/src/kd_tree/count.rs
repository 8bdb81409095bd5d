//! Compiles the walk for counting. A count visits many leaves near each other, so its queries go one
//! at a time: there is little waiting for a packet to hide.

use fearless_simd::Simd;

use super::KdTree;
use super::any_metric::AnyMetric;
use super::kernels::is_periodic_l2;
use super::measure::{ByNorm, Measure};
use super::order::order;
use super::walk::{Scratch, Walker};
use crate::collect::Tally;
use crate::collect::{Answers, Counts, Goal};
use crate::simd::{
    Gaps, PeriodicL2, Real, SquaredL2, VectorNorm, baseline, dispatch_tuned, kernel,
};

pub(super) fn count_chunk<T: Real>(
    tree: &KdTree<T>,
    queries: &[T],
    goal: &Goal<T>,
    answers: &mut Answers<T>,
) {
    with_walker(tree, Counting { tree, queries, goal, answers });
}

/// Work that can be done with the walker of any metric and instruction set.
pub(super) trait Walks<T: Real> {
    /// Whether it is worth a copy of the walk for three dimensions.
    const UNROLLED: bool;

    fn run<S: Simd>(self, simd: S, walker: &mut Walker<S, T, impl Measure<S, T>, 1>, width: usize);
}

/// Gives `work` the quickest walker that there is for the tree.
pub(super) fn with_walker<T: Real, W: Walks<T>>(tree: &KdTree<T>, work: W) {
    let (space, width) = (&tree.space, tree.layout.width);
    match VectorNorm::of(space).filter(|_| tree.set.is_tuned()) {
        Some(VectorNorm::SquaredL2) if const { W::UNROLLED } && width == 3 => {
            by_norm::<T, SquaredL2, 3>(tree, work)
        }
        Some(VectorNorm::SquaredL2) => by_norm::<T, SquaredL2, 0>(tree, work),
        _ if is_periodic_l2(tree.set, space) => by_norm::<T, PeriodicL2, 0>(tree, work),
        _ => {
            let counts = &mut Counts::default();
            by_measure(baseline(), tree, width, AnyMetric::new(tree, usize::MAX, counts), work);
        }
    }
}

fn by_norm<T: Real, N: Gaps, const WIDTH: usize>(tree: &KdTree<T>, work: impl Walks<T>) {
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        by_measure(simd, tree, width, ByNorm::<T, N>::new(&tree.space), work);
    }))
}

#[inline(always)]
fn by_measure<S: Simd, T: Real>(
    simd: S,
    tree: &KdTree<T>,
    width: usize,
    measure: impl Measure<S, T>,
    work: impl Walks<T>,
) {
    let mut scratch = Scratch::new::<_, T>(simd);
    work.run(simd, &mut Walker::new(simd, &tree.layout, width, measure, &mut scratch), width);
}

struct Counting<'c, 'a, 'g, T: Real> {
    tree: &'c KdTree<T>,
    queries: &'c [T],
    answers: &'c mut Answers<'a, T>,
    goal: &'c Goal<'g, T>,
}

impl<T: Real> Walks<T> for Counting<'_, '_, '_, T> {
    const UNROLLED: bool = true;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, walker: &mut Walker<S, T, impl Measure<S, T>, 1>, width: usize) {
        let Self { tree, queries, goal, answers } = self;
        for number in order(tree, queries).into_iter().map(|number| number as usize) {
            let goal = answers.goal_of(number, goal);
            let (limits, bins) = answers.bins(number, &goal.limit);
            let query = &queries[number * width..][..width];
            walker.walk(query, 1, &goal, &mut [Tally::new(simd, limits, bins)]);
            if answers.finish_query().is_break() {
                return;
            }
        }
    }
}
