#![doc = include_str!("../README.md")]

pub mod columns;
mod error;
pub mod impute;
mod limits;
pub mod lookup;
pub mod read;
mod sweep;
mod table;
pub mod write;

pub use columns::dataset::Dataset;
pub use columns::locator::Locator;
pub use columns::queries::Queries;
pub use columns::selection::{LabelSource, Selection};
pub use error::{Error, Problem};
#[doc(no_inline)]
pub use knn_model::{
    Class, Error as ModelError, Float, Index, IndexError, Model, Points, Search, Targets, Task,
    table::{Schema, Tokens},
};
pub use read::options::ReadOptions;
pub use read::reader::Reader;
pub use table::Table;
pub use write::{Extras, WriteError, write_neighbors, write_predictions, write_tested};
