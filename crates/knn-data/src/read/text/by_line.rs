//! Reads the formats that have one row on each line, and whose columns are known beforehand.

use memchr::memchr2;

use super::lines::{Ahead, Lines};
use super::records::Position;
use crate::error::{Error, Problem};
use crate::read::format::{BATCH, Format, slots};
use crate::read::input::Bytes;
use crate::table::Table;
use crate::table::cell::{Cell, read_field, short_number};
use crate::table::digits::Digits;
use crate::table::origin::{Marks, Origin};
use crate::table::store::grow;
use crate::table::words::Words;

/// Hands out one line at a time.
pub(crate) struct LineReader {
    lines: Lines,
    ahead: Ahead,
    /// Where the next line starts in the buffer.
    at: usize,
    /// Where the line before that ends, without its line end.
    last_end: usize,
    /// Where the buffer's whole lines end.
    end: usize,
}

impl LineReader {
    /// Reads bytes that come after this many lines of their file.
    pub fn after(bytes: Bytes, lines_before: u64, origin: &Origin) -> Result<Self, Error> {
        let mut ahead = Ahead::new(bytes, None);
        let mut lines = Lines::start(&mut ahead, origin)?;
        lines.line += lines_before;
        Ok(Self::resume(lines, ahead))
    }

    pub(super) fn resume(lines: Lines, ahead: Ahead) -> Self {
        Self { end: lines.whole().len(), lines, ahead, at: 0, last_end: 0 }
    }

    /// The next line's number, and its bytes without the line end.
    pub fn next(&mut self, origin: &Origin) -> Result<Option<(u64, &[u8])>, Error> {
        while self.at == self.end {
            if self.lines.ended {
                return Ok(None);
            }
            self.lines.consume(Position { byte: self.at, line: 0 });
            self.lines.extend(self.ahead.read(), origin)?;
            (self.at, self.end) = (0, self.lines.whole().len());
        }
        let rest = &self.lines.buffer[self.at..self.end];
        let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        self.last_end = self.at + length;
        self.at += rest.len().min(length + ending);
        self.lines.line += 1;
        Ok(Some((self.lines.line - 1, &rest[..length])))
    }

    /// Makes this many bytes at the end of the last line the next line, under the same number.
    pub fn put_back(&mut self, bytes: usize) {
        self.at = self.last_end - bytes;
        self.lines.line -= 1;
    }

    /// Passes over this many lines.
    pub fn skip(&mut self, count: usize, origin: &Origin) -> Result<(), Error> {
        for _ in 0..count {
            self.next(origin)?.ok_or_else(|| origin.error(Problem::Truncated))?;
        }
        Ok(())
    }

    /// Reads the remaining lines by `grammar`. If the file says how many `rows` it has, anything
    /// after those is left unread.
    pub fn into_rows(
        self,
        grammar: impl Grammar + 'static,
        rows: Option<usize>,
        origin: &mut Origin,
    ) -> Box<dyn Format> {
        (origin.has_lines, origin.has_words, origin.marks) = (true, true, Marks::POINTS);
        Box::new(ByLine { reader: self, grammar, rows_left: rows, done: 0, slots: Vec::new() })
    }
}

/// How a format writes its rows.
pub(crate) trait Grammar: Send {
    /// The problem with a line that has too few or too many values.
    fn ragged(found: usize, expected: usize, line: String) -> Problem {
        Problem::UnlikeHeader { found, expected, line }
    }

    /// Checks the number of rows, once all have been read.
    fn check_count(&self, _rows: usize) -> Result<(), Problem> {
        Ok(())
    }

    /// Adds the cells of a line that is not blank to `row`. A line that adds none is skipped.
    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem>;
}

/// A row on its way into a table.
pub(crate) struct NewRow<'a> {
    cells: &'a mut [f64],
    digits: &'a mut [Digits],
    words: &'a mut Words,
    spellings: &'a mut [String],
    /// For each column, its position in `spellings` if its text is kept.
    slots: &'a [Option<usize>],
    /// The number of cells so far.
    pub found: usize,
}

