//! Counts neighbours without listing them.
//!
//! A count is a batch whose answers go to counters. The kd-tree adds up whole subtrees, and any other
//! index lists each query's rows as usual, which are counted and dropped at once.

use std::ops::AddAssign;

use knn_engine::collect::Store;
use knn_metric::Float;
use knn_metric::space::Space;

use super::batch::{self, Batch, Transformed};
use super::engine::Engine;
use super::request::Search;
use crate::error::Error;

/// The number of neighbours of each entered query. If the queries are the index's own rows,
/// `first_row` is the first one's number.
pub(crate) fn each<T: Float>(
    index: &dyn Engine<T>,
    queries: Transformed<T>,
    first_row: Option<usize>,
    search: Search<T>,
) -> Result<Vec<usize>, Error> {
    if search.higher_only {
        // No subtree is known to hold only higher rows, so they are listed.
        return batch::run(index, queries, first_row, search, &|batch: &Batch<T>| {
            Ok(count_chunks(batch)?.into_iter().map(|count| count as usize).collect())
        });
    }
    let counted = search.counted(usize::from(first_row.is_some()));
    let counts = batch::run(index, queries, None, counted, &count_chunks)?;
    // A row was counted among its own neighbours wherever it passes the test that other rows do.
    let space = index.metric_space();
    let counted_itself = |number: usize, first_row: usize| {
        let goal = search.goal(number, space, index.row_count());
        let from_itself = queries.reduced_from_itself(number, space);
        goal.allows((first_row + number) as u32) && from_itself <= goal.limit
    };
    let counts = counts.into_iter().enumerate().map(|(number, count)| {
        let itself = first_row.is_some_and(|first_row| counted_itself(number, first_row));
        (count as usize).saturating_sub(usize::from(itself)).min(search.k().unwrap_or(usize::MAX))
    });
    Ok(counts.collect())
}

fn count_chunks<T: Float>(batch: &Batch<T>) -> Result<Vec<u64>, Error> {
    let mut counts = vec![0; batch.count];
    batch.search_chunks(counts.chunks_mut(batch.chunk).map(Store::Counts), &|_| {})?;
    Ok(counts)
}

/// For each radius of the search, the pairs of a transformed query and a row that are within it.
pub(super) fn totals<T: Float>(
    index: &dyn Engine<T>,
    queries: &[T],
    search: Search<T>,
) -> Result<Vec<u64>, Error> {
    let Some((edges, search)) = Edges::of(index.metric_space(), search)? else {
        return Ok(Vec::new());
    };
    let limits = &edges.limits;
    let chunks = batch::run(index, Transformed::Dense(queries), None, search, &|batch: &Batch<
        T,
    >| {
        let mut chunks = vec![vec![0; limits.len()]; batch.count.div_ceil(batch.chunk)];
        batch.search_chunks(chunks.iter_mut().map(|bins| Store::Bins { limits, bins }), &|_| {})?;
        Ok(chunks)
    })?;
    Ok(edges.totals(&chunks))
}

/// Radii as the edges of *bins*. A bin has the distances within its limit and beyond the one before.
pub(super) struct Edges<T> {
    /// The reduced radii as they were given.
    given: Vec<T>,
    /// The different ones, in rising order.
    pub limits: Vec<T>,
}

impl<T: Float> Edges<T> {
    /// Checks a search's radii. Unless it has none, returns their edges and the search within the widest.
    pub fn of<'f>(
        space: &Space<T>,
        mut search: Search<'f, T>,
    ) -> Result<Option<(Self, Search<'f, T>)>, Error> {
        if search.k().is_some() {
            return Err(Error::PairsNeedRadius);
        }
        let radii = search.radii();
        search.check(radii.len(), space)?;
        let given: Vec<T> = radii.iter().map(|&radius| space.reduced_radius(radius)).collect();
        let mut limits = given.clone();
        limits.sort_unstable_by_key(|limit| limit.sort_key());
        limits.dedup();
        let widest = radii.iter().copied().reduce(T::greater);
        // Bins are filled from rising distances.
        search.is_unordered = false;
        Ok(widest.map(|widest| (Self { given, limits }, search.with_radius(widest))))
    }

    /// For each given radius, the sum of all the chunks' bins up to its own.
    pub fn totals<N: Copy + Default + AddAssign>(&self, chunks: &[Vec<N>]) -> Vec<N> {
        let mut total = N::default();
        let within = Vec::from_iter((0..self.limits.len()).map(|bin| {
            chunks.iter().for_each(|bins| total += bins[bin]);
            total
        }));
        let bin_of = |given| self.limits.partition_point(|limit| limit < given);
        self.given.iter().map(|given| within[bin_of(given)]).collect()
    }
}
