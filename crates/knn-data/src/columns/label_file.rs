//! Reads labels that come in a file of their own.

use std::path::Path;

use knn_model::Task;
use knn_model::table::Notation;

use super::cleaning::{self, Cleaned, MissingValues, Usage};
use super::{identifiers, labels};
use crate::error::{Error, Problem};
use crate::read::options::{Expect, Header, ReadOptions};
use crate::read::reader::Reader;
use crate::table::Table;
use crate::table::cell::{Cell, key};

/// Reads a file with a label for each row of `data`, in its last column. It has only that column,
/// or else an index before it, as pandas writes a Series.
pub(super) fn read(path: &Path, options: ReadOptions, data: &Table) -> Result<Table, Error> {
    let options = ReadOptions { header: Header::Absent, delimiter: None, ..options };
    let mut table = Reader::open_as(path, options, Expect::Labels)?.read_all(&|_| {})?;
    let (width, other) = (table.width(), data.origin.file.clone());
    if width <= 2 && table.rows() == data.rows() + 1 && starts_with_header(&table) {
        let name = |column| match table.cell(0, column) {
            Cell::Word(name) => name.to_owned(),
            _ => String::new(),
        };
        table.origin.header = Some((0..width).map(name).collect());
        table.remove(&[0]);
        table.removed.clear();
    }
    if width > 2 || width == 2 && !starts_with_index(&table) {
        return Err(table.origin.error(Problem::LabelColumns { found: width }));
    }
    let (found, expected) = (table.rows(), data.rows());
    if found != expected {
        return Err(table.origin.error(Problem::LabelCount { found, expected, other }));
    }
    let [ours, theirs] =
        [&table, data].map(|table| table.origin.header.as_ref().map(|all| &all[0]));
    let shares_index = width == 2 && ours.is_some() && ours == theirs;
    if shares_index && (0..found).any(|row| table.cell(row, 0) != data.cell(row, 0)) {
        return Err(table.origin.error(Problem::LabelOrder { other }));
    }
    if table.origin.name(width - 1).is_none() {
        table.origin.header = Some(vec![table.origin.file.clone(); width].into());
    }
    Ok(table)
}

/// Cleans the labels of a first file. Returns how they are written, and what was done to them.
pub(super) fn clean(
    table: &mut Table,
    task: Option<Task>,
    missing: &MissingValues,
) -> Result<(Notation, Vec<String>), Error> {
    let column = table.width() - 1;
    let mut usage = vec![Usage::Unused; table.width()];
    usage[column] = labels::usage(table, column, task);
    let Cleaned { mut notations, mut notes, faults, .. } =
        cleaning::clean(table, &usage, missing, |_| None);
    notes.extend(table.skipped());
    faults.into_iter().next().map_or_else(|| Ok((notations.swap_remove(column), notes)), Err)
}

/// A column of words looks the same with a header as without, but for the count of its rows.
fn starts_with_header(table: &Table) -> bool {
    let is_unique = table.column(0).skip(1).all(|cell| key(cell) != key(table.packed(0, 0)));
    match table.cell(0, 0) {
        Cell::Word(_) => is_unique,
        Cell::Missing => table.width() == 2,
        Cell::Number(_) => false,
    }
}

fn starts_with_index(table: &Table) -> bool {
    identifiers::is_named(table, 0) || identifiers::counts_rows(table, 0)
}
