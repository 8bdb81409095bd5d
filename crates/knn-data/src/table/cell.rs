//! A cell is a number, a word or missing, and any of them is stored in one `f64`.
//!
//! So a table is read in one pass, before its columns' types are known, and its numbers
//! become points where they lie.

use std::str::FromStr;

use knn_model::table::Notation;

use super::digits::{Digits, MARKERS};
use crate::error::Problem;

/// A quiet NaN, whose bits survive copying. Those with a payload are words.
pub(crate) const MISSING: f64 = f64::from_bits(0x7ff8 << 48);

/// From this size on, different whole numbers may be rounded to the same `f64`.
pub(crate) const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// The bytes in a number of 15 digits, with its minus and its decimal mark.
const LONGEST_SHORT: usize = 17;

/// The mark before a number's fraction. It parses from `point` or `comma`, or from the mark itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decimal {
    /// As in `1,234.5`.
    #[default]
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl FromStr for Decimal {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Problem::Decimal),
        }
    }
}

impl Decimal {
    pub(crate) const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    /// The one that a column's notation names by its character.
    pub(crate) fn of(notation: Option<&Notation>) -> Option<Self> {
        notation?.decimal?.encode_utf8(&mut [0; 4]).parse().ok()
    }

    pub(crate) fn other(self) -> Self {
        if self == Self::Comma { Self::Point } else { Self::Comma }
    }

    pub(crate) fn mark(self) -> u8 {
        if self == Self::Comma { b',' } else { b'.' }
    }

    /// Reads a plain number, which has no thousands separator or currency sign.
    #[inline]
    pub(crate) fn parse(self, field: &str) -> Option<f64> {
        let number = match self {
            _ if !matches!(field.as_bytes(), [b'+'..=b'9', ..]) => None,
            Self::Point => field.parse().ok(),
            Self::Comma => with_comma(field),
        };
        number.filter(|number: &f64| number.is_finite())
    }
}

/// Finds the number at the start of `text`: a minus, digits, a decimal `mark` and more digits. Returns
/// its length in bytes and, if it has at most 15 digits, its value and how it is written.
///
/// With at most 15 digits, both they and the power of ten are exact as floats, so one division
/// rounds as `parse` does (Clinger's fast path). It reads a field while finding its end.
#[inline(always)]
pub(crate) fn short_number(text: &[u8], mark: u8) -> (usize, Option<(f64, Digits)>) {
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
        let (size, written) = if places > 0 {
            (digits as f64 / POWERS[places], Digits::new(whole - start, places))
        } else if (whole > start + 1) & (text[start] == b'0') {
            (digits as f64, Digits::new(whole - start, 0))
        } else {
            (digits as f64, Digits::NONE)
        };
        (f64::from_bits(size.to_bits() | (start as u64) << 63), written)
    });
    (end, value)
}

/// How a field is written, given the cell that it was read as.
#[inline]
pub(crate) fn digits_of(field: &str, cell: Cell<'_>, decimal: Decimal) -> Digits {
    match cell {
        Cell::Number(_) => {
            let (bytes, mark) = (field.as_bytes(), decimal.mark());
            match (bytes.len() <= LONGEST_SHORT).then(|| short_number(bytes, mark)) {
                Some((length, Some((_, digits)))) if length == bytes.len() => digits,
                _ if field.bytes().any(|byte| byte == mark) => Digits::UNCOUNTED_FRACTION,
                _ => Digits::NONE,
            }
        }
        Cell::Missing => Digits::of_marker(field),
        Cell::Word(_) => Digits::NONE,
    }
}

/// Reads a field whose decimal mark is a point, and tells how it is written.
#[inline]
pub(crate) fn read_field(field: &str) -> (Cell<'_>, Digits) {
    if field.len() <= LONGEST_SHORT
        && let (length, Some((value, digits))) = short_number(field.as_bytes(), b'.')
        && length == field.len()
    {
        return (Cell::Number(value), digits);
    }
    let cell = Cell::parse(field, Decimal::Point);
    (cell, digits_of(field, cell, Decimal::Point))
}

/// Whether a field is a whole number that a float might round, as it does an identifier of 19 digits.
/// Such a cell is kept as a word until its column is known to hold measurements.
#[inline]
pub(crate) fn is_long_integer(field: &str) -> bool {
    let digits = field.strip_prefix(['-', '+']).unwrap_or(field);
    digits.len() > 15
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && digits.parse().is_ok_and(|size: f64| size >= INEXACT)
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
            Some(number) if number.abs() < INEXACT || !is_long_integer(field) => {
                Self::Number(number)
            }
            _ => Self::text(field),
        }
    }

    /// A cell that is no number, however it is spelt.
    #[inline]
    pub fn text(field: &'a str) -> Self {
        if field.is_empty() || MARKERS.contains(&field) { Self::Missing } else { Self::Word(field) }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::Word(_))
    }
}

/// A key that is the same for equal cells of one table.
#[inline]
pub(crate) fn key(packed: f64) -> u64 {
    if packed == 0.0 { 0 } else { packed.to_bits() }
}
