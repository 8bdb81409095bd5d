//! The models that users hold.
//!
//! [`Params`] say what to fit. A [`Model`] joins a [`Finder`](crate::search::Finder), which finds
//! each query's neighbours, to a [`Predictor`](crate::predict::Predictor), which combines their
//! targets. A [`Batch`] runs many queries through both in bounded memory. [`Classifier`] and
//! [`Regressor`] are models that answer in your own types. A model that keeps its [`Records`] can
//! show its neighbours as they were given, and one that is [calibrated](crate::calibrate) can say how
//! sure it is.

mod batch;
mod calibrated;
mod classifier;
#[cfg(feature = "serde")]
mod format_1;
mod importances;
mod model;
mod params;
mod records;
mod regressor;
#[cfg(feature = "serde")]
mod save;
#[cfg(feature = "serde")]
mod serial;
mod single;
mod trend;

pub use batch::Batch;
pub use classifier::{Classifier, ForClassifier};
pub use importances::importances;
pub use model::Model;
pub use params::Params;
pub use records::Records;
pub use regressor::{ForRegressor, Regressor};
