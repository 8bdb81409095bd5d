//! Takes rows out of a finished tree, for the dynamic index.
//!
//! An erased row becomes an empty lane, which is infinitely far from every query. Boxes do not shrink,
//! since a larger box is still a true bound, but one that has lost all its rows becomes empty too. So a
//! search never wanders through a region whose rows have all gone.

use knn_metric::{Buffer, Float};

use super::KdTree;
use super::shape::LEAF;
use crate::error::Error;

impl<T: Float> KdTree<T> {
    /// The position of each row.
    pub fn positions(&self) -> Result<Buffer<u32>, Error> {
        let mut positions = Buffer::zeroed(self.layout.shape.rows)?;
        let table = &mut *positions;
        self.layout
            .order()
            .iter()
            .zip(0..)
            .for_each(|(&row, position)| table[row as usize] = position);
        Ok(positions)
    }

    /// Erases the row at this [position](Self::positions).
    pub fn erase(&mut self, position: usize) {
        self.has_erased_rows = true;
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
