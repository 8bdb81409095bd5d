//! Finds where a file's rows start: below any title, and any header.

use std::collections::HashSet;

use super::records::Position;
use super::sample::{Record, Sample};
use crate::error::Problem;
use crate::read::options::{Expect, Header};
use crate::table::cell::{Cell, Decimal};
use crate::table::words::composed;

/// A title has at most this many lines with content.
const LONGEST_TITLE: usize = 30;

pub(super) struct Layout {
    pub names: Option<Vec<String>>,
    pub width: usize,
    /// The lines above the header, or above the rows if there is none.
    pub title: u64,
    pub rows: Position,
}

enum Verdict {
    Header,
    Row,
    /// This column has a word above numbers, but the line has numbers too.
    Unclear(usize),
}

/// An error comes with its place and its column.
pub(super) fn find(
    sample: &Sample<'_>,
    decimal: Decimal,
    header: Header,
    expect: Expect<'_>,
) -> Result<Layout, (Problem, Position, usize)> {
    let judge = Judge { sample, decimal, expect };
    let records = &sample.records;
    let first = if header == Header::Absent { 0 } else { judge.title() };
    let (top, below) = (&records[first], &records[first + 1..]);
    let title = if first > 0 { top.start.line } else { 0 };
    let is_header = match (header, judge.verdict(first)) {
        (Header::Present, _) | (Header::Detect, Verdict::Header) => true,
        (Header::Absent, _) | (Header::Detect, Verdict::Row) => false,
        (Header::Detect, Verdict::Unclear(column)) => {
            let word = judge.names(first).swap_remove(column);
            return Err((Problem::UnclearHeader { word }, top.start, column));
        }
    };
    // Delimiters at the ends of lines make no columns, unless those are expected.
    let reach = below.iter().map(Record::reach).max().unwrap_or(0);
    if !is_header {
        let all = top.fields.len();
        let expected = matches!(expect, Expect::Like(schema) if schema.positions(all).is_some());
        let width = if expected { all } else { top.reach().max(reach).min(all) };
        return Ok(Layout { names: None, width, title, rows: top.start });
    }
    let mut names = judge.names(first);
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    names.truncate(named.max(reach).max(1));
    Ok(Layout { width: names.len(), names: Some(names), title, rows: top.end })
}

struct Judge<'a> {
    sample: &'a Sample<'a>,
    decimal: Decimal,
    expect: Expect<'a>,
}

impl Judge<'_> {
    /// The number of records that are a title: those above a header that is fuller than any of
    /// them, or else lone words above the rows.
    fn title(&self) -> usize {
        let (records, width) = (&self.sample.records, self.sample.width);
        let spans = |record: &Record<'_>| record.fields.len().abs_diff(width) <= 1;
        let header = (1..records.len().min(LONGEST_TITLE + 1)).find(|&at| {
            let filled = records[at].filled();
            let lesser = |above: &Record<'_>| !spans(above) || above.filled() < filled;
            records[..at].iter().all(lesser)
                && self.names(at).len() == width
                && matches!(self.verdict(at), Verdict::Header)
        });
        let lone = |record: &&Record<'_>| {
            record.fields.len() < width
                && record.reach() == 1
                && self.cell(&record.fields[0]).is_word()
        };
        // A title cut up by spaces can have any width, so only rows of the full width count here.
        let top_is_header = || {
            let names = self.names(0);
            names.len() == width
                && names[1..].iter().all(|name| !name.is_empty())
                && matches!(self.verdict(0), Verdict::Header)
        };
        match header {
            Some(at) if !top_is_header() => at,
            _ => records.iter().take(LONGEST_TITLE).take_while(lone).count(),
        }
    }

    /// A record's fields as the names of the columns below it.
    fn names(&self, at: usize) -> Vec<String> {
        let (record, below) = (&self.sample.records[at], &self.sample.records[at + 1..]);
        let mut names: Vec<String> = record.fields.iter().map(|f| composed(f).into()).collect();
        let width = self.sample.width;
        // NumPy writes its header as a comment.
        if names.len() == width + 1 && names[0] == "#" {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.to_owned();
        }
        if names.len() + 1 == width {
            if below.iter().all(|row| row.reach() < width) {
                names.push(String::new());
            } else if names.len() > 1 && self.has_row_names(below) {
                names.insert(0, String::new());
            }
        }
        names
    }

    /// R's `write.table` starts each row with its number or name, and gives that column no header.
    fn has_row_names(&self, rows: &[Record<'_>]) -> bool {
        let mut seen = HashSet::new();
        rows.iter().zip(1..).all(|(row, number)| match self.cell(&row.fields[0]) {
            Cell::Number(value) => value == f64::from(number),
            Cell::Word(word) => seen.insert(word),
            Cell::Missing => false,
        })
    }

    /// A file that follows another may start with that one's names, or with its categories.
    fn recognize(&self, fields: &[String]) -> Option<Verdict> {
        let Expect::Like(schema) = self.expect else { return None };
        let fields: HashSet<_> = fields.iter().map(String::as_str).collect();
        let mut names = schema.columns.iter().map(|column| column.name.as_deref());
        let mut known = schema.columns.iter().flat_map(|column| column.categories.iter().flatten());
        let nameless = schema.columns.iter().all(|column| column.name.is_none());
        if names.all(|name| name.is_some_and(|name| fields.contains(name))) {
            Some(Verdict::Header)
        } else {
            (nameless && known.any(|category| fields.contains(&**category))).then_some(Verdict::Row)
        }
    }

    fn verdict(&self, at: usize) -> Verdict {
        let (names, below) = (self.names(at), &self.sample.records[at + 1..]);
        if let Some(verdict) = self.recognize(&names) {
            return verdict;
        }
        let cells: Vec<_> = names.iter().map(|name| self.cell(name)).collect();
        let column = |column: usize| {
            below.iter().filter_map(move |row| Some(self.cell(row.fields.get(column)?)))
        };
        let holds_numbers = |at: usize| {
            let words = column(at).filter(|cell| cell.is_word()).count();
            column(at).filter(|cell| cell.is_number()).count() > words
        };
        // A word that recurs in its column is one of its values.
        let is_name = |at: usize| cells[at].is_word() && column(at).all(|cell| cell != cells[at]);
        let above_numbers = (0..cells.len()).find(|&at| cells[at].is_word() && holds_numbers(at));
        let numbers = || cells.iter().filter(|cell| cell.is_number());
        // pandas numbers the columns that have no names, and leaves its index's name empty.
        let counts = numbers().zip(0..).all(|(&cell, i)| cell == Cell::Number(f64::from(i)));
        let numbered = counts && numbers().count() > 1;

        let is_header = match (above_numbers, numbers().next()) {
            (Some(_), None) => true,
            (Some(at), Some(_)) if !(numbered && is_name(at)) => return Verdict::Unclear(at),
            (Some(_), Some(_)) => true,
            (None, Some(_)) => numbered && names[0].is_empty() && holds_numbers(0),
            (None, None) => {
                let words = cells.iter().filter(|cell| cell.is_word()).count();
                let named = (0..cells.len()).filter(|&at| is_name(at)).count();
                let blank_above_numbers =
                    (1..cells.len()).any(holds_numbers) || holds_numbers(0) && !names[0].is_empty();
                words > 0 && named == words && !blank_above_numbers
            }
        };
        if is_header { Verdict::Header } else { Verdict::Row }
    }

    fn cell<'f>(&self, field: &'f str) -> Cell<'f> {
        Cell::parse(field, self.decimal)
    }
}
