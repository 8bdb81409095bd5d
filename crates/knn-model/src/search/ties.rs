//! The search behind a prediction, which also finds every row that is tied with the k-th.
//!
//! ```text
//! search all queries for their k + 1 nearest rows
//! while some query's last row is only as far as its k-th:
//!     search those queries again: first for about 1.5 k rows, then for four times as many each time
//! ```
//!
//! Without ties, that costs one more neighbour. If a list has so many rows at one distance that they
//! may be a [stack](super::stacks), the training rows are grouped, once and for all, and the search
//! starts again among the different rows. So a stack is always taken as one, whatever the batch.
//!
//! Under cosine or Jaccard distance, a sparse query with few matches is tied with all the other rows,
//! at 1. Its list then ends with one entry that stands for them all, the [`REST`].

use std::ops::Range;

use knn_index::sparse::AnyPoints;
use knn_index::{
    Error as IndexError, Float, Index, Neighbor, NeighborList, Neighbors, Progress, Search,
};

use super::Finder;
use super::stacks::{STACK, Stacks};
use crate::error::Error;
use crate::predict::{Context, REST, Reach, Rule, TiedRows};

/// The most neighbours in one search. A block that needs more is tried again in parts.
const MOST_NEIGHBORS: usize = 1 << 25;
/// Stacks make the index of all rows slow. So a few of a batch's queries, the *probes*, are searched
/// first to find out whether there are any stacks. This is the largest number of probes.
const MOST_PROBES: usize = 64;
/// A batch has one probe for this many queries, so that probing adds little to its cost.
const QUERIES_PER_PROBE: usize = 64;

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
    pub rule: &'a Rule,
    pub queries: Queries<T>,
    pub progress: Option<&'a Progress>,
}

