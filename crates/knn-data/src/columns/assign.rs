//! Takes a table through the steps that give its columns their roles.

use knn_model::table::Source;
use knn_model::{Column, Targets, Task};

use super::cleaning::{self, Cleaned, MissingValues, Usage};
use super::dataset::Dataset;
use super::features::Features;
use super::labels::{self, Labels};
use super::role::Role;
use super::selection::{Given, LabelSource, Selection};
use super::typing::Candidate;
use super::{codes, identifiers, label_file, leaks, missing, totals};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::declared::{Kind, LONG_LIST};

/// A warning about a column, which holds only while the column keeps this role.
struct Remark {
    column: usize,
    role: Role,
    text: String,
}

impl Table {
    /// Gives the columns their roles, and leaves out the rows that have no label. A row and a
    /// feature must remain.
    pub fn select(self, selection: &Selection) -> Result<Dataset, Error> {
        let data = self.assign(selection, &mut Err)?;
        if data.features.positions.is_empty() {
            let left_out =
                data.reasons().map(|why| format!("; left out: {why}")).unwrap_or_default();
            return Err(data.table.origin.error(match data.roles[..] {
                [Role::Label] => Problem::OnlyLabel,
                _ => Problem::NoFeatures { left_out },
            }));
        }
        Ok(data)
    }

    /// Gives the columns their roles. `on_fault` decides what becomes of one that the rules refuse:
    /// it ends the work, or gives the column a role.
    pub(crate) fn assign(
        mut self,
        selection: &Selection,
        on_fault: &mut dyn FnMut(Error) -> Result<Role, Error>,
    ) -> Result<Dataset, Error> {
        if self.rows() == 0 {
            return Err(self.origin.error(Problem::NoRows));
        }
        let Given { mut roles, labels, chosen, time, task } = Given::new(&self, selection)?;
        let mut warnings = Vec::from_iter(self.numbered_header());
        let missing = MissingValues::new(&selection.missing);
        let mut apart = match &selection.label {
            LabelSource::File(path, options) => {
                Some(label_file::read(path, options.clone(), &self)?)
            }
            _ => None,
        };

        let usage = |(column, role): (usize, &Option<Role>)| match role {
            Some(Role::Ignored | Role::Identifier | Role::Sparse) => Usage::Unused,
            Some(Role::Category | Role::Group) => Usage::Codes,
            Some(Role::Label) => labels::usage(&self, column, task),
            _ if self.origin.declared(column).kind == Some(Kind::Category) => Usage::Codes,
            None if identifiers::has_long_integers(&self, column) => Usage::Codes,
            _ => Usage::Values,
        };
        let usage: Vec<_> = roles.iter().enumerate().map(usage).collect();
        let Cleaned { mut notations, mut notes, faults, roundings, warning } =
            cleaning::clean(&mut self, &usage, &missing, totals::remove);
        warnings.extend(warning);
        for fault in faults {
            match fault.place.column.filter(|column| !labels.contains(column)) {
                Some(column) => roles[column] = Some(on_fault(fault)?),
                None => return Err(fault),
            }
        }
        let mut label_notations: Vec<_> = labels.iter().map(|&at| notations[at].clone()).collect();
        if let Some(apart) = &mut apart {
            apart.remove(&self.removed);
            let (notation, more) = label_file::clean(apart, task, &missing)?;
            label_notations.push(notation);
            notes.extend(more);
        }

        // Once the rows without a label are gone, a count of the rows skips numbers.
        let counts_rows = roles[0].is_none()
            && self.origin.declared(0).kind != Some(Kind::Element)
            && identifiers::counts_rows(&self, 0);
        let (mut targets, unlabelled) =
            self.take_labels(apart.as_mut(), &labels, task, &mut warnings)?;
        if let Some(fault) = self.totals(&[]) {
            on_fault(fault)?;
        }

        let is_mixed = targets.is_some() || selection.mixed;
        let (mut decided, remarks) = self.type_columns(&roles, !is_mixed, on_fault)?;
        if is_mixed && counts_rows && decided[1..].iter().any(|role| role.is_feature()) {
            decided[0] = Role::Identifier;
        }
        if !is_mixed
            && chosen.is_empty()
            && let Err(fault) = self.keep_only_list(&mut decided)
        {
            on_fault(fault)?;
        }
        if let Some(targets) = &targets {
            warnings.extend(leaks::screen(&self, targets, &roles, &mut decided));
            let is_guessed = task.is_none();
            warnings.extend(is_guessed.then(|| labels::scale(&self, targets, &decided)).flatten());
        }
        for fault in roundings {
            if let Some(column) = fault.place.column.filter(|&at| decided[at] == Role::Number) {
                decided[column] = on_fault(fault)?;
            }
        }
        if missing.guesses_in(&self) && !self.holds_points() {
            let is_measured = |&at: &usize| matches!(decided[at], Role::Number | Role::Label);
            let columns: Vec<_> = (0..self.width()).filter(is_measured).collect();
            warnings.extend(missing::far_values(&self, &columns));
        }
        let still_holds = |remark: &Remark| decided[remark.column] == remark.role;
        warnings.extend(remarks.into_iter().filter(still_holds).map(|remark| remark.text));
        if let Some(column) = decided.iter().position(|&role| role == Role::Weight) {
            targets = targets.map(|targets| self.weigh(targets, column)).transpose()?;
        }

        let mut features = if chosen.is_empty() { (0..self.width()).collect() } else { chosen };
        features.retain(|&column| decided[column].is_feature());
        if !is_mixed && self.origin.is_cloud {
            warnings.extend(self.remove_invalid_points(&features));
        }
        let describe = |&at: &usize| Column {
            name: self.origin.header.as_ref().map(|names| names[at].clone()),
            categories: (decided[at] == Role::Category).then(|| self.categories(at)),
        };
        let columns = features.iter().map(describe).collect();
        let source = Source {
            width: self.width(),
            notations: features.iter().map(|&at| std::mem::take(&mut notations[at])).collect(),
            features,
            label: labels.first().copied().filter(|_| labels.len() == 1),
            skipped: self.removed.clone(),
        };
        let tokens = selection.text.as_ref().map(|&(_, tokens)| tokens);
        Ok(Dataset {
            table: self,
            narrow: None,
            roles: decided,
            features: Features { tokens, ..Features::new(columns, source) },
            labels,
            label_notations,
            time,
            targets,
            unlabelled,
            needs_f64: false,
            coordinates: None,
            notes,
            warnings,
        })
    }

