//! What a model is fitted on.
//!
//! A [`Table`] holds the features, and its [`Schema`] says which columns are numbers and which are
//! categories. [`Targets`] hold what is to be predicted for each row: numbers, or codes that stand
//! for a [`Class`]. [`Labels`] give such codes to labels of your own type. [`Copies`] finds the
//! rows that are identical. A table may instead hold sparse rows, or texts that are compared by their
//! [`Tokens`].

mod class;
mod labels;
mod rows;
mod schema;
mod targets;
mod tokens;

pub use class::Class;
pub use knn_index::Copies;
pub use labels::Labels;
pub use rows::Table;
pub use schema::{Column, Notation, Schema, Source};
pub(crate) use targets::Heading;
#[cfg(feature = "serde")]
pub(crate) use targets::{Target, Values};
pub use targets::{Targets, Task, Value};
pub use tokens::Tokens;
