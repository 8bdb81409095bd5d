//! A file's cells in memory. Every format is read into this one type.
//!
//! - `cell` says what a cell can be, and packs any of them into one `f64`.
//! - `digits` remembers how each number was written, and `amount` reads words such as `$1,200`.
//! - `words` keeps each different word once, so that a cell only has to point to it.
//! - `store` is the array of packed cells, row after row.
//! - `origin` remembers the file's name, header and line numbers, for messages.
//! - `declared` holds what some formats say about their own columns.
//! - `pairs` reads the cells that hold a whole sparse row.
//! - `omissions` counts the lines that were skipped.
//! - `formula` tells the text that a spreadsheet would run, which CSV holds behind an apostrophe.
//! - `texts` keeps cells as they are spelt, for output that repeats them.
//! - `statistics` counts what each column holds, when that is first asked for.

pub(crate) mod amount;
pub(crate) mod cell;
pub(crate) mod declared;
pub(crate) mod digits;
pub(crate) mod formula;
pub(crate) mod omissions;
pub(crate) mod origin;
pub(crate) mod pairs;
pub(crate) mod statistics;
pub(crate) mod store;
pub(crate) mod texts;
pub(crate) mod words;

use std::ops::Range;

use knn_model::Float;

use self::cell::Cell;
use self::declared::{Part, Storage};
use self::digits::Digits;
use self::omissions::Omissions;
use self::origin::Origin;
use self::statistics::Statistics;
use self::store::{Store, grow};
use self::words::Words;
use crate::error::Problem;

/// A file's cells as it holds them: numbers, words and missing values, in rows of one length.
///
/// [`select`](Self::select) gives its columns their roles.
#[derive(Debug)]
pub struct Table {
    pub(crate) origin: Origin,
    pub(crate) words: Words,
    pub(crate) values: Values,
    /// How each cell was written, row after row. It stops short where there is nothing to say of
    /// the remaining cells, so it is empty for an array or for a file of whole numbers.
    pub(crate) digits: Vec<Digits>,
    pub(crate) omissions: Omissions,
    /// The rows that have been removed, as they were numbered at first, in ascending order.
    pub(crate) removed: Vec<usize>,
    /// The text of the columns that the reader mirrors, row after row. It covers the last rows, since
    /// that of earlier ones may have been taken away.
    pub(crate) spellings: Vec<String>,
    pub(crate) statistics: Statistics,
}

/// Packed cells, row after row. A file has one type, so one of these is empty.
#[derive(Debug, Default)]
pub(crate) struct Values {
    pub narrow: Store<f32>,
    pub wide: Store<f64>,
}

