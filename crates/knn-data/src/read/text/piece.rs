//! Turns whole lines into packed rows, apart from the rest of their file, so that threads can share
//! the work.

use std::borrow::Cow;

use super::records::{Fields, Position, Records, line_ends};
use crate::error::Problem;
use crate::read::options::Delimiter;
use crate::table::cell::{Cell, Decimal};
use crate::table::origin::Numbering;
use crate::table::words::Words;

/// How a file's rows are written, and what is wanted of them.
pub(crate) struct Shape {
    pub delimiter: Delimiter,
    pub decimal: Decimal,
    pub width: usize,
    /// See `Reader::mirror`.
    pub mirrored: Option<Vec<usize>>,
}

impl Shape {
    pub fn mirrored(&self) -> &[usize] {
        self.mirrored.as_deref().unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Piece {
    pub rows: usize,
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
    /// Writes the rows at the start of `cells`, which has room for them.
    pub fn parse(bytes: &[u8], shape: &Shape, cells: &mut [f64]) -> Self {
        let mut piece = Self::default();
        let text = match str::from_utf8(bytes) {
            Ok(text) => text,
            Err(error) => {
                piece.end.line = line_ends(&bytes[..error.valid_up_to()]);
                return Self { fault: Some(Problem::Encoding), ..piece };
            }
        };
        let mut records = Records::new(text, shape.delimiter, shape.decimal);
        // Where each column's spelling goes, if anywhere.
        let mirrored = shape.mirrored();
        let mut slots = vec![None; mirrored.iter().max().map_or(0, |last| last + 1)];
        mirrored.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));

        while !records.is_done() && piece.fault.is_none() {
            let (start, end) = (piece.rows * shape.width, cells.len());
            let row = &mut cells[start..end.min(start + shape.width)];
            match piece.row(&mut records, shape, &slots, row) {
                Ok(true) => {
                    piece.lines.set(piece.rows, piece.end.line);
                    (piece.rows, piece.end) = (piece.rows + 1, records.at);
                }
                Ok(false) => piece.end = records.at,
                Err(problem) => piece.fault = Some(problem),
            }
            piece.spellings.truncate(piece.rows * mirrored.len());
        }
        piece
    }

    /// Adds the next record, and returns whether it is a row.
    fn row(
        &mut self,
        records: &mut Records<'_>,
        shape: &Shape,
        slots: &[Option<usize>],
        cells: &mut [f64],
    ) -> Result<bool, Problem> {
        let first = self.spellings.len();
        let start = records.at.byte;
        self.spellings.resize(first + shape.mirrored().len(), String::new());
        let mut row =
            Row { piece: self, cells, decimal: shape.decimal, slots, first, found: 0, reach: 0 };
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
            let (expected, delimiter) = (shape.width, shape.delimiter.to_string());
            let line = records.since(start).trim_end().to_owned();
            return Err(Problem::Ragged { found, expected, delimiter, line });
        }
        self.trailing_blanks = 0;
        Ok(true)
    }
}

/// A record on its way into a piece.
struct Row<'a> {
    piece: &'a mut Piece,
    cells: &'a mut [f64],
    decimal: Decimal,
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
        if let Some(cell) = self.cells.get_mut(self.found) {
            *cell = self.piece.words.pack(Cell::parse(&field, self.decimal));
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
        if !(self.slots.len()..self.cells.len()).contains(&self.found) {
            return self.text(field().into());
        }
        self.cells[self.found] = value;
        self.found += 1;
        self.reach = self.found;
    }

    #[inline(always)]
    fn numbers(&mut self, fill: impl FnOnce(&mut [f64]) -> usize) {
        let room = self.cells.get_mut(self.found..).filter(|_| self.found >= self.slots.len());
        if let Some(count @ 1..) = room.map(fill) {
            self.found += count;
            self.reach = self.found;
        }
    }
}
