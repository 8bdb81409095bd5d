use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use knn_data::Float;
use knn_data::lookup::Rows;
use knn_index::file;

use crate::files;
use crate::options::{Distance, Looking, Reading};
use crate::terminal::note;

#[derive(Args)]
#[command(after_help = "Examples:
  knn index words.npy --metric cosine --out words.knn
  knn search words.knn queries.npy --k 10
  knn index cities.csv --metric haversine --keep name --out cities.knn")]
pub struct Index {
    /// The rows to index: a table or an array, or - for standard input
    data: PathBuf,

    /// Where to save the index
    #[arg(long, short, value_name = "INDEX")]
    out: PathBuf,

    #[command(flatten)]
    looking: Looking,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,
}

impl Index {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check([&self.data], [&self.out])?;
        let rows = self.looking.rows(&self.data, &self.reading, &self.distance, None)?;
        rows.plan(None, &self.looking.keep)?;
        if rows.data().is_f32() { self.save::<f32>(rows) } else { self.save::<f64>(rows) }
    }

    fn save<T: Float>(&self, rows: Rows) -> anyhow::Result<()> {
        let lookup = self.looking.build::<T>(rows, &self.distance, usize::MAX)?;
        file::replace(&self.out, |out| lookup.save(out))
            .with_context(|| files::cannot(&self.out))?;
        let (path, index, metric) = (self.out.display(), lookup.index(), self.distance.metric());
        let (rows, name) = (index.len(), index.name());
        note(format_args!("saved {path}: {rows} rows, index {name}, metric {metric}"));
        Ok(())
    }
}
