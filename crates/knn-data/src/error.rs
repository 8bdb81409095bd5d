use std::io;

use crate::{ModelError, Place};

/// Why a file was refused, and where.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// The file, and the line and column if one is at fault.
    pub place: Box<Place>,
    /// What is wrong there.
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not UTF-8 text; unpack an archive or a workbook, and save text as UTF-8")]
    Encoding,
    #[error("a quote opens here and is never closed")]
    OpenQuote,
    #[error(
        "found {found} field(s), but line {first_line} has {expected}; \
         a table has one kind of separator, and no title above it or notes below it"
    )]
    Ragged { found: usize, expected: usize, first_line: u64 },
    #[error(
        "{} is not a number, but other fields of this line are, so it may be a header or a row",
        quoted(.word)
    )]
    UnclearHeader { word: String },
    #[error("there are no rows")]
    NoRows,

    #[error("this is not a .npy file, or its header is damaged")]
    NpyHeader,
    #[error(
        "the array's type is {}; it must hold integers, booleans, float32 or float64",
        quoted(.descr)
    )]
    NpyType { descr: String },
    #[error("the array's shape is {shape:?}; it must have one or two dimensions, and a column")]
    NpyShape { shape: Vec<usize> },
    #[error("the vector's length is given as {found}, which is not positive or not the first's")]
    VectorLength { found: i32 },
    #[error("the file is cut short")]
    Truncated,
    #[error("the file goes on after the end of its array")]
    TrailingBytes,

    #[error("there is no column {}; the columns are {columns}", quoted(.name))]
    NoSuchColumn { name: String, columns: String },
    #[error("more than one column is named {}", quoted(.name))]
    AmbiguousColumn { name: String },
    #[error("the label cannot also be a feature")]
    LabelAsFeature,
    #[error("no column is left to be a feature")]
    NoFeatures,
    #[error("found {found} column(s), but {other} has {expected}")]
    Width { found: usize, expected: usize, other: String },
    #[error("no column or file was selected for the labels")]
    NoLabels,
    #[error("a file of labels must have one column, not {found}")]
    LabelColumns { found: usize },
    #[error("found {found} label(s) for the {expected} row(s) of {other}")]
    LabelCount { found: usize, expected: usize, other: String },

    #[error("the value is missing")]
    Missing,
    #[error("{} is not a number{}", quoted(.word), spelling_advice(.word))]
    NotANumber { word: String },
    #[error("{} is not a number, as the label of a regression must be", quoted(.word))]
    NotATarget { word: String },
    #[error("{value:e} has too many digits to name a class exactly")]
    InexactClass { value: f64 },
    #[error("{value} is not a finite number")]
    NotFinite { value: f64 },
    #[error("{value:e} is too large (the limit is {limit:.3e}); scale the data down")]
    TooLarge { value: f64, limit: f64 },
    #[error("{value:e} is so far from the training values that, scaled, it overflows a distance")]
    OutOfScale { value: f64 },
    #[error(transparent)]
    Refused(ModelError),
}

/// A user's text for a message: in quotes, escaped, and short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn spelling_advice(word: &str) -> &'static str {
    if word.split_whitespace().filter(|part| part.parse::<f64>().is_ok()).count() > 1 {
        " (commas, tabs or semicolons separate fields, and spaces do not)"
    } else if word.trim_start_matches('-').starts_with(char::is_numeric) {
        " (write it like 1234.5: with a decimal point, and no thousands separator or unit)"
    } else {
        ""
    }
}
