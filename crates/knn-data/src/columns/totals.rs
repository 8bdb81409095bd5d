//! Finds the rows that sum up other rows, and footers that are padded to look like rows.
//!
//! A row of totals is an outlier in every column, and ruins any scaling. But a real row can add up by
//! accident, so one is skipped only in these cases:
//!
//! - It has a name such as `Total`, and sums the table or the group of rows beside it.
//! - It is the first or last row of a long table, and each of its numbers is its column's sum.
//! - It holds the averages, and stands beside the total at either end of the table.
//!
//! Any other row that looks like a summary stays, with a warning.

use std::collections::BTreeSet;

use knn_model::Column;
use rustc_hash::FxHashSet;

use super::identifiers;
use super::spelling::{folded, is_date};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::digits::Digits;
use crate::table::omissions::Omitted;

/// The words that name a total, in several languages.
const TOTALS: [&str; 10] =
    ["total", "totals", "subtotal", "sum", "gesamt", "summe", "somme", "suma", "totaal", "totale"];
/// A longer text is no name for a total.
const LONGEST_NAME: usize = 60;
/// Subtotals are nested at most this deeply.
const DEEPEST: usize = 4;
/// In a table with no more rows than this, only a row's name can show that it is a total.
const FEW_ROWS: usize = 10;
/// Without a name, a total must add up this many numbers other than zero, in each of two columns.
const FEWEST_TERMS: usize = 5;
/// A wider table is judged on this many evenly spaced columns, which tell as much as all would.
const COMPARED: usize = 2000;

/// Removes any padded footer and then any totals. Returns a warning if a likely summary remains.
pub(super) fn remove(table: &mut Table) -> Option<String> {
    if table.holds_points() || table.origin.all_rows {
        return None;
    }
    omit(table, &padded_footer(table), Omitted::Footer);
    let search = Search::new(table);
    let summaries = search.summaries();
    if summaries.is_empty() {
        return search.warning();
    }
    omit(table, &Vec::from_iter(summaries), Omitted::Totals);
    Search::new(table).warning()
}

fn omit(table: &mut Table, rows: &[usize], kind: Omitted) {
    for &row in rows {
        table.omissions.add(kind, table.origin.numbering.get(row));
    }
    table.remove(rows);
}

/// The last rows, if each has nothing but a few words, below a first column of numbers or dates.
fn padded_footer(table: &Table) -> Vec<usize> {
    let is_remark = |&row: &usize| {
        matches!(table.cell(row, 0), Cell::Word(word) if word.contains([' ', ':']) && !is_date(word))
            && (1..table.width()).all(|column| table.cell(row, column) == Cell::Missing)
    };
    let rows = table.rows() - (0..table.rows()).rev().take_while(is_remark).count();
    let has_text = || {
        table
            .column(0)
            .take(rows)
            .filter_map(|cell| table.words.word(cell))
            .any(|word| !is_date(word))
    };
    let is_footer =
        rows < table.rows() && table.width() > 1 && 2 * rows > table.rows() && !has_text();
    (rows..table.rows()).filter(|_| is_footer).collect()
}

fn names_total(text: &str) -> bool {
    let is_total = |word: &str| TOTALS.iter().any(|total| total.eq_ignore_ascii_case(word));
    text.len() <= LONGEST_NAME && text.split(|letter: char| !letter.is_alphabetic()).any(is_total)
}

/// What some rows' numbers in one column add up to.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    terms: usize,
}

struct Search<'a> {
    table: &'a Table,
    /// The columns of measurements.
    columns: Vec<usize>,
    /// The rows that are named as totals, in ascending order, each with that name.
    named: Vec<(usize, &'a str)>,
}

impl<'a> Search<'a> {
    fn new(table: &'a Table) -> Self {
        let is_measured =
            |&column: &usize| table.number_count(column) > table.tallies()[column].words.max(1);
        let measured: Vec<_> = (0..table.width()).filter(is_measured).collect();
        let sample = measured.iter().copied().step_by(measured.len().div_ceil(COMPARED).max(1));
        let columns = sample.filter(|&column| !identifiers::is_named(table, column)).collect();

        let names: FxHashSet<_> = table.words.iter().filter(|word| names_total(word)).collect();
        let worded = Vec::from_iter((0..table.width()).filter(|&at| table.tallies()[at].words > 0));
        let name = |row: usize| {
            let mut words = worded.iter().filter_map(|&at| table.words.word(table.packed(row, at)));
            Some((row, words.find(|word| names.contains(word))?))
        };
        let named = (0..table.rows()).take_while(|_| !names.is_empty()).filter_map(name).collect();
        Self { table, columns, named }
    }

    /// The rows to skip.
    fn summaries(&self) -> BTreeSet<usize> {
        let rows = self.table.rows();
        let ends = if rows > 3 {
            vec![[0, 1], [1, 0], [rows - 1, rows - 2], [rows - 2, rows - 1]]
        } else {
            Vec::new()
        };
        let with_average = |[average, total]: [usize; 2]| {
            let found = self.is_average(average, total).then(|| self.totals([average].into()));
            found.filter(|found| found.contains(&total))
        };
        ends.into_iter().find_map(with_average).unwrap_or_else(|| self.totals(BTreeSet::new()))
    }

