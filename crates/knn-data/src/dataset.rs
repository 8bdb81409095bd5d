use std::fmt;
use std::path::{Path, PathBuf};

use knn_model::MetricError;

use crate::origin::Origin;
use crate::{Error, Float, IndexError, Labels, ModelError, Points, Problem, Table};

/// The roles of a table's columns. Each is given by its name or, failing that, its number from 1.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Where the labels are.
    pub label: LabelSource,
    /// The features, in this order. If there are none, every column but the label is one.
    pub features: Vec<String>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
}

/// Where a table's labels are.
#[derive(Clone, Debug, Default)]
pub enum LabelSource {
    /// It has none.
    #[default]
    None,
    /// In its last column.
    Last,
    /// In this column.
    Column(String),
    /// In a file of one column.
    File(PathBuf),
}

/// A table whose columns have their roles. It prints as a line that says how the file was read.
#[derive(Debug)]
pub struct Dataset {
    table: Table,
    features: Vec<usize>,
    label: Option<usize>,
    labels: Option<Labels>,
}

impl Table {
    /// Gives the columns their roles. There must be a row, and a feature.
    pub fn select(self, selection: &Selection) -> Result<Dataset, Error> {
        let origin = &self.origin;
        if self.rows() == 0 {
            return Err(origin.error(Problem::NoRows));
        }
        let (label, file) = match &selection.label {
            LabelSource::None => (None, None),
            LabelSource::Last => (Some(self.width() - 1), None),
            LabelSource::Column(name) => (Some(origin.find(name)?), None),
            LabelSource::File(path) => (None, Some(path.as_path())),
        };
        let find = |names: &[String]| -> Result<Vec<_>, _> {
            names.iter().map(|name| origin.find(name)).collect()
        };
        let mut features = find(&selection.features)?;
        if label.is_some_and(|label| features.contains(&label)) {
            let place = origin.place(None, label);
            return Err(Error { place, problem: Problem::LabelAsFeature });
        }
        if features.is_empty() {
            features.extend(0..self.width());
        }
        let mut taken = vec![false; self.width()];
        find(&selection.ignore)?.into_iter().chain(label).for_each(|column| taken[column] = true);
        features.retain(|&column| !std::mem::replace(&mut taken[column], true));
        if features.is_empty() {
            return Err(origin.error(Problem::NoFeatures));
        }
        Dataset::new(self, features, label, file)
    }
}

impl Dataset {
    fn new(
        table: Table,
        features: Vec<usize>,
        label: Option<usize>,
        label_file: Option<&Path>,
    ) -> Result<Self, Error> {
        let labels = match label_file {
            Some(path) => Some(Labels::read(path, &table)?),
            None => label.map(|column| Labels::from_column(&table, column)),
        };
        Ok(Self { table, features, label, labels })
    }

    /// Gives a table of queries or test rows the same roles, with its labels in `label_file` if
    /// there is one.
    ///
    /// Columns are matched by name if both tables have a header. Otherwise the other table has
    /// the same columns as this one or, if no label is needed from it, the features alone.
    pub fn align(&self, other: Table, label_file: Option<&Path>) -> Result<Self, Error> {
        let label = self.label.filter(|_| label_file.is_none());
        let (ours, theirs) = (&self.table.origin, &other.origin);
        let mut columns: Vec<_> = self.features.iter().copied().chain(label).collect();
        if let (Some(names), Some(their_names)) = (&ours.header, &theirs.header)
            && names != their_names
        {
            for column in &mut columns {
                *column = theirs.find_name(&names[*column])?;
            }
        } else if theirs.width != ours.width {
            if label.is_some() || theirs.width != columns.len() {
                let (found, expected, other) = (theirs.width, ours.width, ours.file.clone());
                return Err(theirs.error(Problem::Width { found, expected, other }));
            }
            columns = (0..theirs.width).collect();
        }
        let mut taken = vec![false; theirs.width];
        if let Some(&twice) = columns.iter().find(|&&at| std::mem::replace(&mut taken[at], true)) {
            let name = theirs.name(twice).unwrap_or_default().to_owned();
            return Err(ours.error(Problem::AmbiguousColumn { name }));
        }
        let label = label.and_then(|_| columns.pop());
        Self::new(other, columns, label, label_file)
    }

    /// Whether the file holds `f32`, so that `f64` points would gain nothing.
    pub fn is_f32(&self) -> bool {
        self.table.is_f32()
    }

    /// The labels, which must have been selected.
    pub fn labels(&self) -> Result<&Labels, Error> {
        self.labels.as_ref().ok_or_else(|| self.table.origin.error(Problem::NoLabels))
    }

    /// Whether a first line of 0, 1, 2 and so on was read as a row. pandas writes such a header for
    /// columns that have no names.
    pub fn may_have_numbered_header(&self) -> bool {
        let (table, origin) = (&self.table, &self.table.origin);
        let counts = |(number, &column): (usize, &usize)| {
            [number, column].iter().any(|&name| table.packed(0, column) == name as f64)
        };
        origin.is_text()
            && origin.header.is_none()
            && self.features.len() > 1
            && self.features.iter().enumerate().all(counts)
    }

    /// The features, which must all be numbers, and the means to trace them back to the file.
    pub fn into_points<T: Float>(self) -> Result<(Points<T>, Places), Error> {
        let (points, origin) = self.table.into_points(&self.features)?;
        Ok((points, Places { origin, columns: self.features }))
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (origin, rows) = (&self.table.origin, self.table.rows());
        write!(out, "{}: {rows} {}", origin.file, if rows == 1 { "row" } else { "rows" })?;
        if origin.is_text() && origin.header.is_none() {
            write!(out, ", no header")?;
        }
        write!(out, "; features {}", origin.list(&self.features))?;
        self.label.iter().try_for_each(|&label| write!(out, "; label {}", origin.list(&[label])))
    }
}

/// Where a dataset's points were in its file.
#[derive(Debug)]
pub struct Places {
    origin: Origin,
    columns: Vec<usize>,
}

impl Places {
    /// Restates a refusal of these points in terms of the file.
    pub fn locate(&self, error: impl Into<ModelError>) -> Error {
        let (row, column, problem) = match error.into() {
            ModelError::OutOfScale { row, column, value } => {
                (row, column, Problem::OutOfScale { value })
            }
            ModelError::Index(IndexError::Metric(MetricError::TooLarge {
                row,
                column,
                value,
                limit,
            })) => (row, column, Problem::TooLarge { value, limit }),
            error => return self.origin.error(Problem::Refused(error)),
        };
        let place =
            self.origin.place(Some(self.origin.row(row)), self.columns.get(column).copied());
        Error { place, problem }
    }
}
