#![doc = include_str!("../README.md")]

mod builtin;
mod error;
mod float;
mod metric;
mod minkowski;
mod norm;
mod points;
mod space;

pub use builtin::BuiltinMetric;
pub use builtin::BuiltinMetric::{Chebyshev, Euclidean, Manhattan};
pub use error::Error;
pub use float::Float;
pub use metric::{Metric, Rounding, SharedMetric, Shortcuts};
pub use minkowski::Exponent;
pub use norm::{ACCUMULATORS, Norm};
pub use points::Points;
pub use space::Space;
