//! Neighbours among things that are not vectors, such as strings under edit distance.
//!
//! ```
//! use knn_index::{Rounding, items::ItemIndex};
//!
//! let differing_bits = |a: &u64, b: &u64| f64::from((a ^ b).count_ones());
//! let hashes = ItemIndex::vp_tree(vec![0b0000, 0b0111, 0b1111], differing_bits, Rounding::EXACT)?;
//! let nearest = hashes.nearest(&0b0110, 1)?[0];
//! assert_eq!((hashes.items()[nearest.row], nearest.distance), (0b0111, 1.0));
//! # Ok::<(), knn_index::Error>(())
//! ```

// The index is an ordinary `LinearScan` or `VpTree`. Its points have one column, which holds an
// item's number, and its metric looks the items up. A query has no number, so a search hands the
// structure a function that measures a point against it.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use knn_engine::collect::{Best, Candidates, Counts, Goal};
use knn_engine::parallel;
use knn_metric::{Metric, Points, Rounding, Shortcuts};

use crate::error::Error;
use crate::linear::LinearScan;
use crate::search::common::usual_queries;
use crate::search::{Index, NearestFirst, Neighbor, Neighbors, Search, single};
use crate::trees::VpTree;

/// An index of items of type `I`, under a distance between values of type `Q`.
///
/// `Q` is the items' own type or one that they can be borrowed as, so `String`s can be searched for
/// a `str`. A [`Neighbor`]'s row is a place in [`items`](Self::items). The answers are those of any
/// [`Index`]: nearest first, and the lower row first at equal distances. A negative distance counts
/// as 0, and NaN as infinity.
pub struct ItemIndex<I, Q: ?Sized = I> {
    table: Arc<Table<I, Q>>,
    numbers: Numbers,
}

struct Table<I, Q: ?Sized> {
    items: Vec<I>,
    distance: Box<dyn Fn(&Q, &Q) -> f64 + Send + Sync>,
}

/// The index of the items' numbers.
#[derive(Clone, Debug)]
enum Numbers {
    Scan(Arc<LinearScan<f64>>),
    Tree(Arc<VpTree<f64>>),
}

/// The items' distance, as a metric between their numbers.
struct ByNumber<I, Q: ?Sized> {
    table: Arc<Table<I, Q>>,
    /// The distance's rounding, if it obeys the triangle inequality.
    triangle: Option<Rounding>,
}

/// Such distances tend to be costly, and small leaves take the fewest of them.
const LEAF_SIZE: usize = 4;

