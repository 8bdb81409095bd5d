//! The search behind a prediction, which also finds every row that is tied with the k-th.
//!
//! ```text
//! search all queries for their k + 1 nearest rows
//! for each query whose last row is only as far as its k-th:
//!     search again, for all rows within that distance
//! ```
//!
//! Without ties, that costs one more neighbour. If some training rows have many
//! [duplicates](super::duplicates), the search runs among the different rows, and takes each large group
//! of them as one entry.
//!
//! Under cosine or Jaccard distance, a sparse query with few matches is tied with all the other rows,
//! at 1. Its list then ends with one entry that stands for them all, the [`REST`].
//!
//! Texts that differ only in unknown tokens, such as serial numbers, are the same query, and are often
//! tied with very many rows. So identical sparse queries are searched for, and predicted, only once.

use std::ops::Range;

use knn_index::sparse::AnyPoints;
use knn_index::{
    Error as IndexError, Float, Index, Neighbor, NeighborList, Neighbors, Progress, Search,
};

use super::{Context, Duplicates, Extent, Finder, REST, Request, TiedRows};
use crate::error::Error;
use crate::table::Copies;

/// The most neighbours in one search. A block that needs more is tried again in parts.
const MOST_NEIGHBORS: usize = 1 << 25;
/// Queries share the work of a search only if they have one radius. This many of them are worth a
/// search of their own. The number changes no answer.
///
/// Measured gain over a radius for each query: 1.5 times, for 20,000 rows of 16 binary columns.
const QUERIES_PER_RADIUS: usize = 16;

/// What to find neighbours for.
#[derive(Clone)]
pub(crate) enum Queries<T: Float> {
    Prepared(AnyPoints<T>),
    /// These training rows, each without itself.
    Own(Range<usize>),
}

/// One batch of queries.
pub(crate) struct TieSearch<'a, T: Float> {
    pub finder: &'a Finder<T>,
    pub request: Request,
    pub queries: Queries<T>,
    pub progress: Option<&'a Progress>,
}

