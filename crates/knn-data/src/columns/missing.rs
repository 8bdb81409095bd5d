//! Values that stand for a missing cell: those that the user names, and well-known codes.

use std::ops::Range;

use rayon::prelude::*;

use crate::table::Table;
use crate::table::cell::{Decimal, MISSING};
use crate::table::declared::Kind;
use crate::table::digits::Digits;
use crate::table::statistics::FEW;
use crate::table::words::composed;

/// Instruments and surveys write these where they have no value.
const CODES: [f64; 2] = [-9999.0, HIGHEST_CODE];
pub(super) const HIGHEST_CODE: f64 = -999.0;
/// Any other far value is pointed out if it occurs at least this often.
const FEWEST_REPEATS: usize = 3;
/// The rows that are searched for far values at a time, which stay in the cache meanwhile.
const BLOCK: usize = 256;

/// The values in lists that have commas between them.
pub(super) fn split(lists: &[String]) -> Vec<String> {
    let values = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
    values.filter(|value| !value.is_empty()).map(|value| composed(value).into()).collect()
}

/// Empties the cells of a column that hold one of `values`, and returns how many there were.
/// Numbers go by their value.
pub(super) fn blank(table: &mut Table, column: usize, values: &[String]) -> usize {
    if values.is_empty() {
        return 0;
    }
    let (before, is_f32) = (table.tallies()[column], table.holds_f32(column));
    let rounded = |number: f64| if is_f32 { f64::from(number as f32) } else { number };
    let numbers = values.iter().filter_map(|value| Decimal::Point.parse(value)).map(rounded);
    let numbers: Vec<_> = numbers.filter(|n| (before.low..=before.high).contains(n)).collect();
    let has_words = before.words > 0 && values.iter().any(|value| table.words.contains(value));
    if has_words || !numbers.is_empty() {
        table.rewrite(column, |cell, digits, words| {
            let is_listed = |word| values.iter().any(|value| value == word);
            if numbers.contains(cell) || words.word(*cell).is_some_and(is_listed) {
                (*cell, *digits) = (MISSING, Digits::NONE);
            }
        });
    }
    table.tallies()[column].missing - before.missing
}

/// Whether a column may use a well-known code. In an array or a point cloud any number is a coordinate,
/// and a file that stores or declares its numbers, as Parquet and ARFF do, has its own way to say
/// that one is missing.
pub(super) fn may_have_codes(table: &Table, column: usize) -> bool {
    !table.holds_points()
        && !table.origin.is_typed
        && table.origin.declared(column).kind != Some(Kind::Number)
}

/// Returns those of -999 and -9999 that lie far outside the column's range, and so can only mean
/// "missing", whether or not the column has them. A code is far if its distance from the numbers exceeds
/// their own range, or if there are many numbers and none is negative.
pub(super) fn far_codes(table: &Table, column: usize) -> Vec<String> {
    let tally = table.tallies()[column];
    let (mut low, mut count) = (tally.low, table.number_count(column));
    if CODES.contains(&low) {
        let others = table.column(column).filter(|cell| !cell.is_nan() && !CODES.contains(cell));
        (low, count) = others.fold((f64::INFINITY, 0), |(low, n), cell| (cell.min(low), n + 1));
    }
    let is_far =
        |code: &&f64| count > 1 && low - **code > tally.high - low || count > FEW && low >= 0.0;
    // A wide table keeps these for each of its columns, so the list has no spare room.
    let mut codes = Vec::with_capacity(CODES.iter().filter(is_far).count());
    let spell = |&code: &f64| itoa::Buffer::new().format(code as i32).to_owned();
    codes.extend(CODES.iter().filter(is_far).map(spell));
    codes
}

/// A column's lowest or highest value, while it may yet be far from all the others.
struct Extreme {
    column: usize,
    value: f64,
    /// Half the column's range. Any other value this near makes the distance smaller than the others'
    /// own range.
    half_range: f64,
    repeats: usize,
    /// The first few different values among the others.
    others: Vec<f64>,
}

impl Extreme {
    /// Looks at some rows, and returns whether the value may still be far.
    fn survives(&mut self, table: &Table, rows: Range<usize>) -> bool {
        for cell in table.column_part(self.column, rows) {
            if cell == self.value {
                self.repeats += 1;
            } else if (cell - self.value).abs() <= self.half_range {
                return false;
            } else if self.others.len() <= FEW && !cell.is_nan() && !self.others.contains(&cell) {
                self.others.push(cell);
            }
        }
        true
    }
}

/// Warns of each value that is repeated far from the rest of its column, as a code for missing is.
/// Columns with few values are passed over, since any of theirs may be far from the others, and so
/// are zeros that make up most of a column.
pub(super) fn far_values(table: &Table, columns: &[usize]) -> Vec<String> {
    let (tallies, rows) = (table.tallies(), table.rows());
    let search = |columns: &[usize]| {
        let ends = |&column: &usize| {
            let tally = tallies[column];
            let half_range = (tally.high - tally.low) / 2.0;
            let extreme =
                |value| Extreme { column, value, half_range, repeats: 0, others: Vec::new() };
            [tally.low, tally.high].map(extreme)
        };
        let mut suspects: Vec<_> = columns.iter().flat_map(ends).collect();
        // A range of one is most often that of yes and no, which would be searched to the end.
        suspects.retain(|end| end.half_range > 0.5);
        for start in (0..rows).step_by(BLOCK) {
            suspects.retain_mut(|end| end.survives(table, start..rows.min(start + BLOCK)));
        }
        suspects
    };
    let mut far: Vec<_> = columns.par_chunks(8).flat_map_iter(search).collect();
    far.retain(|end| {
        let is_sparse = end.value == 0.0 && 2 * end.repeats > rows;
        (end.repeats >= FEWEST_REPEATS || CODES.contains(&end.value))
            && end.others.len() > FEW
            && !is_sparse
    });
    far.sort_by(|a, b| a.value.total_cmp(&b.value));
    let warn = |ends: &[Extreme]| {
        let (file, value) = (&table.origin.file, ends[0].value);
        let columns = table.origin.list(&Vec::from_iter(ends.iter().map(|end| end.column)));
        let count: usize = ends.iter().map(|end| end.repeats).sum();
        let remedy = match table.origin.is_frame {
            true => "replace it with a null".into(),
            false => format!("give --missing {value}"),
        };
        format!(
            "{file}: {value} occurs {count} times, far from the other values, in {columns}; if it \
             means that a value is missing, {remedy}"
        )
    };
    far.chunk_by(|a, b| a.value == b.value).map(warn).collect()
}
