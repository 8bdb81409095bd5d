//! Turns a file into a [`Table`](crate::Table) of cells, without deciding what its columns mean.
//!
//! - `input` opens the bytes, undoes gzip and tells which format they are in.
//! - Each format has a file or a folder of its own: `text` for delimited text, ARFF, LIBSVM, Orange's
//!   tables and word vectors, `array` for `.npy`, `vecs` and `bin` files, `cloud` for PLY and PCD,
//!   `parquet` and `workbook`. The last two are features of this crate, and share `whole`.
//! - `frame` takes columns that are already in memory, as if they were a file.
//! - `lists` spreads a column of text such as `[0.1, 0.2]` over a column for each number.
//! - `format` is the trait that they implement. It adds a batch of rows to a table.
//! - `reader` drives any format, either to the end of the file or one batch at a time.
//! - `folder` lists the shards in a folder.
//! - `options` holds what a user can say about a file that its content leaves unclear.
//!
//! A new format needs a variant of `input::Kind`, an implementation of `Format`, and an arm in
//! `Reader::start`. The rules in [`columns`](crate::columns) then apply to it unchanged.

pub(crate) mod array;
mod cloud;
pub(crate) mod folder;
mod format;
mod frame;
mod input;
mod lists;
pub(crate) mod options;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod reader;
mod text;
#[cfg(any(feature = "parquet", feature = "workbooks"))]
mod whole;
#[cfg(feature = "workbooks")]
mod workbook;

pub use encoding_rs::Encoding;

pub use self::folder::shards;
pub use self::frame::{Declaration, Frame, Value};
pub use self::options::{Delimiter, Header};
pub use crate::error::{Place, Row};
pub use crate::limits::{MAX_COLUMNS, MAX_LINE};
pub use crate::table::cell::Decimal;
