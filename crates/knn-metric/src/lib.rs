#![doc = include_str!("../README.md")]

mod buffer;
mod builtin;
mod covariance;
mod error;
mod float;
mod map;
mod metric;
mod minkowski;
mod names;
mod norm;
mod points;
mod ratios;
mod space;
mod sphere;
mod weighted;

pub use buffer::Buffer;
pub use builtin::BuiltinMetric;
pub use builtin::BuiltinMetric::{Chebyshev, Cosine, Euclidean, Manhattan};
pub use covariance::Covariance;
pub use error::Error;
pub use float::Float;
pub use metric::{Metric, Rounding, SharedMetric, Shortcuts};
pub use minkowski::Exponent;
pub use norm::{ACCUMULATORS, Norm};
pub use points::Points;
pub use space::Space;
pub use sphere::{Angle, Sphere};
pub use weighted::Weighted;