impl<T: Float> TieSearch<'_, T> {
    /// Each query's neighbours, which are rows or stacks, and the context that tells which are which.
    pub fn run(&self) -> Result<(Neighbors<T>, Context), Error> {
        let context = Context { first_own_row: self.own_row(0), ..Context::default() };
        if self.rule.tied_rows == TiedRows::First {
            return Ok((self.first_pass()?, context));
        }
        let probes = (self.len() / QUERIES_PER_PROBE).min(MOST_PROBES);
        if !self.finder.is_grouped() && probes > 0 && self.probe_finds_stack(probes)? {
            self.finder.distinct()?;
        }
        let (mut progress, farthest) = (self.progress, self.farthest());
        let context = Context { rows: self.finder.index().len(), ..context };
        if !self.finder.has_stacks() {
            let lists = self.without_stacks(farthest)?;
            if !lists.iter().any(may_hold_stack) || self.finder.distinct()?.is_none() {
                return Ok((lists, context));
            }
            // That pass has counted these queries already.
            progress = None;
        }
        let Some(distinct) = self.finder.distinct()? else { unreachable!("there are stacks") };
        let searched =
            SearchedIndex { index: &*distinct.index, stacks: Some(&distinct.stacks), farthest };
        let lists = self.search_past_ties(searched, Vec::from_iter(0..self.len()), 0, progress)?;
        Ok((lists, Context { stacks: Some(distinct.stacks.clone()), ..context }))
    }

    /// Lists in which each entry is a row, however many of them are identical.
    pub fn rows_alone(&self) -> Result<Neighbors<T>, Error> {
        self.without_stacks(None)
    }

    /// The distance from which on rows are taken together as the [`REST`], if there is one.
    fn farthest(&self) -> Option<T> {
        let queries =
            if let Queries::Prepared(points) = &self.queries { Some(points) } else { None };
        self.finder.farthest(queries).filter(|_| matches!(self.rule.reach, Reach::Nearest(_)))
    }

    /// The lists from the index of all rows, each made long enough to hold its ties.
    fn without_stacks(&self, farthest: Option<T>) -> Result<Neighbors<T>, Error> {
        let found = self.first_pass()?;
        let (Reach::Nearest(k), TiedRows::Share) = (self.rule.reach, self.rule.tied_rows) else {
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
        let searched = SearchedIndex { index: self.finder.index(), stacks: None, farthest };
        // Most ties are among a few rows, so the second try takes only a few more.
        let spare = k / 2 + 6;
        let longer = self.search_past_ties(searched, still_tied.clone(), spare, None)?;
        Ok(replace_lists(&found, &still_tied, &longer))
    }

    fn first_pass(&self) -> Result<Neighbors<T>, Error> {
        let search = watched(self.rule.search().capped(MOST_NEIGHBORS), self.progress);
        Ok(match &self.queries {
            Queries::Prepared(points) => points.search(self.finder.index(), search)?,
            Queries::Own(rows) => self.finder.index().search_rows(rows.clone(), search)?,
        })
    }

    fn probe_finds_stack(&self, probes: usize) -> Result<bool, Error> {
        let sample = Vec::from_iter((0..probes).map(|probe| probe * (self.len() / probes)));
        let found = self.search(self.finder.index(), &sample, Search::nearest(STACK), None)?;
        Ok(found.iter().any(may_hold_stack))
    }

    /// The lists of some `queries`, each up to the first entry that is farther than its k-th row.
    /// The first try takes `spare` more neighbours than it would without ties.
    fn search_past_ties(
        &self,
        searched: SearchedIndex<'_, T>,
        queries: Vec<usize>,
        spare: usize,
        progress: Option<&Progress>,
    ) -> Result<Neighbors<T>, Error> {
        let (k, search) = match self.rule.reach {
            Reach::Nearest(k) => {
                let own = usize::from(self.own_row(0).is_some());
                (k, Search::nearest(k.saturating_add(1 + own + spare)))
            }
            within => (usize::MAX, within.search()),
        };
        let found = self.search(searched.index, &queries, search, progress)?;
        let (mut lists, mut still_tied, mut list) = (Neighbors::default(), Vec::new(), Vec::new());
        for (place, (&query, found)) in queries.iter().zip(found.iter()).enumerate() {
            let is_past_ties = searched.expand(found, k, self.own_row(query), &mut list);
            let is_all = search.k().is_none() || found.rows.len() == searched.index.len();
            if !(is_past_ties || is_all) {
                still_tied.push(place);
                list.clear();
            }
            lists.push(list.drain(..));
        }
        if still_tied.is_empty() {
            return Ok(lists);
        }
        drop(found);
        let again = still_tied.iter().map(|&place| queries[place]).collect();
        let taken = k + 1 + spare;
        let longer = self.search_past_ties(searched, again, 4 * taken - (k + 1), None)?;
        Ok(replace_lists(&lists, &still_tied, &longer))
    }

    /// Searches `index` for some of the queries, which count as done only if `progress` is given.
    fn search(
        &self,
        index: &dyn Index<T>,
        queries: &[usize],
        search: Search<'static, T>,
        progress: Option<&Progress>,
    ) -> Result<Neighbors<T>, Error> {
        let neighbors = search.k().map_or(0, |k| k.min(index.len()).saturating_mul(queries.len()));
        if queries.len() > 1 && neighbors > MOST_NEIGHBORS {
            return Err(IndexError::ResultTooLarge { neighbors: neighbors as u64 }.into());
        }
        let stop = self.progress.map(Progress::uncounted);
        let search = watched(search.capped(MOST_NEIGHBORS), progress.or(stop.as_ref()));
        match &self.queries {
            Queries::Prepared(points) => {
                let some =
                    if queries.len() == points.len() { points } else { &points.select(queries)? };
                let found = some.search(index, search);
                found.map_err(|error| Error::from(error).renumber(|at| queries[at]))
            }
            Queries::Own(rows) => {
                let all = AnyPoints::stored(self.finder.index(), rows.clone())?;
                Ok(all.select(queries)?.search_entered(index, search)?)
            }
        }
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

/// An index of all training rows or, with `stacks`, of the different ones.
#[derive(Clone, Copy)]
struct SearchedIndex<'a, T: Float> {
    index: &'a dyn Index<T>,
    stacks: Option<&'a Stacks>,
    /// The distance of the [`REST`], if lists may end with that.
    farthest: Option<T>,
}

impl<T: Float> SearchedIndex<'_, T> {
    /// Writes the entries for what was `found`, without the row that is `left_out`. It stops after
    /// the first that is farther than the k-th row, and tells whether there was such an entry.
    fn expand(
        self,
        found: NeighborList<'_, T>,
        k: usize,
        left_out: Option<usize>,
        list: &mut Vec<Neighbor<T>>,
    ) -> bool {
        let mut rows = 0;
        for Neighbor { row, distance } in found.iter() {
            let grouped = self.stacks.into_iter().flat_map(|stacks| stacks.entries(row));
            let entries = grouped.chain(self.stacks.is_none().then_some(row));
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
                rows += self.stacks.map_or(1, |stacks| stacks.rows_in(entry, left_out));
            }
        }
        false
    }
}

/// Whether a list has as many rows at one distance as a stack has without the query's own row.
fn may_hold_stack<T: Float>(list: NeighborList<'_, T>) -> bool {
    list.distances.windows(STACK - 1).any(|run| run[0] == run[STACK - 2])
}

/// The `lists`, but with those at the ascending `places` replaced by the `others` in turn.
pub(crate) fn replace_lists<T: Float>(
    lists: &Neighbors<T>,
    places: &[usize],
    others: &Neighbors<T>,
) -> Neighbors<T> {
    let (mut merged, mut others) =
        (Neighbors::default(), places.iter().zip(others.iter()).peekable());
    for (place, list) in lists.iter().enumerate() {
        merged.push(others.next_if(|(at, _)| **at == place).map_or(list, |other| other.1).iter());
    }
    merged
}

fn watched<'p, T: Float>(search: Search<'p, T>, progress: Option<&'p Progress>) -> Search<'p, T> {
    progress.into_iter().fold(search, Search::watch)
}
