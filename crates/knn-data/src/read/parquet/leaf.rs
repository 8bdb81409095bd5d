//! Writes one of a Parquet file's columns, which are the leaves of its tree of fields, into the table.

use std::iter::zip;
use std::ops::Range;

use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::file::reader::{FileReader, RowGroupReader};
use parquet::schema::types::ColumnDescriptor;

use super::block::{Block, skip};
use super::dictionary::{self, CellReader};
use super::meaning::Meaning;
use crate::error::Problem;
use crate::limits::MAX_COLUMNS;
use crate::read::lists;
use crate::table::Table;
use crate::table::cell::{Cell, MISSING};
use crate::table::store::require_memory;
use crate::table::words::Words;

/// The rows whose lists must be equally long, if their column is to be read.
const SAMPLE: usize = 200;
/// Ordinary columns do not shrink to less than one part in this many.
const SUSPECT_RATIO: i64 = 20;

pub(super) struct Leaf {
    /// Its position among the file's columns.
    index: usize,
    /// Its first column in the table.
    start: usize,
    /// What its values stand for, unless it is not read.
    pub meaning: Option<Meaning>,
    /// The length of its lists, if it has any.
    pub length: Option<usize>,
    reader: Option<Decoder>,
}

/// Where a column's next rows come from.
enum Decoder {
    Values(ColumnReader),
    /// Cells that are looked up in a dictionary, and how many of the group's rows that has given.
    Cells(CellReader, usize),
}

