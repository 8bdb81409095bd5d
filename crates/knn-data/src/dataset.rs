use std::path::Path;

use knn_model::{Column, Source};

use crate::cell::Cell;
use crate::features::Features;
use crate::labels::{self, Labels};
use crate::names::Names;
use crate::reader::Expect;
use crate::selection::Given;
use crate::spelling::is_total;
use crate::typing::Candidate;
use crate::{
    Error, Float, LabelSource, Places, Points, Problem, ReadOptions, Reader, Role, Schema,
    Selection, Table, Targets, Task,
};

/// A table whose columns have their roles. It prints as a few lines that say how the file was read.
#[derive(Debug)]
pub struct Dataset {
    pub(crate) table: Table,
    pub(crate) roles: Vec<Role>,
    pub(crate) features: Features,
    /// The label columns, in the order of the targets.
    labels: Vec<usize>,
    pub(crate) targets: Option<Targets>,
    /// The rows that were left out for having no label.
    pub(crate) unlabelled: usize,
    pub(crate) warnings: Vec<String>,
}

impl Table {
    /// Gives the columns their roles, and leaves out the rows that have no label. A row and a
    /// feature must remain.
    pub fn select(self, selection: &Selection) -> Result<Dataset, Error> {
        let data = self.assign(selection, &mut Err)?;
        if data.features.places.is_empty() {
            return Err(data.table.origin.error(match data.roles[..] {
                [Role::Label] => Problem::OnlyLabel,
                _ => Problem::NoFeatures { left_out: data.left_out() },
            }));
        }
        Ok(data)
    }

    /// The same, with `on_fault` to decide what becomes of a column that the rules refuse.
    pub(crate) fn assign(
        mut self,
        selection: &Selection,
        on_fault: &mut dyn FnMut(Error) -> Result<Role, Error>,
    ) -> Result<Dataset, Error> {
        if self.rows() == 0 {
            return Err(self.origin.error(Problem::NoRows));
        }
        let Given { roles, labels, chosen } = Given::new(&self, selection)?;
        let mut warnings = Vec::from_iter(self.numbered_header());
        let (mut targets, skipped) =
            self.take_labels(&labels, &selection.label, selection.task, &mut warnings)?;

        if let Some(fault) = self.totals(&[]) {
            on_fault(fault)?;
        }

        let numbers_only = targets.is_none();
        let (tallies, mut decided) = (self.tallies(), Vec::new());
        let is_worded = |&at: &usize| tallies[at].words > 0 && roles[at] != Some(Role::Ignored);
        self.find_levels(&Vec::from_iter((0..self.width()).filter(is_worded)));
        for (column, (given, &tally)) in roles.into_iter().zip(tallies).enumerate() {
            let chosen = given == Some(Role::Number);
            let candidate = Candidate { table: &self, column, tally, chosen, numbers_only };
            decided.push(match given {
                None | Some(Role::Number) => {
                    candidate.role(&mut warnings).or_else(&mut *on_fault)?
                }
                Some(role) => role,
            });
        }
        let mut features = if chosen.is_empty() { (0..self.width()).collect() } else { chosen };
        features.retain(|&column| matches!(decided[column], Role::Number | Role::Category));
        if let Some(column) = decided.iter().position(|&role| role == Role::Weight) {
            targets = targets.map(|targets| self.weigh(targets, column)).transpose()?;
        }

        let describe = |&at: &usize| Column {
            name: self.origin.header.as_ref().map(|names| names[at].clone()),
            categories: (decided[at] == Role::Category).then(|| self.categories(at)),
        };
        let (columns, unlabelled) = (features.iter().map(describe).collect(), skipped.len());
        let label = labels.first().copied().filter(|_| labels.len() == 1);
        let features =
            Features::new(columns, Source { width: self.width(), features, label, skipped });
        Ok(Dataset { table: self, roles: decided, features, labels, targets, unlabelled, warnings })
    }

    /// Reads the labels in `columns` or in the source's file, and removes the rows that lack one.
    fn take_labels(
        &mut self,
        columns: &[usize],
        source: &LabelSource,
        task: Option<Task>,
        warnings: &mut Vec<String>,
    ) -> Result<(Option<Targets>, Vec<usize>), Error> {
        let (mut apart, columns) = match source {
            LabelSource::None => return Ok((None, Vec::new())),
            LabelSource::File(path, how) => (Some(labels::read_file(path, *how, self)?), &[0][..]),
            _ => (None, columns),
        };
        let gaps = Labels { table: apart.as_ref().unwrap_or(self), columns }.gaps();
        apart.iter_mut().chain([&mut *self]).for_each(|table| table.remove(&gaps));
        let labels = Labels { table: apart.as_ref().unwrap_or(self), columns };
        if self.rows() == 0 {
            return Err(labels.table.origin.column_error(columns[0], Problem::Unlabelled));
        }
        Ok((Some(labels.targets(task.unwrap_or_else(|| labels.task()), warnings)?), gaps))
    }

    fn weigh(&self, targets: Targets, column: usize) -> Result<Targets, Error> {
        let weight = |row| {
            let problem = match self.cell(row, column) {
                Cell::Number(value) if (0.0..=f64::MAX).contains(&value) => return Ok(value),
                Cell::Number(value) => Problem::Weight { value },
                Cell::Word(word) => Problem::NotANumber { word: word.to_owned() },
                Cell::Missing => Problem::Missing,
            };
            Err(self.origin.cell_error(row, column, problem))
        };
        let weights: Vec<_> = (0..self.rows()).map(weight).collect::<Result<_, _>>()?;
        targets.weighted(weights).map_err(|error| self.origin.error(Problem::Refused(error)))
    }

