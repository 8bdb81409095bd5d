//! A cell is a number, a word or missing, and any of them is stored in one `f64`.
//!
//! So a table is read in one pass, before its columns' types are known, at 8 bytes a cell, and its
//! numbers become points where they lie.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

const MISSING_WORDS: &[&str] = &["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "?"];

/// A quiet NaN, whose bits survive copying. A payload of n is word n - 1, and none is "missing".
const NAN: u64 = 0x7ff8 << 48;
pub(crate) const MISSING: f64 = f64::from_bits(NAN);

/// What stands before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn mark(self) -> u8 {
        if self == Self::Comma { b',' } else { b'.' }
    }

    #[inline]
    pub fn parse(self, field: &str) -> Option<f64> {
        let number = match self {
            Self::Point => field.parse().ok(),
            Self::Comma => with_comma(field),
        };
        number.filter(|number: &f64| number.is_finite())
    }
}

/// How many bytes at the start of `text` are a minus, digits, a decimal `mark` and more digits, and
/// their value if it is quick to find.
///
/// With at most 15 digits, both they and the power of ten are exact as floats, so one division
/// rounds as `parse` does (Clinger's fast path). It reads a field while finding its end.
#[inline(always)]
pub(crate) fn short_number(text: &[u8], mark: u8) -> (usize, Option<f64>) {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let mut digits = 0_i64;
    let mut run = |mut at: usize| {
        while let Some(&digit @ b'0'..=b'9') = text.get(at) {
            digits = digits.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            at += 1;
        }
        at
    };
    let start = usize::from(text.first() == Some(&b'-'));
    let whole = run(start);
    let (end, places) = match text[whole..] {
        [next, b'0'..=b'9', ..] if next == mark => {
            let end = run(whole + 1);
            (end, end - whole - 1)
        }
        _ => (whole, 0),
    };
    let value = (1..POWERS.len()).contains(&(whole - start + places)).then(|| {
        let size = if places == 0 { digits as f64 } else { digits as f64 / POWERS[places] };
        f64::from_bits(size.to_bits() | (start as u64) << 63)
    });
    (end, value)
}

fn with_comma(field: &str) -> Option<f64> {
    let mut buffer = [0; 64];
    let spelling = buffer.get_mut(..field.len()).filter(|_| !field.ends_with(','))?;
    for (new, old) in spelling.iter_mut().zip(field.bytes()) {
        *new = match old {
            b'.' => return None,
            b',' => b'.',
            other => other,
        };
    }
    str::from_utf8(spelling).ok()?.parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Number(f64),
    Word(&'a str),
    Missing,
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn parse(field: &'a str, decimal: Decimal) -> Self {
        match decimal.parse(field) {
            Some(number) => Self::Number(number),
            None if MISSING_WORDS.contains(&field) => Self::Missing,
            None => Self::Word(field),
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::Word(_))
    }
}

/// Each different word of a table, once. An array has none, so each NaN in it is a missing cell.
#[derive(Debug, Default)]
pub(crate) struct Words {
    list: Vec<Arc<str>>,
    packed: FxHashMap<Arc<str>, f64>,
}

impl Words {
    #[inline]
    pub fn pack(&mut self, cell: Cell<'_>) -> f64 {
        match cell {
            Cell::Number(number) => number,
            Cell::Missing => MISSING,
            Cell::Word(word) => {
                let word = &*composed(word);
                self.packed.get(word).copied().unwrap_or_else(|| self.add(word.into()))
            }
        }
    }

    fn add(&mut self, word: Arc<str>) -> f64 {
        *self.packed.entry(word).or_insert_with_key(|word| {
            self.list.push(word.clone());
            f64::from_bits(NAN + self.list.len() as u64)
        })
    }

    /// Takes in another table's words, and repacks its cells to match.
    pub fn adopt(&mut self, other: Self, cells: &mut [f64]) {
        let repacked: Vec<_> = other.list.into_iter().map(|word| self.add(word)).collect();
        if !repacked.is_empty() {
            for cell in cells {
                *cell = place(*cell).and_then(|at| repacked.get(at)).map_or(*cell, |&new| new);
            }
        }
    }

    #[inline]
    pub fn word(&self, packed: f64) -> Option<&Arc<str>> {
        self.list.get(place(packed)?)
    }

    #[inline]
    pub fn unpack(&self, packed: f64) -> Cell<'_> {
        if !packed.is_nan() {
            return Cell::Number(packed);
        }
        self.word(packed).map_or(Cell::Missing, |word| Cell::Word(word))
    }
}

/// For anything but a word, this is past the end of any list.
#[inline]
fn place(packed: f64) -> Option<usize> {
    usize::try_from(packed.to_bits().checked_sub(NAN + 1)?).ok()
}

/// A key that is the same for equal cells of one table.
#[inline]
pub(crate) fn key(packed: f64) -> u64 {
    if packed == 0.0 { 0 } else { packed.to_bits() }
}

/// One spelling for text that looks the same: with composed accents, and ordinary spaces.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfc().map(|letter| if letter == '\u{a0}' { ' ' } else { letter }).collect()
}