impl<T: Float> TieSearch<'_, T> {
    /// Each query's neighbours, which are rows or groups of duplicates, and the context that tells
    /// which are which.
    pub fn run(&self) -> Result<(Neighbors<T>, Context), Error> {
        let blank_rows = self.finder.blank_rows.clone();
        let context = Context { first_own_row: self.own_row(0), blank_rows, ..Context::default() };
        if self.request.tied_rows == TiedRows::First {
            return Ok((self.first_search()?, context));
        }
        let (progress, farthest) = (self.progress, self.farthest());
        let context = Context { rows: self.finder.index().len(), ..context };
        let Some(distinct) = &self.finder.distinct else {
            return Ok((self.without_duplicates(farthest)?, context));
        };
        let searched = SearchedIndex {
            index: &*distinct.index,
            duplicates: Some(&distinct.duplicates),
            farthest,
        };
        let all = Vec::from_iter(0..self.len());
        // A query's own row is among those found, and is not one of its k + 1.
        let own = usize::from(self.own_row(0).is_some());
        let search = match self.request.extent {
            Extent::Nearest(k) => Search::nearest(k.saturating_add(1 + own)),
            within => within.search(),
        };
        let found = self.search(searched.index, &all, search, progress)?;
        let lists = self.complete_ties(searched, &all, &found)?;
        Ok((lists, Context { duplicates: Some(distinct.duplicates.clone()), ..context }))
    }

    /// The groups of identical queries, if they are sparse and any of them repeats.
    pub fn copies(&self) -> Option<Copies> {
        let Queries::Prepared(AnyPoints::Sparse(points)) = &self.queries else { return None };
        Some(Copies::of_sparse(points.len(), |row| points.row(row))).filter(|all| all.repeats() > 0)
    }

    /// As [`run`](Self::run), with one list for each group of the [`copies`](Self::copies).
    pub fn run_once_each(&self, copies: &Copies) -> Result<(Neighbors<T>, Context), Error> {
        let Queries::Prepared(points) = &self.queries else { unreachable!("there are copies") };
        let queries = Queries::Prepared(points.select(copies.first_rows())?);
        let found = TieSearch { queries, ..*self }.run();
        let found = found.map_err(|error| error.renumber(|group| copies.first_rows()[group]))?;
        self.progress.map_or(Ok(()), |progress| progress.advance(copies.repeats() as u64))?;
        Ok(found)
    }

    /// The distance from which on rows are taken together as the [`REST`], if there is one.
    fn farthest(&self) -> Option<T> {
        let queries =
            if let Queries::Prepared(points) = &self.queries { Some(points) } else { None };
        self.finder.farthest(queries).filter(|_| matches!(self.request.extent, Extent::Nearest(_)))
    }

    /// The lists from the index of all rows, each made long enough to hold its ties. Without `farthest`,
    /// each entry is a row, however many of them are identical.
    pub fn without_duplicates(&self, farthest: Option<T>) -> Result<Neighbors<T>, Error> {
        let found = self.first_search()?;
        let (Extent::Nearest(k), TiedRows::Share) = (self.request.extent, self.request.tied_rows)
        else {
            return Ok(found);
        };
        let is_tied = |&query: &usize| {
            let distances = found.of(query).distances;
            distances.get(k).is_some_and(|&next| next == distances[k - 1])
        };
        let still_tied = Vec::from_iter((0..found.len()).filter(is_tied));
        if still_tied.is_empty() {
            return Ok(found);
        }
        let searched = SearchedIndex { index: self.finder.index(), duplicates: None, farthest };
        let longer = self.complete_ties(searched, &still_tied, &found)?;
        let mut lists = Neighbors::default();
        let mut longer = still_tied.into_iter().zip(longer.iter()).peekable();
        for (query, list) in found.iter().enumerate() {
            lists.push(longer.next_if(|tied| tied.0 == query).map_or(list, |tied| tied.1).iter());
        }
        Ok(lists)
    }

    fn first_search(&self) -> Result<Neighbors<T>, Error> {
        let search = watched(self.request.search().capped(MOST_NEIGHBORS), self.progress);
        let index = self.finder.index();
        let found = self.finder.among_candidates(index, search, |search| match &self.queries {
            Queries::Prepared(points) => points.search(index, search),
            Queries::Own(rows) => index.search_rows(rows.clone(), search),
        })?;
        Ok(self.without_blank_queries(found, |query| query))
    }

    /// The lists of some `queries`, each with every entry that is as near as its k-th row. `found`
    /// has the first k + 1 entries of all queries.
    fn complete_ties(
        &self,
        searched: SearchedIndex<'_, T>,
        queries: &[usize],
        found: &Neighbors<T>,
    ) -> Result<Neighbors<T>, Error> {
        let k = if let Extent::Nearest(k) = self.request.extent { k } else { usize::MAX };
        let mut list = Vec::new();
        // A tie is open if it reaches the end of its list. This gives its distance and its query.
        let open_tie = |&query: &usize| {
            let found = found.of(query);
            list.clear();
            let is_closed =
                k == usize::MAX || searched.expand(found, k, self.own_row(query), &mut list);
            found.distances.last().filter(|_| !is_closed).map(|&distance| (distance, query))
        };
        let mut open = Vec::from_iter(queries.iter().filter_map(open_tie));
        open.sort_unstable_by_key(|&(distance, query)| (distance.bits(), query));

        let mut neighbors = 0;
        let mut search_again = |ties: &[(T, usize)], search: Search<'_, T>| {
            let queries = Vec::from_iter(ties.iter().map(|&(_, query)| query));
            let found = self.search(searched.index, &queries, search, None)?;
            neighbors += found.rows().len();
            self.check_size(neighbors).map(|()| (queries, found))
        };
        let (mut answers, mut rare) = (Vec::new(), Vec::new());
        for ties in open.chunk_by(|a, b| a.0 == b.0) {
            if ties.len() >= QUERIES_PER_RADIUS {
                answers.push(search_again(ties, Search::within(ties[0].0))?);
            } else {
                rare.extend_from_slice(ties);
            }
        }
        if !rare.is_empty() {
            let radii = Vec::from_iter(rare.iter().map(|&(distance, _)| distance));
            answers.push(search_again(&rare, Search::within_each(&radii))?);
        }

        let mut latest = Vec::from_iter(found.iter());
        for (queries, found) in &answers {
            queries.iter().zip(found.iter()).for_each(|(&query, list)| latest[query] = list);
        }
        let mut lists = Neighbors::default();
        for &query in queries {
            list.clear();
            searched.expand(latest[query], k, self.own_row(query), &mut list);
            lists.push(list.iter().copied());
        }
        Ok(lists)
    }

    fn check_size(&self, neighbors: usize) -> Result<(), Error> {
        if self.len() > 1 && neighbors > MOST_NEIGHBORS {
            return Err(IndexError::ResultTooLarge { neighbors: neighbors as u64 }.into());
        }
        Ok(())
    }

    /// Searches `index` for some of the queries, which count as done only if `progress` is given.
    fn search(
        &self,
        index: &dyn Index<T>,
        queries: &[usize],
        search: Search<'_, T>,
        progress: Option<&Progress>,
    ) -> Result<Neighbors<T>, Error> {
        self.check_size(
            search.k().map_or(0, |k| k.min(index.len()).saturating_mul(queries.len())),
        )?;
        let stop = self.progress.map(Progress::uncounted);
        let search = watched(search.capped(MOST_NEIGHBORS), progress.or(stop.as_ref()));
        let found = self.finder.among_candidates(index, search, |search| match &self.queries {
            Queries::Prepared(points) => {
                let is_all = queries.iter().copied().eq(0..points.len());
                let some = if is_all { points } else { &points.select(queries)? };
                let found = some.search(index, search);
                found.map_err(|error| Error::from(error).renumber(|at| queries[at]))
            }
            Queries::Own(rows) => {
                let all = AnyPoints::stored(self.finder.index(), rows.clone())?;
                Ok(all.select(queries)?.search_entered(index, search)?)
            }
        })?;
        Ok(self.without_blank_queries(found, |at| queries[at]))
    }

    /// Empties the lists of the texts that have no known token. `query_at` gives each list's query.
    fn without_blank_queries(
        &self,
        found: Neighbors<T>,
        query_at: impl Fn(usize) -> usize,
    ) -> Neighbors<T> {
        let is_blank = |&at: &usize| match &self.queries {
            Queries::Prepared(points) => self.finder.is_blank(points, query_at(at)),
            Queries::Own(rows) => self.finder.is_blank_row(rows.start + query_at(at)),
        };
        let blank = Vec::from_iter((0..found.len()).filter(is_blank));
        empty_lists(found, &blank)
    }

    fn len(&self) -> usize {
        match &self.queries {
            Queries::Prepared(points) => points.len(),
            Queries::Own(rows) => rows.len(),
        }
    }

    fn own_row(&self, query: usize) -> Option<usize> {
        match &self.queries {
            Queries::Prepared(_) => None,
            Queries::Own(rows) => Some(rows.start + query),
        }
    }
}

