//! Files' rows, as models and their tests take them.

use knn_data::{Dataset, Locator};
use knn_eval::split::{Grouping, follows_time};
use knn_eval::{Error, Evaluation, Evaluator, Float, Folds, Params, Score, Table, Targets};

use crate::progress::Progress;

/// A file's rows, ready for a model.
pub struct Rows<T: Float> {
    pub table: Table<T>,
    pub targets: Targets,
    pub locator: Locator,
    /// What each feature is called.
    pub titles: Vec<String>,
}

impl<T: Float> Rows<T> {
    pub fn new(data: Dataset) -> anyhow::Result<Self> {
        let (targets, titles) = (data.targets()?.clone(), data.feature_titles());
        let (table, locator) = data.into_table()?;
        Ok(Self { table, targets, locator, titles })
    }
}

/// All that is read for `eval` or `tune`.
pub struct Study<T: Float> {
    pub train: Rows<T>,
    pub test: Option<Rows<T>>,
    pub arrangement: Arrangement,
    pub times: Option<Times>,
    /// An identifier that this split does not keep together, though its rows may be alike.
    pub parted: Option<(String, Vec<u32>)>,
    pub score: Score,
}

/// Each training row's time.
pub struct Times {
    pub column: String,
    pub values: Vec<f64>,
}

/// Which training rows stay on one side of a split.
pub enum Arrangement {
    RowByRow,
    /// The default: any copies, and the rows that share an identifier.
    Found {
        grouping: Grouping,
        identifier: Option<String>,
    },
    Given {
        column: String,
        groups: Vec<u32>,
    },
    InTime {
        gap: usize,
    },
}

impl<T: Float> Study<T> {
    pub fn arrange(&self, folds: Folds) -> Folds {
        match &self.arrangement {
            Arrangement::RowByRow => folds,
            Arrangement::Found { grouping, .. } => folds.keeping_together(grouping),
            Arrangement::Given { groups, .. } => folds.grouped(groups),
            Arrangement::InTime { gap } => {
                self.times.iter().fold(folds.gap(*gap), |folds, times| folds.times(&times.values))
            }
        }
    }

    /// Says in one sentence how the rows are split.
    pub fn split_rule(&self) -> String {
        let together = match &self.arrangement {
            Arrangement::RowByRow => return "Split row by row.".into(),
            Arrangement::Given { column, .. } => {
                return format!("Rows with the same \"{column}\" stay on one side of every split.");
            }
            Arrangement::InTime { gap } => {
                let order = self.times.as_ref().map_or("the rows", |times| &times.column);
                let gap =
                    if *gap > 0 { format!(", with a gap of {gap} rows") } else { String::new() };
                return format!("Split in the order of {order}{gap}.");
            }
            Arrangement::Found { grouping, identifier } => match (identifier, grouping.copies()) {
                (None, 0) if self.parted.is_some() => return "Split row by row.".into(),
                (None, 0) => {
                    return "Split row by row, since no copies or identifiers tie rows together."
                        .into();
                }
                (None, copies) => format!("{copies} rows are copies of others, and"),
                (Some(column), 0) => format!("Rows with the same \"{column}\""),
                (Some(column), copies) => {
                    format!("{copies} copies, and rows with the same \"{column}\",")
                }
            },
        };
        format!("{together} stay on one side of every split (--no-group parts them).")
    }

    /// Whether a split may test copies of its training rows, though the table has too many by chance.
    pub fn is_unguarded(&self) -> bool {
        !matches!(self.arrangement, Arrangement::Found { .. })
    }

    /// If the rows' neighbours are mostly their neighbours in time, the test of `params` in that
    /// order by these time-ordered `folds`. There is none if they leave too few rows to train on.
    pub fn test_in_time(&self, params: &Params<T>, folds: Folds) -> Option<(&str, Evaluation)> {
        let (times, table) = (self.times.as_ref()?, &self.train.table);
        let is_shuffled = !matches!(self.arrangement, Arrangement::InTime { .. });
        if !(is_shuffled && follows_time(params, table, &times.values).ok()?) {
            return None;
        }
        Some((&times.column, self.test_by(params, &folds.times(&times.values))?))
    }

    /// The test of `params` by these `folds`, with the rows of the [`parted`](Self::parted) identifier
    /// kept together. There is none if that leaves too few rows to train on.
    pub fn test_in_groups(&self, params: &Params<T>, folds: Folds) -> Option<(&str, Evaluation)> {
        let ((column, groups), Rows { table, targets, .. }) = (self.parted.as_ref()?, &self.train);
        let grouping = Grouping::find(table, targets, Some(groups)).ok()?;
        Some((column, self.test_by(params, &folds.keeping_together(&grouping))?))
    }

    pub fn test_by(&self, params: &Params<T>, folds: &Folds) -> Option<Evaluation> {
        let evaluator = Evaluator::new(params.clone()).progress(Progress::new("Testing").counter());
        evaluator.cross_validate(&self.train.table, &self.train.targets, folds).ok()
    }

    /// Restates a refusal in terms of the file that it is about.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match (error, &self.test) {
            (Error::Model(error), _) => self.train.locator.locate(error).into(),
            (Error::TestRows(error), Some(test)) => test.locator.locate(error).into(),
            (error, _) => error.into(),
        }
    }
}
