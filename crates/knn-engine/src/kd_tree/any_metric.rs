//! Distances for the general walk, under any metric that allows boxes. It also counts its work.

use fearless_simd::Simd;
use knn_metric::Float;
use knn_metric::space::{Norm, Space};

use super::KdTree;
use super::measure::{ByNorm, Measure};
use crate::collect::Counts;
use crate::simd::estimate::{Estimate, refine};
use crate::simd::{
    ClampedL1, ClampedL2, Column, L1, LANES, Lanes, Max, PeriodicL1, PeriodicL2, PeriodicMax, Real,
    SquaredL2, VectorNorm, baseline,
};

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

/// Calls a method of the space's vector kernels, if it has any.
macro_rules! by_norm {
    ($space:expr, $($call:tt)+) => {
        match (VectorNorm::of($space), periodic_norm($space)) {
            (Some(VectorNorm::L1), _) => Some(ByNorm::<T, L1>::new($space).$($call)+),
            (Some(VectorNorm::SquaredL2), _) => Some(ByNorm::<T, SquaredL2>::new($space).$($call)+),
            (Some(VectorNorm::Max), _) => Some(ByNorm::<T, Max>::new($space).$($call)+),
            (Some(VectorNorm::ClampedL1), _) => Some(ByNorm::<T, ClampedL1>::new($space).$($call)+),
            (Some(VectorNorm::ClampedL2), _) => Some(ByNorm::<T, ClampedL2>::new($space).$($call)+),
            (_, Some(Norm::L1)) => Some(ByNorm::<T, PeriodicL1>::new($space).$($call)+),
            (_, Some(Norm::SquaredL2)) => Some(ByNorm::<T, PeriodicL2>::new($space).$($call)+),
            (_, Some(Norm::Max)) => Some(ByNorm::<T, PeriodicMax>::new($space).$($call)+),
            (None, None) => None,
        }
    };
}

/// The norm of a periodic space, if its kernels are compiled. The smallest build leaves them out, and
/// measures such a space row by row.
#[inline(always)]
pub(super) fn periodic_norm<T: Float>(space: &Space<T>) -> Option<Norm> {
    if cfg!(feature = "all-indexes") { space.periodic_norm() } else { None }
}

/// Whether the tree has vector kernels for this space.
pub(super) fn has_kernels<T: Real>(space: &Space<T>) -> bool {
    VectorNorm::of(space).is_some() || periodic_norm(space).is_some()
}

impl<'s, T: Real> AnyMetric<'s, T> {
    pub fn new(tree: &'s KdTree<T>, rows_before_pruning: usize, counts: &'s mut Counts) -> Self {
        let width = if has_kernels(&tree.space) { 0 } else { tree.space.width() };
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
        let rows = filled(leaf[0].as_flattened());
        if let Some(distances) = by_norm!(&self.tree.space, rows(baseline(), query, leaf, limit)) {
            self.counts.distances += rows;
            return distances.map(Lanes::array);
        }
        self.counts.codes += if self.estimate.is_some() { rows } else { 0 };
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
        self.counts.other_calls += filled(&node[0][0]);
        if let Some(bounds) = by_norm!(&self.tree.space, boxes(baseline(), query, node, limit)) {
            return bounds.array();
        }
        let sides = self.tree.space.sides();
        for (axis, ([corners, _], [low, high])) in self.corners.iter_mut().zip(node).enumerate() {
            let nearest =
                |lane: usize| nearest_in(low[lane], high[lane], query[axis], sides.get(axis));
            *corners = std::array::from_fn(nearest);
        }
        let (space, [mut bounds, _]) = (&self.tree.space, self.estimate(query, &self.corners));
        for (lane, bound) in bounds.iter_mut().enumerate() {
            let is_point = || node.iter().all(|[low, high]| low[lane].bits() == high[lane].bits());
            if node[0][0][lane] == T::INFINITY {
                *bound = T::INFINITY;
            } else if *bound <= limit && is_point() {
                // A box of equal rows gets their exact distance, so that its ties can be skipped.
                self.counts.other_calls += u64::from(self.estimate.is_some());
                *bound = space.reduced_distance(query, gather(node, lane, &mut self.point));
            } else if self.estimate.is_none() {
                *bound = space.bound_beyond(query, gather(&self.corners, lane, &mut self.point));
            }
        }
        bounds
    }

    #[inline(never)]
    fn bound_above(&mut self, query: &[T], node: &[Column<T>]) -> [T; LANES] {
        let bounds = by_norm!(&self.tree.space, far_corners(baseline(), query, node));
        bounds.map_or([T::INFINITY; LANES], Lanes::array)
    }
}

/// The coordinate from `low` to `high` that is nearest to the query's. In a periodic box with this
/// `side`, that may be the far end, reached the other way round.
#[inline]
fn nearest_in<T: Real>(low: T, high: T, query: T, side: Option<&T>) -> T {
    let nearest = query.greater(low).lesser(high);
    let farthest = if query - low > high - query { low } else { high };
    match side {
        Some(&side) if side - (query - farthest).abs() < (query - nearest).abs() => farthest,
        _ => nearest,
    }
}

/// The number of lanes that hold a row or a box, given their first coordinates.
fn filled<T: Real>(first: &[T]) -> u64 {
    first.iter().filter(|&&value| value < T::INFINITY).count() as u64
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

    #[inline(always)]
    fn far_corners(&mut self, simd: S, query: &[T], node: &[Column<T>]) -> T::Lanes<S> {
        T::Lanes::load(simd, &self.bound_above(query, node))
    }
}
