use std::ops::Range;

use knn_metric::space::{Norm, Space};
use knn_metric::{Float, Points};

use super::arranged::{Access, Arranged};
use super::leaf::LEAF;
use super::triangle::{Triangle, is_beyond};
use super::{Calls, entries, halving, shortcuts, tree, valid_leaf_size};
use crate::error::Error;
use crate::structure::{Best, Structure, invert};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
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
#[derive(Clone, Debug)]
pub struct VpTree<T: Float> {
    arranged: Arranged<T>,
    triangle: Triangle,
    /// Each node's vantage point: its place, and a copy that is quick to read.
    places: Vec<u32>,
    vantages: Vec<T>,
    /// For each half of each node, bounds on its rows' ideal distances from the vantage point.
    shells: Vec<[Range<f64>; 2]>,
}

tree!(VpTree, "vp-tree", build_with);

impl<T: Float> VpTree<T> {
    /// The most rows in a leaf under [`build`](Self::build).
    pub const LEAF_SIZE: usize = LEAF;

    pub(crate) fn in_space(
        space: Space<T>,
        points: &Points<T>,
        leaf_size: usize,
    ) -> Result<Self, Error> {
        let leaf_size = valid_leaf_size(leaf_size);
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let calls = Calls::default();
        let (order, nodes) = halving::order(points, leaf_size, &|entries| {
            let row = halving::far_row(&space, points, entries, entries[0].row, &calls);
            calls.add(entries.len());
            let vantage = points.row(row as usize);
            match space.norm() {
                Some(Norm::SquaredL2) => {
                    entries::key_by(entries, points, |point| {
                        Norm::SquaredL2.reduced_distance(vantage, point)
                    });
                }
                _ => {
                    entries::key_by(entries, points, |point| space.reduced_distance(vantage, point))
                }
            }
            row
        });
        let mut arranged =
            Arranged::new(space, points, order, leaf_size, Access::of_leaves(leaf_size))?;
        arranged.build_calls = calls.total();
        let places = invert(&arranged.rows);
        let places = nodes.iter().map(|node| places[node.pivot as usize]).collect();
        Ok(Self::derive(arranged, triangle, places, nodes.iter().map(|node| node.keys)))
    }

    /// `ranges` has the least and the greatest reduced distance in each half of each node.
    fn derive(
        arranged: Arranged<T>,
        triangle: Triangle,
        places: Vec<u32>,
        ranges: impl Iterator<Item = [(T, T); 2]>,
    ) -> Self {
        let space = &arranged.space;
        let mut vantages = Vec::with_capacity(places.len() * space.width());
        places.iter().for_each(|&place| vantages.extend(arranged.coordinates(place as usize)));
        let shell =
            |(least, greatest)| triangle.at_least(space, least)..triangle.at_most(space, greatest);
        let shells = ranges.map(|halves| halves.map(shell)).collect();
        Self { arranged, triangle, places, vantages, shells }
    }

    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        let distance = |point: &[T]| self.arranged.space.reduced_distance(query, point);
        let offer = |places, best: &mut Best<T, COUNTING>| self.arranged.offer(places, query, best);
        self.descend(0..self.arranged.leaves(), &distance, &offer, best);
    }

    /// The walk, for a query that is known only by its reduced `distance` to each point. The metric
    /// must not be a norm, under which the points are stored axis by axis.
    #[cfg(feature = "f64")]
    pub(crate) fn walk_by<const COUNTING: bool>(
        &self,
        distance: impl Fn(&[T]) -> T,
        best: &mut Best<T, COUNTING>,
    ) {
        let offer =
            |places, best: &mut Best<T, COUNTING>| self.arranged.offer_by(places, &distance, best);
        self.descend(0..self.arranged.leaves(), &distance, &offer, best);
    }

    /// `distance` measures a vantage point, and `offer` the places of a leaf.
    fn descend<const COUNTING: bool>(
        &self,
        leaves: Range<usize>,
        distance: &impl Fn(&[T]) -> T,
        offer: &impl Fn(Range<usize>, &mut Best<T, COUNTING>),
        best: &mut Best<T, COUNTING>,
    ) {
        if leaves.len() < 2 {
            return offer(self.arranged.places(leaves), best);
        }
        best.visit(0);
        best.count_other_calls(1);
        let (space, (node, halves)) = (&self.arranged.space, halving::halve(&leaves));
        let away = distance(&self.vantages[node * space.width()..][..space.width()]);
        let (low, high) = (self.triangle.at_least(space, away), self.triangle.at_most(space, away));
        let gaps =
            self.shells[node].each_ref().map(|shell| (low - shell.end).max(shell.start - high));
        let nearer = usize::from(gaps[1] < gaps[0]);
        for half in [nearer, 1 - nearer] {
            if !is_beyond(space, self.triangle.bound(gaps[half]), best.limit()) {
                self.descend(halves[half].clone(), distance, offer, best);
            }
        }
    }

    fn node_bytes(&self) -> usize {
        size_of_val(&*self.places) + size_of_val(&*self.vantages) + size_of_val(&*self.shells)
    }
}

#[cfg(feature = "serde")]
impl<T: Float> VpTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        self.arranged.write(out)?;
        out.value(&(self.leaf_size() as u32))?;
        out.array(&self.places)
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let mut arranged = Arranged::read_leaves(source, space, len)?;
        let nodes = halving::nodes(arranged.leaves());
        let places: Vec<u32> = source.array(nodes.len() as u64)?;
        for (node, ([first, second], &place)) in nodes.iter().zip(&places).enumerate() {
            if !arranged.places(first.start..second.end).contains(&(place as usize)) {
                return Err(FileError::invalid(format!("node {node} lacks its vantage point")));
            }
        }
        let (mut ranges, calls) = (vec![[(T::ZERO, T::ZERO); 2]; nodes.len()], Calls::default());
        let jobs = nodes.into_iter().zip(&places).zip(&mut ranges);
        entries::each(len, jobs, &|((halves, place), ranges)| {
            let vantage = Vec::from_iter(arranged.coordinates(**place as usize));
            let halves = halves.clone().map(|leaves| arranged.places(leaves));
            calls.add(halves[0].len() + halves[1].len());
            **ranges = halves.map(|places| arranged.distance_range(&vantage, places));
        });
        arranged.build_calls = calls.total();
        let tree = Self::derive(arranged, triangle, places, ranges.into_iter());
        // The shells are widened already, which is undone here with as much to spare.
        let crossed = |[inner, outer]: &[Range<f64>; 2]| {
            let rounding = triangle.0;
            rounding.below(rounding.below(inner.end)) > rounding.above(rounding.above(outer.start))
        };
        tree.shells
            .iter()
            .position(crossed)
            .map_or(Ok(tree), |node| Err(FileError::wrong_side(node)))
    }
}
