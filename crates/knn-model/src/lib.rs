#![doc = include_str!("../README.md")]

pub mod calibrate;
mod error;
pub mod estimator;
pub mod impute;
pub mod outliers;
pub mod predict;
pub mod prepare;
pub mod search;
pub mod table;
pub mod textbook;

pub use error::Error;
#[doc(inline)]
pub use estimator::{Classifier, Model, Params, Regressor};
#[cfg(feature = "serde")]
#[doc(no_inline)]
pub use knn_index::file::{self, FileError};
#[doc(no_inline)]
pub use knn_index::{
    self as index, Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Covariance,
    Error as IndexError, Euclidean, Float, Index, IndexKind, Manhattan, Metric, MetricError,
    Neighbors, Points, Progress, Row, Search, SparsePoints, Sphere,
};
#[doc(inline)]
pub use predict::{Average, ClassWeights, Predictions, TiedRows, Ties, Weights};
#[doc(inline)]
pub use prepare::Scale;
#[doc(inline)]
pub use table::{Class, Column, Labels, Table, Targets, Task, Value};
