#![doc = include_str!("../README.md")]

mod average;
mod blocks;
mod categories;
mod class;
mod class_weights;
mod classes;
mod classifier;
mod error;
mod finder;
mod leave_one_out;
mod model;
mod names;
mod neighborhoods;
mod parallel;
mod params;
mod part;
mod predictions;
mod preparation;
mod quantile;
mod regressor;
#[cfg(feature = "serde")]
mod save;
mod scale;
mod scaler;
mod schema;
mod table;
mod tally;
mod targets;
mod vote;
mod voter;
mod weights;

pub use average::Average;
pub use blocks::Blocks;
pub use class::Class;
pub use class_weights::ClassWeights;
pub use classes::Classes;
pub use classifier::{Classifier, ForClassifier};
pub use error::Error;
pub use finder::Finder;
#[cfg(feature = "serde")]
pub use knn_index::file::{self, FileError};
pub use knn_index::{
    Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Counts, Covariance, Error as IndexError,
    Euclidean, Exponent, Float, Index, IndexKind, Manhattan, Metric, MetricError, Neighbor,
    NeighborList, Neighbors, Points, Rounding, Search, SharedMetric, Shortcuts, Space, Sphere,
    Weighted,
};
pub use leave_one_out::leave_one_out;
pub use model::Model;
pub use neighborhoods::{Neighborhood, Neighborhoods};
#[doc(hidden)]
pub use parallel::try_map;
pub use params::Params;
pub use part::Part;
pub use predictions::{Detail, Predictions};
pub use regressor::{ForRegressor, Regressor};
pub use scale::Scale;
pub use scaler::{Scaler, unit_of};
pub use schema::{Column, Notation, Schema, Source};
pub use table::Table;
pub use targets::{Targets, Task, Value};
pub use vote::{Ties, Vote};
pub use voter::{Reason, Voter};
pub use weights::{WeightFunction, Weights};
