//! Shrinks a failing case, and writes it out as Rust.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use knn_metric::{BuiltinMetric, Float, Points, SharedMetric};

use super::difference::{List, list};
use super::{Build, Suite};
use crate::linear::LinearScan;
use crate::search::{Index, Search};

/// Shrinking stops after this long, since a fault that needs many rows makes every attempt slow.
const PATIENCE: Duration = Duration::from_secs(30);

/// Everything that the suite's checks depend on.
#[derive(Clone)]
pub(super) struct Case<T: Float> {
    pub points: Points<T>,
    pub queries: Points<T>,
    pub metric: SharedMetric<T>,
    pub k: usize,
}

impl Suite {
    /// Why the case fails, if it does.
    pub(super) fn fault<T: Float>(&self, build: &Build<T>, case: &Case<T>) -> Option<String> {
        match catch_unwind(AssertUnwindSafe(|| self.run(build, case))) {
            Ok(outcome) => {
                outcome.err().map(|error| error.to_string().replace("Case failed: ", ""))
            }
            Err(_) => Some("the index panics".into()),
        }
    }

    /// Panics with the smallest form of a case that has this `fault`. `other_metric` is the Rust for
    /// its metric, in case that has no name to parse.
    pub(super) fn fail<T: Float>(
        &self,
        build: &Build<T>,
        case: Case<T>,
        fault: String,
        other_metric: &str,
    ) -> ! {
        // A case with no queries failed in a search of its own rows, which can serve as queries.
        let own_rows = Case { queries: case.points.clone(), ..case.clone() };
        let takes_own_rows = case.queries.is_empty() && own_rows.plain_search(build).is_some();
        let case = if takes_own_rows { own_rows } else { case };
        // A wrong answer to a plain search is the easiest fault to read, so shrinking keeps one.
        let is_plain = case.plain_search(build).is_some();
        let case = case.shrink(&|case| {
            (!is_plain || case.plain_search(build).is_some()) && self.fault(build, case).is_some()
        });
        let fault = self.fault(build, &case).unwrap_or(fault);
        let is_parsed = |metric: &&BuiltinMetric| {
            metric.to_string().parse::<BuiltinMetric>().is_ok_and(|parsed| parsed == **metric)
        };
        let metric = match case.metric.as_builtin().filter(is_parsed) {
            Some(metric) => format!("\"{metric}\".parse::<knn_index::BuiltinMetric>().unwrap()"),
            None => other_metric.into(),
        };
        let check = case.plain_search(build).unwrap_or_else(|| {
            let every_metric = if self.serves_all { ".every_metric()" } else { "" };
            format!(
                "let queries = {};\n    // {}\n    \
                 let suite = knn_index::conformance::Suite::new(1){every_metric};\n    \
                 suite.check_case(&build, &points, &queries, metric, {});",
                points_in_rust(&case.queries),
                fault.trim_end().replace('\n', "\n    // "),
                case.k,
            )
        });
        panic!(
            "the index differs from the linear scan: {fault}\n\n\
             Paste this into a test, where `build` builds your index:\n\n\
             {{\n    let points = {};\n    let metric = std::sync::Arc::new({metric});\n    {check}\n}}\n",
            points_in_rust(&case.points),
        )
    }
}

impl<T: Float> Case<T> {
    /// Lowers k and drops queries and rows, for as long as the case still `fails`.
    fn shrink(mut self, fails: &dyn Fn(&Self) -> bool) -> Self {
        let start = Instant::now();
        let fails = |case: &Self| start.elapsed() < PATIENCE && fails(case);
        let size = |case: &Self| case.points.len() + case.queries.len() + case.k;
        loop {
            let before = size(&self);
            let with_queries =
                |queries: &Points<T>| Self { queries: queries.clone(), ..self.clone() };
            self.queries = fewest(&self.queries, &|queries| fails(&with_queries(queries)));
            let mut lower = [1, 2, self.k / 2, self.k.saturating_sub(1)].into_iter();
            let lower = lower.find(|&k| 0 < k && k < self.k && fails(&Self { k, ..self.clone() }));
            self.k = lower.unwrap_or(self.k);
            let with_points = |points: &Points<T>| Self { points: points.clone(), ..self.clone() };
            self.points = fewest(&self.points, &|points| fails(&with_points(points)));
            if size(&self) == before {
                return self;
            }
        }
    }

    /// The Rust that asserts the scan's answer, if the index gets a plain search of one query wrong.
    fn plain_search(&self, build: &Build<T>) -> Option<String> {
        catch_unwind(AssertUnwindSafe(|| self.wrong_answer(build))).ok()?
    }

    fn wrong_answer(&self, build: &Build<T>) -> Option<String> {
        let index = build(&self.points, self.metric.clone()).ok()?;
        let scan = LinearScan::build(&self.points, self.metric.clone()).ok()?;
        let scan: &dyn Index<T> = &scan;
        let k = self.k.max(1);
        let mut searches = self.queries.rows().flat_map(|query| {
            let last = scan.nearest(query, k).unwrap_or_default().pop();
            let radius = last.map_or(T::ZERO, |last| last.distance);
            [
                (query, Search::nearest(k), format!("nearest({k})")),
                (query, Search::within(radius), format!("within({})", literal(radius))),
            ]
        });
        searches.find_map(|(query, search, call)| {
            let found = list(Index::search(&*index, query, search).ok()?);
            let expected = list(scan.search(query, search).ok()?);
            (found != expected).then(|| {
                format!(
                    "let query = [{}];\n    \
                     let index = build(&points, metric).unwrap();\n    \
                     let found = knn_index::Index::search(&*index, &query, knn_index::Search::{call});\n    \
                     let found = Vec::from_iter(found.unwrap().iter().map(|it| (it.row, it.distance)));\n    \
                     // The index gave {}.\n    \
                     assert_eq!(found, {});",
                    literals(query),
                    answer_in_rust(&found),
                    answer_in_rust(&expected),
                )
            })
        })
    }
}

/// Drops ever shorter ranges of rows, wherever what is left still `fails`. One row always stays.
fn fewest<T: Float>(all: &Points<T>, fails: &dyn Fn(&Points<T>) -> bool) -> Points<T> {
    let start = Instant::now();
    let mut kept = all.clone();
    let mut length = all.len() / 2;
    while length > 0 {
        let mut first = 0;
        while first < kept.len() && start.elapsed() < PATIENCE {
            let others = Vec::from_iter((0..first).chain(first + length..kept.len()));
            match kept.select(&others) {
                Ok(fewer) if !fewer.is_empty() && fails(&fewer) => kept = fewer,
                _ => first += length,
            }
        }
        length /= 2;
    }
    kept
}

/// Floats print with the fewest digits that read back as the same bits.
fn literal<T: Float>(value: T) -> String {
    format!("{value:?}").replace("inf", &format!("{}::INFINITY", T::NAME))
}

fn literals<T: Float>(values: &[T]) -> String {
    Vec::from_iter(values.iter().copied().map(literal)).join(", ")
}

fn points_in_rust<T: Float>(points: &Points<T>) -> String {
    let rows = String::from_iter(points.rows().map(|row| format!("        {},\n", literals(row))));
    let dimension = points.dimension();
    format!("knn_index::Points::<{}>::new(vec![\n{rows}    ], {dimension}).unwrap()", T::NAME)
}

fn answer_in_rust<T: Float>(answer: &List<T>) -> String {
    let pairs = answer.iter().map(|it| format!("({}, {})", it.0.row, literal(it.0.distance)));
    format!("[{}]", Vec::from_iter(pairs).join(", "))
}
