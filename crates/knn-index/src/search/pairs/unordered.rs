//! Pairs in whatever order they are found in.

use knn_engine::reserve;
use knn_metric::Float;

use super::{check_len, once_each, stream, visit_block};
use crate::error::{Error, MAX_NEIGHBORS};
use crate::search::{Index, Search};

/// The two rows of each pair within the index's rows, the lower first, as a simulation's neighbour
/// list has them.
///
/// They are the pairs of the [`list`](super::list), in pieces and in an order of the index's own, which does not
/// depend on the threads. Under Euclidean distance, a kd-tree finds them leaf against leaf.
///
/// ```
/// # use knn_index::{Euclidean, KdTree, Points, Search, pairs};
/// let tree = KdTree::build(&Points::new(vec![0.0, 5.0, 1.0], 1)?, Euclidean)?;
/// assert_eq!(pairs::unordered(&tree, Search::within(1.0))?.concat(), [[0, 2]]);
/// # Ok::<(), knn_index::Error>(())
/// ```
pub fn unordered<T: Float>(
    index: &dyn Index<T>,
    search: Search<T>,
) -> Result<Vec<Vec<[u32; 2]>>, Error> {
    let search = once_each(search)?;
    #[cfg(feature = "all-indexes")]
    if let Some(tree) = index.kd_tree()
        && let goal = search.goal(0, index.space(), index.len())
        && let Some(pieces) = tree.close_pairs(&goal, MAX_NEIGHBORS)
    {
        return Ok(pieces?);
    }
    let (mut pieces, mut first, mut len) = (Vec::new(), 0, 0);
    for block in stream(index, None, search)? {
        let (block, mut piece) = (block?, Vec::new());
        len += block.rows().len();
        check_len(len)?;
        reserve(&mut piece, block.rows().len())?;
        visit_block(&block, &mut first, |pair| piece.push([pair.first as u32, pair.second as u32]));
        pieces.push(piece);
    }
    Ok(pieces)
}
