//! Reads a second file a batch at a time, with the columns of the first.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use knn_model::table::Schema;
use knn_model::{BuiltinMetric, Column, Float, Points};

use super::cleaning::{self, MissingValues};
use super::features::Features;
use super::locator::Locator;
use super::names::{Names, loosely};
use crate::error::{Error, Problem};
use crate::read::Frame;
use crate::read::options::{Expect, ReadOptions};
use crate::read::reader::Reader;
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::declared::Part;
use crate::table::origin::Origin;
use crate::table::texts::Texts;

/// A file of rows to search for or to predict, which is read a batch at a time with the columns of
/// the rows that were indexed or fitted. It prints as a line that says how.
///
/// Columns are matched by name if both files have a header, in any order and with any others among
/// them. Otherwise the file has the first one's columns, those but the label, or the features alone.
#[derive(Debug)]
pub struct Queries {
    pub(crate) reader: Reader,
    pub(crate) features: Features,
    /// The names of the columns that are carried through.
    pub(crate) kept: Vec<String>,
    /// Names in the first file, each with the name that this file has for it.
    renamed: Vec<(String, String)>,
    /// The columns whose spelling a look-up needs.
    spelt: Vec<usize>,
    missing: MissingValues,
    /// The decimal mark that each column has needed so far.
    marks: HashMap<usize, Option<char>>,
    /// The columns of the latitude and the longitude, under haversine distance.
    coordinates: Option<[usize; 2]>,
    /// The next batch, if it has already been read for an estimate.
    ahead: Option<Table>,
    /// The fraction of the file before the last batch that was handed out, and after it.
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
        Self::start(path.as_ref(), options, schema, ignore, Vec::new())
    }

    /// Opens a file of queries that has other names for some columns than the first file had. Each
    /// of the `pairs` has the two names of one column, in either order. That is a column of `schema`,
    /// or one of these `others`.
    pub fn open_matching(
        path: impl AsRef<Path>,
        options: ReadOptions,
        schema: &Schema,
        others: &[String],
        pairs: &[(String, String)],
    ) -> Result<Self, Error> {
        let names = schema.columns.iter().filter_map(|column| column.name.as_ref()).chain(others);
        let known = |name: &String| {
            let exact = names.clone().find(|known| *known == name);
            exact.or_else(|| names.clone().find(|known| loosely(known) == loosely(name))).cloned()
        };
        let orient = |(first, second): &(String, String)| match (known(first), known(second)) {
            (Some(ours), _) => Ok((ours, second.clone())),
            (None, Some(ours)) => Ok((ours, first.clone())),
            (None, None) => {
                let (first, second) = (first.clone(), second.clone());
                let file = Origin::new(&path.as_ref().to_string_lossy());
                Err(file.error(Problem::NothingToMatch { first, second }))
            }
        };
        let renamed = pairs.iter().map(orient).collect::<Result<_, _>>()?;
        let mut queries = Self::start(path.as_ref(), options, schema, &[], renamed)?;
        // An empty row is a query too, or the later ones would get the wrong numbers.
        queries.reader.format.keep_empty_rows();
        Ok(queries)
    }

    fn start(
        path: &Path,
        options: ReadOptions,
        schema: &Schema,
        ignore: &[String],
        renamed: Vec<(String, String)>,
    ) -> Result<Self, Error> {
        let mut theirs = Cow::Borrowed(schema);
        for (ours, other) in &renamed {
            let is_ours = |column: &Column| column.name.as_ref() == Some(ours);
            if let Some(at) = schema.columns.iter().position(is_ours) {
                theirs.to_mut().columns[at].name = Some(other.clone());
            }
        }
        let reader = Reader::open_as(path, options, Expect::Like(&theirs))?;
        let names = Names::new(&reader.origin);
        for (ours, other) in &renamed {
            let is_feature = schema.columns.iter().any(|it| it.name.as_ref() == Some(ours));
            // Without a header, features would go by their positions and the pair would be ignored.
            _ = if is_feature { names.named(other) } else { names.find(other) }?;
        }
        let mut features = Features::find(&theirs, &reader.origin, &names.lists(ignore)?)?;
        if !renamed.is_empty() {
            features.schema.columns.clone_from(&schema.columns);
        }
        Ok(Self { renamed, ..Self::with_features(reader, features) })
    }

    /// Takes the rows of a [`Frame`] as queries for rows that have `schema`.
    pub fn of_frame(frame: Frame, schema: &Schema) -> Result<Self, Error> {
        let reader = frame.into_reader_like(schema)?;
        let features = Features::find(schema, &reader.origin, &[])?;
        Ok(Self::with_features(reader, features))
    }

    fn with_features(reader: Reader, features: Features) -> Self {
        Self {
            reader,
            features,
            kept: Vec::new(),
            renamed: Vec::new(),
            spelt: Vec::new(),
            missing: MissingValues::new(&[]),
            marks: HashMap::new(),
            coordinates: None,
            ahead: None,
            span: (0.0, 0.0),
        }
    }

    /// Adds values that stand for a missing cell to those of the first file. They are given as in
    /// [`Selection::missing`](crate::Selection::missing), and an empty entry drops the first file's.
    #[must_use]
    pub fn missing(self, values: &[String]) -> Self {
        Self { missing: MissingValues::new(values), ..self }
    }

    /// Prepares the features for `metric`, as [`Dataset::for_metric`](crate::Dataset::for_metric) does.
    #[must_use]
    pub fn for_metric(mut self, metric: &BuiltinMetric) -> Self {
        if matches!(metric, BuiltinMetric::Haversine(_)) {
            self.coordinates = self.features.latitude_first(&self.reader.origin);
        }
        self
    }

    /// A line that says what has been skipped in the batches so far, if anything has.
    pub fn skipped(&self) -> Option<String> {
        self.reader.omissions.note().map(|note| format!("{}: {note}", self.origin().file))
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
    pub fn into_points<T: Float>(self) -> Result<(Points<T>, Locator), Error> {
        let first = self.ahead.unwrap_or_else(|| Table::new(self.reader.origin.clone()));
        let mut table = self.reader.read_into(first, &mut Texts::default(), &|_| {})?;
        cleaning::conform(&mut table, &self.features.known(), &self.missing)?;
        let skipped = table.skipped();
        self.features
            .points(table)
            .map(|(points, locator)| (points, Locator { skipped, ..locator }))
    }

    /// Makes the batches mirror the file: the columns in `keep` keep their spelling, and a line of bare
    /// delimiters above a row is a row of missing cells.
    pub(crate) fn mirror(&mut self, keep: &[String]) -> Result<(), Error> {
        let mut columns = Names::new(&self.reader.origin).lists(keep)?;
        let mut seen = vec![false; self.reader.origin.width];
        columns.retain(|&column| !std::mem::replace(&mut seen[column], true));
        self.kept = columns.iter().map(|&column| self.reader.origin.title(column)).collect();
        self.reader.format.keep_empty_rows();
        self.reader.format.mirror(columns);
        Ok(())
    }

    /// Makes the batches keep the spelling of these columns. A batch that has been read ahead must
    /// have kept the same.
    pub(crate) fn spell(&mut self, columns: Vec<usize>) -> Result<(), Error> {
        if self.ahead.is_some() && columns != self.spelt {
            return Err(self.origin().error(Problem::KeptTooLate));
        }
        self.spelt.clone_from(&columns);
        self.reader.format.mirror(columns);
        Ok(())
    }

    /// The file's name and header.
    pub(crate) fn origin(&self) -> &Origin {
        &self.reader.origin
    }

    /// The column that the first file has under this name or number.
    pub(crate) fn column(&self, name: &str) -> Result<usize, Error> {
        let pair = self.renamed.iter().find(|(ours, _)| ours == name);
        Names::new(self.origin()).find(pair.map_or(name, |(_, theirs)| theirs))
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

    /// For each row of a batch, whether it is nowhere: it lacks all its features, or a latitude or a
    /// longitude. Sparse rows and texts have rules of their own.
    pub(crate) fn rows_without_position(&self, batch: &Table, is_on_sphere: bool) -> Vec<bool> {
        let is_nowhere = |row: usize| {
            let mut cells = self.features.positions.iter().map(|&column| batch.cell(row, column));
            let is_missing = |cell| matches!(cell, Cell::Missing);
            if is_on_sphere { cells.any(is_missing) } else { cells.all(is_missing) }
        };
        (0..batch.rows()).map(|row| !self.features.is_sparse() && is_nowhere(row)).collect()
    }

    /// A batch as points. A point cannot have missing values, so the rows that are nowhere, and will
    /// not be searched for, get zeros.
    pub(crate) fn points<T: Float>(
        &self,
        mut batch: Table,
        is_nowhere: &[bool],
    ) -> Result<(Points<T>, Locator), Error> {
        let columns = if is_nowhere.contains(&true) { &self.features.positions[..] } else { &[] };
        for &column in columns {
            let mut rows = is_nowhere.iter();
            batch.rewrite(column, |cell, _, _| {
                if rows.next() == Some(&true) {
                    *cell = 0.0;
                }
            });
        }
        self.features.points(batch)
    }

    /// Whether the file names its rows, as word vectors do.
    pub(crate) fn has_row_words(&self) -> bool {
        self.reader.origin.playing(Part::Name).next().is_some()
    }

    /// One of the features, as a message names it.
    pub(crate) fn describe(&self, feature: usize) -> String {
        self.reader.origin.list(&self.features.positions[feature..=feature])
    }

    fn take(&mut self) -> Result<Option<Table>, Error> {
        self.ahead.take().map_or_else(|| self.reader.batch(), |batch| Ok(Some(batch)))
    }
}

impl fmt::Display for Queries {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = &self.reader.origin;
        write!(out, "{} ({}): ", origin.file, origin.form)?;
        match self.coordinates.map(|columns| columns.map(|at| origin.list(&[at]))) {
            Some([latitude, longitude]) => {
                write!(out, "latitude: {latitude}; longitude: {longitude}")
            }
            None => out.write_str(&origin.list(&self.features.positions)),
        }
    }
}
