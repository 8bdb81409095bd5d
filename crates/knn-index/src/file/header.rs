use std::collections::BTreeSet;
use std::fmt;

use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Float};
use serde::{Deserialize, Serialize};

use super::FileError;
use crate::error::{MAX_ROWS, short_name};
use crate::kind::IndexKind;
use crate::search::Index;

/// As in PNG's signature, these bytes do not survive being treated as text.
pub(super) const MAGIC: [u8; 8] = *b"\x89KNN\r\n\x1a\n";

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 3;

/// From format 3 on, a section's content starts at a multiple of this many bytes, which is a cache line.
pub(super) const ALIGNMENT: u64 = 64;

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    /// An index alone.
    Index,
    /// A model: its index, then sections of its own.
    Model,
    /// An index of a table, then sections with some of that table's columns or with its scaling.
    Lookup,
    /// A dynamic index: a linear scan of its live rows, then their ids.
    Dynamic,
}

impl fmt::Display for Content {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Index => "an index",
            Self::Model => "a model",
            Self::Lookup => "an index with its table's columns",
            Self::Dynamic => "a dynamic index",
        })
    }
}

/// What a file holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// The file's format.
    pub version: u32,
    /// What the file is for.
    pub content: Content,
    /// The index's [`Float::NAME`].
    pub float: &'static str,
    /// The index's structure, which is never `Auto`.
    pub kind: IndexKind,
    /// The index's metric, with whatever it learned from the points.
    pub metric: BuiltinMetric,
    /// The index's length.
    pub rows: usize,
    /// A name for each column of a query, which is empty if it has none. A sparse index lists no
    /// columns.
    pub columns: Vec<String>,
    /// Where those columns stood in the table that they were chosen from.
    pub origin: Option<Origin>,
}

/// Where an index's columns stood in a table, so that they can be found in one without names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The number of columns in the table.
    pub width: usize,
    /// The place there of each of the index's columns, from 0.
    pub places: Vec<usize>,
}

impl Origin {
    fn check(&self, columns: usize) -> Result<(), FileError> {
        let places: BTreeSet<_> = self.places.iter().filter(|&&at| at < self.width).collect();
        let sound = places.len() == columns && self.places.len() == columns;
        if sound { Ok(()) } else { Err(FileError::invalid("its columns' places make no sense")) }
    }
}

/// The first section. It has an entry for each column, so that even without rows the file's size
/// bounds the dimension. A sparse index has no entries, and allocates nothing for each column.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    content: Content,
    float: String,
    kind: String,
    rows: u64,
    columns: Vec<String>,
    origin: Option<Origin>,
    metric: BuiltinMetric,
}

impl Stored {
    pub fn of<T: Float>(
        content: Content,
        index: &dyn Index<T>,
        names: &[String],
        origin: Option<Origin>,
    ) -> Result<Self, FileError> {
        let (kind, metric) = (index.name(), index.space().metric());
        let unsaveable = |what| FileError::Unsaveable { what };
        index.kind().ok_or_else(|| unsaveable(format!("the index {kind:?}")))?;
        let builtin = metric.as_builtin().cloned();
        let metric =
            builtin.ok_or_else(|| unsaveable(format!("the metric {}", short_name(&**metric))))?;
        let mut columns = names.to_vec();
        let is_sparse = index.sparse_rows().is_some();
        columns.resize(if is_sparse { 0 } else { index.space().dimension() }, String::new());
        origin.iter().try_for_each(|origin| origin.check(columns.len()))?;
        let (float, kind, rows) = (T::NAME.into(), kind.into(), index.len() as u64);
        Ok(Self { content, float, kind, rows, columns, origin, metric })
    }

    pub fn check(self, version: u32) -> Result<Header, FileError> {
        let Self { content, float, kind, rows, columns, origin, metric } = self;
        origin.iter().try_for_each(|origin| origin.check(columns.len()))?;
        let unknown = |what, name| FileError::invalid(format_args!("unknown {what} {name:?}"));
        let known = [f32::NAME, f64::NAME].into_iter().find(|&name| name == float);
        let float = known.ok_or_else(|| unknown("float type", &float))?;
        let kind = IndexKind::of_structure(&kind).ok_or_else(|| unknown("index", &kind))?;
        if rows > MAX_ROWS as u64 {
            return Err(FileError::invalid(format_args!("no index holds {rows} rows")));
        }
        Ok(Header { version, content, float, kind, metric, rows: rows as usize, columns, origin })
    }
}

impl Header {
    /// The space of a dense index.
    pub(super) fn space<T: Float>(&self) -> Result<Space<T>, FileError> {
        Ok(Space::restore(self.metric.clone(), self.columns.len())?)
    }

    /// Whether the file is to be loaded as `f32`, rather than `f64`.
    pub fn is_f32(&self) -> bool {
        self.float == f32::NAME
    }

    /// Refuses a file that was saved with another metric.
    pub fn require_metric(&self, wanted: &BuiltinMetric) -> Result<(), FileError> {
        if wanted.describes(&self.metric) {
            return Ok(());
        }
        Err(FileError::Metric {
            saved: short_name::<f64>(&self.metric),
            wanted: short_name::<f64>(wanted),
        })
    }

    /// Refuses a file that holds another structure. `Auto` accepts any.
    pub fn require_kind(&self, wanted: IndexKind) -> Result<(), FileError> {
        if [IndexKind::Auto, self.kind].contains(&wanted) {
            return Ok(());
        }
        Err(FileError::Kind { saved: self.kind, wanted })
    }
}
