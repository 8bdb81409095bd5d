use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;

use knn_metric::space::Space;
use knn_metric::{Float, SparsePoints, SparseRow};

use super::Structure;
use super::answers::Answers;
use super::best::Best;
use super::candidates::Candidates;
use super::counts::Counts;
use super::goal::Goal;
use crate::search::Index;

/// What every search is built on, in an [`Index`] or a dynamic index. Queries have entered the
/// space, and distances are reduced ones.
///
/// Every [`Structure`] gets it from its walk. The kd-tree and the two scans implement it directly,
/// since they collect rows in their own way or share work among the queries of a batch.
pub(crate) trait Engine<T: Float>: AsEngine<T> + Any + Debug + Send + Sync {
    fn structure_name(&self) -> &'static str;
    fn metric_space(&self) -> &Space<T>;
    fn row_count(&self) -> usize;

    /// Fills the empty `found` with the answer to one query, in order.
    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>);

    /// The entered rows, if the structure keeps them in sparse form.
    fn sparse_rows(&self) -> Option<&SparsePoints<T>> {
        None
    }

    /// As [`search_one`](Self::search_one), for a structure that has [sparse rows](Self::sparse_rows).
    fn search_one_sparse(&self, _query: SparseRow<T>, _goal: &Goal<T>, _found: &mut Candidates<T>) {
        unreachable!("a dense index gets its queries in dense form")
    }

    /// Gets ready for a batch, before its runs start. It may return another index of the same rows,
    /// which then answers the batch in its place.
    fn prepare(&self, _queries: &[T], _goal: &Goal<T>) -> Option<&dyn Index<T>> {
        None
    }

    /// Answers one thread's run of queries, each once, in any order.
    fn search_run(&self, queries: &[T], goal: &Goal<T>, answers: &mut Answers<'_, T>) {
        self.search_each(queries, answers, &|_| *goal);
    }

    /// Answers a run one query at a time, each with the goal for its number.
    fn search_each<'g>(
        &self,
        queries: &[T],
        answers: &mut Answers<'_, T>,
        goal: &dyn Fn(usize) -> Goal<'g, T>,
    ) {
        let mut found = Candidates::default();
        for (number, query) in queries.chunks_exact(self.metric_space().width()).enumerate() {
            self.search_one(query, &goal(number), &mut found);
            if answers.put(number, &mut found).is_break() {
                return;
            }
        }
    }

    /// Counts the neighbours of a run's queries without listing them, each with the goal for its
    /// number. It returns false, having done nothing, if the structure has no quicker way than to
    /// list them. The goals have no filter and no k.
    fn count_run<'g>(
        &self,
        _queries: &[T],
        _answers: &mut Answers<'_, T>,
        _goal: &dyn Fn(usize) -> Goal<'g, T>,
    ) -> bool {
        false
    }

    /// The fewest queries that a run should have, when a batch has this many for each thread.
    /// More than 1 suits a structure whose queries share work.
    fn shortest_run(&self, _per_thread: usize) -> usize {
        1
    }
}

/// What an [`Index`] needs besides searching. Its rows never change, and so have fixed numbers.
pub(crate) trait StaticEngine<T: Float>: Engine<T> {
    fn bytes(&self) -> usize;
    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]>;
    fn boxed_clone(&self) -> Box<dyn Index<T>>;

    /// The work that [`search_one`](Engine::search_one) does.
    fn profile_one(&self, query: &[T], goal: &Goal<T>) -> Counts;

    /// The calls of the metric that building it took, if they were counted.
    fn calls_to_build(&self) -> Option<u64> {
        None
    }
}

/// Forgets an engine's type, so that the code of a batch is compiled once for all structures.
pub(crate) trait AsEngine<T: Float> {
    fn as_engine(&self) -> &dyn Engine<T>;
}

impl<T: Float, E: Engine<T>> AsEngine<T> for E {
    fn as_engine(&self) -> &dyn Engine<T> {
        self
    }
}

impl<T: Float, S: Structure<Float = T>> Engine<T> for S {
    fn structure_name(&self) -> &'static str {
        S::NAME
    }

    fn metric_space(&self) -> &Space<T> {
        Structure::metric_space(self)
    }

    fn row_count(&self) -> usize {
        Structure::row_count(self)
    }

    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        Best::collect(goal, found, |best| self.walk(query, best));
    }
}

impl<T: Float, S: Structure<Float = T>> StaticEngine<T> for S {
    fn bytes(&self) -> usize {
        Structure::bytes(self)
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        Structure::stored_rows(self, rows)
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }

    fn profile_one(&self, query: &[T], goal: &Goal<T>) -> Counts {
        Best::count(goal, Structure::row_count(self), |best| self.walk(query, best))
    }

    fn calls_to_build(&self) -> Option<u64> {
        Structure::calls_to_build(self)
    }
}

impl<T: Float, S: Structure<Float = T>> Index<T> for S {}
