use std::fmt;
use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use super::arranged::{Access, Arranged};
use super::entries::Entry;
use super::{entries, shortcuts, tree};
use crate::error::Error;
use crate::structure::{Best, Structure};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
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
#[derive(Clone, Debug)]
pub struct ClassicKdTree<T: Float> {
    /// A subtree is a run of places, with its root in the middle. So it needs no pointers.
    arranged: Arranged<T>,
}

tree!(ClassicKdTree, "classic-kd-tree");

/// A subtree's root, and its left and right subtrees.
fn parts(subtree: Range<usize>) -> (usize, Range<usize>, Range<usize>) {
    let root = subtree.start + subtree.len() / 2;
    (root, subtree.start..root, root + 1..subtree.end)
}

fn arrange<T: Float>(subtree: &mut [Entry<T>], points: &Points<T>, depth: usize) {
    if subtree.len() > 1 {
        let (rows, root) = (subtree.len(), subtree.len() / 2);
        entries::key_by(subtree, points, |point| point[depth % point.len()]);
        entries::select(subtree, root);
        let (left, right) = subtree.split_at_mut(root);
        let right = &mut right[1..];
        entries::both(
            rows,
            || arrange(left, points, depth + 1),
            || arrange(right, points, depth + 1),
        );
    }
}

impl<T: Float> ClassicKdTree<T> {
    pub(crate) fn in_space(space: Space<T>, points: &Points<T>) -> Result<Self, Error> {
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let mut order = entries::all(points);
        arrange(&mut order, points, 0);
        Ok(Self { arranged: Arranged::new(space, points, order, Access::Points)? })
    }

    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(0..self.arranged.len(), 0, query, &mut query.to_vec(), best);
    }

    /// `foot` is a copy of the query, to be moved onto a node's plane.
    fn descend<const COUNTING: bool>(
        &self,
        subtree: Range<usize>,
        depth: usize,
        query: &[T],
        foot: &mut [T],
        best: &mut Best<T, COUNTING>,
    ) {
        if subtree.is_empty() {
            return;
        }
        let (root, left, right) = parts(subtree);
        let axis = depth % query.len();
        let plane = self.arranged.point(root)[axis];
        let (near, far) = if query[axis] < plane { (left, right) } else { (right, left) };
        self.descend(near, depth + 1, query, foot, best);

        // The root and the far side are on the plane or beyond it, where nothing is nearer than
        // the foot of the perpendicular.
        foot[axis] = plane;
        let bound = self.arranged.space.bound_beyond(query, foot);
        foot[axis] = query[axis];
        if bound > best.limit() {
            return best.visit(0);
        }
        self.arranged.offer(root..root + 1, query, best);
        self.descend(far, depth + 1, query, foot, best);
    }

    /// Every node's subtree and depth, parents first and left before right.
    fn nodes(&self) -> impl Iterator<Item = (Range<usize>, usize, &'static str)> {
        let mut pending = vec![(0..self.arranged.len(), 0, "")];
        std::iter::from_fn(move || {
            let node = std::iter::from_fn(|| pending.pop()).find(|node| !node.0.is_empty())?;
            let (_, left, right) = parts(node.0.clone());
            pending.extend([(right, node.1 + 1, "right: "), (left, node.1 + 1, "left: ")]);
            Some(node)
        })
    }

    fn node_bytes(&self) -> usize {
        0
    }
}

/// One line for each node. Under a metric that maps its rows, these are the mapped points.
impl<T: Float> fmt::Display for ClassicKdTree<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (subtree, depth, side) in self.nodes() {
            let (is_leaf, root) = (subtree.len() == 1, parts(subtree).0);
            let point: Vec<_> = self.arranged.point(root).iter().map(T::to_string).collect();
            let (indent, row) = ("  ".repeat(depth), self.arranged.rows[root]);
            write!(out, "{indent}{side}({}) row {row}", point.join(", "))?;
            if is_leaf { writeln!(out)? } else { writeln!(out, ", axis {}", depth % point.len())? }
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
impl<T: Float> ClassicKdTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        self.arranged.write(out)
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let tree = Self { arranged: Arranged::read(source, space, len, Access::Points)? };
        let arranged = &tree.arranged;
        for (subtree, depth, _) in tree.nodes() {
            let ((root, left, right), axis) = (parts(subtree), depth % arranged.space.width());
            let plane = arranged.point(root)[axis];
            if arranged.extent(left, axis).1 > plane || arranged.extent(right, axis).0 < plane {
                return Err(FileError::wrong_side(root));
            }
        }
        Ok(tree)
    }
}
