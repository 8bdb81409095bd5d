use std::str::FromStr;

use knn_engine::Error as EngineError;
use knn_metric::space::Space;
use knn_metric::{Error as MetricError, Float, Metric};

use crate::kind::IndexKind;

/// The most rows that an index holds.
pub const MAX_ROWS: usize = u32::MAX as usize - 64;
/// The most neighbours that one batch returns, over all its queries.
pub const MAX_NEIGHBORS: usize = i32::MAX as usize;

/// Why an index could not be built or searched.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Metric(#[from] MetricError),
    #[error("a radius must be zero or more, not {radius}")]
    Radius { radius: f64 },
    #[error("column {column}: a box cannot go from {low} up to {high}")]
    BoxSide { column: usize, low: f64, high: f64 },
    #[error(
        "{metric} maps the rows to other coordinates, so its index cannot list those in a box; \
         use an index under euclidean for that"
    )]
    BoxOfMappedRows { metric: String },
    #[error("{queries} queries need as many radii, not {radii}")]
    RadiusCount { radii: usize, queries: usize },
    #[error(
        "pairs need a radius and no k, and within one set they need the same radius for all rows"
    )]
    PairsNeedRadius,
    #[error("the set or mask is for {made_for} rows, but the index has {rows}")]
    RowSetLength { made_for: usize, rows: usize },
    #[error("{rows} rows are too many: an index holds at most {MAX_ROWS}")]
    TooManyRows { rows: usize },
    #[error(
        "a result of {neighbors} or more neighbors is too large (a batch returns at most {MAX_NEIGHBORS}); \
         ask for fewer, or split the batch"
    )]
    ResultTooLarge { neighbors: u64 },
    #[error(
        "{rows} rows of {dimension} columns are too many: synthetic data has at most 2^30 values"
    )]
    TooManyValues { rows: usize, dimension: usize },
    #[error("there are only {found} {what} to draw from, not {wanted}")]
    TooFewToDraw { what: &'static str, found: usize, wanted: usize },
    #[error("there are no queries to time")]
    NothingToTime,
    #[error("{rows} rows need as many ids, not {ids}")]
    IdCount { ids: usize, rows: usize },
    #[error("the {rows} rows of {of} need as many weights, not {weights}")]
    WeightCount { of: &'static str, weights: usize, rows: usize },
    #[error("the weight of row {row} of {of} is {weight}, and must be finite")]
    Weight { of: &'static str, row: usize, weight: f64 },
    #[error("no row has the id {id}")]
    UnknownId { id: u64 },
    #[error("the id {id} comes twice in the batch")]
    RepeatedId { id: u64 },
    #[error("a row has the id {id} already; replace it, or remove it first")]
    IdInUse { id: u64 },
    #[error("the id {id} is too large for this platform, where answers give ids as usize")]
    IdTooLarge { id: u64 },
    #[error("an empty index has no points to learn the metric's covariance from; give one")]
    NothingToLearnFrom,
    #[error(
        "a set of rows belongs to a static index; filter other searches by a function of the id or row"
    )]
    RowSetOfStaticIndex,
    #[error("the search was cancelled")]
    Cancelled,
    #[error("lists need as many values as rows, and starts that rise from 0 to that number")]
    Lists,
    #[error(
        "{metric} learns from the points, so each part of them would have a distance of its own"
    )]
    LearningMetric { metric: String },
    #[error("the {index} index cannot serve the metric {metric} exactly; the linear scan can")]
    Unsupported { index: &'static str, metric: String },
    #[error(
        "unknown index {name:?}; the indexes are {}",
        IndexKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    )]
    UnknownIndex { name: String },
    #[error("unknown shape {name:?}")]
    UnknownShape { name: String },
    #[error("the environment variable KNN_SIMD must be avx512, avx2 or baseline, not {name:?}")]
    UnknownInstructionSet { name: String },
}

impl Error {
    /// The same error for queries that start at this one of a longer batch.
    pub(crate) fn counted_from(mut self, first: usize) -> Self {
        if let Self::Metric(error) = &mut self
            && let Some(row) = error.row_mut()
        {
            *row += first;
        }
        self
    }

    /// The error by which the index of this name refuses the metric of `space`.
    pub fn unsupported<T: Float>(index: &'static str, space: &Space<T>) -> Self {
        Self::Unsupported { index, metric: short_name(&**space.metric()) }
    }
}

/// A metric's name for an error message, cut short if it lists many parameters.
pub(crate) fn short_name<T: Float>(metric: &dyn Metric<T>) -> String {
    const LONGEST: usize = 60;
    let name = metric.as_builtin().map_or_else(|| format!("{metric:?}"), ToString::to_string);
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name,
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Metric(error) => Self::Metric(error),
            EngineError::Cancelled => Self::Cancelled,
            EngineError::ResultTooLarge(neighbors) => Self::ResultTooLarge { neighbors },
            EngineError::UnknownInstructionSet(name) => Self::UnknownInstructionSet { name },
        }
    }
}

impl FromStr for IndexKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let kind = Self::ALL.iter().chain(Self::SPARSE).find(|kind| kind.name() == name);
        kind.copied().ok_or_else(|| Error::UnknownIndex { name: name.to_owned() })
    }
}
