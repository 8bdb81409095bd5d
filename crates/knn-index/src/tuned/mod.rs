//! The tuned indexes. Each checks its input, and leaves the work to `knn-engine`.

mod kd_tree;
#[cfg(feature = "all-indexes")]
mod scan;

pub use kd_tree::KdTree;
#[cfg(feature = "all-indexes")]
pub use scan::QuantizedScan;
