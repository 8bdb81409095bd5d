use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};

use super::entries::Entry;
use super::leaf::{Kernel, LEAF};
use super::{entries, leaf};
use crate::error::Error;
use crate::simd::InstructionSet;
use crate::structure::{Best, Positions};

#[cfg(feature = "serde")]
use crate::file::{FileError, Source, Writer, check_permutation};
/// How a tree reads its points.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// One by one, through [`Arranged::point`].
    Points,
    /// [`LEAF`] at a time. Under a norm, those are stored axis by axis and filled up with infinity.
    Leaves,
}

/// Points in a tree's order. Each has a *place* in that order, and a row in the caller's.
#[derive(Clone, Debug)]
pub(super) struct Arranged<T: Float> {
    pub space: Space<T>,
    /// The row at each place.
    pub rows: Vec<u32>,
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
        access: Access,
    ) -> Result<Self, Error> {
        let rows = order.iter().map(|entry| entry.row).collect();
        Self::gather(space, rows, &|place| points.row(order[place].row as usize), access)
    }

    /// Copies the `point` of each place.
    pub fn gather<'p>(
        space: Space<T>,
        rows: Vec<u32>,
        point: &(dyn Fn(usize) -> &'p [T] + Sync),
        access: Access,
    ) -> Result<Self, Error> {
        /// The places that one thread fills at a time.
        const JOB: usize = 64 * LEAF;
        let kernel = space.norm().filter(|_| access == Access::Leaves).map(leaf::choose);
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

    pub fn leaves(&self) -> usize {
        self.len().div_ceil(LEAF)
    }

    /// The places in a run of leaves.
    #[inline]
    pub fn places(&self, leaves: Range<usize>) -> Range<usize> {
        leaves.start * LEAF..self.len().min(leaves.end * LEAF)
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

    /// Visits a node, and offers the points at these places one by one.
    #[inline]
    pub fn offer<const COUNTING: bool>(
        &self,
        places: Range<usize>,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(places.len());
        for place in places {
            best.offer(self.space.reduced_distance(query, self.point(place)), self.rows[place]);
        }
    }

    /// Measures at most [`LEAF`] places, which under a norm start a leaf. Gives a bit for each
    /// whose distance is within `limit`.
    #[inline]
    pub fn measure(
        &self,
        places: Range<usize>,
        from: &[T],
        limit: T,
        distances: &mut [T; LEAF],
    ) -> u32 {
        if let Some(kernel) = self.kernel {
            return kernel(
                self.set,
                &self.values[places.start * from.len()..],
                from,
                limit,
                distances,
            );
        }
        places.enumerate().fold(0, |near, (lane, place)| {
            distances[lane] = self.space.reduced_distance(from, self.point(place));
            near | u32::from(distances[lane] <= limit) << lane
        })
    }

    /// Visits a leaf, and offers its points.
    #[inline(never)]
    pub fn offer_leaf<const COUNTING: bool>(
        &self,
        leaf: usize,
        query: &[T],
        best: &mut Best<T, COUNTING>,
    ) {
        let (places, mut distances) = (self.places(leaf..leaf + 1), [T::ZERO; LEAF]);
        best.visit(places.len());
        let mut near = self.measure(places.clone(), query, best.limit(), &mut distances);
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            best.offer(distances[lane], self.rows[places.start + lane]);
            near &= near - 1;
        }
    }

    /// The least and the greatest distance from `centre` to the points of some leaves.
    pub fn distance_range(&self, centre: &[T], leaves: Range<usize>) -> (T, T) {
        let (mut least, mut greatest) = ([T::MAX; LEAF], [T::ZERO; LEAF]);
        for leaf in leaves {
            let (places, mut distances) = (self.places(leaf..leaf + 1), [T::ZERO; LEAF]);
            self.measure(places.clone(), centre, T::MAX, &mut distances);
            for (lane, &distance) in distances[..places.len()].iter().enumerate() {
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
            (0..self.leaves()).try_for_each(|leaf| {
                points.clear();
                self.places(leaf..leaf + 1).for_each(|at| points.extend(self.coordinates(at)));
                out.put(&points)
            })
        })
    }

    pub fn read(
        source: &mut Source,
        space: Space<T>,
        len: usize,
        access: Access,
    ) -> Result<Self, FileError> {
        let rows = source.array(len as u64)?;
        check_permutation(&rows)?;
        let points = source.points(&space, len)?;
        Ok(Self::gather(space, rows, &|place| points.row(place), access)?)
    }
}
