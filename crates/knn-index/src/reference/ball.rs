use std::ops::Range;

use knn_metric::space::{Norm, Space};
use knn_metric::{Float, Points};

use super::arranged::{Access, Arranged};
use super::leaf::LEAF;
use super::triangle::{Triangle, is_beyond};
use super::{Calls, entries, halving, shortcuts, tree, valid_leaf_size};
use crate::error::Error;
use crate::structure::{Best, Structure};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer};
/// A ball tree: for any true metric, and for clustered data of more dimensions than boxes suit.
///
/// It takes two rows that lie far apart, gives half the rows to the side of each, and so on down to
/// the leaves. A node spans several halvings and keeps a ball around each part: 32 balls under a
/// norm, which one vector computation measures, and otherwise 4. Building takes O(n log n) distances.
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
#[derive(Clone, Debug)]
pub struct BallTree<T: Float> {
    arranged: Arranged<T>,
    triangle: Triangle,
    /// Each node has room for this many balls. The root is the first.
    fan: usize,
    /// The balls' centres. In place of a row number, each has the number of the node inside its ball,
    /// which is unused if the ball is a single leaf.
    centres: Arranged<T>,
    /// The leaves in each ball, which are none in a node's spare room.
    leaves: Vec<Range<u32>>,
    /// For each ball, an upper bound on its rows' ideal distances from its centre.
    radii: Vec<f64>,
}

tree!(BallTree, "ball-tree", build_with);

impl<T: Float> BallTree<T> {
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
        let (order, _) = halving::order(points, leaf_size, &|entries| {
            let first = halving::far_row(&space, points, entries, entries[0].row, &calls);
            let second = halving::far_row(&space, points, entries, first, &calls);
            let (a, b) = (points.row(first as usize), points.row(second as usize));
            if space.norm().is_some() {
                // A projection takes the place of the two distances, at the cost of one.
                calls.add(entries.len());
                entries::key_by(entries, points, projection(a, b));
            } else {
                calls.add(2 * entries.len());
                entries::key_by(entries, points, |point| {
                    space.reduced_distance(point, a) - space.reduced_distance(point, b)
                });
            }
            first
        });
        let access = Access::of_leaves(leaf_size);
        Self::derive(Arranged::new(space, points, order, leaf_size, access)?, triangle, calls)
    }

    /// Any centre gives exact answers, since the radius is measured from it.
    fn derive(mut arranged: Arranged<T>, triangle: Triangle, calls: Calls) -> Result<Self, Error> {
        let (space, width) = (&arranged.space, arranged.space.width());
        let fan = if space.norm().is_some() { LEAF } else { 4 };
        let (leaves, inside) = balls(arranged.leaves(), fan);
        let (mut centres, mut radii) =
            (vec![T::ZERO; leaves.len() * width], vec![0.0; leaves.len()]);
        let means = space.norm().map(|_| leaf_means(&arranged));
        let jobs = leaves.iter().zip(centres.chunks_exact_mut(width)).zip(&mut radii);
        let jobs = jobs.filter(|((leaves, _), _)| !leaves.is_empty());
        entries::each(arranged.len(), jobs, &|((leaves, centre), radius)| {
            let leaves = leaves.start as usize..leaves.end as usize;
            let places = arranged.places(leaves.clone());
            calls.add(places.len());
            if let Some(means) = &means {
                let means = means[leaves.start * width..leaves.end * width].chunks_exact(width);
                mean(means.map(|mean| mean.iter().copied()), centre);
            } else {
                centre.copy_from_slice(central_point(&arranged, places.clone(), &calls));
            }
            **radius = triangle.at_most(space, arranged.distance_range(centre, places).1);
        });
        let centre = |ball: usize| &centres[ball * width..][..width];
        let centres = Arranged::gather(space.clone(), inside, &centre, fan, Access::Groups)?;
        arranged.build_calls = calls.total();
        Ok(Self { arranged, triangle, fan, centres, leaves, radii })
    }

    fn walk_from_root<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        match self.arranged.leaves() {
            0 => {}
            1 => self.arranged.offer(0..self.arranged.len(), query, best),
            _ => self.descend(0, query, best),
        }
    }

    fn descend<const COUNTING: bool>(
        &self,
        node: usize,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(0);
        let (space, first) = (&self.arranged.space, node * self.fan);
        let count = self.leaves[first..][..self.fan].partition_point(|leaves| !leaves.is_empty());
        let (mut distances, mut bounds) = ([T::ZERO; LEAF], [0.0; LEAF]);
        best.count_other_calls(count);
        self.centres.measure(first..first + count, query, &mut distances);
        for ((bound, &distance), radius) in
            bounds.iter_mut().zip(&distances[..count]).zip(&self.radii[first..])
        {
            *bound = self.triangle.bound(self.triangle.at_least(space, distance) - radius);
        }
        let enter = |lane: usize, best: &mut Best<T, COUNTING>| {
            let Range { start, end } = self.leaves[first + lane];
            let leaves = start as usize..end as usize;
            match leaves.len() {
                _ if is_beyond(space, bounds[lane], best.limit()) => {}
                1 => self.arranged.offer(self.arranged.places(leaves), query, best),
                _ => self.descend(self.centres.rows[first + lane] as usize, query, best),
            }
        };

        // Nearer centres go first. The nearest lowers the limit so far that few are left to sort.
        let key = |lane: usize| distances[lane].bits() / LEAF as u64 * LEAF as u64 + lane as u64;
        let nearest = (0..count).map(key).min().unwrap_or(0) as usize % LEAF;
        enter(nearest, best);
        let (mut others, mut left, limit) = ([0; LEAF], 0, best.limit());
        for (lane, &bound) in bounds[..count].iter().enumerate() {
            others[left % LEAF] = key(lane);
            left += usize::from(!is_beyond(space, bound, limit) & (lane != nearest));
        }
        others[..left].sort_unstable();
        others[..left].iter().for_each(|&key| enter(key as usize % LEAF, best));
    }

    fn node_bytes(&self) -> usize {
        self.centres.memory() + size_of_val(&*self.leaves) + size_of_val(&*self.radii)
    }
}

