use std::borrow::Cow;
use std::ops::Range;

use knn_engine::collect::{Counts, Goal};
use knn_metric::space::Space;
use knn_metric::{Float, Points, Row};

use super::batch::{self, Transformed};
use super::engine::Engine;
use super::nearest_first::NearestFirst;
use super::neighbors::{Neighbor, Neighbors};
use super::request::Search;
use super::stream::Blocks;
use super::{count, in_box, single, stream};
use crate::error::Error;
use crate::kind::IndexKind;

/// Finds the neighbours of queries among the rows that it was built on.
///
/// Every index gives exactly the answers of [`LinearScan`](crate::LinearScan): nearest first, and
/// the lower row first at equal distances. [`IndexKind::Auto`] builds the one that suits the data.
///
/// | Queries | Method |
/// |---|---|
/// | One | [`nearest`](Self::nearest), [`within`](Self::within), or [`search`](Self::search) for any [`Search`] |
/// | One, with no k known beforehand | [`nearest_first`](Self::nearest_first) |
/// | Whether anything is near | [`any_within`](Self::any_within) |
/// | The rows in a box | [`in_box`](Self::in_box) |
/// | Many, on all threads | [`search_batch`](Self::search_batch) |
/// | The index's own rows | [`search_rows`](Self::search_rows) |
/// | More than memory holds the answers of | [`stream`](Self::stream), [`stream_rows`](Self::stream_rows) |
/// | Only the number of neighbours | [`count`](Self::count), [`count_batch`](Self::count_batch), [`count_rows`](Self::count_rows) |
/// | Each close pair of rows once | The module [`pairs`](crate::pairs) |
/// | Groups of near duplicates | The module `components` |
///
/// These methods take a query as a slice. On each built-in type, such as [`KdTree`](crate::KdTree), those
/// for one query take any [`Row`], which may also be an array or nalgebra's point or vector.
///
/// To write an index of your own, implement [`Structure`](crate::structure::Structure).
#[allow(
    private_bounds,
    private_interfaces,
    reason = "the supertrait keeps the internals out of users' sight"
)]
pub trait Index<T: Float>: Engine<T> {
    /// The `k` nearest rows, or all of them if there are fewer.
    fn nearest(&self, query: &[T], k: usize) -> Result<Vec<Neighbor<T>>, Error> {
        self.search(query, Search::nearest(k))
    }

    /// The rows at most `radius` away.
    fn within(&self, query: &[T], radius: T) -> Result<Vec<Neighbor<T>>, Error> {
        self.search(query, Search::within(radius))
    }

    /// Answers one query.
    fn search(&self, query: &[T], search: Search<T>) -> Result<Vec<Neighbor<T>>, Error> {
        let mut neighbors = Vec::new();
        self.search_into(query, search, &mut neighbors)?;
        Ok(neighbors)
    }

    /// Answers one query that is any kind of [`Row`], such as nalgebra's point or vector.
    fn search_point(
        &self,
        query: &dyn Row<T>,
        search: Search<T>,
    ) -> Result<Vec<Neighbor<T>>, Error> {
        self.search(query.coordinates(), search)
    }

    /// Answers one query in place of what `neighbors` held, which saves allocating the result.
    ///
    /// A loop over a [`KdTree`](crate::KdTree) then allocates nothing, for k up to 16 under
    /// Euclidean, Manhattan, Chebyshev, cosine or haversine distance, unless dozens of rows tie.
    /// Other searches may allocate working memory.
    fn search_into(
        &self,
        query: &[T],
        search: Search<T>,
        neighbors: &mut Vec<Neighbor<T>>,
    ) -> Result<(), Error> {
        if let Some(set) = search.row_set
            && let Some(subset) = set.index_in_place_of(self.engine())?
        {
            subset.search_into(query, search.without_filter(), neighbors)?;
            let numbers = set.members.rows();
            neighbors.iter_mut().for_each(|found| found.row = numbers[found.row] as usize);
            return Ok(());
        }
        single::search(self, query, search, neighbors)
    }

    /// Whether any row is at most `radius` away. The search stops at the first one that it finds.
    fn any_within(&self, query: &[T], radius: T) -> Result<bool, Error> {
        Ok(self.count(query, Search::within(radius).at_most(1))? > 0)
    }

