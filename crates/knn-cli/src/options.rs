//! Groups of options that commands share.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use knn_data::{Dataset, Error, Header, LabelSource, Labels, Selection, Table, Task};
use knn_eval::{BuiltinMetric, Float, Folds, IndexKind, Params, Scale, Ties, Weights};

use crate::terminal::note;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The features: comma-separated names, or numbers from 1 [default: all but the label]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    features: Vec<String>,

    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,

    /// The first line of each table names its columns [default: detected]
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first line of each table is a row
    #[arg(long)]
    no_header: bool,
}

impl Reading {
    /// Reads DATA, and says how.
    pub fn data(&self, path: &Path, label: LabelSource) -> Result<Dataset, Error> {
        let (features, ignore) = (self.features.clone(), self.ignore.clone());
        let selection = Selection { label, features, ignore };
        self.table(path)?.select(&selection).inspect(|data| self.announce(data))
    }

    /// Reads queries or test rows that have the columns of `data`, and says how.
    pub fn like(
        &self,
        data: &Dataset,
        path: &Path,
        labels: Option<&Path>,
    ) -> Result<Dataset, Error> {
        data.align(self.table(path)?, labels).inspect(|data| self.announce(data))
    }

    fn table(&self, path: &Path) -> Result<Table, Error> {
        let header = match (self.header, self.no_header) {
            (true, _) => Header::Present,
            (_, true) => Header::Absent,
            _ => Header::Detect,
        };
        Table::read(path, header)
    }

    fn announce(&self, data: &Dataset) {
        note(data);
        if !self.no_header && data.may_have_numbered_header() {
            note("warning: its first line counts from 0; if that is a header, give --header");
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Label")]
pub struct Labelling {
    /// The column to predict: a name, or a number from 1 [default: the last]
    #[arg(long, value_name = "COLUMN", conflicts_with = "labels")]
    label: Option<String>,

    /// A file of one column that holds DATA's labels
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,

    /// By default, text and whole numbers with at most 20 values are classes
    #[arg(long, value_parser = choice(Task::ALL))]
    task: Option<Task>,
}

impl Labelling {
    pub fn source(&self) -> LabelSource {
        match (&self.label, &self.labels) {
            (Some(column), _) => LabelSource::Column(column.clone()),
            (_, Some(file)) => LabelSource::File(file.clone()),
            _ => LabelSource::Last,
        }
    }

    /// The task that was asked for, or else the one that the labels suggest, which is announced.
    pub fn task(&self, labels: &Labels) -> Task {
        self.task.unwrap_or_else(|| {
            let task = labels.task();
            note(format_args!("task: {task}, going by the labels; --task overrides that"));
            task
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Distance")]
pub struct Distance {
    #[arg(long, default_value_t, help = format!("One of {}", BuiltinMetric::NAMES.join(", ")))]
    pub metric: BuiltinMetric,

    /// The search structure, which changes the speed and never an answer
    #[arg(long, default_value_t, value_parser = choice(IndexKind::ALL))]
    pub index: IndexKind,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Modelling {
    /// The number of neighbours
    #[arg(long, short, value_name = "N", default_value = "5")]
    k: NonZeroUsize,

    /// How much each neighbour counts
    #[arg(long, default_value_t, value_parser = choice(Weights::ALL))]
    weights: Weights,

    /// How columns are brought to one size, learned from the training rows [default: minmax]
    #[arg(long, value_parser = choice(Scale::ALL))]
    scale: Option<Scale>,

    /// Which class wins a tied vote
    #[arg(long, default_value_t, value_parser = choice(Ties::ALL))]
    pub ties: Ties,

    #[command(flatten)]
    distance: Distance,
}

impl Modelling {
    pub fn apply<T: Float>(&self, params: Params<T>) -> Params<T> {
        let Distance { metric, index } = &self.distance;
        let params = params.k(self.k.get()).weights(self.weights.clone());
        self.scale.into_iter().fold(params.metric(metric.clone()).index(*index), Params::scale)
    }

    /// The settings in words, for parameters that they were applied to.
    pub fn describe<T: Float>(&self, params: &Params<T>) -> String {
        let (Self { k, weights, distance, .. }, scale) = (self, params.get_scale());
        format!("k = {k}, metric {}, weights {weights}, scale {scale}", distance.metric)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Testing")]
pub struct Splitting {
    /// Cross-validate in N folds, or leave one out at a time
    #[arg(long, value_name = "N|loo", default_value = "10", value_parser = fold_count)]
    folds: FoldCount,

    /// Test on this fraction of the rows, and train on the rest
    #[arg(long, value_name = "FRACTION", conflicts_with = "folds", value_parser = fraction)]
    holdout: Option<f64>,

    /// Shuffle the rows with this seed [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "no_shuffle")]
    seed: Option<u64>,

    /// Split the rows in their own order
    #[arg(long)]
    no_shuffle: bool,
}

#[derive(Clone, Copy)]
enum FoldCount {
    Some(usize),
    LeaveOneOut,
}

impl Splitting {
    /// The split, and its name.
    pub fn folds(&self) -> (Folds, String) {
        let (folds, name) = match (self.holdout, self.folds) {
            (Some(part), _) => (Folds::stratified_holdout(part), format!("a holdout of {part}")),
            (_, FoldCount::Some(count)) => {
                (Folds::stratified(count), format!("{count}-fold cross-validation"))
            }
            (_, FoldCount::LeaveOneOut) => (Folds::leave_one_out(), "leave-one-out".into()),
        };
        let folds = if self.no_shuffle { folds.unshuffled() } else { folds };
        (self.seed.map_or(folds.clone(), |seed| folds.seed(seed)), name)
    }
}

fn fold_count(text: &str) -> Result<FoldCount, &'static str> {
    match text.parse() {
        _ if text == "loo" => Ok(FoldCount::LeaveOneOut),
        Ok(count @ 2..) => Ok(FoldCount::Some(count)),
        _ => Err("expected a whole number from 2, or loo"),
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| 0.0 < fraction && fraction < 1.0);
    fraction.ok_or("expected a number above 0 and below 1")
}

/// Parses one of a library's choices by the name that it prints as, and lists them in the help.
fn choice<C>(all: &'static [C]) -> impl TypedValueParser<Value = C>
where
    C: Clone + Display + Send + Sync,
{
    PossibleValuesParser::new(all.iter().map(C::to_string)).try_map(move |name| {
        all.iter().find(|choice| choice.to_string() == name).cloned().ok_or("unknown choice")
    })
}
