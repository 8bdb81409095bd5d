//! How far a query is from a leaf's rows and from a node's boxes.

use std::marker::PhantomData;

use fearless_simd::Simd;
use knn_metric::{ACCUMULATORS, Norm};

use super::layout::Column;
use crate::simd::{
    Gaps, L1, LANES, Lanes, Max, Real, SquaredL2, accumulate, combine_columns, kernel,
};
use crate::{Counts, Rounding, Space};

/// Beyond `limit` a result need only be beyond `limit`.
pub(super) trait Measure<S: Simd, T: Real> {
    /// The ranking distance to each row of a leaf.
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2];

    /// For each box of a node, a ranking distance that no row in it is below.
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

    /// This is the very distance to the box's nearest point. Along each axis that point is no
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

/// Long rows repay a call, which keeps their code out of every walk.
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

/// The measure of any space that allows boxes, which counts what it measures. A metric that is no
/// norm is called row by row.
pub(super) struct InSpace<'s, T: Real> {
    space: &'s Space<T>,
    /// The metric's rounding error, unless it is never below the largest gap, as Minkowski's is.
    /// Then that gap is the bound.
    rounding: Option<Rounding>,
    point: Vec<T>,
    counts: &'s mut Counts,
}

impl<'s, T: Real> InSpace<'s, T> {
    pub fn new(space: &'s Space<T>, counts: &'s mut Counts) -> Self {
        let shortcuts = space.shortcuts().filter(|_| !space.is_at_least_largest_gap());
        let rounding = shortcuts.map(|shortcuts| shortcuts.rounding);
        Self { space, rounding, point: vec![T::ZERO; space.width()], counts }
    }

    /// Replaces the largest gaps to a leaf's rows by ranks.
    fn rank_rows(&mut self, query: &[T], leaf: &[Column<T>], gaps: &mut [T], limit: T) {
        for (lane, gap) in gaps.iter_mut().enumerate() {
            let value = |column: &Column<T>| column.as_flattened()[lane];
            if value(&leaf[0]) < T::INFINITY && (self.rounding.is_some() || *gap <= limit) {
                self.point.iter_mut().zip(leaf).for_each(|(at, column)| *at = value(column));
                *gap = self.space.rank(query, &self.point);
                self.counts.distances += 1;
            }
        }
    }

    /// Replaces the largest gaps to a node's boxes by bounds.
    fn bound_boxes(&mut self, query: &[T], node: &[Column<T>], gaps: &mut [T; LANES], limit: T) {
        for (lane, gap) in gaps.iter_mut().enumerate() {
            let is_point = node.iter().all(|[low, high]| low[lane].bits() == high[lane].bits());
            let wanted = self.rounding.is_some() || (is_point && *gap <= limit);
            if !wanted || node[0][0][lane] == T::INFINITY {
                continue;
            }
            for ((at, &query), [low, high]) in self.point.iter_mut().zip(query).zip(node) {
                let (low, high) = (low[lane], high[lane]);
                *at = if query <= low {
                    low
                } else if query >= high {
                    high
                } else {
                    query
                };
            }
            *gap = self.space.rank(query, &self.point);
            // One margin leads from the computed distance of the nearest point to its ideal one,
            // which no row's ideal one is below; the second, on to the row's computed one. A box
            // that is one point needs none, and so its ties can be discarded by row.
            if let Some(rounding) = self.rounding.filter(|_| !is_point) {
                *gap = T::from_f64(rounding.below(rounding.below(gap.to_f64())));
            }
        }
    }
}

/// Measures by the space's norm, or by the largest gap if it has none.
macro_rules! by_norm {
    ($space:expr, $($call:tt)+) => {
        match $space.norm() {
            Some(Norm::L1) => ByNorm::<L1>::new().$($call)+,
            Some(Norm::SquaredL2) => ByNorm::<SquaredL2>::new().$($call)+,
            Some(Norm::Max) | None => ByNorm::<Max>::new().$($call)+,
        }
    };
}

impl<S: Simd, T: Real> Measure<S, T> for InSpace<'_, T> {
    #[inline(never)]
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2] {
        let ranks = by_norm!(self.space, rows(simd, query, leaf, limit));
        self.counts.nodes += 1;
        if self.space.norm().is_some() {
            let rows = leaf[0].as_flattened().iter().filter(|&&value| value < T::INFINITY);
            self.counts.distances += rows.count() as u64;
            return ranks;
        }
        let mut gaps = ranks.map(Lanes::array);
        self.rank_rows(query, leaf, gaps.as_flattened_mut(), limit);
        gaps.map(|ranks| T::Lanes::load(simd, &ranks))
    }

    #[inline(never)]
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], limit: T) -> T::Lanes<S> {
        let mut gaps = by_norm!(self.space, boxes(simd, query, node, limit)).array();
        self.counts.nodes += 1;
        if self.space.norm().is_none() {
            self.bound_boxes(query, node, &mut gaps, limit);
        }
        T::Lanes::load(simd, &gaps)
    }
}
