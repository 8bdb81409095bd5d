//! A cell is a number, a word or missing, and any of them is stored in one `f64`.
//!
//! So a table is read in one pass, before its columns' types are known, at 8 bytes a cell, and its
//! numbers become points where they lie.

/// A quiet NaN, whose bits survive copying. Those with a payload are words.
pub(crate) const MISSING: f64 = f64::from_bits(0x7ff8 << 48);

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
            _ if !matches!(field.as_bytes(), [b'+'..=b'9', ..]) => None,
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
        decimal.parse(field).map(Self::Number).unwrap_or_else(|| match field {
            "" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan" | "null" | "NULL" | "?" => {
                Self::Missing
            }
            word => Self::Word(word),
        })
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
