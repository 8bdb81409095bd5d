//! Where a table's cells came from, for messages.

use std::sync::Arc;

use super::cell::Decimal;
use super::declared::{Declared, Headings, Part, Storage, titles};
use crate::error::{Error, Place, Problem, Row, quoted};

/// A list of columns in a message shows at most this many.
const LISTED: usize = 12;

/// Each row's line or index in its file. To save memory, it is stored only for the rows where it is
/// not one more than that of the row above.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbering(Vec<(usize, u64)>);

impl Numbering {
    /// Records the number of the next row.
    #[inline]
    pub fn set(&mut self, row: usize, number: u64) {
        if self.0.last().is_none_or(|&(from, first)| first + (row - from) as u64 != number) {
            self.0.push((row, number));
        }
    }

    /// Appends the first `rows` rows of `more`, from row `first` and with `offset` added.
    pub fn extend(&mut self, more: &Self, first: usize, rows: usize, offset: u64) {
        for &(row, number) in more.0.iter().take_while(|&&(row, _)| row < rows) {
            self.set(first + row, offset + number);
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::default();
        rows.iter().enumerate().for_each(|(new, &old)| selected.set(new, self.get(old)));
        selected
    }

    pub fn get(&self, row: usize) -> u64 {
        let run = self.0[..self.0.partition_point(|&(from, _)| from <= row)].last();
        run.map_or(0, |&(from, first)| first + (row - from) as u64)
    }
}

/// What is known of a text file's decimal mark before its columns are looked at.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    /// The mark that the cells were parsed with. Numbers with the other one were kept as words.
    pub parsed: Decimal,
    /// Whether the user named that mark.
    pub is_given: bool,
    /// The mark that usually goes with the delimiter: a point with commas, a comma with semicolons.
    pub usual: Option<Decimal>,
}

impl Marks {
    /// Those of a format whose numbers always have a point.
    pub const POINTS: Self =
        Self { parsed: Decimal::Point, is_given: true, usual: Some(Decimal::Point) };
}

/// A table's file, and its rows' and columns' positions and names there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: String,
    /// How the file is written, in words.
    pub form: String,
    /// Whether its rows are counted as lines are, from 1.
    pub has_lines: bool,
    /// Whether a cell can be a word. If not, every NaN is a missing cell.
    pub has_words: bool,
    /// Whether it is a table of records, which may have a label and rows of totals, and not just
    /// points.
    pub is_table: bool,
    /// Whether it is a point cloud.
    pub is_cloud: bool,
    /// Whether it was in memory, so that advice on the options for files is of no use.
    pub is_frame: bool,
    /// Whether it stores each cell's type, as Parquet and workbooks do.
    pub is_typed: bool,
    /// Whether the user said that every line below the header is a row.
    pub all_rows: bool,
    /// Whether the user said that only empty cells are missing.
    pub only_empty_missing: bool,
    /// The format's own ways to write a missing cell, besides the usual ones.
    pub markers: &'static [&'static str],
    /// What it says of each column. This stops short where it has no more to say.
    pub declared: Arc<[Declared]>,
    pub marks: Marks,
    /// The one character between its fields, if it is delimited text.
    pub delimiter: Option<u8>,
    pub width: usize,
    pub header: Option<Arc<[String]>>,
    pub numbering: Numbering,
}

impl Origin {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    /// Makes these the columns of the file, which must have at least one.
    pub fn set_columns(&mut self, headings: Headings) -> Result<(), Problem> {
        if headings.width() == 0 {
            return Err(Problem::damaged("it has no columns"));
        }
        self.width = headings.width();
        self.header = Some(headings.names.into());
        self.declared = headings.declared.into();
        Ok(())
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        self.header.as_ref()?.get(column).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn declared(&self, column: usize) -> Declared {
        self.declared.get(column).copied().unwrap_or_default()
    }

    /// Whether a column's words were stored as text, and so are no numbers however they are spelt.
    pub fn stores_text(&self, column: usize) -> bool {
        self.is_typed && self.declared(column).storage != Some(Storage::Integer)
    }

    /// The columns that the file declares to play this part.
    pub fn playing(&self, part: Part) -> impl Iterator<Item = usize> {
        (0..self.declared.len()).filter(move |&column| self.declared[column].part == Some(part))
    }

    pub fn place(&self, row: Option<Row>, column: Option<usize>) -> Box<Place> {
        let name = column.and_then(|column| self.name(column)).map(str::to_owned);
        Box::new(Place { file: self.file.clone(), row, column, name })
    }

    /// The place of one of the table's rows, or of a cell in it.
    pub fn row_place(&self, row: usize, column: Option<usize>) -> Box<Place> {
        let number = self.numbering.get(row);
        let row = if self.has_lines { Row::Line(number) } else { Row::Index(number as usize) };
        self.place(Some(row), column)
    }

    pub fn error(&self, problem: impl Into<Problem>) -> Error {
        Error { place: self.place(None, None), problem: problem.into() }
    }

    pub fn column_error(&self, column: usize, problem: Problem) -> Error {
        Error { place: self.place(None, Some(column)), problem }
    }

    /// An error in a line of the file, which need not be a row.
    pub fn line_error(&self, line: u64, column: Option<usize>, problem: Problem) -> Error {
        Error { place: self.place(Some(Row::Line(line)), column), problem }
    }

    pub fn cell_error(&self, row: usize, column: usize, problem: Problem) -> Error {
        Error { place: self.row_place(row, Some(column)), problem }
    }

    /// A column's name, or else its number from 1.
    pub fn title(&self, column: usize) -> String {
        self.name(column).map_or_else(|| format!("column {}", column + 1), str::to_owned)
    }

    /// What a user would give for a column: its name, or else its number from 1.
    pub fn reference(&self, column: usize) -> String {
        self.name(column).map_or_else(|| (column + 1).to_string(), str::to_owned)
    }

    /// These columns for a message: by name where they have one, or else by number from 1.
    pub fn list(&self, columns: &[usize]) -> String {
        let mut parts = Vec::new();
        let mut left = columns.len();
        while left > 0 && parts.len() < LISTED {
            let rest = &columns[columns.len() - left..];
            let (first, run) =
                (rest[0], rest.chunk_by(|a, b| a + 1 == *b).next().map_or(1, <[_]>::len));
            let title =
                self.header.as_ref().and_then(|names| titles(&names[first..first + run]).next());
            let (part, length) = match title {
                Some((title, positions)) if !title.is_empty() => (quoted(&title), positions.len()),
                None if run > 1 => (format!("columns {} to {}", first + 1, first + run), run),
                _ => (format!("column {}", first + 1), 1),
            };
            parts.push(part);
            left -= length;
        }
        parts.join(", ") + &if left > 0 { format!(" and {left} more") } else { String::new() }
    }
}