    /// A last row of totals would be an outlier in every column. The categories of `known` columns
    /// head no such row.
    pub(crate) fn totals(&self, known: &[Column]) -> Option<Error> {
        let last = self.rows() - 1;
        let column = (0..self.width()).find(|&at| self.cell(last, at) != Cell::Missing)?;
        let cell @ Cell::Word(word) = self.cell(last, column) else { return None };
        let mut categories = known.iter().flat_map(|column| column.categories.iter().flatten());
        let heads = is_total(word)
            && categories.all(|category| **category != *word)
            && (0..last).all(|row| self.cell(row, column) != cell);
        let place = self.origin.place(Some(self.origin.row(last)), None);
        heads.then(|| Error { place, problem: Problem::Totals { word: word.to_owned() } })
    }

    /// pandas writes a header of 0, 1, 2 and so on for columns that have no names.
    fn numbered_header(&self) -> Option<String> {
        let numbers = (0..self.width()).map(|at| self.packed(0, at)).filter(|cell| !cell.is_nan());
        let counts = numbers.clone().zip(0..).all(|(cell, count)| cell == f64::from(count));
        let suspect = self.is_text() && self.origin.header.is_none() && counts;
        (suspect && numbers.count() > 1).then(|| {
            format!(
                "{}: its first line counts from 0, but is not taken for a header",
                self.origin.file
            )
        })
    }
}

impl Dataset {
    /// Reads a file of test rows with this one's column types. Its labels are in `label_file`, or
    /// else in its own columns, and one of its classes at least must occur here.
    ///
    /// Columns are matched by name if both files have a header, and otherwise by position.
    pub fn read_test(
        &self,
        path: &Path,
        label_file: Option<&Path>,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        let (train, ours) = (self.targets()?, &self.table.origin);
        let reader = Reader::open_as(path, options, Expect::Like(self.schema()))?;
        let mut table = reader.read_all(&|_| {})?;
        let theirs = &table.origin;
        let mut features = Features::find(self.schema(), theirs, &[])?;
        let labels = match (&ours.header, &theirs.header) {
            _ if table.rows() == 0 => return Err(theirs.error(Problem::NoRows)),
            _ if label_file.is_some() => Vec::new(),
            _ if self.labels.is_empty() => return Err(theirs.error(Problem::NoLabels)),
            (Some(names), Some(their_names)) if names != their_names => {
                let index = Names::new(theirs);
                self.labels.iter().map(|&at| index.named(&names[at])).collect::<Result<_, _>>()?
            }
            _ if theirs.width == ours.width => self.labels.clone(),
            _ => {
                let expected = format!("{}, with the label, as in {}", ours.width, ours.file);
                return Err(theirs.error(Problem::Width { found: theirs.width, expected }));
            }
        };
        let source =
            label_file.map_or(LabelSource::Last, |at| LabelSource::File(at.into(), options));
        let (targets, skipped) =
            table.take_labels(&labels, &source, Some(train.task()), &mut Vec::new())?;
        table.totals(&self.schema().columns).map_or(Ok(()), Err)?;
        let warnings = targets.as_ref().map(|test| labels::compare(test, train, &ours.file));
        let warnings = warnings.transpose().map_err(|problem| table.origin.error(problem))?;
        let (mut warnings, unlabelled) = (warnings.unwrap_or_default(), skipped.len());
        warnings.extend(features.new_category(&table));
        features.schema.source.iter_mut().for_each(|source| source.skipped.clone_from(&skipped));
        Ok(Self { table, roles: Vec::new(), features, labels, targets, unlabelled, warnings })
    }

    /// Keeps the first `count` features that are numbers, and leaves out the others.
    pub fn first_numbers(mut self, count: usize) -> Result<Self, Error> {
        let Features { places, schema: Schema { columns, source } } = self.features;
        let numbers = places.iter().zip(columns).filter(|(_, column)| column.categories.is_none());
        let (features, columns): (Vec<usize>, _) = numbers.take(count).unzip();
        if features.len() < count {
            let found = features.len();
            return Err(self.table.origin.error(Problem::FewNumbers { found, expected: count }));
        }
        for column in places.into_iter().filter(|column| !features.contains(column)) {
            self.roles.get_mut(column).into_iter().for_each(|role| *role = Role::Ignored);
        }
        let source = source.map(|source| Source { features: features.clone(), ..source });
        self.features = Features { places: features, schema: Schema { columns, source } };
        Ok(self)
    }

    /// The features' names and kinds, and where they are in the file.
    pub fn schema(&self) -> &Schema {
        &self.features.schema
    }

    /// Each feature's name, or else its column's number.
    pub fn feature_titles(&self) -> Vec<String> {
        self.features.places.iter().map(|&column| self.table.origin.title(column)).collect()
    }

    /// What may be amiss in the file, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the file holds `f32`, so that `f64` points would gain nothing.
    pub fn is_f32(&self) -> bool {
        self.table.is_f32()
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
            cells.map(|(row, cell)| levels.place(cell).ok_or_else(|| missing(row))).collect()
        };
        self.roles.iter().position(|&role| role == Role::Group).map(codes).transpose()
    }

    /// The features for a model, and the means to trace them back to the file.
    pub fn into_table<T: Float>(self) -> Result<(knn_model::Table<T>, Places), Error> {
        self.features.table(self.table)
    }

    /// The features for an index: they must all be numbers, with none missing.
    pub fn into_points<T: Float>(self) -> Result<(Points<T>, Places), Error> {
        self.features.points(self.table)
    }
}
