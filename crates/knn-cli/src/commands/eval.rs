use std::path::PathBuf;

use clap::Args;
use knn_data::{Dataset, write_tested};
use knn_eval::{Evaluator, Float};

use crate::files;
use crate::options::{Labelling, Modelling, Neighborhood, Reading, Splitting};
use crate::progress::Progress;
use crate::report::{InTime, Report, label};
use crate::terminal::{print, print_json, printable};

/// The options of a split, which a test file takes the place of.
const SPLITS: [&str; 7] =
    ["folds", "repeats", "group", "no_group", "time_ordered", "seed", "no_shuffle"];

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
        let train = &study.train;

        let evaluator = Evaluator::new(params.clone()).progress(Progress::new("Testing").counter());
        let (evaluation, method) = if let Some(test) = &study.test {
            let result =
                evaluator.test((&train.table, &train.targets), (&test.table, &test.targets));
            (result, "the test file".into())
        } else {
            let (folds, name) = match splitting.holdout {
                Some(fraction) => splitting.repeated(splitting.holdout(fraction, &study)),
                None => splitting.folds(&study),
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
        let is_split = study.test.is_none();
        let shows_copies = !is_split || study.is_unguarded();
        let report = Report { evaluation: &evaluation, score: &study.score, shows_copies };
        let in_time =
            is_split.then(|| study.test_in_time(&params, splitting.in_time(splitting.holdout)));
        let in_time = in_time.flatten().map(|test| InTime { test, score: &study.score });
        let rule = is_split.then(|| study.split_rule());
        if self.json {
            let mut object = report.json();
            object["split"] = rule.into();
            object["time_ordered"] = in_time.map(|test| test.json()).into();
            return print_json(&object);
        }
        let heading = [format!("{}, tested by {method}", label(&train.targets))];
        let heading = heading.into_iter().chain(rule).chain([params.to_string()]).map(printable);
        let parts = [Vec::from_iter(heading).join("\n"), report.text()];
        print(Vec::from_iter(parts.into_iter().chain(in_time.map(|test| test.text()))).join("\n\n"))
    }
}
