#![doc = include_str!("../README.md")]

mod error;
pub mod metric;
mod points;
pub mod space;

pub use error::Error;
pub use metric::builtin::BuiltinMetric;
pub use metric::builtin::BuiltinMetric::{Chebyshev, Cosine, Euclidean, Manhattan};
pub use metric::covariance::Covariance;
pub use metric::sphere::{Angle, Sphere};
#[doc(inline)]
pub use metric::{Metric, Rounding, SharedMetric, Shortcuts};
pub use points::Points;
pub use points::buffer::Buffer;
pub use points::convert::Row;
pub use points::float::Float;
pub use points::narrow::{NarrowPoints, NarrowType};
pub use points::sparse::{SparsePoints, SparseRow};
