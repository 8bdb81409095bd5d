use std::ops::Range;

use super::arranged::{Access, Arranged};
use super::halving::{self, Triangle};
use super::{entries, shortcuts, tree};
#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
use crate::{Best, Error, Float, Points, Space, parallel};

/// A ball tree: for any true metric, and for clustered data of more dimensions than boxes suit.
///
/// Each node takes two rows that lie far apart, gives half its rows to the side of each, and keeps
/// a ball around either half. Building takes O(n log n) distances.
///
/// It serves every metric whose [`Shortcuts`](crate::Shortcuts) include the triangle inequality.
/// A metric of your own is only ever called on rows and queries.
///
/// ```
/// # use knn_index::{BallTree, BuiltinMetric, Index, Points};
/// let baskets = Points::from_rows(&[[1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]])?;
/// let tree = BallTree::build(&baskets, BuiltinMetric::Jaccard)?;
/// assert_eq!(tree.nearest(&[1.0, 0.0, 0.0], 1)?[0].distance, 0.5);
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Debug)]
pub struct BallTree<T: Float> {
    arranged: Arranged<T>,
    triangle: Triangle,
    /// The centres of the two balls of each node.
    centres: Vec<T>,
    /// No row of a ball has a larger ideal distance from its centre.
    radii: Vec<f64>,
}

tree!(BallTree, "ball-tree");

impl<T: Float> BallTree<T> {
    pub(crate) fn in_space(space: Space<T>, points: &Points<T>) -> Result<Self, Error> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let (order, _) = halving::order(points, &|entries| {
            let first = halving::far_row(&space, points, entries, entries[0].row);
            let second = halving::far_row(&space, points, entries, first);
            let (a, b) = (points.row(first as usize), points.row(second as usize));
            entries::key_by(entries, points, |point| space.rank(point, a) - space.rank(point, b));
            first
        });
        Ok(Self::derive(Arranged::new(space, points, order, Access::Leaves)?, triangle))
    }

    /// Any centre gives exact answers, since the radius is measured from it.
    fn derive(arranged: Arranged<T>, triangle: Triangle) -> Self {
        let (space, balls) = (&arranged.space, halving::nodes(arranged.leaves()).into_flattened());
        let mut centres = vec![T::ZERO; balls.len() * space.width()];
        let mut radii = vec![0.0; balls.len()];
        let means = space.norm().map(|_| leaf_means(&arranged));
        let jobs = balls.into_iter().zip(centres.chunks_exact_mut(space.width())).zip(&mut radii);
        parallel::for_each(&mut jobs.collect::<Vec<_>>(), &|((leaves, centre), radius)| {
            if let Some(means) = &means {
                let width = space.width();
                let means = means[leaves.start * width..leaves.end * width].chunks_exact(width);
                mean(means.map(|mean| mean.iter().copied()), centre);
            } else {
                centre.copy_from_slice(central_point(&arranged, arranged.places(leaves.clone())));
            }
            **radius = triangle.at_most(space, arranged.reach(centre, leaves.clone()).1);
        });
        Self { arranged, triangle, centres, radii }
    }

    fn walk<const C: bool>(&self, query: &[T], best: &mut Best<T, C>) {
        self.descend(0..self.arranged.leaves(), query, best);
    }

    fn descend<const C: bool>(&self, leaves: Range<usize>, query: &[T], best: &mut Best<T, C>) {
        if leaves.len() < 2 {
            return leaves.for_each(|leaf| self.arranged.offer_leaf(leaf, query, best));
        }
        best.visit(0);
        let (space, (node, halves)) = (&self.arranged.space, halving::halve(&leaves));
        let (first, second) = self.centres[2 * node * query.len()..].split_at(query.len());
        let ranks = [space.rank(query, first), space.rank(query, &second[..query.len()])];
        let nearer = usize::from(ranks[1] < ranks[0]);
        for half in [nearer, 1 - nearer] {
            let gap = self.triangle.at_least(space, ranks[half]) - self.radii[2 * node + half];
            if !self.triangle.excludes(space, gap, best.limit()) {
                self.descend(halves[half].clone(), query, best);
            }
        }
    }

    fn node_bytes(&self) -> usize {
        size_of_val(&*self.centres) + size_of_val(&*self.radii)
    }
}

fn leaf_means<T: Float>(arranged: &Arranged<T>) -> Vec<T> {
    let mut means = vec![T::ZERO; arranged.leaves() * arranged.space.width()];
    for (leaf, out) in means.chunks_exact_mut(arranged.space.width()).enumerate() {
        mean(arranged.places(leaf..leaf + 1).map(|place| arranged.coordinates(place)), out);
    }
    means
}

/// Shares are added, rather than whole values, so that the sum stays in the points' range.
fn mean<T: Float>(points: impl ExactSizeIterator<Item = impl Iterator<Item = T>>, out: &mut [T]) {
    let (share, mut sums) = (1.0 / points.len() as f64, vec![0.0; out.len()]);
    for point in points {
        sums.iter_mut().zip(point).for_each(|(sum, value)| *sum += value.to_f64() * share);
    }
    out.iter_mut().zip(sums).for_each(|(out, sum)| *out = T::from_f64(sum));
}

/// Of a sample of the points at `places`, the one whose farthest fellow is nearest.
fn central_point<T: Float>(arranged: &Arranged<T>, places: Range<usize>) -> &[T] {
    const SAMPLE: usize = 12;
    let sample = places.clone().step_by(places.len().div_ceil(SAMPLE)).map(|at| arranged.point(at));
    let reach = |from: &&[T]| sample.clone().map(|to| arranged.space.rank(from, to).bits()).max();
    sample.clone().min_by_key(reach).unwrap_or(arranged.point(places.start))
}

/// Rows in any order make a valid ball tree, so the order is all that is saved.
#[cfg(feature = "serde")]
impl<T: Float> BallTree<T> {
    fn write_nodes(&self, out: &mut Writer) -> Result<(), FileError> {
        out.value(&(super::leaf::LEAF as u32))
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        let arranged = Arranged::read(source, space, len, Access::Leaves)?;
        source.leaf_size(super::leaf::LEAF)?;
        Ok(Self::derive(arranged, triangle))
    }
}
