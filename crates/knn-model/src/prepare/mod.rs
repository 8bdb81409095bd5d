//! From a table's rows to the points that an index searches.
//!
//! A model learns its `Preparation` from the training rows, and applies it to every query. Missing
//! numbers take the median. A [`Scaler`] then brings the numbers to a common [`Scale`], and each
//! category becomes coordinates of its own. [`Anomalies`] counts the cells of queries that the
//! training rows did not prepare it for.
//!
//! Nothing that is learned here depends on the order of the rows, not even in its rounding.

mod anomalies;
mod categories;
mod preparation;
mod quantile;
mod scale;
mod scaler;

pub use anomalies::Anomalies;
pub(crate) use categories::{MAX_CATEGORIES, MAX_MARKS};
#[cfg(feature = "serde")]
pub(crate) use categories::{Marks, Slots};
pub(crate) use preparation::Preparation;
#[cfg(feature = "serde")]
pub(crate) use preparation::{Fill, Step};
pub use scale::Scale;
pub use scaler::{Scaler, unit_of};
