//! The property suite that every index passes, for use on an index of your own.
//!
//! ```
//! use knn_index::{KdTree, conformance::Suite};
//!
//! Suite::new(5).check::<f32>(&|points, metric| Ok(Box::new(KdTree::build(points, metric)?)));
//! ```
//!
//! The cases are the same on every run. The environment variables `PROPTEST_CASES` and
//! `PROPTEST_RNG_SEED` ask for more or for others.

mod data;
mod metrics;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use self::data::Data;
use self::metrics::MetricChoice;
use crate::{Error, Float, Index, LinearScan, Neighbor, Neighbors, Points, Search, SharedMetric};

/// Builds the index under test. It may refuse a metric with [`Error::Unsupported`].
pub type Build<'a, T> =
    dyn Fn(&Points<T>, SharedMetric<T>) -> Result<Box<dyn Index<T>>, Error> + 'a;

/// Compares an index with the linear scan, bit for bit, on generated data.
#[derive(Clone, Debug)]
pub struct Suite {
    config: Config,
}

impl Suite {
    /// A suite of this many cases, each with its own points, metric and searches.
    pub fn new(cases: u32) -> Self {
        let mut config = Config { failure_persistence: None, ..Config::default() };
        if std::env::var_os("PROPTEST_CASES").is_none() {
            config.cases = cases;
        }
        if config.rng_seed == RngSeed::Random {
            config.rng_seed = RngSeed::Fixed(0);
        }
        Self { config }
    }

    /// Runs the suite.
    ///
    /// # Panics
    ///
    /// With the smallest failing case that it finds, or if the index refused every metric.
    pub fn check<T: Float>(&self, build: &Build<T>) {
        let k = prop_oneof![Just(1_usize), 0..20_usize, 0..140_usize, 0..3000_usize];
        let cases = (Data::strategy(), MetricChoice::strategy(), k);
        let served = std::cell::Cell::new(false);
        let outcome = TestRunner::new(self.config.clone()).run(&cases, |(data, metric, k)| {
            let (points, queries) = data.generate::<T>();
            let metric = metric.generate(points.dimension());
            match (build(&points, metric.clone()), LinearScan::build(&points, metric)) {
                (Err(Error::Unsupported { .. }), _) => Ok(()),
                (Ok(index), Ok(scan)) => {
                    served.set(true);
                    compare(&*index, &scan, &queries, k)
                }
                (index, scan) => {
                    prop_assert_eq!(index.err(), scan.err());
                    Ok(())
                }
            }
        });
        if let Err(failure) = outcome {
            panic!("the index differs from the linear scan: {failure}");
        }
        assert!(served.get(), "the index served no case");
    }
}

fn compare<T: Float>(
    index: &dyn Index<T>,
    scan: &LinearScan<T>,
    queries: &Points<T>,
    k: usize,
) -> TestCaseResult {
    prop_assert_eq!(index.len(), scan.len());
    // A radius that a search returned has a row exactly on its edge.
    let edge = queries.rows().next().and_then(|query| scan.nearest(query, k).ok()?.pop());
    let radius = edge.map_or(T::ZERO, |neighbor| neighbor.distance);
    let own = scan.len() / 3..scan.len().min(scan.len() / 3 + 20);
    for search in [Search::nearest(k), Search::within(radius)] {
        let expected = lists(scan.search_batch(queries, search));
        prop_assert_eq!(&lists(index.search_batch(queries, search)), &expected, "{:?}", search);
        for query in queries.rows().take(4) {
            let (found, expected) = (index.search(query, search), scan.search(query, search));
            prop_assert_eq!(found.map(bits), expected.map(bits), "{:?} of {:?}", search, query);
        }
        let expected = lists(scan.search_rows(own.clone(), search));
        let found = lists(index.search_rows(own.clone(), search));
        prop_assert_eq!(found, expected, "{:?} of rows {:?}", search, own);
    }
    Ok(())
}

type Bits = Vec<(usize, u64)>;

fn bits<T: Float>(neighbors: impl IntoIterator<Item = Neighbor<T>>) -> Bits {
    neighbors.into_iter().map(|neighbor| (neighbor.row, neighbor.distance.bits())).collect()
}

fn lists<T: Float>(batch: Result<Neighbors<T>, Error>) -> Result<Vec<Bits>, Error> {
    Ok(batch?.iter().map(|list| bits(list.iter())).collect())
}
