use std::path::PathBuf;

use clap::Args;
use knn_data::{Dataset, write_tested};
use knn_eval::{Evaluator, Float};

use crate::files;
use crate::options::{Labelling, Modelling, Neighborhood, Reading, Splitting};
use crate::progress::Progress;
use crate::report::{Report, label};
use crate::terminal::{print, print_json, printable};

/// The options of a split, which a test file takes the place of.
const SPLITS: [&str; 6] = ["folds", "repeats", "group", "time_ordered", "seed", "no_shuffle"];

#[derive(Args)]
#[command(mut_arg("test", |test| test.conflicts_with_all(SPLITS)))]
#[command(mut_arg("test_labels", |labels| labels.conflicts_with_all(SPLITS)))]
#[command(mut_arg("holdout", |holdout| holdout.conflicts_with("folds")))]
#[command(after_help = "Examples:
  knn eval flowers.csv --label species
  knn eval train.csv --test test.csv --k 3 --scale standard --json
  knn eval visits.csv --label outcome --group patient --score f1
  knn eval images.npy --labels digits.npy --folds loo")]
pub struct Eval {
    /// The rows to learn from: a table or an array, or - for standard input
    data: PathBuf,

    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,

    /// Write each tested row's label and prediction to this CSV file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    neighborhood: Neighborhood,

    #[command(flatten)]
    modelling: Modelling,

    #[command(flatten)]
    splitting: Splitting,
}

impl Eval {
    pub fn run(&self) -> anyhow::Result<()> {
        let columns = (&self.labelling, &self.reading);
        let data = self.splitting.data(&self.data, columns, &self.predictions)?;
        let data = data.for_metric(&self.modelling.metric);
        if data.is_f32() { self.evaluate::<f32>(data) } else { self.evaluate::<f64>(data) }
    }

    fn evaluate<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let (splitting, params) =
            (&self.splitting, self.neighborhood.apply(self.modelling.params::<T>()));
        let study = splitting.study::<T>(data, &self.reading)?;
        let (train, groups) = (&study.train, study.groups.as_deref());

        let evaluator = Evaluator::new(params.clone()).progress(Progress::new("Testing").counter());
        let (evaluation, method) = if let Some(test) = &study.test {
            let result =
                evaluator.test((&train.table, &train.targets), (&test.table, &test.targets));
            (result, "the test file".into())
        } else {
            let (folds, name) = match splitting.holdout {
                Some(fraction) => splitting.repeated(splitting.holdout(fraction, groups)),
                None => splitting.folds(groups),
            };
            (evaluator.cross_validate(&train.table, &train.targets, &folds), name)
        };
        drop(evaluator);
        let evaluation = evaluation.map_err(|error| study.locate(error))?;

        if let Some(path) = &self.predictions {
            let schema = study.test.as_ref().unwrap_or(train).table.schema();
            let pairs = (evaluation.truths(), evaluation.predictions());
            files::write(path, |out| write_tested(evaluation.rows(), pairs, schema, out))?;
        }
        let report = Report { evaluation: &evaluation, score: &study.score };
        if self.json {
            return print_json(&report.json());
        }
        let (label, params) = (printable(label(&train.targets)), printable(params));
        print(format_args!("{label}, tested by {method}\n{params}\n\n{}", report.text()))
    }
}
