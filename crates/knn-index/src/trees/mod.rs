//! The trees of the literature, each one walk over a [`Best`](crate::Best).
//!
//! Building one only puts the rows in an order. All else is derived from that order, in the same
//! way after building and after loading.

mod arranged;
mod ball;
mod bucket;
mod classic;
mod entries;
mod halving;
mod leaf;
mod split_rule;
mod vantage;

pub use ball::BallTree;
pub use bucket::BucketKdTree;
pub use classic::ClassicKdTree;
pub use split_rule::SplitRule;
pub use vantage::VpTree;

/// Gives a tree `build` and [`Index`](crate::Index). It has a field `arranged`, and the methods
/// `in_space`, `walk`, `node_bytes` and `write_nodes`.
macro_rules! tree {
    ($tree:ident, $name:literal) => {
        impl<T: Float> $tree<T> {
            const NAME: &'static str = $name;

            /// Builds a tree of a copy of the points.
            pub fn build(points: &Points<T>, metric: impl crate::Metric<T>) -> Result<Self, Error> {
                let (space, points) = crate::index::enter(points, metric)?;
                Self::in_space(space, &points)
            }
        }

        impl<T: Float> crate::Index<T> for $tree<T> {
            fn rank(&self, query: &[T], goal: &crate::Goal<T>, found: &mut crate::Found<T>) {
                Best::collect(goal, found, |best| self.walk(query, best));
            }

            fn count_ranking(&self, query: &[T], goal: &crate::Goal<T>) -> Option<crate::Counts> {
                Some(Best::count(goal, self.arranged.len(), |best| self.walk(query, best)))
            }

            fn name(&self) -> &'static str {
                Self::NAME
            }

            fn space(&self) -> &Space<T> {
                &self.arranged.space
            }

            fn len(&self) -> usize {
                self.arranged.len()
            }

            fn memory(&self) -> usize {
                self.arranged.memory() + self.node_bytes()
            }

            fn values(&self, rows: Range<usize>) -> std::borrow::Cow<'_, [T]> {
                self.arranged.values(rows).into()
            }

            #[cfg(feature = "serde")]
            fn write_sections(&self, out: &mut Writer) -> Result<(), FileError> {
                self.arranged.write(out)?;
                self.write_nodes(out)
            }
        }
    };
}

use tree;

use crate::{Error, Float, Shortcuts, Space};

/// The metric's shortcuts, if they include the one that the tree of this name `needs`.
fn shortcuts<T: Float>(
    name: &'static str,
    space: &Space<T>,
    needs: fn(&Shortcuts) -> bool,
) -> Result<Shortcuts, Error> {
    space.shortcuts().filter(needs).ok_or_else(|| Error::unsupported(name, space))
}
