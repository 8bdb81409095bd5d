//! Parquet, which stores groups of rows, and within each group one column after another.
//!
//! - `schema` turns the file's tree of fields into the table's columns.
//! - `meaning` says what a stored value stands for: a number, a date, a word and so on.
//! - `block` decodes some rows of a column, and `dictionary` is a short cut for words and dates.
//! - `leaf` writes one of the file's columns into the table's rows.
//! - This file walks the groups.

mod block;
mod dictionary;
mod leaf;
mod meaning;
mod schema;

use std::fs::File;
use std::iter::repeat_n;

use knn_index::MAX_ROWS;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::block::Block;
use self::leaf::{Leaf, Target};
use super::format::{BATCH, Format, slots};
use super::input::Bytes;
use super::lists;
use super::options::ReadOptions;
use super::whole::{guarded, read_to_end};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::origin::Origin;
use crate::table::store::{grow, require_memory};

/// The columns that are decoded side by side. Each holds a page or two in memory, and together they
/// fill whole cache lines of the table.
const ABREAST: usize = 16;
/// About how many cells of those columns are decoded at a time, which then stay in the cache.
const BLOCK: usize = 1 << 16;
/// About the bytes that their pages take, at the usual megabyte for each.
const PAGES: u64 = (ABREAST as u64) << 20;

struct Parquet {
    file: Box<dyn FileReader>,
    leaves: Vec<Leaf>,
    /// The groups that have been started.
    groups: usize,
    /// The rows that are left in the last of those.
    left: usize,
    done: usize,
    rows: usize,
    /// Whether all the remaining rows are wanted, so that a batch can be a whole group.
    takes_all: bool,
    slots: Vec<Option<usize>>,
}

impl From<ParquetError> for Problem {
    fn from(error: ParquetError) -> Self {
        Self::damaged(error.to_string().trim_start_matches("Parquet error: "))
    }
}

pub(super) fn open(
    bytes: Bytes,
    file: Option<File>,
    options: &ReadOptions,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    origin.form = "Parquet".into();
    options.describe_typed(origin);
    let opened = guarded(|| {
        let file: Box<dyn FileReader> = match file {
            Some(file) => Box::new(SerializedFileReader::new(file)?),
            None => Box::new(SerializedFileReader::new(bytes::Bytes::from(read_to_end(bytes)?))?),
        };
        let rows = schema::count_rows(file.metadata())?;
        let leaves = schema::leaves(&*file, origin)?;
        let (mut lengths, slots) = (Vec::new(), Vec::new());
        for leaf in &leaves {
            lengths.extend(repeat_n(leaf.text_list_length(&*file)?, leaf.width()));
        }
        Ok((
            Parquet { file, leaves, groups: 0, left: 0, done: 0, rows, takes_all: false, slots },
            lengths,
        ))
    });
    let (parquet, lengths) = opened.map_err(|problem| origin.error(problem))?;
    lists::spread(Box::new(parquet), lengths, origin)
}

impl Parquet {
    fn batch(&mut self, table: &mut Table) -> Result<(), Problem> {
        while self.left == 0 {
            self.left = self.file.metadata().row_group(self.groups).num_rows() as usize;
            self.groups += 1;
        }
        let group = self.file.get_row_group(self.groups - 1)?;
        let (first, width) = (table.rows(), table.width());
        let most =
            if self.takes_all { usize::MAX } else { BATCH.div_ceil(width * size_of::<f64>()) };
        let (rows, mirrored) = (self.left.min(most), self.slots.iter().flatten().count());
        table.values.wide.advance(rows * width)?;
        grow(&mut table.spellings, rows * mirrored)?;
        table.spellings.resize(table.spellings.len() + rows * mirrored, String::new());
        table.origin.numbering.set(first, self.done as u64);
        (self.left, self.done) = (self.left - rows, self.done + rows);

        let mut target = Target { table, slots: &self.slots, mirrored, takes_all: self.takes_all };
        let mut block = Block::default();
        for leaves in self.leaves.chunks_mut(ABREAST) {
            let step = BLOCK.div_ceil(leaves.iter().map(Leaf::width).sum());
            for start in (first..first + rows).step_by(step) {
                for leaf in &mut *leaves {
                    leaf.read(
                        &*group,
                        start..(first + rows).min(start + step),
                        &mut block,
                        &mut target,
                    )?;
                }
            }
            if self.left == 0 {
                leaves.iter_mut().for_each(Leaf::close);
            }
        }
        Ok(())
    }
}

impl Format for Parquet {
    fn make_room(&mut self, _size: u64, table: &mut Table) -> Result<(), Problem> {
        if self.rows > MAX_ROWS {
            return Err(Problem::TooManyRows);
        }
        self.takes_all = true;
        // Each page is a new allocation. Once glibc has freed a block this large, it keeps their
        // memory for the next ones. Otherwise, getting it anew takes up to a quarter of the time.
        _ = require_memory(PAGES);
        table.values.wide.reserve((self.rows - self.done).saturating_mul(table.width()), true)
    }

    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        if self.done < self.rows {
            guarded(|| self.batch(table)).map_err(|problem| table.origin.error(problem))?;
        }
        Ok(self.done < self.rows)
    }

    fn mirror(&mut self, columns: Vec<usize>) {
        self.slots = slots(&columns);
    }

    fn rows(&self) -> Option<usize> {
        Some(self.rows)
    }

    fn done(&self) -> Option<f64> {
        Some(self.done as f64 / self.rows.max(1) as f64)
    }
}
