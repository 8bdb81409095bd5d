use std::borrow::Cow;
use std::ops::Range;

use knn_metric::{Float, Metric, Points};

use super::rows::{Rows, extent};
use super::split_rule::{MAX_DEPTH, Split, SplitRule, Splitter};
use crate::error::Error;
use crate::structure::{Best, Space, Structure, enter};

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
#[derive(Clone)]
pub struct BucketKdTree<T: Float> {
    pub(crate) rows: Rows<T>,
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

impl<T: Float> BucketKdTree<T> {
    /// The most rows in a leaf under [`build`](Self::build), which splits the widest side.
    pub const LEAF_SIZE: usize = 16;

    /// Builds a tree of a copy of the points.
    pub fn build(points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        Self::build_with(points, metric, Self::LEAF_SIZE, SplitRule::default())
    }

    /// The most rows in a leaf.
    pub fn leaf_size(&self) -> usize {
        self.rows.leaf_size
    }

    /// Builds a tree with at most `leaf_size` rows in a leaf. A size of 0 counts as 1.
    pub fn build_with(
        points: &Points<T>,
        metric: impl Metric<T>,
        leaf_size: usize,
        rule: SplitRule,
    ) -> Result<Self, Error> {
        let (space, points) = enter(points, metric)?;
        Self::in_space(space, points, leaf_size, rule)
    }

    /// Each split's depth, its axis, and the value midway between its two parts: first the root's,
    /// then those of its lower part, then those of its upper part. The root is at depth 0.
    pub fn splits(&self) -> impl Iterator<Item = (usize, usize, T)> {
        let mut pending = vec![(0..self.rows.order.len(), 0)];
        self.nodes.iter().map_while(move |&Node { split, edges, .. }| {
            let is_node =
                |(positions, _): &(Range<usize>, usize)| positions.len() > self.leaf_size();
            let (positions, depth) = std::iter::from_fn(|| pending.pop()).find(is_node)?;
            pending.extend(parts(positions, split).into_iter().rev().map(|part| (part, depth + 1)));
            let value = T::from_f64(edges[0].to_f64().midpoint(edges[1].to_f64()));
            Some((depth, split[0] as usize, value))
        })
    }

    pub(crate) fn check_metric(space: &Space<T>) -> Result<(), Error> {
        let has_boxes = space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes);
        if has_boxes { Ok(()) } else { Err(Error::unsupported(Self::NAME, space)) }
    }

    pub(crate) fn in_space(
        space: Space<T>,
        points: Points<T>,
        leaf_size: usize,
        rule: SplitRule,
    ) -> Result<Self, Error> {
        Self::check_metric(&space)?;
        let mut rows = Rows::new(space, points, leaf_size);
        let splits = Splitter::run(&mut rows, rule);
        Ok(Self::of_splits(rows.arranged()?, &splits).expect("the splitter's splits fit its order"))
    }

    /// The tree, if `splits` part the rows down to leaves of its size.
    pub(crate) fn of_splits(rows: Rows<T>, splits: &[Split]) -> Option<Self> {
        let mut tree = Self { rows, nodes: Vec::with_capacity(splits.len()) };
        tree.add_nodes(0..tree.rows.order.len(), 0, splits)?;
        (tree.nodes.len() == splits.len()).then_some(tree)
    }

    fn add_nodes(&mut self, positions: Range<usize>, depth: usize, splits: &[Split]) -> Option<()> {
        if positions.len() <= self.leaf_size() {
            return Some(());
        }
        let (node, split) = (self.nodes.len(), *splits.get(self.nodes.len())?);
        let [axis, lower] = split.map(|number| number as usize);
        let width = self.rows.space.width();
        if depth >= MAX_DEPTH || axis >= width || !(1..positions.len()).contains(&lower) {
            return None;
        }
        let [lower, upper] = parts(positions, split);
        let extent = |part: &Range<usize>| {
            extent(self.rows.order[part.clone()].iter().map(|&row| self.rows.point(row)[axis]))
        };
        self.nodes.push(Node { split, upper: 0, edges: [extent(&lower).1, extent(&upper).0] });
        self.add_nodes(lower, depth + 1, splits)?;
        self.nodes[node].upper = self.nodes.len() as u32;
        self.add_nodes(upper, depth + 1, splits)
    }

    /// `corner` is the point of this subtree's cell that is nearest to the query.
    fn descend<const COUNTING: bool>(
        &self,
        node: usize,
        positions: Range<usize>,
        query: &[T],
        corner: &mut [T],
        best: &mut Best<T, COUNTING>,
    ) {
        if positions.len() <= self.leaf_size() {
            let distance = |point: &[T]| self.rows.space.reduced_distance(query, point);
            return self.rows.offer(positions, distance, best);
        }
        best.visit(0);
        best.count_other_calls(2);
        let Node { split, upper, edges } = self.nodes[node];
        let (axis, parts) = (split[0] as usize, parts(positions, split));
        let (nodes, before) = ([node + 1, upper as usize], corner[axis]);
        let nearer = usize::from(query[axis] - edges[0] > edges[1] - query[axis]);
        for part in [nearer, 1 - nearer] {
            corner[axis] =
                if part == 0 { before.lesser(edges[0]) } else { before.greater(edges[1]) };
            // The bound is worked out whole: updating one axis's term is not safe after rounding.
            if self.rows.space.bound_beyond(query, corner) <= best.limit() {
                self.descend(nodes[part], parts[part].clone(), query, corner, best);
            }
        }
        corner[axis] = before;
    }
}

/// What saving and loading need.
#[cfg(feature = "serde")]
impl<T: Float> BucketKdTree<T> {
    pub(crate) fn split_list(&self) -> Vec<Split> {
        self.nodes.iter().map(|node| node.split).collect()
    }

    /// The first node whose lower part reaches above its upper part.
    pub(crate) fn misplaced_node(&self) -> Option<usize> {
        self.nodes.iter().position(|node| node.edges[0] > node.edges[1])
    }
}

/// The positions of a node's lower part, and those of its upper part.
fn parts(positions: Range<usize>, [_, lower]: Split) -> [Range<usize>; 2] {
    let middle = positions.start + lower as usize;
    [positions.start..middle, middle..positions.end]
}

impl<T: Float> Structure for BucketKdTree<T> {
    type Float = T;
    const NAME: &'static str = "bucket-kd-tree";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(0, 0..self.rows.order.len(), query, &mut query.to_vec(), best);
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
