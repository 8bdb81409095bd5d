//! A table that is already in memory, such as a data frame, taken one column at a time.

use std::borrow::Cow;

use knn_model::table::Schema;
use knn_model::{Class, Float, Targets, Task};
use rustc_hash::FxHashSet;

use super::format::Format;
use super::lists;
use super::options::ReadOptions;
use super::reader::Reader;
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::{Cell, MISSING};
use crate::table::declared::{Declared, Headings, Kind, Part, Storage, element_name};
use crate::table::digits::Digits;
use crate::table::origin::Origin;
use crate::table::store::grow;
use crate::table::words::Words;

/// The texts that must all spell lists, if their column is to be read as lists.
const SAMPLE: usize = 200;

/// One cell of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Missing,
    /// A number, of which NaN is a missing one.
    Number(f64),
    /// A whole number, which stays exact as an identifier, a category or a group.
    Integer(i128),
    /// Text, which stays text even if it spells a number.
    Text(Cow<'a, str>),
}

/// What the type of a [`Frame`]'s column says about its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Declaration {
    /// Nothing, so the rules for its cells decide.
    None,
    /// They are categories, even if they are numbers.
    Categories,
    /// They are dates or times of day.
    Dates,
    /// They are of a type that is not read, such as pictures.
    Unread,
}

/// Columns in memory, which get their roles by the same rules as those of a Parquet file. Unlike a
/// file's, every row is a row, even if it looks like a total.
///
/// ```
/// use knn_data::read::{Declaration, Frame, Value};
/// use knn_data::Selection;
///
/// let mut frame = Frame::new("people", 2);
/// frame.push_values("id", Declaration::None, [Value::Integer(7), Value::Integer(9)])?;
/// frame.push_numbers("height", &[1.62, 1.85])?;
/// let data = frame.into_reader()?.read_all(&|_| {})?.select(&Selection::default())?;
/// assert_eq!(data.feature_titles(), ["height"]);
/// # Ok::<(), knn_data::Error>(())
/// ```
pub struct Frame {
    origin: Origin,
    headings: Headings,
    cells: Cells,
}

/// The packed cells of a frame, which all go into the first batch.
#[derive(Default)]
struct Cells {
    rows: usize,
    /// The cells of a column or of several, row after row, each with its number of columns.
    blocks: Vec<(Vec<f64>, usize)>,
    words: Words,
    /// The row and the column of each missing cell that was spelt as a marker such as `NA`.
    markers: Vec<(usize, usize, Digits)>,
    mirrored: Vec<usize>,
}

impl Frame {
    /// A frame of this many rows with no columns so far, which messages call `name`.
    pub fn new(name: &str, rows: usize) -> Self {
        let mut origin = Origin { form: "a data frame".into(), ..Origin::new(name) };
        ReadOptions::default().describe_typed(&mut origin);
        origin.all_rows = true;
        origin.is_frame = true;
        Self { origin, headings: Headings::default(), cells: Cells { rows, ..Cells::default() } }
    }

    /// Drops the names of all its columns, so that it is read as an array is.
    #[must_use]
    pub fn unnamed(mut self) -> Self {
        self.origin.is_table = false;
        self
    }

    /// Adds a column of numbers, in which NaN is a missing cell.
    pub fn push_numbers<T: Float>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        self.push_columns(&[name], numbers)
    }

    /// Adds a column of numbers for each name. The `numbers` come row after row.
    pub fn push_columns<T: Float>(&mut self, names: &[&str], numbers: &[T]) -> Result<(), Error> {
        let named = names.iter().try_for_each(|name| self.headings.push(name, stored_as::<T>()));
        let added = named.and_then(|()| self.cells.add_numbers(numbers, names.len()));
        added.map_err(|problem| self.origin.error(problem))
    }

    /// Adds a column of lists of this `length`, such as embeddings. The `numbers` come list after list.
    pub fn push_lists<T: Float>(
        &mut self,
        name: &str,
        length: usize,
        numbers: &[T],
    ) -> Result<(), Error> {
        let named = self.headings.push_list(name, length, stored_as::<T>());
        let added = named.and_then(|()| self.cells.add_numbers(numbers, length));
        added.map_err(|problem| self.origin.error(problem))
    }

    /// Adds a column of any values.
    pub fn push_values<'a>(
        &mut self,
        name: &str,
        declaration: Declaration,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<(), Error> {
        let kind = match declaration {
            Declaration::None => None,
            Declaration::Categories => Some(Kind::Category),
            Declaration::Dates => Some(Kind::Date),
            Declaration::Unread => Some(Kind::Unread),
        };
        let added = self.cells.add_values(self.headings.width(), values).and_then(|storage| {
            self.headings.push(name, Declared { storage, ..Declared::new(kind, None) })
        });
        added.map_err(|problem| self.origin.error(problem))
    }

    /// Adds the first column of `targets`, and declares it to be the label. No class is taken for a
    /// missing cell, however it is spelt.
    pub fn push_label(&mut self, name: &str, targets: &Targets) -> Result<(), Error> {
        let mut pack = |class: &Class| match class {
            Class::Number(number) => *number,
            Class::Word(word) => self.cells.words.pack(Cell::Word(word)),
        };
        let classes = Vec::from_iter(targets.labels(0).iter().map(&mut pack));
        let (kind, cells) = match targets.task() {
            Task::Regress => (Kind::Number, targets.values(0).to_vec()),
            Task::Classify => {
                let codes = targets.codes_in(0).iter();
                (Kind::Category, codes.map(|&code| classes[code as usize]).collect())
            }
        };
        let named = self.headings.push(name, Declared::new(Some(kind), Some(Part::Label)));
        named.and_then(|()| self.cells.add(cells, 1)).map_err(|problem| self.origin.error(problem))
    }

    /// The frame as an open file, whose one batch has all its rows.
    pub fn into_reader(self) -> Result<Reader, Error> {
        self.into_reader_like(&Schema::default())
    }

    /// The same for a second table. A column that has no cell to show the length of its lists takes the
    /// length that they have in the `first`.
    pub(crate) fn into_reader_like(self, first: &Schema) -> Result<Reader, Error> {
        let known = FxHashSet::from_iter(first.columns.iter().filter_map(|it| it.name.as_deref()));
        let known_length =
            |list: &str| (0..).take_while(|&at| known.contains(&*element_name(list, at))).count();
        let Self { mut origin, headings, cells } = self;
        origin.set_columns(headings).map_err(|problem| origin.error(problem))?;
        origin.header = origin.header.take().filter(|_| origin.is_table);
        let mut lengths = Vec::new();
        for (block, width) in &cells.blocks {
            let column = lengths.len();
            let sample = block.iter().filter(|&&cell| !cells.words.is_missing(cell)).take(SAMPLE);
            let length = if origin.declared(column).kind.is_some() || *width > 1 {
                None
            } else if sample.clone().next().is_none() {
                origin.name(column).map(known_length).filter(|&length| length > 0)
            } else {
                lists::common_length(sample.map(|&it| cells.words.word(it).unwrap_or("a number")))
            };
            lengths.resize(column + width, length);
        }
        let format = lists::spread(Box::new(cells), lengths, &mut origin)?;
        Ok(Reader::of_format(origin, format))
    }
}

