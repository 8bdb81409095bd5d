//! Pairs in whatever order they are found in.

use knn_metric::Float;

use super::{check_len, stream, visit_block};
use crate::error::{Error, reserve};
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
    #[cfg(feature = "all-indexes")]
    if let Some(pieces) = by_leaves(index, super::once_each(search)?) {
        return pieces;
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

/// The [`unordered`] pairs of a kd-tree that can join itself for this search.
#[cfg(feature = "all-indexes")]
fn by_leaves<T: Float>(
    index: &dyn Index<T>,
    search: Search<T>,
) -> Option<Result<Vec<Vec<[u32; 2]>>, Error>> {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Fewer leaves in a job even out the threads' loads, and make more pieces.
    const LEAVES_PER_JOB: usize = 32;
    let tree = (index as &dyn std::any::Any).downcast_ref::<crate::KdTree<T>>()?;
    let leaves = tree.leaves_to_join().filter(|_| search.filter.is_none())?;
    let goal = search.goal(0, index.space(), index.len());
    let (len, failure) = (AtomicUsize::new(0), OnceLock::new());
    let job = |first: usize| (first..leaves.min(first + LEAVES_PER_JOB), Vec::new());
    let mut jobs = Vec::from_iter((0..leaves).step_by(LEAVES_PER_JOB).map(job));
    crate::parallel::for_each(&mut jobs, &|(leaves, pieces)| {
        if failure.get().is_some() {
            return;
        }
        let joined = tree.join(leaves.clone(), &goal, &mut |piece| {
            check_len(len.fetch_add(piece.len(), Relaxed) + piece.len())?;
            pieces.push(piece);
            if goal.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
        });
        if let Err(error) = joined {
            failure.get_or_init(|| error);
        }
    });
    let pieces = jobs.into_iter().flat_map(|(_, pieces)| pieces);
    Some(failure.into_inner().map_or_else(|| Ok(pieces.collect()), Err))
}
