//! Turns whole lines into packed rows, apart from the rest of their file, so that threads can share
//! the work.

use std::borrow::Cow;

use super::records::{Fields, Position, Records, line_ends};
use crate::cell::{Cell, Decimal, MISSING, Words};
use crate::origin::Numbering;
use crate::{Delimiter, Problem};

/// How a file's rows are written, and what is wanted of them.
pub(crate) struct Shape {
    pub delimiter: Delimiter,
    pub decimal: Decimal,
    pub width: usize,
    /// See `Reader::mirror`.
    pub mirrored: Option<Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Piece {
    pub cells: Vec<f64>,
    pub words: Words,
    /// The mirrored columns' text, row after row.
    pub spellings: Vec<String>,
    /// Each row's line, counted from the piece's start.
    pub lines: Numbering,
    /// The mirrored rows of bare delimiters at the end.
    pub trailing_blanks: usize,
    /// How far the rows go: to the end, or to the record at fault.
    pub end: Position,
    pub fault: Option<Problem>,
}

impl Piece {
    pub fn parse(bytes: &[u8], shape: &Shape) -> Self {
        let mut piece = Self::default();
        let text = match str::from_utf8(bytes) {
            Ok(text) => text,
            Err(error) => {
                piece.end.line = line_ends(&bytes[..error.valid_up_to()]);
                return Self { fault: Some(Problem::Encoding), ..piece };
            }
        };
        let mut records = Records::new(text, shape.delimiter, shape.decimal);
        piece.cells.reserve(bytes.len() / 3);
        // Where each column's spelling goes, if anywhere.
        let mirrored = shape.mirrored.as_deref().unwrap_or_default();
        let mut slots = vec![None; mirrored.iter().max().map_or(0, |last| last + 1)];
        mirrored.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));

        let mut rows = 0;
        while !records.is_done() && piece.fault.is_none() {
            match piece.row(&mut records, shape, &slots) {
                Ok(true) => {
                    piece.lines.set(rows, piece.end.line);
                    (rows, piece.end) = (rows + 1, records.at);
                }
                Ok(false) => piece.end = records.at,
                Err(problem) => piece.fault = Some(problem),
            }
            piece.cells.truncate(rows * shape.width);
            piece.spellings.truncate(rows * mirrored.len());
        }
        piece
    }

    /// Adds the next record, and returns whether it is a row.
    fn row(
        &mut self,
        records: &mut Records<'_>,
        shape: &Shape,
        slots: &[Option<usize>],
    ) -> Result<bool, Problem> {
        let first = self.spellings.len();
        let start = records.at.byte;
        self.spellings.resize(first + shape.mirrored.as_ref().map_or(0, Vec::len), String::new());
        let mut row = Row { piece: self, shape, slots, first, found: 0, reach: 0 };
        records.read(&mut row)?;
        let Row { found, reach, .. } = row;
        if reach == 0 {
            // A lone empty cell is written as a pair of quotes, to tell it from a blank line.
            let written = shape.width > 1 || records.since(start).contains('"');
            let is_row = shape.mirrored.is_some() && found >= shape.width && written;
            self.trailing_blanks += usize::from(is_row);
            return Ok(is_row);
        }
        if found < shape.width || reach > shape.width {
            let (expected, delimiter) = (shape.width, shape.delimiter);
            let line = records.since(start).trim_end().to_owned();
            return Err(Problem::Ragged { found, expected, delimiter, line });
        }
        self.trailing_blanks = 0;
        Ok(true)
    }

    /// Rows of missing cells.
    pub fn blank(rows: usize, shape: &Shape) -> Self {
        let spellings = vec![String::new(); rows * shape.mirrored.as_ref().map_or(0, Vec::len)];
        Self { cells: vec![MISSING; rows * shape.width], spellings, ..Self::default() }
    }
}

/// A record on its way into a piece.
struct Row<'a> {
    piece: &'a mut Piece,
    shape: &'a Shape,
    slots: &'a [Option<usize>],
    /// The place of its first spelling.
    first: usize,
    /// The fields so far, and those up to the last that is not empty.
    found: usize,
    reach: usize,
}

impl<'t> Fields<'t> for Row<'_> {
    #[inline]
    fn text(&mut self, field: Cow<'t, str>) {
        if self.found < self.shape.width {
            let cell = Cell::parse(&field, self.shape.decimal);
            self.piece.cells.push(self.piece.words.pack(cell));
        }
        if !field.is_empty() {
            self.reach = self.found + 1;
            if let Some(&Some(slot)) = self.slots.get(self.found) {
                self.piece.spellings[self.first + slot] = field.into_owned();
            }
        }
        self.found += 1;
    }

    #[inline(always)]
    fn number(&mut self, value: f64, field: impl FnOnce() -> &'t str) {
        if !(self.slots.len()..self.shape.width).contains(&self.found) {
            return self.text(field().into());
        }
        self.piece.cells.push(value);
        self.found += 1;
        self.reach = self.found;
    }
}