    /// Reads the labels from these columns, or from the last column of the table `apart`. Removes
    /// the rows that lack one, and returns how many those were.
    fn take_labels(
        &mut self,
        mut apart: Option<&mut Self>,
        columns: &[usize],
        task: Option<Task>,
        warnings: &mut Vec<String>,
    ) -> Result<(Option<Targets>, usize), Error> {
        let columns = &apart.as_ref().map_or(columns.to_vec(), |apart| vec![apart.width() - 1]);
        if columns.is_empty() {
            return Ok((None, 0));
        }
        let unlabelled = labels::remove_unlabelled(self, apart.as_deref_mut(), columns)?;
        let table = apart.unwrap_or(self);
        let task = task.unwrap_or_else(|| Labels { table, columns }.task());
        if task == Task::Classify {
            columns.iter().for_each(|&column| codes::keep_spelling(table, column));
        }
        Ok((Some(Labels { table, columns }.targets(task, warnings)?), unlabelled))
    }

    /// Gives a role to each column that the selection has not settled.
    fn type_columns(
        &mut self,
        given: &[Option<Role>],
        numbers_only: bool,
        on_fault: &mut dyn FnMut(Error) -> Result<Role, Error>,
    ) -> Result<(Vec<Role>, Vec<Remark>), Error> {
        let is_worded =
            |&at: &usize| self.tallies()[at].words > 0 && !given[at].is_some_and(Role::is_left_out);
        self.find_levels(&Vec::from_iter((0..self.width()).filter(is_worded)));
        let (mut roles, mut remarks) = (Vec::new(), Vec::new());
        for (column, &given) in given.iter().enumerate() {
            let (tally, chosen) = (self.tallies()[column], given == Some(Role::Number));
            let candidate = Candidate { table: self, column, tally, chosen, numbers_only };
            let (role, remark) = match given {
                None | Some(Role::Number) => {
                    candidate.role().or_else(|fault| Ok((on_fault(fault)?, None)))?
                }
                Some(role) => (role, None),
            };
            let has_groups = role == Role::Identifier && identifiers::has_groups(self, column);
            if matches!(role, Role::Category | Role::Group) || has_groups {
                codes::keep_spelling(self, column);
            }
            roles.push(role);
            remarks.extend(remark.map(|text| Remark { column, role, text }));
        }
        Ok((roles, remarks))
    }

    /// Removes the points that lack all their `features`, and returns a warning if there are any. A depth
    /// camera writes such a point for each pixel that it could not measure.
    fn remove_invalid_points(&mut self, features: &[usize]) -> Option<String> {
        let is_invalid =
            |&row: &usize| features.iter().all(|&at| self.cell(row, at) == Cell::Missing);
        let invalid = Vec::from_iter((0..self.rows()).filter(is_invalid));
        // A file with no valid point keeps them all, so that its refusal can say why.
        let &first = invalid.first().filter(|_| invalid.len() < self.rows())?;
        let (place, count) = (self.origin.row_place(first, None), invalid.len());
        self.remove(&invalid);
        Some(format!(
            "{place}: the point has no coordinates; {count} such point(s) are skipped, and the \
             others are numbered without them"
        ))
    }

    /// Leaves out all numbers beside a long list. Unscaled, a year would outweigh a whole embedding.
    fn keep_only_list(&self, roles: &mut [Role]) -> Result<(), Error> {
        let numbers = Vec::from_iter((0..self.width()).filter(|&at| roles[at] == Role::Number));
        let list = |column: usize| self.origin.declared(column).list;
        let runs = numbers.chunk_by(|&a, &b| list(a).is_some() && list(a) == list(b));
        let (lists, others): (Vec<_>, Vec<_>) = runs.partition(|run| run.len() >= LONG_LIST);
        match lists.len() {
            0 => {}
            1 => others.concat().into_iter().for_each(|column| roles[column] = Role::BesideList),
            _ => {
                let columns = self.origin.list(&lists.concat());
                return Err(self.origin.error(Problem::SeveralLists { columns }));
            }
        }
        Ok(())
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

    /// pandas writes a header of 0, 1, 2 and so on for columns that have no names.
    fn numbered_header(&self) -> Option<String> {
        let numbers = (0..self.width()).map(|at| self.packed(0, at)).filter(|cell| !cell.is_nan());
        let counts = numbers.clone().zip(0..).all(|(cell, count)| cell == f64::from(count));
        let suspect = !self.holds_points() && self.origin.header.is_none() && counts;
        (suspect && numbers.count() > 1).then(|| {
            format!(
                "{}: its first line counts from 0, but is not taken for a header",
                self.origin.file
            )
        })
    }
}
