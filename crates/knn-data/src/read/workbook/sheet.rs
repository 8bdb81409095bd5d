//! A sheet's cells, which are collected in 8 bytes each.

use calamine::{Data, ExcelDateTime, MAX_CELLS};

use crate::error::Problem;
use crate::table::cell::{Cell, MISSING};
use crate::table::store::grow;
use crate::table::words::Words;

/// A cell that holds an error such as `#N/A`. It is missing, but unlike an empty cell it shows that
/// there is a row.
const ERROR: f64 = -MISSING;

#[derive(Default)]
pub(super) struct Sheet {
    /// The packed cells, row after row. A row stops at its last cell that is not empty.
    pub cells: Vec<f64>,
    /// How many cells each row has.
    pub lengths: Vec<u32>,
    pub width: usize,
    pub words: Words,
}

impl Sheet {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Each row's packed cells.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        let mut rest = &self.cells[..];
        self.lengths.iter().filter_map(move |&length| rest.split_off(..length as usize))
    }

    /// Whether it has a few rows of several cells, unlike a cover or a list of notes.
    pub fn has_table(&self) -> bool {
        let is_full =
            |row: &&[f64]| row.iter().filter(|&&cell| !self.words.is_missing(cell)).count() > 1;
        self.rows().filter(is_full).nth(2).is_some()
    }

    /// Adds a cell, which must not be above those so far.
    pub fn add(&mut self, (row, column): (u32, u32), value: &Data) -> Result<(), Problem> {
        let cell = match value {
            Data::Empty => return Ok(()),
            Data::String(text) if text.trim().is_empty() => return Ok(()),
            &Data::Float(number) if number.is_finite() => number,
            &Data::Int(whole) => whole as f64,
            Data::Error(_) => ERROR,
            // A duration is stored in days. Rounding to microseconds undoes the error of that.
            Data::DateTime(time) if time.is_duration() => (time.as_f64() * 86_400e6).round() / 1e6,
            other => self.words.try_pack(Cell::Word(&shown(other)))?,
        };
        let (row, column) = (row as usize, column as usize);
        self.width = self.width.max(column + 1);
        if (row + 1).saturating_mul(self.width) > MAX_CELLS {
            let what = format!("the sheet spans more than {MAX_CELLS} cells");
            return Err(Problem::Unsupported { what });
        }
        let more = (row + 1).checked_sub(self.lengths.len());
        grow(
            &mut self.lengths,
            more.ok_or_else(|| Problem::damaged("its rows are out of order"))?,
        )?;
        self.lengths.resize(row + 1, 0);

        let (length, start) =
            (self.lengths[row] as usize, self.cells.len() - self.lengths[row] as usize);
        if column >= length {
            grow(&mut self.cells, column + 1 - length)?;
            self.cells.resize(start + column + 1, MISSING);
            self.lengths[row] = column as u32 + 1;
        }
        self.cells[start + column] = cell;
        Ok(())
    }
}

/// The text of a cell that is no number. Dates are written as in ISO 8601.
fn shown(value: &Data) -> String {
    match value {
        Data::Bool(truth) => truth.to_string().to_ascii_uppercase(),
        Data::DateTime(time) => date(time),
        Data::DateTimeIso(text) => text.trim_end_matches("T00:00:00").replacen('T', " ", 1),
        other => other.to_string(),
    }
}

fn date(time: &ExcelDateTime) -> String {
    if time.as_f64() < 1.0 {
        return clock(time.as_f64() * 86_400.0);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date} {hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

/// The time of day, this many seconds after midnight.
pub(super) fn clock(seconds: f64) -> String {
    let (sign, seconds) = (if seconds < 0.0 { "-" } else { "" }, seconds.abs().round() as u64);
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
