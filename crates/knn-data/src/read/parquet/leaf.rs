//! Decodes one of a Parquet file's columns, which are the leaves of its tree of fields.
//!
//! Only the values that are present are stored. Two lists of *levels* say where they belong. Both
//! have an entry for each value, null or empty list. A definition level under the column's highest
//! stands for no value, and a repetition level of 0 starts a new row.

use std::collections::hash_map::Entry;
use std::ops::Range;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, RowGroupReader};
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use super::meaning::{Meaning, Stored};
use crate::error::Problem;
use crate::limits::MAX_COLUMNS;
use crate::table::Table;
use crate::table::cell::{Cell, Decimal, MISSING, digits_of};
use crate::table::digits::Digits;
use crate::table::store::require_memory;
use crate::table::words::Words;

/// The rows whose lists must be equally long, if their column is to be read.
const SAMPLE: usize = 200;
/// Ordinary columns do not shrink to less than one part in this many.
const SUSPECT_RATIO: i64 = 20;

pub(super) struct Leaf {
    /// Its place among the file's columns.
    index: usize,
    /// Its first column in the table.
    start: usize,
    /// What its values stand for, unless it is not read.
    pub meaning: Option<Meaning>,
    /// The length of its lists, if it has any.
    pub length: Option<usize>,
    reader: Option<ColumnReader>,
}

/// The table that is being filled, and which of its columns keep their text.
pub(super) struct Target<'a> {
    pub table: &'a mut Table,
    pub slots: &'a [Option<usize>],
    pub mirrored: usize,
}

/// Some rows of one column.
#[derive(Default)]
pub(super) struct Block {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// The values that are present, packed as cells.
    cells: Vec<f64>,
    /// How each is written, if they are text.
    digits: Vec<Digits>,
    /// The text of each, if that is wanted.
    texts: Vec<String>,
    wants_texts: bool,
    /// The decimal mark of numbers that were stored as text.
    decimal: Decimal,
}

impl Leaf {
    pub fn new(index: usize, start: usize, meaning: Option<Meaning>) -> Self {
        Self { index, start, meaning, length: None, reader: None }
    }

    /// The columns that it takes in the table.
    pub fn width(&self) -> usize {
        self.length.unwrap_or(1)
    }

    /// Frees its pages at the end of a group.
    pub fn close(&mut self) {
        self.reader = None;
    }

    /// Finds the length of a repeated column's first lists. If they differ in length, or are not
    /// plain lists of numbers, the column is not read.
    pub fn measure_lists(
        &mut self,
        file: &dyn FileReader,
        column: &ColumnDescriptor,
    ) -> Result<(), Problem> {
        let is_map = column.path().parts().iter().any(|part| part == "key_value");
        let is_plain = column.max_rep_level() == 1 && !is_map;
        let Some(meaning) = self.meaning.take().filter(|meaning| meaning.is_number() && is_plain)
        else {
            return Ok(());
        };
        let (mut lengths, mut block) = (Vec::new(), Block::default());
        let mut groups = 0..file.num_row_groups();
        while lengths.len() < SAMPLE
            && let Some(group) = groups.next()
        {
            let group = file.get_row_group(group)?;
            let mut reader = self.open(&*group)?;
            let mut left = group.metadata().num_rows() as usize;
            while lengths.len() < SAMPLE && left > 0 {
                let rows = left.min(SAMPLE - lengths.len());
                block.decode(&mut reader, rows, meaning, &mut Words::default())?;
                lengths.extend(
                    block.lists(column).map(|list| list.len()).filter(|&length| length > 0),
                );
                left -= rows;
            }
        }
        lengths.dedup();
        if let [length] = lengths[..] {
            (self.meaning, self.length) = (Some(meaning), Some(length));
        }
        Ok(())
    }

    /// Starts on a group, unless the library would abort for lack of memory.
    fn open(&self, group: &dyn RowGroupReader) -> Result<ColumnReader, Problem> {
        let chunk = group.metadata().column(self.index);
        if chunk.num_values() / group.metadata().num_rows().max(1) > MAX_COLUMNS as i64 {
            return Err(Problem::TooManyColumns);
        }
        if chunk.uncompressed_size() / SUSPECT_RATIO > chunk.compressed_size() {
            require_memory(chunk.uncompressed_size().unsigned_abs().saturating_mul(2))?;
        }
        Ok(group.get_column_reader(self.index)?)
    }

    /// Writes the group's next rows into these `rows` of the table.
    pub fn read(
        &mut self,
        group: &dyn RowGroupReader,
        rows: Range<usize>,
        block: &mut Block,
        target: &mut Target<'_>,
    ) -> Result<(), Problem> {
        let width = target.table.width();
        let Some(meaning) = self.meaning else {
            rows.for_each(|row| target.table.values.wide[row * width + self.start] = MISSING);
            return Ok(());
        };
        let mut reader = self.reader.take().map_or_else(|| self.open(group), Ok)?;
        block.wants_texts =
            target.slots.iter().skip(self.start).take(self.width()).any(Option::is_some);
        block.decimal = target.table.origin.marks.parsed;
        block.decode(&mut reader, rows.len(), meaning, &mut target.table.words)?;
        self.reader = Some(reader);

        let column = group.metadata().column(self.index).column_descr();
        let cells = &mut target.table.values.wide[rows.start * width + self.start..];
        // Most columns have no nulls, and nothing to keep but their cells.
        let is_full = block.cells.len() == rows.len() * self.width()
            && (self.length.is_none()
                || block.lists(column).all(|list| list.len() == self.width()));
        if is_full && block.digits.is_empty() && !block.wants_texts {
            match self.length {
                None => cells
                    .iter_mut()
                    .step_by(width)
                    .zip(&block.cells)
                    .for_each(|(to, &cell)| *to = cell),
                Some(length) => (cells.chunks_mut(width).zip(block.cells.chunks(length)))
                    .for_each(|(row, list)| row[..length].copy_from_slice(list)),
            }
            return Ok(());
        }
        self.place(block, column, rows, target)
    }

