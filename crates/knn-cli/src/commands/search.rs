use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use clap::{ArgGroup, Args};
use knn_data::{Dataset, Float, LabelSource, Wanted, WriteError, write_neighbors};

use crate::options::{Distance, Reading};
use crate::terminal::CANNOT_WRITE;

#[derive(Args)]
#[command(group = ArgGroup::new("wanted").required(true))]
#[command(after_help = "Examples:
  knn search points.npy --k 10
  knn search shops.csv homes.csv --features x,y --radius 500")]
pub struct Search {
    /// The rows to search: delimited text, .npy or .fvecs
    data: PathBuf,

    /// The rows to find neighbours for [default: every row of DATA, without itself]
    queries: Option<PathBuf>,

    /// Find the N nearest rows
    #[arg(long, short, value_name = "N", group = "wanted")]
    k: Option<NonZeroUsize>,

    /// Find the rows at most R away
    #[arg(long, value_name = "R", group = "wanted", value_parser = radius)]
    #[arg(allow_negative_numbers = true)]
    radius: Option<f64>,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,
}

impl Search {
    pub fn run(&self) -> anyhow::Result<()> {
        let data = self.reading.data(&self.data, LabelSource::None)?;
        if data.is_f32() { self.search::<f32>(data) } else { self.search::<f64>(data) }
    }

    fn search<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let read = |path: &PathBuf| self.reading.like(&data, path, None)?.into_points::<T>();
        let (queries, query_places) = self.queries.as_ref().map(read).transpose()?.unzip();
        let (points, places) = data.into_points::<T>()?;

        let Distance { metric, index } = &self.distance;
        let index =
            index.build_for(&points, metric.clone(), queries.as_ref().unwrap_or(&points).len());
        let index = index.map_err(|error| places.locate(error))?;
        drop(points);

        let wanted = self.k.map(|k| Wanted::Nearest(k.get())).or(self.radius.map(Wanted::Within));
        let wanted = wanted.context("give --k or --radius")?;
        match write_neighbors(&*index, queries.as_ref(), wanted, io::stdout()) {
            Ok(()) => Ok(()),
            Err(WriteError::Search(error)) => Err(query_places.unwrap_or(places).locate(error))?,
            Err(WriteError::Io(error)) => Err(error).context(CANNOT_WRITE),
        }
    }
}

fn radius(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&radius| radius >= 0.0).ok_or("expected a number, zero or more")
}
