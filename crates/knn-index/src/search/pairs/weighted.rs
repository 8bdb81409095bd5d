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
    if let Some(tree) = index.kd_tree()
        && search.filter.is_none()
        && weights[1].iter().map(|weight| weight.abs()).sum::<f64>() < f64::MAX / 2.0
    {
        let others = index.space().enter(others)?;
        let goal = search.goal(0, index.space(), index.len());
        let bins = tree.weighted_bins(others.as_slice(), weights, &edges.limits, &goal)?;
        return Ok(edges.totals(&bins));
    }
    let (mut bins, mut ends) = (vec![0.0; edges.limits.len()], edges.limits.clone());
    index.space().to_true_distances(&mut ends);
    for_each(index, Some(others), search, |pair| {
        let bin = ends.partition_point(|&end| end < pair.distance);
        bins[bin] += weights[0][pair.first] * weights[1][pair.second];
    })?;
    Ok(edges.totals(&[bins]))
}
