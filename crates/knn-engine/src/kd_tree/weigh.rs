//! Counts in which each row has a weight. The walk is that of a count, and where that adds the size
//! of a subtree, this adds its total weight.
//!
//! Measured gain over listing the pairs: 6 times, for four radii on the Stanford bunny.

use fearless_simd::{Simd, SimdMask, mask32x16};
use knn_metric::{Buffer, Float};

use super::KdTree;
use super::count::{Walks, with_walker};
use super::measure::Measure;
use super::order::order;
use super::walk::Walker;
use crate::collect::Goal;
use crate::collect::{Bins, Tally};
use crate::error::Error;
use crate::parallel;
use crate::simd::{Column, LANES, Lanes, Real, for_float};

/// The queries are divided into at most this many chunks, whatever the number of threads. The sums
/// therefore round alike on every machine.
const MOST_CHUNKS: usize = 256;
const SHORTEST_CHUNK: usize = 64;

impl<T: Float> KdTree<T> {
    /// For each chunk of the queries, and each of the bins that the rising `limits` make, the sum over
    /// its pairs of a query and a row of the product of their weights.
    pub fn weighted_bins(
        &self,
        queries: &[T],
        [query_weights, row_weights]: [&[f64]; 2],
        limits: &[T],
        goal: &Goal<T>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let weighted = WeightedTree::new(self, row_weights)?;
        let len = query_weights.len().div_ceil(MOST_CHUNKS).max(SHORTEST_CHUNK);
        let chunks = queries.chunks(len * self.layout.width).zip(query_weights.chunks(len));
        let chunks = Vec::from_iter(chunks);
        parallel::try_map(chunks.len(), len * self.len(), &|chunk| {
            let (queries, weights) = chunks[chunk];
            let sums = weighted.weigh(queries, weights, limits, goal);
            goal.advance(weights.len()).map(|()| sums)
        })
    }
}

/// A tree with a weight for each of its rows.
struct WeightedTree<'t, T: Float> {
    tree: &'t KdTree<T>,
    /// The weight in each lane of each leaf.
    leaves: Buffer<Column<f64>>,
    /// The total weight under each node, and then in each slot.
    totals: Vec<f64>,
}

impl<'t, T: Float> WeightedTree<'t, T> {
    fn new(tree: &'t KdTree<T>, weights: &[f64]) -> Result<Self, Error> {
        let shape = tree.layout.shape;
        let mut leaves = Buffer::<Column<f64>>::zeroed(shape.leaves)?;
        let lanes = leaves.as_flattened_mut().as_flattened_mut();
        lanes
            .iter_mut()
            .zip(tree.layout.order())
            .for_each(|(lane, &row)| *lane = weights[row as usize]);
        let mut totals = vec![0.0; shape.nodes + (1 << shape.depth)];
        for (leaf, lanes) in leaves.iter().enumerate() {
            totals[shape.nodes + shape.slot(leaf)] = lanes.as_flattened().iter().sum();
        }
        for child in (1..totals.len()).rev() {
            totals[shape.parent(child)] += totals[child];
        }
        Ok(Self { tree, leaves, totals })
    }

    /// The bins of one chunk of queries.
    fn weigh(&self, queries: &[T], weights: &[f64], limits: &[T], goal: &Goal<T>) -> Vec<f64> {
        type Weigh<T> = fn(&KdTree<T>, Weighing<T>);
        let mut sums = vec![[0.0; LANES]; limits.len()];
        let work = Weighing { weighted: self, queries, weights, limits, goal, sums: &mut sums };
        for_float!(Weigh, |tree, work| with_walker(tree, work))(self.tree, work);
        sums.iter().map(|lanes| lanes.iter().sum()).collect()
    }
}

struct Weighing<'w, T: Float> {
    weighted: &'w WeightedTree<'w, T>,
    queries: &'w [T],
    weights: &'w [f64],
    limits: &'w [T],
    goal: &'w Goal<'w, T>,
    sums: &'w mut [[f64; LANES]],
}

impl<T: Real> Walks<T> for Weighing<'_, T> {
    const UNROLLED: bool = false;
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, walker: &mut Walker<S, T, impl Measure<S, T>, 1>) {
        let Self { weighted, queries, weights, limits, goal, sums } = self;
        let width = weighted.tree.layout.width;
        let mut bins =
            Sums { leaves: &weighted.leaves, totals: &weighted.totals, factor: 0.0, sums };
        for number in order(weighted.tree, queries).into_iter().map(|number| number as usize) {
            if goal.is_cancelled() {
                return;
            }
            bins.factor = weights[number];
            let query = &queries[number * width..][..width];
            walker.walk(query, 1, goal, &mut [Tally::new(simd, limits, &mut bins)]);
        }
    }
}

/// Each bin keeps a sum in every lane, so adding a leaf's rows takes no step across the lanes.
struct Sums<'s> {
    leaves: &'s [Column<f64>],
    totals: &'s [f64],
    /// The query's weight.
    factor: f64,
    sums: &'s mut [[f64; LANES]],
}

type Vector<S> = <f64 as Real>::Lanes<S>;

impl<S: Simd> Bins<S> for Sums<'_> {
    #[inline(always)]
    fn add_rows(&mut self, simd: S, bin: usize, leaf: usize, lanes: u32) {
        let mut chosen = [Vector::splat(simd, 0.0); 2];
        for half in 0..2 {
            let mask = mask32x16::from_bitmask(simd, (lanes >> (half * LANES)).into());
            chosen[half] = Vector::load(simd, &self.leaves[leaf][half]).or(mask, chosen[half]);
        }
        let added = chosen[0].add(chosen[1]).mul(Vector::splat(simd, self.factor));
        self.sums[bin] = Vector::load(simd, &self.sums[bin]).add(added).array();
    }

    #[inline(always)]
    fn add_subtree(&mut self, bin: usize, subtree: usize, _: usize) {
        self.sums[bin][0] += self.factor * self.totals[subtree];
    }
}