/// The table that is being filled, and which of its columns keep their text.
pub(super) struct Target<'a> {
    pub table: &'a mut Table,
    pub slots: &'a [Option<usize>],
    pub mirrored: usize,
    /// Whether it gets all the remaining rows, so that words that are packed now hold for them too.
    pub takes_all: bool,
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
        let mut lengths = Vec::new();
        self.sample(file, meaning, |block, _| {
            lengths.extend(block.lists(column).map(|list| list.len()).filter(|&length| length > 0));
            lengths.len()
        })?;
        lengths.dedup();
        if let [length] = lengths[..] {
            (self.meaning, self.length) = (Some(meaning), Some(length));
        }
        Ok(())
    }

    /// The length of the lists that a column of text spells out, as in `[0.1, 0.2]`, if it does.
    pub fn text_list_length(&self, file: &dyn FileReader) -> Result<Option<usize>, Problem> {
        let mut texts = Vec::new();
        if self.meaning == Some(Meaning::Text) {
            self.sample(file, Meaning::Text, |block, words| {
                let found = block.cells.iter().filter_map(|&cell| words.word(cell));
                texts.extend(found.map(str::to_owned));
                texts.len()
            })?;
        }
        Ok(lists::common_length(texts.iter().map(String::as_str)))
    }

    /// Shows the column's first rows to `take`, until it says that it has a full sample.
    fn sample(
        &self,
        file: &dyn FileReader,
        meaning: Meaning,
        mut take: impl FnMut(&Block, &Words) -> usize,
    ) -> Result<(), Problem> {
        let (mut taken, mut block, mut words) = (0, Block::default(), Words::default());
        let mut groups = 0..file.num_row_groups();
        while taken < SAMPLE
            && let Some(group) = groups.next()
        {
            let group = file.get_row_group(group)?;
            let mut reader = self.open(&*group)?;
            let mut left = group.metadata().num_rows() as usize;
            while taken < SAMPLE && left > 0 {
                let rows = left.min(SAMPLE - taken);
                block.decode(&mut reader, rows, meaning, &mut words)?;
                taken = take(&block, &words);
                left -= rows;
            }
        }
        Ok(())
    }

    fn open(&self, group: &dyn RowGroupReader) -> Result<ColumnReader, Problem> {
        let column = group.metadata().column(self.index).column_descr_ptr();
        Ok(get_column_reader(column, self.pages(group)?))
    }

    /// Starts on a group, unless the library would abort for lack of memory.
    fn pages(&self, group: &dyn RowGroupReader) -> Result<Box<dyn PageReader>, Problem> {
        let chunk = group.metadata().column(self.index);
        if chunk.num_values() / group.metadata().num_rows().max(1) > MAX_COLUMNS as i64 {
            return Err(Problem::TooManyColumns);
        }
        if chunk.uncompressed_size() / SUSPECT_RATIO > chunk.compressed_size() {
            require_memory(chunk.uncompressed_size().unsigned_abs().saturating_mul(2))?;
        }
        Ok(group.get_column_page_reader(self.index)?)
    }

    /// Decodes the group's next rows into `block`, by way of a dictionary where that is of use.
    fn decode(
        &mut self,
        group: &dyn RowGroupReader,
        (rows, meaning): (usize, Meaning),
        block: &mut Block,
        target: &mut Target<'_>,
    ) -> Result<(), Problem> {
        let words = &mut target.table.words;
        if self.reader.is_none() && target.takes_all && !meaning.is_number() && !block.wants_texts {
            let column = group.metadata().column(self.index).column_descr();
            let cells = dictionary::open(self.pages(group)?, column, |mut values, count| {
                block.decode(&mut values, count, meaning, words)?;
                Ok(block.digits.is_empty().then(|| block.cells.clone()))
            })?;
            self.reader = cells.map(|cells| Decoder::Cells(cells, 0));
        }
        let mut reader = match self.reader.take() {
            None => self.open(group)?,
            Some(Decoder::Values(reader)) => reader,
            Some(Decoder::Cells(mut cells, done)) => {
                if block.copy(&mut cells, rows)? {
                    self.reader = Some(Decoder::Cells(cells, done + rows));
                    return Ok(());
                }
                // The dictionary grew too large for the writer, so the rest is stored plainly.
                let mut reader = self.open(group)?;
                skip(&mut reader, done)?;
                reader
            }
        };
        block.decode(&mut reader, rows, meaning, words)?;
        self.reader = Some(Decoder::Values(reader));
        Ok(())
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
        block.wants_texts =
            target.slots.iter().skip(self.start).take(self.width()).any(Option::is_some);
        self.decode(group, (rows.len(), meaning), block, target)?;

        let column = group.metadata().column(self.index).column_descr();
        let cells = &mut target.table.values.wide[rows.start * width + self.start..];
        // Most columns have nothing to keep but their cells, and most lists are full. These two cases
        // are read 1.8 to 2.5 times as fast as the general one.
        let is_plain = block.digits.is_empty() && !block.wants_texts;
        let is_full = block.cells.len() == rows.len() * self.width();
        match self.length {
            None if is_plain => {
                let (highest, mut next) = (column.max_def_level(), 0);
                // A column that cannot have nulls stores no levels.
                block.definitions.resize(rows.len(), highest);
                for (row, &level) in zip(cells.chunks_mut(width), &block.definitions) {
                    // Nulls come at random, so a branch on them would often be mispredicted.
                    let cell = block.cells.get(next).copied().unwrap_or(MISSING);
                    row[0] = [MISSING, cell][usize::from(level == highest)];
                    next += usize::from(level == highest);
                }
            }
            Some(length)
                if is_plain && is_full && block.lists(column).all(|list| list.len() == length) =>
            {
                zip(cells.chunks_mut(width), block.cells.chunks(length))
                    .for_each(|(row, list)| row[..length].copy_from_slice(list));
            }
            _ => self.scatter(block, column, rows, target)?,
        }
        Ok(())
    }

    /// Puts each value where the levels say that it belongs.
    fn scatter(
        &self,
        block: &Block,
        column: &ColumnDescriptor,
        rows: Range<usize>,
        Target { table, slots, mirrored, .. }: &mut Target<'_>,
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
                    let start = table.spellings.len() - (table.rows() - row) * *mirrored;
                    table.spellings[start + slot].clone_from(&block.texts[value]);
                }
            }
        }
        Ok(())
    }
}
