/// Why points or a metric were refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("points need at least one column")]
    NoColumns,
    #[error("{values} values do not fill whole rows of {dimension} columns")]
    PartialRow { values: usize, dimension: usize },
    #[error("row {row} has {found} columns, but the first row has {expected}")]
    RaggedRow { row: usize, expected: usize, found: usize },
    #[error("there is no row {row} among {rows} rows")]
    NoSuchRow { row: usize, rows: usize },
    #[error("expected {expected} columns, found {found}")]
    Dimension { expected: usize, found: usize },
    #[error("row {row}, column {column}: {value} is not a finite number")]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error(
        "row {row}, column {column}: {value:e} is large enough to overflow a distance \
         (the limit is {limit:.3e}); scale the data down"
    )]
    TooLarge { row: usize, column: usize, value: f64, limit: f64 },
    #[error(
        "the points differ by at most {extent:e}, so their squared distances underflow \
         (the limit is {limit:.3e}); scale the data up"
    )]
    TooClose { extent: f64, limit: f64 },
    #[error("Minkowski's p must be at least 1, not {p}")]
    Exponent { p: f64 },
    #[error("unknown metric {name:?}; the metrics are {}", crate::BuiltinMetric::NAMES.join(", "))]
    UnknownMetric { name: String },
}
