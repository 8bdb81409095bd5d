use std::any::Any;

use knn_engine::collect::Members;
use knn_metric::Float;

use super::engine::Engine;
use super::index::Index;
use crate::error::Error;

/// Some of an index's rows, to [search among](crate::Search::among_rows).
///
/// Make it once and keep it for many queries. An index that passes over the other rows is slow if
/// those are most of them. So a set of at most half the rows builds an index of its own when it is
/// made, unless [`for_queries`](Self::for_queries) says that too few queries will come.
///
/// ```
/// # use knn_index::{Euclidean, Index, KdTree, Points, RowSet, Search};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 2.0, 3.0], 1)?, Euclidean)?;
/// let in_stock = RowSet::from_list(&tree, [2, 3])?;
/// assert_eq!(tree.search(&[0.2], Search::nearest(1).among_rows(&in_stock))?[0].row, 2);
/// # Ok::<(), knn_index::Error>(())
/// ```
// Making one takes an index of any kind, so its constructors are in the module `subset`.
#[derive(Debug)]
pub struct RowSet<'i, T: Float> {
    pub(crate) whole: &'i dyn Index<T>,
    pub(crate) members: Members,
    /// An index whose row i is the i-th lowest of the set, so that ties come out in the same order.
    pub(crate) own_index: Option<Box<dyn Index<T>>>,
}

impl<T: Float> RowSet<'_, T> {
    /// The number of rows in the set.
    pub fn len(&self) -> usize {
        self.members.rows().len()
    }

    /// Whether the set has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The set's own index, if it has one and was made for `searched`. It is an error if the set was
    /// made for another number of rows.
    #[inline]
    pub(crate) fn index_in_place_of(
        &self,
        searched: &dyn Engine<T>,
    ) -> Result<Option<&dyn Index<T>>, Error> {
        let (made_for, rows) = (self.whole.len(), searched.row_count());
        if made_for != rows {
            return Err(Error::RowSetLength { made_for, rows });
        }
        // An index cannot move while the set borrows it, so its type and its space's address identify it.
        let is_same = std::ptr::eq(searched.metric_space(), self.whole.space())
            && (searched as &dyn Any).type_id() == (self.whole.engine() as &dyn Any).type_id();
        Ok(self.own_index.as_deref().filter(|_| is_same))
    }
}
