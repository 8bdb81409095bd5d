//! Searches in which a query meets only the rows of its own group.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use knn_engine::counting_sort;
use knn_index::sparse::AnyPoints;
use knn_index::stream::Blocks;
use knn_index::{
    Error as IndexError, Float, Index, IndexKind, Neighbor, Neighbors, Search, components,
};

use crate::error::Error;
use knn_engine::parallel::try_map;

/// A block that has found this many neighbours is tried again with fewer queries.
const MOST_NEIGHBORS: usize = 1 << 25;

/// The rows of an index, divided into groups that are searched apart, such as the cities of each
/// country.
///
/// The answers are those of the whole index [among](Search::among) the group's rows. But each group
/// gets an index of its own when a query first needs it, so a search takes no longer for there being
/// other groups. A search's filter goes by the rows' numbers in the whole index.
///
/// ```
/// # use knn_model::{Euclidean, IndexKind, Points, Search, search::Groups};
/// let index = IndexKind::Linear.build(&Points::new(vec![0.0, 1.0, 5.0], 1)?, Euclidean)?;
/// let groups = Groups::new(&*index, vec![0, 1, 0], IndexKind::Auto)?;
/// let found = groups.stream_rows(Search::nearest(1)).next().unwrap()?;
/// assert_eq!((found.of(0).rows, found.of(1).rows), (&[2][..], &[][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
pub struct Groups<T: Float> {
    /// A linear scan of all the rows, from which those of a group can be copied at little cost.
    all: Box<dyn Index<T>>,
    kind: IndexKind,
    group_of_row: Vec<Option<u32>>,
    /// The rows of one group after another, each group's in ascending order.
    members: Vec<usize>,
    /// Where each group's rows end in `members`.
    ends: Vec<usize>,
    indexes: Vec<OnceLock<Box<dyn Index<T>>>>,
}

impl<T: Float> Groups<T> {
    /// Divides the rows of `index`. `groups` has each row's group, numbered from 0 with few numbers
    /// unused, and each group's index will be of this `kind`.
    pub fn new(index: &dyn Index<T>, groups: Vec<u32>, kind: IndexKind) -> Result<Self, Error> {
        Self::of_some_rows(index, groups.into_iter().map(Some).collect(), kind)
    }

    /// The same, where a row without a group has no neighbours and is no one's neighbour.
    #[doc(hidden)]
    pub fn of_some_rows(
        index: &dyn Index<T>,
        groups: Vec<Option<u32>>,
        kind: IndexKind,
    ) -> Result<Self, Error> {
        if groups.len() != index.len() {
            return Err(Error::TargetCount { rows: index.len(), targets: groups.len() });
        }
        let count = groups.iter().flatten().max().map_or(0, |&last| last as usize + 1);
        // The rows without a group are sorted last, and no query reaches them.
        let key = |group: &Option<u32>| group.map_or(count, |group| group as usize);
        let keyed = groups.iter().enumerate().map(|(row, group)| (key(group), row));
        let (members, mut ends) = counting_sort(keyed, count + 1);
        ends.pop();
        let all = IndexKind::Linear.build_from(index, &Vec::from_iter(0..index.len()), 0)?;
        let indexes = (0..count).map(|_| OnceLock::new()).collect();
        Ok(Self { all, kind, group_of_row: groups, members, ends, indexes })
    }

