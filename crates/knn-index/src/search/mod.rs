//! Searching, as a user sees it.
//!
//! A `Search` (in `request`) says what to look for, and the methods of `Index` answer it with
//! `Neighbors`. `batch` shares many queries among threads, and `progress` lets another thread watch
//! or cancel that. `stream` and `part` are built on batches.

pub(crate) mod batch;
mod index;
mod neighbors;
#[cfg(feature = "all-indexes")]
pub mod part;
mod progress;
mod request;
pub mod stream;

pub use index::Index;
pub use neighbors::{Neighbor, NeighborList, Neighbors};
pub use progress::Progress;
pub use request::Search;
