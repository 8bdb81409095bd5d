//! Compares answers bit for bit, and tells the first difference in decimals.

use std::fmt;

use knn_metric::Float;
use proptest::test_runner::{TestCaseError, TestCaseResult};

use crate::error::Error;
use crate::search::{Neighbor, Neighbors};

/// A neighbour that equals another only if their distances have the same bits.
#[derive(Clone, Copy)]
pub(super) struct Exact<T>(pub Neighbor<T>);

impl<T: Float> PartialEq for Exact<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.0.row, self.0.distance.bits()) == (other.0.row, other.0.distance.bits())
    }
}

/// Floats print with the fewest digits that tell them from all others.
impl<T: Float> fmt::Debug for Exact<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "row {} at {:?}", self.0.row, self.0.distance)
    }
}

pub(super) type List<T> = Vec<Exact<T>>;
type Batch<T> = Result<Vec<List<T>>, Error>;

pub(super) fn list<T: Float>(neighbors: impl IntoIterator<Item = Neighbor<T>>) -> List<T> {
    neighbors.into_iter().map(Exact).collect()
}

pub(super) fn lists<T: Float>(batch: Result<Neighbors<T>, Error>) -> Batch<T> {
    Ok(batch?.iter().map(|neighbors| list(neighbors.iter())).collect())
}

/// Fails at the first neighbour in which two answers differ. `what` names the search.
pub(super) fn same_list<T: Float>(
    found: &List<T>,
    expected: &List<T>,
    what: fmt::Arguments,
) -> TestCaseResult {
    let mut places = 0..found.len().max(expected.len());
    let Some(at) = places.find(|&at| found.get(at) != expected.get(at)) else { return Ok(()) };
    let [found, expected] =
        [found, expected].map(|list| list.get(at).map_or("missing".into(), |it| format!("{it:?}")));
    Err(TestCaseError::fail(format!(
        "neighbor {at} is {found}, and should be {expected}, in {what}"
    )))
}

/// The same for a batch, which may also have been refused.
pub(super) fn same_lists<T: Float>(
    found: &Batch<T>,
    expected: &Batch<T>,
    what: fmt::Arguments,
) -> TestCaseResult {
    match (found, expected) {
        (Ok(found), Ok(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).enumerate().try_for_each(|(query, (found, expected))| {
                same_list(found, expected, format_args!("query {query} of {what}"))
            })
        }
        _ if found == expected => Ok(()),
        _ => {
            let [found, expected] = [found, expected].map(|batch| match batch {
                Ok(lists) => format!("{} answers", lists.len()),
                Err(error) => format!("the error \"{error}\""),
            });
            Err(TestCaseError::fail(format!("{what} gives {found}, and should give {expected}")))
        }
    }
}
