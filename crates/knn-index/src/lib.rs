#![doc = include_str!("../README.md")]

mod batch;
mod buffer;
mod collect;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod found;
mod index;
mod kd;
mod kind;
mod linear;
mod neighbors;
mod parallel;
mod search;
mod simd;

pub use batch::Answers;
pub use error::Error;
pub use found::Found;
pub use index::{Index, MAX_ROWS};
pub use kd::KdTree;
pub use kind::IndexKind;
pub use knn_metric::{
    BuiltinMetric, Chebyshev, Error as MetricError, Euclidean, Float, Manhattan, Metric, Points,
    Rounding, SharedMetric, Shortcuts, Space,
};
pub use linear::LinearScan;
pub use neighbors::{MAX_NEIGHBORS, Neighbor, NeighborList, Neighbors};
pub use search::{Counts, Goal, Search};
pub use simd::InstructionSet;
