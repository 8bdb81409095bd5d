//! Columns of lists such as `[0.1, 0.2]`, which are spread over a column for each number.
//!
//! Each batch is first read as any other text is, with each list as one word.

use rayon::prelude::*;

use super::format::Format;
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::{Cell, MISSING, is_long_integer, read_field};
use crate::table::declared::{Declared, Headings};
use crate::table::digits::Digits;
use crate::table::origin::Origin;

/// A list's elements, each as a number unless it is none. Python and JSON put commas between them,
/// and NumPy puts spaces and line breaks.
fn elements(field: &str) -> Option<impl Iterator<Item = Option<f64>>> {
    let inner = field.strip_prefix('[')?.strip_suffix(']')?;
    let elements = inner.split([',', ' ', '\n', '\r']).filter(|element| !element.is_empty());
    Some(elements.map(|element| {
        // NumPy 2 prints the floats in a Python list with their type.
        let typed = element.strip_prefix("np.").and_then(|rest| rest.split(['(', ')']).nth(1));
        match read_field(typed.unwrap_or(element)).0 {
            Cell::Number(number) => Some(number),
            Cell::Missing | Cell::Word("None") => Some(MISSING),
            Cell::Word(word) => word.parse().ok().filter(|_| is_long_integer(word)),
        }
    }))
}

/// The length of a list of numbers, if the field is one.
pub(super) fn length(field: &str) -> Option<usize> {
    let numbers = elements(field)?.map(|element| element.map(|_| 1));
    numbers.sum::<Option<usize>>().filter(|&length| length > 0)
}

/// The length of the lists in a column's first `fields`, if it has none but equally long ones.
pub(super) fn common_length<'a>(fields: impl Iterator<Item = &'a str>) -> Option<usize> {
    let mut present = fields.filter(|field| Cell::text(field) != Cell::Missing);
    let first = length(present.next()?)?;
    present.all(|field| length(field) == Some(first)).then_some(first)
}

/// Spreads the lists of these `lengths` in the columns of `text`, if there are any.
pub(super) fn spread(
    text: Box<dyn Format>,
    lengths: Vec<Option<usize>>,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    if lengths.iter().all(Option::is_none) {
        return Ok(text);
    }
    let (unspread, mut headings, mut starts) = (origin.clone(), Headings::default(), Vec::new());
    let described = lengths.iter().enumerate().try_for_each(|(column, length)| {
        let name = unspread.name(column).unwrap_or_default();
        starts.push(headings.width());
        match *length {
            Some(length) => headings.push_list(name, length, Declared::default()),
            None => {
                // A list that the file stores as such moves to the right with its elements.
                let declared = unspread.declared(column);
                let list = declared.list.map(|first| starts[first]);
                headings.push(name, Declared { list, ..declared })
            }
        }
    });
    described
        .and_then(|()| origin.set_columns(headings))
        .map_err(|problem| origin.error(problem))?;
    origin.header = origin.header.take().filter(|_| unspread.header.is_some());
    Ok(Box::new(Lists {
        text,
        unspread,
        columns: Columns { lengths, starts, mirrored: Vec::new() },
    }))
}

struct Lists {
    text: Box<dyn Format>,
    /// The file's own columns, in which a list is one cell.
    unspread: Origin,
    columns: Columns,
}

/// How the file's own columns become the table's.
struct Columns {
    lengths: Vec<Option<usize>>,
    /// Where each of the file's own columns starts in the table.
    starts: Vec<usize>,
    mirrored: Vec<usize>,
}

impl Columns {
    /// The file's own column that one of the table's comes from.
    fn source(&self, column: usize) -> usize {
        self.starts.partition_point(|&start| start <= column) - 1
    }

    fn add(&self, batch: Table, table: &mut Table) -> Result<(), Problem> {
        let (first, width) = (table.rows(), table.width());
        table.values.wide.advance(batch.rows() * width)?;
        let rows = table.values.wide[first * width..].par_chunks_mut(width).enumerate();
        let unspread: Vec<_> =
            rows.flat_map_iter(|(row, cells)| self.fill(&batch, row, cells)).collect();
        for (row, column) in unspread {
            let (at, cell) = ((first + row) * width + self.starts[column], batch.cell(row, column));
            let (cell, digits) = match (self.lengths[column], cell) {
                (Some(_), Cell::Number(number)) => (Cell::Word(&number.to_string()), Digits::NONE),
                _ => (cell, batch.digits(row, column)),
            };
            table.values.wide[at] = table.words.try_pack(cell)?;
            table.set_digits(at, digits)?;
        }
        table.origin.numbering.extend(&batch.origin.numbering, first, batch.rows(), 0);
        table.omissions.extend(&batch.omissions, 0);

        let mut texts = batch.spellings.into_iter();
        for row in first..table.rows() {
            for &column in &self.mirrored {
                table.spellings.push(match table.cell(row, column) {
                    _ if !self.is_element(column) => texts.next().unwrap_or_default(),
                    Cell::Number(number) => number.to_string(),
                    _ => String::new(),
                });
            }
        }
        Ok(())
    }

    fn is_element(&self, column: usize) -> bool {
        self.lengths[self.source(column)].is_some()
    }

    /// Writes a row's lists into its `cells`, and returns the row and column of each of its other
    /// cells. One that should have been a list stays a word, which is refused if its column is used.
    fn fill(&self, batch: &Table, row: usize, cells: &mut [f64]) -> Vec<(usize, usize)> {
        let mut is_spread = |column: usize| {
            let cells = &mut cells[self.starts[column]..][..self.lengths[column]?];
            cells.fill(MISSING);
            let mut numbers = elements(batch.words.word(batch.packed(row, column))?)?;
            cells.iter_mut().try_for_each(|cell| numbers.next()?.map(|number| *cell = number))?;
            numbers.next().is_none().then_some(())
        };
        (0..batch.width()).filter(|&at| is_spread(at).is_none()).map(|at| (row, at)).collect()
    }
}

impl Format for Lists {
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        let mut batch = Table::new(self.unspread.clone());
        let more = self.text.append(&mut batch)?;
        self.columns.add(batch, table).map(|()| more).map_err(|problem| table.origin.error(problem))
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        let others = columns.iter().filter(|&&column| !self.columns.is_element(column));
        let others = others.map(|&column| self.columns.source(column)).collect();
        self.text.mirror(others);
        self.columns.mirrored = columns;
    }

    fn keep_empty_rows(&mut self) {
        self.text.keep_empty_rows();
    }

    fn done(&self) -> Option<f64> {
        self.text.done()
    }

    fn rows(&self) -> Option<usize> {
        self.text.rows()
    }

    fn reads_ahead(&self) -> bool {
        self.text.reads_ahead()
    }
}
