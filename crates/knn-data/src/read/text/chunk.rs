//! Turns whole lines into packed rows, apart from the rest of their file, so that threads can divide
//! the work.

use std::borrow::Cow;

use super::records::{Fields, Position, Records, line_ends, unpadded};
use crate::error::Problem;
use crate::read::format::slots;
use crate::read::options::Delimiter;
use crate::table::cell::{Cell, Decimal, MISSING, digits_of};
use crate::table::digits::Digits;
use crate::table::formula::without_apostrophe;
use crate::table::omissions::{Omissions, Omitted};
use crate::table::origin::Numbering;
use crate::table::words::Words;

/// How a file's rows are written, and what is wanted of them.
pub(crate) struct Shape {
    pub delimiter: Delimiter,
    pub decimal: Decimal,
    pub width: usize,
    /// The fields in the header. Any beyond `width` have no name, and their cells are skipped.
    pub margin: usize,
    /// The columns that hold numbers, judging by the first rows.
    pub numeric: Vec<usize>,
    /// Whether every line is a row, so that none is taken for a comment or a footer.
    pub all_rows: bool,
    /// Whether a row may stop short, so that its last cells are missing.
    pub pads_short_rows: bool,
    /// The header's line, by which it is known if it comes again.
    pub header: Option<String>,
    /// Whether a blank line in a file of one column is a row, as it is among queries.
    pub keeps_blank_lines: bool,
    /// Whether a line of bare delimiters is a row.
    pub keeps_empty_rows: bool,
    /// The columns whose text is kept.
    pub mirrored: Vec<usize>,
}

impl Shape {
    /// That of plain rows, which have no header above them.
    pub fn new(delimiter: Delimiter, decimal: Decimal, width: usize) -> Self {
        Self {
            delimiter,
            decimal,
            width,
            margin: width,
            numeric: Vec::new(),
            all_rows: false,
            pads_short_rows: false,
            header: None,
            keeps_blank_lines: false,
            keeps_empty_rows: false,
            mirrored: Vec::new(),
        }
    }
}

/// All that is found in some lines, but for the cells themselves.
#[derive(Default)]
pub(super) struct Chunk {
    pub rows: usize,
    /// How each cell is written, row after row. It is empty if there is nothing to say of any.
    pub digits: Vec<Digits>,
    pub omissions: Omissions,
    pub words: Words,
    /// The mirrored columns' text, row after row.
    pub spellings: Vec<String>,
    /// Each row's line, counted from the chunk's start.
    pub lines: Numbering,
    /// How many of the last rows are blank. They count only if a later chunk has a row.
    pub trailing_blanks: usize,
    /// How far the rows go: to the end, or to the record at fault.
    pub end: Position,
    pub fault: Option<Problem>,
}

impl Chunk {
    /// Writes the rows at the start of `cells`, which has room for them.
    pub fn parse(bytes: &[u8], shape: &Shape, cells: &mut [f64]) -> Self {
        let mut chunk = Self { digits: vec![Digits::NONE; cells.len()], ..Self::default() };
        let text = match str::from_utf8(bytes) {
            Ok(text) => text,
            Err(error) => {
                chunk.end.line = line_ends(&bytes[..error.valid_up_to()]);
                return Self { fault: Some(Problem::Encoding), ..chunk };
            }
        };
        let mut records = Records::new(text, shape.delimiter, shape.decimal);
        let mirrored = &shape.mirrored;
        let slots = slots(mirrored);

        while !records.is_done() && chunk.fault.is_none() {
            let (start, end) = (chunk.rows * shape.width, cells.len());
            let row = &mut cells[start..end.min(start + shape.width)];
            match chunk.row(&mut records, shape, &slots, row) {
                Ok(true) => {
                    chunk.lines.set(chunk.rows, chunk.end.line);
                    (chunk.rows, chunk.end) = (chunk.rows + 1, records.at);
                }
                Ok(false) => chunk.end = records.at,
                Err(problem) => chunk.fault = Some(problem),
            }
            chunk.spellings.truncate(chunk.rows * mirrored.len());
        }
        if chunk.digits.iter().fold(true, |all, &digits| all & (digits == Digits::NONE)) {
            chunk.digits = Vec::new();
        }
        chunk
    }

