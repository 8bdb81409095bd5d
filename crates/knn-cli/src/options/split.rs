use std::path::PathBuf;

use clap::Args;
use knn_data::{Dataset, Selection};
use knn_eval::split::Grouping;
use knn_eval::{BuiltinMetric, Evaluation, Float, Folds, Params, Score};

use super::values::{fraction, named};
use super::{Labelling, Reading, announce};
use crate::files;
use crate::study::{Arrangement, Rows, Study, Times};
use crate::terminal::usage;

#[derive(Args)]
#[command(next_help_heading = "Testing")]
pub struct Splitting {
    /// Cross-validate in N folds, or leave one out at a time
    #[arg(long, value_name = "N|loo", default_value = "10", value_parser = fold_count)]
    folds: FoldCount,

    /// Set this fraction of the rows aside to test on
    #[arg(long, value_name = "FRACTION", conflicts_with = "test", value_parser = fraction)]
    pub holdout: Option<f64>,

    /// Test on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,

    /// A file of one column that holds the test file's labels
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,

    /// The score to judge by [default: accuracy or rmse]
    #[arg(long, value_parser = named::<Score>(Score::NAMES))]
    score: Option<Score>,

    /// Split this many times, with a new shuffle each time
    #[arg(long, value_name = "N", conflicts_with_all = ["no_shuffle", "time_ordered"])]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    repeats: Option<u16>,

    /// Keep rows that share this column's value on one side of every split
    #[arg(long, value_name = "COLUMN", conflicts_with = "time_ordered")]
    group: Option<String>,

    /// Split row by row, even if rows are copies or share an identifier
    #[arg(long, conflicts_with = "group")]
    no_group: bool,

    /// Train only on rows before those tested: by COLUMN, the file's dates, or else the rows' order
    #[arg(long, value_name = "COLUMN", num_args = 0..=1, default_missing_value = "")]
    time_ordered: Option<String>,

    /// Leave this many rows unused between the earlier rows and those tested
    #[arg(long, value_name = "ROWS", requires = "time_ordered")]
    gap: Option<usize>,

    /// Shuffle the rows with this seed [default: 0]
    #[arg(long, value_name = "N", conflicts_with_all = ["no_shuffle", "time_ordered"])]
    seed: Option<u64>,

    /// Split the rows in their own order
    #[arg(long)]
    no_shuffle: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum FoldCount {
    Some(usize),
    LeaveOneOut,
}

fn fold_count(text: &str) -> Result<FoldCount, &'static str> {
    match text.parse() {
        _ if text == "loo" => Ok(FoldCount::LeaveOneOut),
        Ok(count @ 2..) => Ok(FoldCount::Some(count)),
        _ => Err("expected a whole number from 2, or loo"),
    }
}

impl Splitting {
    /// Checks the arguments and the `outputs`, and reads DATA for use under these `metrics`.
    pub fn data<'a>(
        &'a self,
        path: &'a PathBuf,
        (labelling, reading): (&'a Labelling, &Reading),
        metrics: impl IntoIterator<Item = &'a BuiltinMetric>,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> anyhow::Result<Dataset> {
        if labelling.labels.is_some() && self.test.is_some() && self.test_labels.is_none() {
            return Err(usage("with --labels, --test needs --test-labels"));
        }
        if self.time_ordered.is_some() && self.folds == FoldCount::LeaveOneOut {
            return Err(usage("--time-ordered needs a number of folds"));
        }
        let others = [&labelling.labels, &self.test, &self.test_labels].into_iter().flatten();
        files::check(others.chain([path]), outputs)?;
        let time = self.time_ordered.clone().filter(|column| !column.is_empty());
        let selection =
            Selection { group: self.group.clone(), time, ..labelling.selection(reading) };
        Ok(reading.data(path, &selection, metrics)?)
    }

