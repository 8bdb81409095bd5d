use knn_model::{Error as ModelError, IndexError, MetricError, Task};

use crate::score::Score;
use crate::split::MAX_REPEATS;
use crate::tune::MAX_TRIALS;

/// Why rows could not be split or scored. Rows and columns count from 0, in the caller's data.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Model(ModelError),
    #[error("in the test rows: {0}")]
    TestRows(ModelError),
    #[error("cross-validation needs at least 2 folds, not {folds}")]
    TooFewFolds { folds: usize },
    #[error("{folds} folds need at least {folds} rows, but there are {rows}")]
    TooManyFolds { folds: usize, rows: usize },
    #[error("the fraction to hold out must be above 0 and below 1, not {fraction}")]
    Fraction { fraction: f64 },
    #[error("holding out {fraction} of {rows} rows leaves none to train on")]
    NoTrainingRows { fraction: f64, rows: usize },
    #[error("k = {k} is too large: the smallest training fold has {rows} rows")]
    KPastFold { k: usize, rows: usize },
    #[error(
        "k = {k} is too large: a kernel needs k + 1 rows, and the smallest training fold has {k}"
    )]
    KernelPastFold { k: usize },
    #[error("this split needs at least {needed} groups, but there are {groups}")]
    TooFewGroups { needed: usize, groups: usize },
    #[error("there are {rows} rows, but {groups} group labels")]
    GroupCount { rows: usize, groups: usize },
    #[error("time-ordered and given splits take no groups")]
    Ungroupable,
    #[error("only time-ordered splits take times or a gap")]
    NotTimeOrdered,
    #[error("there are {rows} rows, but {times} times")]
    TimeCount { rows: usize, times: usize },
    #[error("row {row} has no time")]
    NoTime { row: usize },
    #[error("no rows are earlier than those to be tested, by a gap of {gap} rows")]
    NoEarlierRows { gap: usize },
    #[error("a split repeats from 1 to {MAX_REPEATS} times, not {repeats}")]
    Repeats { repeats: usize },
    #[error("only shuffled folds and holdouts can be repeated")]
    Unrepeatable,
    #[error("fold {fold} needs both rows to train on and rows to test")]
    EmptyFold { fold: usize },
    #[error("fold {fold} both trains on and tests row {row}")]
    Leak { fold: usize, row: usize },
    #[error("the score {score} does not suit the task {task}")]
    WrongScore { score: Score, task: Task },
    #[error("the score {score} is undefined in every fold")]
    NoScore { score: Score },
    #[error("row {row}: {value} is not a probability")]
    Probability { row: usize, value: f64 },
    #[error("the work was stopped")]
    Stopped,
    #[error("a grid needs from 1 to {MAX_TRIALS} settings")]
    GridSize,
    #[error("a final test needs one split, such as a holdout, not {folds} folds")]
    NotOneSplit { folds: usize },
    #[error("there are no rows to score")]
    NothingToScore,
    #[error("there are {truths} true values, but {predictions} predictions")]
    PredictionCount { truths: usize, predictions: usize },
}

impl Error {
    /// Restates an error about a selection of `rows` in terms of the data that they came from.
    pub(crate) fn among(self, rows: &[usize]) -> Self {
        match self {
            Self::Model(error) => Self::Model(error.renumber(|row| rows[row])),
            error => error,
        }
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Index(IndexError::Cancelled) => Self::Stopped,
            error => Self::Model(error),
        }
    }
}

impl From<MetricError> for Error {
    fn from(error: MetricError) -> Self {
        Self::Model(error.into())
    }
}

/// Checks that there is something to score, and one prediction for each true value.
pub(crate) fn check_pairs(truths: usize, predictions: usize) -> Result<(), Error> {
    match truths {
        _ if truths != predictions => Err(Error::PredictionCount { truths, predictions }),
        0 => Err(Error::NothingToScore),
        _ => Ok(()),
    }
}
