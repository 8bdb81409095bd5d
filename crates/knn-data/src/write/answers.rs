//! Runs a file of queries through a model, a batch at a time.

use knn_model::estimator::Batch;
use knn_model::predict::{Detail, Reason};
use knn_model::{Float, Model, Predictions, Table};

use super::remarks::Remarks;
use super::{Escaping, WriteError, each_batch};
use crate::columns::locator::Locator;
use crate::columns::queries::Queries;
use crate::error::Error;
use crate::read::Frame;

/// What a model says of one query.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer<'a, T: Float> {
    /// The query's number, from 0.
    pub number: usize,
    /// The names of the columns that were to be kept.
    pub kept_names: &'a [String],
    /// The query's cells in those columns, as they are spelt in the file.
    pub kept: &'a [String],
    /// A table of features, and the query's row in it.
    pub features: (&'a Table<T>, usize),
    /// A block of predictions, and the query's row in it.
    pub prediction: (&'a Predictions, usize),
    /// The neighbours behind the prediction, if they were asked for.
    pub reasons: &'a [Reason],
}

/// What to write beside each prediction.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Columns of the queries to put first, as they are spelt there.
    pub keep: Vec<String>,
    /// Each class's probability or share of the vote, under `probability_CLASS`.
    pub probabilities: bool,
    /// The level of an interval around each number, whose ends go under `lower` and `upper`.
    pub interval: Option<f64>,
    /// A line for each neighbour, under `query,rank,row,distance,label,share`. The linear average
    /// adds its `adjusted` target.
    pub explain: bool,
    /// How the classes and the kept columns are written.
    pub escaping: Escaping,
}

/// Gives `take` the answer to each of `queries`, in order and with these `extras`, and returns
/// warnings about them. `progress` is told what fraction of the queries is done.
pub fn each_answer<T: Float>(
    model: &Model<T>,
    queries: &mut Queries,
    extras: &Extras,
    progress: impl Fn(f64) + Send + Sync + 'static,
    mut take: impl FnMut(Answer<'_, T>) -> Result<(), WriteError>,
) -> Result<Vec<String>, WriteError> {
    queries.mirror(&extras.keep)?;
    let detail = if extras.probabilities { Detail::Shares } else { Detail::Answers };
    let (mut number, mut remarks) = (0, Remarks::new(model.schema()));
    each_batch(queries, progress, |queries, mut batch, progress| {
        remarks.inspect(model, queries, &batch);
        let spellings = std::mem::take(&mut batch.spellings);
        let (rows, locator) = queries.features.table::<T>(batch)?;
        let (first, kept_names) = (number, &queries.kept[..]);
        let mut answer = |block: &Predictions, at: usize, reasons: &[Reason]| {
            let row = number - first;
            let kept = &spellings[row * kept_names.len()..][..kept_names.len()];
            let (features, prediction) = ((&rows, row), (block, at));
            take(Answer { number, kept_names, kept, features, prediction, reasons })?;
            number += 1;
            remarks.unanswered += usize::from(!block.is_answered(at));
            Ok::<_, WriteError>(())
        };
        let answered = model.batch(&rows).map_err(WriteError::from).and_then(|batch| {
            let batch =
                extras.interval.into_iter().try_fold(batch, Batch::interval)?.watch(progress);
            if extras.explain {
                return batch.explain(detail, |block, at, reasons| answer(block, at, &reasons));
            }
            batch.into_blocks(detail).try_for_each(|block| {
                let block = block?;
                (0..block.len()).try_for_each(|at| answer(&block, at, &[]))
            })
        });
        answered.map_err(|error| match error {
            WriteError::Search(error) => locator.locate(error).into(),
            error => error,
        })?;
        remarks.count(model.finder().anomalies(&rows)?);
        Ok(())
    })?;
    Ok(remarks.into_warnings(queries))
}

impl Frame {
    /// Its rows as queries of `model`, the means to trace a refusal back to them, and the warnings
    /// about their cells that [`each_answer`] would give.
    pub fn into_queries<T: Float>(
        self,
        model: &Model<T>,
    ) -> Result<(Table<T>, Locator, Vec<String>), Error> {
        let mut queries = Queries::of_frame(self, model.schema())?;
        if let Some(metric) = model.params().get_metric().as_builtin() {
            queries = queries.for_metric(metric);
        }
        let batch = queries.batch()?.unwrap_or_else(|| crate::Table::new(queries.origin().clone()));
        let mut remarks = Remarks::new(model.schema());
        remarks.inspect(model, &queries, &batch);
        let (rows, locator) = queries.features.table(batch)?;
        remarks.count(model.finder().anomalies(&rows).map_err(|error| locator.locate(error))?);
        Ok((rows, locator, remarks.into_warnings(&queries)))
    }
}
