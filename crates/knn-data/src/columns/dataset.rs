//! A table whose columns have their roles.

use knn_index::NarrowPoints;
use knn_index::space::RowValues;
use knn_model::table::{Notation, Schema};
use knn_model::{BuiltinMetric, Float, MetricError, Points, Targets};

use super::features::Features;
use super::locator::Locator;
use super::role::Role;
use super::{numbers, spelling, times};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::INEXACT;

/// A table whose columns have their roles. It prints as a few lines that say how the file was read.
#[derive(Debug)]
pub struct Dataset {
    pub(crate) table: Table,
    /// All the rows of an array that stays in its narrow type. The table then has only the first.
    pub(crate) narrow: Option<NarrowPoints>,
    pub(crate) roles: Vec<Role>,
    pub(crate) features: Features,
    /// The label columns, in the order of the targets.
    pub(crate) labels: Vec<usize>,
    /// How each label is written.
    pub(crate) label_notations: Vec<Notation>,
    /// The column that was selected to put the rows in order of time.
    pub(crate) time: Option<usize>,
    pub(crate) targets: Option<Targets>,
    /// The rows that were left out for having no label.
    pub(crate) unlabelled: usize,
    /// Whether a metric would lose the differences between the rows in `f32`.
    pub(crate) needs_f64: bool,
    /// The columns of the latitude and the longitude, under haversine distance.
    pub(crate) coordinates: Option<[usize; 2]>,
    /// Lines that say which cells were read as numbers or as missing.
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Dataset {
    pub(crate) fn rows(&self) -> usize {
        self.narrow.as_ref().map_or(self.table.rows(), NarrowPoints::len)
    }

    /// Keeps the first `count` features that are numbers, and leaves out the others.
    pub fn first_numbers(mut self, count: usize) -> Result<Self, Error> {
        if self.is_sparse() {
            return Err(self.table.origin.error(Problem::Refused(knn_model::Error::NeedsColumns)));
        }
        let columns = &self.features.schema.columns;
        let numbers = (0..columns.len()).filter(|&at| columns[at].categories.is_none());
        let kept = self.features.pick(&Vec::from_iter(numbers.take(count)));
        if kept.positions.len() < count {
            let found = kept.positions.len();
            return Err(self.table.origin.error(Problem::FewNumbers { found, expected: count }));
        }
        self.keep_only(kept);
        Ok(self)
    }

    /// Leaves out all other features, if just one is named as a latitude and one as a longitude.
    pub(crate) fn keep_coordinates(&mut self) {
        let names = self
            .features
            .positions
            .iter()
            .map(|&at| self.table.origin.name(at).unwrap_or_default());
        let pair = [spelling::angle_of, spelling::axis_of].into_iter().find_map(|angle_of| {
            let angles = Vec::from_iter(names.clone().map(angle_of));
            let named = Vec::from_iter((0..angles.len()).filter(|&at| angles[at] != 0));
            matches!(named[..], [first, second] if angles[first] != angles[second]).then_some(named)
        });
        if let Some(pair) = pair {
            self.keep_only(self.features.pick(&pair));
        }
    }

    fn keep_only(&mut self, kept: Features) {
        for &column in
            self.features.positions.iter().filter(|column| !kept.positions.contains(column))
        {
            self.roles.get_mut(column).into_iter().for_each(|role| *role = Role::Ignored);
        }
        self.features = kept;
    }

    /// Prepares the features for `metric`. Haversine takes the latitude first, so two features that
    /// are named as a longitude and then a latitude, or as X and then Y, are swapped. Rows of `f32` that are
    /// too close together for the metric no longer count as [`f32`](Self::is_f32).
    #[must_use]
    pub fn for_metric(mut self, metric: &BuiltinMetric) -> Self {
        let name = |column| self.table.origin.name(column).unwrap_or_default();
        if let (BuiltinMetric::Haversine(_), &[first, second]) =
            (metric, &self.features.positions[..])
        {
            if spelling::is_longitude_first(name(first), name(second)) {
                self.features = self.features.pick(&[1, 0]);
            }
            self.coordinates = self.features.positions[..].try_into().ok();
        }
        self.needs_f64 = self.needs_f64 || self.has_tiny_differences(metric);
        self
    }

    fn has_tiny_differences(&self, metric: &BuiltinMetric) -> bool {
        let (table, columns) = (&self.table, &self.features.positions);
        if table.is_f32() && columns.len() == table.width() {
            return metric.needs_f64(&table.values.narrow, &[], table.width());
        }
        let cells = || {
            (0..table.rows()).flat_map(|row| columns.iter().map(move |&at| table.packed(row, at)))
        };
        // Only values near zero can be so close, so ordinary features need not be copied out.
        self.is_f32()
            && cells().any(|cell| cell != 0.0 && cell.abs() < 1e-11)
            && metric.needs_f64(
                &Vec::from_iter(cells().map(|cell| cell as f32)),
                &[],
                columns.len(),
            )
    }

    /// The features' names and kinds, and where they are in the file.
    pub fn schema(&self) -> &Schema {
        &self.features.schema
    }

    /// Each feature's name, or else its column's number.
    pub fn feature_titles(&self) -> Vec<String> {
        self.features.positions.iter().map(|&column| self.table.origin.title(column)).collect()
    }

    /// Each feature's column from 0, where all the elements of a list count as one column.
    pub fn feature_fields(&self) -> Vec<usize> {
        let origin = &self.table.origin;
        let is_start = |&at: &usize| origin.declared(at).list.is_none_or(|first| first == at);
        let starts = Vec::from_iter((0..origin.width).filter(is_start));
        let field = |&column: &usize| starts.partition_point(|&start| start <= column) - 1;
        self.features.positions.iter().map(field).collect()
    }

    /// The title of the column that best names the rows, and each row's text there. It is the first
    /// identifier that does not merely count the rows, or else the first column of names, or else any
    /// identifier. Numbers that are too long to be held exactly name nothing.
    pub fn row_names(&self) -> Option<(String, Vec<String>)> {
        let table = &self.table;
        let tally = |column: usize| table.tallies()[column];
        let mut identifiers = self.with_role(Role::Identifier);
        identifiers.retain(|&at| -INEXACT < tally(at).low && tally(at).high < INEXACT);
        let file_rows = (table.rows() + table.removed.len()) as f64;
        let is_telling = |&&at: &&usize| {
            tally(at).words > 0 || tally(at).low < 0.0 || tally(at).high > file_rows
        };
        let names = self.with_role(Role::FreeText);
        let &column =
            identifiers.iter().find(is_telling).or(names.first()).or(identifiers.first())?;
        let texts = (0..table.rows()).map(|row| numbers::spelling(table, row, column));
        Some((table.origin.title(column), texts.collect()))
    }

    /// What may be amiss in the file, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the file holds its numeric features as `f32`, and `f64` points would gain nothing under any metric that was
    /// given to [`for_metric`](Self::for_metric).
    pub fn is_f32(&self) -> bool {
        let features = self.features.positions.iter().zip(&self.features.schema.columns);
        let numbers = features.filter(|(_, column)| column.categories.is_none());
        let mut are_f32 = numbers.map(|(&at, _)| self.table.holds_f32(at)).peekable();
        let holds_f32 =
            self.table.is_f32() || are_f32.peek().is_some() && are_f32.all(|is_f32| is_f32);
        holds_f32 && !self.needs_f64
    }

    /// Whether the features are sparse rows or a column of text.
    pub fn is_sparse(&self) -> bool {
        self.features.is_sparse()
    }

    /// The labels, which must have been selected, with any row weights.
    pub fn targets(&self) -> Result<&Targets, Error> {
        self.targets.as_ref().ok_or_else(|| self.table.origin.error(Problem::NoLabels))
    }

    /// Each row's group as a code, if a column of groups was selected. None may be missing.
    pub fn groups(&self) -> Result<Option<Vec<u32>>, Error> {
        let codes = |column| {
            let levels = self.table.exact_levels(column)?;
            let missing = |row| self.table.origin.cell_error(row, column, Problem::Missing);
            let cells = self.table.column(column).enumerate();
            cells.map(|(row, cell)| levels.position(cell).ok_or_else(|| missing(row))).collect()
        };
        self.roles.iter().position(|&role| role == Role::Group).map(codes).transpose()
    }

    /// The title of the column that puts the rows in order of time, and each row's time as a number
    /// that sorts in that order. Dates become seconds.
    ///
    /// The column is the selection's `time`, or else the file's one column of dates, to which a
    /// column of times of day is added. There is none if the file has no dates. It is an error if
    /// several columns hold dates, if a date is missing, or if no date shows whether the day or the
    /// month comes first.
    pub fn times(&self) -> Result<Option<(String, Vec<f64>)>, Error> {
        let table = &self.table;
        if let Some(column) = self.time {
            return Ok(Some((table.origin.title(column), times::read(table, column)?)));
        }
        // A column that the selection left out holds dates all the same.
        let mut dates = self.with_role(Role::Date);
        if dates.is_empty() {
            dates = self.with_role(Role::Ignored);
            dates.retain(|&column| times::holds_dates(table, column));
        }
        times::read_only_date(table, &dates)
    }

    /// The features for a model, and the means to trace them back to the file.
    pub fn into_table<T: Float>(self) -> Result<(knn_model::Table<T>, Locator), Error> {
        if self.narrow.is_some() {
            return self.into_points().map(|(points, locator)| ((&points).into(), locator));
        }
        self.features.table(self.table)
    }

    /// The features for an index: they must all be numbers, with none missing.
    pub fn into_points<T: Float>(self) -> Result<(Points<T>, Locator), Error> {
        let (values, locator) = self.into_values()?;
        let points = widened(values).map_err(|error| locator.locate(error))?;
        Ok((points, locator))
    }

    /// The same, but rows of a narrow type stay in it.
    pub(crate) fn into_values<T: Float>(self) -> Result<(RowValues<T>, Locator), Error> {
        let (first_rows, locator) = self.features.points(self.table)?;
        Ok((self.narrow.map_or(RowValues::Floats(first_rows), RowValues::Narrow), locator))
    }

    /// The columns that play no part and why, if there are any.
    pub fn reasons(&self) -> Option<String> {
        let reasons = Role::LEFT_OUT
            .iter()
            .filter_map(|&role| Some(format!("{} ({role})", self.list(role)?)));
        Some(reasons.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }

    pub(super) fn list(&self, role: Role) -> Option<String> {
        let columns = self.with_role(role);
        (!columns.is_empty()).then(|| self.table.origin.list(&columns))
    }

    pub(super) fn with_role(&self, role: Role) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column] == role).collect()
    }
}

/// The rows as floats, in whichever type they came.
pub(crate) fn widened<T: Float>(values: RowValues<T>) -> Result<Points<T>, MetricError> {
    match values {
        RowValues::Floats(points) => Ok(points),
        RowValues::Narrow(points) => points.to_points(),
    }
}
