use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use knn_metric::Error as MetricError;

use super::{Content, VERSION};
use crate::error::Error;
use crate::kind::IndexKind;

/// Why a file could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileError {
    #[error("{}: {cause}", path.display())]
    At { path: PathBuf, cause: Box<FileError> },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a saved index or model")]
    Foreign,
    #[error(
        "the file is in format {version}, from a newer release; this one reads up to {VERSION}"
    )]
    Newer { version: u32 },
    #[error("the file is cut short or damaged: it ends within the section at byte {at}")]
    Truncated { at: u64 },
    #[error("the file is damaged: the section at byte {at} fails its checksum")]
    Checksum { at: u64 },
    #[error("the file is not valid: {reason}")]
    Invalid { reason: String },
    #[error("the file holds {saved}, not {wanted}")]
    Content { saved: Content, wanted: Content },
    #[error("the file holds {saved} values, not {wanted}")]
    Float { saved: &'static str, wanted: &'static str },
    #[error("the file was saved with the metric {saved}, not {wanted}")]
    Metric { saved: String, wanted: String },
    #[error("the file holds a {saved} index, not a {wanted} index")]
    Kind { saved: IndexKind, wanted: IndexKind },
    #[error("the file holds a {kind} index, which needs knn-index's feature `all-indexes`")]
    NotCompiled { kind: IndexKind },
    #[error("{what} cannot be saved: a file holds only what is built in")]
    Unsaveable { what: String },
    #[error("there is no memory for {bytes} more bytes")]
    OutOfMemory { bytes: usize },
    #[error(transparent)]
    Environment(Error),
}

impl FileError {
    /// This error with the path of its file, as `save` and `load` give it.
    pub fn at(self, path: impl AsRef<Path>) -> Self {
        Self::At { path: path.as_ref().into(), cause: Box::new(self.without_path()) }
    }

    /// What went wrong, to be matched on whether or not the error names a path.
    pub fn without_path(self) -> Self {
        if let Self::At { cause, .. } = self { *cause } else { self }
    }

    /// The error for content that makes no sense.
    pub fn invalid(reason: impl Display) -> Self {
        Self::Invalid { reason: reason.to_string() }
    }

    pub(crate) fn wrong_side(node: usize) -> Self {
        Self::invalid(format_args!("node {node} has a point on the wrong side of a split"))
    }
}

/// Content that an index would refuse to be built from makes the file invalid.
impl From<Error> for FileError {
    fn from(error: Error) -> Self {
        match error {
            Error::Metric(error) => error.into(),
            error => Self::invalid(error),
        }
    }
}

impl From<knn_engine::Error> for FileError {
    fn from(error: knn_engine::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<MetricError> for FileError {
    fn from(error: MetricError) -> Self {
        match error {
            MetricError::OutOfMemory { bytes } => Self::OutOfMemory { bytes },
            error => Self::invalid(error),
        }
    }
}
