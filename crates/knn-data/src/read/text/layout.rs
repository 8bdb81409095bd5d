//! Finds where a file's rows start: below any title, and any header.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::records::{Position, is_comment};
use super::sample::{Record, Sample, announced, is_number, is_word};
use crate::error::Problem;
use crate::read::lists;
use crate::read::options::{Expect, Header, ReadOptions};
use crate::table::amount::Amount;
use crate::table::cell::{Cell, Decimal};
use crate::table::formula::without_apostrophe;
use crate::table::origin::Origin;
use crate::table::words::composed;

/// A title has at most this many lines with content.
const LONGEST_TITLE: usize = 30;
/// A pattern that holds for this many rows is no accident.
const MANY_ROWS: usize = 10;
/// The numbers in a header that may be years.
const YEARS: RangeInclusive<f64> = 1800.0..=2200.0;

pub(in crate::read) struct Layout {
    pub names: Option<Vec<String>>,
    /// The header as it is written, unless a row could be written the same.
    pub header_line: Option<String>,
    pub width: usize,
    /// The width with the unnamed columns at the right that hold no more than notes.
    pub margin: usize,
    /// The lines above the header, or above the rows if there is none.
    pub title: u64,
    /// Whether a line of units follows the header.
    pub has_units: bool,
    pub rows: Position,
}

impl Layout {
    /// Records the columns in `origin`, and adds to its description of the file.
    pub fn describe(&self, origin: &mut Origin) {
        if self.title > 0 {
            origin.form += &format!(", starting at line {}", self.title + 1);
        }
        if self.has_units {
            origin.form += ", units below the header";
        }
        if self.names.is_none() {
            origin.form += ", no header";
        }
        origin.width = self.width;
        origin.header = self.names.as_deref().map(Into::into);
    }

    /// The columns in which the sample's rows have numbers and no words. Lines with one cell among
    /// several columns, or with a `#` first, may be no rows and do not count.
    pub(super) fn numeric_columns(&self, sample: &Sample<'_>) -> Vec<usize> {
        let is_sure = |row: &&Record<'_>| {
            row.fields.len() >= self.width
                && (row.extent() > 1 || self.width == 1)
                && !row.text.starts_with('#')
                && Some(row.text) != self.header_line.as_deref()
        };
        let rows = Vec::from_iter(sample.records_from(self.rows).iter().filter(is_sure));
        let holds_numbers = |&column: &usize| {
            let mut fields = rows.iter().map(|row| &*row.fields[column]);
            !fields.clone().any(is_word) && fields.any(is_number)
        };
        (0..self.width).filter(holds_numbers).collect()
    }

    /// For each column, the length of its lists, if the sample's rows have none but equally long ones.
    pub(super) fn list_lengths(&self, sample: &Sample<'_>) -> Vec<Option<usize>> {
        let rows = sample.records_from(self.rows);
        let fields = |at: usize| rows.iter().filter_map(move |row| Some(&**row.fields.get(at)?));
        (0..self.width).map(|column| lists::common_length(fields(column))).collect()
    }
}

/// What a line at the top of the file is.
enum Verdict {
    Header,
    Row,
    /// This column has a word that may be its name, but the line has numbers too.
    Unclear(usize),
}

/// Finds the title, the header and the width. An error comes with its line and its column.
pub(super) fn find(
    sample: &mut Sample<'_>,
    decimal: Decimal,
    options: &ReadOptions,
    expect: Expect<'_>,
) -> Result<Layout, (Problem, Position, usize)> {
    let (header, has_comments) = (options.header, sample.comment.is_some());
    // NumPy writes its header as a comment.
    if let Some(comment) = sample.comment.take().filter(|_| header != Header::Absent) {
        sample.records.insert(0, comment);
        if !(Judge { sample, decimal, expect }).starts_with_header(header) {
            sample.records.remove(0);
        }
    }
    let judge = Judge { sample, decimal, expect };
    let records = &sample.records;
    let first =
        if header == Header::Absent || is_comment(records[0].text) { 0 } else { judge.title() };
    // A line such as `sep=;` is never a header or a row.
    let first = first.max(usize::from(records.len() > 1 && announced(records[0].text).is_some()));
    let (top, below) = (&records[first], &records[first + 1..]);
    let title = if first > 0 || has_comments { top.start.line } else { 0 };
    let is_header = match (header, judge.verdict(first)) {
        (Header::Present, _) | (Header::Detect, Verdict::Header) => true,
        (Header::Absent, _) | (Header::Detect, Verdict::Row) => false,
        (Header::Detect, Verdict::Unclear(column)) => {
            let word = judge.names(first).swap_remove(column);
            return Err((Problem::UnclearHeader { word }, top.start, column));
        }
    };
    // Delimiters at the ends of lines make no columns, unless those are expected.
    let mut extents: Vec<_> = below.iter().map(Record::extent).collect();
    extents.sort_unstable();
    if !is_header {
        let extent = extents.last().copied().unwrap_or(0);
        let all = top.fields.len();
        let expected = matches!(expect, Expect::Like(schema) if schema.positions(all).is_some());
        let width = if expected { all } else { top.extent().max(extent).min(all) };
        // What looks like a comment may be a row, and in one column so may a blank line.
        let is_whole = first == 0 && (width == 1 || has_comments);
        let (rows, title) = if is_whole { (Position::default(), 0) } else { (top.start, title) };
        return Ok(Layout {
            names: None,
            header_line: None,
            width,
            margin: width,
            title,
            has_units: false,
            rows,
        });
    }
    let mut names = judge.names(first);
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    // An unnamed column at the right counts if at least half of the rows have a cell in it.
    let extent = if options.all_rows { extents.last() } else { extents.get(extents.len() / 2) };
    let all = names.len();
    names.truncate(named.max(extent.copied().unwrap_or(0)).max(1));
    let margin = if options.all_rows { names.len() } else { all };
    let is_unlike_rows = names.iter().any(|name| judge.cell(name).is_word())
        || names.len() > 2 && names[0].is_empty();
    let may_recur = is_unlike_rows && !options.all_rows && top.end.line == top.start.line + 1;
    let header_line = may_recur.then(|| top.text.into());
    let has_units = !options.all_rows && judge.are_units(first + 1);
    let rows = if has_units { below[0].end } else { top.end };
    Ok(Layout {
        width: names.len(),
        names: Some(names),
        header_line,
        margin,
        title,
        has_units,
        rows,
    })
}

