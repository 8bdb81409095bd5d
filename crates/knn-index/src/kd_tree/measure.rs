//! How far a query is from a leaf's rows and from a node's boxes.

use std::marker::PhantomData;

use fearless_simd::Simd;
use knn_metric::space::ACCUMULATORS;

use crate::simd::{Column, Gaps, Lanes, Real, accumulate, combine_columns, kernel};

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
pub(super) struct ByNorm<N>(PhantomData<N>);

impl<N> ByNorm<N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<S: Simd, T: Real, N: Gaps> Measure<S, T> for ByNorm<N> {
    #[inline(always)]
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], _: T) -> [T::Lanes<S>; 2] {
        combine::<S, T, N, 2>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [left, right]) = (T::Lanes::splat(simd, query[axis]), &leaf[axis]);
                [query.sub(T::Lanes::load(simd, left)), query.sub(T::Lanes::load(simd, right))]
            },
        )
    }

    /// This is exactly the distance to the box's nearest point. Along each axis that point is no
    /// further than any row in the box, and every step from there rounds monotonically. So the
    /// bound holds with no margin, and keeps ties.
    #[inline(always)]
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], _: T) -> T::Lanes<S> {
        combine::<S, T, N, 1>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [low, high]) = (T::Lanes::splat(simd, query[axis]), &node[axis]);
                [query.sub(query.max(T::Lanes::load(simd, low)).min(T::Lanes::load(simd, high)))]
            },
        )[0]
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
