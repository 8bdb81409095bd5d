//! A boxed index is an index too. Each method is that of the index in the box.

use std::borrow::Cow;
use std::ops::Range;

use knn_engine::collect::{Answers, Candidates, Counts, Goal};
use knn_engine::kd_tree::KdTree;
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, SparsePoints, SparseRow};

use super::engine::Engine;
use super::index::Index;

impl<T: Float> Clone for Box<dyn Index<T>> {
    fn clone(&self) -> Self {
        (**self).boxed_clone()
    }
}

/// Writes methods that call the same method of the index in the box.
macro_rules! forward {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)+) => {
        $(#[inline] fn $name(&self $(, $argument: $type)*) $(-> $result)? { (**self).$name($($argument),*) })+
    };
}

impl<T: Float> Engine<T> for Box<dyn Index<T>> {
    forward! {
        fn metric_space(&self) -> &Space<T>;
        fn row_count(&self) -> usize;
        fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>);
        fn count_one(&self, query: &[T], goal: &Goal<T>, scratch: &mut Candidates<T>) -> usize;
        fn search_chunk(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>);
        fn shortest_chunk(&self, per_thread: usize) -> usize;
        fn scanned_rows(&self) -> Option<&StoredRows<T>>;
        fn sparse_rows(&self) -> Option<&SparsePoints<T>>;
        fn search_one_sparse(&self, query: SparseRow<T>, goal: &Goal<T>, found: &mut Candidates<T>);
        fn kd_tree(&self) -> Option<&KdTree<T>>;
    }

    fn kd_tree_mut(&mut self) -> Option<&mut KdTree<T>> {
        (**self).kd_tree_mut()
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float> Index<T> for Box<dyn Index<T>> {
    forward! {
        fn name(&self) -> &'static str;
        fn memory(&self) -> usize;
        fn build_calls(&self) -> Option<u64>;
        fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]>;
        fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts;
        fn engine(&self) -> &dyn Engine<T>;
        fn boxed_clone(&self) -> Box<dyn Index<T>>;
    }
}
