//! Why a file was refused, and where.

use std::{fmt, io};

use knn_index::MAX_ROWS;
use knn_model::Error as ModelError;

use crate::limits::{MAX_COLUMNS, MAX_LINE};

/// Why a file was refused, and where.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// The file, and the line and column if one is at fault.
    pub place: Box<Place>,
    /// What is wrong there.
    pub problem: Problem,
}

/// A file, or a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line or row.
    pub row: Option<Row>,
    /// The column, from 0.
    pub column: Option<usize>,
    /// The column's name in the header.
    pub name: Option<String>,
}

/// A row, as the tools that open its kind of file count it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// A line of text or a row of a sheet, from 1.
    Line(u64),
    /// A row of binary data, such as an array, from 0.
    Index(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        match (self.row, self.column) {
            (Some(Row::Index(row)), Some(column)) => {
                write!(out, ", row {row}, column {column} (counted from 0)")?;
            }
            (Some(Row::Index(row)), None) => write!(out, ", row {row} (counted from 0)")?,
            (Some(Row::Line(line)), _) => write!(out, ", line {line}")?,
            (None, _) => {}
        }
        if let Some(column) = self.column.filter(|_| !matches!(self.row, Some(Row::Index(_)))) {
            write!(out, ", column {}", column + 1)?;
        }
        self.name.iter().try_for_each(|name| write!(out, " ({})", quoted(name)))
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("there is no row {value}: the {rows} rows are numbered from 0")]
    NoSuchRow { value: f64, rows: usize },
    #[error("the mask has {found} value(s), but needs one for each of the {rows} rows")]
    MaskLength { found: usize, rows: usize },
    #[error("the mask holds True and False, but this cell is neither")]
    NotInMask,
    #[error("every cell of this column must hold {wanted}")]
    NotGiven { wanted: &'static str },
    #[error("a radius must be zero or more, not {0}")]
    NegativeRadius(f64),
    #[error("this is {format}, which is not read; save the table in it as CSV")]
    Foreign { format: &'static str },
    #[error("this is a saved index or model, where a table or an array is needed")]
    Saved,
    #[error("this is a binary file of a kind that is not read")]
    Binary,
    #[error("this is not UTF-8 text")]
    Encoding,
    #[error("a delimiter is one punctuation mark, or tab, or space")]
    Delimiter,
    #[error("a decimal mark is point or comma")]
    Decimal,
    #[error("a quote opens here and is never closed")]
    OpenQuote,
    #[error("a quote opens here, and the next is in the middle of a field on a later line")]
    StrayQuote,
    #[error("a stray quote here and another on a later line would swallow the rows between them")]
    SwallowedRows,
    #[error("the line is longer than the limit of {} MiB", MAX_LINE >> 20)]
    LongLine,
    #[error("there are more columns than the limit of {MAX_COLUMNS}")]
    TooManyColumns,
    #[error("there are more rows than the limit of {MAX_ROWS}")]
    TooManyRows,
    #[error("the table does not fit in memory")]
    OutOfMemory,
    #[error(
        "found {found} field(s) between {delimiter}, but the table has {expected}: {}",
        quoted(.line)
    )]
    Ragged { found: usize, expected: usize, delimiter: String, line: String },
    #[error(
        "the line has {found} value(s), but the header declares {expected} for each line: {}",
        quoted(.line)
    )]
    UnlikeHeader { found: usize, expected: usize, line: String },
    #[error("the last row starts with {}; remove it if it sums up other rows", quoted(.word))]
    Totals { word: String },
    #[error(
        "{} is not a number, but other fields of this line are, so it may be a header or a row",
        quoted(.word)
    )]
    UnclearHeader { word: String },
    #[error("a column has {found} cell(s), but its rows need {expected}")]
    CellCount { found: usize, expected: usize },
    #[error("the lists in {} have {found} number(s), but {expected} were expected", quoted(.list))]
    ListLength { list: String, found: usize, expected: usize },
    #[error("there are no rows")]
    NoRows,

    #[error("this is not a .npy file, or its header is damaged or longer than 64 KiB")]
    NpyHeader,
    #[error(
        "the array's type is {}; it must hold integers, booleans, or floats of up to 64 bits",
        quoted(.descr)
    )]
    NpyType { descr: String },
    #[error("the array's shape is {shape:?}; it must have one or two dimensions, and a column")]
    NpyShape { shape: Vec<usize> },
    #[error("the vector's length is given as {found}, which is not positive or not the first's")]
    VectorLength { found: i32 },
    #[error("its header gives the vectors no columns")]
    NoColumns,
    #[error("the file is cut short")]
    Truncated,
    #[error(
        "the file is cut short: its first line announces {expected} words, but it has {found}; if \
         that is intended, correct or remove that line"
    )]
    FewWords { found: usize, expected: usize },
    #[error("the file goes on after the end of its array")]
    TrailingBytes,
    #[error("the file is damaged: {why}")]
    Damaged { why: String },
    #[error("{what}, which is not read")]
    Unsupported { what: String },
    #[error("this line of the header is not understood: {}", quoted(.line))]
    HeaderLine { line: String },
    #[error("{} is not among the values that the header declares", quoted(.word))]
    Undeclared { word: String },
    #[error("{} is not index:value, with an index from 0 to {} and a finite number", quoted(.word), u32::MAX - 1)]
    Pair { word: String },
    #[error("a LIBSVM file goes only with another, and just one of these files is in that format")]
    UnlikeSparse,
    #[error("columns of text are the only features, so no others can be chosen")]
    BesideText,
    #[error("there is no sheet {}; the workbook has {sheets}", quoted(.name))]
    NoSuchSheet { name: String, sheets: String },
    #[error("the column holds neither numbers, text, dates nor equally long lists of numbers")]
    Unread,
    #[error("the column holds sparse vectors, such as Spark's, which are not read")]
    SparseVectors,
    #[error("the column holds equally long lists of numbers, but {} is not such a list", quoted(.word))]
    OtherList { word: String },

    #[error("there is no column {}; {}", quoted(.name), match .nearest {
        Some(nearest) => format!("did you mean {}?", quoted(nearest)),
        None => format!("the file has {columns}"),
    })]
    NoSuchColumn { name: String, nearest: Option<String>, columns: String },
    #[error("there is no column {} to keep{}", quoted(.name), match .nearest {
        Some(nearest) => format!("; did you mean {}?", quoted(nearest)),
        None => String::new(),
    })]
    NothingToKeep { name: String, nearest: Option<String> },
    #[error("neither {} nor {} is a column that the first file is searched by", quoted(.first), quoted(.second))]
    NothingToMatch { first: String, second: String },
    #[error("the columns to keep must be known before the first rows are read")]
    KeptTooLate,
    #[error("more than one column is named {}", quoted(.name))]
    AmbiguousColumn { name: String },
    #[error("one column cannot be both {first} and {second}")]
    TwoRoles { first: &'static str, second: &'static str },
    #[error("no column is left to be a feature{left_out}")]
    NoFeatures { left_out: String },
    #[error("more than one column holds long lists, such as embeddings: {columns}")]
    SeveralLists { columns: String },
    #[error("there is only one column, so with that as the label there is no feature")]
    OnlyLabel,
    #[error("found {found} column(s), but expected {expected}")]
    Width { found: usize, expected: String },
    #[error("{expected} features must be numbers, but there are {found}")]
    FewNumbers { found: usize, expected: usize },
    #[error("k = {k} needs more than {k} row(s), but there are {rows}")]
    FewOthers { k: usize, rows: usize },
    #[error("the column holds nested or binary data, which cannot be written as text; remove it")]
    Unwritable,
    #[error("no row has a label")]
    Unlabelled,
    #[error(
        "none of its labels occurs in {other}: it has {}, and {other} has {}",
        .ours, .theirs
    )]
    ForeignLabels { ours: String, theirs: String, other: String },
    #[error("no column or file was selected for the labels")]
    NoLabels,
    #[error("a file of labels must have one column, not {found}")]
    LabelColumns { found: usize },
    #[error("its rows are not those of {other}, or not in the same order")]
    LabelOrder { other: String },
    #[error("found {found} label(s) for the {expected} row(s) of {other}")]
    LabelCount { found: usize, expected: usize, other: String },

    #[error(
        "this is a folder, so name a file in it; shards are only searched, for a file of queries"
    )]
    Folder,
    #[error("the folder holds no files")]
    NoShards,
    #[error("only arrays and Parquet files can be shards, or be read in blocks")]
    NotAShard,
    #[error("this shard has {found}, but {first} has {expected}")]
    UnlikeShard { found: String, expected: String, first: String },
    #[error("it has {found} row(s), but needs one for each of the {queries} queries")]
    AnswerCount { found: usize, queries: usize },
    #[error("it has {found} column(s), but needs the k = {k} nearest rows of each query")]
    ShortAnswers { found: usize, k: usize },
    #[error("it has a line for each neighbour, but needs a row of k neighbours for each query")]
    AnswersInLines,
    #[error("{value} is neither the number of a row nor -1")]
    NotARow { value: f64 },

    #[error("the value is missing")]
    Missing,
    #[error("the value is missing, as it is at a point that a depth camera could not measure")]
    InvalidPoint,
    #[error("{} is not a number", quoted(.word))]
    NotANumber { word: String },
    #[error("the column holds numbers, but {} is not one", quoted(.word))]
    StrayWord { word: String },
    #[error(
        "the column holds numbers, but {} is not one (a column has one decimal mark and at most \
         one currency sign or %, and units are not read)",
        quoted(.word)
    )]
    UnreadAmount { word: String },
    #[error("the mark in {} may come before a fraction, or separate thousands", quoted(.word))]
    UnclearDecimal { word: String },
    #[error("this column has a different decimal mark here than further up")]
    ChangedDecimal,
    #[error("this column has {found}, but in the first file it had {expected}")]
    OtherUnit { found: String, expected: String },
    #[error("{} is not a date, or is not written like those above it", quoted(.word))]
    NotADate { word: String },
    #[error("{} may have its day or its month first; write the dates as in 2024-01-31", quoted(.word))]
    UnclearDate { word: String },
    #[error("more than one column holds dates: {columns}")]
    SeveralDates { columns: String },
    #[error("{} is not a number, as the label of a regression must be", quoted(.word))]
    NotATarget { word: String },
    #[error("{value:e} has too many digits to name a class or a category exactly")]
    InexactClass { value: f64 },
    #[error("{first} and {second} differ, but as coordinates both would be rounded to one float")]
    MergedIntegers { first: String, second: String },
    #[error("{} is stored as text, not as a number", quoted(.word))]
    StoredText { word: String },
    #[error("{value} is not a finite number")]
    NotFinite { value: f64 },
    #[error("hamming-bits takes packed bytes, and {value} is not one")]
    NotByte { value: f64 },
    #[error("{value:e} is too large (the limit is {limit:.3e}); scale the data down")]
    TooLarge { value: f64, limit: f64 },
    #[error("{value:e} is so far from the training values that, scaled, it overflows a distance")]
    OutOfScale { value: f64 },
    #[error("a row's weight must be zero or more, not {value}")]
    Weight { value: f64 },
    #[error("{value} is no latitude, which is from -90 to 90 and comes before the longitude")]
    Latitude { value: f64 },
    #[error("the covariance is singular: this column is constant, or follows from those before it")]
    Singular,
    #[error(transparent)]
    Refused(ModelError),
    #[error("this is not the CSV of a sweep, since it has no column \"{column}\"")]
    NotASweep { column: &'static str },
    #[error("a sweep has {expected} here, not {found:?}")]
    SweepCell { expected: &'static str, found: String },
}

impl Problem {
    pub(crate) fn damaged(why: impl fmt::Display) -> Self {
        // A library's message may quote any amount of the file.
        Self::Damaged { why: why.to_string().chars().take(200).collect() }
    }
}

/// A user's text for a message: in quotes, escaped, and short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
