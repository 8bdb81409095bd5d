//! From a table's rows to the points that an index searches.
//!
//! A model learns its `Preparation` from the training rows, and applies it to every query. Missing
//! numbers take the median, a [`Scaler`] brings the numbers to a common [`Scale`], and categories
//! become codes. Under [`Scale::Learned`], `learn/` works out both steps from the targets instead.
//! Apart from that, nothing here depends on the order of the rows, not even in its rounding.
//!
//! Sparse rows are taken as they are, and a [`Vocabulary`] turns texts into such rows.
//!
//! [`Anomalies`] counts the cells of queries that are unlike the training rows. `without.rs` tells
//! leave-one-out what would have been learned without a row.

mod anomalies;
mod categories;
mod learn;
mod moments;
mod preparation;
mod quantile;
mod scale;
mod scaler;
mod sparse;
mod vocabulary;
mod without;

pub use anomalies::Anomalies;
#[cfg(feature = "serde")]
pub(crate) use categories::{CategoryEncoding, Slots};
pub(crate) use categories::{MAX_CATEGORIES, MAX_MARKS, exponent};
#[doc(hidden)]
pub use preparation::LearnedScale;
pub(crate) use preparation::Preparation;
#[cfg(feature = "serde")]
pub(crate) use preparation::{Fill, Step};
pub(crate) use quantile::median;
pub use scale::Scale;
pub(crate) use scaler::unit_of;
pub use scaler::{Scaler, common_unit};
pub(crate) use sparse::Sparse;
pub use vocabulary::Vocabulary;
pub(crate) use without::{Change, Movement, Statistics};
