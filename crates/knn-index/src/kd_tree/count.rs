//! Compiles the walk for counting. A count visits many leaves near each other, so its queries go one
//! at a time: there is little waiting for a packet to hide.

use fearless_simd::Simd;

use super::KdTree;
use super::any_metric::AnyMetric;
use super::kernels::is_periodic_l2;
use super::measure::{ByNorm, Measure};
use super::order::order;
use super::walk::{Scratch, Walker};
use crate::simd::{
    Gaps, PeriodicL2, Real, SquaredL2, VectorNorm, baseline, dispatch_tuned, kernel,
};
use crate::structure::collect::Tally;
use crate::structure::{Answers, Counts, Goal};

/// The goal of the query with this number.
type Goals<'a, 'g, T> = &'a dyn Fn(usize) -> Goal<'g, T>;

pub(super) type CountRun<T> = for<'g> fn(&KdTree<T>, &[T], &mut Answers<T>, Goals<'_, 'g, T>);

pub(super) fn count_run<T: Real>(
    tree: &KdTree<T>,
    queries: &[T],
    answers: &mut Answers<T>,
    goals: Goals<T>,
) {
    let (space, width) = (&tree.space, tree.layout.width);
    match VectorNorm::of(space).filter(|_| tree.set.is_tuned()) {
        Some(VectorNorm::SquaredL2) if width == 3 => {
            by_norm::<T, SquaredL2, 3>(tree, queries, answers, goals)
        }
        Some(VectorNorm::SquaredL2) => by_norm::<T, SquaredL2, 0>(tree, queries, answers, goals),
        _ if is_periodic_l2(tree.set, space) => {
            by_norm::<T, PeriodicL2, 0>(tree, queries, answers, goals)
        }
        _ => {
            let work = &mut Counts::default();
            let measure = AnyMetric::new(tree, usize::MAX, work);
            count_each(baseline(), tree, width, measure, queries, answers, goals);
        }
    }
}

fn by_norm<T: Real, N: Gaps, const WIDTH: usize>(
    tree: &KdTree<T>,
    queries: &[T],
    answers: &mut Answers<T>,
    goals: Goals<T>,
) {
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        count_each(simd, tree, width, ByNorm::<T, N>::new(&tree.space), queries, answers, goals);
    }))
}

#[inline(always)]
fn count_each<S: Simd, T: Real>(
    simd: S,
    tree: &KdTree<T>,
    width: usize,
    measure: impl Measure<S, T>,
    queries: &[T],
    answers: &mut Answers<T>,
    goals: Goals<T>,
) {
    let mut scratch = Scratch::new::<_, T>(simd);
    let mut walker = Walker::new(simd, &tree.layout, width, measure, &mut scratch);
    for number in order(tree, queries).into_iter().map(|number| number as usize) {
        let goal = goals(number);
        let (limits, bins) = answers.bins(number, &goal.limit);
        let query = &queries[number * width..][..width];
        walker.walk(query, 1, &goal, &mut [Tally::new(simd, limits, bins)]);
        if answers.finish_query().is_break() {
            return;
        }
    }
}
