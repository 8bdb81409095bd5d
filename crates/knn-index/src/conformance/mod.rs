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
mod failure;
mod metrics;
mod single;
mod sparse;
mod spatial;

use knn_metric::{Float, Points, SharedMetric};
use proptest::prelude::*;
use proptest::test_runner::{
    Config, RngSeed, TestCaseError, TestCaseResult, TestError, TestRunner,
};

use self::data::Data;
use self::difference::{list, lists, same_list, same_lists};
use self::failure::Case;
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
    /// With the smallest failing case that it finds, as Rust to paste into a test. It also panics if
    /// the index refused every metric.
    pub fn check<T: Float>(&self, build: &Build<T>) {
        let k = prop_oneof![Just(1_usize), 0..20_usize, 0..140_usize, 0..3000_usize];
        let cases = (Data::strategy(self.large), MetricChoice::strategy(), k);
        let served = std::cell::Cell::new(false);
        let generate = |(data, metric, k): (Data, MetricChoice, usize)| {
            let (points, queries) = data.cut(metric.cost()).generate::<T>();
            let (points, queries) = (metric.adapt(points), metric.adapt(queries));
            Case { metric: metric.generate(points.dimension()), points, queries, k }
        };
        let outcome = TestRunner::new(self.config.clone()).run(&cases, |choice| {
            served.set(self.run(build, &generate(choice))? || served.get());
            Ok(())
        });
        match outcome {
            Ok(()) => assert!(served.get(), "the index served no case"),
            Err(TestError::Fail(fault, choice)) => {
                let name = format!("{:?}", choice.1);
                let metric =
                    format!("knn_index::conformance::metric({name:?}, points.dimension())");
                self.fail(build, generate(choice), fault.to_string(), &metric)
            }
            Err(abort) => panic!("the suite could not run: {abort}"),
        }
    }

    /// Runs all the suite's checks on one case of your own, with searches that follow from `k`.
    ///
    /// # Panics
    ///
    /// As [`check`](Self::check) does.
    pub fn check_case<T: Float>(
        &self,
        build: &Build<T>,
        points: &Points<T>,
        queries: &Points<T>,
        metric: SharedMetric<T>,
        k: usize,
    ) {
        let name = format!("{metric:?}");
        let case = Case { points: points.clone(), queries: queries.clone(), metric, k };
        match self.fault(build, &case) {
            Some(fault) => self.fail(build, case, fault, &name),
            None => assert!(build(points, case.metric).is_ok(), "the index refused the case"),
        }
    }

    /// Checks one case, and tells whether the index served it.
    fn run<T: Float>(&self, build: &Build<T>, case: &Case<T>) -> Result<bool, TestCaseError> {
        let Case { points, queries, metric, k } = case;
        match (build(points, metric.clone()), LinearScan::build(points, metric.clone())) {
            (Err(Error::Unsupported { .. }), _) if !self.serves_all => Ok(false),
            (Ok(index), Ok(scan)) => {
                #[cfg(feature = "serde")]
                round_trip(&*index, queries, *k)?;
                compare(&*index, &scan, queries, *k).map(|()| true)
            }
            (index, scan) => {
                prop_assert_eq!(index.err(), scan.err());
                Ok(false)
            }
        }
    }
}

/// One of the suite's metrics that no text parses to, by the name that a failure prints for it.
///
/// # Panics
///
/// If no failure prints that name.
pub fn metric<T: Float>(name: &str, dimension: usize) -> SharedMetric<T> {
    use MetricChoice::{Clamped, Correlated, Periodic, Shaky, Weighted};
    let with_p = [1.0, 2.0, 3.0, f64::INFINITY].map(|p| [Weighted(p), Clamped(p), Periodic(p)]);
    let mut choices = with_p.into_iter().flatten().chain([Correlated, Shaky]);
    let choice = choices.find(|choice| format!("{choice:?}") == name);
    choice.expect("the suite has a metric of this name").generate(dimension)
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
