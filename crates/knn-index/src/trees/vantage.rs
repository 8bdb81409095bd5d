use std::borrow::Cow;
use std::ops::Range;

use knn_metric::{Float, Metric, Points};

use super::halving::halve;
use super::rows::{Rows, partition};
use crate::error::Error;
use crate::structure::{Best, Shell, Space, Structure, Triangle, enter};

/// A vantage-point tree: for any true metric, at one distance a node.
///
/// Each node takes a row at the edge of its rows as its vantage point, and parts the nearer half
/// from the farther. Either half lies in a shell around that point. Building takes O(n log n)
/// distances.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) include the triangle inequality,
/// and only ever calls it on rows and queries. [`items`](crate::items) has it for things that are
/// not vectors.
///
/// ```
/// # use knn_index::{BuiltinMetric, Index, Points, VpTree};
/// let words = Points::from_rows(&[[3.0, 1.0, 20.0, 19.0], [4.0, 15.0, 7.0, 19.0]])?;
/// let tree = VpTree::build(&words, BuiltinMetric::Hamming)?;
/// assert_eq!(tree.nearest(&[8.0, 15.0, 7.0, 19.0], 1)?[0].row, 1);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct VpTree<T: Float> {
    pub(crate) rows: Rows<T>,
    triangle: Triangle<T>,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The row that is its vantage point.
    vantage: u32,
    /// For each half, where its rows lie around the vantage point.
    shells: [Shell; 2],
}

impl Node {
    /// `extents` has the least and the greatest reduced distance in each half.
    fn new<T: Float>(vantage: u32, extents: [(T, T); 2], triangle: &Triangle<T>) -> Self {
        let shell = |(least, greatest)| triangle.between(least, greatest);
        Self { vantage, shells: extents.map(shell) }
    }
}

impl<T: Float> VpTree<T> {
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
        let triangle = Triangle::of(&space, Self::NAME)?;
        let mut rows = Rows::new(space, points, leaf_size);
        let nodes = rows.halve_all(&|all, rows, half| {
            let (vantage, calls) = all.far_row(rows, rows[0]);
            let extents = partition(rows, half, |row| all.distance(all.point(vantage), row));
            (Node::new(vantage, extents, &triangle), calls + rows.len())
        });
        Ok(Self { rows: rows.arranged()?, triangle, nodes })
    }

    /// The walk, for a query that is known only by its reduced `distance` to each point.
    pub(crate) fn walk_by<const COUNTING: bool>(
        &self,
        distance: impl Fn(&[T]) -> T,
        best: &mut Best<T, COUNTING>,
    ) {
        self.descend(self.rows.leaves(), &distance, best);
    }

    fn descend<const COUNTING: bool>(
        &self,
        leaves: Range<usize>,
        distance: &impl Fn(&[T]) -> T,
        best: &mut Best<T, COUNTING>,
    ) {
        if leaves.len() < 2 {
            return self.rows.offer(self.rows.positions(leaves), distance, best);
        }
        best.visit(0);
        best.count_other_calls(1);
        let (node, halves) = halve(&leaves);
        let Node { vantage, shells } = &self.nodes[node];
        let away = distance(self.rows.point(*vantage));

        // No row of a half is nearer than the gap between the query and that half's shell.
        let own = self.triangle.at(away);
        let gaps = shells.map(|shell| own.gap(shell));
        let nearer = usize::from(gaps[1] < gaps[0]);
        for half in [nearer, 1 - nearer] {
            if !self.triangle.rules_out(gaps[half], best) {
                self.descend(halves[half].clone(), distance, best);
            }
        }
    }
}

/// What saving and loading need.
#[cfg(feature = "serde")]
impl<T: Float> VpTree<T> {
    /// The position of each node's vantage point.
    pub(crate) fn vantage_positions(&self) -> Vec<u32> {
        self.nodes.iter().map(|node| self.rows.positions[node.vantage as usize]).collect()
    }

    /// The tree of rows that are in order already, whose nodes have these vantage points.
    pub(crate) fn of_rows(mut rows: Rows<T>, vantages: Vec<u32>) -> Result<Self, Error> {
        let triangle = Triangle::of(&rows.space, Self::NAME)?;
        let mut nodes = Vec::new();
        for (halves, vantage) in rows.nodes().into_iter().zip(vantages) {
            let halves = halves.map(|leaves| &rows.order[rows.positions(leaves)]);
            let distance = |&row: &u32| rows.distance(rows.point(vantage), row);
            let extents = halves.map(|half| super::rows::extent(half.iter().map(distance)));
            nodes.push(Node::new(vantage, extents, &triangle));
            rows.build_calls += (halves[0].len() + halves[1].len()) as u64;
        }
        Ok(Self { rows, triangle, nodes })
    }

    /// The first node whose inner half reaches beyond its outer half by more than rounding explains.
    pub(crate) fn misplaced_node(&self) -> Option<usize> {
        self.nodes.iter().position(|node| self.triangle.overlap(node.shells[0], node.shells[1]))
    }
}

impl<T: Float> Structure for VpTree<T> {
    type Float = T;
    const NAME: &'static str = "vp-tree";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.walk_by(|point| self.rows.space.reduced_distance(query, point), best);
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
