//! Tests one setting on rows that it was not fitted on.
//!
//! The `Evaluator` splits the rows, and `out_of_fold.rs` fits a model in each fold. The folds'
//! predictions make up an `Evaluation`, which gives any score of them.

mod evaluation;
mod evaluator;
mod out_of_fold;

pub use evaluation::Evaluation;
pub use evaluator::Evaluator;
pub(crate) use out_of_fold::{SplitRows, with_named_threshold};
