use std::borrow::Cow;
use std::ops::Range;

use knn_engine::collect::{Answers, Candidates, Counts, Goal};
use knn_engine::{InstructionSet, kd_tree as engine};
use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::Index;
use crate::search::engine::Engine;
use crate::structure::enter;

/// A kd-tree for speed: the index for up to about 16 dimensions, or for data that lies near a
/// surface of so few.
///
/// It halves the points at the median of their widest side, down to leaves of 32. A node spans four
/// halvings and holds the bounding boxes of its 16 children, so one vector computation measures
/// them all, as one does a leaf's rows. Building takes O(n log n) and a query about O(log n + k).
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) allow boxes, and periodic boxes.
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points};
/// let points = Points::from_rows(&[[2.0, 3.0], [5.0, 4.0], [9.0, 6.0]])?;
/// let tree = KdTree::build(&points, Euclidean)?;
/// assert_eq!(tree.nearest(&[8.0, 4.5], 1)?[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct KdTree<T: Float>(pub(crate) engine::KdTree<T>);

impl<T: Float> KdTree<T> {
    /// Builds a tree of a copy of the points, on all threads of the current rayon pool.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, InstructionSet::default())
    }

    /// Builds a tree that uses the given vector instructions.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Self::in_space(space, &points, set)
    }

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        if !engine::KdTree::serves(&space) {
            return Err(Error::unsupported(IndexKind::KdTree.name(), &space));
        }
        Ok(Self(engine::KdTree::build(space, points, set)?))
    }
}

impl<T: Float> Engine<T> for KdTree<T> {
    fn metric_space(&self) -> &Space<T> {
        self.0.space()
    }

    fn row_count(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.0.search_one(query, goal, found);
    }

    fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        self.0.search_chunk(queries, goal, answers);
    }

    /// Queries are ordered within a chunk, so those of a short one lie too far apart to share leaves.
    fn shortest_chunk(&self, per_thread: usize) -> usize {
        (per_thread / 2).min(4096)
    }

    fn kd_tree(&self) -> Option<&engine::KdTree<T>> {
        Some(&self.0)
    }

    fn kd_tree_mut(&mut self) -> Option<&mut engine::KdTree<T>> {
        Some(&mut self.0)
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float> Index<T> for KdTree<T> {
    fn name(&self) -> &'static str {
        IndexKind::KdTree.name()
    }

    fn memory(&self) -> usize {
        self.0.memory()
    }

    fn build_calls(&self) -> Option<u64> {
        Some(0)
    }

    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        let mut values = vec![T::ZERO; rows.len() * self.0.space().width()];
        self.0.copy_rows(rows, &mut values);
        values.into()
    }

    fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts {
        self.0.profile(query, goal)
    }

    fn engine(&self) -> &dyn Engine<T> {
        self
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }
}
