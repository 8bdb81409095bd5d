//! Searches rows that come a block at a time, such as those of a file that is larger than memory.

use std::ops::Range;

use knn_engine::parallel;
use knn_metric::space::{RowValues, Space};
use knn_metric::{BuiltinMetric, Error as MetricError, Float, Points};

use crate::error::{Error, MAX_NEIGHBORS};
use crate::kind::IndexKind;
use crate::search::batch::{self, Transformed};
use crate::search::{Neighbor, NeighborList, Neighbors, Search};
use crate::structure::store;

/// Up to this many queries wait mostly for memory. Each thread then copies and searches its own blocks, of
/// a size that stays in its cache.
const FEW_QUERIES: usize = 200;
const CACHED_BYTES: usize = 2_000_000;
/// More queries amortize more work on each block, so it has this many values for each, up to a limit.
const VALUES_PER_QUERY: usize = 1 << 15;
const MOST_VALUES: usize = 1 << 25;

/// Copies the rows with these numbers into a block.
type CopyRows<'c, T> = dyn Fn(Range<usize>) -> Result<RowValues<T>, MetricError> + Sync + 'c;

/// A search that has its queries from the start, and is given the rows block by block. It answers exactly
/// as one index of all the rows would, and holds only the queries and their best rows so far.
///
/// ```
/// # use knn_index::{Euclidean, Points, Search, blocks::BlockSearch};
/// let mut search = BlockSearch::new(&Points::new(vec![4.0], 1)?, Euclidean, Search::nearest(2))?;
/// search.add(&Points::new(vec![0.0, 9.0], 1)?)?;
/// search.add(&Points::new(vec![3.0, 20.0], 1)?)?;
/// assert_eq!(search.finish().rows(), [2, 0]);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockSearch<'f, T: Float> {
    space: Space<T>,
    /// The space has transformed them.
    queries: Points<T>,
    search: Search<'f, T>,
    /// Each query's answer so far. Its distances are reduced ones, since two of those can have the same
    /// true distance and must still come in their own order.
    best: Vec<Vec<Neighbor<T>>>,
    rows: usize,
}

impl<'f, T: Float> BlockSearch<'f, T> {
    /// Starts a search. A [filter](Search::among) is asked about rows by their numbers in the whole, and a
    /// [progress](Search::watch) counts each query once for each block.
    ///
    /// A metric that learns from the points is refused, since each block would have its own.
    pub fn new(
        queries: &Points<T>,
        metric: BuiltinMetric,
        search: Search<'f, T>,
    ) -> Result<Self, Error> {
        if metric.learns() {
            return Err(Error::LearningMetric { metric: metric.to_string() });
        } else if search.row_set.is_some() {
            return Err(Error::RowSetOfStaticIndex);
        }
        let space = Space::restore(metric, queries.dimension())?;
        search.check(queries.len(), &space)?;
        let best = vec![Vec::new(); queries.len()];
        Ok(Self { queries: space.enter(queries)?, space, search, best, rows: 0 })
    }

    /// Searches the next rows, which are [`Points`] or [`NarrowPoints`](crate::NarrowPoints). An error
    /// names a row by its number in the whole, and leaves the search as it was.
    pub fn add(&mut self, block: impl Into<RowValues<T>>) -> Result<(), Error> {
        let stored = store(block.into(), self.space.metric().clone());
        let (space, rows) = stored.map_err(|error| error.counted_from(self.rows))?;
        if space.dimension() != self.space.dimension() {
            let (expected, found) = (self.space.dimension(), space.dimension());
            return Err(MetricError::Dimension { expected, found }.into());
        }
        let index = IndexKind::Auto.build_transformed(space, rows, self.queries.len())?;

        let (first, radii) = (self.rows, self.radii());
        let allows = self.search.filter().map(|allows| move |row: usize| allows(first + row));
        let mut search =
            if radii.is_empty() { self.search } else { self.search.with_radii(&radii) };
        if let Some(allows) = &allows {
            search = search.among(allows);
        }
        let queries = Transformed::Dense(self.queries.as_slice());
        let found = batch::answer_reduced(index.engine(), queries, search)?;

        let renumbered = |new: NeighborList<T>| {
            Vec::from_iter(
                new.iter().map(|neighbor| Neighbor { row: first + neighbor.row, ..neighbor }),
            )
        };
        self.merge(found.iter().map(renumbered).collect(), index.len())
    }

