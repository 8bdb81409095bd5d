use knn_index::{Error as IndexError, Float, Neighbor, Neighbors, Search};

use super::{Extent, TiedRows};
use crate::error::Error;

/// Picks the neighbours from distances that were computed elsewhere. `lists` has, for each query,
/// any rows with their distances, in any order. The lower row comes first at equal distances.
///
/// Under [`TiedRows::Share`] a list goes on past k for as long as the rows are tied with the last.
/// With `own`, the queries are the training rows from that one on, and each is left out of its list.
///
/// ```
/// # use knn_model::{Search, TiedRows, search::pick};
/// let matrix = [[0.0, 4.0, 1.0, 1.0]];
/// let lists = matrix.iter().map(|row| (0..).zip(*row));
/// let found = pick(lists, Search::nearest(1), TiedRows::Share, Some(0))?;
/// assert_eq!((found.rows(), found.distances()), (&[2, 3][..], &[1.0, 1.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
pub fn pick<T: Float>(
    lists: impl Iterator<Item = impl Iterator<Item = (usize, T)>>,
    search: Search<'_, T>,
    tied_rows: TiedRows,
    own: Option<usize>,
) -> Result<Neighbors<T>, Error> {
    Extent::of(search)?;
    let (k, radius) = (search.k().unwrap_or(usize::MAX), search.radius().unwrap_or(T::INFINITY));
    let is_distance = |value: T| value >= T::ZERO;
    if k == 0 {
        return Err(Error::ZeroK);
    } else if !is_distance(radius) {
        return Err(IndexError::Radius { radius: radius.to_f64() }.into());
    }
    // The bits of a distance, which is never negative, are ordered as it is.
    let (mut found, mut near) = (Neighbors::default(), Vec::new());
    for (query, list) in lists.enumerate() {
        let own = own.and_then(|first| first.checked_add(query));
        for (row, distance) in list.filter(|&(row, _)| Some(row) != own) {
            if !is_distance(distance) {
                return Err(Error::Distance { row: query, distance: distance.to_f64() });
            } else if distance <= radius {
                near.push((distance.abs().bits(), row));
            }
        }
        if k < near.len() {
            let last = near.select_nth_unstable(k - 1).1.0;
            match tied_rows {
                TiedRows::Share => near.retain(|&(bits, _)| bits <= last),
                TiedRows::First => near.truncate(k),
            }
        }
        near.sort_unstable();
        found
            .push(near.drain(..).map(|(bits, row)| Neighbor { row, distance: T::from_bits(bits) }));
    }
    Ok(found)
}

/// Each query's k nearest rows, and then any more that are as far as the last of those. `find` runs a
/// search for all the queries, and is called twice.
///
/// ```
/// # use knn_model::{Euclidean, IndexKind, Points, search::past_ties};
/// let index = IndexKind::Linear.build(&Points::new(vec![1.0, 5.0, -1.0], 1)?, Euclidean)?;
/// let queries = Points::new(vec![0.0], 1)?;
/// let found = past_ties(1, |search| index.search_batch(&queries, search))?;
/// assert_eq!(found.rows(), [0, 2]);
/// # Ok::<(), knn_model::Error>(())
/// ```
pub fn past_ties<T: Float>(
    k: usize,
    find: impl Fn(Search<'_, T>) -> Result<Neighbors<T>, IndexError>,
) -> Result<Neighbors<T>, IndexError> {
    let nearest = find(Search::nearest(k))?;
    let last = nearest.iter().map(|list| list.distances.last().copied().unwrap_or(T::ZERO));
    find(Search::within_each(&Vec::from_iter(last)))
}
