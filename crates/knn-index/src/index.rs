use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;

use crate::batch;
use crate::{
    Answers, Counts, Error, Float, Found, Goal, Metric, MetricError, Neighbor, NeighborList,
    Neighbors, Points, Search, Space,
};

/// The most rows that an index holds.
pub const MAX_ROWS: usize = u32::MAX as usize - 64;

/// A structure that finds neighbours, and gives exactly the answers of [`LinearScan`].
///
/// Users call [`nearest`](Self::nearest), [`within`](Self::within) and the `search` methods.
/// A new structure supplies the required methods, which see only checked input.
///
/// [`LinearScan`]: crate::LinearScan
pub trait Index<T: Float>: Debug + Send + Sync {
    /// The structure's name, such as `"kd-tree"`.
    fn name(&self) -> &'static str;

    /// The metric and the dimension.
    fn space(&self) -> &Space<T>;

    /// The number of rows.
    fn len(&self) -> usize;

    /// The bytes that the index keeps, its points included.
    fn memory(&self) -> usize;

    /// These rows as they entered the space, one after another.
    fn values(&self, rows: Range<usize>) -> Cow<'_, [T]>;

    /// Fills the empty `found` with the rows that `goal` describes, in order, for an entered query.
    fn rank(&self, query: &[T], goal: &Goal<T>, found: &mut Found<T>);

    /// Answers a run of entered queries, each once, in any order.
    fn rank_batch(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        let mut found = Found::default();
        for (number, query) in queries.chunks_exact(self.space().width()).enumerate() {
            self.rank(query, goal, &mut found);
            if answers.put(number, &mut found).is_break() {
                return;
            }
        }
    }

    /// The fewest queries that a batch should be split into runs of, when each thread's `share` is
    /// this many. More than 1 suits a structure whose queries share work.
    fn least_run(&self, _share: usize) -> usize {
        1
    }

    /// The work that [`rank`](Self::rank) does, in a structure that counts it.
    fn count_ranking(&self, _query: &[T], _goal: &Goal<T>) -> Option<Counts> {
        None
    }

    /// Writes what a [`file`](crate::file) holds of a built-in index. Any other is refused.
    #[cfg(feature = "serde")]
    #[doc(hidden)]
    fn write_sections(&self, _: &mut crate::file::Writer) -> Result<(), crate::file::FileError> {
        Err(crate::file::FileError::Unsaveable { what: format!("the index {:?}", self.name()) })
    }

    /// Whether there are no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The `k` nearest rows, nearest first, and the lower row first at equal distances.
    fn nearest(&self, query: &[T], k: usize) -> Result<Vec<Neighbor<T>>, Error> {
        self.search(query, Search::nearest(k))
    }

    /// The rows at most `radius` away, in the same order.
    fn within(&self, query: &[T], radius: T) -> Result<Vec<Neighbor<T>>, Error> {
        self.search(query, Search::within(radius))
    }

    /// Answers one query.
    fn search(&self, query: &[T], search: Search<T>) -> Result<Vec<Neighbor<T>>, Error> {
        let mut neighbors = Vec::new();
        self.search_into(query, search, &mut neighbors)?;
        Ok(neighbors)
    }

    /// Answers one query in place of what `neighbors` held, so that a loop allocates nothing.
    fn search_into(
        &self,
        query: &[T],
        search: Search<T>,
        neighbors: &mut Vec<Neighbor<T>>,
    ) -> Result<(), Error> {
        let goal = search.goal(self.space(), self.len())?;
        let query = self.space().enter_row(query)?;
        neighbors.clear();
        if goal.k > 0 {
            let mut storage = Found::lease(1);
            let found = &mut storage.get()[0];
            self.rank(&query, &goal, found);
            let (rows, distances) = (&found.rows[..found.len], &mut found.ranks[..found.len]);
            self.space().report(distances);
            neighbors.extend(NeighborList { rows, distances }.iter());
        }
        Ok(())
    }

    /// Runs one search to count its work, which other searches spend no time on.
    /// A structure that does not count gives `None`.
    fn count(&self, query: &[T], search: Search<T>) -> Result<Option<Counts>, Error> {
        let goal = search.goal(self.space(), self.len())?;
        let query = self.space().enter_row(query)?;
        Ok(if goal.k == 0 { Some(Counts::default()) } else { self.count_ranking(&query, &goal) })
    }

    /// Answers many queries, on all threads of the current rayon pool. Each gets the answer that it
    /// would get alone.
    fn search_batch(&self, queries: &Points<T>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        let goal = search.goal(self.space(), self.len())?;
        let queries = self.space().enter(queries)?;
        batch::answer(self, queries.as_slice(), None, goal, search.cap(self.len()))
    }

    /// Answers a batch whose queries are the index's own `rows`, each without itself. A row is left
    /// out by its number, so its duplicates are still found.
    fn search_rows(&self, rows: Range<usize>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        if rows.end > self.len() {
            return Err(MetricError::NoSuchRow { row: rows.end - 1, rows: self.len() }.into());
        }
        let goal = search.goal(self.space(), self.len().saturating_sub(1))?;
        let rows = rows.start.min(rows.end)..rows.end;
        batch::answer(
            self,
            &self.values(rows.clone()),
            Some(rows.start),
            goal,
            search.cap(self.len()),
        )
    }
}

/// What every index does first: checks the points, and enters them into the metric's space.
pub fn enter<T: Float>(
    points: &Points<T>,
    metric: impl Metric<T>,
) -> Result<(Space<T>, Points<T>), Error> {
    if points.len() > MAX_ROWS {
        return Err(Error::TooManyRows { rows: points.len() });
    }
    Ok(Space::new(points, metric)?)
}
