//! The first records of a file, and the delimiter and decimal mark that they suggest.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::records::{Position, Records, first_line, is_comment};
use crate::error::Problem;
use crate::read::options::Delimiter;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, Decimal};

/// Among equally likely delimiters the later wins: a comma is the likeliest to be part of a value.
const MARKS: [Delimiter; 4] =
    [Delimiter::BAR, Delimiter::COMMA, Delimiter::SEMICOLON, Delimiter::TAB];
/// A sample has at most this many records.
const MOST_RECORDS: usize = 200;
/// A sample also ends after this many bytes, provided that it has `FEWEST_RECORDS`.
const MOST_BYTES: usize = 1 << 18;
pub(super) const FEWEST_RECORDS: usize = 4;

pub(super) struct Record<'a> {
    pub fields: Vec<Cow<'a, str>>,
    /// As it is written, without its line end.
    pub text: &'a str,
    pub start: Position,
    pub end: Position,
}

impl<'a> Record<'a> {
    /// Reads the next record.
    fn read(reader: &mut Records<'a>) -> Result<Self, Problem> {
        let (start, mut fields) = (reader.at, Vec::new());
        reader.read(&mut fields)?;
        let text = reader.since(start.byte).trim_end_matches(['\n', '\r']);
        Ok(Self { fields, text, start, end: reader.at })
    }

    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    /// The number of fields up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) struct Sample<'a> {
    pub delimiter: Delimiter,
    /// The records that have any content and do not look like comments.
    pub records: Vec<Record<'a>>,
    /// The last comment above them, which may be their header.
    pub comment: Option<Record<'a>>,
    /// The commonest number of fields.
    pub width: usize,
    /// What cut the sample short, and where.
    pub fault: Option<(Problem, Position)>,
    /// How many records have `width` fields, or 0 if `width` is 1.
    agreeing: usize,
}

impl<'a> Sample<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let (mut reader, mut records) = (Records::new(text, delimiter, Decimal::Point), Vec::new());
        let (mut widths, mut fault) = (BTreeMap::new(), None);
        let mut comment = None;
        while !reader.is_done()
            && records.len() < MOST_RECORDS
            && (records.len() < FEWEST_RECORDS || reader.at.byte < MOST_BYTES)
        {
            let start = reader.at;
            if is_comment(reader.rest()) {
                reader.skip_line();
                if records.is_empty() {
                    // It is read apart, so that a quote in it cannot reach into the rows.
                    let line = first_line(reader.since(start.byte));
                    let record = Record::read(&mut Records::new(line, delimiter, Decimal::Point));
                    comment = record.ok().map(|record| Record { start, end: reader.at, ..record });
                }
                continue;
            }
            let record = match Record::read(&mut reader) {
                Ok(record) => record,
                Err(problem) => {
                    fault = Some((problem, start));
                    break;
                }
            };
            if record.filled() > 0 {
                *widths.entry(record.fields.len()).or_insert(0) += 1;
                records.push(record);
            }
        }
        let (width, count) = widths.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0));
        Self {
            delimiter,
            records,
            comment,
            width,
            fault,
            agreeing: if width > 1 { count } else { 0 },
        }
    }

    /// The sample under the delimiter that gives the most records one width. `is_csv` tells whether
    /// the file's name says that it has another delimiter than spaces.
    pub fn detect(text: &'a str, is_csv: bool) -> Self {
        let merit = |sample: &Self| {
            (matches!(sample.fault, Some((Problem::TooManyColumns, _))), sample.agreeing)
        };
        let numbers = |sample: &Self| sample.fields().filter(|field| is_number(field)).count();
        let present = MARKS.into_iter().filter(|mark| text.as_bytes().contains(&mark.0));
        let marked = (present.map(|mark| Self::new(text, mark)))
            .max_by(|a, b| merit(a).cmp(&merit(b)).then_with(|| numbers(a).cmp(&numbers(b))));
        let spaced = Self::new(text, Delimiter::SPACES);
        match marked {
            Some(marked) if merit(&marked).0 => marked,
            // Text with spaces in it may happen to agree as well as the true fields do.
            Some(marked) if 2 * marked.agreeing > marked.records.len() => {
                if spaced.refines(&marked) { spaced } else { marked }
            }
            Some(marked) if marked.agreeing > 0 && marked.agreeing >= spaced.agreeing => marked,
            _ if spaced.agreeing > 0 && !spaced.is_prose(is_csv) || merit(&spaced).0 => spaced,
            _ => Self::new(text, Delimiter::COMMA),
        }
    }

    /// Whether the spaces that split these records are those within one column of names or addresses.
    fn is_prose(&self, is_csv: bool) -> bool {
        let rows = self.records.iter().filter(|row| row.fields.len() == self.width);
        let numbers = |row: &Record<'_>| row.fields.iter().filter(|field| is_number(field)).count();
        if 2 * rows.clone().filter(|row| numbers(row) > 0).count() < self.agreeing {
            // Words alone make a table only if all lines agree. R's quoted header may be one short.
            let is_quoted = rows.clone().all(|row| row.text.starts_with('"'));
            return !is_quoted && (is_csv || self.agreeing < self.records.len());
        }
        // A few numbers may be those of houses, if one name stands right above them.
        matches!(&self.records[..], [top, next, ..] if top.fields.len() == 1 && numbers(next) > 0)
            && 2 * rows.map(numbers).sum::<usize>() < self.agreeing * self.width
    }

    /// The records from this position on.
    pub fn records_from(&self, start: Position) -> &[Record<'a>] {
        &self.records[self.records.partition_point(|row| row.start.byte < start.byte)..]
    }

    /// Whether spaces are the true delimiter, because `marked` leaves several numbers in one field.
    /// That happens where its delimiter is only a tab among the spaces, or a decimal comma.
    fn refines(&self, marked: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.records.last(), marked.records.last()) else {
            return false;
        };
        let several = |field: &str| {
            field.contains(' ') && !is_number(field) && field.split_whitespace().all(is_number)
        };
        self.agreeing >= marked.agreeing
            && theirs.fields.iter().any(|field| several(field))
            && (marked.delimiter == Delimiter::TAB || ours.fields.iter().all(|f| is_number(f)))
    }

    /// The mark that more numbers have. `1,234` and `1.234` may be thousands, so they count only if
    /// nothing else does, and only between semicolons. This is a first guess, which makes parsing
    /// quick. Each column's mark is settled later, on all of its cells.
    pub fn decimal(&self) -> Decimal {
        let count = |decimal: Decimal, mark: char| {
            let has_mark = |record: &&Record<'_>| record.text.contains(mark);
            let fields = self.records.iter().filter(has_mark).flat_map(|record| &record.fields);
            let marked = fields.filter(|field| field.bytes().any(|b| b == decimal.mark()));
            let numbers = marked.filter(|field| decimal.parse(field).is_some());
            numbers.filter_map(|field| field.split_once(mark)).fold((0, 0), |(sure, all), parts| {
                let whole = parts.0.trim_start_matches(['-', '+']);
                let thousands =
                    parts.1.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
                (sure + usize::from(!thousands), all + 1)
            })
        };
        let commas = count(Decimal::Comma, ',');
        if commas.1 == 0 {
            return Decimal::Point;
        }
        let points = count(Decimal::Point, '.');
        let semicolons = self.delimiter == Delimiter::SEMICOLON;
        if commas.0 > points.0 || semicolons && commas > points {
            Decimal::Comma
        } else {
            Decimal::Point
        }
    }

    fn fields(&self) -> impl Iterator<Item = &str> {
        self.records.iter().flat_map(|record| &record.fields).map(|field| &**field)
    }
}

