use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::Args;
use knn_data::write::each_answer;
use knn_data::{Extras, write_predictions};
use knn_eval::{Float, Model, ModelError, Task};
use knn_index::file::Reader;

use crate::explanation::describe;
use crate::options::{Dialect, Writing};
use crate::progress::Progress;
use crate::report::label;
use crate::terminal::{is_watched, note, unwritten, usage, warn};
use crate::{files, saved};

#[derive(Args)]
#[command(after_help = "Examples:
  knn predict flowers.knn new.csv > predictions.csv
  knn predict passengers.knn test.csv --keep PassengerId --proba
  knn predict houses.knn new.csv --interval 0.9
  knn predict flowers.knn puzzling.csv --explain")]
pub struct Predict {
    /// A model that `knn fit` or `knn tune` saved
    model: PathBuf,

    /// The rows to predict: a table or an array, or - for standard input
    data: PathBuf,

    /// Add each class's probability; from a model that was not tuned, its share of the vote
    #[arg(long)]
    proba: bool,

    /// Add the ends of an interval that holds the true number with this probability, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    interval: Option<f64>,

    /// Show the neighbours behind each prediction: as tables in a terminal, and otherwise as CSV
    #[arg(long)]
    explain: bool,

    /// Columns of DATA to copy to the output, such as identifiers
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,

    /// Columns of DATA that the training file lacked, where there are no names to match by
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,

    #[command(flatten)]
    dialect: Dialect,

    #[command(flatten)]
    writing: Writing,
}

impl Predict {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check([&self.model, &self.data], [])?;
        let name = || self.model.display().to_string();
        let reader =
            saved::planned(Reader::open(&self.model).with_context(name)?, Some(&self.data));
        if reader.header().is_f32() {
            self.predict(&Model::<f32>::read(reader).with_context(name)?)
        } else {
            self.predict(&Model::<f64>::read(reader).with_context(name)?)
        }
    }

    fn predict<T: Float>(&self, model: &Model<T>) -> anyhow::Result<()> {
        let (name, targets) = (self.model.display(), model.targets());
        let has_classes = targets.task() == Task::Classify;
        ensure!(has_classes || !self.proba, "{name} predicts numbers, so it has no --proba");
        match self.interval.map_or(Ok(()), |level| model.check_interval(level)) {
            Err(ModelError::WrongTask { .. }) => {
                bail!("{name} predicts classes, so it has no --interval; use --proba")
            }
            Err(ModelError::NoIntervals) => bail!(
                "{name} has no intervals, because it was not tuned or is from an earlier release; \
                 make it with knn tune --out, which also takes fixed settings such as --k 5"
            ),
            checked => checked.map_err(|error| usage(format!("--interval: {error}")))?,
        }
        note(format_args!("{name}: predicts {}; {}", label(targets), model.params()));

        let metric = model.params().get_metric().as_builtin();
        let mut queries = self.dialect.queries(&self.data, model.schema(), &self.ignore, metric)?;
        let progress = Progress::beside_output("Predicting");
        let report = move |done| progress.set(done);
        let warnings = self.writing.escaped(|escaping| {
            let extras = Extras {
                keep: self.keep.clone(),
                probabilities: self.proba,
                interval: self.interval,
                explain: self.explain,
                escaping,
            };
            let written = if self.explain && is_watched() {
                let extras = Extras { probabilities: has_classes, ..extras };
                each_answer(model, &mut queries, &extras, report, |answer| {
                    Ok(writeln!(io::stdout(), "{}\n", describe(model, &answer)?)?)
                })
            } else {
                write_predictions(model, queries, &extras, &mut io::stdout(), report)
            };
            written.map_err(unwritten)
        })?;
        warnings.iter().for_each(warn);
        Ok(())
    }
}
