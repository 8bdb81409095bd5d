//! Moves a sheet's rows into the table, each cell as the type that it was stored with.

use std::borrow::Cow;

use super::sheet::Sheet;
use crate::error::{Error, Problem};
use crate::read::format::{BATCH, Format};
use crate::read::options::{Expect, ReadOptions};
use crate::read::{lists, text};
use crate::table::Table;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, MISSING};
use crate::table::digits::Digits;
use crate::table::omissions::Omitted;
use crate::table::origin::Origin;

/// The rows with content that show where the table starts.
const SAMPLE: usize = 200;

struct Rows {
    /// The remaining rows, backwards, so that their memory can be given back as they are taken.
    sheet: Sheet,
    /// The number of the last row that was taken, from 1.
    line: u64,
    /// The header's cells, by which it is known if it comes again.
    header: Option<Vec<f64>>,
    keeps_empty_rows: bool,
    mirrored: Vec<usize>,
}

pub(super) fn open(
    mut sheet: Sheet,
    options: &ReadOptions,
    expect: Expect<'_>,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    options.describe_typed(origin);
    origin.has_lines = true;
    let (mut layout, lengths) = text::lay_out_sheet(&sample(&sheet), options, expect, origin)?;
    for name in layout.names.iter_mut().flatten() {
        if name.strip_prefix('\'').is_some_and(is_numeral) {
            name.remove(0);
        }
    }
    layout.describe(origin);
    let line = layout.rows.line;
    let above = line as usize - usize::from(layout.has_units);
    let header = layout.header_line.and_then(|_| sheet.rows().take(above).last()).map(Vec::from);

    let skipped: usize = sheet.lengths.drain(..line as usize).map(|length| length as usize).sum();
    sheet.cells.drain(..skipped);
    sheet.cells.reverse();
    sheet.lengths.reverse();
    let keeps_empty_rows =
        options.all_rows || origin.width == 1 && matches!(expect, Expect::Like(_));
    let rows = Rows { sheet, line, header, keeps_empty_rows, mirrored: Vec::new() };
    lists::spread(Box::new(rows), lengths, origin)
}

/// The first rows as CSV, on a line each. Text that is spelt like a number gets an apostrophe, as it
/// does when it is typed into a spreadsheet, so that it counts as a word.
fn sample(sheet: &Sheet) -> String {
    let (mut text, mut filled) = (String::new(), 0);
    for row in sheet.rows() {
        for column in (0..sheet.width).take_while(|_| !row.is_empty()) {
            let cell = row.get(column).map_or(Cell::Missing, |&cell| sheet.words.unpack(cell));
            let field = spelling(cell).replace("\r\n", " ").replace(['\r', '\n'], " ");
            let mark = if cell.is_word() && is_numeral(&field) { "'" } else { "" };
            let comma = if column > 0 { "," } else { "" };
            text += &format!("{comma}\"{mark}{}\"", field.replace('"', "\"\""));
        }
        text.push('\n');
        filled += usize::from(!row.is_empty());
        if filled == SAMPLE {
            break;
        }
    }
    text
}

fn is_numeral(text: &str) -> bool {
    Amount::parse_either(text).is_some()
}

fn spelling(cell: Cell<'_>) -> Cow<'_, str> {
    match cell {
        Cell::Number(number) => {
            zmij::Buffer::new().format(number).trim_end_matches(".0").to_owned().into()
        }
        Cell::Word(word) => word.into(),
        Cell::Missing => "".into(),
    }
}

impl Rows {
    fn batch(&mut self, table: &mut Table) -> Result<(), Problem> {
        let (end, mut row) = (table.values.wide.len() + BATCH / size_of::<f64>(), Vec::new());
        while table.values.wide.len() < end
            && let Some(length) = self.sheet.lengths.pop()
        {
            row.clear();
            row.extend(self.sheet.cells.drain(self.sheet.cells.len() - length as usize..).rev());
            self.line += 1;
            let is_same = |header: &Vec<f64>| {
                header.iter().map(|cell| cell.to_bits()).eq(row.iter().map(|cell| cell.to_bits()))
            };
            if row.is_empty() && !self.keeps_empty_rows {
                table.omissions.add(Omitted::Empty, self.line);
            } else if self.header.as_ref().is_some_and(is_same) {
                table.omissions.add(Omitted::Header, self.line);
            } else {
                self.push(&row, table)?;
            }
        }
        self.sheet.cells.shrink_to_fit();
        Ok(())
    }

    fn push(&self, row: &[f64], table: &mut Table) -> Result<(), Problem> {
        let (width, start) = (table.width(), table.values.wide.len());
        if row.len() > width {
            table.omissions.add(Omitted::Margin, self.line);
        }
        table.origin.numbering.set(table.rows(), self.line);
        table.values.wide.advance(width)?;
        let cell = |at: usize| self.sheet.words.unpack(row.get(at).copied().unwrap_or(MISSING));
        for column in 0..width {
            table.values.wide[start + column] = match cell(column) {
                Cell::Word(word) => {
                    table.set_digits(start + column, Digits::of_marker(word.trim()))?;
                    table.words.try_pack(Cell::text(word.trim()))?
                }
                other => table.words.pack(other),
            };
        }
        table.spellings.extend(self.mirrored.iter().map(|&at| spelling(cell(at)).into_owned()));
        Ok(())
    }
}

impl Format for Rows {
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        self.batch(table).map_err(|problem| table.origin.error(problem))?;
        Ok(!self.sheet.lengths.is_empty())
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.mirrored = columns;
    }

    fn keep_empty_rows(&mut self) {
        self.keeps_empty_rows = true;
    }

    fn done(&self) -> Option<f64> {
        Some(self.line as f64 / (self.line as f64 + self.sheet.lengths.len() as f64))
    }
}
