//! A sheet's cells, which are collected in 8 bytes each and then handed out as CSV.

use std::io::{self, Read};

use calamine::{Data, ExcelDateTime, MAX_CELLS};
use jiff::SignedDuration;

use crate::error::Problem;
use crate::table::cell::{Cell, Decimal, MISSING};
use crate::table::statistics::INEXACT;
use crate::table::store::grow;
use crate::table::words::Words;

#[derive(Default)]
pub(super) struct Sheet {
    /// The packed cells, row after row. A row stops at its last cell that is not empty.
    cells: Vec<f64>,
    /// How many cells each row has.
    lengths: Vec<u32>,
    width: usize,
    words: Words,
}

impl Sheet {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether it has a few rows of several cells, unlike a cover or a list of notes.
    pub fn has_table(&self) -> bool {
        let mut rest = &self.cells[..];
        let rows = self.lengths.iter().filter_map(|&length| rest.split_off(..length as usize));
        let is_full =
            |row: &&[f64]| row.iter().filter(|&&cell| !self.words.is_missing(cell)).count() > 1;
        rows.filter(is_full).nth(2).is_some()
    }

    /// Adds a cell, which must not be above those so far.
    pub fn add(&mut self, (row, column): (u32, u32), value: &Data) -> Result<(), Problem> {
        let cell = match value {
            Data::Empty => return Ok(()),
            Data::String(text) if text.trim().is_empty() => return Ok(()),
            &Data::Float(number) if number.is_finite() => number,
            &Data::Int(whole) => whole as f64,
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

    /// The sheet with commas between its cells and a line for each row, so that a line's number is
    /// the row's.
    pub fn into_csv(mut self, decimal: Decimal) -> impl Read {
        // Rows are then taken from the end, where their memory can be given back.
        self.cells.reverse();
        self.lengths.reverse();
        Csv { sheet: self, decimal, line: Vec::new(), taken: 0 }
    }
}

/// The text of a cell that is no number. Dates are written as in ISO 8601.
fn shown(value: &Data) -> String {
    match value {
        Data::Bool(truth) => truth.to_string().to_ascii_uppercase(),
        Data::DateTime(time) => date(time),
        Data::DateTimeIso(text) => text.trim_end_matches("T00:00:00").replacen('T', " ", 1),
        Data::DurationIso(text) => (text.parse::<SignedDuration>())
            .map_or_else(|_| text.clone(), |time| clock(time.as_secs_f64())),
        other => other.to_string().replace("\r\n", " ").replace(['\r', '\n'], " "),
    }
}

fn date(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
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

fn clock(seconds: f64) -> String {
    let (sign, seconds) = (if seconds < 0.0 { "-" } else { "" }, seconds.abs().round() as u64);
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

struct Csv {
    /// The remaining rows, backwards.
    sheet: Sheet,
    decimal: Decimal,
    line: Vec<u8>,
    /// The bytes of the line that have been handed out.
    taken: usize,
}

impl Csv {
    fn write_row(&mut self, length: usize) {
        let Self { sheet: Sheet { cells, words, width, .. }, decimal, line, .. } = self;
        let mut row = cells.drain(cells.len() - length..).rev();
        for column in 1..=*width {
            match row.next().map_or(Cell::Missing, |cell| words.unpack(cell)) {
                Cell::Missing => {}
                Cell::Word(word) => push_field(line, word),
                Cell::Number(whole) if whole.fract() == 0.0 && whole.abs() < INEXACT => {
                    line.extend(itoa::Buffer::new().format(whole as i64).as_bytes());
                }
                Cell::Number(number) => match (zmij::Buffer::new().format(number), *decimal) {
                    (digits, Decimal::Point) => line.extend(digits.as_bytes()),
                    (digits, Decimal::Comma) => push_field(line, &digits.replace('.', ",")),
                },
            }
            line.push(if column < *width { b',' } else { b'\n' });
        }
        drop(row);
        if cells.len() < cells.capacity() / 8 * 7 {
            cells.shrink_to_fit();
        }
    }
}

fn push_field(line: &mut Vec<u8>, field: &str) {
    if field.contains([',', '"']) {
        line.extend(format!("\"{}\"", field.replace('"', "\"\"")).as_bytes());
    } else {
        line.extend(field.as_bytes());
    }
}

impl Read for Csv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.line.len()
            && let Some(length) = self.sheet.lengths.pop()
        {
            self.line.clear();
            self.taken = 0;
            self.write_row(length as usize);
        }
        let count = (&self.line[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}
