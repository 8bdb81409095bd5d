//! The formats of a search's results, and what each of them implements.

use std::io;
use std::path::Path;

use knn_model::{Float, Neighbors};

use super::Escaping;
use super::neighbors::{Endings, Naming};

/// A format for the results of a search.
///
/// The arrays hold only the neighbours' rows, and need a search that finds k of them for each query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultFormat {
    /// A line for each neighbour.
    #[default]
    Csv,
    /// The columns of the CSV, with all text exactly as it is.
    #[cfg(feature = "parquet")]
    Parquet,
    /// NumPy's array of `int64`.
    Npy,
    /// An array of `int32`, in which each row starts with its length.
    Ivecs,
    /// An array of `int32`, after its numbers of rows and columns.
    Ibin,
}

impl ResultFormat {
    /// The format that a name's ending asks for, if it is one of these. A name without one is CSV.
    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        Some(match ending.to_str()? {
            "" | "csv" | "txt" => Self::Csv,
            #[cfg(feature = "parquet")]
            "parquet" => Self::Parquet,
            "npy" => Self::Npy,
            "ivecs" => Self::Ivecs,
            "ibin" => Self::Ibin,
            _ => return None,
        })
    }

    /// Whether it is one of the arrays.
    pub fn is_array(self) -> bool {
        matches!(self, Self::Npy | Self::Ivecs | Self::Ibin)
    }
}

/// How the results of one search are written.
#[derive(Default)]
pub(crate) struct Style {
    pub format: ResultFormat,
    pub escaping: Escaping,
    /// The search's k, which is the width of an array.
    pub k: Option<usize>,
}

/// Writes results in one format, in the order of the queries.
pub(super) trait Sink<T: Float> {
    /// Writes the neighbours of the next queries.
    fn neighbors(&mut self, found: &Neighbors<T>, naming: Naming<'_>) -> io::Result<()>;

    /// Writes the counts of the queries from the `first` on, which have these endings.
    fn counts(&mut self, first: usize, counts: &[usize], queries: &Endings) -> io::Result<()>;

    /// Writes whatever has been held back.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A number as a binary format holds it. Only the id of a row in a dynamic index can be too large.
pub(super) fn int64(number: u64) -> io::Result<i64> {
    let too_large = |_| io::Error::other(format!("{number} is too large for int64; write CSV"));
    number.try_into().map_err(too_large)
}
