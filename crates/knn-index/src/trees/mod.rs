//! The trees of the literature, in plain code. They are kept for study, and for metrics that only obey
//! the triangle inequality.
//!
//! Each tree is a `Structure`, with one walk. Building one puts the `rows` in an order, in which each
//! subtree is a range of positions. The ball tree and the vantage-point tree get their shape by
//! `halving`. With the cover tree, they rule subtrees out by the `Triangle` inequality.

mod ball;
mod bucket;
mod cover;
mod halving;
mod rows;
mod split_rule;
mod vantage;

#[cfg(feature = "serde")]
pub(crate) use self::rows::Rows;
pub use self::{ball::BallTree, bucket::BucketKdTree, cover::CoverTree};
pub use self::{split_rule::SplitRule, vantage::VpTree};
