use std::fmt;
use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use super::arranged::{Access, Arranged};
use super::entries::Entry;
use super::{entries, shortcuts, tree, valid_leaf_size};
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

tree!(ClassicKdTree, "classic-kd-tree", build_with);

/// A subtree's root, and its left and right subtrees.
fn parts(subtree: Range<usize>) -> (usize, Range<usize>, Range<usize>) {
    let root = subtree.start + subtree.len() / 2;
    (root, subtree.start..root, root + 1..subtree.end)
}

fn arrange<T: Float>(subtree: &mut [Entry<T>], points: &Points<T>, leaf_size: usize, depth: usize) {
    if subtree.len() > leaf_size {
        let (rows, root) = (subtree.len(), subtree.len() / 2);
        entries::key_by(subtree, points, |point| point[depth % point.len()]);
        entries::select(subtree, root);
        let (left, right) = subtree.split_at_mut(root);
        let right = &mut right[1..];
        entries::both(
            rows,
            || arrange(left, points, leaf_size, depth + 1),
            || arrange(right, points, leaf_size, depth + 1),
        );
    }
}

impl<T: Float> ClassicKdTree<T> {
    /// Under [`build`](Self::build), a leaf is a node like any other.
    pub const LEAF_SIZE: usize = 1;

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        let leaf_size = valid_leaf_size(leaf_size);
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let mut order = entries::all(points);
        arrange(&mut order, points, leaf_size, 0);
        Ok(Self { arranged: Arranged::new(space, points, order, leaf_size, Access::Points)? })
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
        } else if subtree.len() <= self.leaf_size() && self.leaf_size() > 1 {
            return self.arranged.offer(subtree, query, best);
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
        best.count_other_calls(1);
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
            if node.0.len() > self.leaf_size() {
                let (_, left, right) = parts(node.0.clone());
                pending.extend([(right, node.1 + 1, "right: "), (left, node.1 + 1, "left: ")]);
            }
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
            let describe = |place| {
                let point: Vec<_> = self.arranged.point(place).iter().map(T::to_string).collect();
                format!("({}) row {}", point.join(", "), self.arranged.rows[place])
            };
            write!(out, "{}{side}", "  ".repeat(depth))?;
            if subtree.len() <= self.leaf_size() {
                writeln!(out, "{}", Vec::from_iter(subtree.map(describe)).join("; "))?;
            } else {
                let axis = depth % self.arranged.space.width();
                writeln!(out, "{}, axis {axis}", describe(parts(subtree).0))?;
            }
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
impl<T: Float> ClassicKdTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        self.arranged.write(out)?;
        if out.version > 1 { out.value(&(self.leaf_size() as u32)) } else { Ok(()) }
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let shape = |source: &mut Source| {
            Ok((if source.version > 1 { source.any_leaf_size()? } else { 1 }, Access::Points))
        };
        let tree = Self { arranged: Arranged::read(source, space, len, shape)? };
        let arranged = &tree.arranged;
        for (subtree, depth, _) in tree.nodes().filter(|node| node.0.len() > tree.leaf_size()) {
            let ((root, left, right), axis) = (parts(subtree), depth % arranged.space.width());
            let plane = arranged.point(root)[axis];
            if arranged.extent(left, axis).1 > plane || arranged.extent(right, axis).0 < plane {
                return Err(FileError::wrong_side(root));
            }
        }
        Ok(tree)
    }
}
