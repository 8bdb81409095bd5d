use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use knn_data::Dataset;
use knn_index::compare::{Comparison, Measured, Refused};
use knn_index::{Error, Float, IndexKind, Search};
use serde_json::{Map, Value, json};

use crate::files;
use crate::options::values::radius;
use crate::options::{Distance, Reading};
use crate::progress::Progress;
use crate::terminal::{note, print, print_json, table};

#[derive(Args)]
#[command(after_help = "Examples:
  knn compare points.npy
  knn compare words.npy queries.npy --metric cosine --k 100 --csv")]
#[command(mut_arg("index", |index| index.help("Measure only this structure [default: all]")))]
pub struct Compare {
    /// The rows to index: a table or an array, or - for standard input
    data: PathBuf,

    /// The rows to find neighbours for [default: a tenth of DATA, up to 1,000 rows, set aside]
    queries: Option<PathBuf>,

    /// Find the N nearest rows
    #[arg(long, short, value_name = "N", default_value = "5")]
    k: NonZeroUsize,

    /// In place of k, find the rows at most R away
    #[arg(long, value_name = "R", conflicts_with = "k", value_parser = radius)]
    #[arg(allow_negative_numbers = true)]
    radius: Option<f64>,

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,
}

/// Each column's name in CSV and JSON, its heading, and its decimals in the table.
const COLUMNS: [(&str, &str, usize); 8] = [
    ("index", "Index", 0),
    ("build_ms", "Build, ms", 2),
    ("query_us", "Query, µs", 2),
    ("memory_bytes", "Bytes", 0),
    ("distances", "Distances", 1),
    ("nodes", "Nodes", 1),
    ("discarded", "Discarded", 1),
    ("matches_scan", "Matches the scan", 0),
];

type Row = [Value; COLUMNS.len()];

impl Compare {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check(self.queries.iter().chain([&self.data]), [])?;
        let data = self.reading.numbers(&self.data)?.for_metric(&self.distance.metric());
        if data.is_f32() { self.compare::<f32>(data) } else { self.compare::<f64>(data) }
    }

    fn compare<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let dialect = &self.reading.dialect;
        let read = |path: &PathBuf| dialect.queries(path, data.schema(), &[])?.into_points::<T>();
        let (queries, query_places) = self.queries.as_ref().map(read).transpose()?.unzip();
        let (points, places) = data.into_points::<T>()?;
        let within = |radius| Search::within(T::from_f64(radius));
        let search = self.radius.map_or(Search::nearest(self.k.get()), within);
        let comparison = Comparison::new(&points, queries.as_ref(), self.distance.metric(), search);
        let comparison = comparison.map_err(|refused| match refused {
            Refused::Points(error) => places.locate(error),
            Refused::Queries(error) => query_places.as_ref().unwrap_or(&places).locate(error),
        })?;
        let (indexed, asked) = (comparison.points().len(), comparison.queries().len());
        ensure!(asked > 0, "there are no queries to time");
        let threads = rayon::current_num_threads();
        note(format_args!("{indexed} rows, {asked} queries, {threads} threads"));

        let kinds = self.distance.index.as_ref().map_or(IndexKind::ALL, std::slice::from_ref);
        let (progress, mut rows, mut all_match) = (Progress::new("Comparing"), Vec::new(), true);
        for (done, &kind) in kinds.iter().enumerate() {
            progress.set(done as f64 / kinds.len() as f64);
            match comparison.measure(&|points, metric| kind.build(points, metric)) {
                Ok(measured) => {
                    all_match &= measured.matches_scan;
                    rows.push(row(kind, &measured, asked));
                }
                Err(error @ Error::Unsupported { .. }) if kinds.len() > 1 => note(error),
                Err(error) => Err(places.locate(error))?,
            }
        }
        drop(progress);
        self.print(&rows, indexed, asked)?;
        ensure!(all_match, "an index differs from the linear scan, which is a bug");
        Ok(())
    }

    fn print(&self, rows: &[Row], indexed: usize, asked: usize) -> anyhow::Result<()> {
        if self.json {
            let names = COLUMNS.map(|column| column.0.to_owned());
            let object = |row: &Row| Map::from_iter(names.iter().cloned().zip(row.clone()));
            let (metric, indexes) =
                (self.distance.metric(), Vec::from_iter(rows.iter().map(object)));
            let metric = metric.to_string();
            return print_json(
                &json!({"rows": indexed, "queries": asked, "metric": metric, "indexes": indexes}),
            );
        }
        let cell = |value: &Value, decimals: usize| match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            _ if self.csv => value.to_string(),
            Value::Bool(matches) => if *matches { "yes" } else { "NO" }.into(),
            number => format!("{:.decimals$}", number.as_f64().unwrap_or_default()),
        };
        let mut lines =
            vec![COLUMNS.map(|(name, title, _)| if self.csv { name } else { title }.into())];
        lines
            .extend(rows.iter().map(|row| std::array::from_fn(|at| cell(&row[at], COLUMNS[at].2))));
        if self.csv {
            print(Vec::from_iter(lines.iter().map(|line| line.join(","))).join("\n"))
        } else {
            print(table(&lines))
        }
    }
}

fn row(kind: IndexKind, measured: &Measured, queries: usize) -> Row {
    let Measured { name, build, search, memory, work, matches_scan, .. } = measured;
    [
        json!(if kind == IndexKind::Auto { format!("auto: {name}") } else { kind.to_string() }),
        json!(build.as_nanos() as f64 / 1e6),
        json!(search.as_nanos() as f64 / (queries as f64 * 1e3)),
        json!(memory),
        json!(work.map(|work| work.distances)),
        json!(work.map(|work| work.nodes)),
        json!(work.map(|work| work.discarded)),
        json!(matches_scan),
    ]
}