/// The storage for the list of one dense query after another.
#[derive(Default)]
pub(crate) struct OneList<T> {
    found: Vec<Neighbor<T>>,
    entries: Vec<Neighbor<T>>,
    rows: Vec<usize>,
    distances: Vec<T>,
}

impl<T: Float> OneList<T> {
    /// What [`TieSearch::run`] gives for one prepared `query`.
    pub fn search(
        &mut self,
        finder: &Finder<T>,
        request: Request,
        query: &[T],
    ) -> Result<(NeighborList<'_, T>, Context), Error> {
        let Self { found, entries, rows, distances } = self;
        let (index, duplicates) = finder.searched(request.tied_rows);
        let searched =
            SearchedIndex { index, duplicates: duplicates.map(|all| &**all), farthest: None };
        let k = match (request.extent, request.tied_rows) {
            (Extent::Nearest(k), TiedRows::Share) => k,
            _ => usize::MAX,
        };
        let mut expand = |found: &[Neighbor<T>]| {
            entries.clear();
            searched.expand(found.iter().copied(), k, None, entries)
        };
        index.search_into(query, request.search(), found)?;
        let is_closed = expand(found) || k == usize::MAX;
        if !is_closed && let Some(&last) = found.last() {
            index.search_into(query, Search::within(last.distance), found)?;
            expand(found);
        }
        rows.clear();
        rows.extend(entries.iter().map(|entry| entry.row));
        distances.clear();
        distances.extend(entries.iter().map(|entry| entry.distance));
        let context = Context { duplicates: duplicates.cloned(), ..Context::default() };
        Ok((NeighborList { rows, distances }, context))
    }
}

/// An index of all training rows or, with `duplicates`, of the different ones.
#[derive(Clone, Copy)]
struct SearchedIndex<'a, T: Float> {
    index: &'a dyn Index<T>,
    duplicates: Option<&'a Duplicates>,
    /// The distance of the [`REST`], if lists may end with that.
    farthest: Option<T>,
}

impl<T: Float> SearchedIndex<'_, T> {
    /// Writes the entries for what was `found`, without the row that is `left_out`. It stops after
    /// the first that is farther than the k-th row, and tells whether there was such an entry.
    fn expand(
        self,
        found: impl IntoIterator<Item = Neighbor<T>>,
        k: usize,
        left_out: Option<usize>,
        list: &mut Vec<Neighbor<T>>,
    ) -> bool {
        let mut rows = 0;
        for Neighbor { row, distance } in found {
            let grouped =
                self.duplicates.into_iter().flat_map(|duplicates| duplicates.entries(row));
            let entries = grouped.chain(self.duplicates.is_none().then_some(row));
            for entry in entries.filter(|&entry| Some(entry) != left_out) {
                if let Some(distance) = self.farthest.filter(|&farthest| distance >= farthest) {
                    list.push(Neighbor { row: REST, distance });
                    return true;
                }
                let is_past = rows >= k && list.last().is_some_and(|last| last.distance < distance);
                list.push(Neighbor { row: entry, distance });
                if is_past {
                    return true;
                }
                rows += self.duplicates.map_or(1, |duplicates| duplicates.rows_in(entry, left_out));
            }
        }
        false
    }
}

/// The `lists`, but with nothing in those at the ascending `positions`.
pub(crate) fn empty_lists<T: Float>(lists: Neighbors<T>, positions: &[usize]) -> Neighbors<T> {
    if positions.is_empty() {
        return lists;
    }
    let mut kept = Neighbors::default();
    for (at, list) in lists.iter().enumerate() {
        let is_kept = positions.binary_search(&at).is_err();
        kept.push(list.iter().filter(|_| is_kept));
    }
    kept
}

fn watched<'p, T: Float>(search: Search<'p, T>, progress: Option<&'p Progress>) -> Search<'p, T> {
    progress.into_iter().fold(search, Search::watch)
}
