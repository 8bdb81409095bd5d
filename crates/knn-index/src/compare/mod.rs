//! Measures indexes side by side, on one set of points and queries.
//!
//! ```
//! use knn_index::compare::Comparison;
//! use knn_index::{Euclidean, IndexKind, Points, Search};
//!
//! let points = Points::new((0..500).map(f64::from).collect(), 1)?;
//! let comparison = Comparison::new(&points, None, Euclidean, Search::nearest(3))?;
//! let tree = comparison.measure(&|points, metric| IndexKind::VpTree.build(points, metric))?;
//! assert!(tree.matches_scan && tree.work.unwrap().calls() < 100.0);
//! # Ok::<(), knn_index::Error>(())
//! ```
//!
//! A [`Sweep`] makes one [`Comparison`] for each size, of points that it draws from a [`Source`].
//! Its [`Results`] give the CSV that `knn compare` prints and plots.

mod intrinsic;
mod record;
mod results;
mod shape;
mod source;
mod sweep;
mod timing;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use knn_metric::{Float, Metric, Points, SharedMetric};

use self::timing::{median, time};
use crate::error::Error;
use crate::kind::IndexKind;
use crate::linear::LinearScan;
use crate::search::{Index, Neighbors, Search};
use crate::structure::Counts;

pub use self::record::{Record, Value};
pub use self::results::{Outcome, Results, Setting};
pub use self::{intrinsic::intrinsic_dimension, shape::Shape, source::Source, sweep::Sweep};

/// Builds an index. It may refuse a metric with [`Error::Unsupported`].
pub type Build<'a, T> =
    dyn Fn(&Points<T>, SharedMetric<T>) -> Result<Box<dyn Index<T>>, Error> + 'a;

/// The most queries that are counted and timed one at a time.
const COUNTED: usize = 100;

/// Points, queries and the linear scan's answers.
#[derive(Debug)]
pub struct Comparison<'f, T: Float> {
    points: Points<T>,
    queries: Points<T>,
    metric: SharedMetric<T>,
    search: Search<'f, T>,
    expected: Neighbors<T>,
    runs: Option<usize>,
}

/// How one index did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// Its [`Index::name`].
    pub name: &'static str,
    /// Whether [`IndexKind::Auto`] chose it.
    pub is_auto: bool,
    /// The median time to build it.
    pub build: Duration,
    /// How the runs of the build varied.
    pub build_spread: Spread,
    /// Its [`Index::build_calls`].
    pub build_calls: Option<u64>,
    /// The median time to answer all the queries as one batch.
    pub search: Duration,
    /// How the runs of the batch varied.
    pub search_spread: Spread,
    /// The median time to answer one query alone and for the first time, unless there were none.
    pub latency: Option<Duration>,
    /// Its [`Index::memory`].
    pub memory: usize,
    /// The work for a query, unless there were none.
    pub work: Option<Work>,
    /// Whether it gave the scan's rows and distances for every query.
    pub matches_scan: bool,
}

impl Measured {
    /// Its name in a report, which tells `Auto`'s choice from the same structure when asked for.
    pub fn label(&self) -> String {
        if self.is_auto { format!("auto: {}", self.name) } else { self.name.into() }
    }
}

/// The runs behind a median time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// Their number.
    pub runs: usize,
    /// From the fastest to the slowest.
    pub range: RangeInclusive<Duration>,
}

/// The mean of some queries' [`Counts`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the fields are those of `Counts`")]
#[non_exhaustive]
pub struct Work {
    pub distances: f64,
    pub nodes: f64,
    pub discarded: f64,
    pub other_calls: f64,
    pub codes: f64,
}

impl Work {
    /// The mean work for a search of each of `queries`, if there are any.
    pub fn of<T: Float>(
        index: &dyn Index<T>,
        queries: &Points<T>,
        search: Search<T>,
    ) -> Result<Option<Self>, Error> {
        search.check(queries.len(), index.space())?;
        Self::mean(index, one_by_one(queries, search))
    }

