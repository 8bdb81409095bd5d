//! Search among rows that lack some of their coordinates.
//!
//! [`NanEuclidean`] is the distance. Any search under it can be answered by a
//! [`LinearScan`](crate::LinearScan), and [`IncompleteTree`] gives the same answers far sooner.
//!
//! ```
//! use knn_index::Index;
//! use knn_index::incomplete::{IncompleteTree, NanEuclidean};
//!
//! let rows = NanEuclidean::points(&[1.0, f64::NAN, 8.0, 2.0, f64::NAN, 7.0], 2)?;
//! let tree = IncompleteTree::build(&rows, NanEuclidean::new())?;
//!
//! let query = NanEuclidean::points(&[f64::NAN, 3.0], 2)?;
//! let found = tree.nearest(query.row(0), 3)?;
//! assert_eq!(Vec::from_iter(found.iter().map(|neighbor| neighbor.row)), [1, 2, 0]);
//! assert_eq!(found[2].distance, f64::INFINITY); // They have no column in common.
//! # Ok::<(), knn_index::Error>(())
//! ```

use std::borrow::Cow;
use std::ops::Range;

use knn_engine::InstructionSet;
use knn_engine::incomplete::SketchTree;
#[doc(no_inline)]
pub use knn_metric::metric::NanEuclidean;
use knn_metric::{Error as MetricError, Float, Points};

use crate::error::Error;
use crate::structure::{Best, Space, Structure, enter};

/// A tree of boxes for rows with missing coordinates, under [`NanEuclidean`] distance.
///
/// It takes O(n log n) to build, and keeps an `f32` copy of the rows beside them. Rows that lack the
/// same columns are kept together, so that their boxes are tight in the other columns. Where boxes
/// do not help, a search is a vector scan. It cannot be saved.
#[derive(Clone, Debug)]
pub struct IncompleteTree<T: Float> {
    space: Space<T>,
    points: Points<T>,
    sketches: SketchTree,
}

impl<T: Float> IncompleteTree<T> {
    /// Indexes points that [`NanEuclidean::points`] made. Queries must be made in the same way.
    pub fn build(points: &Points<T>, metric: NanEuclidean) -> Result<Self, Error> {
        Self::build_with(points, metric, InstructionSet::default())
    }

    /// As [`build`](Self::build), for searches with these vector instructions.
    pub fn build_with(
        points: &Points<T>,
        metric: NanEuclidean,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        let (values, width) = (points.as_slice(), points.dimension());
        let limit = NanEuclidean::limit::<T>(width);
        let is_too_large = |&value: &T| NanEuclidean::is_present(value) && value.abs() > limit;
        if let Some(at) = values.iter().position(is_too_large) {
            let (value, limit) = (values[at].to_f64(), limit.to_f64());
            let (row, column) = (at / width, at % width);
            return Err(MetricError::TooLarge { row, column, value, limit }.into());
        }
        let (space, points) = enter(points, metric.clone())?;
        let sketches = SketchTree::build(&points, &metric, set)?;
        Ok(Self { space, points, sketches })
    }
}

impl<T: Float> Structure for IncompleteTree<T> {
    type Float = T;

    const NAME: &'static str = "incomplete-tree";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.sketches.walk(query, best.limit(), |row| {
            best.visit(1);
            best.offer(self.space.reduced_distance(query, self.points.row(row as usize)), row);
            best.limit()
        });
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.points.as_slice()) + self.sketches.memory()
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }
}
