//! Learns the distance from the targets, for [`Scale::Learned`](super::Scale::Learned).
//!
//! The method is neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov,
//! 2004). Each row picks a neighbour at random, a near one more often than a far one, and the
//! distance is adjusted until those picks predict the rows' targets well. Here the distance is
//! Manhattan's, and what is adjusted is how far each stretch of each column is pulled apart.
//!
//! ```text
//! take a sample of the rows, and cut each column into bins            (axes.rs)
//! repeat a few times:
//!     find some rows' nearest candidates under the current widths
//!     take steps of gradient descent on the widths of the bins        (descent.rs)
//! for numbers, fit the slopes of the target among near rows           (slopes.rs)
//! ```
//!
//! The result is a `Learned`, which embeds any row. The constants were chosen on twenty public
//! tables, and checked on twenty others.

mod axes;
mod descent;
mod learned;
mod map;
mod slopes;

pub(crate) use learned::Learned;
