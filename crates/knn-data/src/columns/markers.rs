//! Decides whether `NA` and the other markers of a missing cell are words after all.
//!
//! The reader takes each of them for a missing cell, and remembers how it was spelt. But `NA` may be
//! North America or Namibia.

use super::times::holds_dates;
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::digits::Digits;

/// A bare `NA` can be a code only if at least one row in this many has it.
const RAREST: usize = 20;
/// Beside these answers, `NA` stands for "not available" or "not applicable".
const ANSWERS: [&str; 4] = ["YES", "NO", "TRUE", "FALSE"];

/// Turns the markers that are words in these columns of a first file back into words. Where that
/// was a guess, returns a note that says how it came out.
pub(super) fn settle(table: &mut Table, columns: &[usize]) -> Vec<String> {
    let is_text = |table: &Table, column: usize| {
        let tally = table.tallies()[column];
        tally.missing > 0 && tally.words > table.number_count(column) && !holds_dates(table, column)
    };
    let texts = Vec::from_iter(columns.iter().copied().filter(|&column| is_text(table, column)));
    if table.origin.is_typed {
        texts.into_iter().for_each(|column| restore(table, column, |_| true));
        return Vec::new();
    }
    let bare = Digits::of_marker("NA");
    let mut codes = Vec::new();
    for column in texts {
        if holds_codes(table, column) && count(table, column, bare) > 0 {
            codes.push(column);
        }
        if count(table, column, Digits::QUOTED) > 0 {
            restore(table, column, |written| written == Digits::QUOTED);
        }
    }
    let marks_missing = !codes.is_empty()
        && (0..table.width())
            .any(|column| !codes.contains(&column) && count(table, column, bare) > 0);
    let (words, missing): (Vec<_>, Vec<_>) = codes.into_iter().partition(|&column| {
        let is_frequent = count(table, column, bare) >= table.rows().div_ceil(RAREST).max(2);
        let has_quotes = (0..table.rows()).any(|row| table.digits(row, column) == Digits::QUOTED);
        is_frequent && !has_quotes && !marks_missing
    });
    words.iter().for_each(|&column| restore(table, column, |written| written == bare));
    let note = |columns: Vec<usize>, reading: &str, otherwise: &str| {
        let list = table.origin.list(&columns);
        (!columns.is_empty())
            .then(|| format!("read as {reading}: NA in {list} (if it is not, give {otherwise})"))
    };
    let notes =
        [note(words, "a value", "--missing NA"), note(missing, "missing", "--only-empty-missing")];
    notes.into_iter().flatten().collect()
}

/// Whether a column has only short codes in capitals, such as `EU` and `APAC`.
fn holds_codes(table: &Table, column: usize) -> bool {
    let is_code = |word: &str| {
        (2..=5).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_uppercase())
            && !ANSWERS.contains(&word)
    };
    table.number_count(column) == 0 && table.word_levels(column).all(|(word, _)| is_code(word))
}

/// Turns the markers that were `known` as words in a first file into words in a second one.
pub(super) fn follow(table: &mut Table, column: usize, known: impl Fn(&str) -> bool) {
    if table.tallies()[column].missing == 0 {
        return;
    }
    // A file that quotes the word has no need to write it bare, except for a missing cell.
    let bare = (count(table, column, Digits::QUOTED) > 0).then(|| Digits::of_marker("NA"));
    restore(table, column, |written| Some(written) != bare && written.marker().is_some_and(&known));
}

/// How many of a column's missing cells were written so.
fn count(table: &Table, column: usize, written: Digits) -> usize {
    let is_so = |&row: &usize| {
        table.digits(row, column) == written && table.cell(row, column) == Cell::Missing
    };
    let rows = if table.tallies()[column].missing > 0 { table.rows() } else { 0 };
    (0..rows).filter(is_so).count()
}

/// Makes words of the markers in a column that `is_word` accepts by how they were written.
pub(super) fn restore(table: &mut Table, column: usize, is_word: impl Fn(Digits) -> bool) {
    table.rewrite(column, |cell, digits, words| {
        if let Some(marker) =
            digits.marker().filter(|_| words.is_missing(*cell) && is_word(*digits))
        {
            *cell = words.pack(Cell::Word(marker));
        }
    });
}
