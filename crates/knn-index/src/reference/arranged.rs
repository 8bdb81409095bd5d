use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};

use super::entries::Entry;
use super::leaf::{Kernel, LEAF};
use super::{entries, leaf};
use crate::error::Error;
use crate::simd::{InstructionSet, set_bits};
use crate::structure::{Best, Positions};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer, check_permutation};
/// How a tree reads its points.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// One by one, through [`Arranged::point`].
    Points,
    /// In *groups* of [`LEAF`]. Under a norm, a group is stored axis by axis, and the last one is
    /// filled up with infinity.
    Groups,
}

impl Access {
    /// The way to read leaves of this size. A smaller leaf would waste most of a group's lanes.
    pub fn of_leaves(leaf_size: usize) -> Self {
        if leaf_size < LEAF / 4 { Self::Points } else { Self::Groups }
    }
}

/// The places, cut wherever a new group starts.
#[inline]
fn by_group(mut places: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let part = places.start..places.end.min(places.start / LEAF * LEAF + LEAF);
        places.start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

/// Points in a tree's order. Each has a *place* in that order, and a row in the caller's.
#[derive(Clone, Debug)]
pub(super) struct Arranged<T: Float> {
    pub space: Space<T>,
    /// The row at each place.
    pub rows: Vec<u32>,
    /// The most rows in one of the tree's leaves.
    pub leaf_size: usize,
    /// The calls of the metric that building the tree took.
    pub build_calls: u64,
    values: Buffer<T>,
    kernel: Option<Kernel<T>>,
    set: InstructionSet,
    positions: Positions,
}

impl<T: Float> Arranged<T> {
    pub fn new(
        space: Space<T>,
        points: &Points<T>,
        order: Vec<Entry<T>>,
        leaf_size: usize,
        access: Access,
    ) -> Result<Self, Error> {
        let rows = order.iter().map(|entry| entry.row).collect();
        Self::gather(space, rows, &|place| points.row(order[place].row as usize), leaf_size, access)
    }

    /// Copies the `point` of each place.
    pub fn gather<'p>(
        space: Space<T>,
        rows: Vec<u32>,
        point: &(dyn Fn(usize) -> &'p [T] + Sync),
        leaf_size: usize,
        access: Access,
    ) -> Result<Self, Error> {
        /// The places that one thread fills at a time.
        const JOB: usize = 64 * LEAF;
        let kernel = space.norm().filter(|_| access == Access::Groups).map(leaf::choose);
        let (width, lanes) = (space.width(), if kernel.is_some() { LEAF } else { 1 });
        let mut values = Buffer::zeroed(rows.len().next_multiple_of(lanes) * width)?;
        values[rows.len() / lanes * lanes * width..].fill(T::INFINITY);
        let jobs = values.chunks_mut(JOB * width).zip((0..).step_by(JOB));
        entries::each(rows.len(), jobs, &|(values, first)| {
            for (group, first) in values.chunks_mut(lanes * width).zip((*first..).step_by(lanes)) {
                for (lane, place) in (first..rows.len()).take(lanes).enumerate() {
                    for (axis, &value) in point(place).iter().enumerate() {
                        group[axis * lanes + lane] = value;
                    }
                }
            }
        });
        Ok(Self {
            space,
            rows,
            leaf_size,
            build_calls: 0,
            values,
            kernel,
            set: InstructionSet::default(),
            positions: Positions::default(),
        })
    }

    /// Where a point's first value is, and how far each next one.
    #[inline]
    fn locate(&self, place: usize) -> (usize, usize) {
        let (width, lane) = (self.space.width(), place % LEAF);
        if self.kernel.is_some() {
            ((place - lane) * width + lane, LEAF)
        } else {
            (place * width, 1)
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The number of leaves, in a tree where all but the last are full.
    pub fn leaves(&self) -> usize {
        self.len().div_ceil(self.leaf_size)
    }

    /// The places in a run of leaves.
    #[inline]
    pub fn places(&self, leaves: Range<usize>) -> Range<usize> {
        leaves.start * self.leaf_size..self.len().min(leaves.end.saturating_mul(self.leaf_size))
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.values) + size_of_val(&*self.rows) + self.positions.bytes()
    }

    /// The point at a place, unless points are stored axis by axis.
    #[inline]
    pub fn point(&self, place: usize) -> &[T] {
        &self.values[place * self.space.width()..][..self.space.width()]
    }

    /// The coordinates at a place, however they are stored.
    #[inline]
    pub fn coordinates(&self, place: usize) -> impl Iterator<Item = T> {
        let (start, step) = self.locate(place);
        self.values[start..].iter().step_by(step).take(self.space.width()).copied()
    }

    /// These rows' points, in the caller's order.
    pub fn copy_rows(&self, rows: Range<usize>) -> Vec<T> {
        let width = self.space.width();
        let mut values = vec![T::ZERO; rows.len() * width];
        self.positions.for_each(&self.rows, rows, |offset, place| {
            let pairs = values[offset * width..].iter_mut().zip(self.coordinates(place));
            pairs.for_each(|(out, value)| *out = value);
        });
        values
    }

    /// Visits a node, and offers the points at these places one by one, each at its `distance`.
    #[inline]
    pub fn offer_by<const COUNTING: bool>(
        &self,
        places: Range<usize>,
        distance: impl Fn(&[T]) -> T,
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(places.len());
        for place in places {
            best.offer(distance(self.point(place)), self.rows[place]);
        }
    }

    /// Visits a node, and offers the points at these places, however they are stored.
    #[inline]
    pub fn offer<const COUNTING: bool>(
        &self,
        places: Range<usize>,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        match self.kernel {
            Some(kernel) => self.offer_groups(kernel, places, query, best),
            None => self.offer_by(places, |point| self.space.reduced_distance(query, point), best),
        }
    }

    #[inline(never)]
    fn offer_groups<const COUNTING: bool>(
        &self,
        kernel: Kernel<T>,
        places: Range<usize>,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(places.len());
        let mut distances = [T::ZERO; LEAF];
        for part in by_group(places) {
            let first = part.start / LEAF * LEAF;
            let group = &self.values[first * query.len()..];
            let near = kernel(self.set, group, query, best.limit(), &mut distances);
            let wanted = u32::MAX >> (LEAF - part.len()) << (part.start - first);
            for lane in set_bits(near & wanted) {
                best.offer(distances[lane], self.rows[first + lane]);
            }
        }
    }

    /// Gives the reduced distances `from` a point to at most [`LEAF`] places.
    #[inline]
    pub fn measure(&self, places: Range<usize>, from: &[T], distances: &mut [T; LEAF]) {
        let Some(kernel) = self.kernel else {
            let measure = |place| self.space.reduced_distance(from, self.point(place));
            return distances.iter_mut().zip(places).for_each(|(out, place)| *out = measure(place));
        };
        let group = |place: usize| &self.values[place / LEAF * LEAF * from.len()..];
        kernel(self.set, group(places.start), from, T::MAX, distances);
        // Places that start within a group move to the front, and may go on in the next group.
        let skipped = places.start % LEAF;
        if skipped > 0 {
            distances.copy_within(skipped.., 0);
        }
        if skipped + places.len() > LEAF {
            let mut next = [T::ZERO; LEAF];
            kernel(self.set, group(places.end - 1), from, T::MAX, &mut next);
            distances[LEAF - skipped..].copy_from_slice(&next[..skipped]);
        }
    }

    /// The least and the greatest distance from `centre` to the points at some places.
    pub fn distance_range(&self, centre: &[T], places: Range<usize>) -> (T, T) {
        let (mut least, mut greatest) = ([T::MAX; LEAF], [T::ZERO; LEAF]);
        for part in by_group(places) {
            let mut distances = [T::ZERO; LEAF];
            self.measure(part.clone(), centre, &mut distances);
            for (lane, &distance) in distances[..part.len()].iter().enumerate() {
                (least[lane], greatest[lane]) =
                    (least[lane].lesser(distance), greatest[lane].greater(distance));
            }
        }
        (least.into_iter().fold(T::MAX, T::lesser), greatest.into_iter().fold(T::ZERO, T::greater))
    }

    /// The least and the greatest coordinate on one axis of the points at some places.
    pub fn extent(&self, places: Range<usize>, axis: usize) -> (T, T) {
        let values = places.map(|place| self.point(place)[axis]);
        values.fold((T::INFINITY, -T::INFINITY), |(low, high), x| (low.lesser(x), high.greater(x)))
    }
}

#[cfg(feature = "serde")]
impl<T: Float> Arranged<T> {
    pub fn write(&self, out: &mut Writer) -> Result<(), FileError> {
        out.array(&self.rows)?;
        out.section(self.len() * self.space.width() * size_of::<T>(), |out| {
            let mut points = Vec::new();
            by_group(0..self.len()).try_for_each(|group| {
                points.clear();
                group.for_each(|at| points.extend(self.coordinates(at)));
                out.put(&points)
            })
        })
    }

    /// Reads the order and the points, and then has `shape` read the leaf size.
    pub fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
        shape: impl FnOnce(&mut Source) -> Result<(usize, Access), FileError>,
    ) -> Result<Self, FileError> {
        let rows = source.array(len as u64)?;
        check_permutation(&rows)?;
        let points = source.points(&space, len)?;
        let (leaf_size, access) = shape(source)?;
        Ok(Self::gather(space, rows, &|place| points.row(place), leaf_size, access)?)
    }

    /// The same, for a tree that reads its leaves in groups where they are large enough.
    pub fn read_leaves(
        source: &mut Source,
        space: Space<T>,
        len: usize,
    ) -> Result<Self, FileError> {
        Self::read(source, space, len, |source| {
            source.any_leaf_size().map(|leaf_size| (leaf_size, Access::of_leaves(leaf_size)))
        })
    }
}
