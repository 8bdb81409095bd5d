//! Compiles the walk for each kind of search that is worth its own copy.
//!
//! The copies differ in the norm `N`, in a constant `WIDTH` that unrolls the loops over columns (0
//! stands for any width), and in whether only `ONE` row is wanted.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Norm, Space};

use super::KdTree;
use super::any_metric::{AnyMetric, has_kernels, periodic_norm};
use super::measure::{ByNorm, Measure};
use super::order::order;
use super::walk::{Scratch, Walker};
use crate::collect::{Answers, Candidates, Counts, Goal};
use crate::collect::{Many, One};
use crate::simd::{
    ClampedL1, ClampedL2, Gaps, InstructionSet, L1, Max, PeriodicL2, Real, SquaredL2, VectorNorm,
    dispatch, dispatch_tuned, kernel,
};

/// More queries in a packet hide more waiting, and take up more of the first-level cache.
const PACKET: usize = 32;
/// The most neighbours that a packet may hold. Under a radius, each query may find every row.
const MOST_HELD: usize = 1 << 28;

pub(super) type Single<T> = fn(&KdTree<T>, &[T], &Goal<T>, &mut Candidates<T>);
pub(super) type SearchChunk<T> = fn(&KdTree<T>, &[T], &Goal<T>, &mut Answers<T>);

/// The copy of `$kernel` that suits a space, or `$general` if there is none.
macro_rules! specialized {
    ($kernel:ident, $general:expr, $set:expr, $space:expr, $one:expr) => {
        match (VectorNorm::of(&$space).filter(|_| $set.is_tuned()), $space.width(), $one) {
            (Some(VectorNorm::SquaredL2), 2, true) => $kernel::<T, SquaredL2, 2, true>,
            (Some(VectorNorm::SquaredL2), 2, false) => $kernel::<T, SquaredL2, 2, false>,
            (Some(VectorNorm::SquaredL2), 3, true) => $kernel::<T, SquaredL2, 3, true>,
            (Some(VectorNorm::SquaredL2), 3, false) => $kernel::<T, SquaredL2, 3, false>,
            (Some(VectorNorm::SquaredL2), _, true) => $kernel::<T, SquaredL2, 0, true>,
            (Some(VectorNorm::SquaredL2), _, false) => $kernel::<T, SquaredL2, 0, false>,
            (Some(VectorNorm::L1), ..) => $kernel::<T, L1, 0, false>,
            (Some(VectorNorm::Max), ..) => $kernel::<T, Max, 0, false>,
            (Some(VectorNorm::ClampedL1), ..) => $kernel::<T, ClampedL1, 0, false>,
            (Some(VectorNorm::ClampedL2), ..) => $kernel::<T, ClampedL2, 0, false>,
            (None, 3, _) if is_periodic_l2($set, &$space) => $kernel::<T, PeriodicL2, 3, false>,
            (None, ..) if is_periodic_l2($set, &$space) => $kernel::<T, PeriodicL2, 0, false>,
            (None, ..) => $general,
        }
    };
}

/// Whether the copies for Euclidean distance in a periodic box serve this space.
#[inline(always)]
pub(super) fn is_periodic_l2<T: Float>(set: InstructionSet, space: &Space<T>) -> bool {
    set.is_tuned() && periodic_norm(space) == Some(Norm::SquaredL2)
}

/// The walks for one query: for any goal, and for the one nearest row.
pub(super) fn singles<T: Real>(set: InstructionSet, space: &Space<T>) -> [Single<T>; 2] {
    let general: Single<T> = |tree, query, goal, found| {
        counted(tree, query, goal, found);
    };
    [false, true].map(|one| specialized!(single, general, set, space, one))
}

/// The walk for a chunk is chosen each time, so a program without batches links none of them.
pub(super) fn search_chunk<T: Real>(
    tree: &KdTree<T>,
    queries: &[T],
    goal: &Goal<T>,
    answers: &mut Answers<T>,
) {
    let (mut order, width) = (order(tree, queries), tree.layout.width);
    if is_periodic_l2(tree.set, &tree.space) {
        // Far from the walls, the plain distance finds the same rows in a quarter less time.
        let query = |number: u32| &queries[number as usize * width..][..width];
        let is_inland =
            |number: &mut u32| !may_wrap(query(*number), tree.space.sides(), goal.limit);
        let inland = Vec::from_iter(order.extract_if(.., is_inland));
        let walk = if width == 3 {
            in_packets::<T, SquaredL2, 3, false>
        } else {
            in_packets::<T, SquaredL2, 0, false>
        };
        walk(tree, queries, &inland, goal, answers);
    }
    let walk = specialized!(in_packets, one_by_one, tree.set, tree.space, goal.wants_one_row());
    walk(tree, queries, &order, goal, answers);
}

/// Whether a row may be within the squared `limit` of this query by way of a wall. No row's computed
/// gap is larger than that to the farther wall, so none has a shorter way round than that wall has.
pub(super) fn may_wrap<T: Real>(query: &[T], sides: &[T], limit: T) -> bool {
    query.iter().zip(sides).any(|(&value, &side)| {
        let way_round = side - value.greater(side - value);
        side < T::MAX && way_round * way_round <= limit
    })
}

