use crate::{IndexError, Mean, MetricError};

/// Why a model could not be fitted or asked. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error("k must be at least 1")]
    ZeroK,
    #[error("k = {k} needs at least {k} training rows, but there are {rows}")]
    TooFewRows { k: usize, rows: usize },
    #[error("the values of k must ascend, but {next} follows {k}")]
    UnorderedK { k: usize, next: usize },
    #[error("there are no rows to learn a scale from")]
    NoRows,
    #[error("there are {rows} rows, but {targets} labels or targets")]
    TargetCount { rows: usize, targets: usize },
    #[error(
        "row {row}: the target {value:e} is not a finite number of size at most {:e}",
        Mean::LIMIT
    )]
    Target { row: usize, value: f64 },
    #[error(
        "row {row}, column {column}: {value:e} is so far outside the training values that, once \
         scaled, it overflows a distance"
    )]
    OutOfScale { row: usize, column: usize, value: f64 },
    #[error("row {row}: there is no class {code} among {classes} classes")]
    NoSuchCode { row: usize, code: u32, classes: usize },
    #[error("targets that go together must be all classes or all numbers, in as many columns")]
    UnlikeTargets,
    #[error("there are {rows} rows, but {weights} weights")]
    WeightCount { rows: usize, weights: usize },
    #[error("row {row}: a weight must be a finite number of zero or more, not {weight}")]
    RowWeight { row: usize, weight: f64 },
    #[error("row {row}, column {column}: {value} is not the place of one of its categories")]
    NoSuchCategory { row: usize, column: usize, value: f64 },
    #[error("a table's source must give each column a place within its width, and not the label's")]
    Source,
    #[error("there is no column {name:?}, which the model was fitted on")]
    MissingColumn { name: String },
    #[error("several columns are named {name:?}")]
    AmbiguousColumn { name: String },
    #[error("{name} holds numbers where training had categories, or the reverse")]
    ColumnKind { column: usize, name: String },
    #[error("there is no memory for a result of {rows} rows by {columns} columns")]
    ResultTooLarge { rows: usize, columns: usize },
    #[error("unknown {option} {name:?}; the choices are {}", choices.join(", "))]
    UnknownName { option: &'static str, name: String, choices: &'static [&'static str] },
}

impl Error {
    /// The row that the error names, if it names one. Whoever passed a selection of rows can put
    /// the original number here.
    pub fn row_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Target { row, .. }
            | Self::OutOfScale { row, .. }
            | Self::Index(IndexError::Metric(
                MetricError::NotFinite { row, .. } | MetricError::TooLarge { row, .. },
            )) => Some(row),
            _ => None,
        }
    }
}

impl From<MetricError> for Error {
    fn from(error: MetricError) -> Self {
        Self::Index(error.into())
    }
}
