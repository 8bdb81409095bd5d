use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use knn_data::Dataset;
use knn_eval::model::calibrate::Calibration;
use knn_eval::model::estimator::Records;
use knn_eval::{Float, Model, Params};
use knn_index::file::FileError;

use crate::files;
use crate::options::{Labelling, Modelling, Neighborhood, Reading};
use crate::study::Rows;
use crate::terminal::{note, warn};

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
        let selection = self.labelling.selection(&self.reading);
        let data = self.reading.data(&self.data, &selection, [&self.modelling.metric])?;
        if data.is_f32() { self.fit::<f32>(data) } else { self.fit::<f64>(data) }
    }

    fn fit<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let (params, kept) =
            (self.neighborhood.apply(self.modelling.params::<T>()), Kept::of(&data));
        save(&params, None, &Rows::new(data)?, kept, &self.out).map(drop)
    }
}

/// What a model of `data` keeps so that `--explain` can show its neighbours. That is the rows with any
/// identifiers, unless the columns have no names and so mean nothing to a reader.
pub enum Kept {
    Nothing,
    Rows(Option<(String, Vec<String>)>),
}

impl Kept {
    pub fn of(data: &Dataset) -> Self {
        let has_names = data.schema().columns.iter().any(|column| column.name.is_some());
        if has_names { Self::Rows(data.row_names()) } else { Self::Nothing }
    }
}

/// Fits a model on all the rows, saves it with any `calibration`, and says so.
pub fn save<T: Float>(
    params: &Params<T>,
    calibration: Option<&Calibration>,
    rows: &Rows<T>,
    kept: Kept,
    path: &Path,
) -> anyhow::Result<Model<T>> {
    let mut model =
        params.fit(&rows.table, &rows.targets).map_err(|error| rows.locator.locate(error))?;
    model = model.with_any(calibration.cloned())?;
    if let (Kept::Rows(identifiers), None) = (kept, rows.table.sparse_points()) {
        let identifiers = identifiers.map(|(title, names)| (title, names.into()));
        model = model.with_records(Records { table: rows.table.clone(), identifiers })?;
    }
    model.save(path).map_err(FileError::without_path).with_context(|| files::cannot(path))?;
    if let blank @ 1.. = model.finder().blank_rows().len() {
        warn(format_args!("{blank} row(s) have no token in their text, and so never vote"));
    }
    let params = model.params();
    note(format_args!("saved {}: {} rows, {params}", path.display(), rows.table.len()));
    Ok(model)
}
