use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use super::arranged::{Access, Arranged};
use super::split_rule::{MAX_DEPTH, Split, SplitRule, Splitter};
use super::{shortcuts, tree, valid_leaf_size};
use crate::error::Error;
use crate::structure::{Best, Structure};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
/// A plain kd-tree with its rows in leaves, for studying leaf sizes and split rules. For speed, use
/// [`KdTree`](crate::KdTree).
///
/// A search skips a subtree whose cell is farther than the k-th best row. Building takes
/// O(n log n), and a query about O(log n) in few dimensions.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) allow boxes.
///
/// ```
/// # use knn_index::{BucketKdTree, Euclidean, Index, Points, SplitRule};
/// let points = Points::new(vec![1.0, 2.0, 4.0, 8.0, 16.0], 1)?;
/// let tree = BucketKdTree::build_with(&points, Euclidean, 2, SplitRule::SlidingMidpoint)?;
/// assert_eq!(tree.nearest(&[7.0], 1)?[0].row, 3);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BucketKdTree<T: Float> {
    arranged: Arranged<T>,
    /// Each node, then those of its lower part, then those of its upper part.
    nodes: Vec<Node<T>>,
}

#[derive(Clone, Debug)]
struct Node<T> {
    split: Split,
    /// The first node of the upper part.
    upper: u32,
    /// The greatest coordinate in the lower part, and the least in the upper.
    edges: [T; 2],
}

tree!(BucketKdTree, "bucket-kd-tree");

impl<T: Float> BucketKdTree<T> {
    /// The most rows in a leaf under [`build`](Self::build), which splits the widest side.
    pub const LEAF_SIZE: usize = 16;

    /// Builds a tree with at most `leaf_size` rows in a leaf. A size of 0 counts as 1.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        leaf_size: usize,
        rule: SplitRule,
    ) -> Result<Self, Error> {
        let (space, points) = crate::structure::enter(points, metric)?;
        Self::split(space, &points, leaf_size, rule)
    }

    /// Each split's depth, its axis, and the value midway between its two parts: first the root's,
    /// then those of its lower part, then those of its upper part. The root is at depth 0.
    pub fn splits(&self) -> impl Iterator<Item = (usize, usize, T)> {
        let mut pending = vec![(0..self.arranged.len(), 0)];
        self.nodes.iter().map_while(move |&Node { split, edges, .. }| {
            let is_node = |(places, _): &(Range<usize>, usize)| places.len() > self.leaf_size();
            let (places, depth) = std::iter::from_fn(|| pending.pop()).find(is_node)?;
            pending.extend(parts(places, split).into_iter().rev().map(|part| (part, depth + 1)));
            let value = T::from_f64(edges[0].to_f64().midpoint(edges[1].to_f64()));
            Some((depth, split[0] as usize, value))
        })
    }

    fn in_space(space: Space<T>, points: &Points<T>, leaf_size: usize) -> Result<Self, Error> {
        Self::split(space, points, leaf_size, SplitRule::default())
    }

    pub(crate) fn split(
        space: Space<T>,
        points: &Points<T>,
        leaf_size: usize,
        rule: SplitRule,
    ) -> Result<Self, Error> {
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let leaf_size = valid_leaf_size(leaf_size);
        let (order, splits) = Splitter::run(points, leaf_size, rule);
        let arranged = Arranged::new(space, points, order, leaf_size, Access::Points)?;
        Ok(Self::derive(arranged, &splits).expect("the splitter's splits fit its order"))
    }

    /// The tree, if `splits` part the rows down to leaves of its size.
    fn derive(arranged: Arranged<T>, splits: &[Split]) -> Option<Self> {
        let mut tree = Self { arranged, nodes: Vec::with_capacity(splits.len()) };
        tree.add_nodes(0..tree.arranged.len(), 0, splits)?;
        (tree.nodes.len() == splits.len()).then_some(tree)
    }

    fn add_nodes(&mut self, places: Range<usize>, depth: usize, splits: &[Split]) -> Option<()> {
        if places.len() <= self.leaf_size() {
            return Some(());
        }
        let (node, split) = (self.nodes.len(), *splits.get(self.nodes.len())?);
        let [axis, lower] = split.map(|number| number as usize);
        let width = self.arranged.space.width();
        if depth >= MAX_DEPTH || axis >= width || !(1..places.len()).contains(&lower) {
            return None;
        }
        let [lower, upper] = parts(places, split);
        let extent = |part: &Range<usize>| self.arranged.extent(part.clone(), axis);
        self.nodes.push(Node { split, upper: 0, edges: [extent(&lower).1, extent(&upper).0] });
        self.add_nodes(lower, depth + 1, splits)?;
        self.nodes[node].upper = self.nodes.len() as u32;
        self.add_nodes(upper, depth + 1, splits)
    }

    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(0, 0..self.arranged.len(), query, &mut query.to_vec(), best);
    }

    /// `corner` is the point of this subtree's cell that is nearest to the query.
    fn descend<const COUNTING: bool>(
        &self,
        node: usize,
        places: Range<usize>,
        query: &[T],
        corner: &mut [T],
        best: &mut Best<T, COUNTING>,
    ) {
        if places.len() <= self.leaf_size() {
            return self.arranged.offer(places, query, best);
        }
        best.visit(0);
        best.count_other_calls(2);
        let Node { split, upper, edges } = self.nodes[node];
        let (axis, parts) = (split[0] as usize, parts(places, split));
        let (nodes, before) = ([node + 1, upper as usize], corner[axis]);
        let nearer = usize::from(query[axis] - edges[0] > edges[1] - query[axis]);
        for part in [nearer, 1 - nearer] {
            corner[axis] =
                if part == 0 { before.lesser(edges[0]) } else { before.greater(edges[1]) };
            // The bound is worked out whole: updating one axis's term is not safe after rounding.
            if self.arranged.space.bound_beyond(query, corner) <= best.limit() {
                self.descend(nodes[part], parts[part].clone(), query, corner, best);
            }
        }
        corner[axis] = before;
    }

    fn node_bytes(&self) -> usize {
        size_of_val(&*self.nodes)
    }
}

fn parts(places: Range<usize>, [_, lower]: Split) -> [Range<usize>; 2] {
    let middle = places.start + lower as usize;
    [places.start..middle, middle..places.end]
}

#[cfg(feature = "serde")]
impl<T: Float> BucketKdTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        self.arranged.write(out)?;
        out.value(&(self.leaf_size() as u32, self.nodes.len() as u32))?;
        out.array(&self.nodes.iter().flat_map(|node| node.split).collect::<Vec<_>>())
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        shortcuts(Self::NAME, &space, |has| has.boxes)?;
        let mut nodes = 0;
        let arranged = Arranged::read(source, space, len, |source| {
            let (leaf_size, count): (u32, u32) = source.value()?;
            nodes = u64::from(count);
            Ok((leaf_size as usize, Access::Points))
        })?;
        let splits = source.array(2 * nodes)?;
        let tree = Self::derive(arranged, splits.as_chunks().0);
        let tree = tree.ok_or_else(|| FileError::invalid("its splits do not make a tree"))?;
        let crossed = tree.nodes.iter().position(|node| node.edges[0] > node.edges[1]);
        crossed.map_or(Ok(tree), |node| Err(FileError::wrong_side(node)))
    }
}
