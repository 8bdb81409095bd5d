//! Chooses among settings. A `Grid` lists them and scores each in every fold, and the `Tuning` that
//! it returns picks the best.

mod grid;
mod tuning;

pub use grid::Grid;
pub(crate) use grid::MAX_TRIALS;
pub use tuning::{Trial, Tuning};
