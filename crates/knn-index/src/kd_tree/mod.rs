//! The tuned kd-tree.
//!
//! `build` and `wide` sort the rows into leaves, which gives a `layout`: the arrays of leaves and of
//! nodes. Where each node is follows from the `shape`, so there are no pointers.
//!
//! `walk` is the search. It gets its distances from `measure` under a norm, and otherwise from
//! `any_metric`. `kernels` compiles the walk for each kind of search, `count` for counts, and `weigh`
//! for weighted counts. `order` sorts a batch's queries before the walk.
//!
//! `join` finds the close pairs of the tree's own rows, and `erase` takes rows out of a finished tree.

mod any_metric;
mod build;
#[cfg(feature = "all-indexes")]
mod count;
#[cfg(feature = "all-indexes")]
mod erase;
#[cfg(feature = "all-indexes")]
mod join;
mod kernels;
mod layout;
mod measure;
mod order;
#[cfg(feature = "serde")]
mod save;
mod shape;
mod walk;
#[cfg(feature = "all-indexes")]
mod weigh;
mod wide;

use std::borrow::Cow;
use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use self::kernels::{SearchRun, Single};
use self::layout::Layout;
#[cfg(feature = "all-indexes")]
pub(crate) use self::weigh::WeightedTree;
use crate::error::Error;
#[cfg(feature = "all-indexes")]
use crate::kind::stand_in::StandIn;
use crate::search::Index;
use crate::simd::{InstructionSet, for_float};
use crate::structure::{Answers, Candidates, Counts, Engine, Goal, StaticEngine, enter};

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
#[derive(Clone, Debug)]
pub struct KdTree<T: Float> {
    space: Space<T>,
    layout: Layout<T>,
    set: InstructionSet,
    /// The walks for one query: for any goal, and for the one nearest row.
    singles: [Single<T>; 2],
    /// Only a tree that `Auto` chose has one.
    #[cfg(feature = "all-indexes")]
    stand_in: Option<StandIn<T>>,
}

impl<T: Float> KdTree<T> {
    const NAME: &'static str = "kd-tree";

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

    pub(crate) fn serves(space: &Space<T>) -> bool {
        space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes) || !space.sides().is_empty()
    }

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        type Build<T> = fn(InstructionSet, &Points<T>, &[T]) -> Result<Layout<T>, Error>;
        Self::from_layout(space, set, |space| {
            for_float!(Build, build::build)(set, points, space.caps())
        })
    }

    fn from_layout(
        space: Space<T>,
        set: InstructionSet,
        layout: impl FnOnce(&Space<T>) -> Result<Layout<T>, Error>,
    ) -> Result<Self, Error> {
        type Choose<T> = fn(InstructionSet, &Space<T>) -> [Single<T>; 2];
        if !Self::serves(&space) {
            return Err(Error::unsupported(Self::NAME, &space));
        }
        let singles = for_float!(Choose, kernels::singles)(set, &space);
        Ok(Self {
            layout: layout(&space)?,
            space,
            set,
            singles,
            #[cfg(feature = "all-indexes")]
            stand_in: None,
        })
    }

    /// Lets the tree hand a batch over to a scan that would be quicker.
    #[cfg(feature = "all-indexes")]
    pub(crate) fn with_stand_in(self) -> Self {
        Self { stand_in: StandIn::new(&self.space), ..self }
    }
}

impl<T: Float> Index<T> for KdTree<T> {}

impl<T: Float> Engine<T> for KdTree<T> {
    #[inline]
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        self.singles[usize::from(goal.wants_one_row())](self, query, goal, found);
    }

    #[cfg(feature = "all-indexes")]
    fn prepare(&self, queries: &[T], goal: &Goal<T>) -> Option<&dyn Index<T>> {
        self.stand_in.as_ref()?.for_batch(self, queries, goal)
    }

    fn search_run(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        for_float!(SearchRun, kernels::search_run)(self, queries, goal, answers);
    }

    #[cfg(feature = "all-indexes")]
    fn count_run<'g>(
        &self,
        queries: &[T],
        answers: &mut Answers<'_, T>,
        goal: &dyn Fn(usize) -> Goal<'g, T>,
    ) -> bool {
        use self::count::CountRun;
        for_float!(CountRun, count::count_run)(self, queries, answers, goal);
        true
    }

    /// Queries are ordered within a run, so those of a short one lie too far apart to share leaves.
    fn shortest_run(&self, per_thread: usize) -> usize {
        (per_thread / 2).min(4096)
    }

    fn structure_name(&self) -> &'static str {
        Self::NAME
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.layout.shape.rows
    }
}

impl<T: Float> StaticEngine<T> for KdTree<T> {
    fn bytes(&self) -> usize {
        #[cfg(feature = "all-indexes")]
        if let Some(stand_in) = &self.stand_in {
            return self.layout.memory() + stand_in.memory();
        }
        self.layout.memory()
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.layout.copy_rows(rows).into()
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }

    fn profile_one(&self, query: &[T], goal: &Goal<T>) -> Counts {
        type Counted<T> = fn(&KdTree<T>, &[T], &Goal<T>, &mut Candidates<T>) -> Counts;
        for_float!(Counted, kernels::counted)(self, query, goal, &mut Candidates::default())
    }

    fn calls_to_build(&self) -> Option<u64> {
        Some(0)
    }
}
