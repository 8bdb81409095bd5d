//! Keeps the spelling of classes, categories and groups that look like numbers.
//!
//! Within one file, `0117` and `117` are different codes, and so are `3.1` and `3.10`. Between two
//! files they may well be the same, since a spreadsheet drops such zeros when it saves.

use knn_model::Class;
use rustc_hash::FxHashMap;

use super::markers;
use crate::table::Table;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, INEXACT, is_long_integer, key};
use crate::table::digits::Digits;
use crate::table::formula::without_apostrophe;

/// If any number in a column of codes has telling zeros, turns all of them into words as they were
/// spelt. `6` and `6.0000` are still one, in the spelling that comes first. So it is in a sheet that
/// stores some codes as numbers and some as text.
pub(super) fn keep_spelling(table: &mut Table, column: usize) {
    let is_telling = |row| {
        let (digits, value) = (table.digits(row, column), || table.packed(row, column));
        digits != Digits::NONE && !value().is_nan() && digits.has_telling_zeros(value())
    };
    let is_mixed = table.origin.stores_text(column) && table.tallies()[column].words > 0;
    if table.number_count(column) == 0 || !(is_mixed || (0..table.rows()).any(is_telling)) {
        return;
    }
    let (mark, mut spelt) = (table.origin.marks.parsed.mark(), FxHashMap::default());
    table.rewrite(column, |cell, digits, words| {
        let value = *cell;
        if value.abs() < INEXACT {
            let zeros = digits.has_telling_zeros(value).then_some(*digits);
            let spell = || words.pack(Cell::Word(&digits.spell(value, mark)));
            *cell = *spelt.entry((key(value), zeros)).or_insert_with(spell);
        }
    });
}

/// What is left of a code when a spreadsheet has saved it again, and perhaps made `true` `TRUE`.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    Number(u64),
    Word(String),
}

impl Meaning {
    pub fn of(word: &str) -> Self {
        let word = without_apostrophe(word);
        match Amount::parse_either(word).filter(|_| !is_long_integer(word)) {
            Some(amount) => Self::Number(key(amount.value)),
            // The case of a single letter may be all that tells two codes apart.
            None if word.chars().nth(1).is_none() => Self::Word(word.to_owned()),
            None => Self::Word(word.to_lowercase()),
        }
    }

    /// Each code under the meaning of its spelling. A meaning that several codes have leads to none of them.
    pub fn index<'a, C>(
        codes: impl Iterator<Item = (&'a String, C)>,
    ) -> FxHashMap<Self, Option<C>> {
        let mut index = FxHashMap::default();
        for (spelling, code) in codes {
            index.entry(Self::of(spelling)).and_modify(|all| *all = None).or_insert(Some(code));
        }
        index
    }
}

/// Spells a second file's codes as the `known` ones of the first file. A cell is the code that is
/// spelt the same, or else the only one that has the same `Meaning`.
pub(super) fn match_spelling(table: &mut Table, column: usize, known: &[Class]) {
    let by_spelling: FxHashMap<_, _> = known.iter().map(|code| (code.to_string(), code)).collect();
    markers::follow(table, column, |marker| by_spelling.contains_key(marker));
    let is_known = |(word, _)| by_spelling.contains_key(word);
    if table.number_count(column) == 0 && table.word_levels(column).all(is_known) {
        return;
    }
    let by_meaning = Meaning::index(by_spelling.iter().map(|(spelling, &code)| (spelling, code)));
    let (mark, mut matched) = (table.origin.marks.parsed.mark(), FxHashMap::default());
    table.rewrite(column, |cell, digits, words| {
        let original = *cell;
        *cell = *matched.entry((key(original), *digits)).or_insert_with(|| {
            // The plain spelling drops any zeros that tell nothing.
            let (spelling, plain, meaning) = match words.unpack(original) {
                Cell::Word(word) => (word.to_owned(), None, Meaning::of(word)),
                Cell::Number(number) if number.abs() < INEXACT => {
                    let plain = (!digits.has_telling_zeros(number)).then(|| number.to_string());
                    (digits.spell(number, mark), plain, Meaning::Number(key(number)))
                }
                _ => return original,
            };
            let same = by_spelling.get(&spelling).or_else(|| by_spelling.get(plain.as_ref()?));
            match same.copied().or_else(|| *by_meaning.get(&meaning)?) {
                Some(Class::Number(number)) => *number,
                Some(Class::Word(word)) => words.pack(Cell::Word(word)),
                None if plain.is_some() => original,
                None => words.pack(Cell::Word(&spelling)),
            }
        });
    });
}
