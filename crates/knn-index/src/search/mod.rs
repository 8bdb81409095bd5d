//! Searching, as a user sees it.
//!
//! A `Search` (in `request`) says what to look for, and the methods of `Index` answer it with
//! `Neighbors`. They hand the work to the index's `engine`. `batch` shares many queries among threads,
//! and `progress` lets another thread watch or cancel that. `count`, `stream` and `pairs` are built on
//! batches. A `RowSet` names the rows that a search may choose from.

pub(crate) mod batch;
pub(crate) mod count;
pub(crate) mod engine;
mod index;
mod neighbors;
pub mod pairs;
mod progress;
mod request;
mod row_set;
pub mod stream;

pub use index::Index;
pub use neighbors::{Neighbor, NeighborList, Neighbors};
pub use progress::Progress;
pub use request::Search;
pub use row_set::RowSet;
