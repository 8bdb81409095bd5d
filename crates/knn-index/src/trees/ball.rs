use std::borrow::Cow;
use std::ops::Range;

use knn_engine::parallel;
use knn_metric::{Float, Metric, Points};

use super::halving::halve;
use super::rows::{Rows, extent, partition};
use crate::error::Error;
use crate::structure::{Best, Shell, Space, Structure, Triangle, enter};

/// A ball tree: for any true metric, and for clustered data of more dimensions than boxes suit.
///
/// It takes two rows that lie far apart, gives half the rows to the side of each, and so on down to
/// the leaves. A node keeps a ball around each of its halves, and a search skips a ball that lies
/// wholly beyond the k-th best row. Building takes O(n log n) distances.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) include the triangle inequality.
/// A metric of your own is only ever called on rows and queries.
///
/// ```
/// # use knn_index::{BallTree, BuiltinMetric, Index, Points};
/// let baskets = Points::from_rows(&[[1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]])?;
/// let tree = BallTree::build(&baskets, BuiltinMetric::Jaccard)?;
/// assert_eq!(tree.nearest(&[1.0, 0.0, 0.0], 1)?[0].distance, 0.5);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct BallTree<T: Float> {
    pub(crate) rows: Rows<T>,
    triangle: Triangle<T>,
    /// For each node, the balls around its two halves.
    balls: Vec<[Ball<T>; 2]>,
}

#[derive(Clone, Debug)]
struct Ball<T> {
    centre: Vec<T>,
    /// Where its rows lie around the centre.
    shell: Shell,
}

impl<T: Float> BallTree<T> {
    /// The most rows in a leaf under [`build`](Self::build).
    pub const LEAF_SIZE: usize = 32;

    /// Builds a tree of a copy of the points.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, Self::LEAF_SIZE)
    }

    /// Builds a tree with at most `leaf_size` rows in a leaf. A size of 0 counts as 1.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Self::in_space(space, points, leaf_size)
    }

    /// The most rows in a leaf.
    pub fn leaf_size(&self) -> usize {
        self.rows.leaf_size
    }

    pub(crate) fn in_space(
        space: Space<T>,
        points: Points<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        Triangle::of(&space, Self::NAME)?;
        let mut rows = Rows::new(space, points, leaf_size);
        rows.halve_all(&|all, rows, half| {
            // Find two rows that lie far apart, and sort the rows by which of them they are nearer to.
            let (first, calls) = all.far_row(rows, rows[0]);
            let (second, _) = all.far_row(rows, first);
            let (first, second) = (all.point(first), all.point(second));
            partition(rows, half, |row| all.distance(first, row) - all.distance(second, row));
            ((), 2 * calls + 2 * rows.len())
        });
        Self::of_rows(rows.arranged()?)
    }

    /// Puts a ball around each half of each node.
    pub(crate) fn of_rows(mut rows: Rows<T>) -> Result<Self, Error> {
        let triangle = Triangle::of(&rows.space, Self::NAME)?;
        let ball_around = |leaves: &Range<usize>| {
            let members = &rows.order[rows.positions(leaves.clone())];
            let (centre, calls) = centre_of(&rows, members);
            let (_, farthest) = extent(members.iter().map(|&row| rows.distance(&centre, row)));
            (Ball { centre, shell: triangle.between(T::ZERO, farthest) }, calls + members.len())
        };
        let nodes = rows.nodes();
        let steps = rows.leaf_size.saturating_mul(rows.space.width());
        let made = parallel::try_map(nodes.len(), steps, &|node| {
            Ok::<_, Error>(nodes[node].each_ref().map(ball_around))
        })?;
        rows.build_calls += made.iter().flatten().map(|&(_, calls)| calls as u64).sum::<u64>();
        let balls = made.into_iter().map(|halves| halves.map(|(ball, _)| ball)).collect();
        Ok(Self { rows, triangle, balls })
    }

    fn descend<const COUNTING: bool>(
        &self,
        leaves: Range<usize>,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        let space = &self.rows.space;
        let distance = |point: &[T]| space.reduced_distance(query, point);
        if leaves.len() < 2 {
            return self.rows.offer(self.rows.positions(leaves), distance, best);
        }
        best.visit(0);
        best.count_other_calls(2);
        let (node, halves) = halve(&leaves);
        let balls = &self.balls[node];
        let to_centres = [distance(&balls[0].centre), distance(&balls[1].centre)];

        // The nearer ball goes first, since its rows are likely to lower the limit most.
        let nearer = usize::from(to_centres[1] < to_centres[0]);
        for half in [nearer, 1 - nearer] {
            // No row in a ball is nearer than the distance to its centre, less its radius.
            let gap = self.triangle.at(to_centres[half]).gap(balls[half].shell);
            if !self.triangle.rules_out(gap, best) {
                self.descend(halves[half].clone(), query, best);
            }
        }
    }
}

/// A centre for some rows, and the calls of the metric that choosing it took. Any centre gives exact
/// answers, since the radius is measured from it.
fn centre_of<T: Float>(all: &Rows<T>, rows: &[u32]) -> (Vec<T>, usize) {
    const SAMPLE: usize = 12;
    if all.space.norm().is_some() {
        // This is the mean. Each value is divided first, so that the sum stays in the points' range.
        let (weight, mut sums) = (1.0 / rows.len() as f64, vec![0.0; all.space.width()]);
        for &row in rows {
            sums.iter_mut().zip(all.point(row)).for_each(|(sum, x)| *sum += x.to_f64() * weight);
        }
        return (sums.into_iter().map(T::from_f64).collect(), 0);
    }
    // Another metric may make no sense of a mean. Of a sample of the rows, the centre is then the one
    // whose greatest distance to the others is least.
    let sample = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(SAMPLE)));
    let farthest = |from| extent(sample.iter().map(|&to| all.distance(all.point(from), to))).1;
    let radii = sample.iter().map(|&row| (farthest(row).to_f64(), row));
    let central = radii.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(rows[0], |(_, row)| row);
    (all.point(central).to_vec(), sample.len().pow(2))
}

impl<T: Float> Structure for BallTree<T> {
    type Float = T;
    const NAME: &'static str = "ball-tree";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(self.rows.leaves(), query, best);
    }

    fn metric_space(&self) -> &Space<T> {
        &self.rows.space
    }

    fn row_count(&self) -> usize {
        self.rows.order.len()
    }

    fn bytes(&self) -> usize {
        self.rows.memory()
            + 2 * self.balls.len()
                * (size_of::<Ball<T>>() + self.rows.space.width() * size_of::<T>())
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.rows.copy(rows).into()
    }

    fn calls_to_build(&self) -> Option<u64> {
        Some(self.rows.build_calls)
    }
}
