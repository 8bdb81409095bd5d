//! Brings cells into the form that the other rules expect, in a first file and in a second one.

use knn_model::Class;
use knn_model::table::Notation;

use super::numbers::{self, Wanted};
use super::{codes, markers, missing};
use crate::error::Error;
use crate::table::Table;
use crate::table::cell::Decimal;

/// What the user said of missing values.
#[derive(Clone, Debug)]
pub(crate) struct MissingValues {
    values: Vec<String>,
    /// Whether well-known codes count too.
    guesses: bool,
}

impl MissingValues {
    /// Takes lists with commas between their values. A list with nothing in it turns guesses off.
    pub fn new(lists: &[String]) -> Self {
        let guesses = lists.iter().all(|list| !list.trim().is_empty());
        Self { values: missing::split(lists), guesses }
    }

    /// Whether well-known codes count in this table.
    pub fn guesses_in(&self, table: &Table) -> bool {
        self.guesses && !table.origin.only_empty_missing
    }

    /// The same for a second `table`, whose column had these missing values in the first.
    fn with(&self, table: &Table, first: Option<&Notation>) -> Vec<String> {
        let first =
            first.into_iter().flat_map(|first| &first.missing).filter(|_| self.guesses_in(table));
        let mut values: Vec<_> = self.values.iter().chain(first).cloned().collect();
        values.sort_unstable();
        values.dedup();
        values
    }
}

/// How a column of a first file is to be used, as far as that is known before it is cleaned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Unused,
    /// It holds classes, categories or groups, which keep their spelling.
    Codes,
    /// It holds numbers if its cells allow.
    Values,
}

/// What cleaning a first file found.
pub(super) struct Cleaned {
    /// How each column is written.
    pub notations: Vec<Notation>,
    /// Lines that tell the user what was done.
    pub notes: Vec<String>,
    /// Why some columns cannot be read.
    pub faults: Vec<Error>,
    /// Why some columns cannot be coordinates, though they may be labels or times.
    pub roundings: Vec<Error>,
    /// Points out a row that was kept, though it may sum up others.
    pub warning: Option<String>,
}

/// Cleans a first file, which has a `usage` for each column. `remove_totals` is called once the
/// numbers are read, and before any become missing, since a total includes the codes for missing.
pub(super) fn clean(
    table: &mut Table,
    usage: &[Usage],
    missing: &MissingValues,
    remove_totals: fn(&mut Table) -> Option<String>,
) -> Cleaned {
    let used: Vec<_> = (0..usage.len()).filter(|&at| usage[at] != Usage::Unused).collect();
    let is_worded = |at: &usize| table.tallies()[*at].words > 0;
    table.find_levels(&Vec::from_iter(used.iter().copied().filter(is_worded)));
    let mut notations = vec![Notation::default(); usage.len()];
    let (mut converted, mut example, mut faults) = (Vec::new(), None, Vec::new());

    used.iter().for_each(|&column| blank_words(table, column, &missing.values));
    // Stored text stays text, unless the user has given the decimal mark to read it with.
    let may_convert = |column| !table.origin.stores_text(column) || table.origin.marks.is_given;
    let values = used.iter().filter(|&&at| usage[at] == Usage::Values && may_convert(at));
    let mut roundings = Vec::new();
    let wanted: Vec<_> = values.map(|&column| Wanted { column, first: None }).collect();
    for (wanted, outcome) in wanted.iter().zip(numbers::settle(table, &wanted, false)) {
        match outcome {
            Ok(outcome) => {
                converted.extend(outcome.example.as_ref().map(|_| wanted.column));
                example = example.or(outcome.example);
                notations[wanted.column] = outcome.notation;
                roundings.extend(outcome.rounding);
            }
            Err(fault) => faults.push(fault),
        }
    }
    let warning = remove_totals(table);

    let mut emptied = Emptied::default();
    for &column in &used {
        let values = &mut notations[column].missing;
        values.clone_from(&missing.values);
        emptied.blank(table, column, values);
        if usage[column] == Usage::Values
            && missing.guesses_in(table)
            && missing::may_have_codes(table, column)
        {
            let codes = missing::far_codes(table, column);
            if table.tallies()[column].low <= missing::HIGHEST_CODE {
                emptied.blank(table, column, &codes);
            }
            *values = if values.is_empty() { codes } else { [&values[..], &codes].concat() };
        }
    }
    let is_settled = missing.values.iter().any(|value| value == "NA");
    let readings = if is_settled { Vec::new() } else { markers::settle(table, &used) };
    // A marker that the user named is missing, even where it was stored as text.
    used.iter().for_each(|&column| blank_words(table, column, &missing.values));
    let converted = example.map(|example| {
        format!("read as numbers: {}, such as {example}", table.origin.list(&converted))
    });
    let notes = converted.into_iter().chain(emptied.note(table)).chain(readings).collect();
    Cleaned { notations, notes, faults, roundings, warning }
}