    /// All rows from the nearest to the farthest, which are found as they are taken.
    ///
    /// ```
    /// # use knn_index::{Euclidean, KdTree, Points};
    /// let tree = KdTree::build(&Points::new((0..1000).map(f64::from).collect(), 1)?, Euclidean)?;
    /// let multiple_of_7 = tree.nearest_first(&[500.0])?.find(|neighbor| neighbor.row % 7 == 0);
    /// assert_eq!(multiple_of_7.map(|neighbor| neighbor.row), Some(497));
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    fn nearest_first(&self, query: &[T]) -> Result<NearestFirst<'_, T>, Error> {
        let query = query.to_vec();
        NearestFirst::new(self.len(), move |k, found| {
            self.search_into(&query, Search::nearest(k), found)
        })
    }

    /// The rows that lie from `low` to `high` in every column, edges included, in rising order.
    ///
    /// An infinite side leaves the box open there. It is an error if a side is NaN, if a low one is
    /// above the high one, or if the metric maps its rows, as cosine does. A
    /// [`KdTree`](crate::KdTree) visits only the leaves that meet the box, and the other indexes
    /// look at every row.
    fn in_box(&self, low: &[T], high: &[T]) -> Result<Vec<usize>, Error> {
        in_box::check(self.space(), low, high)?;
        Ok(in_box::rows(self, low, high))
    }

    /// Answers many queries, on all threads of the current rayon pool. Each gets the answer that it
    /// would get alone.
    fn search_batch(&self, queries: &Points<T>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        let queries = self.space().enter(queries)?;
        batch::answer(self.engine(), Transformed::Dense(queries.as_slice()), None, search)
    }

    /// Answers a batch whose queries are the index's own `rows`, each without itself. A row is left
    /// out by its number, so its duplicates are still found.
    fn search_rows(&self, rows: Range<usize>, search: Search<T>) -> Result<Neighbors<T>, Error> {
        batch::with_own_rows(self, rows.clone(), |own| {
            batch::answer(self.engine(), own, Some(rows.start), search)
        })
    }

    /// As [`search_batch`](Self::search_batch), a block of queries at a time, in bounded memory.
    fn stream<'a>(
        &'a self,
        queries: &'a Points<T>,
        search: Search<'a, T>,
    ) -> Blocks<'a, Neighbors<T>> {
        stream::of_values(self, queries.as_slice(), queries.dimension(), search)
    }

    /// As [`search_rows`](Self::search_rows) of all rows, a block at a time, in bounded memory.
    fn stream_rows<'a>(&'a self, search: Search<'a, T>) -> Blocks<'a, Neighbors<T>> {
        Blocks::for_index(self, self.len(), search, |rows, search| self.search_rows(rows, search))
    }

    /// The number of rows that [`search`](Self::search) would list. Counting stops at the search's
    /// k, if it has one. A kd-tree counts a subtree that lies within the radius at once, and allocates
    /// nothing.
    ///
    /// ```
    /// # use knn_index::{Euclidean, Index, KdTree, Points, Search};
    /// let tree = KdTree::build(&Points::new((0..1000).map(f64::from).collect(), 1)?, Euclidean)?;
    /// assert_eq!(tree.count(&[500.0], Search::within(100.0))?, 201);
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    fn count(&self, query: &[T], search: Search<T>) -> Result<usize, Error> {
        if let Some(set) = search.row_set
            && let Some(subset) = set.index_in_place_of(self.engine())?
        {
            return subset.count(query, search.without_filter());
        }
        single::count(self, query, search)
    }

    /// The length of each list that [`search_batch`](Self::search_batch) would give.
    fn count_batch(&self, queries: &Points<T>, search: Search<T>) -> Result<Vec<usize>, Error> {
        let queries = self.space().enter(queries)?;
        count::each(self.engine(), Transformed::Dense(queries.as_slice()), None, search)
    }

    /// The length of each list that [`search_rows`](Self::search_rows) would give.
    fn count_rows(&self, rows: Range<usize>, search: Search<T>) -> Result<Vec<usize>, Error> {
        batch::with_own_rows(self, rows.clone(), |own| {
            count::each(self.engine(), own, Some(rows.start), search)
        })
    }

    /// The number of rows.
    fn len(&self) -> usize {
        self.row_count()
    }

    /// Whether there are no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns in a query.
    fn dimension(&self) -> usize {
        self.space().dimension()
    }

    /// The structure's name, such as `"kd-tree"`.
    fn name(&self) -> &'static str;

    /// Which built-in structure this is, if it is one. That is never `Auto`.
    fn kind(&self) -> Option<IndexKind> {
        IndexKind::of_structure(self.name())
    }

    /// The bytes that the index was built with, its points included.
    fn memory(&self) -> usize;

    /// Runs one search to count its work, which other searches spend no time on.
    fn profile(&self, query: &[T], search: Search<T>) -> Result<Counts, Error> {
        search.check(1, self.space())?;
        search.row_set.map(|set| set.index_in_place_of(self.engine())).transpose()?;
        let goal = Goal { progress: None, ..search.goal(0, self.space(), self.len()) };
        let mapped = &mut Vec::new();
        let query = self.space().enter_row(query, mapped)?;
        Ok(if goal.k == 0 { Counts::default() } else { self.count_work(query, &goal) })
    }

    /// The calls of the metric that building or loading the structure took, unless it did not
    /// count them.
    fn build_calls(&self) -> Option<u64> {
        None
    }

    /// The metric, as it is bound to the points.
    fn space(&self) -> &Space<T> {
        self.metric_space()
    }

    /// These rows as the space transformed them, one after another. The range is within the rows.
    #[doc(hidden)]
    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]>;

    /// The work that the engine does for one query.
    #[doc(hidden)]
    fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts;

    /// Forgets the index's type, so that the code of a batch is compiled once for all structures.
    #[doc(hidden)]
    fn engine(&self) -> &dyn Engine<T>;

    #[doc(hidden)]
    fn boxed_clone(&self) -> Box<dyn Index<T>>;
}
