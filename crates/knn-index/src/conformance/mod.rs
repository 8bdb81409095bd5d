//! The property suite that every index passes, for use on an index or a metric of your own.
//!
//! ```
//! use knn_index::{KdTree, conformance::Suite};
//!
//! Suite::new(5).check::<f32>(&|points, metric| Ok(Box::new(KdTree::build(points, metric)?)));
//! ```
//!
//! The module [`structure`](crate::structure) shows this for an index of your own. For a metric, there
//! are [`Suite::check_metric`] and [`Suite::check_rounding`], and for a distance between other things
//! than vectors, [`Suite::check_distance`].
//!
//! The cases are the same on every run. The environment variables `PROPTEST_CASES` and
//! `PROPTEST_RNG_SEED` ask for more or for others.

mod claims;
mod data;
mod difference;
mod metrics;
mod single;
mod sparse;
mod spatial;

use knn_metric::{Float, Points};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use self::data::Data;
use self::difference::{list, lists, same_list, same_lists};
use self::metrics::MetricChoice;
use crate::error::Error;
use crate::linear::LinearScan;
use crate::search::{Index, Search};

pub use crate::compare::Build;

/// Compares an index with the linear scan, bit for bit, on generated data: every metric and kind of
/// search, with and without a filter, and after saving and loading.
#[derive(Clone, Debug)]
pub struct Suite {
    config: Config,
    large: bool,
    serves_all: bool,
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
        Self { config, large: false, serves_all: false }
    }

    /// The same suite on a million values a case, for what an index does only with many or long rows.
    pub fn large(self) -> Self {
        Self { large: true, ..self }
    }

    /// The same suite, for an index that may refuse no metric.
    pub fn every_metric(self) -> Self {
        Self { serves_all: true, ..self }
    }

    /// Runs the suite.
    ///
    /// # Panics
    ///
    /// With the smallest failing case that it finds, or if the index refused every metric.
    pub fn check<T: Float>(&self, build: &Build<T>) {
        let k = prop_oneof![Just(1_usize), 0..20_usize, 0..140_usize, 0..3000_usize];
        let cases = (Data::strategy(self.large), MetricChoice::strategy(), k);
        let served = std::cell::Cell::new(false);
        let outcome = TestRunner::new(self.config.clone()).run(&cases, |(data, metric, k)| {
            let (points, queries) = data.cut(metric.cost()).generate::<T>();
            let (points, queries) = (metric.adapt(points), metric.adapt(queries));
            let metric = metric.generate(points.dimension());
            match (build(&points, metric.clone()), LinearScan::build(&points, metric)) {
                (Err(Error::Unsupported { .. }), _) if !self.serves_all => Ok(()),
                (Ok(index), Ok(scan)) => {
                    served.set(true);
                    #[cfg(feature = "serde")]
                    round_trip(&*index, &queries, k)?;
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
    scan: &dyn Index<T>,
    queries: &Points<T>,
    k: usize,
) -> TestCaseResult {
    prop_assert_eq!(index.len(), scan.len());
    // A radius that a search returned has a row exactly on its edge.
    let edge = queries.rows().find_map(|query| scan.nearest(query, k).unwrap_or_default().pop());
    let radius = edge.map_or(T::ZERO, |neighbor| neighbor.distance);
    let own = scan.len() / 3..scan.len().min(scan.len() / 3 + 8);
    // From every second row to none at all.
    let (every, rows) = ([2, 3, 17, 400][k % 4], scan.len());
    let allowed = |row: usize| row % every == rows % every;
    let (nearest, within) = (Search::nearest(k), Search::within(radius));
    let filtered = if rows.is_multiple_of(3) { within } else { nearest }.among(&allowed);
    spatial::compare(index, scan, queries, k, radius)?;
    for search in [nearest, within, filtered] {
        let expected = lists(scan.search_batch(queries, search));
        same_lists(
            &lists(index.search_batch(queries, search)),
            &expected,
            format_args!("{search:?}"),
        )?;
        for (query, expected) in queries.rows().zip(expected.iter().flatten()).take(4) {
            let found = list(index.search(query, search)?);
            same_list(&found, expected, format_args!("{search:?} of {query:?}"))?;
        }
        if let Some((query, found)) = queries.rows().zip(expected.iter().flatten()).next()
            && k > 0
        {
            let counts = index.profile(query, search)?;
            prop_assert_eq!(counts.distances + counts.discarded, rows as u64, "{:?}", counts);
            prop_assert!(counts.distances >= found.len() as u64, "{:?}", counts);
        }
        let expected = lists(scan.search_rows(own.clone(), search));
        let found = lists(index.search_rows(own.clone(), search));
        same_lists(&found, &expected, format_args!("{search:?} of rows {own:?}"))?;
    }
    queries.rows().take(2).try_for_each(|query| single::compare(index, scan, query, k))
}

/// What is built in comes back from a file with the same bits, and anything else is refused. So an
/// index of your own needs a name of its own.
#[cfg(feature = "serde")]
fn round_trip<T: Float>(index: &dyn Index<T>, queries: &Points<T>, k: usize) -> TestCaseResult {
    use crate::file;
    let (mut bytes, metric) = (Vec::new(), index.space().metric().as_builtin());
    let written = file::write(index, &mut bytes);
    if metric.is_none() || index.kind().is_none() {
        prop_assert!(matches!(written, Err(file::FileError::Unsaveable { .. })), "{:?}", written);
        return Ok(());
    }
    written?;
    let loaded = file::read::<T>(&bytes[..])?;
    prop_assert_eq!((loaded.name(), loaded.space().metric().as_builtin()), (index.name(), metric));
    let answers = |index: &dyn Index<T>| lists(index.search_batch(queries, Search::nearest(k)));
    same_lists(&answers(&*loaded), &answers(index), format_args!("a search after loading"))?;
    let mut again = Vec::new();
    file::write(&*loaded, &mut again)?;
    prop_assert!(again == bytes, "a loaded index saves other bytes");
    Ok(())
}
