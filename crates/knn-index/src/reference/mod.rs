//! The trees of the literature, kept for study and for metrics that only obey the triangle
//! inequality.
//!
//! Each tree is a `Structure`, with one walk. Building one only puts the rows in an order
//! (`entries`), in which their points are then stored (`arranged`). All else is derived from that
//! order, in the same way after building and after loading. The ball tree and the vantage-point tree
//! share their shape (`halving`). With the cover tree, they share the triangle inequality (`triangle`)
//! and the vector kernel for 32 rows (`leaf`).

mod arranged;
mod ball;
mod bucket;
mod classic;
mod cover;
mod entries;
mod halving;
mod leaf;
mod split_rule;
mod triangle;
mod vantage;

use std::sync::atomic::{AtomicU64, Ordering};

use knn_metric::space::Space;
use knn_metric::{Float, Shortcuts};

use crate::error::Error;

pub use self::{ball::BallTree, bucket::BucketKdTree, classic::ClassicKdTree};
pub use self::{cover::CoverTree, split_rule::SplitRule, vantage::VpTree};

/// Gives a tree `build` and `Structure`. The tree has the constant `LEAF_SIZE`, a field `arranged`,
/// and the methods `in_space`, `walk_from_root` and `node_bytes`. A tree whose only setting is its leaf
/// size also asks for `build_with`.
macro_rules! tree {
    ($tree:ident, $name:literal, build_with) => {
        tree!($tree, $name);

        impl<T: Float> $tree<T> {
            /// Builds a tree with at most `leaf_size` rows in a leaf. A size of 0 counts as 1.
            pub fn build_with(
                points: &Points<T>,
                metric: impl knn_metric::Metric<T>,
                leaf_size: usize,
            ) -> Result<Self, Error> {
                let (space, points) = crate::structure::enter(points, metric)?;
                Self::in_space(space, &points, leaf_size)
            }
        }
    };
    ($tree:ident, $name:literal) => {
        impl<T: Float> $tree<T> {
            /// Builds a tree of a copy of the points.
            pub fn build(
                points: &Points<T>,
                metric: impl knn_metric::Metric<T>,
            ) -> Result<Self, Error> {
                let (space, points) = crate::structure::enter(points, metric)?;
                Self::in_space(space, &points, Self::LEAF_SIZE)
            }

            /// The most rows in a leaf.
            pub fn leaf_size(&self) -> usize {
                self.arranged.leaf_size
            }
        }

        impl<T: Float> Structure for $tree<T> {
            type Float = T;
            const NAME: &'static str = $name;

            fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
                self.walk_from_root(query, best);
            }

            fn metric_space(&self) -> &Space<T> {
                &self.arranged.space
            }

            fn row_count(&self) -> usize {
                self.arranged.len()
            }

            fn bytes(&self) -> usize {
                self.arranged.memory() + self.node_bytes()
            }

            fn calls_to_build(&self) -> Option<u64> {
                Some(self.arranged.build_calls)
            }

            fn stored_rows(&self, rows: Range<usize>) -> std::borrow::Cow<'_, [T]> {
                self.arranged.copy_rows(rows).into()
            }
        }
    };
}

pub(crate) use tree;

/// The oldest file format that holds this index's structure. Format 1 has no cover tree, and only the
/// bucketed kd-tree has a choice of leaf sizes there.
#[cfg(feature = "serde")]
pub(crate) fn oldest_format<T: Float>(index: &dyn crate::search::Index<T>) -> u32 {
    let index: &dyn std::any::Any = index;
    let is_new = index.is::<CoverTree<T>>()
        || index.downcast_ref().is_some_and(|tree: &ClassicKdTree<T>| tree.leaf_size() != 1)
        || index.downcast_ref().is_some_and(|tree: &BallTree<T>| tree.leaf_size() != 32)
        || index.downcast_ref().is_some_and(|tree: &VpTree<T>| tree.leaf_size() != 32);
    if is_new { 2 } else { 1 }
}

/// A leaf size as a user gave it, brought within what a tree can have.
fn valid_leaf_size(given: usize) -> usize {
    given.clamp(1, crate::error::MAX_ROWS)
}

/// Counts a build's calls of the metric, on all its threads.
#[derive(Default)]
struct Calls(AtomicU64);

impl Calls {
    fn add(&self, calls: usize) {
        self.0.fetch_add(calls as u64, Ordering::Relaxed);
    }

    fn total(self) -> u64 {
        self.0.into_inner()
    }
}

/// The metric's shortcuts, if they include the one that the tree of this name `needs`.
fn shortcuts<T: Float>(
    name: &'static str,
    space: &Space<T>,
    needs: fn(&Shortcuts) -> bool,
) -> Result<Shortcuts, Error> {
    space.shortcuts().filter(needs).ok_or_else(|| Error::unsupported(name, space))
}
