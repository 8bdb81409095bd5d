//! Reads a second file a batch at a time, with the columns of the first.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use knn_model::table::Schema;
use knn_model::{Float, Points};

use super::cleaning::{self, MissingValues};
use super::features::Features;
use super::names::Names;
use super::places::Places;
use crate::error::{Error, Problem};
use crate::read::options::{Expect, ReadOptions};
use crate::read::reader::Reader;
use crate::table::Table;
use crate::table::declared::Part;

/// A file of rows to search for or to predict, which is read a batch at a time with the columns of
/// the rows that were indexed or fitted. It prints as a line that says how.
///
/// Columns are matched by name if both files have a header, in any order and with any others among
/// them. Otherwise the file has the first one's columns, those but the label, or the features alone.
#[derive(Debug)]
pub struct Queries {
    reader: Reader,
    pub(crate) features: Features,
    /// The names of the columns that are carried through.
    pub(crate) kept: Vec<String>,
    missing: MissingValues,
    /// The decimal mark that each column has needed so far.
    marks: HashMap<usize, Option<char>>,
    /// The next batch, if it has already been read for an estimate.
    ahead: Option<Table>,
    /// The share of the file before the last batch that was handed out, and after it.
    pub(crate) span: (f64, f64),
}

impl Queries {
    /// Opens a file of queries for rows that have `schema`. The columns in `ignore` do not count
    /// when positions are matched.
    pub fn open(
        path: impl AsRef<Path>,
        options: ReadOptions,
        schema: &Schema,
        ignore: &[String],
    ) -> Result<Self, Error> {
        let reader = Reader::open_as(path.as_ref(), options, Expect::Like(schema))?;
        let ignored = Names::new(&reader.origin).lists(ignore)?;
        let features = Features::find(schema, &reader.origin, &ignored)?;
        let (missing, marks) = (MissingValues::new(&[]), HashMap::new());
        Ok(Self {
            reader,
            features,
            kept: Vec::new(),
            missing,
            marks,
            ahead: None,
            span: (0.0, 0.0),
        })
    }

    /// Adds values that stand for a missing cell to those of the first file. They are given as in
    /// [`Selection::missing`](crate::Selection::missing), and an empty entry drops the first file's.
    #[must_use]
    pub fn missing(self, values: &[String]) -> Self {
        Self { missing: MissingValues::new(values), ..self }
    }

    /// About how many rows are left, judged by the next batch.
    pub fn estimate(&mut self) -> Result<usize, Error> {
        self.ahead = self.take()?;
        let rows = self.ahead.as_ref().map_or(0, Table::rows);
        Ok(match self.reader.done() {
            Some(done) => (rows as f64 / done) as usize,
            None => usize::MAX,
        })
    }

    /// All the rows at once, which must be numbers with none missing.
    pub fn into_points<T: Float>(self) -> Result<(Points<T>, Places), Error> {
        let first = self.ahead.unwrap_or_else(|| Table::new(self.reader.origin.clone()));
        let mut table = self.reader.read_after(first, &|_| {})?;
        cleaning::conform(&mut table, &self.features.known(), &self.missing)?;
        self.features.points(table)
    }

    /// Makes the batches mirror the file, with the spelling of the columns in `keep`.
    pub(crate) fn mirror(&mut self, keep: &[String]) -> Result<(), Error> {
        let mut columns = Names::new(&self.reader.origin).lists(keep)?;
        let mut seen = vec![false; self.reader.origin.width];
        columns.retain(|&column| !std::mem::replace(&mut seen[column], true));
        self.kept = columns.iter().map(|&column| self.reader.origin.title(column)).collect();
        self.reader.mirror(columns);
        Ok(())
    }

    pub(crate) fn batch(&mut self) -> Result<Option<Table>, Error> {
        let mut batch = self.take()?;
        if let Some(batch) = &mut batch {
            let found = cleaning::conform(batch, &self.features.known(), &self.missing)?;
            for (column, mark) in found.marks {
                // Earlier batches have been answered, so it is too late to read them another way.
                if *self.marks.entry(column).or_insert(mark) != mark {
                    return Err(batch.origin.cell_error(0, column, Problem::ChangedDecimal));
                }
            }
        }
        self.span = (self.span.1, self.reader.done().unwrap_or(0.0));
        Ok(batch)
    }

    /// Whether the file names its rows, as word vectors do.
    pub(crate) fn has_row_words(&self) -> bool {
        self.reader.origin.playing(Part::Name).next().is_some()
    }

    /// One of the features, as a message names it.
    pub(crate) fn describe(&self, feature: usize) -> String {
        self.reader.origin.list(&self.features.places[feature..=feature])
    }

    fn take(&mut self) -> Result<Option<Table>, Error> {
        self.ahead.take().map_or_else(|| self.reader.batch(), |batch| Ok(Some(batch)))
    }
}

impl fmt::Display for Queries {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = &self.reader.origin;
        write!(out, "{} ({}): {}", origin.file, origin.form, origin.list(&self.features.places))
    }
}
