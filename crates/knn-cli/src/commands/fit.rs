use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use knn_data::Dataset;
use knn_eval::{Float, Params};
use knn_index::file::FileError;

use crate::files;
use crate::options::{Labelling, Modelling, Neighborhood, Reading};
use crate::study::Rows;
use crate::terminal::note;

#[derive(Args)]
#[command(after_help = "Examples:
  knn fit flowers.csv --label species --k 7 --out flowers.knn
  knn fit houses.csv --label price --weights distance --average median --out houses.knn")]
pub struct Fit {
    /// The rows to learn from: a table or an array, or - for standard input
    data: PathBuf,

    /// Where to save the model
    #[arg(long, short, value_name = "MODEL")]
    out: PathBuf,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    neighborhood: Neighborhood,

    #[command(flatten)]
    modelling: Modelling,
}

impl Fit {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check(self.labelling.labels.iter().chain([&self.data]), [&self.out])?;
        let data = self.reading.data(&self.data, &self.labelling.selection(&self.reading))?;
        let data = data.for_metric(&self.modelling.metric);
        if data.is_f32() { self.fit::<f32>(data) } else { self.fit::<f64>(data) }
    }

    fn fit<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        save(&self.neighborhood.apply(self.modelling.params::<T>()), &Rows::new(data)?, &self.out)
    }
}

/// Fits a model on all the rows, saves it, and says so.
pub fn save<T: Float>(params: &Params<T>, rows: &Rows<T>, path: &Path) -> anyhow::Result<()> {
    let model =
        params.fit(&rows.table, &rows.targets).map_err(|error| rows.places.locate(error))?;
    model.save(path).map_err(FileError::without_path).with_context(|| files::cannot(path))?;
    note(format_args!("saved {}: {} rows, {params}", path.display(), rows.table.len()));
    Ok(())
}
