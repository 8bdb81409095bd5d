//! From a query's neighbours to its prediction.
//!
//! A [`Predictor`] knows the training rows' targets and the rule. For each query it takes these steps:
//!
//! 1. It cuts the list of neighbours at k, or at the radius. If the k-th place falls among rows at
//!    one distance, those [share the places](TiedRows) that are left (`neighborhood.rs`).
//! 2. Each neighbour gets a weight, which is the product of its [`Weights`] by distance, its row's
//!    weight and its [`ClassWeights`].
//! 3. Classes are settled by a [`Vote`], and numbers by an [`Average`] (`combine.rs`).
//!
//! The answers collect in [`Predictions`]. Where many training rows are identical, the search lists
//! them as one *group of duplicates*, and their targets are summed up beforehand (`summary.rs`).

mod average;
mod class_weights;
mod combine;
mod neighborhood;
mod predictions;
mod predictor;
mod rule;
mod summary;
mod threshold;
mod vote;
mod weights;
mod wide;

pub use average::Average;
pub use class_weights::ClassWeights;
pub use predictions::{Detail, Predictions};
pub(crate) use predictor::Storage;
pub use predictor::{Predictor, Reason};
pub(crate) use rule::Rule;
pub use threshold::Threshold;
pub use vote::{Ties, Vote};
pub use weights::{WeightFunction, Weights};

pub use crate::search::TiedRows;
