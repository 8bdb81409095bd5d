//! Decodes some rows of one of a Parquet file's columns.
//!
//! Only the values that are present are stored. Two lists of *levels* say where they belong. Both
//! have an entry for each value, null or empty list. A definition level under the column's highest
//! stands for no value, and a repetition level of 0 starts a new row.

use std::collections::hash_map::Entry;
use std::ops::Range;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use super::dictionary::CellReader;
use super::meaning::{Meaning, Stored};
use crate::error::Problem;
use crate::read::frame::number_cell;
use crate::table::cell::{Cell, MISSING};
use crate::table::digits::Digits;
use crate::table::words::Words;

/// Some rows of one column.
#[derive(Default)]
pub(super) struct Block {
    pub definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// The values that are present, packed as cells.
    pub cells: Vec<f64>,
    /// For text, which of the markers of a missing cell each one is spelt as.
    pub digits: Vec<Digits>,
    /// The text of each, if that is wanted.
    pub texts: Vec<String>,
    pub wants_texts: bool,
}

impl Block {
    /// Each row's positions in the levels. A list that is null or empty has none.
    pub fn lists(&self, column: &ColumnDescriptor) -> impl Iterator<Item = Range<usize>> {
        let (mut end, filled) = (0, column.repeated_ancestor_def_level());
        self.repetitions.chunk_by(|_, &next| next > 0).map(move |list| {
            let start = end;
            end += list.len();
            if self.definitions[start] < filled { start..start } else { start..end }
        })
    }

    pub fn decode(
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

    /// Takes doubles for cells as they are. Returns whether there were that many rows.
    pub fn copy(&mut self, reader: &mut CellReader, rows: usize) -> Result<bool, Problem> {
        let Self { definitions, repetitions, cells, digits, .. } = self;
        definitions.clear();
        repetitions.clear();
        cells.clear();
        digits.clear();
        Ok(reader.read_records(rows, Some(definitions), Some(repetitions), cells)?.0 == rows)
    }

    fn take<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        (rows, meaning, words): (usize, Meaning, &mut Words),
        stored: impl Fn(&T::T) -> Stored<'_>,
    ) -> Result<(), Problem> {
        let Self { definitions, repetitions, cells, digits, texts, wants_texts } = self;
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
                *cell = match meaning.integer(stored(value)) {
                    Some(integer) => words.pack_integer(integer)?,
                    None => number_cell(meaning.number(stored(value))?),
                };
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
                        *entry.insert((words.try_pack(Cell::text(text))?, Digits::of_marker(text)))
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

pub(super) fn skip(reader: &mut ColumnReader, rows: usize) -> Result<usize, Problem> {
    Ok(match reader {
        ColumnReader::BoolColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int32ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int64ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::Int96ColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::FloatColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::DoubleColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::ByteArrayColumnReader(reader) => reader.skip_records(rows),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => reader.skip_records(rows),
    }?)
}
