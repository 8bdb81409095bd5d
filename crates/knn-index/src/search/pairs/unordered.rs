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
    use std::ops::ControlFlow;
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Fewer leaves in a job even out the threads' loads, and make more pieces.
    const LEAVES_PER_JOB: usize = 32;
    let tree = (index as &dyn std::any::Any).downcast_ref::<crate::KdTree<T>>()?;
    let leaves = tree.leaves_to_join().filter(|_| search.filter.is_none())?;
    let goal = search.goal(0, index.space(), index.len());
    let (len, failure) = (AtomicUsize::new(0), OnceLock::new());
    let carry_on = |pairs: usize, rows: usize| {
        let checked = check_len(len.fetch_add(pairs, Relaxed) + pairs)
            .and_then(|()| goal.progress.map_or(Ok(()), |it| it.advance(rows as u64)));
        let _ = checked.map_err(|error| failure.set(error));
        if failure.get().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let job = |first: usize| (first..leaves.min(first + LEAVES_PER_JOB), Vec::new());
    let mut jobs = Vec::from_iter((0..leaves).step_by(LEAVES_PER_JOB).map(job));
    crate::parallel::for_each(&mut jobs, &|(leaves, pieces)| {
        if carry_on(0, 0).is_continue() {
            let _ = tree.join(leaves.clone(), goal.limit, &mut |piece| {
                let more = piece.len();
                pieces.push(piece);
                carry_on(more, 0)
            });
            let _ = carry_on(0, tree.rows_in(leaves));
        }
    });
    let pieces = jobs.into_iter().flat_map(|(_, pieces)| pieces);
    Some(failure.into_inner().map_or_else(|| Ok(pieces.collect()), Err))
}
