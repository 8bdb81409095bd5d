//! How far a query is from a leaf's rows and from a node's boxes.

use std::marker::PhantomData;

use fearless_simd::Simd;
use knn_metric::Norm;

use super::layout::Column;
use crate::simd::{Gaps, L1, LANES, Lanes, Max, Real, SquaredL2, combine_columns};
use crate::{Counts, Rounding, Space};

/// Beyond `limit` a result need only be beyond `limit`.
pub(super) trait Measure<S: Simd, T: Real> {
    /// The number of columns.
    fn width(&self) -> usize;

    /// The ranking distance to each row of a leaf.
    fn rows(&mut self, simd: S, leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2];

    /// For each box of a node, a ranking distance that no row in it is below.
    fn boxes(&mut self, simd: S, node: &[Column<T>], limit: T) -> T::Lanes<S>;
}

/// The vector kernels of a norm.
pub(super) struct ByNorm<'q, T, N> {
    query: &'q [T],
    norm: PhantomData<N>,
}

impl<'q, T, N> ByNorm<'q, T, N> {
    #[inline(always)]
    pub fn new(query: &'q [T]) -> Self {
        Self { query, norm: PhantomData }
    }
}

impl<S: Simd, T: Real, N: Gaps> Measure<S, T> for ByNorm<'_, T, N> {
    #[inline(always)]
    fn width(&self) -> usize {
        self.query.len()
    }

    #[inline(always)]
    fn rows(&mut self, simd: S, leaf: &[Column<T>], _: T) -> [T::Lanes<S>; 2] {
        combine_columns!(N, self.query.len(), |axis| {
            let (query, [left, right]) = (T::Lanes::splat(simd, self.query[axis]), &leaf[axis]);
            [query.sub(T::Lanes::load(simd, left)), query.sub(T::Lanes::load(simd, right))]
        })
    }

    /// This is the very distance to the box's nearest point. Along each axis that point is no
    /// further than any row in the box, and every step from there rounds monotonically. So the
    /// bound holds with no margin, and keeps ties.
    #[inline(always)]
    fn boxes(&mut self, simd: S, node: &[Column<T>], _: T) -> T::Lanes<S> {
        combine_columns!(N, self.query.len(), |axis| {
            let (query, [low, high]) = (T::Lanes::splat(simd, self.query[axis]), &node[axis]);
            [query.sub(query.max(T::Lanes::load(simd, low)).min(T::Lanes::load(simd, high)))]
        })[0]
    }
}

/// Any other metric that allows boxes, called row by row.
pub(super) struct ByMetric<'q, T: Real> {
    space: &'q Space<T>,
    query: &'q [T],
    /// The metric's rounding error, unless it is never below the largest gap, as Minkowski's is.
    /// Then that gap is the bound.
    rounding: Option<Rounding>,
    point: Vec<T>,
}

impl<'q, T: Real> ByMetric<'q, T> {
    pub fn new(space: &'q Space<T>, query: &'q [T]) -> Self {
        let shortcuts = space.shortcuts().filter(|_| !space.is_at_least_largest_gap());
        let rounding = shortcuts.map(|shortcuts| shortcuts.rounding);
        Self { space, query, rounding, point: query.to_vec() }
    }

    /// Replaces the largest gaps to one half of a leaf by ranks.
    fn rank_rows(&mut self, leaf: &[Column<T>], half: usize, gaps: &mut [T; LANES], limit: T) {
        for (lane, gap) in gaps.iter_mut().enumerate() {
            if leaf[0][half][lane] < T::INFINITY && (self.rounding.is_some() || *gap <= limit) {
                self.point.iter_mut().zip(leaf).for_each(|(at, column)| *at = column[half][lane]);
                *gap = self.space.rank(self.query, &self.point);
            }
        }
    }

    /// Replaces the largest gaps to a node's boxes by bounds.
    fn bound_boxes(&mut self, node: &[Column<T>], gaps: &mut [T; LANES], limit: T) {
        for (lane, gap) in gaps.iter_mut().enumerate() {
            let is_point = node.iter().all(|[low, high]| low[lane].bits() == high[lane].bits());
            let wanted = self.rounding.is_some() || (is_point && *gap <= limit);
            if !wanted || node[0][0][lane] == T::INFINITY {
                continue;
            }
            for ((at, &query), [low, high]) in self.point.iter_mut().zip(self.query).zip(node) {
                let (low, high) = (low[lane], high[lane]);
                *at = if query <= low {
                    low
                } else if query >= high {
                    high
                } else {
                    query
                };
            }
            *gap = self.space.rank(self.query, &self.point);
            // One margin leads from the computed distance of the nearest point to its ideal one,
            // which no row's ideal one is below; the second, on to the row's computed one. A box
            // that is one point needs none, and so its ties can be discarded by row.
            if let Some(rounding) = self.rounding.filter(|_| !is_point) {
                *gap = T::from_f64(rounding.below(rounding.below(gap.to_f64())));
            }
        }
    }
}

impl<S: Simd, T: Real> Measure<S, T> for ByMetric<'_, T> {
    #[inline(always)]
    fn width(&self) -> usize {
        self.query.len()
    }

    #[inline(always)]
    fn rows(&mut self, simd: S, leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2] {
        let mut ranks = ByNorm::<T, Max>::new(self.query).rows(simd, leaf, limit);
        for (half, ranks) in ranks.iter_mut().enumerate() {
            let mut gaps = ranks.array();
            self.rank_rows(leaf, half, &mut gaps, limit);
            *ranks = T::Lanes::load(simd, &gaps);
        }
        ranks
    }

    #[inline(always)]
    fn boxes(&mut self, simd: S, node: &[Column<T>], limit: T) -> T::Lanes<S> {
        let mut gaps = ByNorm::<T, Max>::new(self.query).boxes(simd, node, limit).array();
        self.bound_boxes(node, &mut gaps, limit);
        T::Lanes::load(simd, &gaps)
    }
}

/// The measure of any space, which counts what it measures.
pub(super) struct Counted<'q, T: Real> {
    metric: ByMetric<'q, T>,
    counts: &'q mut Counts,
}

impl<'q, T: Real> Counted<'q, T> {
    pub fn new(space: &'q Space<T>, query: &'q [T], counts: &'q mut Counts) -> Self {
        Self { metric: ByMetric::new(space, query), counts }
    }
}

macro_rules! in_its_space {
    ($metric:expr, $($call:tt)+) => {
        match $metric.space.norm() {
            Some(Norm::L1) => ByNorm::<T, L1>::new($metric.query).$($call)+,
            Some(Norm::SquaredL2) => ByNorm::<T, SquaredL2>::new($metric.query).$($call)+,
            Some(Norm::Max) => ByNorm::<T, Max>::new($metric.query).$($call)+,
            None => $metric.$($call)+,
        }
    };
}

impl<S: Simd, T: Real> Measure<S, T> for Counted<'_, T> {
    fn width(&self) -> usize {
        self.metric.query.len()
    }

    fn rows(&mut self, simd: S, leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2] {
        let rows = leaf[0].as_flattened().iter().filter(|&&value| value < T::INFINITY);
        self.counts.distances += rows.count() as u64;
        self.counts.nodes += 1;
        in_its_space!(self.metric, rows(simd, leaf, limit))
    }

    fn boxes(&mut self, simd: S, node: &[Column<T>], limit: T) -> T::Lanes<S> {
        self.counts.nodes += 1;
        in_its_space!(self.metric, boxes(simd, node, limit))
    }
}
