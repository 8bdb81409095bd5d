//! The libraries' errors as Python's exceptions.

use knn_data::{Problem, WriteError};
use knn_model::{Error, FileError, IndexError, MetricError};
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyValueError};

pub type Result<T> = std::result::Result<T, Failure>;
/// A result, and the warnings about the rows that it comes from.
pub type Warned<R> = (R, Vec<String>);

/// A Python exception. `?` converts each of the libraries' errors into one.
pub struct Failure(PyErr);

impl Failure {
    pub fn invalid(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            // The message starts as scikit-learn's does, since users' code may look for that.
            Error::Index(IndexError::Metric(MetricError::NotFinite { value, .. })) => {
                let what = if value.is_nan() { "NaN" } else { "infinity" };
                Self::invalid(format!(
                    "Input X contains {what}: {error} (every value must be finite)"
                ))
            }
            _ if is_lack_of_memory(&error) => Self(PyMemoryError::new_err(error.to_string())),
            _ => Self::invalid(error),
        }
    }
}

fn is_lack_of_memory(error: &Error) -> bool {
    matches!(
        error,
        Error::ResultTooLarge { .. }
            | Error::Index(
                IndexError::Metric(MetricError::OutOfMemory { .. })
                    | IndexError::ResultTooLarge { .. }
            )
    )
}

impl From<IndexError> for Failure {
    fn from(error: IndexError) -> Self {
        Error::from(error).into()
    }
}

impl From<MetricError> for Failure {
    fn from(error: MetricError) -> Self {
        Error::from(error).into()
    }
}

impl From<knn_eval::Error> for Failure {
    fn from(error: knn_eval::Error) -> Self {
        match error {
            knn_eval::Error::Model(error) => error.into(),
            error => Self::invalid(error),
        }
    }
}

impl From<knn_data::Error> for Failure {
    fn from(error: knn_data::Error) -> Self {
        match &error.problem {
            Problem::OutOfMemory => Self(PyMemoryError::new_err(error.to_string())),
            Problem::Refused(cause) if is_lack_of_memory(cause) => {
                Self(PyMemoryError::new_err(error.to_string()))
            }
            _ => Self::invalid(error),
        }
    }
}

impl From<WriteError> for Failure {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Queries(error) => error.into(),
            WriteError::Search(error) => error.into(),
            WriteError::Io(error) => Self(error.into()),
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        let message = error.to_string();
        match error.without_path() {
            FileError::OutOfMemory { .. } => Self(PyMemoryError::new_err(message)),
            FileError::Io(cause) => Self(std::io::Error::new(cause.kind(), message).into()),
            _ => Self::invalid(message),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
