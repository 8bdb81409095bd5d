//! Says how a file was read: briefly, or column by column.

use std::collections::HashSet;
use std::fmt;

use knn_model::Task;

use super::dataset::Dataset;
use super::role::Role;
use super::selection::Selection;
use crate::error::{Error, quoted};
use crate::table::Table;
use crate::table::statistics::{Level, Tally};

/// An account names this many of a column's commonest values.
const EXAMPLES: usize = 3;

/// All that reading a table finds, also where a column would be refused.
#[derive(Debug)]
pub struct Account {
    /// The file, its rows and how it is written, then its label and anything that was skipped or
    /// converted, on a line each.
    pub summary: Vec<String>,
    /// Every column.
    pub columns: Vec<ColumnAccount>,
    /// What may be amiss.
    pub warnings: Vec<String>,
    /// Why columns cannot be used as they are.
    pub faults: Vec<Error>,
}

/// One column of an [`Account`].
#[derive(Debug)]
pub struct ColumnAccount {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its role, unless it is refused.
    pub role: Option<Role>,
    /// The number of cells that are missing.
    pub missing: usize,
    /// Its range of numbers, or how many values it has and the commonest.
    pub values: String,
}

impl Table {
    /// What [`select`](Self::select) makes of each column.
    pub fn account(self, selection: &Selection) -> Result<Account, Error> {
        let mut faults = Vec::new();
        let data = self.assign(selection, &mut |fault| {
            faults.push(fault);
            Ok(Role::Ignored)
        })?;
        let (table, classes) = (&data.table, data.task() == Some(Task::Classify));
        let refused: HashSet<_> = faults.iter().filter_map(|fault| fault.place.column).collect();
        let describe = |(column, tally): (usize, &Tally)| {
            let role = (!refused.contains(&column)).then_some(data.roles[column]);
            let coded = matches!(role, Some(Role::Category | Role::Group))
                || classes && role == Some(Role::Label);
            let values = if tally.missing == table.rows() || role == Some(Role::Sparse) {
                String::new()
            } else if coded || tally.words > 0 {
                commonest(table, column)
            } else {
                let [low, high] =
                    [tally.low, tally.high].map(|end| short(end, table.holds_f32(column)));
                format!("{low} to {high}")
            };
            let name = table.origin.name(column).map(str::to_owned);
            ColumnAccount { name, role, missing: tally.missing, values }
        };
        let columns = table.tallies().iter().enumerate().map(describe).collect();
        let summary = [data.headline()].into_iter().chain(data.details()).collect();
        Ok(Account { summary, columns, warnings: data.warnings, faults })
    }
}

fn short(number: f64, is_f32: bool) -> String {
    let mut buffer = zmij::Buffer::new();
    let digits = if is_f32 { buffer.format(number as f32) } else { buffer.format(number) };
    digits.trim_end_matches(".0").replace('+', "")
}

fn commonest(table: &Table, column: usize) -> String {
    let (levels, mut best) = (&table.levels(column).list, Vec::<&Level>::new());
    for level in levels {
        best.insert(best.partition_point(|other| other.rows >= level.rows), level);
        best.truncate(EXAMPLES);
    }
    let show =
        |level: &Level| format!("{} ({})", quoted(&table.class(level).to_string()), level.rows);
    let shown: Vec<_> = best.into_iter().map(show).collect();
    let more = if levels.len() > EXAMPLES { ", ..." } else { "" };
    format!("{}: {}{more}", count(levels.len(), "value"), shown.join(", "))
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

impl Dataset {
    fn task(&self) -> Option<Task> {
        Some(self.targets.as_ref()?.task())
    }

    fn headline(&self) -> String {
        let (origin, rows) = (&self.table.origin, count(self.rows(), "row"));
        let dropped = match self.unlabelled {
            0 => String::new(),
            rows => format!(", after leaving out {rows} with no label"),
        };
        format!("{} ({}): {rows}{dropped}", origin.file, origin.form)
    }

    /// The lines below the headline: the label, and what was skipped or converted.
    fn details(&self) -> impl Iterator<Item = String> {
        let skipped = self.table.omissions.note();
        self.label_line().into_iter().chain(skipped).chain(self.notes.iter().cloned())
    }

    fn label_line(&self) -> Option<String> {
        let targets = self.targets.as_ref().filter(|_| !self.roles.is_empty())?;
        let label = self.list(Role::Label).or_else(|| Some(quoted(targets.name(0)?)))?;
        Some(match (targets.task(), targets.width()) {
            (task @ Task::Classify, 1) => {
                format!("label: {label}; task: {task}, {}", count(targets.labels(0).len(), "class"))
            }
            (task, _) => format!("label: {label}; task: {task}"),
        })
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.headline())?;
        self.write_below_headline(out)
    }
}

impl Dataset {
    /// Writes the details and the columns' roles, each on a new line.
    pub(crate) fn write_below_headline(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.details().try_for_each(|line| write!(out, "\n  {line}"))?;
        let text = self.features.tokens.map(|tokens| format!("text, by its {tokens}"));
        let lists = [
            ("numbers", self.list(Role::Number).filter(|_| self.coordinates.is_none())),
            (text.as_deref().unwrap_or("categories"), self.list(Role::Category)),
            ("latitude", self.coordinates.map(|[at, _]| self.table.origin.list(&[at]))),
            ("longitude", self.coordinates.map(|[_, at]| self.table.origin.list(&[at]))),
            ("sparse rows", self.list(Role::Sparse)),
            ("groups", self.list(Role::Group)),
            ("time", self.list(Role::Time)),
            ("row weights", self.list(Role::Weight)),
            ("left out", self.reasons()),
        ];
        for (heading, list) in lists {
            list.iter().try_for_each(|list| write!(out, "\n  {heading}: {list}"))?;
        }
        Ok(())
    }
}
