//! Measures indexes side by side, on one set of points and queries.
//!
//! ```
//! use knn_index::compare::Comparison;
//! use knn_index::{Euclidean, IndexKind, Points, Search};
//!
//! let points = Points::new((0..500).map(f64::from).collect(), 1)?;
//! let comparison = Comparison::new(&points, None, Euclidean, Search::nearest(3))?;
//! let tree = comparison.measure(&|points, metric| IndexKind::VpTree.build(points, metric))?;
//! assert!(tree.matches_scan && tree.work.unwrap().distances < 100.0);
//! # Ok::<(), knn_index::Error>(())
//! ```

use std::sync::Arc;
use std::time::{Duration, Instant};

use knn_metric::{Float, Metric, Points, SharedMetric};

use crate::error::Error;
use crate::linear::LinearScan;
use crate::search::{Index, Neighbors, Search};

/// Builds an index. It may refuse a metric with [`Error::Unsupported`].
pub type Build<'a, T> =
    dyn Fn(&Points<T>, SharedMetric<T>) -> Result<Box<dyn Index<T>>, Error> + 'a;

/// The most rows that are set aside as queries.
const SET_ASIDE: usize = 1000;
/// The most queries that are counted, one at a time.
const COUNTED: usize = 100;
/// A timing is the fastest of this many runs, or of as many as start within `PATIENCE`.
const RUNS: usize = 5;
const PATIENCE: Duration = Duration::from_millis(200);

/// Points, queries and the linear scan's answers.
#[derive(Debug)]
pub struct Comparison<'f, T: Float> {
    points: Points<T>,
    queries: Points<T>,
    metric: SharedMetric<T>,
    search: Search<'f, T>,
    expected: Neighbors<T>,
}

/// How one index did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// Its [`Index::name`].
    pub name: &'static str,
    /// The time to build it.
    pub build: Duration,
    /// The time to answer all the queries as one batch.
    pub search: Duration,
    /// Its [`Index::memory`].
    pub memory: usize,
    /// The work for a query, unless there were none.
    pub work: Option<Work>,
    /// Whether it gave the scan's rows and distances for every query.
    pub matches_scan: bool,
}

/// The mean of some queries' [`Counts`](crate::structure::Counts).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the fields are those of `Counts`")]
pub struct Work {
    pub distances: f64,
    pub nodes: f64,
    pub discarded: f64,
}

impl Work {
    /// The mean work for a search of each of `queries`, if there are any.
    pub fn of<T: Float>(
        index: &dyn Index<T>,
        queries: &Points<T>,
        search: Search<T>,
    ) -> Result<Option<Self>, Error> {
        let mut sums = [0; 3];
        for query in queries.rows() {
            let counts = index.profile(query, search)?;
            sums = [sums[0] + counts.distances, sums[1] + counts.nodes, sums[2] + counts.discarded];
        }
        let [distances, nodes, discarded] = sums.map(|sum| sum as f64 / queries.len() as f64);
        Ok((!queries.is_empty()).then_some(Self { distances, nodes, discarded }))
    }
}

/// Why a [`Comparison`] cannot start.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refused {
    /// The points were refused.
    #[error(transparent)]
    Points(Error),
    /// The queries or the search were refused.
    #[error(transparent)]
    Queries(Error),
}

impl From<Refused> for Error {
    fn from((Refused::Points(error) | Refused::Queries(error)): Refused) -> Self {
        error
    }
}

impl<'f, T: Float> Comparison<'f, T> {
    /// Has the scan answer `queries`. Without any, every tenth row is taken out of the points to be
    /// one, or 1,000 evenly spaced rows if that is fewer.
    pub fn new(
        points: &Points<T>,
        queries: Option<&Points<T>>,
        metric: impl Metric<T>,
        search: Search<'f, T>,
    ) -> Result<Self, Refused> {
        let metric: SharedMetric<T> = Arc::new(metric);
        let scan = |points| LinearScan::build(points, metric.clone()).map_err(Refused::Points);
        let (points, queries) = match queries {
            Some(queries) => (points.clone(), queries.clone()),
            // All rows are checked first, so that an error has the caller's row number.
            None => scan(points).and_then(|_| set_aside(points).map_err(Refused::Points))?,
        };
        let expected = scan(&points)?.search_batch(&queries, search).map_err(Refused::Queries)?;
        Ok(Self { points, queries, metric, search, expected })
    }

    /// The points that each index is built on.
    pub fn points(&self) -> &Points<T> {
        &self.points
    }

    /// The queries.
    pub fn queries(&self) -> &Points<T> {
        &self.queries
    }

    /// Builds an index and searches it, on the current rayon pool. Times are the fastest of up to
    /// five runs, and counts the mean over up to 100 evenly spaced queries.
    pub fn measure(&self, build: &Build<T>) -> Result<Measured, Error> {
        let (index, build) = time(|| build(&self.points, self.metric.clone()))?;
        let (found, search) = time(|| index.search_batch(&self.queries, self.search))?;
        let step = self.queries.len().div_ceil(COUNTED).max(1);
        let counted =
            self.queries.select(&Vec::from_iter((0..self.queries.len()).step_by(step)))?;
        let work = Work::of(&*index, &counted, self.search)?;
        let (name, memory, matches_scan) = (index.name(), index.memory(), found == self.expected);
        Ok(Measured { name, build, search, memory, work, matches_scan })
    }
}

fn set_aside<T: Float>(points: &Points<T>) -> Result<(Points<T>, Points<T>), Error> {
    let (rows, count) = (points.len(), points.len().div_ceil(10).min(SET_ASIDE));
    let aside: Vec<_> =
        (0..count).map(|query| query * (rows / count) + query * (rows % count) / count).collect();
    let kept: Vec<_> = (0..rows).filter(|row| aside.binary_search(row).is_err()).collect();
    Ok((points.select(&kept)?, points.select(&aside)?))
}

fn time<R>(work: impl Fn() -> Result<R, Error>) -> Result<(R, Duration), Error> {
    let (first, mut fastest, mut runs) = (Instant::now(), Duration::MAX, 0);
    loop {
        let start = Instant::now();
        let result = work()?;
        (fastest, runs) = (fastest.min(start.elapsed()), runs + 1);
        if runs == RUNS || first.elapsed() > PATIENCE {
            return Ok((result, fastest));
        }
    }
}