/// A column of a second file, and what it was in the first.
pub(super) struct Known<'a> {
    pub column: usize,
    pub notation: Option<&'a Notation>,
    /// Its classes or categories, unless it holds numbers.
    pub codes: Option<Vec<Class>>,
}

/// What cleaning a second file found.
pub(super) struct Conformed {
    /// The columns whose cells needed a decimal mark, each with the one that it was given.
    pub marks: Vec<(usize, Option<char>)>,
    pub note: Option<String>,
}

/// Reads the `known` columns of a second file as the first file's were read.
pub(super) fn conform(
    table: &mut Table,
    known: &[Known<'_>],
    missing: &MissingValues,
) -> Result<Conformed, Error> {
    for known in known {
        blank_words(table, known.column, &missing.with(table, known.notation));
    }
    let numeric = known.iter().filter(|known| known.codes.is_none());
    let wanted: Vec<_> =
        numeric.map(|known| Wanted { column: known.column, first: known.notation }).collect();
    let mut marks = Vec::new();
    for (wanted, outcome) in wanted.iter().zip(numbers::settle(table, &wanted, true)) {
        let outcome = outcome?;
        marks.extend(outcome.depends_on_mark.then_some((wanted.column, outcome.notation.decimal)));
    }
    let mut emptied = Emptied::default();
    for known in known {
        emptied.blank(table, known.column, &missing.with(table, known.notation));
        known.codes.iter().for_each(|codes| codes::match_spelling(table, known.column, codes));
    }
    Ok(Conformed { marks, note: emptied.note(table) })
}

/// Settles which of a column's words are missing: those among `values`, and the format's own markers.
/// This comes before the column's numbers are read, since many such words would make it look like text.
fn blank_words(table: &mut Table, column: usize, values: &[String]) {
    if table.origin.only_empty_missing && table.tallies()[column].missing > 0 {
        markers::restore(table, column, |_| true);
    }
    let words = values.iter().filter(|value| Decimal::Point.parse(value).is_none()).cloned();
    let own = table.origin.markers.iter().map(ToString::to_string);
    missing::blank(table, column, &Vec::from_iter(words.chain(own)));
}

/// The numbers that were taken for missing cells.
#[derive(Default)]
struct Emptied {
    values: Vec<String>,
    columns: Vec<usize>,
    cells: usize,
}

impl Emptied {
    fn blank(&mut self, table: &mut Table, column: usize, values: &[String]) {
        for value in values {
            let cells = missing::blank(table, column, std::slice::from_ref(value));
            if cells > 0 {
                self.values.extend((!self.values.contains(value)).then(|| value.clone()));
                self.columns.push(column);
                self.cells += cells;
            }
        }
        self.columns.dedup();
    }

    fn note(&self, table: &Table) -> Option<String> {
        let (values, columns) = (self.values.join(" or "), table.origin.list(&self.columns));
        let cells = self.cells;
        (cells > 0).then(|| format!("read as missing: {values} in {cells} cell(s) of {columns}"))
    }
}
