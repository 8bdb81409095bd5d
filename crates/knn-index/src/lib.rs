#![doc = include_str!("../README.md")]
#![allow(clippy::type_complexity, reason = "a function's signature reads best where it is stored")]
#![cfg_attr(
    not(feature = "all-indexes"),
    allow(dead_code, unused_imports, reason = "only the other indexes use some shared code")
)]

// Each group of modules imports only from the groups before it. First comes what a search is.
#[cfg(feature = "all-indexes")]
mod copies;
mod error;
mod kind;
mod search;

// What an index implements.
pub mod structure;

// The indexes.
mod classic;
#[cfg(feature = "all-indexes")]
pub mod incomplete;
mod linear;
#[cfg(feature = "all-indexes")]
pub mod sparse;
#[cfg(feature = "all-indexes")]
mod trees;
mod tuned;

// Choosing among them at run time, and what is built on that.
#[cfg(feature = "all-indexes")]
mod auto;
#[cfg(feature = "all-indexes")]
pub mod blocks;
#[cfg(feature = "all-indexes")]
mod build;
#[cfg(feature = "all-indexes")]
pub mod components;
mod concrete;
#[cfg(feature = "serde")]
pub mod file;
#[cfg(all(feature = "all-indexes", feature = "f64"))]
pub mod items;
#[cfg(feature = "all-indexes")]
pub mod part;
mod subset;

// The dynamic index, and the tools that measure and test any index.
#[cfg(feature = "all-indexes")]
pub mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
#[cfg(feature = "all-indexes")]
mod dynamic;
#[cfg(feature = "all-indexes")]
mod noise;

pub use classic::ClassicKdTree;
#[cfg(feature = "all-indexes")]
pub use copies::Copies;
#[cfg(feature = "all-indexes")]
pub use dynamic::DynamicIndex;
pub use error::{Error, MAX_NEIGHBORS, MAX_ROWS};
pub use kind::IndexKind;
#[doc(no_inline)]
pub use knn_metric::{
    Angle, Buffer, BuiltinMetric, Chebyshev, Cosine, Covariance, Error as MetricError, Euclidean,
    Float, Manhattan, Metric, NarrowPoints, NarrowType, Points, Rounding, Row, SharedMetric,
    Shortcuts, SparsePoints, SparseRow, Sphere, metric, space,
};
pub use linear::LinearScan;
pub use search::{
    Index, NearestFirst, Neighbor, NeighborList, Neighbors, Progress, RowSet, Search, pairs, stream,
};
#[cfg(feature = "all-indexes")]
pub use trees::{BallTree, BucketKdTree, CoverTree, SplitRule, VpTree};
pub use tuned::KdTree;
#[cfg(feature = "all-indexes")]
pub use tuned::QuantizedScan;
