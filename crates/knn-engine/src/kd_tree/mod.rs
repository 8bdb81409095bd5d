//! The tuned kd-tree.
//!
//! `build` sorts the rows into leaves, which gives a `layout`: the arrays of leaves and of
//! nodes. Where each node is follows from the `shape`, so there are no pointers.
//!
//! `walk` is the search. It gets its distances from `measure` under a norm, and otherwise from
//! `any_metric`. `kernels` compiles the walk for each kind of search, `count` for counts, `weigh`
//! for weighted counts, and `in_box` for the rows in a box. `order` sorts a batch's queries before the walk.
//!
//! `join` finds the close pairs of the tree's own rows, and `erase` takes rows out of a finished tree.
//! `transfer` copies the leaves out and in again, for saving and loading.

mod any_metric;
mod build;
mod count;
mod erase;
mod in_box;
#[cfg(feature = "all-indexes")]
mod join;
mod kernels;
mod layout;
mod measure;
mod order;
mod positions;
mod shape;
mod transfer;
mod walk;
#[cfg(feature = "all-indexes")]
mod weigh;

use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use self::kernels::{SearchChunk, Single};
use self::layout::Layout;
pub use self::shape::LEAF;
pub use self::transfer::Leaves;
use crate::collect::{Answers, Candidates, Counts, Goal};
use crate::error::Error;
use crate::simd::{InstructionSet, for_float};

/// The arrays of a tree, and the walks that suit its space.
#[derive(Clone, Debug)]
pub struct KdTree<T: Float> {
    space: Space<T>,
    layout: Layout<T>,
    set: InstructionSet,
    /// The walks for one query: for any goal, and for the one nearest row.
    singles: [Single<T>; 2],
    /// The shape still counts erased rows, so a tree that has any cannot count by whole subtrees.
    has_erased_rows: bool,
}

#[allow(clippy::len_without_is_empty, reason = "users see only the wrapper in knn-index")]
impl<T: Float> KdTree<T> {
    /// Whether a tree can search this space exactly.
    pub fn serves(space: &Space<T>) -> bool {
        space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes) || !space.sides().is_empty()
    }

    /// Builds a tree of a copy of the points, in a space that it [serves](Self::serves).
    pub fn build(space: Space<T>, points: &Points<T>, set: InstructionSet) -> Result<Self, Error> {
        type Build<T> = fn(InstructionSet, &Points<T>, &[T]) -> Result<Layout<T>, Error>;
        let layout = for_float!(Build, build::build)(set, points, space.caps())?;
        Ok(Self::from_layout(space, set, layout))
    }

    fn from_layout(space: Space<T>, set: InstructionSet, layout: Layout<T>) -> Self {
        type Choose<T> = fn(InstructionSet, &Space<T>) -> [Single<T>; 2];
        let singles = for_float!(Choose, kernels::singles)(set, &space);
        Self { space, layout, set, singles, has_erased_rows: false }
    }

    /// Fills the empty `found` with the answer to one query, in order.
    #[inline]
    pub fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.singles[usize::from(goal.wants_one_row())](self, query, goal, found);
    }

    /// Answers each of the queries once, in an order of its own.
    pub fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        if answers.only_counts() && self.can_count(goal) {
            return self.count_chunk(queries, goal, answers);
        }
        for_float!(SearchChunk, kernels::search_chunk)(self, queries, goal, answers);
    }

    /// The work that one query takes.
    pub fn profile(&self, query: &[T], goal: &Goal<T>) -> Counts {
        type Counted<T> = fn(&KdTree<T>, &[T], &Goal<T>, &mut Candidates<T>) -> Counts;
        for_float!(Counted, kernels::counted)(self, query, goal, &mut Candidates::default())
    }

    /// The space that it was built in.
    pub fn space(&self) -> &Space<T> {
        &self.space
    }

    /// The number of rows, erased ones included.
    pub fn len(&self) -> usize {
        self.layout.shape.rows
    }

    /// The bytes that it keeps.
    pub fn memory(&self) -> usize {
        self.layout.memory()
    }

    /// Copies these rows into `out`, one after another. An erased one has infinity in its first column.
    pub fn copy_rows(&self, rows: Range<usize>, out: &mut [T]) {
        self.layout.copy_rows(rows, out);
    }
}
