//! All pairs of rows within a radius, in one set of points or between two.
//!
//! Within one set, each pair comes once, with its lower row first. Between two, `first` is a row of
//! the other set and `second` a row of the index. Pairs come by their first row, then by distance,
//! then by their second row. Where neither order nor distances matter, [`unordered()`] is much quicker.
//!
//! ```
//! # use knn_index::{Euclidean, KdTree, Points, Search, pairs};
//! let tree = KdTree::build(&Points::new(vec![0.0, 5.0, 1.0, 5.5], 1)?, Euclidean)?;
//! let close = pairs::list(&tree, None, Search::within(1.0))?;
//! let rows: Vec<_> = close.iter().map(|pair| (pair.first, pair.second)).collect();
//! assert_eq!(rows, [(0, 2), (1, 3)]);
//! # Ok::<(), knn_index::Error>(())
//! ```
//!
//! Within one set, the search must have one radius and no k, since otherwise a row could be another's
//! neighbour and not the other way round. Its filter applies to both rows of a pair.

mod unordered;
mod weighted;

use knn_engine::reserve;
use knn_metric::{Float, Points};

pub use self::unordered::unordered;
pub use self::weighted::count_weighted;
use super::count;
use super::index::Index;
use super::neighbors::Neighbors;
use super::request::Search;
use super::stream::Blocks;
use crate::error::{Error, MAX_NEIGHBORS};

/// Two rows, and the distance between them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pair<T> {
    /// The lower row, or the row of the other set.
    pub first: usize,
    /// The row of the index that it is near.
    pub second: usize,
    /// The true distance.
    pub distance: T,
}

/// The pairs within the index's rows, or else between `others` and them.
pub fn list<T: Float>(
    index: &dyn Index<T>,
    others: Option<&Points<T>>,
    search: Search<T>,
) -> Result<Vec<Pair<T>>, Error> {
    let (mut pairs, mut first) = (Vec::new(), 0);
    for block in stream(index, others, search)? {
        let block = block?;
        check_len(pairs.len() + block.rows().len())?;
        reserve(&mut pairs, block.rows().len())?;
        visit_block(&block, &mut first, |pair| pairs.push(pair));
    }
    Ok(pairs)
}

fn check_len(pairs: usize) -> Result<(), Error> {
    if pairs > MAX_NEIGHBORS {
        Err(Error::ResultTooLarge { neighbors: pairs as u64 })
    } else {
        Ok(())
    }
}

/// Calls `visit` with each pair of the [`list`], in order and on this thread, in bounded memory.
pub fn for_each<T: Float>(
    index: &dyn Index<T>,
    others: Option<&Points<T>>,
    search: Search<T>,
    mut visit: impl FnMut(Pair<T>),
) -> Result<(), Error> {
    let mut first = 0;
    for block in stream(index, others, search)? {
        visit_block(&block?, &mut first, &mut visit);
    }
    Ok(())
}

/// Visits the pairs of a block that starts at the row `first`, and moves that on to the next block.
fn visit_block<T: Float>(block: &Neighbors<T>, first: &mut usize, mut visit: impl FnMut(Pair<T>)) {
    for list in block {
        for (&second, &distance) in list.rows.iter().zip(list.distances) {
            visit(Pair { first: *first, second, distance });
        }
        *first += 1;
    }
}

/// The pairs of the [`list`] in blocks, which hold the second rows of one first row after another.
pub fn stream<'a, T: Float>(
    index: &'a dyn Index<T>,
    others: Option<&'a Points<T>>,
    search: Search<'a, T>,
) -> Result<Blocks<'a, Neighbors<T>>, Error> {
    match others {
        Some(others) => Ok(index.stream(others, search)),
        None => Ok(index.stream_rows(once_each(search)?)),
    }
}

/// The search with which [`Index::search_rows`] gives each row only its higher neighbours, and so
/// finds each pair once. Other queries than an index's own rows still get all their neighbours.
pub fn once_each<T: Float>(mut search: Search<T>) -> Result<Search<T>, Error> {
    if search.k().is_some() || search.radius().is_none() {
        return Err(Error::PairsNeedRadius);
    }
    search.higher_only = true;
    Ok(search)
}

/// For each radius of the search, the number of pairs of a row of `others` and a row of the index that
/// are within it. That is the count behind a two-point correlation function.
///
/// One walk serves all the radii of [`Search::within_each`]. If `others` are the index's own points,
/// each pair counts in both orders, and each row pairs with itself.
///
/// ```
/// # use knn_index::{Euclidean, KdTree, Points, Search, pairs};
/// let points = Points::new(vec![0.0, 1.0, 3.0], 1)?;
/// let tree = KdTree::build(&points, Euclidean)?;
/// assert_eq!(pairs::count(&tree, &points, Search::within_each(&[0.5, 2.0]))?, [3, 7]);
/// # Ok::<(), knn_index::Error>(())
/// ```
pub fn count<T: Float>(
    index: &dyn Index<T>,
    others: &Points<T>,
    search: Search<T>,
) -> Result<Vec<u64>, Error> {
    count::totals(index, index.space().enter(others)?.as_slice(), search)
}
