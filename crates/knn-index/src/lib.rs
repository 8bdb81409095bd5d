#![doc = include_str!("../README.md")]
#![allow(clippy::type_complexity, reason = "a kernel's signature reads best where it is stored")]
#![allow(clippy::needless_range_loop, reason = "a kernel's counted loops are there to be unrolled")]

pub mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
mod counting_sort;
mod error;
#[cfg(feature = "serde")]
pub mod file;
mod kd_tree;
mod kind;
mod parallel;
mod reference;
mod sample;
mod scan;
mod search;
mod simd;
pub mod structure;

pub use error::{Error, MAX_NEIGHBORS, MAX_ROWS};
pub use kd_tree::KdTree;
pub use kind::IndexKind;
#[doc(no_inline)]
pub use knn_metric::{
    Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Covariance, Error as MetricError, Euclidean,
    Float, Manhattan, Metric, Points, Rounding, Row, SharedMetric, Shortcuts, Sphere, metric,
    space,
};
pub use reference::ball::BallTree;
pub use reference::bucket::BucketKdTree;
pub use reference::classic::ClassicKdTree;
pub use reference::linear::LinearScan;
pub use reference::split_rule::SplitRule;
pub use reference::vantage::VpTree;
pub use scan::QuantizedScan;
pub use search::index::Index;
pub use search::neighbors::{Neighbor, NeighborList, Neighbors};
pub use search::progress::Progress;
pub use search::request::Search;
pub use search::{part, stream};
