//! Excel's workbooks, which calamine parses, and OpenDocument's.
//!
//! A sheet is laid out by hand as text is, with a title, a header and units, so the rules of
//! [`text`](super::text) find where its rows start. Each cell then keeps the type that it was stored with.
//!
//! - `archive` tells the formats apart, and refuses a workbook that would not fit in memory.
//! - `ods` reads the sheets of an OpenDocument file.
//! - `sheet` collects a sheet's cells, and `rows` moves them into the table.
//! - This file chooses the sheet.

mod archive;
mod ods;
mod rows;
mod sheet;

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};

use self::sheet::Sheet;
use super::format::Format;
use super::input::Bytes;
use super::options::{Expect, ReadOptions};
use super::whole::{guarded, read_to_end};
use crate::error::{Error, Problem, quoted};
use crate::table::origin::Origin;
use crate::table::words::composed;

trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// A file or its bytes in memory. With one type for both, the library is compiled once.
type Source = Box<dyn Seekable>;

enum Book {
    Excel(Box<Sheets<Source>>),
    /// Its sheets are in one stream, so they are all read at once.
    OpenDocument(Vec<(calamine::Sheet, Sheet)>),
}

impl Book {
    fn contents(&self) -> Vec<calamine::Sheet> {
        match self {
            Self::Excel(book) => book.sheets_metadata().to_vec(),
            Self::OpenDocument(sheets) => sheets.iter().map(|(about, _)| about.clone()).collect(),
        }
    }

    /// Hands over the sheet at this position in the contents.
    fn take(&mut self, position: usize) -> Result<Sheet, Problem> {
        match self {
            Self::Excel(book) => load(book, &book.sheets_metadata()[position].name.clone()),
            Self::OpenDocument(sheets) => Ok(std::mem::take(&mut sheets[position].1)),
        }
    }
}

pub(super) fn open(
    bytes: Bytes,
    file: Option<File>,
    options: &ReadOptions,
    expect: Expect<'_>,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    let chosen = guarded(|| {
        let source: Source = match file {
            Some(file) => Box::new(BufReader::new(file)),
            None => Box::new(Cursor::new(read_to_end(bytes)?)),
        };
        let mut book = archive::open(source)?;
        let count = book.contents().len();
        // A sheet that was named for the first file need not be in a second that has only one.
        let is_first = matches!(expect, Expect::Anything);
        let (name, sheet) = match options.sheet.as_deref().filter(|_| is_first || count > 1) {
            Some(wanted) => named_sheet(&mut book, wanted)?,
            None => first_table(&mut book)?,
        };
        let others = if count > 1 { format!(" of {count}") } else { String::new() };
        Ok((format!("sheet {}{others}", quoted(&name)), sheet))
    });
    let (title, sheet) = chosen.map_err(|problem| origin.error(problem))?;
    origin.form = title;
    rows::open(sheet, options, expect, origin)
}

/// The sheet with this name, in any letter case, or failing that with this number from 1.
fn named_sheet(book: &mut Book, wanted: &str) -> Result<(String, Sheet), Problem> {
    let names = Vec::from_iter(book.contents().into_iter().map(|about| about.name));
    let loosely = |name: &str| composed(name.trim()).to_lowercase();
    let position = (names.iter().position(|name| loosely(name) == loosely(wanted)))
        .or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1));
    let Some(position) = position.filter(|&position| position < names.len()) else {
        let sheets = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
        return Err(Problem::NoSuchSheet { name: wanted.to_owned(), sheets });
    };
    Ok((names[position].clone(), book.take(position)?))
}

/// The first visible sheet with a table on it, or else the first with anything. A cover or a sheet of
/// notes often comes before the data.
fn first_table(book: &mut Book) -> Result<(String, Sheet), Problem> {
    let mut fallback = None;
    for (position, about) in book.contents().into_iter().enumerate() {
        if about.visible == SheetVisible::Visible && about.typ == SheetType::WorkSheet {
            let sheet = book.take(position)?;
            if sheet.has_table() {
                return Ok((about.name, sheet));
            }
            fallback = fallback.or((!sheet.is_empty()).then_some((about.name, sheet)));
        }
    }
    fallback.ok_or(Problem::NoRows)
}

/// Reads one of Excel's sheets, one cell at a time where the library can do so.
fn load(book: &mut Sheets<Source>, name: &str) -> Result<Sheet, Problem> {
    let mut sheet = Sheet::default();
    match book {
        Sheets::Xlsx(book) => {
            let mut cells = book.worksheet_cells_reader(name).map_err(Problem::damaged)?;
            while let Some(cell) = cells.next_cell().map_err(Problem::damaged)? {
                sheet.add(cell.get_position(), &Data::from(cell.get_value().clone()))?;
            }
        }
        Sheets::Xlsb(book) => {
            let mut cells = book.worksheet_cells_reader(name).map_err(Problem::damaged)?;
            while let Some(cell) = cells.next_cell().map_err(Problem::damaged)? {
                sheet.add(cell.get_position(), &Data::from(cell.get_value().clone()))?;
            }
        }
        _ => {
            let range = book.worksheet_range(name).map_err(Problem::damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                sheet.add((top + row as u32, left + column as u32), value)?;
            }
        }
    }
    Ok(sheet)
}
