#![doc = include_str!("../README.md")]
#![allow(clippy::type_complexity, reason = "a kernel's signature reads best where it is stored")]
#![allow(clippy::needless_range_loop, reason = "a kernel's counted loops are there to be unrolled")]
#![cfg_attr(
    not(feature = "all-indexes"),
    allow(dead_code, unused_imports, reason = "only the other indexes use some shared code")
)]

#[cfg(feature = "all-indexes")]
pub mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
mod counting_sort;
#[cfg(feature = "all-indexes")]
mod dynamic;
mod error;
#[cfg(feature = "serde")]
pub mod file;
#[cfg(feature = "all-indexes")]
pub mod incomplete;
#[cfg(all(feature = "all-indexes", feature = "f64"))]
pub mod items;
mod kd_tree;
mod kind;
mod linear;
#[cfg(feature = "all-indexes")]
mod noise;
#[cfg(feature = "all-indexes")]
mod on_demand;
mod parallel;
#[cfg(feature = "all-indexes")]
mod reference;
#[cfg(feature = "all-indexes")]
mod sample;
#[cfg(feature = "all-indexes")]
mod scan;
mod search;
mod simd;
#[cfg(feature = "all-indexes")]
pub mod sparse;
pub mod structure;

#[cfg(feature = "all-indexes")]
pub use dynamic::DynamicIndex;
pub use error::{Error, MAX_NEIGHBORS, MAX_ROWS};
pub use kd_tree::KdTree;
pub use kind::IndexKind;
#[doc(no_inline)]
pub use knn_metric::{
    Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Covariance, Error as MetricError, Euclidean,
    Float, Manhattan, Metric, Points, Rounding, Row, SharedMetric, Shortcuts, SparsePoints,
    SparseRow, Sphere, metric, space,
};
pub use linear::LinearScan;
#[cfg(feature = "all-indexes")]
pub use reference::{BallTree, BucketKdTree, ClassicKdTree, CoverTree, SplitRule, VpTree};
#[cfg(feature = "all-indexes")]
pub use scan::QuantizedScan;
#[cfg(feature = "all-indexes")]
pub use search::part;
pub use search::{
    Index, Neighbor, NeighborList, Neighbors, Progress, RowSet, Search, pairs, stream,
};
