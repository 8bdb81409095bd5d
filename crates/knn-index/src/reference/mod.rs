//! The trees of the literature, kept for study and for metrics that only obey the triangle
//! inequality.
//!
//! Each tree is a `Structure`, with one walk. Building one only puts the rows in an order
//! (`entries`), in which their points are then stored (`arranged`). All else is derived from that
//! order, in the same way after building and after loading. The ball tree and the vantage-point tree
//! share their shape (`halving`) and the vector kernel for a leaf (`leaf`).

mod arranged;
mod ball;
mod bucket;
mod classic;
mod entries;
mod halving;
mod leaf;
mod split_rule;
mod vantage;

use knn_metric::space::Space;
use knn_metric::{Float, Shortcuts};

use crate::error::Error;

pub use self::{ball::BallTree, bucket::BucketKdTree, classic::ClassicKdTree};
pub use self::{split_rule::SplitRule, vantage::VpTree};

/// Gives a tree `build` and `Structure`. The tree has a field `arranged`, and the methods `in_space`,
/// `walk_from_root` and `node_bytes`.
macro_rules! tree {
    ($tree:ident, $name:literal) => {
        impl<T: Float> $tree<T> {
            /// Builds a tree of a copy of the points.
            pub fn build(
                points: &Points<T>,
                metric: impl knn_metric::Metric<T>,
            ) -> Result<Self, Error> {
                let (space, points) = crate::structure::enter(points, metric)?;
                Self::in_space(space, &points)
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

            fn stored_rows(&self, rows: Range<usize>) -> std::borrow::Cow<'_, [T]> {
                self.arranged.copy_rows(rows).into()
            }
        }
    };
}

pub(crate) use tree;

/// The metric's shortcuts, if they include the one that the tree of this name `needs`.
fn shortcuts<T: Float>(
    name: &'static str,
    space: &Space<T>,
    needs: fn(&Shortcuts) -> bool,
) -> Result<Shortcuts, Error> {
    space.shortcuts().filter(needs).ok_or_else(|| Error::unsupported(name, space))
}