    /// Adds the totals and subtotals to the rows that are `skipped` already.
    fn totals(&self, mut skipped: BTreeSet<usize>) -> BTreeSet<usize> {
        let subtotals = self.named_totals(&skipped);
        skipped.extend(subtotals);
        let mut rows = (0..self.table.rows()).filter(|row| !skipped.contains(row));
        let (ends, whole) = ([rows.next(), rows.next_back()], self.sums_without(&skipped));
        let is_long = self.table.rows() > FEW_ROWS;
        let is_total = |&row: &usize| {
            let others =
                (0..self.table.rows()).filter(|&other| other != row && !skipped.contains(&other));
            is_long && self.is_unnamed_total(row, &self.without(&whole, row), others)
        };
        let total = ends.into_iter().flatten().find(is_total);
        skipped.extend(total);
        skipped
    }

    /// The named rows that sum the table, or the rows up to the next named one above or below. Each
    /// round finds the innermost subtotals, which then no longer part the rows of a wider group.
    fn named_totals(&self, skipped: &BTreeSet<usize>) -> Vec<usize> {
        let (mut found, mut open) = (skipped.clone(), self.named.clone());
        let mut has_true_sum = false;
        for _ in 0..DEEPEST {
            open.retain(|(row, _)| !found.contains(row));
            let (whole, mut more) = (self.sums_without(&found), Vec::new());
            for (at, &(row, _)) in open.iter().enumerate() {
                let above = at.checked_sub(1).map_or(0, |before| open[before].0 + 1)..row;
                let below = row + 1..open.get(at + 1).map_or(self.table.rows(), |next| next.0);
                let [above, below] =
                    [above, below].map(|rows| self.sums(rows.filter(|row| !found.contains(row))));
                let groups = [above, below, self.without(&whole, row)];
                if let Some(sums) = groups.iter().find(|sums| self.is_mostly(row, sums)) {
                    has_true_sum |= sums.iter().any(|sum| sum.terms > 1);
                    more.push(row);
                }
            }
            if more.is_empty() {
                break;
            }
            found.extend(more);
        }
        // A row that only repeats its neighbour shows nothing. Nor does a name that other rows have
        // without adding up, such as the class `Total` beside `Partial`.
        let ordinary: FxHashSet<_> =
            open.iter().filter(|(row, _)| !found.contains(row)).map(|named| named.1).collect();
        let totals = self.named.iter().filter(|(_, name)| has_true_sum && !ordinary.contains(name));
        totals.map(|named| named.0).collect()
    }

    /// Whether most of a row's numbers are these sums. The others may be averages or ratios.
    fn is_mostly(&self, row: usize, sums: &[Sum]) -> bool {
        let cells =
            self.numbers(row, sums).filter(|&(_, cell, sum)| cell != 0.0 || sum.total != 0.0);
        let matches = Vec::from_iter(
            cells.map(|(column, cell, sum)| cell != 0.0 && self.shows(row, column, sum)),
        );
        2 * matches.iter().filter(|&&matches| matches).count() > matches.len()
    }

    /// Whether each of a row's numbers is the sum of `others`, and two of those sums are telling.
    fn is_unnamed_total(
        &self,
        row: usize,
        sums: &[Sum],
        others: impl Iterator<Item = usize> + Clone,
    ) -> bool {
        let is_telling = |&(column, cell, _): &(usize, f64, Sum)| {
            let mut terms =
                others.clone().filter(|&other| self.table.packed(other, column).abs() > 0.0);
            cell != 0.0 && terms.nth(FEWEST_TERMS - 1).is_some()
        };
        self.numbers(row, sums).all(|(column, _, sum)| self.shows(row, column, sum))
            && self.numbers(row, sums).filter(is_telling).nth(1).is_some()
    }

    /// Whether each of a row's numbers is that of `total` over the number of ordinary rows.
    fn is_average(&self, row: usize, total: usize) -> bool {
        let others = self.named.iter().map(|named| named.0).chain([row, total]).collect();
        let sums = self.sums_without(&others);
        let is_mean = |(column, _, sum): (usize, f64, Sum)| {
            let mean = self.table.packed(total, column) / sum.terms as f64;
            self.shows(row, column, Sum { total: mean, terms: 0 })
        };
        self.numbers(row, &sums).next().is_some() && self.numbers(row, &sums).all(is_mean)
    }

