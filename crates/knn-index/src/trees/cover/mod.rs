//! The cover tree. `divide` makes one node, and this file joins the nodes and walks them.

mod divide;

use std::borrow::Cow;
use std::ops::Range;

use knn_engine::parallel;
use knn_metric::{Float, Metric, Points};

use self::divide::{Division, Group, Member, divide, radius_of};
use super::rows::Rows;
use crate::error::Error;
use crate::structure::{Best, Gap, Shell, Space, Structure, Triangle, enter};

/// A cover tree: for any true metric, on data of few intrinsic dimensions. A query never measures a
/// row twice, nor anything but rows.
///
/// A node has a row as its centre, and a radius that holds all rows under it. It keeps the three
/// rules of Beygelzimer, Kakade and Langford's tree, with the radius as its scale:
///
/// - **Nesting.** The centre is also the centre of one of its children.
/// - **Separation.** The children's centres are more than half the radius apart.
/// - **Covering.** Every other row goes to the nearest of them, which is within half the radius.
///
/// In many dimensions, covering would make nearly every row a centre, and building would take
/// quadratic time. So a node stops at 32 new centres, and then each child has half its radius or at
/// most half its rows.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) include the triangle inequality,
/// and only ever calls it on rows and queries.
///
/// ```
/// # use knn_index::{CoverTree, Index, Manhattan, Points};
/// let points = Points::from_rows(&[[0.0, 0.0], [1.0, 1.0], [8.0, 9.0], [9.0, 9.0]])?;
/// let tree = CoverTree::build_with(&points, Manhattan, 1)?;
/// assert_eq!(tree.nearest(&[7.0, 7.0], 1)?[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct CoverTree<T: Float> {
    pub(crate) rows: Rows<T>,
    triangle: Triangle<T>,
    /// Level after level. The root holds only the first centre.
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The rows that a visit measures: the children's new centres, or all rows of a leaf.
    positions: Range<usize>,
    children: Range<usize>,
    /// Its centre: 0 for its parent's own, and i + 1 for the row at the parent's i-th position.
    centre: usize,
    /// The ball around its centre that holds its rows.
    ball: Shell,
}

/// A node that waits for its visit.
struct Pending<T> {
    node: usize,
    /// The reduced distance to its centre.
    distance: T,
    /// How far the query is outside its ball.
    gap: Gap,
}

impl<T: Float> CoverTree<T> {
    /// The most rows in a leaf under [`build`](Self::build). Only equal rows make a larger one.
    pub const LEAF_SIZE: usize = 64;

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
        let triangle = Triangle::of(&space, Self::NAME)?;
        let mut rows = Rows::new(space, points, leaf_size);
        let all = std::mem::take(&mut rows.order);

        // The first row is the first centre, and all the others are under it.
        let mut root =
            Division { rows: Vec::from_iter(all.first().copied()), ..Division::default() };
        if all.len() > 1 {
            root.groups.push((1, all[1..].iter().map(|&row| Member::new(&rows, 0, row)).collect()));
            root.calls = all.len() - 1;
        }

        // Each round turns one level's divisions into nodes, and divides the groups of the next.
        let (mut nodes, mut level) = (vec![Node::default()], vec![root]);
        while !level.is_empty() {
            let mut groups: Vec<Group> = Vec::new();
            for (node, division) in (nodes.len() - level.len()..).zip(level) {
                nodes[node].positions = rows.order.len()..rows.order.len() + division.rows.len();
                nodes[node].children = nodes.len()..nodes.len() + division.groups.len();
                rows.order.extend(division.rows);
                rows.build_calls += division.calls as u64;
                for (centre, group) in division.groups {
                    let ball = triangle.widen(0.0, radius_of(&group));
                    nodes.push(Node { centre, ball, ..Node::default() });
                    groups.push(group);
                }
            }
            let steps = groups.first().map_or(0, Vec::len) * rows.space.width();
            level = parallel::try_map(groups.len(), steps, &|group| {
                Ok::<_, Error>(divide(&rows, groups[group].clone()))
            })?;
        }
        Ok(Self { rows: rows.arranged()?, triangle, nodes })
    }
}

impl<T: Float> Structure for CoverTree<T> {
    type Float = T;
    const NAME: &'static str = "cover-tree";

    /// The tree has a level for each halving of the scale, which may be too many for recursion.
    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        let space = &self.rows.space;
        let mut pending = vec![Pending { node: 0, distance: T::ZERO, gap: Gap::default() }];
        let mut to_centres = Vec::new();
        while let Some(Pending { node, distance, gap }) = pending.pop() {
            if self.triangle.rules_out(gap, best) {
                continue;
            }
            // The distance to the node's own centre is known already.
            let Node { positions, children, .. } = &self.nodes[node];
            to_centres.clear();
            to_centres.push(distance);
            best.visit(positions.len());
            for position in positions.clone() {
                let distance = space.reduced_distance(query, self.rows.points.row(position));
                best.offer(distance, self.rows.order[position]);
                to_centres.push(distance);
            }

            let first = pending.len();
            for node in children.clone() {
                let Node { centre, ball, .. } = self.nodes[node];
                let distance = to_centres[centre];
                let gap = self.triangle.at(distance).gap(ball);
                if !self.triangle.rules_out(gap, best) {
                    pending.push(Pending { node, distance, gap });
                }
            }
            // The nearest centre goes on top, since its rows are likely to lower the limit most.
            pending[first..].sort_by(|a, b| b.distance.to_f64().total_cmp(&a.distance.to_f64()));
        }
    }

    fn metric_space(&self) -> &Space<T> {
        &self.rows.space
    }

    fn row_count(&self) -> usize {
        self.rows.order.len()
    }

    fn bytes(&self) -> usize {
        self.rows.memory() + size_of_val(&*self.nodes)
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.rows.copy(rows).into()
    }

    fn calls_to_build(&self) -> Option<u64> {
        Some(self.rows.build_calls)
    }
}
