//! The recall of another index's answers.
//!
//! An answer is judged by its rows' distances and not by their numbers, so that it does not matter
//! which of several equally near rows it holds. Those distances are measured while the exact search
//! has each row's block in memory.

use std::num::NonZeroUsize;

use knn_index::blocks::BlockSearch;
use knn_index::space::{RowValues, Space};
use knn_model::{BuiltinMetric, Float, IndexError, Points, Search};

use super::given::not_given;
use super::{Rows, Shards};
use crate::columns::dataset::{Dataset, widened};
use crate::columns::locator::Locator;
use crate::columns::names::Names;
use crate::columns::queries::Queries;
use crate::columns::selection::Selection;
use crate::error::{Error, Problem};
use crate::table::Table;

/// The rows that another index found: a row of the table for each query, with the nearest first.
#[derive(Debug)]
pub struct Answers {
    rows: Points<f64>,
    locator: Locator,
    k: usize,
}

/// How many of the true neighbours some [`Answers`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recall {
    /// The number of queries.
    pub queries: usize,
    /// The number of true neighbours: k for each query, or all the rows if those are fewer.
    pub wanted: usize,
    /// The number of found rows that are no farther from their query than its k-th nearest.
    pub right: usize,
}

impl Recall {
    /// The fraction of the true neighbours that were found.
    pub fn fraction(self) -> f64 {
        self.right as f64 / self.wanted as f64
    }
}

impl Answers {
    /// Takes the first `k` columns of a table of row numbers, in which -1 stands for no row.
    pub fn new(table: Table, k: NonZeroUsize) -> Result<Self, Error> {
        let names = Names::new(&table.origin);
        if ["query", "rank", "row"].iter().all(|name| names.find(name).is_ok()) {
            return Err(table.origin.error(Problem::AnswersInLines));
        }
        let read = table.select(&Selection::default()).and_then(Dataset::into_points::<f64>);
        let (rows, locator) =
            read.map_err(|error| not_given(error, "the number of a row, or -1"))?;
        let (found, k) = (rows.dimension(), k.get());
        if found < k {
            return Err(locator.origin.error(Problem::ShortAnswers { found, k }));
        }
        let answers = Self { rows, locator, k };
        let is_wrong = |value: f64| value < -1.0 || value.fract() != 0.0;
        answers.refuse(is_wrong, |value| Problem::NotARow { value }).map(|()| answers)
    }

    /// Checks that they name only rows among this many.
    fn check_range(&self, rows: usize) -> Result<(), Error> {
        self.refuse(|value| value >= rows as f64, |value| Problem::NoSuchRow { value, rows })
    }

    /// Fails with the `problem` of the first cell that is wrong.
    fn refuse(
        &self,
        is_wrong: impl Fn(f64) -> bool,
        problem: impl Fn(f64) -> Problem,
    ) -> Result<(), Error> {
        let (cells, width) = (self.rows.as_slice(), self.rows.dimension());
        let Some(at) = cells.iter().position(|&value| is_wrong(value)) else { return Ok(()) };
        let Locator { origin, columns, .. } = &self.locator;
        Err(origin.cell_error(at / width, columns[at % width], problem(cells[at])))
    }

    /// Each found row with its query, in the order of the rows and without repeats.
    fn pairs(&self) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for (query, rows) in self.rows.rows().enumerate() {
            let found = rows[..self.k].iter().filter(|&&row| row >= 0.0);
            pairs.extend(found.map(|&row| (row as usize, query)));
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }
}

impl Rows {
    /// The recall of the `answers` to these `queries`. The features must be plain numbers, and the
    /// metric must learn nothing from them.
    pub fn recall<T: Float>(
        self,
        queries: Queries,
        answers: &Answers,
        metric: &BuiltinMetric,
    ) -> Result<Recall, Error> {
        answers.check_range(self.data.rows())?;
        let (values, locator) = self.data.into_values::<T>()?;
        let mut judge = Judge::new(queries, answers, metric)?;
        judge.add(values).map_err(|error| locator.locate(error))?;
        Ok(judge.finish())
    }
}

impl Shards {
    /// Does what [`Rows::recall`] does. `progress` is told what fraction of the shards is done.
    pub fn recall<T: Float>(
        &self,
        queries: Queries,
        answers: &Answers,
        progress: &dyn Fn(f64),
    ) -> Result<Recall, Error> {
        self.rows().into_iter().try_for_each(|rows| answers.check_range(rows))?;
        let mut judge = Judge::<T>::new(queries, answers, self.metric())?;
        self.each_block(progress, |block| judge.add(block))?;
        answers.check_range(judge.search.rows())?;
        Ok(judge.finish())
    }
}

/// The exact search, and the distances of the found rows.
struct Judge<T: Float> {
    search: BlockSearch<'static, T>,
    space: Space<T>,
    /// The space has transformed them.
    queries: Points<T>,
    /// Each found row with its query, in the order of the rows.
    pairs: Vec<(usize, usize)>,
    /// The reduced distances of those pairs whose rows have been seen.
    distances: Vec<T>,
}

impl<T: Float> Judge<T> {
    fn new(queries: Queries, answers: &Answers, metric: &BuiltinMetric) -> Result<Self, Error> {
        let (points, locator) = queries.into_points::<T>()?;
        let (found, queries) = (answers.rows.len(), points.len());
        if found != queries {
            return Err(answers.locator.origin.error(Problem::AnswerCount { found, queries }));
        }
        let start = || {
            let search = BlockSearch::new(&points, metric.clone(), Search::nearest(answers.k))?;
            let space = Space::restore(metric.clone(), points.dimension())?;
            let queries = space.enter(&points)?;
            Ok(Self { search, space, queries, pairs: answers.pairs(), distances: Vec::new() })
        };
        start().map_err(|error: IndexError| locator.locate(error))
    }

    /// Searches the next rows, and measures those of them that were found.
    fn add(&mut self, block: RowValues<T>) -> Result<(), IndexError> {
        /// The found rows are copied this many at a time, since one row may be in many answers.
        const CHUNK: usize = 1024;
        let first = self.search.rows();
        self.search.add(block.clone())?;
        let end = self.pairs.partition_point(|&(row, _)| row < self.search.rows());
        for pairs in self.pairs[self.distances.len()..end].chunks(CHUNK) {
            let rows = Vec::from_iter(pairs.iter().map(|&(row, _)| row - first));
            let rows = match &block {
                RowValues::Floats(points) => RowValues::Floats(points.select(&rows)?),
                RowValues::Narrow(points) => RowValues::Narrow(points.select(&rows)?),
            };
            let rows = self.space.enter(&widened(rows)?)?;
            for (row, &(_, query)) in rows.rows().zip(pairs) {
                self.distances.push(self.space.reduced_distance(self.queries.row(query), row));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Recall {
        let truth = self.search.finish();
        self.space.to_true_distances(&mut self.distances);
        let is_right = |&(&(_, query), distance): &(&(usize, usize), &T)| {
            truth.of(query).distances.last().is_some_and(|kth| distance <= kth)
        };
        let right = self.pairs.iter().zip(&self.distances).filter(is_right).count();
        Recall { queries: truth.len(), wanted: truth.rows().len(), right }
    }
}
