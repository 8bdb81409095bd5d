use knn_engine::collect::{Filter, Goal};
use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};

use super::rows::{Marks, Source, Values};
use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::Index;

/// A static index of some of the rows.
///
/// A kd-tree erases a dead row, so that searches never meet it. Any other index keeps it, and a
/// filter hides it.
#[derive(Clone, Debug)]
pub(super) struct Segment<T: Float> {
    pub index: Box<dyn Index<T>>,
    /// Each row's id, in rising order.
    pub ids: Vec<u64>,
    /// The lowest id, if the others follow it without a gap. That is usual, and spares reading `ids`.
    consecutive_from: Option<u64>,
    pub dead: Marks,
    /// Where each row is in a kd-tree. It is empty until one is to be erased, and in other indexes.
    positions: Buffer<u32>,
}

impl<T: Float> Segment<T> {
    pub fn build(
        kind: IndexKind,
        space: &Space<T>,
        ids: Vec<u64>,
        points: Points<T>,
    ) -> Result<Self, Error> {
        // A segment lasts for a number of edits that is in proportion to its rows. It is built for as
        // many queries, so that a small one, which will soon be merged, is quick to build.
        let index = kind.build_transformed(space.clone(), points, ids.len())?;
        let consecutive_from = match ids[..] {
            [first, .., last] if last - first == ids.len() as u64 - 1 => Some(first),
            _ => None,
        };
        Ok(Self {
            index,
            consecutive_from,
            dead: Marks::new(ids.len())?,
            ids,
            positions: Buffer::default(),
        })
    }

    pub fn live(&self) -> usize {
        self.ids.len() - self.dead.count
    }

    #[inline]
    pub fn id(&self, row: usize) -> u64 {
        self.consecutive_from.map_or_else(|| self.ids[row], |first| first + row as u64)
    }

    /// The live row with this id.
    #[inline]
    pub fn find(&self, id: u64) -> Option<usize> {
        // New ids often only rise, and are then ruled out at once.
        if id < *self.ids.first()? || id > *self.ids.last()? {
            return None;
        }
        let row = match self.consecutive_from {
            Some(first) => (id - first) as usize,
            None => self.ids.binary_search(&id).ok()?,
        };
        (!self.dead.has(row)).then_some(row)
    }

    /// Gets the memory that [`erase`](Self::erase) needs.
    pub fn prepare_to_erase(&mut self) -> Result<(), Error> {
        if self.positions.is_empty()
            && let Some(tree) = self.index.kd_tree()
        {
            self.positions = tree.positions()?;
        }
        Ok(())
    }

    /// Finishes the removal of a row that has been marked as dead.
    pub fn erase(&mut self, row: usize) {
        if let Some(tree) = self.index.kd_tree_mut() {
            tree.erase(self.positions[row] as usize);
        }
    }

    pub fn source(&self) -> Result<Source<'_, T>, Error> {
        let rows = 0..self.ids.len();
        let values = match self.index.kd_tree() {
            Some(tree) => {
                let mut values = Buffer::zeroed(rows.len() * tree.space().width())?;
                tree.copy_rows(rows, &mut values);
                Values::Copied(values)
            }
            None => Values::Borrowed(self.index.rows_in_space(rows)),
        };
        Ok(Source { ids: &self.ids, values, dead: &self.dead })
    }

    /// Gives `search` the goal for this segment, whose rows the whole goal numbers from `first`.
    #[inline]
    pub fn with_goal<R>(
        &self,
        whole: &Goal<T>,
        first: u32,
        search: impl FnOnce(&Goal<T>) -> R,
    ) -> R {
        let hides_rows = self.dead.count > 0 && self.positions.is_empty();
        let allows = |row: usize| !self.dead.has(row) && whole.allows(first + row as u32);
        let filter = Filter::Function(&allows);
        let filter = (hides_rows || whole.filter.is_some()).then_some(&filter);
        // The segments' answers are merged, so each has to be in order.
        search(&Goal { k: whole.k.min(self.ids.len()), filter, takes_any_order: false, ..*whole })
    }

    pub fn memory(&self) -> usize {
        let marks = self.ids.len() / 8;
        self.index.memory() + size_of_val(&*self.ids) + size_of_val(&*self.positions) + marks
    }
}
