//! How far a query is from a leaf's rows and from a node's boxes.

use std::marker::PhantomData;

use fearless_simd::Simd;
use knn_metric::space::ACCUMULATORS;

use crate::simd::{Column, Gaps, LANES, Lanes, Real, accumulate, combine_columns, kernel};

/// Where a walk gets its distances. A result that is beyond `limit` need not be exact, as long as it
/// stays beyond it.
pub(super) trait Measure<S: Simd, T: Real> {
    /// Whether one query may take long enough that a user would want to cancel it.
    const MAY_BE_SLOW: bool = false;

    /// The reduced distance to each row of a leaf.
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2];

    /// For each box of a node, a lower bound on the reduced distance to any row in it.
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], limit: T) -> T::Lanes<S>;
}

/// The vector kernels of a norm.
pub(super) struct ByNorm<'c, T, N> {
    caps: &'c [T],
    norm: PhantomData<N>,
}

impl<'c, T: Real, N: Gaps> ByNorm<'c, T, N> {
    #[inline(always)]
    pub fn new(caps: &'c [T]) -> Self {
        Self { caps, norm: PhantomData }
    }

    /// A lane without a row or a box has infinity as its `first` coordinate. Clamping would bring it
    /// within reach, so this puts it back at infinity.
    #[inline(always)]
    fn without_empty<S: Simd>(simd: S, distances: T::Lanes<S>, first: &[T; LANES]) -> T::Lanes<S> {
        let infinity = T::Lanes::splat(simd, T::INFINITY);
        distances.or(T::Lanes::load(simd, first).lt(infinity), infinity)
    }
}

impl<S: Simd, T: Real, N: Gaps> Measure<S, T> for ByNorm<'_, T, N> {
    #[inline(always)]
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], _: T) -> [T::Lanes<S>; 2] {
        let caps = self.caps;
        let distances = combine::<S, T, N, 2>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [left, right]) = (T::Lanes::splat(simd, query[axis]), &leaf[axis]);
                [
                    N::clamp(simd, query.sub(T::Lanes::load(simd, left)), caps, axis),
                    N::clamp(simd, query.sub(T::Lanes::load(simd, right)), caps, axis),
                ]
            },
        );
        if !N::CLAMPED {
            return distances;
        }
        [
            Self::without_empty(simd, distances[0], &leaf[0][0]),
            Self::without_empty(simd, distances[1], &leaf[0][1]),
        ]
    }

    /// This is exactly the distance to the box's nearest point. Along each axis that point is no
    /// further than any row in the box, and every step from there rounds monotonically. So the
    /// bound holds with no margin, and keeps ties.
    #[inline(always)]
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], _: T) -> T::Lanes<S> {
        let caps = self.caps;
        let [bounds] = combine::<S, T, N, 1>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [low, high]) = (T::Lanes::splat(simd, query[axis]), &node[axis]);
                let nearest = query.max(T::Lanes::load(simd, low)).min(T::Lanes::load(simd, high));
                [N::clamp(simd, query.sub(nearest), caps, axis)]
            },
        );
        if N::CLAMPED { Self::without_empty(simd, bounds, &node[0][0]) } else { bounds }
    }
}

/// Sums the columns' terms. Long rows get a function of their own, which all copies of the walk
/// share, since a call costs little beside their sum.
#[inline(always)]
fn combine<S: Simd, T: Real, N: Gaps, const G: usize>(
    simd: S,
    columns: usize,
    gaps: impl Fn(usize) -> [T::Lanes<S>; G] + Copy,
) -> [T::Lanes<S>; G] {
    #[inline(never)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    if columns <= ACCUMULATORS {
        accumulate::<S, T, _, N, G>(0, 1, columns, gaps)
    } else {
        call(move || kernel!(simd, combine_columns::<S, T, _, N, G>(columns, gaps)))
    }
}
