//! What a sweep found, and its CSV.

use std::fmt;
use std::time::Duration;

use super::{Measured, Record, Shape};
use crate::error::Error;

/// The measurements of a [`Sweep`](super::Sweep), and the conditions under which it took them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// Each index in each setting. Those of one setting are next to each other.
    pub outcomes: Vec<Outcome>,
    /// Why some indexes were left out.
    pub refusals: Vec<Error>,
    /// The metric's name.
    pub metric: String,
    /// The type of a coordinate.
    pub float: &'static str,
    /// The processor's name, which is empty until you fill it in.
    pub processor: String,
    /// The instruction set of the tuned indexes.
    pub instruction_set: &'static str,
    /// The number of threads.
    pub threads: usize,
    /// The seed of the rows.
    pub seed: u64,
}

/// How one index did in one setting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The data and the search.
    pub setting: Setting,
    /// The index's name, times and counts.
    pub measured: Measured,
}

/// The data and the search that all indexes get in one step of a sweep.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setting {
    /// The shape of the points, if they are synthetic.
    pub shape: Option<Shape>,
    /// The number of indexed rows.
    pub rows: usize,
    /// The number of columns.
    pub dimension: usize,
    /// The estimate of [`intrinsic_dimension`](super::intrinsic_dimension).
    pub intrinsic_dimension: Option<f64>,
    /// The number of queries.
    pub queries: usize,
    /// The number of neighbours, unless there is a radius.
    pub k: Option<usize>,
    /// The radius, unless there is a k.
    pub radius: Option<f64>,
    /// The leaf size, if the sweep has some and the index takes one.
    pub leaf_size: Option<usize>,
}

impl Results {
    /// A header and a line for each outcome, or nothing if there are none. A name that a spreadsheet
    /// would take for a formula gets an apostrophe in front.
    pub fn csv(&self) -> String {
        let records = self.records();
        let header = records.first().map(|first| first.line(|(name, _)| (*name).into()));
        let lines = records.iter().map(|record| record.line(|(_, value)| value.csv()));
        header.into_iter().chain(lines).collect()
    }

    /// The rows of the CSV, one for each outcome.
    pub fn records(&self) -> Vec<Record> {
        self.outcomes.iter().map(|outcome| self.record(outcome)).collect()
    }

    /// Programs read the columns by their position, so a new one goes at the end.
    fn record(&self, Outcome { setting, measured }: &Outcome) -> Record {
        let ms = |time: &Duration| time.as_nanos() as f64 / 1e6;
        let each = |time: &Duration| time.as_nanos() as f64 / (setting.queries as f64 * 1e3);
        let (work, build, search) =
            (measured.work, &measured.build_spread, &measured.search_spread);
        Record(vec![
            ("index", measured.label().into()),
            ("build_ms", ms(&measured.build).into()),
            ("query_us", each(&measured.search).into()),
            ("memory_bytes", measured.memory.into()),
            ("distances", work.map(|work| work.distances).into()),
            ("nodes", work.map(|work| work.nodes).into()),
            ("discarded", work.map(|work| work.discarded).into()),
            ("matches_scan", measured.matches_scan.into()),
            ("other_calls", work.map(|work| work.other_calls).into()),
            ("calls", work.map(|work| work.calls()).into()),
            ("codes", work.map(|work| work.codes).into()),
            ("build_calls", measured.build_calls.into()),
            ("latency_us", measured.latency.map(|time| time.as_nanos() as f64 / 1e3).into()),
            ("query_us_min", each(search.range.start()).into()),
            ("query_us_max", each(search.range.end()).into()),
            ("query_runs", search.runs.into()),
            ("build_ms_min", ms(build.range.start()).into()),
            ("build_ms_max", ms(build.range.end()).into()),
            ("build_runs", build.runs.into()),
            ("shape", setting.shape.map(|shape| shape.to_string()).into()),
            ("rows", setting.rows.into()),
            ("dimension", setting.dimension.into()),
            ("intrinsic_dimension", setting.intrinsic_dimension.into()),
            ("queries", setting.queries.into()),
            ("k", setting.k.into()),
            ("radius", setting.radius.into()),
            ("leaf_size", setting.leaf_size.into()),
            ("metric", self.metric.clone().into()),
            ("float", self.float.to_owned().into()),
            ("processor", self.processor.clone().into()),
            ("instruction_set", self.instruction_set.to_owned().into()),
            ("threads", self.threads.into()),
            ("seed", self.seed.into()),
        ])
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.shape.map(|shape| shape.to_string()),
            Some(format!(
                "{} rows, {} queries, {} columns",
                self.rows, self.queries, self.dimension
            )),
            self.intrinsic_dimension.map(|it| format!("about {it:.1} intrinsic dimensions")),
            self.k.map(|k| format!("k = {k}")),
            self.radius.map(|radius| format!("radius {radius}")),
            self.leaf_size.map(|size| format!("leaves of {size}")),
        ];
        out.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
