#![doc = include_str!("../README.md")]

mod account;
mod array;
mod cell;
mod census;
mod dataset;
mod error;
mod features;
mod input;
mod labels;
mod names;
mod origin;
mod output;
mod places;
mod queries;
mod reader;
mod selection;
mod spelling;
mod store;
mod table;
mod text;
mod typing;
mod words;

pub use account::{Account, ColumnAccount};
pub use dataset::Dataset;
pub use encoding_rs::Encoding;
pub use error::{Error, Problem};
pub use knn_model::{
    Class, Error as ModelError, Float, Index, IndexError, Model, Neighborhood, Points, Schema,
    Targets, Task,
};
pub use names::nearest_name;
pub use origin::{Place, Row};
pub use output::{Extras, WriteError, write_neighbors, write_predictions, write_tested};
pub use places::Places;
pub use queries::Queries;
pub use reader::{MAX_COLUMNS, MAX_LINE, ReadOptions, Reader};
pub use selection::{LabelSource, Selection};
pub use table::Table;
pub use text::{Delimiter, Header};
pub use typing::Role;
