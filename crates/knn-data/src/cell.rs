//! A cell is a number, a word or missing, and any of them is stored in one `f64`.
//!
//! So a table is read in one pass, before its columns' types are known, at 8 bytes a cell, and its
//! numbers become points where they lie.

use std::collections::HashMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

const MISSING: &[&str] = &["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?"];

/// A quiet NaN, whose bits survive copying. A payload of n is word n - 1, and none is "missing".
const NAN: u64 = 0x7ff8 << 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Number(f64),
    Word(&'a str),
    Missing,
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn parse(field: &'a str) -> Self {
        match field.parse::<f64>() {
            Ok(number) if number.is_finite() => Self::Number(number),
            _ if MISSING.contains(&field) => Self::Missing,
            _ => Self::Word(field),
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }
}

/// Packs cells, and keeps each different word once.
#[derive(Default)]
pub(crate) struct Packer {
    words: Vec<Arc<str>>,
    packed: HashMap<Box<str>, f64>,
}

impl Packer {
    #[inline]
    pub fn pack(&mut self, cell: Cell<'_>) -> f64 {
        match cell {
            Cell::Number(number) => number,
            Cell::Missing => f64::from_bits(NAN),
            Cell::Word(word) => self.packed.get(word).copied().unwrap_or_else(|| self.add(word)),
        }
    }

    fn add(&mut self, word: &str) -> f64 {
        self.words.push(composed(word).into());
        let packed = f64::from_bits(NAN + self.words.len() as u64);
        self.packed.insert(word.into(), packed);
        packed
    }

    pub fn finish(self) -> Words {
        Words(self.words.into())
    }
}

/// The words of a table. An array has none, so each NaN in it is a missing cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words(Arc<[Arc<str>]>);

impl Words {
    pub fn word(&self, packed: f64) -> Option<&Arc<str>> {
        self.0.get(usize::try_from(packed.to_bits().checked_sub(NAN + 1)?).ok()?)
    }

    pub fn unpack(&self, packed: f64) -> Cell<'_> {
        if !packed.is_nan() {
            return Cell::Number(packed);
        }
        self.word(packed).map_or(Cell::Missing, |word| Cell::Word(word))
    }
}

/// One spelling for text whose accents may be stored as characters of their own.
pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}
