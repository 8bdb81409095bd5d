//! Traces a refusal by a model or an index back to the file's line and column.

use knn_model::{Error as ModelError, IndexError, MetricError};

use crate::error::{Error, Problem};
use crate::table::origin::Origin;

/// Where some features were in their file, so that a refusal of them can name the line and column.
#[derive(Debug)]
pub struct Locator {
    pub(crate) origin: Origin,
    pub(crate) columns: Vec<usize>,
    pub(crate) skipped: Option<String>,
}

impl Locator {
    pub(crate) fn new(origin: Origin, columns: Vec<usize>) -> Self {
        Self { origin, columns, skipped: None }
    }

    /// For all the columns of an array, from this row of it on.
    pub(crate) fn of_array(origin: &Origin, first_row: usize) -> Self {
        let mut origin = origin.clone();
        origin.numbering.set(0, first_row as u64);
        let columns = (0..origin.width).collect();
        Self::new(origin, columns)
    }

    /// A line that says what was skipped in a file of queries, if anything was.
    pub fn skipped(&self) -> Option<&str> {
        self.skipped.as_deref()
    }

    /// Restates a refusal of these features in terms of the file.
    pub fn locate(&self, error: impl Into<ModelError>) -> Error {
        let mut error = error.into();
        let (row, mut column) = (error.row_mut().copied(), error.column());
        let problem = match error {
            ModelError::OutOfScale { value, .. } => Problem::OutOfScale { value },
            ModelError::Index(IndexError::Metric(MetricError::TooLarge {
                value, limit, ..
            })) => Problem::TooLarge { value, limit },
            ModelError::Index(IndexError::Metric(MetricError::Latitude { value, .. })) => {
                column = Some(0);
                Problem::Latitude { value }
            }
            ModelError::Index(IndexError::Metric(MetricError::NotFinite { value, .. })) => {
                if value.is_nan() { Problem::Missing } else { Problem::NotFinite { value } }
            }
            ModelError::Index(IndexError::Metric(MetricError::NotByte {
                value,
                column: at,
                ..
            })) => {
                column = Some(at);
                Problem::NotByte { value }
            }
            ModelError::Index(IndexError::Metric(MetricError::Singular { .. })) => {
                Problem::Singular
            }
            // These name the column themselves, but by its position among the features.
            mut error => {
                if let ModelError::TooManyCategories { name, .. }
                | ModelError::CategoriesTooLarge { name, .. }
                | ModelError::CategoryMetric { name, .. } = &mut error
                {
                    *name = "this column".into();
                }
                Problem::Refused(error)
            }
        };
        let column = column.and_then(|column| self.columns.get(column).copied());
        let place = row.map_or_else(
            || self.origin.place(None, column),
            |row| self.origin.row_place(row, column),
        );
        Error { place, problem }
    }
}
