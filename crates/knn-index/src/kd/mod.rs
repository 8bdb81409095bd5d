mod build;
mod layout;
mod measure;
mod order;
#[cfg(feature = "serde")]
mod save;
mod shape;
mod walk;

use std::borrow::Cow;
use std::ops::Range;

use knn_metric::Norm;

use self::layout::Layout;
use self::walk::Walk;
use crate::index::enter;
use crate::simd::{Real, for_float};
use crate::{
    Answers, Counts, Error, Float, Found, Goal, Index, InstructionSet, Metric, Points, Space,
};

/// A kd-tree for speed: the index for up to about 16 dimensions, or for data that lies near a
/// surface of so few.
///
/// It halves the points at the median of their widest side, down to leaves of 32. A node spans four
/// halvings and holds the bounding boxes of its 16 children, so one vector computation measures
/// them all, as one does a leaf's rows. Building takes O(n log n) and a query about O(log n + k).
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) allow boxes.
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points};
/// let points = Points::from_rows(&[[2.0, 3.0], [5.0, 4.0], [9.0, 6.0]])?;
/// let tree = KdTree::build(&points, Euclidean)?;
/// assert_eq!(tree.nearest(&[8.0, 4.5], 1)?[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Debug)]
pub struct KdTree<T: Float> {
    space: Space<T>,
    layout: Layout<T>,
    set: InstructionSet,
    walks: [Walk<T>; 2],
    kernels: Kernels<T>,
}

#[derive(Clone, Copy, Debug)]
struct Kernels<T: Float> {
    build: fn(InstructionSet, &Points<T>) -> Result<Layout<T>, Error>,
    walks: fn(Option<Norm>, usize) -> [Walk<T>; 2],
    count: fn(&KdTree<T>, &[T], &Goal<T>) -> Counts,
    order: fn(&KdTree<T>, &[T], u32) -> Vec<u32>,
}

impl<T: Real> Kernels<T> {
    const ALL: Self =
        Self { build: build::build, walks: walk::choose, count: walk::count, order: order::order };
}

static SINGLE: Kernels<f32> = Kernels::ALL;
static DOUBLE: Kernels<f64> = Kernels::ALL;

/// A tree of fewer bytes stays in the cache, whatever the order of the queries.
const CACHED_BYTES: usize = 1 << 20;
/// Ordered queries are gathered this many at a time, so that their cache misses overlap.
const GATHERED: usize = 32;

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
        space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes)
    }

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        set: InstructionSet,
    ) -> Result<Self, Error> {
        Self::from_layout(space, set, |kernels| (kernels.build)(set, points))
    }

    fn from_layout(
        space: Space<T>,
        set: InstructionSet,
        layout: impl FnOnce(&Kernels<T>) -> Result<Layout<T>, Error>,
    ) -> Result<Self, Error> {
        if !Self::serves(&space) {
            return Err(Error::unsupported(Self::NAME, &space));
        }
        let kernels: Kernels<T> = for_float(SINGLE, DOUBLE);
        let walks = (kernels.walks)(space.norm(), space.width());
        Ok(Self { layout: layout(&kernels)?, space, set, walks, kernels })
    }

    /// How many levels below the root to sort this many queries by: as many as leave a few
    /// queries to each node.
    fn sorted_levels(&self, queries: usize) -> u32 {
        let shape = &self.layout.shape;
        let useful = |&levels: &u32| shape.first_of_level(levels) < queries;
        let deepest = (1..shape.levels).take_while(useful).last().unwrap_or(0);
        if self.layout.memory() < CACHED_BYTES { 0 } else { deepest }
    }
}

impl<T: Float> Index<T> for KdTree<T> {
    #[inline]
    fn rank(&self, query: &[T], goal: &Goal<T>, found: &mut Found<T>) {
        self.walks[usize::from(goal.k > 1 || goal.filter.is_some())](self, query, goal, found);
    }

    fn rank_batch(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        let width = self.layout.width;
        let order = (self.kernels.order)(self, queries, self.sorted_levels(queries.len() / width));
        let (mut found, mut gathered) =
            (Found::default(), vec![T::ZERO; order.len().min(GATHERED) * width]);
        for numbers in order.chunks(GATHERED) {
            for axis in 0..width {
                for (query, &number) in gathered.chunks_exact_mut(width).zip(numbers) {
                    query[axis] = queries[number as usize * width + axis];
                }
            }
            for (query, &number) in gathered.chunks_exact(width).zip(numbers) {
                self.rank(query, goal, &mut found);
                if answers.put(number as usize, &mut found).is_break() {
                    return;
                }
            }
        }
    }

    fn count_ranking(&self, query: &[T], goal: &Goal<T>) -> Option<Counts> {
        Some((self.kernels.count)(self, query, goal))
    }

    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn space(&self) -> &Space<T> {
        &self.space
    }

    fn len(&self) -> usize {
        self.layout.shape.rows
    }

    fn memory(&self) -> usize {
        self.layout.memory()
    }

    fn values(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        let mut values = vec![T::ZERO; rows.len() * self.layout.width];
        self.layout.copy_rows(rows.start, &mut values);
        Cow::Owned(values)
    }

    #[cfg(feature = "serde")]
    fn write_sections(&self, out: &mut crate::file::Writer) -> Result<(), crate::file::FileError> {
        self.write(out)
    }
}