    /// Searches the next `rows` rows, which are elsewhere in memory, as those of an array are. It has
    /// `copy` make blocks of them, in a size that suits the number of queries, so that they are never all
    /// copied at once. After an error, [`rows`](Self::rows) tells how many have been searched.
    ///
    /// ```
    /// # use knn_index::{Euclidean, Points, Search, blocks::BlockSearch};
    /// let values = [0.0, 9.0, 3.0, 20.0];
    /// let mut search = BlockSearch::new(&Points::new(vec![4.0], 1)?, Euclidean, Search::nearest(2))?;
    /// search.add_from(4, &|rows| Ok((&Points::from_slice(&values[rows], 1)?).into()))?;
    /// assert_eq!(search.finish().rows(), [2, 0]);
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    pub fn add_from(&mut self, rows: usize, copy: &CopyRows<T>) -> Result<(), Error> {
        let (queries, width, first) = (self.queries.len(), self.space.dimension(), self.rows);
        let add_all = |search: &mut Self, part: Range<usize>, values: usize| {
            part.clone().step_by(values.div_ceil(width)).try_for_each(|start| {
                let block = copy(start..part.end.min(start + values.div_ceil(width)));
                search.add(block.map_err(|error| Error::from(error).counted_from(first + start))?)
            })
        };
        if queries > FEW_QUERIES {
            return add_all(
                self,
                0..rows,
                queries.saturating_mul(VALUES_PER_QUERY).min(MOST_VALUES),
            );
        }
        let len = rows.div_ceil(parallel::threads()).max(parallel::chunk_len(width));
        let parts = parallel::try_map(rows.div_ceil(len), len * width, &|part| {
            let mut own =
                Self { best: vec![Vec::new(); queries], rows: first + part * len, ..self.clone() };
            add_all(
                &mut own,
                part * len..rows.min((part + 1) * len),
                CACHED_BYTES / size_of::<T>(),
            )?;
            Ok::<_, Error>((own.best, own.rows - first - part * len))
        })?;
        parts.into_iter().try_for_each(|(best, rows)| self.merge(best, rows))
    }

    /// Takes in each query's answer from the next `rows` rows.
    fn merge(&mut self, found: Vec<Vec<Neighbor<T>>>, rows: usize) -> Result<(), Error> {
        let k = self.search.k().unwrap_or(usize::MAX);
        let lengths = self.best.iter().zip(&found).map(|(best, new)| k.min(best.len() + new.len()));
        let neighbors = lengths.sum::<usize>() as u64;
        if neighbors > MAX_NEIGHBORS as u64 {
            return Err(Error::ResultTooLarge { neighbors });
        }
        for (best, new) in self.best.iter_mut().zip(found).filter(|(_, new)| !new.is_empty()) {
            best.extend(new);
            // The sort merges the two runs. It is stable, so the lower row still wins a tie.
            best.sort_by_key(|neighbor| neighbor.distance.sort_key());
            best.truncate(k);
        }
        self.rows += rows;
        Ok(())
    }

    /// For each query, the distance of its k-th row so far, which lets a block rule out most of its own
    /// rows from the start. The list is empty until some query has k rows.
    fn radii(&self) -> Vec<T> {
        let Some(last) = self.search.k().and_then(|k| k.checked_sub(1)) else { return Vec::new() };
        if self.best.iter().all(|best| best.len() <= last) {
            return Vec::new();
        }
        let radius = |(query, best): (usize, &Vec<Neighbor<T>>)| match best.get(last) {
            Some(kth) => {
                let mut distance = [kth.distance];
                self.space.to_true_distances(&mut distance);
                distance[0]
            }
            None => self.search.radius_of(query).unwrap_or(T::INFINITY),
        };
        self.best.iter().enumerate().map(radius).collect()
    }

    /// The number of rows that have been searched.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each query's neighbours among all the rows.
    pub fn finish(self) -> Neighbors<T> {
        let mut all = Neighbors::default();
        self.best.into_iter().for_each(|best| all.push(best));
        self.space.to_true_distances(&mut all.distances);
        all
    }
}
