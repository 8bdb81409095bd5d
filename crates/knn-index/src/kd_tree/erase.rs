//! Takes rows out of a finished tree, for the dynamic index.
//!
//! An erased row becomes an empty lane, which is infinitely far from every query. Boxes do not shrink,
//! since a larger box is still a true bound, but one that has lost all its rows becomes empty too. So a
//! search never wanders through a region whose rows have all gone.
//!
//! The shape still counts erased rows, so such a tree can list its rows but must not count them.

use knn_metric::{Buffer, Float};

use super::KdTree;
use super::shape::LEAF;
use crate::error::Error;

impl<T: Float> KdTree<T> {
    /// The position of each row.
    pub(crate) fn positions(&self) -> Result<Buffer<u32>, Error> {
        let mut positions = Buffer::zeroed(self.layout.shape.rows)?;
        let table = &mut *positions;
        self.layout
            .order()
            .iter()
            .zip(0..)
            .for_each(|(&row, position)| table[row as usize] = position);
        Ok(positions)
    }

    /// All rows in their order. An erased one has infinity in its first column.
    pub(crate) fn all_rows(&self) -> Result<Buffer<T>, Error> {
        let mut values = Buffer::zeroed(self.layout.shape.rows * self.layout.width)?;
        self.layout.copy_rows_into(0..self.layout.shape.rows, &mut values);
        Ok(values)
    }

    pub(crate) fn erase(&mut self, position: usize) {
        let (shape, width, leaf) = (self.layout.shape, self.layout.width, position / LEAF);
        let first_column = self.layout.values[leaf * width].as_flattened_mut();
        first_column[position % LEAF] = T::INFINITY;

        let is_empty =
            |lanes: &[T]| lanes.iter().fold(true, |all, &value| all & (value == T::INFINITY));
        let mut emptied = is_empty(first_column).then(|| shape.nodes + shape.slot(leaf));
        while let Some(child) = emptied {
            let node = shape.parent(child);
            let lane = child - shape.first_child(node);
            let sides = &mut self.layout.boxes[node * width..][..width];
            for [low, high] in &mut *sides {
                low[lane] = T::INFINITY;
                high[lane] = -T::INFINITY;
            }
            emptied = (node > 0 && is_empty(&sides[0][0])).then_some(node);
        }
    }
}