    /// Puts each value where the levels say that it belongs.
    fn place(
        &self,
        block: &Block,
        column: &ColumnDescriptor,
        rows: Range<usize>,
        Target { table, slots, mirrored }: &mut Target<'_>,
    ) -> Result<(), Problem> {
        let (width, highest) = (table.width(), column.max_def_level());
        let is_present =
            |&level: &usize| block.definitions.get(level).is_none_or(|&d| d == highest);
        let (mut lists, mut values) = (block.lists(column), 0..block.cells.len());
        for (at, row) in rows.enumerate() {
            let levels =
                if self.length.is_some() { lists.next().unwrap_or(0..0) } else { at..at + 1 };
            let (first, fits) = (row * width + self.start, levels.len() == self.width());
            table.values.wide[first..first + self.width()].fill(MISSING);
            if !fits && !levels.is_empty() {
                // This word is refused if the column is used.
                let word = format!("[{} numbers]", levels.len());
                table.values.wide[first] = table.words.try_pack(Cell::Word(&word))?;
            }
            for (level, value) in
                levels.clone().filter(is_present).zip(&mut values).filter(|_| fits)
            {
                let offset = level - levels.start;
                table.values.wide[first + offset] = block.cells[value];
                if let Some(&digits) = block.digits.get(value) {
                    table.set_digits(first + offset, digits)?;
                }
                if let Some(&Some(slot)) = slots.get(self.start + offset) {
                    table.spellings[row * *mirrored + slot].clone_from(&block.texts[value]);
                }
            }
        }
        Ok(())
    }
}

impl Block {
    /// Each row's places in the levels. A list that is null or empty has none.
    fn lists(&self, column: &ColumnDescriptor) -> impl Iterator<Item = Range<usize>> {
        let (mut end, filled) = (0, column.repeated_ancestor_def_level());
        self.repetitions.chunk_by(|_, &next| next > 0).map(move |list| {
            let start = end;
            end += list.len();
            if self.definitions[start] < filled { start..start } else { start..end }
        })
    }

    fn decode(
        &mut self,
        reader: &mut ColumnReader,
        rows: usize,
        meaning: Meaning,
        words: &mut Words,
    ) -> Result<(), Problem> {
        use ColumnReader as Reader;
        use Stored::{Bytes, Double, Integer, Single};
        let is_signed = !matches!(meaning, Meaning::Number { is_signed: false, .. });
        let job = (rows, meaning, words);
        match reader {
            Reader::BoolColumnReader(reader) => self.take(reader, job, |&bit| Integer(bit.into())),
            Reader::Int32ColumnReader(reader) => self.take(reader, job, |&whole| {
                Integer(if is_signed { whole.into() } else { whole.cast_unsigned().into() })
            }),
            Reader::Int64ColumnReader(reader) => self.take(reader, job, |&whole| {
                Integer(if is_signed { whole.into() } else { whole.cast_unsigned().into() })
            }),
            Reader::Int96ColumnReader(reader) => {
                self.take(reader, job, |time| Integer(time.to_micros().into()))
            }
            Reader::FloatColumnReader(reader) => self.take(reader, job, |&number| Single(number)),
            Reader::DoubleColumnReader(reader) => self.take(reader, job, |&number| Double(number)),
            Reader::ByteArrayColumnReader(reader) => {
                self.take(reader, job, |bytes| Bytes(bytes.data()))
            }
            Reader::FixedLenByteArrayColumnReader(reader) => {
                self.take(reader, job, |bytes| Bytes(bytes.data()))
            }
        }
    }

    fn take<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        (rows, meaning, words): (usize, Meaning, &mut Words),
        stored: impl Fn(&T::T) -> Stored<'_>,
    ) -> Result<(), Problem> {
        let Self { definitions, repetitions, cells, digits, texts, wants_texts, decimal } = self;
        let (mut values, mut room) = (Vec::new(), String::new());
        definitions.clear();
        repetitions.clear();
        if reader.read_records(rows, Some(definitions), Some(repetitions), &mut values)?.0 < rows {
            return Err(Problem::damaged("a column has too few rows"));
        }
        cells.resize(values.len(), MISSING);
        digits.clear();
        texts.clear();
        if meaning.is_number() {
            for (cell, value) in cells.iter_mut().zip(&values) {
                // A NaN's own bits could be mistaken for a word.
                let number = meaning.number(stored(value))?;
                *cell = if number.is_nan() { MISSING } else { number };
            }
        } else {
            // Most such columns repeat a few values, each of which is read only once.
            let mut known = FxHashMap::default();
            for (cell, value) in cells.iter_mut().zip(&values) {
                let written;
                (*cell, written) = match known.entry(stored(value).identity()) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => {
                        let text = meaning.spell(stored(value), &mut room)?;
                        let read = Cell::parse(text, *decimal);
                        // Parquet has nulls, so `NA` was meant as text, as it is in quotes.
                        let written = if text == "NA" {
                            Digits::QUOTED_NA
                        } else {
                            digits_of(text, read, *decimal)
                        };
                        *entry.insert((words.try_pack(read)?, written))
                    }
                };
                digits.push(written);
            }
            digits.truncate(
                digits.iter().rposition(|&each| each != Digits::NONE).map_or(0, |last| last + 1),
            );
        }
        for value in values.iter().take_while(|_| *wants_texts) {
            texts.push(meaning.spell(stored(value), &mut room)?.to_owned());
        }
        Ok(())
    }
}
