use knn_index::{Error as IndexError, MetricError};

use crate::prepare::{MAX_CATEGORIES, MAX_MARKS, Scale};
use crate::table::{Class, Targets, Task, Tokens};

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
    #[error("a kernel's width is the distance of neighbor k + 1, but k = {k} leaves no such row")]
    NoWidth { k: usize },
    #[error("the values of k must ascend, but {next} follows {k}")]
    UnorderedK { k: usize, next: usize },
    #[error("this takes a k or one radius, and not a radius for each query")]
    SeveralRadii,
    #[error("a model takes a k or a radius, and not both")]
    KAndRadius,
    #[error("there are no rows to learn from")]
    NoRows,
    #[error("there are {rows} rows, but {targets} labels or targets")]
    TargetCount { rows: usize, targets: usize },
    #[error(
        "row {row}: the target {value:e} is not a finite number of size at most {:e}",
        Targets::LIMIT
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
    #[error(
        "{name} has {categories} different categories, and this metric takes {MAX_CATEGORIES}; \
         leave it out, merge its rare values, or use a Minkowski metric"
    )]
    TooManyCategories { column: usize, name: String, categories: usize },
    #[error(
        "the categories of {rows} rows would take more than {MAX_MARKS} values; \
         leave out {name}, which has the most"
    )]
    CategoriesTooLarge { column: usize, name: String, rows: usize },
    #[error("{name} holds categories, which the metric {metric} cannot measure")]
    CategoryMetric { column: usize, name: String, metric: String },
    #[error("row {row}, column {column} is missing, and a model of points has nothing to fill in")]
    MissingValue { row: usize, column: usize },
    #[error(
        "sparse rows and text are measured as they are, so the scale must be none, not {scale}"
    )]
    SparseScale { scale: Scale },
    #[error(
        "a table of text has only columns of categories, and one of sparse rows has one column of numbers"
    )]
    OneColumn,
    #[error("this needs rows of separate columns, and not sparse rows or text")]
    NeedsColumns,
    #[error("an index of your own cannot serve {what}")]
    OwnIndex { what: &'static str },
    #[error("the index {index:?} does not hold the points that its builder was given")]
    OtherPoints { index: &'static str },
    #[error("a model of sparse rows takes queries of numbers alone, with none missing")]
    NeedsPoints,
    #[error("the training texts have no {tokens}")]
    NoTokens { tokens: Tokens },
    #[error(
        "the metric inner-product is for searches only, since its distances can be negative and a \
         row need not be nearest to itself; use cosine"
    )]
    InnerProduct,
    #[error("the learned scale needs the rows' targets")]
    NeedsTargets,
    #[error("the learned scale needs Euclidean, Manhattan, Chebyshev or Minkowski distance")]
    LearnedMetric,
    #[error("the linear average needs the learned scale, and a model that is fitted as a whole")]
    NoSlopes,
    #[error("leave-one-out cannot take the linear average; use folds")]
    LinearLeftOut,
    #[error("a threshold must be from 0 to 1, not {share}")]
    Threshold { share: f64 },
    #[error("a quantile must be from 0 to 1, not {share}")]
    Quantile { share: f64 },
    #[error("the setting {setting} is for {task} only")]
    WrongTask { setting: String, task: &'static str },
    #[error(
        "the weight of class \"{class}\" must be a finite number of zero or more, not {weight}"
    )]
    ClassWeight { class: Class, weight: f64 },
    #[error("no row has the class \"{class}\"")]
    NoSuchClass { class: Class },
    #[error("a Classifier takes the weights of its own labels from Labels::class_weights")]
    UnnamedClasses,
    #[error("this needs a model to {wanted} one column, not one to {task} {columns}")]
    OtherModel { wanted: Task, task: Task, columns: usize },
    #[error("this needs the table that the model was fitted on")]
    OtherTable,
    #[error("row {row}: a neighbor's weight must be zero or more, not {weight}")]
    NeighborWeight { row: usize, weight: f64 },
    #[error("row {row}: its neighbors' distances must ascend from zero or more")]
    UnorderedDistances { row: usize },
    #[error("row {row}: a distance must be zero or more, not {distance}")]
    Distance { row: usize, distance: f64 },
    #[error(
        "row {row} has no answer: no training row is within the radius, or all its features are missing"
    )]
    NoAnswer { row: usize },
    #[error("these predictions hold no class probabilities")]
    NoShares,
    #[error("this model has no intervals, because only a model that was tuned knows its errors")]
    NoIntervals,
    #[error("an interval's level must be between 0 and 1, such as 0.9, not {level}")]
    Level { level: f64 },
    #[error("the calibration is not one that could be learned from this model's targets")]
    OtherCalibration,
    #[error("there is no memory for {rows} rows of {columns} values")]
    ResultTooLarge { rows: usize, columns: usize },
    #[error("unknown {option} {name:?}; the choices are {}", choices.join(", "))]
    UnknownName { option: &'static str, name: String, choices: &'static [&'static str] },
}

impl Error {
    /// The row that the error names, if it names one. Whoever passed a selection of rows can put
    /// the original number here.
    #[doc(hidden)]
    pub fn row_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Target { row, .. }
            | Self::OutOfScale { row, .. }
            | Self::NoSuchCode { row, .. }
            | Self::RowWeight { row, .. }
            | Self::NoSuchCategory { row, .. }
            | Self::MissingValue { row, .. }
            | Self::NeighborWeight { row, .. }
            | Self::UnorderedDistances { row }
            | Self::Distance { row, .. }
            | Self::NoAnswer { row } => Some(row),
            Self::Index(IndexError::Metric(error)) => error.row_mut(),
            _ => None,
        }
    }

    /// The column that the error is about, if it is about one, in the table that was passed.
    pub fn column(&self) -> Option<usize> {
        match self {
            Self::OutOfScale { column, .. }
            | Self::NoSuchCategory { column, .. }
            | Self::ColumnKind { column, .. }
            | Self::TooManyCategories { column, .. }
            | Self::CategoriesTooLarge { column, .. }
            | Self::CategoryMetric { column, .. }
            | Self::MissingValue { column, .. }
            | Self::Index(IndexError::Metric(
                MetricError::NotFinite { column, .. }
                | MetricError::TooLarge { column, .. }
                | MetricError::Singular { column },
            )) => Some(*column),
            _ => None,
        }
    }

    /// The same error, with any row that it names passed through `original`.
    #[must_use]
    #[doc(hidden)]
    pub fn renumber(mut self, original: impl FnOnce(usize) -> usize) -> Self {
        if let Some(row) = self.row_mut() {
            *row = original(*row);
        }
        self
    }

    /// The one of `choices` that has this `name` among their `names`.
    pub(crate) fn choose<C: Clone>(
        option: &'static str,
        name: &str,
        names: &'static [&str],
        choices: &[C],
    ) -> Result<C, Self> {
        let place = names.iter().position(|&known| known == name);
        place.map(|place| choices[place].clone()).ok_or_else(|| Self::unknown(option, name, names))
    }

    pub(crate) fn unknown(option: &'static str, name: &str, choices: &'static [&str]) -> Self {
        Self::UnknownName { option, name: name.to_owned(), choices }
    }
}

/// Lets an option, whose variants `strum` has named, list its choices and parse from their names.
macro_rules! option_names {
    ($type:ident, $option:literal) => {
        impl $type {
            /// Every choice.
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
            /// The names that the choices parse from and print as.
            pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;
        }

        impl std::str::FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                Error::choose($option, name, Self::NAMES, Self::ALL)
            }
        }
    };
}

pub(crate) use option_names;

impl From<MetricError> for Error {
    fn from(error: MetricError) -> Self {
        Self::Index(error.into())
    }
}
