//! The cover tree. `divide` makes one node, and this file joins the nodes and walks them.

mod divide;

use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use self::divide::{Divider, Division, Group};
use super::arranged::{Access, Arranged};
use super::entries::{self, Entry};
use super::leaf::LEAF;
use super::triangle::{Triangle, is_beyond};
use super::{shortcuts, tree, valid_leaf_size};
use crate::error::Error;
#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
use crate::structure::{Best, Structure};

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
#[derive(Clone, Debug)]
pub struct CoverTree<T: Float> {
    arranged: Arranged<T>,
    triangle: Triangle,
    /// Level after level. The root holds only the first centre.
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The rows that a visit measures: the children's new centres, or all rows of a leaf.
    places: Range<u32>,
    children: Range<u32>,
    /// Its centre: 0 for its parent's own, and i + 1 for the parent's i-th place.
    centre: u8,
    /// An upper bound on its rows' ideal distances from its centre.
    radius: f64,
}

/// A node that waits for its visit.
#[derive(Clone, Copy)]
struct Pending<T> {
    node: u32,
    /// The reduced distance to its centre.
    distance: T,
    /// Its [`Triangle::bound`].
    bound: f64,
}

tree!(CoverTree, "cover-tree", build_with);

impl<T: Float> CoverTree<T> {
    /// The most rows in a leaf under [`build`](Self::build). Only equal rows make a larger one.
    pub const LEAF_SIZE: usize = 2 * LEAF;

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        let leaf_size = valid_leaf_size(leaf_size);
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let divider = Divider { space: &space, points, leaf_size };
        let mut root = Division {
            rows: Vec::from_iter((0..points.len() as u32).take(1)),
            ..Division::default()
        };
        if points.len() > 1 {
            let entry = |row| Entry { key: divider.distance(points.row(0), row), row };
            root.groups.push((1, (1..points.len() as u32).map(entry).collect()));
            root.calls = points.len() as u64 - 1;
        }

        let (mut nodes, mut rows, mut calls) = (vec![Node::default()], Vec::new(), 0);
        let mut level = vec![root];
        while !level.is_empty() {
            let mut groups: Vec<Group<T>> = Vec::new();
            for (node, division) in (nodes.len() - level.len()..).zip(level) {
                let after = |first: usize, count: usize| first as u32..(first + count) as u32;
                nodes[node].places = after(rows.len(), division.rows.len());
                nodes[node].children = after(nodes.len(), division.groups.len());
                rows.extend(division.rows);
                calls += division.calls;
                for (centre, group) in division.groups {
                    let radius = triangle.0.above(entries::key_range(&group).1.to_f64());
                    nodes.push(Node { centre: centre as u8, radius, ..Node::default() });
                    groups.push(group);
                }
            }
            level = groups.iter().map(|_| Division::default()).collect();
            entries::each(points.len(), groups.into_iter().zip(&mut level), &|(
                group,
                division,
            )| {
                **division = divider.divide(std::mem::take(group));
            });
        }

        let point = |place: usize| points.row(rows[place] as usize);
        let access = Access::of_leaves(leaf_size);
        let mut arranged = Arranged::gather(space, rows.clone(), &point, leaf_size, access)?;
        arranged.build_calls = calls;
        Ok(Self { arranged, triangle, nodes })
    }

    /// The tree has a level for each halving of the scale, which may be too many for recursion.
    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        let space = &self.arranged.space;
        let (mut pending, mut distances) = (Vec::with_capacity(2 * LEAF), [T::ZERO; LEAF]);
        pending.push(Pending { node: 0, distance: T::ZERO, bound: 0.0 });
        while let Some(Pending { node, distance: own, bound }) = pending.pop() {
            if is_beyond(space, bound, best.limit()) {
                continue;
            }
            let Node { places, children, .. } = &self.nodes[node as usize];
            let places = places.start as usize..places.end as usize;
            if children.is_empty() {
                self.arranged.offer(places, query, best);
                continue;
            }
            best.visit(places.len());
            self.arranged.measure(places.clone(), query, &mut distances);
            best.offer_many(&distances[..places.len()], &self.arranged.rows[places]);

            let (first, limit) = (pending.len(), best.limit());
            for node in children.clone() {
                let Node { centre, radius, .. } = self.nodes[node as usize];
                let distance = centre.checked_sub(1).map_or(own, |at| distances[usize::from(at)]);
                let bound = self.triangle.bound(self.triangle.at_least(space, distance) - radius);
                if !is_beyond(space, bound, limit) {
                    pending.push(Pending { node, distance, bound });
                }
            }
            // The nearest centre goes on top, since its rows are likely to lower the limit most.
            pending[first..].sort_unstable_by_key(|child| !child.distance.bits());
        }
    }

    fn node_bytes(&self) -> usize {
        size_of_val(&*self.nodes)
    }
}

/// A file holds the rows and the leaf size, from which loading builds the same tree again.
#[cfg(feature = "serde")]
impl<T: Float> CoverTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        out.array(&self.arranged.copy_rows(0..self.arranged.len()))?;
        out.value(&(self.leaf_size() as u32))
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        let points = source.points(&space, len)?;
        Ok(Self::in_space(space, &points, source.any_leaf_size()?)?)
    }
}