    fn mean<'a, T: Float>(
        index: &dyn Index<T>,
        searches: impl Iterator<Item = (&'a [T], Search<'a, T>)>,
    ) -> Result<Option<Self>, Error> {
        let all = searches.map(|(query, search)| index.profile(query, search));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let mean =
            |of: fn(&Counts) -> u64| all.iter().map(of).sum::<u64>() as f64 / all.len() as f64;
        Ok((!all.is_empty()).then(|| Self {
            distances: mean(|counts| counts.distances),
            nodes: mean(|counts| counts.nodes),
            discarded: mean(|counts| counts.discarded),
            other_calls: mean(|counts| counts.other_calls),
            codes: mean(|counts| counts.codes),
        }))
    }

    /// All calls of the metric: the distances of rows, and the other calls.
    pub fn calls(&self) -> f64 {
        self.distances + self.other_calls
    }
}

/// Each query with its own search, which differs from the others' if each has its own radius.
fn one_by_one<'a, T: Float>(
    queries: &'a Points<T>,
    search: Search<'a, T>,
) -> impl Iterator<Item = (&'a [T], Search<'a, T>)> {
    queries.rows().enumerate().map(move |(at, query)| (query, search.for_queries(at..at + 1)))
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
    /// one, or 1,000 evenly spaced rows if that is fewer. [`Search::within_each`] needs a radius for each query.
    pub fn new(
        points: &Points<T>,
        queries: Option<&Points<T>>,
        metric: impl Metric<T>,
        search: Search<'f, T>,
    ) -> Result<Self, Refused> {
        let metric: SharedMetric<T> = Arc::new(metric);
        let (points, queries) = source::checked(points, queries, metric.clone())?;
        let scan = LinearScan::build(&points, metric.clone()).map_err(Refused::Points)?;
        let expected = scan.search_batch(&queries, search).map_err(Refused::Queries)?;
        Ok(Self { points, queries, metric, search, expected, runs: None })
    }

    /// The same comparison with this many runs for each time. Otherwise there are five, or as many as
    /// start within a second.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs: Some(runs), ..self }
    }

    /// The points that each index is built on.
    pub fn points(&self) -> &Points<T> {
        &self.points
    }

    /// The queries.
    pub fn queries(&self) -> &Points<T> {
        &self.queries
    }

    /// Builds an index and searches it, on the current rayon pool. The latency and the counts are
    /// those of up to 100 evenly spaced queries.
    pub fn measure(&self, build: &Build<T>) -> Result<Measured, Error> {
        let (index, build, build_spread) =
            time(self.runs, || build(&self.points, self.metric.clone()))?;
        let step = self.queries.len().div_ceil(COUNTED).max(1);
        let counted = || one_by_one(&self.queries, self.search).step_by(step);
        // These come before the batch, which would leave their rows in the caches and their paths in
        // the branch predictor.
        let (mut latencies, mut neighbors) = (Vec::new(), Vec::new());
        for (query, search) in counted() {
            let start = Instant::now();
            index.search_into(query, search, &mut neighbors)?;
            latencies.push(start.elapsed());
        }
        let (found, search, search_spread) =
            time(self.runs, || index.search_batch(&self.queries, self.search))?;
        Ok(Measured {
            name: index.name(),
            is_auto: false,
            build,
            build_spread,
            build_calls: index.build_calls(),
            search,
            search_spread,
            latency: median(&mut latencies),
            work: Work::mean(&*index, counted())?,
            memory: index.memory(),
            matches_scan: found == self.expected,
        })
    }

    /// Measures a built-in index, with this leaf size if one is given and the index
    /// [takes one](IndexKind::takes_leaf_size).
    pub fn measure_kind(
        &self,
        kind: IndexKind,
        leaf_size: Option<usize>,
    ) -> Result<Measured, Error> {
        let measured = self.measure(&|points, metric| match leaf_size {
            Some(leaf_size) => kind.build_with_leaf_size(points, metric, leaf_size),
            None => kind.build(points, metric),
        })?;
        // `Auto` also builds trees of samples, whose calls are not counted.
        let is_auto = kind == IndexKind::Auto;
        Ok(Measured { is_auto, build_calls: measured.build_calls.filter(|_| !is_auto), ..measured })
    }
}