/// Every node's `fan` balls: the leaves in each, and the node inside it.
fn balls(leaves: usize, fan: usize) -> (Vec<Range<u32>>, Vec<u32>) {
    let (mut balls, mut inside) = (Vec::new(), Vec::new());
    let (mut nodes, mut next) = (Vec::from_iter((leaves > 1).then_some(0..leaves)), 0);
    while let Some(node) = nodes.get(next) {
        // The upper nodes take the odd halvings, so that the many lowest ones are well filled.
        let mut parts = vec![node.clone()];
        for _ in 0..=(node.len() - 1).ilog2() % fan.ilog2() {
            let halves = parts.iter().flat_map(|part| {
                if part.len() > 1 { halving::halve(part).1 } else { [part.clone(), 0..0] }
            });
            parts = halves.filter(|part| !part.is_empty()).collect();
        }
        parts.resize(fan, 0..0);
        balls.extend(parts.iter().map(|part| part.start as u32..part.end as u32));
        for part in parts {
            inside.push(nodes.len() as u32);
            nodes.extend(Some(part).filter(|part| part.len() > 1));
        }
        next += 1;
    }
    (balls, inside)
}

/// How far a point is along the line from `a` to `b`, in a unit that cannot overflow.
fn projection<T: Float>(a: &[T], b: &[T]) -> impl Fn(&[T]) -> T {
    let unit = Norm::Max.reduced_distance(a, b).greater(T::MIN_POSITIVE);
    let direction: Vec<T> = a.iter().zip(b).map(|(&a, &b)| (b - a) / unit).collect();
    move |point| {
        let (groups, rest) = point.as_chunks::<4>();
        let (weights, last) = direction.as_chunks::<4>();
        let mut sums = [T::ZERO; 4];
        for (group, weights) in groups.iter().zip(weights) {
            sums = std::array::from_fn(|i| sums[i] + group[i] * weights[i]);
        }
        let sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
        rest.iter().zip(last).fold(sum, |sum, (&value, &weight)| sum + value * weight)
    }
}

fn leaf_means<T: Float>(arranged: &Arranged<T>) -> Vec<T> {
    let mut means = vec![T::ZERO; arranged.leaves() * arranged.space.width()];
    let jobs = means.chunks_exact_mut(arranged.space.width()).enumerate();
    entries::each(arranged.len(), jobs, &|(leaf, out)| {
        mean(arranged.places(*leaf..*leaf + 1).map(|place| arranged.coordinates(place)), out);
    });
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

/// Of a sample of the points at `places`, the one whose greatest distance to the others is least.
fn central_point<'a, T: Float>(
    arranged: &'a Arranged<T>,
    places: Range<usize>,
    calls: &Calls,
) -> &'a [T] {
    const SAMPLE: usize = 12;
    let sample = places.clone().step_by(places.len().div_ceil(SAMPLE)).map(|at| arranged.point(at));
    calls.add(sample.len().pow(2));
    let farthest = |from: &&[T]| {
        sample.clone().map(|to| arranged.space.reduced_distance(from, to).bits()).max()
    };
    sample.clone().min_by_key(farthest).unwrap_or(arranged.point(places.start))
}

/// Rows in any order make a valid ball tree, so the order is all that is saved.
#[cfg(feature = "serde")]
impl<T: Float> BallTree<T> {
    pub(crate) fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        self.arranged.write(out)?;
        out.value(&(self.leaf_size() as u32))
    }

    pub(crate) fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        let triangle = Triangle(shortcuts(Self::NAME, &space, |has| has.triangle)?.rounding);
        Ok(Self::derive(Arranged::read_leaves(source, space, len)?, triangle, Calls::default())?)
    }
}