impl Table {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            words: Words::default(),
            values: Values::default(),
            digits: Vec::new(),
            omissions: Omissions::default(),
            removed: Vec::new(),
            spellings: Vec::new(),
            statistics: Statistics::default(),
        }
    }

    /// The number of rows, the header not among them.
    pub fn rows(&self) -> usize {
        (self.values.narrow.len() + self.values.wide.len()) / self.width()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.origin.width
    }

    /// Whether it holds points alone, as arrays, word vectors and point clouds do. Other files hold
    /// records, which often have a label.
    pub fn holds_points(&self) -> bool {
        !self.origin.is_table
    }

    /// A line that says which lines of the file were skipped, if any were.
    pub fn skipped(&self) -> Option<String> {
        self.omissions.note().map(|note| format!("{}: {note}", self.origin.file))
    }

    /// Each row's word, if these are word vectors, and otherwise none.
    pub(crate) fn row_words(&self) -> Vec<String> {
        let cells = self.origin.playing(Part::Name).take(1).flat_map(|column| self.column(column));
        cells.map(|cell| self.words.word(cell).unwrap_or_default().to_owned()).collect()
    }

    pub(crate) fn is_f32(&self) -> bool {
        !self.values.narrow.is_empty()
    }

    /// Whether the file stores a column's numbers in at most 32 bits.
    pub(crate) fn holds_f32(&self, column: usize) -> bool {
        self.is_f32() || self.origin.declared(column).storage == Some(Storage::Single)
    }

    #[inline]
    pub(crate) fn packed(&self, row: usize, column: usize) -> f64 {
        let at = row * self.width() + column;
        self.values.narrow.get(at).map_or_else(|| self.values.wide[at], |&value| value.into())
    }

    #[inline]
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.words.unpack(self.packed(row, column))
    }

    #[inline]
    pub(crate) fn digits(&self, row: usize, column: usize) -> Digits {
        self.digits.get(row * self.width() + column).copied().unwrap_or(Digits::NONE)
    }

    /// Records how a cell was written. Cells are counted row after row.
    #[inline]
    pub(crate) fn set_digits(&mut self, cell: usize, digits: Digits) -> Result<(), Problem> {
        if let Some(known) = self.digits.get_mut(cell) {
            *known = digits;
        } else if digits != Digits::NONE {
            let more = cell + 1 - self.digits.len();
            grow(&mut self.digits, more)?;
            self.digits.resize(cell, Digits::NONE);
            self.digits.push(digits);
        }
        Ok(())
    }

    /// Keeps these columns' numbers as text, from this row on, for a format that has no text.
    pub(crate) fn spell_numbers(&mut self, first_row: usize, columns: &[usize]) {
        for row in first_row..self.rows() {
            for &column in columns {
                let number = self.packed(row, column);
                let text = match self.words.word(number) {
                    Some(digits) => digits.to_owned(),
                    None if self.is_f32() => (number as f32).to_string(),
                    None => number.to_string(),
                };
                self.spellings.push(text);
            }
        }
    }

    /// A column's packed cells, from the first row to the last.
    #[inline]
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.column_part(column, 0..self.rows())
    }

    #[inline]
    pub(crate) fn column_part(
        &self,
        column: usize,
        rows: Range<usize>,
    ) -> impl Iterator<Item = f64> + Clone {
        let (narrow, wide, width) = (&*self.values.narrow, &*self.values.wide, self.width());
        let cells = rows.map(move |row| row * width + column);
        cells.map(move |at| narrow.get(at).map_or_else(|| wide[at], |&value| value.into()))
    }

    /// The first word in a column, and its row.
    pub(crate) fn first_word(&self, column: usize) -> Option<(usize, String)> {
        let word = |(row, packed)| Some((row, self.words.word(packed)?.to_string()));
        self.column(column).enumerate().find_map(word)
    }

    /// Turns cells that were stored column after column into rows.
    pub(crate) fn transpose(&mut self) -> Result<(), Problem> {
        fn by_row<T: Float>(cells: &[T], width: usize) -> Result<Store<T>, Problem> {
            let (rows, mut turned) = (cells.len() / width, Store::default());
            turned.reserve(cells.len(), true)?;
            (0..rows).for_each(|row| turned.extend(cells[row..].iter().step_by(rows).copied()));
            Ok(turned)
        }
        let (Values { narrow, wide }, width) = (&self.values, self.width());
        self.values = Values { narrow: by_row(narrow, width)?, wide: by_row(wide, width)? };
        Ok(())
    }

    /// Lets `change` alter each packed cell of a column, and how it is written.
    pub(crate) fn rewrite(
        &mut self,
        column: usize,
        mut change: impl FnMut(&mut f64, &mut Digits, &mut Words),
    ) {
        let (width, mut unwritten) = (self.width(), Digits::NONE);
        self.pad_digits();
        for row in 0..self.rows() {
            let (at, mut cell) = (row * width + column, self.packed(row, column));
            change(&mut cell, self.digits.get_mut(at).unwrap_or(&mut unwritten), &mut self.words);
            match self.values.narrow.get_mut(at) {
                Some(narrow) => *narrow = cell as f32,
                None => self.values.wide[at] = cell,
            }
        }
        self.recount(column);
    }

    fn pad_digits(&mut self) {
        if self.origin.has_words {
            self.digits.resize(self.values.wide.len(), Digits::NONE);
        }
    }

    /// Removes these rows, which ascend.
    pub(crate) fn remove(&mut self, rows: &[usize]) {
        /// Moves the kept rows to the front, and returns the number of their cells.
        fn compact<T: Copy>(cells: &mut [T], width: usize, kept: &[usize]) -> usize {
            if cells.is_empty() {
                return 0;
            }
            for (to, &from) in kept.iter().enumerate() {
                cells.copy_within(from * width..(from + 1) * width, to * width);
            }
            kept.len() * width
        }
        if rows.is_empty() {
            return;
        }
        self.pad_digits();
        let mut gone = rows.iter().peekable();
        let kept: Vec<_> = (0..self.rows()).filter(|row| gone.next_if_eq(&row).is_none()).collect();
        let (Values { narrow, wide }, width) = (&mut self.values, self.origin.width);
        let len = compact(narrow, width, &kept).max(compact(wide, width, &kept));
        compact(&mut self.digits, width, &kept);
        narrow.truncate(len);
        wide.truncate(len);
        self.digits.truncate(len);
        self.origin.numbering = self.origin.numbering.select(&kept);
        self.statistics = Statistics::default();

        // A row's first number is its present one, plus the rows removed above it.
        let (earlier, mut above) = (self.removed.len(), 0);
        for &row in rows {
            while above < earlier && self.removed[above] <= row + above {
                above += 1;
            }
            self.removed.push(row + above);
        }
        self.removed.sort_unstable();
    }
}
