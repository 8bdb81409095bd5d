#![doc = include_str!("../README.md")]
#![allow(clippy::type_complexity, reason = "a kernel's signature reads best where it is stored")]
#![allow(clippy::needless_range_loop, reason = "a kernel's counted loops are there to be unrolled")]

mod auto;
mod batch;
mod best;
mod collect;
pub mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
#[cfg(feature = "serde")]
pub mod file;
mod found;
mod group;
mod index;
mod kd;
mod kind;
mod linear;
mod neighbors;
mod parallel;
mod quantized;
mod search;
mod simd;
mod trees;

pub use batch::Answers;
pub use best::Best;
pub use error::Error;
pub use found::Found;
pub use index::{Index, MAX_ROWS, enter};
pub use kd::KdTree;
pub use kind::IndexKind;
pub use knn_metric::{
    Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Covariance, Error as MetricError, Euclidean,
    Exponent, Float, Manhattan, Metric, Norm, Points, Rounding, SharedMetric, Shortcuts, Space,
    Sphere, Weighted,
};
pub use linear::LinearScan;
pub use neighbors::{MAX_NEIGHBORS, Neighbor, NeighborList, Neighbors};
pub use quantized::QuantizedScan;
pub use search::{Counts, Goal, Search};
pub use simd::InstructionSet;
pub use trees::{BallTree, BucketKdTree, ClassicKdTree, SplitRule, VpTree};
