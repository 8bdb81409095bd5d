//! The kd-tree as Bentley described it in 1975.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use knn_metric::{Float, Metric, Points};

use crate::error::{Error, MAX_ROWS};
use crate::structure::{Best, Space, Structure, enter};

/// The kd-tree of the textbooks, to be read and taught from. For speed, use
/// [`KdTree`](crate::KdTree).
///
/// Each node holds one point: the median of its subtree along one axis, with the axes taken in
/// turn. A search descends to the query's leaf and backtracks, crossing a node's plane only if that
/// is no farther than the k-th best row. Building takes O(n log n), and a query about O(log n) in
/// few dimensions.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) allow boxes, and prints itself.
///
/// ```
/// # use knn_index::{ClassicKdTree, Euclidean, Index, Points};
/// let points = [[2.0, 3.0], [5.0, 4.0], [9.0, 6.0], [4.0, 7.0], [8.0, 1.0], [7.0, 2.0]];
/// let tree = ClassicKdTree::build(&Points::from_rows(&points)?, Euclidean)?;
/// assert_eq!(points[tree.nearest(&[3.0, 4.5], 1)?[0].row], [2.0, 3.0]);
/// assert_eq!(tree.to_string(), "\
/// (7, 2) row 5, axis 0
///   left: (5, 4) row 1, axis 1
///     left: (2, 3) row 0
///     right: (4, 7) row 3
///   right: (9, 6) row 2, axis 1
///     left: (8, 1) row 4
/// ");
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone)]
pub struct ClassicKdTree<T: Float> {
    pub(crate) space: Space<T>,
    pub(crate) points: Points<T>,
    /// The rows' numbers. A subtree is a slice of these with its root in the middle, the left subtree
    /// before the root and the right one after it. The tree therefore needs no pointers.
    pub(crate) order: Vec<u32>,
    pub(crate) leaf_size: usize,
}

/// Takes a subtree apart into its left subtree, the row at its root, and its right subtree.
pub(crate) fn parts(subtree: &[u32]) -> (&[u32], u32, &[u32]) {
    let middle = subtree.len() / 2;
    (&subtree[..middle], subtree[middle], &subtree[middle + 1..])
}

/// Arranges some rows as a subtree whose root is at this depth.
fn arrange<T: Float>(rows: &mut [u32], depth: usize, points: &Points<T>, leaf_size: usize) {
    if rows.len() <= leaf_size {
        return;
    }
    // Put the median along this axis in the middle, with no higher row before it and no lower after.
    let axis = depth % points.dimension();
    let coordinate = |row: &u32| points.row(*row as usize)[axis].to_f64();
    let (left, _, right) =
        rows.select_nth_unstable_by(rows.len() / 2, |a, b| coordinate(a).total_cmp(&coordinate(b)));
    arrange(left, depth + 1, points, leaf_size);
    arrange(right, depth + 1, points, leaf_size);
}

impl<T: Float> ClassicKdTree<T> {
    /// Under [`build`](Self::build), a leaf holds one row, like any other node.
    pub const LEAF_SIZE: usize = 1;

    /// Builds a tree that shares the points.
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

    pub(crate) fn in_space(
        space: Space<T>,
        points: Points<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        // The search relies on a distance that cannot shrink as the gap along one axis grows.
        if !space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes) {
            return Err(Error::unsupported(Self::NAME, &space));
        }
        let leaf_size = leaf_size.clamp(1, MAX_ROWS);
        let mut order = Vec::from_iter(0..points.len() as u32);
        arrange(&mut order, 0, &points, leaf_size);
        Ok(Self { space, points, order, leaf_size })
    }

    /// The most rows in a leaf.
    pub fn leaf_size(&self) -> usize {
        self.leaf_size
    }

    /// Offers `best` the rows of a subtree that may be among the nearest. It keeps the best rows so
    /// far, and its limit is the distance of the k-th. `foot` is a copy of the query to work in.
    fn descend<const COUNTING: bool>(
        &self,
        subtree: &[u32],
        depth: usize,
        query: &[T],
        foot: &mut [T],
        best: &mut Best<T, COUNTING>,
    ) {
        if subtree.is_empty() {
            return;
        }
        // Where each node holds one row, a leaf is a node without children and has a plane too.
        if subtree.len() <= self.leaf_size && self.leaf_size > 1 {
            return self.measure(subtree, query, best);
        }

        // Search the side of the root's plane that the query is on.
        let (left, root, right) = parts(subtree);
        let axis = depth % query.len();
        let plane = self.points.row(root as usize)[axis];
        let (near, far) = if query[axis] < plane { (left, right) } else { (right, left) };
        self.descend(near, depth + 1, query, foot, best);

        // The root and the far side are on the plane or beyond it. Nothing there is nearer than the
        // foot of the perpendicular, which is the query moved onto the plane.
        foot[axis] = plane;
        let distance_to_plane = self.space.bound_beyond(query, foot);
        foot[axis] = query[axis];
        best.count_other_calls(1);

        // A row at exactly the limit may still win its tie, so only a greater distance rules out.
        if distance_to_plane > best.limit() {
            return best.visit(0);
        }
        self.measure(&[root], query, best);
        self.descend(far, depth + 1, query, foot, best);
    }

    /// Offers `best` the rows of one node, each with its distance from the query.
    fn measure<const COUNTING: bool>(
        &self,
        rows: &[u32],
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(rows.len());
        for &row in rows {
            best.offer(self.space.reduced_distance(query, self.points.row(row as usize)), row);
        }
    }

    /// Prints a line for each node of a subtree, whose root is on this `side` of its parent.
    fn print(
        &self,
        subtree: &[u32],
        depth: usize,
        side: &str,
        out: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let describe = |&row: &u32| {
            let point = Vec::from_iter(self.points.row(row as usize).iter().map(T::to_string));
            format!("({}) row {row}", point.join(", "))
        };
        if subtree.is_empty() {
            return Ok(());
        }
        write!(out, "{}{side}", "  ".repeat(depth))?;
        if subtree.len() <= self.leaf_size {
            return writeln!(out, "{}", Vec::from_iter(subtree.iter().map(describe)).join("; "));
        }
        let (left, root, right) = parts(subtree);
        writeln!(out, "{}, axis {}", describe(&root), depth % self.points.dimension())?;
        self.print(left, depth + 1, "left: ", out)?;
        self.print(right, depth + 1, "right: ", out)
    }
}

/// One line for each node. Under a metric that maps its rows, these are the mapped points.
impl<T: Float> fmt::Display for ClassicKdTree<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(&self.order, 0, "", out)
    }
}

// This gives the tree the methods of `Index`, such as `nearest` and `search_batch`.
impl<T: Float> Structure for ClassicKdTree<T> {
    type Float = T;
    const NAME: &'static str = "classic-kd-tree";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(&self.order, 0, query, &mut query.to_vec(), best);
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.points.as_slice()) + size_of_val(&*self.order)
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }

    fn calls_to_build(&self) -> Option<u64> {
        Some(0)
    }
}
