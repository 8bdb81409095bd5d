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
use crate::search::{Index, Neighbor, Search};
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

    /// The `k` nearest items, or all of them if there are fewer.
    pub fn nearest(&self, query: &Q, k: usize) -> Result<Vec<Neighbor<f64>>, Error> {
        self.search(query, Search::nearest(k))
    }

    /// The items at most `radius` away.
    pub fn within(&self, query: &Q, radius: f64) -> Result<Vec<Neighbor<f64>>, Error> {
        self.search(query, Search::within(radius))
    }

    /// Answers one query.
    pub fn search(&self, query: &Q, search: Search<f64>) -> Result<Vec<Neighbor<f64>>, Error> {
        let (goal, mut storage) = (self.goal(&search)?, Candidates::lease(1));
        let (found, distance) = (&mut storage.get()[0], self.table.distance_from(query));
        match &self.numbers {
            _ if goal.k == 0 => {}
            Numbers::Scan(scan) => scan.scan(distance, &goal, found),
            Numbers::Tree(tree) => Best::collect(&goal, found, |best| tree.walk_by(distance, best)),
        }
        goal.advance(1)?;
        let distances = &mut found.distances[..found.len];
        self.index().space().to_true_distances(distances);
        let pairs = found.rows.iter().zip(&*distances);
        Ok(pairs.map(|(&row, &distance)| Neighbor { row: row as usize, distance }).collect())
    }

    /// Answers many queries, on all threads of the current rayon pool.
    pub fn search_batch<'q>(
        &self,
        queries: impl IntoIterator<Item = &'q Q>,
        search: Search<f64>,
    ) -> Result<Vec<Vec<Neighbor<f64>>>, Error>
    where
        Q: Sync,
    {
        let jobs = queries.into_iter().enumerate().map(|(at, query)| (at, query, Ok(Vec::new())));
        let mut jobs = Vec::from_iter(jobs);
        search.check(jobs.len())?;
        parallel::for_each(&mut jobs, &|(at, query, answer)| {
            *answer = self.search(query, search.for_queries(*at..*at + 1));
        });
        jobs.into_iter().map(|(_, _, answer)| answer).collect()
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
    pub fn build_calls(&self) -> u64 {
        self.index().build_calls().unwrap_or(0)
    }

    fn index(&self) -> &dyn Index<f64> {
        match &self.numbers {
            Numbers::Scan(scan) => &**scan,
            Numbers::Tree(tree) => &**tree,
        }
    }

    fn goal<'s>(&self, search: &'s Search<f64>) -> Result<Goal<'s, f64>, Error> {
        let index = self.index();
        search.check(1)?;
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
