#![doc = include_str!("../README.md")]

pub mod columns;
mod error;
mod limits;
mod output;
pub mod read;
mod table;

pub use columns::dataset::Dataset;
pub use columns::places::Places;
pub use columns::queries::Queries;
pub use columns::selection::{LabelSource, Selection};
pub use error::{Error, Problem};
pub use knn_model::{
    Class, Error as ModelError, Float, Index, IndexError, Model, Neighborhood, Points, Schema,
    Targets, Task,
};
pub use output::{Extras, WriteError, write_neighbors, write_predictions, write_tested};
pub use read::options::ReadOptions;
pub use read::reader::Reader;
pub use table::Table;
