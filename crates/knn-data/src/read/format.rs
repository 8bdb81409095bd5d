//! What the reader needs from each file format.

use super::array::Array;
use crate::error::{Error, Problem};
use crate::table::Table;

/// About how many bytes make a batch. A larger batch lets an index order its queries better, but
/// takes more memory.
pub(super) const BATCH: usize = 2 << 20;

/// An open file whose width and header are known, and whose rows are still to be read.
pub(crate) trait Format: Send {
    /// Adds the next batch of rows to the table. Returns whether there may be more.
    fn append(&mut self, table: &mut Table) -> Result<bool, Error>;

    /// Prepares the table for all the remaining rows. `size` is the file's length in bytes, or 0 if
    /// that says nothing about its rows.
    fn make_room(&mut self, _size: u64, _table: &mut Table) -> Result<(), Problem> {
        Ok(())
    }

    /// From now on, keeps the text of these columns.
    fn mirror(&mut self, columns: Vec<usize>);

    /// From now on, takes a line of bare delimiters above a row for a row of missing cells.
    fn keep_empty_rows(&mut self) {}

    /// The fraction of the rows that have been read, if the bytes taken from the file do not show it.
    fn done(&self) -> Option<f64> {
        None
    }

    /// The number of rows, if a table of contents gives it.
    fn rows(&self) -> Option<usize> {
        None
    }

    /// The array that it is, if it is one.
    fn array(&mut self) -> Option<&mut Array> {
        None
    }

    /// Whether `append` takes the next batch's bytes from the file while it parses the present one.
    fn reads_ahead(&self) -> bool {
        false
    }
}

/// For each column up to the last that is `mirrored`, its position among those, if it is one of them.
pub(super) fn slots(mirrored: &[usize]) -> Vec<Option<usize>> {
    let mut slots = vec![None; mirrored.iter().max().map_or(0, |last| last + 1)];
    mirrored.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));
    slots
}
