//! Counts of pairs in which each row has a weight.

use knn_metric::{Float, Points};

use super::for_each;
use crate::error::Error;
use crate::search::count::Edges;
use crate::search::{Index, Search};

/// As [`count`](super::count()), where a pair counts as the product of its two rows' weights. The weights
/// of `others` come first, and then those of the index's rows.
///
/// A kd-tree adds the weight of a whole subtree at once. The sums do not depend on the threads or the
/// instruction set, but another kind of index adds in another order, which may round differently.
///
/// ```
/// # use knn_index::{Euclidean, KdTree, Points, Search, pairs};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 3.0], 1)?, Euclidean)?;
/// let (others, weights) = (Points::new(vec![0.5], 1)?, [&[10.0][..], &[1.0, 2.0, 4.0]]);
/// assert_eq!(pairs::count_weighted(&tree, &others, weights, Search::within(1.0))?, [30.0]);
/// # Ok::<(), knn_index::Error>(())
/// ```
pub fn count_weighted<T: Float>(
    index: &dyn Index<T>,
    others: &Points<T>,
    weights: [&[f64]; 2],
    search: Search<T>,
) -> Result<Vec<f64>, Error> {
    for (weights, of, rows) in
        [(weights[0], "the queries", others.len()), (weights[1], "the index", index.len())]
    {
        if weights.len() != rows {
            return Err(Error::WeightCount { of, weights: weights.len(), rows });
        }
        if let Some(row) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(Error::Weight { of, row, weight: weights[row] });
        }
    }
    let Some((edges, search)) = Edges::of(index.space(), search)? else { return Ok(Vec::new()) };

    // The tree needs the total of every subtree, which must not overflow.
    #[cfg(feature = "all-indexes")]
    if let Some(tree) = (index as &dyn std::any::Any).downcast_ref()
        && search.filter.is_none()
        && weights[1].iter().map(|weight| weight.abs()).sum::<f64>() < f64::MAX / 2.0
    {
        return Ok(edges.totals(&by_subtrees(tree, others, weights, &edges.limits, search)?));
    }
    let (mut bins, mut ends) = (vec![0.0; edges.limits.len()], edges.limits.clone());
    index.space().to_true_distances(&mut ends);
    for_each(index, Some(others), search, |pair| {
        let bin = ends.partition_point(|&end| end < pair.distance);
        bins[bin] += weights[0][pair.first] * weights[1][pair.second];
    })?;
    Ok(edges.totals(&[bins]))
}

/// The bins of each run of `others`.
#[cfg(feature = "all-indexes")]
fn by_subtrees<T: Float>(
    tree: &crate::KdTree<T>,
    others: &Points<T>,
    [other_weights, row_weights]: [&[f64]; 2],
    limits: &[T],
    search: Search<T>,
) -> Result<Vec<Vec<f64>>, Error> {
    /// The number of runs is fixed, so that the sums round alike on any number of threads.
    const RUNS: usize = 256;
    const SHORTEST_RUN: usize = 64;
    let (entered, goal) = (tree.space().enter(others)?, search.goal(0, tree.space(), tree.len()));
    let weighted = crate::kd_tree::WeightedTree::new(tree, row_weights)?;
    let run = others.len().div_ceil(RUNS).max(SHORTEST_RUN);
    let runs = entered.as_slice().chunks(run * entered.dimension()).zip(other_weights.chunks(run));
    let mut jobs = Vec::from_iter(runs.map(|run| (run, Ok(Vec::new()))));
    crate::parallel::for_each(&mut jobs, &|((queries, weights), bins)| {
        let sums = weighted.weigh(queries, weights, limits, &goal);
        *bins = goal.progress.map_or(Ok(()), |it| it.advance(weights.len() as u64)).map(|()| sums);
    });
    jobs.into_iter().map(|(_, bins)| bins).collect()
}