    /// Reads any test file too, and works out how the rows are to be split.
    pub fn study<T: Float>(&self, data: Dataset, reading: &Reading) -> anyhow::Result<Study<T>> {
        let score = self.score.clone().unwrap_or(Score::default_for(data.targets()?.task()));
        score.check(data.targets()?)?;
        let (labels, options) = (self.test_labels.as_deref(), reading.dialect.options());
        let read =
            |path: &PathBuf| Rows::new(data.read_test(path, labels, options).inspect(announce)?);
        let test = self.test.as_ref().map(read).transpose()?;
        let (groups, identifier) = (data.groups()?, data.repeated_identifier());
        // Dates that cannot be put in order are an error only if that order was asked for.
        let times =
            if self.time_ordered.is_some() { data.times()? } else { data.times().ok().flatten() };
        let times = times.map(|(column, values)| Times { column, values });
        // Leaving one row out at a time parts even individuals.
        let is_each = self.folds == FoldCount::LeaveOneOut && self.holdout.is_none();
        let is_told = self.no_group || self.group.is_some() || self.time_ordered.is_some();
        let parted = identifier.clone().filter(|_| is_each).or_else(|| data.repeated_category());
        let parted = parted.filter(|_| !is_told);
        let train = Rows::new(data)?;

        let arrangement = match (&self.group, groups) {
            _ if self.time_ordered.is_some() => Arrangement::InTime { gap: self.gap.unwrap_or(0) },
            (Some(column), Some(groups)) => Arrangement::Given { column: column.clone(), groups },
            _ if self.no_group || is_each => Arrangement::RowByRow,
            _ => {
                let (identifier, codes) = identifier.unzip();
                let grouping = Grouping::find(&train.table, &train.targets, codes.as_deref())?;
                Arrangement::Found { grouping, identifier }
            }
        };
        Ok(Study { train, test, arrangement, times, parted, score })
    }

    /// The folds, and their name.
    pub fn folds<T: Float>(&self, study: &Study<T>) -> (Folds, String) {
        let (folds, name) = match self.folds {
            FoldCount::Some(count) if self.time_ordered.is_some() => {
                (Folds::time_ordered(count), format!("{count} folds in order of time"))
            }
            FoldCount::Some(count) => {
                let groups = match &study.arrangement {
                    Arrangement::Found { grouping, .. } => grouping.count(),
                    _ => None,
                };
                let made = groups.map_or(count, |groups| count.min(groups));
                (Folds::stratified(count), format!("{made}-fold cross-validation"))
            }
            FoldCount::LeaveOneOut => (Folds::leave_one_out(), "leave-one-out".into()),
        };
        self.repeated((self.arranged(folds, study), name))
    }

    /// A single split that holds out this fraction, and its name.
    pub fn holdout<T: Float>(&self, fraction: f64, study: &Study<T>) -> (Folds, String) {
        let folds = match self.time_ordered {
            Some(_) => Folds::time_ordered_holdout(fraction),
            None => Folds::stratified_holdout(fraction),
        };
        (self.arranged(folds, study), format!("a holdout of {fraction}"))
    }

    /// The tests of `params` that `--time-ordered` and `--group` would make of this holdout or of these
    /// folds, each with the column that it goes by, where the study calls for them.
    pub fn stricter_tests<'a, T: Float>(
        &self,
        study: &'a Study<T>,
        params: &Params<T>,
        holdout: Option<f64>,
    ) -> [Option<(&'a str, Evaluation)>; 2] {
        let (in_time, in_groups) = match (holdout, self.folds) {
            (Some(fraction), _) => {
                (Folds::time_ordered_holdout(fraction), Folds::holdout(fraction))
            }
            (_, FoldCount::Some(count)) => (Folds::time_ordered(count), Folds::plain(count)),
            (_, FoldCount::LeaveOneOut) => (Folds::time_ordered(10), Folds::plain(10)),
        };
        let in_groups = self.seed.into_iter().fold(in_groups, Folds::seed);
        [study.test_in_time(params, in_time), study.test_in_groups(params, in_groups)]
    }

    pub fn repeated(&self, (folds, name): (Folds, String)) -> (Folds, String) {
        match self.repeats {
            Some(times @ 2..) => (folds.repeats(times.into()), format!("{name}, {times} times")),
            _ => (folds, name),
        }
    }

    fn arranged<T: Float>(&self, folds: Folds, study: &Study<T>) -> Folds {
        let folds = if self.no_shuffle { folds.unshuffled() } else { folds };
        study.arrange(self.seed.into_iter().fold(folds, Folds::seed))
    }
}
