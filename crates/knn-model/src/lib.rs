#![doc = include_str!("../README.md")]

mod class;
mod classes;
mod classifier;
mod error;
mod model;
mod names;
mod parallel;
mod params;
mod regressor;
mod rule;
mod scale;
mod scaler;
mod schema;
mod table;
mod targets;
mod vote;
mod weights;

pub use class::Class;
pub use classes::Classes;
pub use classifier::Classifier;
pub use error::Error;
pub use knn_index::{
    BuiltinMetric, Chebyshev, Error as IndexError, Euclidean, Float, Index, IndexKind, Manhattan,
    Metric, MetricError, Neighbor, NeighborList, Neighbors, Points, Rounding, SharedMetric,
    Shortcuts,
};
pub use model::Model;
pub use params::Params;
pub use regressor::{Mean, Regressor};
pub use rule::Rule;
pub use scale::Scale;
pub use scaler::{Scaler, unit_of};
pub use schema::{Column, Schema, Source};
pub use table::Table;
pub use targets::{Targets, Task, Value};
pub use vote::{Ties, Vote};
pub use weights::Weights;
