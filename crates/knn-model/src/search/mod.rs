//! From queries to their neighbours among the training rows.
//!
//! A [`Finder`] holds the training rows, prepared and indexed. Its own search gives exactly k rows.
//! A prediction needs more, namely every row that is tied with the k-th, and `ties.rs` finds those.
//! Where a table repeats a row many times, `duplicates.rs` lets the search list all its copies as one
//! entry. `leave_one_out.rs` finds each training row's neighbours as if it had not been there.
//!
//! [`Groups`] searches only among the rows that share a query's group. [`pick`] takes the neighbours
//! from distances that were computed elsewhere.

mod builder;
mod context;
mod duplicates;
mod finder;
mod given;
mod groups;
mod leave_one_out;
mod request;
mod ties;

pub(crate) use builder::IndexBuilder;
pub(crate) use context::{Context, REST};
pub(crate) use duplicates::Duplicates;
pub use finder::Finder;
pub(crate) use finder::Geometry;
pub use given::{past_ties, pick};
pub use groups::Groups;
pub(crate) use leave_one_out::LeaveOneOut;
pub use request::TiedRows;
pub(crate) use request::{Extent, Request};
pub(crate) use ties::{OneList, Queries, TieSearch, empty_lists};
