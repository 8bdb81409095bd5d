//! Searching, as a user sees it.
//!
//! A `Search` (in `request`) says what to look for, and the methods of `Index` answer it with
//! `Neighbors`. They hand the work to the index's `engine`. `single` answers one query, and `nearest_first`
//! repeats it for ever more rows. `in_box` lists the rows in a box. `batch` shares many queries among threads,
//! and `progress` lets another thread watch or cancel that. `count`, `stream` and `pairs` are built on
//! batches. A `RowSet` names the rows that a search may choose from.

pub(crate) mod batch;
mod boxed;
pub(crate) mod common;
pub(crate) mod count;
pub(crate) mod engine;
pub(crate) mod in_box;
mod index;
mod nearest_first;
mod neighbors;
pub mod pairs;
mod progress;
mod request;
mod row_set;
pub(crate) mod single;
pub mod stream;

pub use index::Index;
pub use nearest_first::NearestFirst;
pub use neighbors::{Neighbor, NeighborList, Neighbors};
pub use progress::Progress;
pub use request::Search;
pub use row_set::RowSet;
