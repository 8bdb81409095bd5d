//! Takes a table through the steps that give its columns their roles.

use knn_model::{Column, Source, Targets, Task};

use super::dataset::Dataset;
use super::features::Features;
use super::labels::{self, Labels};
use super::role::Role;
use super::selection::{Given, LabelSource, Selection};
use super::spelling::is_total;
use super::typing::Candidate;
use super::{identifiers, leaks};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::Cell;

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
        let Given { roles, labels, chosen, time } = Given::new(&self, selection)?;
        let mut warnings = Vec::from_iter(self.numbered_header());
        // Once rows without a label are gone, a count of the rows has gaps.
        let counts_rows = roles[0].is_none() && identifiers::counts_rows(&self, 0);
        let (mut targets, skipped) =
            self.take_labels(&labels, &selection.label, selection.task, &mut warnings)?;

        if let Some(fault) = self.totals(&[]) {
            on_fault(fault)?;
        }

        let numbers_only = targets.is_none();
        let tallies = self.tallies();
        let is_worded = |&at: &usize| tallies[at].words > 0 && roles[at] != Some(Role::Ignored);
        self.find_levels(&Vec::from_iter((0..self.width()).filter(is_worded)));
        let (mut decided, mut remarks) = (Vec::new(), Vec::new());
        for (column, (&given, &tally)) in roles.iter().zip(tallies).enumerate() {
            let chosen = given == Some(Role::Number);
            let candidate = Candidate { table: &self, column, tally, chosen, numbers_only };
            let (role, remark) = match given {
                None | Some(Role::Number) => {
                    candidate.role().or_else(|fault| Ok((on_fault(fault)?, None)))?
                }
                Some(role) => (role, None),
            };
            decided.push(role);
            remarks.extend(remark.map(|remark| (column, role, remark)));
        }
        if let Some(targets) = &targets {
            if counts_rows && decided[1..].iter().any(|role| role.is_feature()) {
                decided[0] = Role::Identifier;
            }
            warnings.extend(leaks::screen(&self, targets, &roles, &mut decided));
            let is_guessed = selection.task.is_none();
            warnings.extend(is_guessed.then(|| labels::scale(&self, targets, &decided)).flatten());
        }
        remarks.retain(|&(column, role, _)| decided[column] == role);
        warnings.extend(remarks.into_iter().map(|(.., remark)| remark));
        let mut features = if chosen.is_empty() { (0..self.width()).collect() } else { chosen };
        features.retain(|&column| decided[column].is_feature());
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
        Ok(Dataset {
            table: self,
            roles: decided,
            features,
            labels,
            time,
            targets,
            unlabelled,
            warnings,
        })
    }

    /// Reads the labels in `columns` or in the source's file, and removes the rows that lack one.
    pub(super) fn take_labels(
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
