use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use knn_data::lookup::Shards;
use knn_eval::BuiltinMetric;

use super::Reading;
use super::reading::announce_with;
use crate::terminal::usage;

/// Whether DATA is read whole, or in blocks.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Blocks {
    /// Go through DATA in blocks of N rows [default: 128 MiB, for a folder or a large array or Parquet file]
    #[arg(long, value_name = "N")]
    block_rows: Option<NonZeroUsize>,
}

impl Blocks {
    /// Opens DATA and says how it is read, if that is to be in blocks. `obstacle` names a part of the
    /// command that needs all the rows at once.
    pub fn open(
        &self,
        data: &Path,
        queries: Option<&Path>,
        obstacle: Option<&str>,
        reading: &Reading,
        metric: &BuiltinMetric,
    ) -> anyhow::Result<Option<Shards>> {
        let obstacle = obstacle
            .or(queries.is_none().then_some("a search without QUERIES"))
            .or(reading.text.is_some().then_some("--text"))
            .or(metric.learns().then_some("a metric that learns from the rows"));
        let options = reading.dialect.options();
        let is_required = data.is_dir() || self.block_rows.is_some();
        match (obstacle, queries) {
            (Some(obstacle), _) if is_required => {
                return Err(usage(format_args!(
                    "{obstacle} needs all of DATA at once, so it takes neither a folder nor --block-rows"
                )));
            }
            (None, Some(queries))
                if is_required || Shards::suit(data, queries, options.clone()) => {}
            _ => return Ok(None),
        }
        let shards = Shards::open(data, options, &reading.selection(), metric)?;
        announce_with(&shards, shards.warnings());
        Ok(Some(self.block_rows.into_iter().fold(shards, Shards::block_rows)))
    }
}
