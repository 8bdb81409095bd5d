//! Which rows are trained on, and which are tested.
//!
//! [`Folds`] describes a way to split, and makes the [`Splits`] of some rows. `assign.rs` gives each
//! row or group its fold.
//!
//! A split row by row flatters a model whenever a tested row has a twin among the training rows. A
//! [`Grouping`] finds the rows that must stay together, and [`follows_time`] tells whether rows
//! should be tested in order of time.

mod assign;
mod folds;
mod grouping;
mod splits;
mod time;

pub use folds::Folds;
pub(crate) use folds::MAX_REPEATS;
pub use grouping::Grouping;
pub use splits::Splits;
pub use time::follows_time;