fn single<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>(
    tree: &KdTree<T>,
    query: &[T],
    goal: &Goal<T>,
    found: &mut Candidates<T>,
) {
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        let mut scratch = Scratch::new::<_, T>(simd);
        let measure = ByNorm::<T, N>::new(&tree.space);
        let mut walker = Walker::new(simd, &tree.layout, width, measure, &mut scratch);
        packet::<_, T, _, ONE, 1>(simd, &mut walker, query, width, goal, std::array::from_mut(found));
    }))
}

/// Answers the queries with the numbers in `order`.
fn in_packets<T: Real, N: Gaps, const WIDTH: usize, const ONE: bool>(
    tree: &KdTree<T>,
    queries: &[T],
    order: &[u32],
    goal: &Goal<T>,
    answers: &mut Answers<T>,
) {
    let size = (MOST_HELD / goal.k).min(PACKET);
    if size.min(order.len()) < 4 {
        return one_by_one(tree, queries, order, goal, answers);
    }
    let mut gathered = vec![T::ZERO; PACKET * tree.layout.width];
    let mut storage = Candidates::lease(PACKET);
    let Some(found) = storage.get().first_chunk_mut::<PACKET>() else { return };
    dispatch_tuned!(tree.set, simd => kernel!(simd, {
        let width = if WIDTH == 0 { tree.layout.width } else { WIDTH };
        let mut scratch = Scratch::new::<_, T>(simd);
        let measure = ByNorm::<T, N>::new(&tree.space);
        let mut walker = Walker::new(simd, &tree.layout, width, measure, &mut scratch);
        for numbers in order.chunks(size) {
            let gathered = &mut gathered[..numbers.len() * width];
            for ((query, found), &number) in gathered.chunks_exact_mut(width).zip(&mut *found).zip(numbers) {
                query.copy_from_slice(&queries[number as usize * width..][..width]);
                found.known_limit = answers.limits.get(number as usize).copied();
                if !ONE {
                    answers.prefetch(simd, number as usize);
                    found.lowest_wanted = answers.lowest_wanted(number as usize);
                }
            }
            packet::<_, T, _, ONE, PACKET>(simd, &mut walker, gathered, width, goal, found);
            for (&number, found) in numbers.iter().zip(&mut *found) {
                if answers.put(number as usize, found).is_break() {
                    return;
                }
            }
        }
    }))
}

/// Walks one packet of up to `W` queries, and leaves their answers in `found`.
#[inline(always)]
fn packet<'f, S: Simd, T: Real, M: Measure<S, T>, const ONE: bool, const W: usize>(
    simd: S,
    walker: &mut Walker<S, T, M, W>,
    queries: &[T],
    width: usize,
    goal: &Goal<'f, T>,
    found: &'f mut [Candidates<T>; W],
) {
    let count = if W == 1 { 1 } else { queries.len() / width };
    let found = found.each_mut();
    let goal_of = |found: &Candidates<T>| match found.known_limit {
        Some(limit) if W > 1 => Goal { limit, ..*goal },
        _ => *goal,
    };
    if ONE {
        let mut collectors = found.map(
            #[inline(always)]
            |found| One::new(simd, &goal_of(found), found),
        );
        walker.walk(queries, count, goal, &mut collectors);
    } else {
        let mut collectors = found.map(
            #[inline(always)]
            |found| Many::new(simd, &goal_of(found), found, width),
        );
        walker.walk(queries, count, goal, &mut collectors);
    }
}

fn one_by_one<T: Real>(
    tree: &KdTree<T>,
    queries: &[T],
    order: &[u32],
    goal: &Goal<T>,
    answers: &mut Answers<T>,
) {
    let width = tree.layout.width;
    answers.search_each(
        order.iter().map(|&number| number as usize),
        goal,
        |number, goal, found| {
            tree.search_one(&queries[number * width..][..width], goal, found);
        },
    );
}

/// The general walk, for any space, goal and instruction set, which also counts its work.
pub(super) fn counted<T: Real>(
    tree: &KdTree<T>,
    query: &[T],
    goal: &Goal<T>,
    found: &mut Candidates<T>,
) -> Counts {
    let (width, mut counts) = (tree.layout.width, Counts::default());
    let measure = AnyMetric::new(tree, goal.rows_before_pruning(), &mut counts);
    dispatch!(tree.set, simd => kernel!(simd, {
        let mut scratch = Scratch::new::<_, T>(simd);
        let mut collector = Many::new(simd, goal, found, width);
        if !has_kernels(&tree.space) {
            collector = collector.eager();
        }
        let mut walker = Walker::new(simd, &tree.layout, width, measure, &mut scratch);
        walker.walk(query, 1, goal, std::array::from_mut(&mut collector));
    }));
    Counts { discarded: tree.layout.shape.rows as u64 - counts.distances, ..counts }
}