    /// Adds the next record, and returns whether it is a row.
    fn row(
        &mut self,
        records: &mut Records<'_>,
        shape: &Shape,
        slots: &[Option<usize>],
        cells: &mut [f64],
    ) -> Result<bool, Problem> {
        if shape.header.as_ref().is_some_and(|header| records.skip_header(header)) {
            return Ok(self.omit(Omitted::Header));
        }
        let rest = records.rest();
        if rest.starts_with('#') && !shape.all_rows && shape.starts_with_comment(rest) {
            records.skip_line();
            return Ok(self.omit(Omitted::Comment));
        }
        let (start, first) = (records.at, self.spellings.len());
        self.spellings.resize(first + shape.mirrored.len(), String::new());
        let mut row = Row {
            digits: &mut self.digits[self.rows * shape.width..][..cells.len()],
            cells,
            words: &mut self.words,
            spellings: &mut self.spellings[first..],
            decimal: shape.decimal,
            slots,
            found: 0,
            extent: 0,
        };
        records.read(&mut row)?;
        let Row { mut found, extent, .. } = row;
        if shape.pads_short_rows && extent > 0 && found < shape.width {
            row.cells[found..].fill(MISSING);
            row.digits[found..].fill(Digits::NONE);
            found = shape.width;
        }
        if found == shape.width && extent > 1 && records.at.line == start.line + 1 {
            self.trailing_blanks = 0;
            return Ok(true);
        }
        let is_multiline = records.at.line > start.line + 1;
        self.odd_row(records.since(start.byte), is_multiline, shape, (found, extent))
    }

    /// Decides on a record that has the wrong number of fields, several lines, or at most one cell.
    fn odd_row(
        &mut self,
        record: &str,
        is_multiline: bool,
        shape: &Shape,
        (found, extent): (usize, usize),
    ) -> Result<bool, Problem> {
        let width = shape.width;
        if extent == 0 {
            // A lone empty cell in quotes is a row even at the end of the file.
            if width == 1 && record.contains('"') || shape.all_rows && width > 1 && found >= width {
                self.trailing_blanks = 0;
                return Ok(true);
            }
            let is_row = if width == 1 { shape.keeps_blank_lines } else { shape.keeps_empty_rows };
            if found < width {
                return Ok(false);
            }
            self.trailing_blanks += usize::from(is_row);
            return Ok(is_row || self.omit(Omitted::Empty));
        }
        if is_multiline && !shape.all_rows && shape.swallows_rows(record) {
            return Err(Problem::SwallowedRows);
        }
        if found < width || extent > shape.margin {
            let (delimiter, line) = (shape.delimiter.to_string(), record.trim_end().to_owned());
            return Err(Problem::Ragged { found, expected: width, delimiter, line });
        }
        if extent > width {
            self.omit(Omitted::Margin);
        }
        self.trailing_blanks = 0;
        Ok(true)
    }

    /// Counts the present line as skipped. Returns false, since it is no row.
    fn omit(&mut self, kind: Omitted) -> bool {
        self.omissions.add(kind, self.end.line);
        false
    }
}

/// A record on its way into a chunk.
struct Row<'a> {
    cells: &'a mut [f64],
    digits: &'a mut [Digits],
    words: &'a mut Words,
    spellings: &'a mut [String],
    decimal: Decimal,
    /// For each column, its position in `spellings` if its text is kept.
    slots: &'a [Option<usize>],
    /// The number of fields so far.
    found: usize,
    /// The number of fields up to the last that is not empty.
    extent: usize,
}

impl Row<'_> {
    /// Adds a field. Padding inside quotes is no part of its value, but is part of its spelling.
    #[inline]
    fn push(&mut self, field: &str, is_quoted: bool) {
        let spelling = without_apostrophe(field);
        let value = unpadded(spelling);
        if let Some(packed) = self.cells.get_mut(self.found) {
            let cell = Cell::parse(value, self.decimal);
            *packed = self.words.pack(cell);
            self.digits[self.found] = match is_quoted && (cell.is_word() || value == "NA") {
                true => Digits::QUOTED,
                false => digits_of(value, cell, self.decimal),
            };
        }
        if !value.is_empty() {
            self.extent = self.found + 1;
        }
        if let Some(&Some(slot)) = self.slots.get(self.found) {
            self.spellings[slot] = spelling.to_owned();
        }
        self.found += 1;
    }
}

impl<'t> Fields<'t> for Row<'_> {
    #[inline]
    fn text(&mut self, field: Cow<'t, str>) {
        self.push(&field, false);
    }

    #[inline]
    fn quoted(&mut self, field: Cow<'t, str>) {
        self.push(&field, true);
    }

    #[inline(always)]
    fn number(&mut self, (value, digits): (f64, Digits), field: impl FnOnce() -> &'t str) {
        if !(self.slots.len()..self.cells.len()).contains(&self.found) {
            return self.text(field().into());
        }
        self.cells[self.found] = value;
        self.digits[self.found] = digits;
        self.found += 1;
        self.extent = self.found;
    }

    #[inline(always)]
    fn numbers(&mut self, fill: impl FnOnce(&mut [f64], &mut [Digits]) -> usize) {
        let room = self.cells.get_mut(self.found..).filter(|_| self.found >= self.slots.len());
        if let Some(count @ 1..) = room.map(|cells| fill(cells, &mut self.digits[self.found..])) {
            self.found += count;
            self.extent = self.found;
        }
    }
}
