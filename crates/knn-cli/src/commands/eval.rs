use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use knn_data::Dataset;
use knn_data::write::write_tested_with;
use knn_eval::{Evaluator, Float, Scale, Task};

use crate::files;
use crate::options::{Labelling, Modelling, Neighborhood, Reading, Splitting, Writing};
use crate::plot::threshold_curves;
use crate::progress::Progress;
use crate::report::{Importances, Report, Stricter, label};
use crate::study::Study;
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
  knn eval customers.csv --label churn --score average-precision --plot curves.svg
  knn eval images.npy --labels digits.npy --folds loo")]
pub struct Eval {
    /// The rows to learn from: a table or an array, or - for standard input
    data: PathBuf,

    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,

    /// Write each tested row's label, prediction and probabilities to this CSV file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,

    /// Draw the ROC, precision-recall and reliability curves of a label with two classes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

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

    #[command(flatten)]
    writing: Writing,
}

impl Eval {
    pub fn run(&self) -> anyhow::Result<()> {
        self.plot.as_deref().map_or(Ok(()), files::check_picture)?;
        let outputs = self.predictions.iter().chain(&self.plot);
        let columns = (&self.labelling, &self.reading);
        let data = self.splitting.data(&self.data, columns, [&self.modelling.metric], outputs)?;
        if data.is_f32() { self.evaluate::<f32>(data) } else { self.evaluate::<f64>(data) }
    }

    fn evaluate<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let splitting = &self.splitting;
        let study = splitting.study::<T>(data, &self.reading)?;
        let train = &study.train;
        let params = self.neighborhood.apply(self.modelling.params::<T>()).suited_to(&train.table);
        if self.plot.is_some() {
            check_two_classes(&study)?;
        }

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

        let heading = format!("{}, tested by {method}", label(&train.targets));
        if let Some(path) = &self.plot {
            let svg = threshold_curves(&evaluation, &study.score, &heading)
                .context("--plot needs tested rows of both classes that have an answer")?;
            files::write(path, |out| out.write_all(svg.as_bytes()))?;
        }
        if let Some(path) = &self.predictions {
            let schema = study.test.as_ref().unwrap_or(train).table.schema();
            let pairs = (evaluation.truths(), evaluation.predictions());
            self.writing.escaped(|escaping| {
                files::write(path, |out| {
                    write_tested_with(evaluation.rows(), pairs, schema, escaping, out)
                })
            })?;
        }
        let is_split = study.test.is_none();
        let shows_copies = !is_split || study.is_unguarded();
        let report = Report { evaluation: &evaluation, score: &study.score, shows_copies };
        let stricter =
            is_split.then(|| splitting.stricter_tests(&study, &params, splitting.holdout));
        let [in_time, grouped] = stricter
            .unwrap_or_default()
            .map(|test| Some(Stricter { test: test?, score: &study.score }));
        let rule = is_split.then(|| study.split_rule());
        let is_learned = params.get_scale() == Scale::Learned;
        let importances = is_learned.then(|| Importances::of(train, None)).flatten();
        if self.json {
            let mut object = report.json();
            object["split"] = rule.into();
            object["time_ordered"] = in_time.map(|test| test.json()).into();
            object["grouped"] = grouped.map(|test| test.json()).into();
            object["columns"] = importances.map(|all| all.json()).into();
            return print_json(&object);
        }
        let heading = [heading].into_iter().chain(rule).chain([params.to_string()]).map(printable);
        let mut parts = vec![Vec::from_iter(heading).join("\n"), report.text()];
        parts.extend(grouped.map(|test| test.in_groups()));
        parts.extend(in_time.map(|test| test.in_time()));
        parts.extend(importances.and_then(|all| all.text()));
        parts.push("To look for better settings, run knn tune on the same data.".into());
        print(parts.join("\n\n"))
    }
}

/// Refuses a label that has no ROC curve.
fn check_two_classes<T: Float>(study: &Study<T>) -> anyhow::Result<()> {
    let (targets, needs) = (&study.train.targets, "--plot needs one label with two classes");
    let name = label(targets);
    ensure!(targets.width() == 1, "{needs}, but there are {} labels", targets.width());
    ensure!(targets.task() == Task::Classify, "{needs}, but {name} is a quantity");
    let classes = targets.labels(0).len();
    ensure!(classes == 2, "{needs}, but {name} has {classes}");
    if let Some(test) = &study.test {
        let is_alike = targets.chain(&test.targets)?.labels(0).len() == 2;
        let has_both = test.targets.class_sizes(0).iter().filter(|&&rows| rows > 0).count() == 2;
        ensure!(is_alike && has_both, "--plot needs the same two classes in the test file");
    }
    Ok(())
}
