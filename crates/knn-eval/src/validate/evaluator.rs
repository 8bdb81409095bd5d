use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::calibrate::Calibration;
use knn_model::estimator::Batch;
use knn_model::predict::Detail;
use knn_model::table::Copies;
use knn_model::{Error as ModelError, Float, Params, Predictions, Progress, Table, Targets, Task};

use super::{Evaluation, SplitRows, with_named_threshold};
use crate::error::Error;
use crate::score::Baseline;
use crate::split::Folds;

type Report = dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync;

/// Tests one setting on rows that it was not fitted on. Whatever a model learns, it learns from the
/// training rows of each fold alone.
///
/// ```
/// # use knn_eval::{Evaluator, Params, Points, Score, Targets};
/// let (train, test) = (Points::new(vec![0.0, 10.0], 1)?, Points::new(vec![1.0, 8.0], 1)?);
/// let (known, truths) = (Targets::numbers([0.0, 100.0])?, Targets::numbers([10.0, 80.0])?);
/// let result = Evaluator::new(Params::new().k(1)).test((&train, &known), (&test, &truths))?;
/// assert_eq!((result.score(&Score::Mae), result.baseline(&Score::Mae)), (Some(15.0), Some(35.0)));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Evaluator<T: Float> {
    pub(crate) params: Params<T>,
    pub(crate) report: Option<Arc<Report>>,
    /// Only a grid's final test has one, which was learned without the rows that it tests.
    pub(crate) calibration: Option<Calibration>,
}

impl<T: Float> Evaluator<T> {
    /// An evaluator of these parameters.
    pub fn new<For>(params: Params<T, For>) -> Self {
        Self { params: params.cast(), report: None, calibration: None }
    }

    /// Calls `report` with the rows searched so far and in all, from any thread: before each fold's
    /// fit, and many times a second while searching. It is the callback of the [`Progress`] that the
    /// searches watch, with the total added, so a break cancels them. The job then ends with [`Error::Stopped`].
    pub fn progress(
        self,
        report: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    /// Predicts each fold's test rows from a model fitted on its training rows. `folds` may be a
    /// holdout, or leave-one-out.
    pub fn cross_validate(
        &self,
        rows: impl Into<Table<T>>,
        targets: &Targets,
        folds: &Folds,
    ) -> Result<Evaluation, Error> {
        let table = &rows.into();
        targets.check_rows(table.len())?;
        let splits = &folds.split_targets(targets)?;
        let (rows, tested) = (SplitRows { table, targets, splits, step: 1 }, splits.tested());
        let progress = self.counter(tested.len());
        let params = with_named_threshold(&self.params, targets)?;
        let by_fold = rows.each_fold_with(
            &|_, rows, known, queries| {
                params.fit_for(rows, known, queries)?.with_any(self.calibration.clone())
            },
            &params,
            &[params.get_average()],
            &progress,
            &|_, batch| predict(batch),
        )?;
        let predictions = by_fold.into_iter().flatten().collect();
        Evaluation::new(targets, tested, predictions, rows.copies(), rows.baseline()?)
    }

    /// Fits on the training rows, and predicts the test rows. A class that only they have counts as
    /// an error.
    pub fn test(
        &self,
        (train, known): (impl Into<Table<T>>, &Targets),
        (test, truths): (impl Into<Table<T>>, &Targets),
    ) -> Result<Evaluation, Error> {
        let (train, queries) = (train.into(), test.into());
        known.check_rows(train.len())?;
        truths.check_rows(queries.len()).map_err(Error::TestRows)?;
        if queries.is_empty() {
            return Err(Error::NothingToScore);
        }
        // Both sides get the codes of the classes of both.
        let both = known.chain(truths).map_err(Error::TestRows)?;
        let rows = Vec::from_iter(0..both.len());
        let (known, truths) =
            (both.select(&rows[..train.len()])?, both.select(&rows[train.len()..])?);

        let progress = self.counter(queries.len());
        progress.advance(0).map_err(|_| Error::Stopped)?;
        let model = self.params.fit_for(&train, &known, &queries)?;
        let model = model.with_any(self.calibration.clone())?;
        let predictions = model.batch(&queries).and_then(|all| predict(all.watch(&progress)));
        let predictions = predictions.map_err(|error| match error.into() {
            Error::Model(error) => Error::TestRows(error),
            error => error,
        })?;
        let (tested, copies) = (&rows[..queries.len()], copies_of(&train, &queries)?);
        Evaluation::new(&truths, tested, vec![predictions], copies, Baseline::new(&known))
    }

    /// A new count of searched rows, out of this `total`.
    pub(crate) fn counter(&self, total: usize) -> Progress {
        let (Some(report), total) = (self.report.clone(), total as u64) else {
            return Progress::new();
        };
        Progress::with_callback(move |done| report(done.min(total), total))
    }
}

/// All that the model can say of a batch: shares or probabilities, and intervals if it has those.
fn predict<T: Float>(batch: Batch<'_, T>) -> Result<Predictions, ModelError> {
    let model = batch.model();
    let has_intervals = model.calibration().is_some() && model.targets().task() == Task::Regress;
    let batch = if has_intervals { batch.interval(Evaluation::LEVEL)? } else { batch };
    batch.predict(Detail::Shares)
}

/// For each of the `queries`, whether some row of `train` has the same features.
fn copies_of<T: Float>(train: &Table<T>, queries: &Table<T>) -> Result<Vec<bool>, Error> {
    let queries = queries.clone().in_form(train.sparse_points().is_some());
    let queries =
        queries.and_then(|rows| rows.aligned_to(train.schema())).map_err(Error::TestRows)?;
    let (known, all) = (train.len(), train.len() + queries.len());
    let copies =
        match train.sparse_points().zip(queries.sparse_points()) {
            Some((train, queries)) => Copies::of_sparse(all, |row| {
                if row < known { train.row(row) } else { queries.row(row - known) }
            }),
            None => Copies::find(all, |row| {
                if row < known { train.row(row) } else { queries.row(row - known) }
            }),
        };
    let first_rows =
        copies.groups()[known..].iter().map(|&group| copies.first_rows()[group as usize]);
    Ok(first_rows.map(|first| first < known).collect())
}

impl<T: Float> fmt::Debug for Evaluator<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Evaluator").field("params", &self.params).finish_non_exhaustive()
    }
}