    /// Points out a row that may be a summary: one that is named like a total and fits no category,
    /// or one with the sums or the averages of the whole table.
    fn warning(&self) -> Option<String> {
        let (table, whole) = (self.table, self.sums_without(&BTreeSet::new()));
        let last = table.rows().checked_sub(1)?;
        let is_summary = |&row: &usize| {
            let sums = self.without(&whole, row);
            let is_mean = |&(column, cell, sum): &(usize, f64, Sum)| {
                self.shows(row, column, Sum { total: sum.total / sum.terms as f64, terms: 0 })
                    && cell.fract() != 0.0
            };
            let is_sum = |&(column, cell, sum): &(usize, f64, Sum)| {
                // Subtotals make the other rows add up to twice the total.
                let shows =
                    |times: f64| self.shows(row, column, Sum { total: sum.total / times, ..sum });
                cell != 0.0 && (shows(1.0) || shows(2.0))
            };
            let count =
                self.numbers(row, &sums).filter(|cell| is_sum(cell) || is_mean(cell)).count();
            table.rows() > FEW_ROWS && count > 1 && 2 * count > self.numbers(row, &sums).count()
        };
        // A total has the largest number of a column in which none is negative.
        let largest = self.columns.first().and_then(|&column| {
            let tally = table.tallies()[column];
            let is_large = 4.0 * tally.high > tally.sum;
            is_large.then(|| table.column(column).position(|cell| cell == tally.high)).flatten()
        });
        let lone_name = || {
            let (row, name) = *self.named.iter().find(|(_, name)| is_only_a_name(name))?;
            (self.named.iter().filter(|named| named.1 == name).count() == 1).then_some(row)
        };
        let row = [0, last].into_iter().chain(largest).find(is_summary).or_else(lone_name)?;
        let place = table.origin.row_place(row, None);
        Some(format!(
            "{place}: this row is kept, but it may hold totals or averages; if so, remove it"
        ))
    }

    /// Whether a cell is this sum, to the digits that it shows. It is rounded itself, and a
    /// spreadsheet adds the digits of the terms that it hides.
    fn shows(&self, row: usize, column: usize, sum: Sum) -> bool {
        let cell = self.table.packed(row, column);
        let last_place = match self.table.digits(row, column) {
            // A fraction that was not read from digits is exact.
            Digits::NONE if cell.fract() != 0.0 => 0.0,
            digits => digits.last_place(),
        };
        let hidden = (last_place * (sum.terms as f64).sqrt()).min(1e-4 * cell.abs());
        let precision = if self.table.holds_f32(column) { 1e-6 } else { 1e-9 };
        (cell - sum.total).abs() <= last_place / 2.0 + hidden + precision * cell.abs()
    }

    /// Each of a row's numbers, with its column and that column's entry in `sums`.
    fn numbers(&self, row: usize, sums: &[Sum]) -> impl Iterator<Item = (usize, f64, Sum)> {
        let cells = self
            .columns
            .iter()
            .zip(sums)
            .map(move |(&at, &sum)| (at, self.table.packed(row, at), sum));
        cells.filter(|(_, cell, _)| !cell.is_nan())
    }

    /// Each column's sum over these rows.
    fn sums(&self, rows: impl Iterator<Item = usize>) -> Vec<Sum> {
        let mut sums = vec![Sum::default(); self.columns.len()];
        for row in rows {
            for (sum, &column) in sums.iter_mut().zip(&self.columns) {
                let cell = self.table.packed(row, column);
                if !cell.is_nan() {
                    sum.total += cell;
                    sum.terms += 1;
                }
            }
        }
        sums
    }

    /// Each column's sum over all other rows than these.
    fn sums_without(&self, rows: &BTreeSet<usize>) -> Vec<Sum> {
        let sum = |&column: &usize| Sum {
            total: self.table.tallies()[column].sum,
            terms: self.table.number_count(column),
        };
        let whole = self.columns.iter().map(sum).collect();
        rows.iter().fold(whole, |sums: Vec<_>, &row| self.without(&sums, row))
    }

    /// The `sums` without one of their rows.
    fn without(&self, sums: &[Sum], row: usize) -> Vec<Sum> {
        let less = |(all, own): (&Sum, Sum)| Sum {
            total: all.total - own.total,
            terms: all.terms - own.terms,
        };
        sums.iter().zip(self.sums([row].into_iter())).map(less).collect()
    }
}

/// Whether a text says `Total` and no more, unlike the film `Total Recall`.
fn is_only_a_name(text: &str) -> bool {
    TOTALS.contains(&folded(text).trim_end_matches(':').trim_start_matches("grand "))
}

impl Table {
    /// Points out a last row that is called a total, and is still in the table. A category of the
    /// `known` columns is no such name.
    pub(crate) fn totals(&self, known: &[Column]) -> Option<Error> {
        let last =
            self.rows().checked_sub(1).filter(|_| !self.holds_points() && !self.origin.all_rows)?;
        let column = (0..self.width()).find(|&at| self.cell(last, at) != Cell::Missing)?;
        let cell @ Cell::Word(word) = self.cell(last, column) else { return None };
        let mut categories = known.iter().flat_map(|column| column.categories.iter().flatten());
        let is_total = is_only_a_name(word)
            && (0..self.width()).any(|at| self.number_count(at) > 0)
            && categories.all(|category| **category != *word)
            && (0..last).all(|row| self.cell(row, column) != cell);
        let place = self.origin.row_place(last, None);
        is_total.then(|| Error { place, problem: Problem::Totals { word: word.to_owned() } })
    }
}
