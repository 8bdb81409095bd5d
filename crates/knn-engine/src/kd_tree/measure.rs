//! How far a query is from a leaf's rows and from a node's boxes.

use std::marker::PhantomData;

use fearless_simd::Simd;
use knn_metric::space::{ACCUMULATORS, Space};

use crate::simd::{Column, Gaps, LANES, Lanes, Real, combine_columns, combine_few_columns, kernel};

/// Where a walk gets its distances. A result that is beyond `limit` need not be exact, as long as it
/// stays beyond it.
pub(super) trait Measure<S: Simd, T: Real> {
    /// Whether one query may take long enough that a user would want to cancel it.
    const MAY_BE_SLOW: bool = false;

    /// The reduced distance to each row of a leaf.
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2];

    /// For each box of a node, a lower bound on the reduced distance to any row in it.
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], limit: T) -> T::Lanes<S>;

    /// For each box of a node, an upper bound on the reduced distance to any row in it. It is
    /// infinite if there is no box, and may be so for any.
    fn far_corners(&mut self, simd: S, query: &[T], node: &[Column<T>]) -> T::Lanes<S>;
}

/// The vector kernels of a norm.
pub(super) struct ByNorm<'c, T, N> {
    /// The caps of a clamped norm, or the sides of a periodic box.
    lengths: &'c [T],
    norm: PhantomData<N>,
}

impl<'c, T: Real, N: Gaps> ByNorm<'c, T, N> {
    #[inline(always)]
    pub fn new(space: &'c Space<T>) -> Self {
        Self { lengths: if N::PERIODIC { space.sides() } else { space.caps() }, norm: PhantomData }
    }

    /// Bounds the distances to the rows in each box of a node, from below or else from above.
    ///
    /// Along each axis, a row's gap is between that of the box's nearest point and that of its
    /// farthest. The way round a periodic box is the side less the gap, so there the two swap roles.
    /// Every step from these gaps on rounds monotonically, so the bounds hold with no margin, and
    /// keep ties.
    #[inline(always)]
    fn bound<S: Simd, const ABOVE: bool>(
        &self,
        simd: S,
        query: &[T],
        node: &[Column<T>],
    ) -> T::Lanes<S> {
        let lengths = self.lengths;
        let [bounds] = combine::<S, T, N, 1>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [low, high]) = (T::Lanes::splat(simd, query[axis]), &node[axis]);
                let (low, high) = (T::Lanes::load(simd, low), T::Lanes::load(simd, high));
                let nearest = query.sub(query.max(low).min(high));
                if const { !N::PERIODIC && !ABOVE } {
                    return [N::clamp(simd, nearest, lengths, axis)];
                }
                let farthest = query.sub(low).max(high.sub(query));
                if !N::PERIODIC {
                    return [N::clamp(simd, farthest, lengths, axis)];
                }
                let (side, nearest) = (T::Lanes::splat(simd, lengths[axis]), nearest.abs());
                [if ABOVE {
                    farthest.min(side.sub(nearest))
                } else {
                    nearest.min(side.sub(farthest))
                }]
            },
        );
        if N::CLAMPED { Self::without_empty(simd, bounds, &node[0][0]) } else { bounds }
    }

    /// Lower bounds on the distances from any row in the box in this `lane` of `node`, to any row in
    /// each of 16 other boxes. `others` gives their low and high sides on an axis. The bounds hold for
    /// the same reason as those of a query.
    #[cfg(feature = "all-indexes")]
    #[inline(always)]
    pub fn between_boxes<'o, S: Simd>(
        &self,
        simd: S,
        (node, lane): (&[Column<T>], usize),
        others: impl Fn(usize) -> [&'o [T; LANES]; 2] + Copy,
    ) -> T::Lanes<S> {
        let (lengths, zero) = (self.lengths, T::Lanes::splat(simd, T::ZERO));
        let [bounds] = combine::<S, T, N, 1>(
            simd,
            node.len(),
            #[inline(always)]
            move |axis| {
                let own_low = T::Lanes::splat(simd, node[axis][0][lane % LANES]);
                let own_high = T::Lanes::splat(simd, node[axis][1][lane % LANES]);
                let [low, high] = others(axis);
                let (low, high) = (T::Lanes::load(simd, low), T::Lanes::load(simd, high));
                let nearest = low.sub(own_high).max(own_low.sub(high)).max(zero);
                if !N::PERIODIC {
                    return [nearest];
                }
                let farthest = own_high.sub(low).max(high.sub(own_low));
                [nearest.min(T::Lanes::splat(simd, lengths[axis]).sub(farthest))]
            },
        );
        bounds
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
        let lengths = self.lengths;
        let distances = combine::<S, T, N, 2>(
            simd,
            query.len(),
            #[inline(always)]
            move |axis| {
                let (query, [left, right]) = (T::Lanes::splat(simd, query[axis]), &leaf[axis]);
                [
                    N::clamp(simd, query.sub(T::Lanes::load(simd, left)), lengths, axis),
                    N::clamp(simd, query.sub(T::Lanes::load(simd, right)), lengths, axis),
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

    #[inline(always)]
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], _: T) -> T::Lanes<S> {
        self.bound::<S, false>(simd, query, node)
    }

    #[inline(always)]
    fn far_corners(&mut self, simd: S, query: &[T], node: &[Column<T>]) -> T::Lanes<S> {
        self.bound::<S, true>(simd, query, node)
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
        combine_few_columns::<S, T, N, G>(simd, columns, gaps)
    } else {
        call(move || kernel!(simd, combine_columns::<S, T, N, G>(simd, columns, gaps)))
    }
}
