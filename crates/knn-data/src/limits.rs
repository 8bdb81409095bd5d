//! The largest input that is read.

/// The most columns in a table or an array.
pub const MAX_COLUMNS: usize = 1_000_000;
/// The most bytes in a line of text, with any line breaks inside its quotes.
pub const MAX_LINE: usize = 32 << 20;
