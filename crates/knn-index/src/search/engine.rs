use std::any::Any;
use std::fmt::Debug;

use knn_engine::collect::{Answers, Candidates, Goal};
use knn_engine::kd_tree::KdTree;
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, SparsePoints, SparseRow};

/// What every search is built on, in an [`Index`](super::Index) or a dynamic index. Its queries have
/// been validated and transformed by the space, and its distances are reduced ones.
///
/// Every [`Structure`](crate::structure::Structure) gets it from its walk. The other indexes implement
/// it themselves, since they collect rows in their own way or share work among a batch's queries.
pub(crate) trait Engine<T: Float>: Any + Debug + Send + Sync {
    fn metric_space(&self) -> &Space<T>;
    fn row_count(&self) -> usize;

    /// Fills the empty `found` with the answer to one query, in order.
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>);

    /// The number of rows in the answer to one query, whose goal [takes any rows](Goal::takes_any_rows).
    /// The empty `scratch` is left empty.
    fn count_one(&self, query: &[T], goal: &Goal<T>, scratch: &mut Candidates<T>) -> usize {
        self.kd_tree().and_then(|tree| tree.count_one(query, goal)).unwrap_or_else(|| {
            self.search_one(query, goal, scratch);
            std::mem::take(&mut scratch.len)
        })
    }

    /// Answers one thread's chunk of a batch. It takes each query once, in any order, and keeps to
    /// that query's [own goal](Answers::goal_of).
    fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        let width = self.metric_space().width();
        answers.search_each(0..queries.len() / width, goal, |query, goal, found| {
            self.search_one(&queries[query * width..][..width], goal, found);
        });
    }

    /// The fewest queries that a chunk should have, when a batch has this many for each thread.
    /// More than 1 suits a structure whose queries share work.
    fn shortest_chunk(&self, _per_thread: usize) -> usize {
        1
    }

    /// The rows, if the structure is a scan of dense ones.
    fn scanned_rows(&self) -> Option<&StoredRows<T>> {
        None
    }

    /// The rows, if the structure keeps them in sparse form.
    fn sparse_rows(&self) -> Option<&SparsePoints<T>> {
        None
    }

    /// As [`search_one`](Self::search_one), for a structure that has [sparse rows](Self::sparse_rows).
    fn search_one_sparse(&self, _query: SparseRow<T>, _goal: &Goal<T>, _found: &mut Candidates<T>) {
        unreachable!("a dense index gets its queries in dense form")
    }

    /// The tuned kd-tree, if the structure is one. It has quicker ways to find pairs, and can erase rows.
    fn kd_tree(&self) -> Option<&KdTree<T>> {
        None
    }

    fn kd_tree_mut(&mut self) -> Option<&mut KdTree<T>> {
        None
    }

    /// The number of values that it stores for each row. For sparse rows it is their mean.
    fn row_size(&self) -> usize {
        match self.sparse_rows() {
            Some(points) => points.values().len() / points.len().max(1) + 1,
            None => self.metric_space().width(),
        }
    }
}
