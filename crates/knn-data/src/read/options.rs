//! What can be said about a file before it is read.

use std::fmt;
use std::str::FromStr;

use encoding_rs::Encoding;
use knn_model::table::Schema;

use crate::error::Problem;
use crate::table::cell::Decimal;

/// What a file's own content may leave unclear. By default all is detected.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What separates the fields.
    pub delimiter: Option<Delimiter>,
    /// The mark before a number's fraction.
    pub decimal: Option<Decimal>,
    /// Whether a line names the columns.
    pub header: Header,
    /// Needed for anything but UTF-8, and UTF-16 with a byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// A workbook's sheet, by its name or its number from 1. By default it is the first that shows
    /// a table.
    pub sheet: Option<String>,
    /// Whether every line below the header is a row, even if it looks like a comment, a footer or
    /// a total.
    pub all_rows: bool,
    /// Whether `NA`, `?`, -999 and the like are values, so that only empty cells are missing.
    pub only_empty_missing: bool,
}

impl ReadOptions {
    /// Records that a file is a table whose cells have types. Its text is read as numbers only if
    /// the user gives a decimal mark.
    pub(super) fn describe_typed(&self, origin: &mut crate::table::origin::Origin) {
        origin.is_typed = true;
        origin.is_table = true;
        origin.has_words = true;
        origin.only_empty_missing = self.only_empty_missing;
        origin.marks.parsed = self.decimal.unwrap_or_default();
        origin.marks.is_given = self.decimal.is_some();
    }
}

/// What is known of a file beforehand.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    Anything,
    /// It holds labels, whose words may have spaces.
    Labels,
    /// It has these columns.
    Like(&'a Schema),
}

/// Whether a text file has a line that names its columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// It has if that line has words above columns of numbers, and no number of its own. If it has
    /// both, the file is refused with [`Problem::UnclearHeader`].
    #[default]
    Detect,
    /// It has.
    Present,
    /// Every line is a row.
    Absent,
}

/// What separates a line's fields. It parses from an ASCII character, or `tab` or `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(pub(super) u8);

impl Delimiter {
    /// A comma.
    pub const COMMA: Self = Self(b',');
    /// A semicolon.
    pub const SEMICOLON: Self = Self(b';');
    /// One tab.
    pub const TAB: Self = Self(b'\t');
    /// A vertical bar.
    pub const BAR: Self = Self(b'|');
    /// Any run of spaces and tabs.
    pub const SPACES: Self = Self(b' ');
}

impl FromStr for Delimiter {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.as_bytes() {
            b"tab" | b"\\t" | b"\t" => Ok(Self::TAB),
            b"space" | b" " => Ok(Self::SPACES),
            &[mark] if mark.is_ascii_punctuation() && mark != b'"' => Ok(Self(mark)),
            _ => Err(Problem::Delimiter),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::COMMA => out.write_str("commas"),
            Self::SEMICOLON => out.write_str("semicolons"),
            Self::TAB => out.write_str("tabs"),
            Self::SPACES => out.write_str("spaces"),
            Self(mark) => write!(out, "\"{}\"", char::from(mark)),
        }
    }
}
