//! Searching, as a user sees it.
//!
//! A `Search` (in `request`) says what to look for, and the methods of `Index` answer it with
//! `Neighbors`. `batch` shares many queries among threads, and `progress` lets another thread watch
//! or cancel that. `stream` and `part` are built on batches.

pub(crate) mod batch;
pub(crate) mod index;
pub(crate) mod neighbors;
#[cfg(feature = "all-indexes")]
pub mod part;
pub(crate) mod progress;
pub(crate) mod request;
pub mod stream;
