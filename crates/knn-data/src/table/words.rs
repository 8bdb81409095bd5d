//! The words of a table, each stored once.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::cell::{Cell, INEXACT, MISSING};
use super::store::grow;
use crate::error::Problem;

/// Word n is packed as the NaN with these bits plus n.
const FIRST: u64 = MISSING.to_bits() + 1;

/// A table's different words. An array of floats has none, so each NaN in it is a missing cell.
#[derive(Debug, Default)]
pub(crate) struct Words {
    /// All of them, end to end: a column of names costs no allocation for each.
    text: String,
    ends: Vec<usize>,
    /// Each word's position, under its hash or else under the first free number after that.
    positions: FxHashMap<u64, usize>,
}

impl Words {
    #[inline]
    pub fn pack(&mut self, cell: Cell<'_>) -> f64 {
        match cell {
            Cell::Number(number) => number,
            Cell::Missing => MISSING,
            Cell::Word(word) => self.find(word).unwrap_or_else(|_| self.add(&composed(word))),
        }
    }

    /// Packs a cell, if there is memory for it.
    #[inline]
    pub fn try_pack(&mut self, cell: Cell<'_>) -> Result<f64, Problem> {
        if let Cell::Word(word) = cell {
            self.reserve(1, word.len())?;
        }
        Ok(self.pack(cell))
    }

    /// Packs a stored integer: as a number if a float holds it exactly, and otherwise as its digits.
    #[inline]
    pub fn pack_integer(&mut self, integer: i128) -> Result<f64, Problem> {
        if integer.unsigned_abs() < INEXACT as u128 {
            return Ok(integer as i64 as f64);
        }
        self.try_pack(Cell::Word(itoa::Buffer::new().format(integer)))
    }

    pub fn contains(&self, word: &str) -> bool {
        self.find(word).is_ok()
    }

    /// Every word, in the order that they first appeared.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|position| self.get(position))
    }

    #[inline]
    fn reserve(&mut self, words: usize, bytes: usize) -> Result<(), Problem> {
        grow(&mut self.ends, words)?;
        let room = self.positions.try_reserve(words);
        room.and(self.text.try_reserve(bytes)).map_err(|_| Problem::OutOfMemory)
    }

    /// The word as it is packed, or else the key that it would get.
    #[inline]
    fn find(&self, word: &str) -> Result<f64, u64> {
        let mut key = FxBuildHasher.hash_one(word.as_bytes());
        loop {
            let position = *self.positions.get(&key).ok_or(key)?;
            if self.get(position) == Some(word) {
                return Ok(f64::from_bits(FIRST + position as u64));
            }
            key = key.wrapping_add(1);
        }
    }

    fn add(&mut self, word: &str) -> f64 {
        self.find(word).unwrap_or_else(|key| {
            let position = self.ends.len();
            self.positions.insert(key, position);
            self.text.push_str(word);
            self.ends.push(self.text.len());
            f64::from_bits(FIRST + position as u64)
        })
    }

    /// Takes in another table's words, and repacks its cells to match.
    pub fn adopt(&mut self, other: &Self, cells: &mut [f64]) -> Result<(), Problem> {
        if other.ends.is_empty() {
            return Ok(());
        }
        self.reserve(other.ends.len(), other.text.len())?;
        let repacked: Vec<_> = other.iter().map(|word| self.add(word)).collect();
        for cell in cells {
            if let Some(&new) = repacked.get(position(*cell)) {
                *cell = new;
            }
        }
        Ok(())
    }

    #[inline]
    fn get(&self, position: usize) -> Option<&str> {
        let end = *self.ends.get(position)?;
        self.text.get(position.checked_sub(1).map_or(0, |before| self.ends[before])..end)
    }

    #[inline]
    pub fn word(&self, packed: f64) -> Option<&str> {
        self.get(position(packed))
    }

    #[inline]
    pub fn is_missing(&self, packed: f64) -> bool {
        packed.is_nan() && position(packed) >= self.ends.len()
    }

    #[inline]
    pub fn unpack(&self, packed: f64) -> Cell<'_> {
        if !packed.is_nan() {
            return Cell::Number(packed);
        }
        self.word(packed).map_or(Cell::Missing, Cell::Word)
    }
}

/// A packed word's position among the words. For any other cell it is past the end of the list.
#[inline]
fn position(packed: f64) -> usize {
    usize::try_from(packed.to_bits().wrapping_sub(FIRST)).unwrap_or(usize::MAX)
}

/// One spelling for text that looks the same: with composed accents, and ordinary spaces.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) && !text.contains('\u{a0}') {
        return text.into();
    }
    text.nfc().map(|letter| if letter == '\u{a0}' { ' ' } else { letter }).collect()
}