/// Tells titles, headers and rows apart in a sample.
struct Judge<'a> {
    sample: &'a Sample<'a>,
    decimal: Decimal,
    expect: Expect<'a>,
}

impl Judge<'_> {
    /// Whether the first record, which is a comment, names the columns, and the second does not.
    fn starts_with_header(&self, header: Header) -> bool {
        let is_header = |at| matches!(self.verdict(at), Verdict::Header);
        let names = self.names(0);
        let is_remark = names[0].contains(':');
        let is_second =
            is_header(1) && (self.sample.records.len() > 2 || header == Header::Present);
        names.len() == self.sample.width
            && !is_remark
            && !is_second
            && (header == Header::Present || is_header(0))
    }

    /// The number of records that are a title: those above a header that is fuller than any of
    /// them, or else lone words above the rows.
    fn title(&self) -> usize {
        let (records, width) = (&self.sample.records, self.sample.width);
        if width == 1 {
            return self.title_of_one_column();
        }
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
                && record.extent() == 1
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

    /// In a file of one column, a title is as full as the header. It is known by the blank line that
    /// parts it from a name with only numbers below.
    fn title_of_one_column(&self) -> usize {
        let records = &self.sample.records;
        let is_word = |record: &&Record<'_>| self.cell(&record.fields[0]).is_word();
        let words = records.iter().take(LONGEST_TITLE + 1).take_while(is_word).count();
        match records.split_at(words) {
            ([.., title, header], rows @ [_, ..])
                if title.end.line < header.start.line && !rows.iter().any(|row| is_word(&row)) =>
            {
                words - 1
            }
            _ => 0,
        }
    }

    /// Whether a record gives the columns' units. It has different words above columns of numbers,
    /// such as `kg` and `$`, and nothing else.
    fn are_units(&self, at: usize) -> bool {
        let [units, below @ ..] = &self.sample.records[at..] else { return false };
        let holds_numbers = |column: usize| {
            let cells = below.iter().filter_map(|row| row.fields.get(column));
            let mut cells = cells.map(|field| self.cell(field));
            cells.clone().any(Cell::is_number) && !cells.any(Cell::is_word)
        };
        let filled = || units.fields.iter().enumerate().filter(|(_, field)| !field.is_empty());
        filled().all(|(column, field)| self.cell(field).is_word() && holds_numbers(column))
            && filled().map(|(_, field)| field).collect::<HashSet<_>>().len() > 1
    }

    /// A record's fields as the names of the columns below it.
    fn names(&self, at: usize) -> Vec<String> {
        let (record, below) = (&self.sample.records[at], &self.sample.records[at + 1..]);
        let mut names: Vec<String> =
            record.fields.iter().map(|field| composed(without_apostrophe(field)).into()).collect();
        let width = self.sample.width;
        if names.len() == width + 1 && names[0] == "#" {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.contains(' ')) {
            // NumPy puts the `#` there, but in a name such as `# of rooms` it is a word.
            names[0] = name.to_owned();
        }
        if names.len() + 1 == width {
            if below.iter().all(|row| row.extent() < width) {
                names.push(String::new());
            } else if names.len() > 1 && self.has_row_names(below) {
                names.insert(0, String::new());
            }
        }
        names
    }

    /// R's `write.table` starts each row with its number or name, and gives that column no header.
    /// Some numbers are skipped after a filter, but they are in quotes unless R was told otherwise.
    fn has_row_names(&self, rows: &[Record<'_>]) -> bool {
        let firsts = || rows.iter().map(|row| self.cell(&row.fields[0]));
        let number = |cell| match cell {
            Cell::Number(value) if value.fract() == 0.0 => Some(value),
            _ => None,
        };
        let are_row_numbers = firsts().map(number).collect::<Option<Vec<_>>>().is_some_and(|all| {
            let counts = all.iter().zip(1..).all(|(&value, row)| value == f64::from(row));
            counts || all.len() >= MANY_ROWS && all.is_sorted()
        });
        let mut seen = HashSet::new();
        let are_quoted = rows.iter().all(|row| row.text.starts_with('"'));
        rows.iter().all(|row| !row.fields[0].is_empty() && seen.insert(&row.fields[0]))
            && (are_quoted || are_row_numbers || firsts().all(Cell::is_word))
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
        // A name such as `25%` is a number only above others that have the same unit.
        let fits_column = |(column, name): (usize, &String)| {
            let unit =
                |field: &str| Amount::parse_either(field).map(|amount| amount.unit.to_owned());
            let mut fields = below.iter().filter_map(|row| row.fields.get(column));
            let own = unit(name).filter(|unit| !unit.is_empty());
            own.is_none() || fields.any(|field| unit(field) == own)
        };
        let cells: Vec<_> = (names.iter().enumerate())
            .map(|named| if fits_column(named) { self.cell(named.1) } else { Cell::Word(named.1) })
            .collect();
        let top = self.sample.records[at].text;
        let others: Vec<_> =
            below.iter().filter(|row| row.text.trim_start_matches('\u{feff}') != top).collect();
        let column = |column: usize| {
            others.iter().filter_map(move |row| Some(self.cell(row.fields.get(column)?)))
        };
        let holds_numbers = |at: usize| {
            let words = column(at).filter(|cell| cell.is_word()).count();
            column(at).filter(|cell| cell.is_number()).count() > words
        };
        // A word that recurs in its column is one of its values. If the whole line recurs, it is
        // the header of joined files only if many other rows have none of its words.
        let may_name = others.len() == below.len() || cells.len() > 1 && others.len() >= MANY_ROWS;
        let is_name =
            |at: usize| may_name && cells[at].is_word() && column(at).all(|cell| cell != cells[at]);
        let above_numbers = (0..cells.len()).find(|&at| cells[at].is_word() && holds_numbers(at));
        let numbers = || cells.iter().filter(|cell| cell.is_number());
        // pandas numbers the columns that have no names, and leaves its index's name empty.
        let counts = numbers().zip(0..).all(|(&cell, i)| cell == Cell::Number(f64::from(i)));
        let numbered = counts && numbers().count() > 1;

        let is_header = match (above_numbers, numbers().next()) {
            (Some(_), None) => true,
            (Some(at), Some(_)) if !(numbered && is_name(at)) => return Verdict::Unclear(at),
            (Some(_), Some(_)) => true,
            (None, Some(_)) if numbered && names[0].is_empty() && holds_numbers(0) => true,
            (None, Some(_)) if is_name(0) || names[0].is_empty() => return self.judge_series(at),
            (None, Some(_)) => false,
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

    /// Judges a line of words and then numbers. It may be a header such as `country,2019,2020,2021`,
    /// if its numbers make a series that no row below it does.
    fn judge_series(&self, at: usize) -> Verdict {
        let numbers = |record: &Record<'_>| {
            Vec::from_iter(record.fields.iter().filter_map(|field| self.decimal.parse(field)))
        };
        let are_years = |all: &[f64]| {
            all.len() > 1
                && all.iter().all(|year| year.fract() == 0.0 && YEARS.contains(year))
                && (all.is_sorted_by(|a, b| a < b) || all.is_sorted_by(|a, b| a > b))
        };
        let top = numbers(&self.sample.records[at]);
        let below = Vec::from_iter(self.sample.records[at + 1..].iter().map(numbers));
        let is_even = top.len() > 2
            && top[0] != top[1]
            && top.windows(2).all(|pair| pair[1] - pair[0] == top[1] - top[0]);
        let is_apart = || {
            let mut rows = below.iter().flatten();
            let (low, high) = (top[0].min(top[top.len() - 1]), top[0].max(top[top.len() - 1]));
            !rows.any(|number| (low..=high).contains(number))
        };
        if below.is_empty() || below.iter().any(|row| are_years(row)) {
            Verdict::Row
        } else if are_years(&top) && is_even {
            Verdict::Header
        } else if are_years(&top) && is_apart() || is_even && below.len() >= MANY_ROWS && is_apart()
        {
            Verdict::Unclear(0)
        } else {
            Verdict::Row
        }
    }

    fn cell<'f>(&self, field: &'f str) -> Cell<'f> {
        match Cell::parse(field, self.decimal) {
            // Below a word, a list of numbers says as much as a number does.
            Cell::Word(_) if lists::length(field).is_some() => Cell::Number(f64::NAN),
            word @ Cell::Word(_) => {
                Amount::parse_either(field).map_or(word, |a| Cell::Number(a.value))
            }
            cell => cell,
        }
    }
}