impl NewRow<'_> {
    /// Adds the plain numbers at the start of `text` that each have `delimiter` after them, for the
    /// columns before `end`. Returns the rest. Most fields are read here, while their end is sought,
    /// which reads ARFF twice as fast.
    #[inline]
    pub fn push_numbers<'t>(&mut self, text: &'t str, delimiter: u8, end: usize) -> &'t str {
        let (mut at, columns) = (0, self.slots.len()..end.min(self.cells.len()));
        while columns.contains(&self.found)
            && let (length, Some((value, digits))) = short_number(&text.as_bytes()[at..], b'.')
            && text.as_bytes().get(at + length) == Some(&delimiter)
        {
            self.cells[self.found] = value;
            self.digits[self.found] = digits;
            self.found += 1;
            at += length + 1;
        }
        &text[at..]
    }

    /// Adds the fields between runs of spaces.
    pub fn push_spaced(&mut self, mut text: &str) -> Result<(), Problem> {
        loop {
            text = self.push_numbers(text.trim_ascii_start(), b' ', usize::MAX).trim_ascii_start();
            if text.is_empty() {
                return Ok(());
            }
            let field;
            (field, text) =
                text.split_at(text.bytes().take_while(|byte| !byte.is_ascii_whitespace()).count());
            self.push(field)?;
        }
    }

    /// Adds a field as delimited text would have it: as a number, a word or a missing cell.
    #[inline]
    pub fn push(&mut self, field: &str) -> Result<(), Problem> {
        let (cell, digits) = read_field(field);
        self.push_cell(field, cell, digits)
    }

    /// Adds a field that is not missing, even if it is spelt `NA`.
    pub fn push_present(&mut self, field: &str) -> Result<(), Problem> {
        match read_field(field) {
            (Cell::Missing, _) if !field.is_empty() => self.push_word(field),
            (cell, digits) => self.push_cell(field, cell, digits),
        }
    }

    /// Adds a field as a word, however it is spelt.
    pub fn push_word(&mut self, field: &str) -> Result<(), Problem> {
        self.push_cell(field, Cell::Word(field), Digits::NONE)
    }

    #[inline]
    fn push_cell(&mut self, field: &str, cell: Cell<'_>, digits: Digits) -> Result<(), Problem> {
        if let Some(packed) = self.cells.get_mut(self.found) {
            *packed = self.words.try_pack(cell)?;
            self.digits[self.found] = digits;
        }
        if let Some(&Some(slot)) = self.slots.get(self.found) {
            self.spellings[slot] = field.to_owned();
        }
        self.found += 1;
        Ok(())
    }
}

pub(crate) fn utf8(line: &[u8]) -> Result<&str, Problem> {
    str::from_utf8(line).map_err(|_| Problem::Encoding)
}

struct ByLine<G> {
    reader: LineReader,
    grammar: G,
    rows_left: Option<usize>,
    /// The rows that have been read.
    done: usize,
    slots: Vec<Option<usize>>,
}

impl<G: Grammar> Format for ByLine<G> {
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        let (width, before) = (table.width(), table.rows());
        let (mirrored, mut row) = (self.slots.iter().flatten().count(), before);
        while (row - before) * width * size_of::<f64>() < BATCH && self.rows_left != Some(0) {
            let Some((number, line)) = self.reader.next(&table.origin)? else {
                let whole = match self.rows_left {
                    Some(_) => Err(Problem::Truncated),
                    None => self.grammar.check_count(self.done),
                };
                return whole.map(|()| false).map_err(|problem| table.origin.error(problem));
            };
            if line.trim_ascii().is_empty() {
                continue;
            }
            let (cells, start) = (table.values.wide.list(), row * width);
            let room = grow(cells, width).and_then(|()| grow(&mut table.digits, width));
            room.map_err(|problem| table.origin.error(problem))?;
            cells.resize(start + width, 0.0);
            table.digits.resize(start + width, Digits::NONE);
            let spelt = table.spellings.len();
            table.spellings.resize(spelt + mirrored, String::new());
            let mut new = NewRow {
                cells: &mut cells[start..],
                digits: &mut table.digits[start..],
                words: &mut table.words,
                spellings: &mut table.spellings[spelt..],
                slots: &self.slots,
                found: 0,
            };
            let (parsed, found) = (self.grammar.parse(line, &mut new), new.found);
            let (problem, column) = match parsed {
                Ok(()) if found == 0 => {
                    cells.truncate(start);
                    table.digits.truncate(start);
                    table.spellings.truncate(spelt);
                    continue;
                }
                Ok(()) if found == width => {
                    table.origin.numbering.set(row, number);
                    row += 1;
                    self.done += 1;
                    self.rows_left = self.rows_left.map(|rows| rows - 1);
                    continue;
                }
                Ok(()) => (G::ragged(found, width, String::from_utf8_lossy(line).into()), None),
                Err(problem @ Problem::Undeclared { .. }) => (problem, Some(found)),
                Err(problem) => (problem, None),
            };
            return Err(table.origin.line_error(number, column, problem));
        }
        Ok(self.rows_left != Some(0))
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.slots = slots(&columns);
    }
}
