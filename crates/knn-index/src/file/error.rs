use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use knn_metric::Error as MetricError;

use super::{Content, VERSION};
use crate::error::Error;
use crate::kind::IndexKind;

/// Why a file could not be saved or loaded. The message is complete, and an I/O error is also its
/// [`source`](std::error::Error::source), whether or not it names a path.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileError {
    At { path: PathBuf, cause: Box<FileError> },
    Io(io::Error),
    Foreign,
    Newer { version: u32 },
    Truncated { at: u64 },
    Checksum { at: u64 },
    Invalid { reason: String },
    Content { saved: Content, wanted: Content },
    Float { saved: &'static str, wanted: &'static str },
    Metric { saved: String, wanted: String },
    Kind { saved: IndexKind, wanted: IndexKind },
    NotCompiled { kind: IndexKind },
    Unsaveable { what: String },
    OutOfMemory { bytes: usize },
    Environment(Error),
}

impl Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At { path, cause } => write!(out, "{}: {cause}", path.display()),
            Self::Io(error) => error.fmt(out),
            Self::Foreign => write!(out, "this is not a saved index or model"),
            Self::Newer { version } => write!(
                out,
                "the file is in format {version}, from a newer release; this one reads up to {VERSION}"
            ),
            Self::Truncated { at } => write!(
                out,
                "the file is cut short or damaged: it ends within the section at byte {at}"
            ),
            Self::Checksum { at } => {
                write!(out, "the file is damaged: the section at byte {at} fails its checksum")
            }
            Self::Invalid { reason } => write!(out, "the file is not valid: {reason}"),
            Self::Content { saved, wanted } => write!(out, "the file holds {saved}, not {wanted}"),
            Self::Float { saved, wanted } => {
                write!(out, "the file holds {saved} values, not {wanted}")
            }
            Self::Metric { saved, wanted } => {
                write!(out, "the file was saved with the metric {saved}, not {wanted}")
            }
            Self::Kind { saved, wanted } => {
                write!(out, "the file holds a {saved} index, not a {wanted} index")
            }
            Self::NotCompiled { kind } => write!(
                out,
                "the file holds a {kind} index, which needs knn-index's feature `all-indexes`"
            ),
            Self::Unsaveable { what } => {
                write!(out, "{what} cannot be saved: a file holds only what is built in")
            }
            Self::OutOfMemory { bytes } => write!(out, "there is no memory for {bytes} more bytes"),
            Self::Environment(error) => error.fmt(out),
        }
    }
}

// This is not derived, because a path must not come between an error and its source.
impl std::error::Error for FileError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::At { cause, .. } => cause.source(),
            Self::Io(error) => Some(error),
            _ => None,
        }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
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
