use std::path::PathBuf;

use clap::Args;
use knn_data::{Dataset, Float};

use crate::options::{Distance, Reading};
use crate::terminal::note;
use crate::{files, saved};

#[derive(Args)]
#[command(after_help = "Examples:
  knn index words.npy --metric cosine --out words.knn
  knn search words.knn queries.npy --k 10")]
pub struct Index {
    /// The rows to index: a table or an array, or - for standard input
    data: PathBuf,

    /// Where to save the index
    #[arg(long, short, value_name = "INDEX")]
    out: PathBuf,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,
}

impl Index {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check([&self.data], [&self.out])?;
        let data = self.reading.numbers(&self.data)?.for_metric(&self.distance.metric());
        if data.is_f32() { self.save::<f32>(data) } else { self.save::<f64>(data) }
    }

    fn save<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let (schema, metric) = (data.schema().clone(), self.distance.metric());
        let (points, places) = data.into_points::<T>()?;
        let index = self.distance.index().build(&points, metric.clone());
        let index = index.map_err(|error| places.locate(error))?;
        drop(points);
        saved::save(&*index, &schema, &self.out)?;
        let (path, rows, name) = (self.out.display(), index.len(), index.name());
        note(format_args!("saved {path}: {rows} rows, index {name}, metric {metric}"));
        Ok(())
    }
}