/// The delimiter that a line such as `sep=;` announces to a spreadsheet.
pub(super) fn announced(line: &str) -> Option<Delimiter> {
    line.trim_matches('"').strip_prefix("sep=").filter(|mark| mark.len() == 1)?.parse().ok()
}

/// Whether a field is a number, however it is shown.
pub(super) fn is_number(field: &str) -> bool {
    Decimal::BOTH.iter().any(|decimal| decimal.parse(field).is_some())
        || Amount::parse_either(field).is_some()
}

/// Whether a field is neither a number nor missing.
pub(super) fn is_word(field: &str) -> bool {
    Cell::text(field).is_word() && !is_number(field)
}

/// Whether bytes that are not plain UTF-8 are no text in another encoding either. Text has hardly
/// any control characters, unless it is UTF-16, whose line ends then show.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(4096)];
    let is_control = |code: u16| code < 32 && !b"\t\n\x0c\r\x1b".contains(&(code as u8));
    let is_utf16 = [u16::from_le_bytes, u16::from_be_bytes].into_iter().any(|unit| {
        let mut units = start.as_chunks().0.iter().map(|&pair| unit(pair));
        !units.clone().any(is_control) && units.any(|unit| matches!(unit, 9 | 10 | 13 | 44 | 59))
    });
    !is_utf16 && 32 * start.iter().filter(|&&byte| is_control(byte.into())).count() > start.len()
}

/// The name of another tool's text format, if the text is in one.
pub(super) fn foreign_format(text: &str) -> Option<&'static str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with(['%', '#']));
    let first = lines.next()?;
    let starts =
        |mark: &str| first.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    if first.starts_with("{\"") || first.starts_with("[{") || first == "[" || first == "{" {
        Some("JSON")
    } else if ["<!doctype", "<html", "<?xml"].into_iter().any(starts) {
        Some("HTML or XML")
    } else {
        None
    }
}
