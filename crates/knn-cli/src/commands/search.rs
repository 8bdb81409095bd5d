use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use clap::{ArgGroup, Args};
use knn_data::{Dataset, Float, Index, Queries, Schema, write_named_neighbors};
use knn_index::file::{Reader, is_saved};

use crate::options::values::radius;
use crate::options::{Distance, Reading};
use crate::progress::Progress;
use crate::{files, saved, unwritten};

#[derive(Args)]
#[command(group = ArgGroup::new("wanted").required(true))]
#[command(after_help = "Examples:
  knn search points.npy --k 10
  knn search shops.csv homes.csv --features x,y --radius 500")]
pub struct Search {
    /// The rows to search: a table, an array or a saved index, or - for standard input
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
        files::check(self.queries.iter().chain([&self.data]), [])?;
        if is_saved(&self.data) {
            let (file, schema) = saved::open(&self.data, &self.distance, &self.reading)?;
            let load = if file.header().is_f32() { Self::load::<f32> } else { Self::load::<f64> };
            return load(self, file, &schema);
        }
        let data = self.reading.numbers(&self.data)?.for_metric(&self.distance.metric());
        if data.is_f32() { self.build::<f32>(data) } else { self.build::<f64>(data) }
    }

    fn build<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let mut queries = self.open_queries(data.schema())?;
        let expected = queries.as_mut().map(Queries::estimate).transpose()?;
        let names = data.row_words();
        let (points, places) = data.into_points::<T>()?;
        let (metric, expected) = (self.distance.metric(), expected.unwrap_or(points.len()));
        let index = self.distance.index().build_for(&points, metric, expected);
        drop(points);
        self.search(&*index.map_err(|error| places.locate(error))?, &names, queries)
    }

    fn load<T: Float>(&self, file: Reader, schema: &Schema) -> anyhow::Result<()> {
        let index = file.into_index::<T>().with_context(|| self.data.display().to_string())?;
        self.search(&*index, &[], self.open_queries(schema)?)
    }

    fn open_queries(&self, schema: &Schema) -> anyhow::Result<Option<Queries>> {
        let open = |path: &PathBuf| self.reading.dialect.queries(path, schema, &[]);
        Ok(self.queries.as_ref().map(open).transpose()?)
    }

    fn search<T: Float>(
        &self,
        index: &dyn Index<T>,
        names: &[String],
        queries: Option<Queries>,
    ) -> anyhow::Result<()> {
        let within = |radius| knn_index::Search::within(T::from_f64(radius));
        let wanted =
            self.k.map(|k| knn_index::Search::nearest(k.get())).or(self.radius.map(within));
        let wanted = wanted.context("give --k or --radius")?;
        let progress = Progress::beside_output("Searching");
        let report = move |done| progress.set(done);
        write_named_neighbors(index, names, queries, wanted, &mut io::stdout(), report)
            .map_err(unwritten)
    }
}
