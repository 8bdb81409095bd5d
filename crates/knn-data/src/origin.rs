//! Where a table's cells came from, for messages and for finding columns by name.

use std::fmt;

use crate::error::quoted;
use crate::{Error, Problem};

/// A list of columns in a message shows at most this many.
const LISTED: usize = 12;

/// A file, or a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line or row.
    pub row: Option<Row>,
    /// The column, from 0.
    pub column: Option<usize>,
    /// The column's name in the header.
    pub name: Option<String>,
}

/// A row, as the tools that open its kind of file count it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// A line of text, from 1.
    Line(u64),
    /// A row of an array, from 0.
    Index(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        match (self.row, self.column) {
            (Some(Row::Index(row)), Some(column)) => {
                return write!(out, ", row {row}, column {column} (counted from 0)");
            }
            (Some(Row::Index(row)), None) => write!(out, ", row {row} (counted from 0)")?,
            (Some(Row::Line(line)), _) => write!(out, ", line {line}")?,
            (None, _) => {}
        }
        if let Some(column) = self.column {
            write!(out, ", column {}", column + 1)?;
        }
        self.name.iter().try_for_each(|name| write!(out, " ({})", quoted(name)))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: String,
    pub width: usize,
    pub header: Option<Vec<String>>,
    /// A row and its line, wherever that is not the line after the last row's. Arrays have none.
    lines: Vec<(usize, u64)>,
}

impl Origin {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    pub fn is_text(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Records the line of the next row.
    pub fn set_line(&mut self, row: usize, line: u64) {
        if self.lines.last().is_none_or(|&(from, first)| first + (row - from) as u64 != line) {
            self.lines.push((row, line));
        }
    }

    pub fn row(&self, row: usize) -> Row {
        match self.lines[..self.lines.partition_point(|&(from, _)| from <= row)].last() {
            Some(&(from, first)) => Row::Line(first + (row - from) as u64),
            None => Row::Index(row),
        }
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        self.header.as_ref()?.get(column).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn place(&self, row: Option<Row>, column: Option<usize>) -> Box<Place> {
        let name = column.and_then(|column| self.name(column)).map(str::to_owned);
        Box::new(Place { file: self.file.clone(), row, column, name })
    }

    pub fn error(&self, problem: impl Into<Problem>) -> Error {
        Error { place: self.place(None, None), problem: problem.into() }
    }

    pub fn cell_error(&self, row: usize, column: usize, problem: Problem) -> Error {
        Error { place: self.place(Some(self.row(row)), Some(column)), problem }
    }

    /// The column with this name or, failing that, this number from 1.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        self.find_name(name).or_else(|error| match name.trim().parse::<usize>() {
            Ok(number) if (1..=self.width).contains(&number) => Ok(number - 1),
            _ => Err(error),
        })
    }

    /// The one column with this name, in this letter case or else in any.
    pub fn find_name(&self, name: &str) -> Result<usize, Error> {
        let name = name.trim().to_owned();
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let names = self.header.iter().flatten().enumerate();
            names.filter(|(_, other)| same(other)).map(|(column, _)| column).collect()
        };
        let mut found = matching(&|other| other == name);
        if found.is_empty() {
            let lower = name.to_lowercase();
            found = matching(&|other| other.to_lowercase() == lower);
        }
        match found[..] {
            [column] => Ok(column),
            [] => {
                let columns = self.list(&Vec::from_iter(0..self.width));
                Err(self.error(Problem::NoSuchColumn { name, columns }))
            }
            _ => Err(self.error(Problem::AmbiguousColumn { name })),
        }
    }

    /// These columns for a message: by name where they have one, or else by number from 1.
    pub fn list(&self, columns: &[usize]) -> String {
        let runs = columns.chunk_by(|a, b| self.header.is_none() && a + 1 == *b);
        let mut parts = Vec::new();
        let mut left = columns.len();
        for run in runs.take(LISTED) {
            left -= run.len();
            parts.push(match (self.name(run[0]), run.len()) {
                (Some(name), _) => quoted(name),
                (None, 1) => (run[0] + 1).to_string(),
                (None, len) => format!("{} to {}", run[0] + 1, run[0] + len),
            });
        }
        parts.join(", ") + &if left > 0 { format!(" and {left} more") } else { String::new() }
    }
}
