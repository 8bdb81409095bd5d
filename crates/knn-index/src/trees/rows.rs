//! The rows of a tree, and the order that it puts them in.

use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, Points};

use crate::error::{Error, MAX_ROWS};
use crate::structure::Best;

/// What every tree keeps besides its nodes.
#[derive(Clone, Debug)]
pub(crate) struct Rows<T: Float> {
    pub space: Space<T>,
    /// The row at each *position* in the tree.
    pub order: Vec<u32>,
    /// The points, and where each row is among them. Once they are [arranged](Self::arranged), that is
    /// the row's position.
    pub points: Points<T>,
    pub positions: Vec<u32>,
    /// The most rows in a leaf.
    pub leaf_size: usize,
    /// The calls of the metric that building the tree took.
    pub build_calls: u64,
}

impl<T: Float> Rows<T> {
    /// Starts with the rows in their own order.
    pub fn new(space: Space<T>, points: Points<T>, leaf_size: usize) -> Self {
        let order = Vec::from_iter(0..points.len() as u32);
        let leaf_size = leaf_size.clamp(1, MAX_ROWS);
        Self { space, positions: order.clone(), order, points, leaf_size, build_calls: 0 }
    }

    /// Copies the points into the tree's order, so that those of a leaf lie together in memory.
    pub fn arranged(mut self) -> Result<Self, Error> {
        let sources = self.order.iter().map(|&row| self.positions[row as usize] as usize);
        self.points = self.points.select(&Vec::from_iter(sources))?;
        self.order.iter().zip(0..).for_each(|(&row, at)| self.positions[row as usize] = at);
        Ok(self)
    }

    #[inline]
    pub fn point(&self, row: u32) -> &[T] {
        self.points.row(self.positions[row as usize] as usize)
    }

    /// The points of these rows, one after another.
    pub fn copy(&self, rows: Range<usize>) -> Vec<T> {
        rows.flat_map(|row| self.point(row as u32)).copied().collect()
    }

    /// The reduced distance from a point to a row.
    #[inline]
    pub fn distance(&self, from: &[T], row: u32) -> T {
        self.space.reduced_distance(from, self.point(row))
    }

    /// Visits a leaf, and offers the rows at these positions, each at its point's `distance`.
    #[inline]
    pub fn offer<const COUNTING: bool>(
        &self,
        positions: Range<usize>,
        distance: impl Fn(&[T]) -> T,
        best: &mut Best<T, COUNTING>,
    ) {
        best.visit(positions.len());
        let points = self.points.range(positions.clone()).chunks_exact(self.points.dimension());
        for (point, &row) in points.zip(&self.order[positions]) {
            best.offer(distance(point), row);
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.points.as_slice()) + 2 * size_of_val(&*self.order)
    }
}

/// The least and the greatest of some values.
pub(super) fn extent<T: Float>(values: impl Iterator<Item = T>) -> (T, T) {
    values.fold((T::INFINITY, -T::INFINITY), |(low, high), x| (low.lesser(x), high.greater(x)))
}

/// Moves the `count` rows with the lowest keys to the front, and computes each key only once. Returns
/// the extent of the keys in the front part, and that in the rest.
pub(super) fn partition<T: Float>(
    rows: &mut [u32],
    count: usize,
    key: impl Fn(u32) -> T,
) -> [(T, T); 2] {
    let mut keyed = Vec::from_iter(rows.iter().map(|&row| (key(row), row)));
    keyed.select_nth_unstable_by(count, |a, b| a.0.to_f64().total_cmp(&b.0.to_f64()));
    rows.iter_mut().zip(&keyed).for_each(|(row, pair)| *row = pair.1);
    <[_; 2]>::from(keyed.split_at(count)).map(|part| extent(part.iter().map(|pair| pair.0)))
}