impl<I, Q> ItemIndex<I, Q>
where
    I: Borrow<Q> + Send + Sync + 'static,
    Q: ?Sized + 'static,
{
    /// The linear scan, which serves any distance.
    pub fn linear(
        items: Vec<I>,
        distance: impl Fn(&Q, &Q) -> f64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let table = Arc::new(Table { items, distance: Box::new(distance) });
        let metric = ByNumber { table: table.clone(), triangle: None };
        let scan = LinearScan::build(&table.numbers()?, metric)?;
        Ok(Self { table, numbers: Numbers::Scan(Arc::new(scan)) })
    }

    /// A [vantage-point tree](VpTree), for a distance that is symmetric and obeys the triangle
    /// inequality to within `rounding`. If it does not, neighbours are lost without an error, so
    /// test it with `Suite::check_distance` of the module `conformance`.
    pub fn vp_tree(
        items: Vec<I>,
        distance: impl Fn(&Q, &Q) -> f64 + Send + Sync + 'static,
        rounding: Rounding,
    ) -> Result<Self, Error> {
        Self::vp_tree_with(items, distance, rounding, LEAF_SIZE)
    }

    /// The same with at most `leaf_size` items in a leaf, in place of 4. A size of 0 counts as 1.
    pub fn vp_tree_with(
        items: Vec<I>,
        distance: impl Fn(&Q, &Q) -> f64 + Send + Sync + 'static,
        rounding: Rounding,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        let table = Arc::new(Table { items, distance: Box::new(distance) });
        let metric = ByNumber { table: table.clone(), triangle: Some(rounding) };
        let tree = VpTree::build_with(&table.numbers()?, metric, leaf_size)?;
        Ok(Self { table, numbers: Numbers::Tree(Arc::new(tree)) })
    }

    /// The items, in the order that they were given.
    pub fn items(&self) -> &[I] {
        &self.table.items
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items().len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items().is_empty()
    }

    usual_queries!(&Q, f64);

    /// Answers one query in place of what `neighbors` held.
    pub fn search_into(
        &self,
        query: &Q,
        search: Search<f64>,
        neighbors: &mut Vec<Neighbor<f64>>,
    ) -> Result<(), Error> {
        let (goal, mut storage) = (self.goal(&search)?, Candidates::lease(1));
        let (found, distance) = (&mut storage.get()[0], self.table.distance_from(query));
        match &self.numbers {
            _ if goal.k == 0 => {}
            Numbers::Scan(scan) => scan.scan(distance, &goal, found),
            Numbers::Tree(tree) => Best::collect(&goal, found, |best| tree.walk_by(distance, best)),
        }
        goal.advance(1)?;
        single::report(self.index().space(), found, neighbors);
        Ok(())
    }

    /// The number of items that [`search`](Self::search) would list. Counting stops at its k.
    pub fn count(&self, query: &Q, search: Search<f64>) -> Result<usize, Error> {
        Ok(self.search(query, search.counted(0))?.len())
    }

    /// All items from the nearest to the farthest, which are found as they are taken.
    pub fn nearest_first<'a>(&'a self, query: &'a Q) -> Result<NearestFirst<'a, f64>, Error>
    where
        Q: Sync,
    {
        NearestFirst::new(self.len(), |k, found| self.search_into(query, Search::nearest(k), found))
    }

    /// Answers many queries, on all threads of the current rayon pool.
    pub fn search_batch<'q>(
        &self,
        queries: impl IntoIterator<Item = &'q Q>,
        search: Search<f64>,
    ) -> Result<Neighbors<f64>, Error>
    where
        Q: Sync,
    {
        let mut all = Neighbors::default();
        self.each(queries, search, Self::search)?.into_iter().for_each(|list| all.push(list));
        Ok(all)
    }

    /// The length of each list that [`search_batch`](Self::search_batch) would give.
    pub fn count_batch<'q>(
        &self,
        queries: impl IntoIterator<Item = &'q Q>,
        search: Search<f64>,
    ) -> Result<Vec<usize>, Error>
    where
        Q: Sync,
    {
        self.each(queries, search, Self::count)
    }

    /// What `answer` gives for each query.
    fn each<'q, R: Send>(
        &self,
        queries: impl IntoIterator<Item = &'q Q>,
        search: Search<f64>,
        answer: fn(&Self, &Q, Search<f64>) -> Result<R, Error>,
    ) -> Result<Vec<R>, Error>
    where
        Q: Sync,
    {
        // Nothing is known of the distance's cost, so even two queries are shared among threads.
        let queries = Vec::from_iter(queries);
        search.check(queries.len(), self.index().space())?;
        parallel::try_map(queries.len(), usize::MAX, &|at| {
            answer(self, queries[at], search.for_queries(at..at + 1))
        })
    }

    /// Runs one search to count its work.
    pub fn profile(&self, query: &Q, search: Search<f64>) -> Result<Counts, Error> {
        let (goal, rows) = (Goal { progress: None, ..self.goal(&search)? }, self.items().len());
        let distance = self.table.distance_from(query);
        Ok(match &self.numbers {
            _ if goal.k == 0 => Counts::default(),
            Numbers::Scan(_) => Counts::of_distances(rows),
            Numbers::Tree(tree) => Best::count(&goal, rows, |best| tree.walk_by(distance, best)),
        })
    }

    /// The calls of the distance that building took.
    pub fn build_calls(&self) -> Option<u64> {
        self.index().build_calls()
    }

    fn index(&self) -> &dyn Index<f64> {
        match &self.numbers {
            Numbers::Scan(scan) => &**scan,
            Numbers::Tree(tree) => &**tree,
        }
    }

    fn goal<'s>(&self, search: &'s Search<f64>) -> Result<Goal<'s, f64>, Error> {
        let index = self.index();
        search.check(1, index.space())?;
        // This refuses a set that was made for another number of rows.
        search.row_set.map(|set| set.index_in_place_of(index.engine())).transpose()?;
        Ok(search.goal(0, index.space(), index.len()))
    }
}

impl<I: Borrow<Q>, Q: ?Sized> Table<I, Q> {
    fn numbers(&self) -> Result<Points<f64>, Error> {
        Ok(Points::new((0..self.items.len()).map(|number| number as f64).collect(), 1)?)
    }

    fn item(&self, point: &[f64]) -> &Q {
        self.items[point[0] as usize].borrow()
    }

    /// The reduced distance from `query` to a point, which like any is finite and not negative.
    fn distance_from(&self, query: &Q) -> impl Fn(&[f64]) -> f64 {
        move |point| match (self.distance)(query, self.item(point)) {
            distance if distance <= 0.0 => 0.0,
            distance => distance.min(f64::MAX),
        }
    }
}

impl<I, Q> Metric<f64> for ByNumber<I, Q>
where
    I: Borrow<Q> + Send + Sync + 'static,
    Q: ?Sized + 'static,
{
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        (self.table.distance)(self.table.item(a), self.table.item(b))
    }

    fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
        self.triangle.map(|rounding| Shortcuts { boxes: false, triangle: true, rounding })
    }
}

impl<I, Q: ?Sized> Clone for ItemIndex<I, Q> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), numbers: self.numbers.clone() }
    }
}

impl<I, Q: ?Sized> fmt::Debug for ItemIndex<I, Q> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("ItemIndex").field("len", &self.table.items.len()).finish_non_exhaustive()
    }
}

impl<I, Q: ?Sized> fmt::Debug for ByNumber<I, Q> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the items' distance")
    }
}
