use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use knn_data::lookup::{self, Answers};
use knn_data::read::shards;
use knn_data::{Queries, Schema};
use knn_index::BuiltinMetric;
use serde_json::json;

use crate::files;
use crate::options::values::named;
use crate::options::{Blocks, Reading};
use crate::progress::Progress;
use crate::terminal::{note, print, print_json, usage};

#[derive(Args)]
#[command(mut_args = Reading::hide_text)]
#[command(after_help = "Examples:
  knn recall base.fbin queries.fbin found.ibin --k 10
  knn recall shards/ queries.npy found.npy --k 100 --metric inner-product --json")]
pub struct Recall {
    /// The rows that were searched: a table, an array, or a folder of shards
    data: PathBuf,

    /// The rows that were searched for
    queries: PathBuf,

    /// A row for each query, with the numbers from 0 of the rows that were found, or -1 for none
    found: PathBuf,

    /// Compare the first N columns of FOUND with the N nearest rows
    #[arg(long, short, value_name = "N")]
    k: NonZeroUsize,

    /// How far apart two rows are
    #[arg(long, default_value_t, value_parser = named::<BuiltinMetric>(BuiltinMetric::NAMES))]
    metric: BuiltinMetric,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    blocks: Blocks,
}

impl Recall {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check(shards(&self.data)?.iter().chain([&self.queries, &self.found]), [])?;
        if self.reading.text.is_some() || self.metric.learns() {
            return Err(usage(
                "recall takes neither --text nor a metric that learns from the rows",
            ));
        }
        let found = self.reading.dialect.table(&self.found)?;
        found.skipped().into_iter().for_each(note);
        let recall = self.measure(&Answers::new(found, self.k)?)?;

        let lookup::Recall { queries, wanted, right, .. } = recall;
        let (k, metric, recall) = (self.k, self.metric.to_string(), recall.fraction());
        if self.json {
            return print_json(&json!({
                "recall": recall,
                "k": k,
                "metric": metric,
                "queries": queries,
                "right": right,
                "wanted": wanted,
            }));
        }
        print(format_args!(
            "recall@{k} {recall:.4} ({right} of {wanted} neighbours, metric {metric})"
        ))
    }

    fn measure(&self, answers: &Answers) -> anyhow::Result<lookup::Recall> {
        let Self { data, reading, metric, .. } = self;
        if let Some(shards) = self.blocks.open(data, Some(&self.queries), None, reading, metric)? {
            let queries = self.open_queries(shards.schema())?;
            let progress = Progress::new("Searching");
            let report = &|done| progress.set(done);
            return Ok(match shards.is_f32() {
                true => shards.recall::<f32>(queries, answers, report)?,
                false => shards.recall::<f64>(queries, answers, report)?,
            });
        }
        let rows = reading.rows(data, &reading.selection(), &[], metric)?;
        let queries = self.open_queries(rows.data().schema())?;
        Ok(match rows.data().is_f32() {
            true => rows.recall::<f32>(queries, answers, metric)?,
            false => rows.recall::<f64>(queries, answers, metric)?,
        })
    }

    fn open_queries(&self, schema: &Schema) -> Result<Queries, knn_data::Error> {
        self.reading.dialect.queries(&self.queries, schema, &[], Some(&self.metric))
    }
}
