//! Distances for the general walk, under any metric that allows boxes. It also counts its work.

use fearless_simd::Simd;

use super::KdTree;
use super::measure::{ByNorm, Measure};
use crate::simd::estimate::{Estimate, refine};
use crate::simd::{
    ClampedL1, ClampedL2, Column, L1, LANES, Lanes, Max, Real, SquaredL2, VectorNorm, baseline,
};
use crate::structure::Counts;

/// A metric that is not a norm is called one row at a time, and only on the rows that a vector
/// estimate cannot rule out.
pub(super) struct AnyMetric<'s, T: Real> {
    tree: &'s KdTree<T>,
    estimate: Option<Estimate>,
    rows_before_pruning: usize,
    /// Room for one row, gathered from the columns of a leaf.
    point: Vec<T>,
    /// The point in each of a node's boxes that is nearest to the query.
    corners: Vec<Column<T>>,
    counts: &'s mut Counts,
}

macro_rules! by_norm {
    ($norm:expr, $caps:expr, $($call:tt)+) => {
        match $norm {
            VectorNorm::L1 => ByNorm::<T, L1>::new($caps).$($call)+,
            VectorNorm::SquaredL2 => ByNorm::<T, SquaredL2>::new($caps).$($call)+,
            VectorNorm::Max => ByNorm::<T, Max>::new($caps).$($call)+,
            VectorNorm::ClampedL1 => ByNorm::<T, ClampedL1>::new($caps).$($call)+,
            VectorNorm::ClampedL2 => ByNorm::<T, ClampedL2>::new($caps).$($call)+,
        }
    };
}

impl<'s, T: Real> AnyMetric<'s, T> {
    pub fn new(tree: &'s KdTree<T>, rows_before_pruning: usize, counts: &'s mut Counts) -> Self {
        let width = if VectorNorm::of(&tree.space).is_some() { 0 } else { tree.space.width() };
        let (point, corners) = (vec![T::ZERO; width], vec![Column::default(); width]);
        Self {
            tree,
            estimate: Estimate::of(&tree.space),
            rows_before_pruning,
            point,
            corners,
            counts,
        }
    }

    fn estimate(&self, query: &[T], rows: &[Column<T>]) -> Column<T> {
        self.estimate.map(|it| it.below(self.tree.set, query, rows)).unwrap_or_default()
    }

    #[inline(never)]
    fn measure_rows(&mut self, query: &[T], leaf: &[Column<T>], limit: T) -> Column<T> {
        self.counts.nodes += 1;
        if let Some(norm) = VectorNorm::of(&self.tree.space) {
            let rows = leaf[0].as_flattened().iter().filter(|&&value| value < T::INFINITY);
            self.counts.distances += rows.count() as u64;
            return by_norm!(norm, self.tree.space.caps(), rows(baseline(), query, leaf, limit))
                .map(Lanes::array);
        }
        let mut distances = self.estimate(query, leaf);
        for (distance, &value) in
            distances.as_flattened_mut().iter_mut().zip(leaf[0].as_flattened())
        {
            *distance = if value < T::INFINITY { *distance } else { T::INFINITY };
        }
        self.counts.distances +=
            refine(&mut distances, (self.rows_before_pruning, limit), &mut |lane| {
                self.tree.space.reduced_distance(query, gather(leaf, lane, &mut self.point))
            }) as u64;
        distances
    }

    #[inline(never)]
    fn bound_boxes(&mut self, query: &[T], node: &[Column<T>], limit: T) -> [T; LANES] {
        self.counts.nodes += 1;
        if let Some(norm) = VectorNorm::of(&self.tree.space) {
            return by_norm!(norm, self.tree.space.caps(), boxes(baseline(), query, node, limit))
                .array();
        }
        for (([corners, _], &query), [low, high]) in self.corners.iter_mut().zip(query).zip(node) {
            *corners = std::array::from_fn(|lane| query.greater(low[lane]).lesser(high[lane]));
        }
        let (space, [mut bounds, _]) = (&self.tree.space, self.estimate(query, &self.corners));
        for (lane, bound) in bounds.iter_mut().enumerate() {
            let is_point = || node.iter().all(|[low, high]| low[lane].bits() == high[lane].bits());
            if node[0][0][lane] == T::INFINITY {
                *bound = T::INFINITY;
            } else if *bound <= limit && is_point() {
                // A box of equal rows gets their exact distance, so that its ties can be skipped.
                *bound = space.reduced_distance(query, gather(node, lane, &mut self.point));
            } else if self.estimate.is_none() {
                *bound = space.bound_beyond(query, gather(&self.corners, lane, &mut self.point));
            }
        }
        bounds
    }
}

fn gather<'p, T: Real>(columns: &[Column<T>], lane: usize, point: &'p mut [T]) -> &'p [T] {
    point.iter_mut().zip(columns).for_each(|(at, column)| *at = column.as_flattened()[lane]);
    point
}

impl<S: Simd, T: Real> Measure<S, T> for AnyMetric<'_, T> {
    const MAY_BE_SLOW: bool = true;

    #[inline(always)]
    fn rows(&mut self, simd: S, query: &[T], leaf: &[Column<T>], limit: T) -> [T::Lanes<S>; 2] {
        let [left, right] = self.measure_rows(query, leaf, limit);
        [T::Lanes::load(simd, &left), T::Lanes::load(simd, &right)]
    }

    #[inline(always)]
    fn boxes(&mut self, simd: S, query: &[T], node: &[Column<T>], limit: T) -> T::Lanes<S> {
        T::Lanes::load(simd, &self.bound_boxes(query, node, limit))
    }
}
