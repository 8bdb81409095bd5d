use std::ops::Range;

use knn_metric::space::{Norm, Space};
use knn_metric::{Float, Points};

use super::arranged::{Access, Arranged};
use super::halving::Triangle;
use super::{entries, halving, shortcuts, tree};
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
/// and only ever calls it on rows and queries.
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

tree!(VpTree, "vp-tree");

impl<T: Float> VpTree<T> {
    pub(crate) fn in_space(space: Space<T>, points: &Points<T>) -> Result<Self, Error> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let (order, vantages) = halving::order(points, &|entries| {
            let row = halving::far_row(&space, points, entries, entries[0].row);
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
        let arranged = Arranged::new(space, points, order, Access::Leaves)?;
        let places = invert(&arranged.rows);
        let places = vantages.into_iter().map(|row| places[row as usize]).collect();
        Ok(Self::derive(arranged, triangle, places))
    }

    fn derive(arranged: Arranged<T>, triangle: Triangle, places: Vec<u32>) -> Self {
        let (space, nodes) = (&arranged.space, halving::nodes(arranged.leaves()));
        let mut vantages = Vec::with_capacity(places.len() * space.width());
        places.iter().for_each(|&place| vantages.extend(arranged.coordinates(place as usize)));
        let mut shells = vec![[0.0..0.0, 0.0..0.0]; nodes.len()];
        let jobs = nodes.into_iter().zip(vantages.chunks_exact(space.width())).zip(&mut shells);
        entries::each(arranged.len(), jobs, &|((halves, vantage), shells)| {
            **shells = halves.clone().map(|leaves| {
                let (least, greatest) = arranged.distance_range(vantage, leaves);
                triangle.at_least(space, least)..triangle.at_most(space, greatest)
            });
        });
        Self { arranged, triangle, places, vantages, shells }
    }

    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        self.descend(0..self.arranged.leaves(), query, best);
    }

    fn descend<const COUNTING: bool>(
        &self,
        leaves: Range<usize>,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        if leaves.len() < 2 {
            return leaves.for_each(|leaf| self.arranged.offer_leaf(leaf, query, best));
        }
        best.visit(0);
        let (space, (node, halves)) = (&self.arranged.space, halving::halve(&leaves));
        let distance =
            space.reduced_distance(query, &self.vantages[node * query.len()..][..query.len()]);
        let (low, high) =
            (self.triangle.at_least(space, distance), self.triangle.at_most(space, distance));
        let gaps =
            self.shells[node].each_ref().map(|shell| (low - shell.end).max(shell.start - high));
        let nearer = usize::from(gaps[1] < gaps[0]);
        for half in [nearer, 1 - nearer] {
            if !halving::is_beyond(space, self.triangle.bound(gaps[half]), best.limit()) {
                self.descend(halves[half].clone(), query, best);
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
        out.value(&(super::leaf::LEAF as u32))?;
        out.array(&self.places)
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let arranged = Arranged::read(source, space, len, Access::Leaves)?;
        source.leaf_size(super::leaf::LEAF)?;
        let nodes = halving::nodes(arranged.leaves());
        let places: Vec<u32> = source.array(nodes.len() as u64)?;
        for (node, ([first, second], &place)) in nodes.iter().zip(&places).enumerate() {
            if !arranged.places(first.start..second.end).contains(&(place as usize)) {
                return Err(FileError::invalid(format!("node {node} lacks its vantage point")));
            }
        }
        let tree = Self::derive(arranged, triangle, places);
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