fn stored_as<T: Float>() -> Declared {
    Declared { storage: (size_of::<T>() == 4).then_some(Storage::Single), ..Declared::default() }
}

/// A NaN's own bits could be mistaken for a word.
pub(super) fn number_cell(number: f64) -> f64 {
    if number.is_nan() { MISSING } else { number }
}

impl Cells {
    fn add(&mut self, cells: Vec<f64>, width: usize) -> Result<(), Problem> {
        let (found, expected) = (cells.len(), self.rows.saturating_mul(width));
        if found != expected {
            return Err(Problem::CellCount { found, expected });
        }
        self.blocks.extend((width > 0).then_some((cells, width)));
        Ok(())
    }

    fn add_numbers<T: Float>(&mut self, numbers: &[T], width: usize) -> Result<(), Problem> {
        let mut cells = Vec::new();
        grow(&mut cells, numbers.len())?;
        cells.extend(numbers.iter().map(|number| number_cell(number.to_f64())));
        self.add(cells, width)
    }

    /// Adds the values of this `column`, and tells how it is stored.
    fn add_values<'a>(
        &mut self,
        column: usize,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<Option<Storage>, Problem> {
        let (mut cells, mut has_text) = (Vec::new(), false);
        grow(&mut cells, self.rows)?;
        for (row, value) in values.into_iter().enumerate() {
            cells.push(match value {
                Value::Missing => MISSING,
                Value::Number(number) => number_cell(number),
                Value::Integer(integer) => self.words.pack_integer(integer)?,
                Value::Text(text) => {
                    let (text, marker) = (text.trim(), Digits::of_marker(text.trim()));
                    has_text = true;
                    self.markers.extend((marker != Digits::NONE).then_some((row, column, marker)));
                    self.words.try_pack(Cell::text(text))?
                }
            });
        }
        self.add(cells, 1).map(|()| (!has_text).then_some(Storage::Integer))
    }

    /// Moves all the cells into a table that has none.
    fn fill(self, table: &mut Table) -> Result<(), Problem> {
        let width = table.width();
        table.values.wide.reserve(self.rows.saturating_mul(width), true)?;
        for row in 0..self.rows {
            for (block, length) in &self.blocks {
                table.values.wide.extend(block[row * length..][..*length].iter().copied());
            }
        }
        table.words = self.words;
        table.origin.numbering.set(0, 0);
        for (row, column, marker) in self.markers {
            table.set_digits(row * width + column, marker)?;
        }
        grow(&mut table.spellings, self.rows * self.mirrored.len())?;
        for row in 0..self.rows {
            for &column in &self.mirrored {
                table.spellings.push(match table.cell(row, column) {
                    Cell::Number(number) => number.to_string(),
                    Cell::Word(word) => word.to_owned(),
                    Cell::Missing => table.digits(row, column).marker().unwrap_or_default().into(),
                });
            }
        }
        Ok(())
    }
}

impl Format for Cells {
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        if self.rows > 0 {
            std::mem::take(self).fill(table).map_err(|problem| table.origin.error(problem))?;
        }
        Ok(false)
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.mirrored = columns;
    }

    fn done(&self) -> Option<f64> {
        Some(f64::from(self.rows == 0))
    }
}
