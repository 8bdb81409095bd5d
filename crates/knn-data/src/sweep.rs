//! Reads back the CSV of a [sweep](knn_index::compare::Sweep), so that it can be drawn.

use knn_index::compare::{Record, Value};

use crate::error::{Error, Problem};
use crate::table::Table;

/// What the cells of a column must hold.
#[derive(Clone, Copy)]
enum Holds {
    Name,
    AnyText,
    Size,
    SizeOrNothing,
    Figure,
    FigureOrNothing,
}

/// The columns that a chart needs. Any others are ignored.
const COLUMNS: [(&str, Holds); 20] = [
    ("index", Holds::Name),
    ("query_us", Holds::Figure),
    ("query_us_min", Holds::Figure),
    ("query_us_max", Holds::Figure),
    ("build_ms", Holds::Figure),
    ("build_ms_min", Holds::Figure),
    ("build_ms_max", Holds::Figure),
    ("calls", Holds::Figure),
    ("shape", Holds::AnyText),
    ("rows", Holds::Size),
    ("dimension", Holds::Size),
    ("k", Holds::SizeOrNothing),
    ("radius", Holds::FigureOrNothing),
    ("leaf_size", Holds::SizeOrNothing),
    ("metric", Holds::Name),
    ("float", Holds::Name),
    ("processor", Holds::AnyText),
    ("instruction_set", Holds::AnyText),
    ("threads", Holds::Size),
    ("seed", Holds::AnyText),
];

impl Table {
    /// The rows of a sweep's CSV, with the columns that a chart of it needs.
    pub fn sweep(&self) -> Result<Vec<Record>, Error> {
        let mut records = vec![Record::default(); self.rows()];
        for (name, holds) in COLUMNS {
            let is_named = |&column: &usize| {
                self.origin.name(column).is_some_and(|it| it.trim().eq_ignore_ascii_case(name))
            };
            let missing = || self.origin.error(Problem::NotASweep { column: name });
            let column = (0..self.width()).find(is_named).ok_or_else(missing)?;
            for (row, (cell, record)) in self.column(column).zip(&mut records).enumerate() {
                let value = holds.check(self.value(cell));
                let value =
                    value.map_err(|problem| self.origin.cell_error(row, column, problem))?;
                record.0.push((name, value));
            }
        }
        Ok(records)
    }

    fn value(&self, cell: f64) -> Value {
        match self.words.word(cell) {
            _ if self.words.is_missing(cell) => Value::Empty,
            Some(word) => Value::Text(word.into()),
            None => Value::Number(cell),
        }
    }
}

impl Holds {
    fn check(self, value: Value) -> Result<Value, Problem> {
        let number = value.number().filter(|&number| number >= 0.0);
        let is_size = number.is_some_and(|number| number >= 1.0 && number.fract() == 0.0);
        let is_figure = number.is_some_and(f64::is_finite);
        let is_empty = value == Value::Empty;
        let (is_valid, expected) = match self {
            Self::Name => (!is_empty, "a name"),
            Self::AnyText => return Ok(value),
            Self::Size => (is_size, "a whole number from 1"),
            Self::SizeOrNothing => (is_size || is_empty, "a whole number from 1, or nothing"),
            Self::Figure => (is_figure, "a number, zero or more"),
            Self::FigureOrNothing => {
                (number.is_some() || is_empty, "a number, zero or more, or nothing")
            }
        };
        if is_valid {
            Ok(value)
        } else {
            Err(Problem::SweepCell { expected, found: value.to_string() })
        }
    }
}
