#![doc = include_str!("../README.md")]

mod array;
mod cell;
mod dataset;
mod error;
mod labels;
mod npy;
mod origin;
mod output;
mod records;
mod table;
mod text;

pub use dataset::{Dataset, LabelSource, Places, Selection};
pub use error::{Error, Problem};
pub use knn_model::Class;
pub use knn_model::{Error as ModelError, Float, Index, IndexError, Points};
pub use labels::{Labels, Task};
pub use origin::{Place, Row};
pub use output::{Wanted, WriteError, write_neighbors};
pub use table::Table;
pub use text::Header;
