//! How good predictions are.
//!
//! A [`Score`] names a measure. [`Confusion`], [`RegressionScores`], [`roc_auc`], [`average_precision`]
//! and [`log_loss`] compute the measures on plain slices, and a [`Ranking`] gives the curves behind
//! the two areas. `sample.rs` applies a score to a model's predictions, or to those of the baseline
//! that ignores the features. [`FoldScores`] sums up one score over the folds.

mod baseline;
mod confusion;
mod names;
mod probability;
mod ranking;
mod regression;
mod sample;
mod summary;

pub(crate) use baseline::Baseline;
pub use confusion::{ClassScores, Confusion};
pub use names::{Over, Score};
pub use probability::{average_precision, log_loss, roc_auc};
pub use ranking::{Cutoff, Ranking};
pub use regression::RegressionScores;
pub(crate) use sample::Sample;
pub use summary::FoldScores;
pub(crate) use summary::mean_of_some;
