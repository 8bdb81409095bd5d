use crate::metric::builtin::BuiltinMetric;
use crate::points::float::Float;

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
    #[error("sparse rows have at most {} columns, not {dimension}", u32::MAX)]
    TooManyColumns { dimension: usize },
    #[error(
        "sparse rows need as many values as columns, and starts that rise from 0 to that number"
    )]
    SparseLayout,
    #[error("row {row}: there is no column {column} among {dimension} columns")]
    NoSuchColumn { row: usize, column: i64, dimension: usize },
    #[error(
        "sparse rows take the metrics cosine, inner-product, euclidean, manhattan and jaccard, not {metric}"
    )]
    DenseMetric { metric: String },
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
    #[error("row {row}, column {column}: hamming-bits takes packed bytes, and {value} is not one")]
    NotByte { row: usize, column: usize, value: f64 },
    #[error("Minkowski's p must be at least 1, not {p}")]
    Exponent { p: f64 },
    #[error("{metric} is for {expected} columns, but the points have {found}")]
    MetricDimension { metric: &'static str, expected: usize, found: usize },
    #[error("the weight of column {column} must be finite and not negative, not {weight}")]
    Weight { column: usize, weight: f64 },
    #[error("the cap of column {column} must be zero or more, not {cap}")]
    Cap { column: usize, cap: f64 },
    #[error("the periodic box's side in column {column} must be more than zero, not {side}")]
    Side { column: usize, side: f64 },
    #[error("row {row}, column {column}: {value} is outside the periodic box")]
    OutsideBox { row: usize, column: usize, value: f64 },
    #[error("a sphere's radius must be from 1e-20 to 1e20, not {radius}")]
    SphereRadius { radius: f64 },
    #[error(
        "row {row}, column 0: {value} is no latitude, which is at most {limit} either way \
         and comes before the longitude"
    )]
    Latitude { row: usize, value: f64, limit: f64 },
    #[error("{values} values do not make a square matrix")]
    NotSquare { values: usize },
    #[error("the covariance is not symmetric in row {row}, column {column}")]
    Asymmetric { row: usize, column: usize },
    #[error(
        "the covariance is singular, or not positive definite: column {column} is constant, \
         or follows from the columns before it"
    )]
    Singular { column: usize },
    #[error(
        "the covariance of {rows} rows is singular: it takes more rows than the {columns} columns"
    )]
    TooFewForCovariance { rows: usize, columns: usize },
    #[error("the covariance is incomplete or out of range")]
    UnsoundCovariance,
    #[error("row {row} should be a unit vector, and is not")]
    NotUnit { row: usize },
    #[error("there is no memory for {bytes} more bytes")]
    OutOfMemory { bytes: usize },
    #[error("unknown metric {name:?}; the metrics are {}", BuiltinMetric::NAMES.join(", "))]
    UnknownMetric { name: String },
}

impl Error {
    /// The number of the row whose values were refused, for a caller that numbers its rows
    /// differently.
    pub fn row_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::NotFinite { row, .. }
            | Self::TooLarge { row, .. }
            | Self::NotByte { row, .. }
            | Self::NoSuchColumn { row, .. }
            | Self::Latitude { row, .. } => Some(row),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn out_of_range<T: Float>(row: usize, column: usize, value: T, limit: T) -> Self {
        let (value, limit) = (value.to_f64(), limit.to_f64());
        if value.is_finite() {
            Self::TooLarge { row, column, value, limit }
        } else {
            Self::NotFinite { row, column, value }
        }
    }
}
