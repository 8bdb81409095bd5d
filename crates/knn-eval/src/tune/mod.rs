//! Chooses among settings.
//!
//! A `Grid` turns its lists into a plan (`plan.rs`), and judges each setting's predictions in every
//! fold (`outcome.rs`). The `Tuning` that it returns has the best score, or the pick of `choice.rs`.
//! An automatic grid then learns how sure that winner can be (`calibrate.rs`).

mod calibrate;
mod choice;
mod grid;
mod outcome;
mod plan;
mod tuning;

pub use grid::Grid;
pub(crate) use plan::MAX_TRIALS;
pub use tuning::{Trial, Tuning};
