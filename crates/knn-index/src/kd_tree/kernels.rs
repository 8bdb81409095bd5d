//! The walk, compiled for each kind of search that repays its own copy.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::Norm;

use super::KdTree;
use super::any_metric::AnyMetric;
use super::measure::{ByNorm, Measure};
use super::order::order;
use super::walk::{Scratch, Walker};
use crate::simd::{
    Gaps, InstructionSet, L1, Max, Real, SquaredL2, dispatch, dispatch_tuned, kernel,
};
use crate::structure::answers::Answers;
use crate::structure::best::Counts;
use crate::structure::candidates::Candidates;
use crate::structure::collect::{Collector, Many, One};
use crate::structure::goal::Goal;

/// More queries in a packet hide more waiting, and fill more of the nearest cache.
const PACKET: usize = 32;
/// The most neighbours that a packet may come to hold. A radius may take in every row.
const MOST_HELD: usize = 1 << 28;

#[derive(Clone, Copy, Debug)]
pub(super) struct Walks<T: Float> {
    pub single: fn(&KdTree<T>, &[T], &Goal<T>, &mut Candidates<T>),
    pub batch: fn(&KdTree<T>, &[T], &Goal<T>, &mut Answers<T>),
}

/// The walks for this norm and width: those for the nearest row, and those for any other goal.
pub(super) fn choose<T: Real>(
    set: InstructionSet,
    norm: Option<Norm>,
    width: usize,
) -> [Walks<T>; 2] {
    fn walks<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>() -> Walks<T> {
        Walks { single: single::<T, N, WIDTH, ONE>, batch: batch::<T, N, WIDTH, ONE> }
    }
    fn both<T: Real, const WIDTH: usize>() -> [Walks<T>; 2] {
        [walks::<T, SquaredL2, WIDTH, true>(), walks::<T, SquaredL2, WIDTH, false>()]
    }
    match (norm.filter(|_| set.is_tuned()), width) {
        (Some(Norm::SquaredL2), 2) => both::<T, 2>(),
        (Some(Norm::SquaredL2), 3) => both::<T, 3>(),
        (Some(Norm::SquaredL2), _) => both::<T, 0>(),
        (Some(Norm::L1), _) => [walks::<T, L1, 0, false>(); 2],
        (Some(Norm::Max), _) => [walks::<T, Max, 0, false>(); 2],
        (None, _) => {
            let single = |tree: &_, query: &_, goal: &Goal<T>, found: &mut _| {
                counted(tree, query, goal, found);
            };
            [Walks { single, batch: one_by_one }; 2]
        }
    }
}

/// A `WIDTH` other than 0 is the tree's.
fn single<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>(
    tree: &KdTree<T>,
    query: &[T],
    goal: &Goal<T>,
    found: &mut Candidates<T>,
) {
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        let mut scratch = Scratch::new::<_, T>(simd);
        let mut walker = Walker::new(simd, &tree.layout, width, ByNorm::<N>::new(), &mut scratch);
        let found = std::array::from_mut(found);
        if ONE {
            packet::<_, T, _, One<_, T>, 1>(simd, &mut walker, query, width, goal, found);
        } else {
            packet::<_, T, _, Many<_, T>, 1>(simd, &mut walker, query, width, goal, found);
        }
    }))
}

fn batch<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>(
    tree: &KdTree<T>,
    queries: &[T],
    goal: &Goal<T>,
    answers: &mut Answers<T>,
) {
    let size = (MOST_HELD / goal.k).min(PACKET);
    if size.min(queries.len() / tree.layout.width) < 4 {
        return one_by_one(tree, queries, goal, answers);
    }
    let (order, mut gathered) = (order(tree, queries), vec![T::ZERO; PACKET * tree.layout.width]);
    let mut storage = Candidates::lease(PACKET);
    let Some(found) = storage.get().first_chunk_mut::<PACKET>() else { return };
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        let mut scratch = Scratch::new::<_, T>(simd);
        let mut walker = Walker::new(simd, &tree.layout, width, ByNorm::<N>::new(), &mut scratch);
        for numbers in order.chunks(size) {
            let gathered = &mut gathered[..numbers.len() * width];
            for (query, &number) in gathered.chunks_exact_mut(width).zip(numbers) {
                query.copy_from_slice(&queries[number as usize * width..][..width]);
            }
            if ONE {
                packet::<_, T, _, One<_, T>, PACKET>(simd, &mut walker, gathered, width, goal, found);
            } else {
                packet::<_, T, _, Many<_, T>, PACKET>(simd, &mut walker, gathered, width, goal, found);
            }
            for (&number, found) in numbers.iter().zip(&mut *found) {
                if answers.put(number as usize, found).is_break() {
                    return;
                }
            }
        }
    }))
}

#[inline(always)]
fn packet<'f, S: Simd, T: Real, M: Measure<S, T>, C: Collector<'f, S, T>, const W: usize>(
    simd: S,
    walker: &mut Walker<S, T, M, W>,
    queries: &[T],
    width: usize,
    goal: &Goal<'f, T>,
    found: &'f mut [Candidates<T>; W],
) {
    let count = if W == 1 { 1 } else { queries.len() / width };
    let mut collectors = found.each_mut().map(
        #[inline(always)]
        |found| C::new(simd, goal, found, width),
    );
    walker.walk(queries, count, goal, &mut collectors);
    for collector in collectors.iter_mut().take(count) {
        collector.finish();
    }
}

fn one_by_one<T: Real>(tree: &KdTree<T>, queries: &[T], goal: &Goal<T>, answers: &mut Answers<T>) {
    let (width, single, mut storage) =
        (tree.layout.width, tree.walks(goal).single, Candidates::lease(1));
    for number in order(tree, queries).into_iter().map(|number| number as usize) {
        single(tree, &queries[number * width..][..width], goal, &mut storage.get()[0]);
        if answers.put(number, &mut storage.get()[0]).is_break() {
            return;
        }
    }
}

/// The walk for any space, goal and machine, which also counts its work.
pub(super) fn counted<T: Real>(
    tree: &KdTree<T>,
    query: &[T],
    goal: &Goal<T>,
    found: &mut Candidates<T>,
) -> Counts {
    let (width, mut counts) = (tree.layout.width, Counts::default());
    let measure = AnyMetric::new(tree, goal.rows_before_pruning(), &mut counts);
    dispatch!(tree.set, simd => kernel!(simd, {
        let (mut scratch, mut collector) = (Scratch::new::<_, T>(simd), Many::new(simd, goal, found, width));
        if tree.space.norm().is_none() {
            collector = collector.eager();
        }
        let mut walker = Walker::new(simd, &tree.layout, width, measure, &mut scratch);
        walker.walk(query, 1, goal, std::array::from_mut(&mut collector));
        collector.finish();
    }));
    Counts { discarded: tree.layout.shape.rows as u64 - counts.distances, ..counts }
}