    /// As [`Index::stream`], where `groups` has each query's group. A query without one, or with one
    /// that no row has, finds nothing.
    pub fn stream<'a>(
        &'a self,
        queries: impl Into<AnyPoints<T>>,
        groups: &'a [Option<u32>],
        search: Search<'a, T>,
    ) -> Result<Blocks<'a, Neighbors<T>>, Error> {
        let all = queries.into();
        if groups.len() != all.len() {
            return Err(Error::TargetCount { rows: all.len(), targets: groups.len() });
        }
        all.check(&*self.all)?;
        Ok(Blocks::for_index(&*self.all, groups.len(), search, move |block, search| {
            self.answer(block, search, &|query| groups[query], &|index, _, queries, search| {
                all.select(queries)?.search(index, search)
            })
        }))
    }

    /// As [`Index::stream_rows`]: each row's neighbours among the other rows of its group.
    pub fn stream_rows<'a>(&'a self, search: Search<'a, T>) -> Blocks<'a, Neighbors<T>> {
        Blocks::for_index(&*self.all, self.all.len(), search, move |block, search| {
            self.answer(
                block,
                search,
                &|row| self.group_of_row[row],
                &|index, members, rows, search| {
                    // A block is a range of rows, so those of one group are a range of its members.
                    let first = members.partition_point(|&member| member < rows[0]);
                    index.search_rows(first..first + rows.len(), search)
                },
            )
        })
    }

    /// As [`components::find`], where only rows of the same group make a pair.
    pub fn components(&self, search: Search<'_, T>) -> Result<Vec<usize>, IndexError> {
        let found = try_map(self.ends.len(), self.steps(), &|group| {
            self.in_group(group, search, |search| components::find(self.index(group, 0)?, search))
        })?;
        let mut lowest = Vec::from_iter(0..self.all.len());
        for (group, found) in found.into_iter().enumerate() {
            let rows = self.rows(group);
            rows.iter().zip(found).for_each(|(&row, position)| lowest[row] = rows[position]);
        }
        Ok(lowest)
    }

    /// About how many steps the work on one group takes.
    fn steps(&self) -> usize {
        self.all.len() * self.all.dimension() / self.ends.len().max(1)
    }

    /// Sorts a block of queries by group, and puts the groups' answers back in the queries' order.
    /// `search_group` is given a group's index, its rows, some of its queries and their `search`.
    fn answer(
        &self,
        block: Range<usize>,
        search: Search<'_, T>,
        group_of: &dyn Fn(usize) -> Option<u32>,
        search_group: &SearchGroup<'_, T>,
    ) -> Result<Neighbors<T>, IndexError> {
        let with_group = |query| Some((group_of(query)? as usize, query));
        let mut pairs = Vec::from_iter(block.clone().filter_map(with_group));
        pairs.retain(|&(group, _)| group < self.ends.len() && !self.rows(group).is_empty());
        pairs.sort_unstable();
        // A search that has a radius for each query can only be cut to consecutive queries.
        let is_uniform = search.radii().len() <= 1;
        let batches =
            Vec::from_iter(pairs.chunk_by(|a, b| a.0 == b.0 && (is_uniform || a.1 + 1 == b.1)));

        let total = AtomicUsize::new(0);
        let answers = try_map(batches.len(), self.steps(), &|batch| {
            let group = batches[batch][0].0;
            let queries = Vec::from_iter(batches[batch].iter().map(|&(_, query)| query));
            let first = queries[0] - block.start;
            let search = search.for_queries(first..first + queries.len());
            let found = self.in_group(group, search, |search| {
                search_group(self.index(group, queries.len())?, self.rows(group), &queries, search)
            })?;
            let neighbors = total.fetch_add(found.rows().len(), Relaxed);
            if neighbors > MOST_NEIGHBORS {
                return Err(IndexError::ResultTooLarge { neighbors: neighbors as u64 });
            }
            Ok(found)
        })?;

        let mut lists = vec![None; block.len()];
        for (batch, found) in batches.iter().zip(&answers) {
            for (&(group, query), list) in batch.iter().zip(found.iter()) {
                lists[query - block.start] = Some((self.rows(group), list));
            }
        }
        let mut all = Neighbors::default();
        for list in lists {
            match list {
                Some((rows, list)) => {
                    all.push(list.iter().map(|it| Neighbor { row: rows[it.row], ..it }))
                }
                None => all.push([]),
            }
        }
        Ok(all)
    }

    /// Gives `run` the search for a group's own index, which numbers its rows anew.
    fn in_group<R>(
        &self,
        group: usize,
        search: Search<'_, T>,
        run: impl FnOnce(Search<'_, T>) -> R,
    ) -> R {
        match search.filter() {
            Some(allows) => run(search.among(&|position| allows(self.rows(group)[position]))),
            None => run(search),
        }
    }

    fn rows(&self, group: usize) -> &[usize] {
        &self.members[group.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[group]]
    }

    fn index(&self, group: usize, queries: usize) -> Result<&dyn Index<T>, IndexError> {
        if let Some(index) = self.indexes[group].get() {
            return Ok(&**index);
        }
        // Later blocks may bring more queries. It is built outside the lock, since a thread of a
        // rayon pool that waits there could deadlock.
        let rows = self.rows(group);
        let index = self.kind.build_from(&*self.all, rows, queries.max(rows.len()))?;
        Ok(&**self.indexes[group].get_or_init(|| index))
    }
}

type SearchGroup<'a, T> = dyn Fn(&dyn Index<T>, &[usize], &[usize], Search<'_, T>) -> Result<Neighbors<T>, IndexError>
    + Sync
    + 'a;
