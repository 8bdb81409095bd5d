//! Answers one query on the calling thread. Its working memory is the thread's own, so nothing is
//! allocated here.

use knn_engine::collect::{Candidates, Goal};
use knn_metric::Float;
use knn_metric::space::Space;

use super::engine::Engine;
use super::neighbors::Neighbor;
use super::request::Search;
use crate::error::Error;

/// Puts the answer in place of what `neighbors` held.
#[inline(always)]
pub(crate) fn search<T: Float>(
    index: &(impl Engine<T> + ?Sized),
    query: &[T],
    search: Search<T>,
    neighbors: &mut Vec<Neighbor<T>>,
) -> Result<(), Error> {
    let mut storage = Candidates::lease(1);
    let found = &mut storage.get()[0];
    run(index, query, search, found, |query, goal, found| index.search_one(query, goal, found))?;
    report(index.metric_space(), found, neighbors);
    Ok(())
}

/// The number of rows in the answer.
#[inline(always)]
pub(crate) fn count<T: Float>(
    index: &(impl Engine<T> + ?Sized),
    query: &[T],
    search: Search<T>,
) -> Result<usize, Error> {
    let mut storage = Candidates::lease(1);
    run(index, query, search.counted(0), &mut storage.get()[0], |query, goal, scratch| {
        index.count_one(query, goal, scratch)
    })
}

/// Checks the search, and has `work` answer the transformed query unless no row is wanted.
#[inline(always)]
fn run<T: Float, R: Default>(
    index: &(impl Engine<T> + ?Sized),
    query: &[T],
    search: Search<T>,
    found: &mut Candidates<T>,
    work: impl FnOnce(&[T], &Goal<T>, &mut Candidates<T>) -> R,
) -> Result<R, Error> {
    let space = index.metric_space();
    search.check(1, space)?;
    let goal = search.goal(0, space, index.row_count());
    let mut mapped = std::mem::take(&mut found.mapped_query);
    let query = space.enter_row(query, &mut mapped)?;
    let result = if goal.k > 0 { work(query, &goal, found) } else { R::default() };
    found.mapped_query = mapped;
    goal.advance(1)?;
    Ok(result)
}

/// Puts the found rows, with their true distances, in place of what `neighbors` held.
#[inline(always)]
pub(crate) fn report<T: Float>(
    space: &Space<T>,
    found: &mut Candidates<T>,
    neighbors: &mut Vec<Neighbor<T>>,
) {
    let distances = &mut found.distances[..found.len];
    space.to_true_distances(distances);
    let pairs = found.rows.iter().zip(&*distances);
    neighbors.clear();
    neighbors.extend(pairs.map(|(&row, &distance)| Neighbor { row: row as usize, distance }));
}
