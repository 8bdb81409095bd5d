use crate::{Float, IndexKind, MAX_NEIGHBORS, MAX_ROWS, MetricError, Space};

/// Why an index could not be built or searched.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Metric(#[from] MetricError),
    #[error("a radius must be zero or more, not {radius}")]
    Radius { radius: f64 },
    #[error("{rows} rows are too many: an index holds at most {MAX_ROWS}")]
    TooManyRows { rows: usize },
    #[error(
        "a result of {neighbors} or more neighbors is too large (a batch returns at most {MAX_NEIGHBORS}); \
         ask for fewer, or split the batch"
    )]
    ResultTooLarge { neighbors: u64 },
    #[error("the {index} index cannot serve the metric {metric} exactly; the linear scan can")]
    Unsupported { index: &'static str, metric: String },
    #[error(
        "unknown index {name:?}; the indexes are {}",
        IndexKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    )]
    UnknownIndex { name: String },
}

impl Error {
    /// The error by which the index of this name refuses the metric of `space`.
    pub fn unsupported<T: Float>(index: &'static str, space: &Space<T>) -> Self {
        let metric = space.metric();
        let metric = metric.as_builtin().map_or_else(|| format!("{metric:?}"), ToString::to_string);
        Self::Unsupported { index, metric }
    }
}
