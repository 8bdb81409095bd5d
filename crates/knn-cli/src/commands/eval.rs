use std::path::PathBuf;

use clap::Args;
use clap::error::ErrorKind;
use knn_data::{Dataset, Labels, Task};
use knn_eval::{Evaluator, Float, Params, Targets};

use crate::options::{Labelling, Modelling, Reading, Splitting};
use crate::report::Report;
use crate::terminal::{note, print, printable};

/// Warnings about classes of one row stop after this many.
const LISTED_CLASSES: usize = 3;

#[derive(Args)]
#[command(after_help = "Examples:
  knn eval flowers.csv --label species
  knn eval train.csv --test test.csv --k 3 --scale standard --json
  knn eval images.npy --labels digits.npy --folds loo")]
pub struct Eval {
    /// The rows to learn from: delimited text, .npy or .fvecs
    data: PathBuf,

    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,

    /// Train on all of DATA, and test on this file
    #[arg(long, value_name = "FILE", help_heading = "Testing", conflicts_with = "Splitting")]
    test: Option<PathBuf>,

    /// A file of one column that holds the test file's labels
    #[arg(long, value_name = "FILE", help_heading = "Testing", requires = "test")]
    #[arg(conflicts_with = "Splitting")]
    test_labels: Option<PathBuf>,

    #[command(flatten)]
    splitting: Splitting,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    modelling: Modelling,

    #[command(flatten)]
    reading: Reading,
}

impl Eval {
    pub fn run(&self) -> anyhow::Result<()> {
        if self.labelling.labels.is_some() && self.test.is_some() && self.test_labels.is_none() {
            let message = "with --labels, --test needs --test-labels\n";
            Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, message))?;
        }
        let data = self.reading.data(&self.data, self.labelling.source())?;
        if data.is_f32() { self.by_task::<f32>(data) } else { self.by_task::<f64>(data) }
    }

    fn by_task<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        match self.labelling.task(data.labels()?) {
            Task::Classify => {
                warn_of_lone_classes(data.labels()?)?;
                let params = Params::<T>::new().ties(self.modelling.ties);
                self.evaluate(data, params, |labels| Ok(Targets::classes(&labels.classes()?)))
            }
            Task::Regress => self.evaluate(data, Params::<T>::new(), |labels| {
                Ok(Targets::numbers(labels.targets()?)?)
            }),
        }
    }

    fn evaluate<T: Float>(
        &self,
        data: Dataset,
        params: Params<T>,
        read_labels: fn(&Labels) -> anyhow::Result<Targets>,
    ) -> anyhow::Result<()> {
        let params = self.modelling.apply(params);
        let label = data.labels()?.to_string();
        let open = |path: &PathBuf| self.reading.like(&data, path, self.test_labels.as_deref());
        let test = self.test.as_ref().map(open).transpose()?;
        let read =
            |data: Dataset| anyhow::Ok((read_labels(data.labels()?)?, data.into_points::<T>()?));
        let (labels, (points, places)) = read(data)?;
        let in_data = |error| match error {
            knn_eval::Error::Model(error) => places.locate(error).into(),
            error => anyhow::Error::from(error),
        };

        let (report, method) = if let Some(test) = test {
            let (test_labels, (test_points, test_places)) = read(test)?;
            let report = Evaluator::new(params.clone())
                .test((&points, &labels), (&test_points, &test_labels));
            let report = report.map_err(|error| match error {
                knn_eval::Error::TestRows(error) => test_places.locate(error).into(),
                error => in_data(error),
            });
            (report?, "the test file".into())
        } else {
            let (folds, name) = self.splitting.folds();
            (
                Evaluator::new(params.clone())
                    .cross_validate(&points, &labels, &folds)
                    .map_err(in_data)?,
                name,
            )
        };

        if self.json {
            let mut object = report.json();
            object["label"] = label.into();
            return print(object);
        }
        let (label, settings) = (printable(label), self.modelling.describe(&params));
        print(format_args!("{label}, tested by {method}\n{settings}\n\n{}", report.text()))
    }
}

fn warn_of_lone_classes(labels: &Labels) -> anyhow::Result<()> {
    let lone = labels.lone_classes()?;
    for (class, place) in lone.iter().take(LISTED_CLASSES) {
        note(format_args!("warning: {place}: no other row has the class \"{class:.60}\""));
    }
    if lone.len() > LISTED_CLASSES {
        note(format_args!("warning: {} classes in all have only one row", lone.len()));
    }
    Ok(())
}
