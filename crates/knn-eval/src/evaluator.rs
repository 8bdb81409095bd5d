use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::Finder;

use crate::baseline::Baseline;
use crate::out_of_fold::{Fold, Problem};
use crate::progress::Progress;
use crate::{Error, Evaluation, Float, Folds, Params, Table, Targets, Voter};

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
#[derive(Clone, Debug)]
#[must_use]
pub struct Evaluator<T: Float> {
    pub(crate) params: Params<T>,
    pub(crate) progress: Progress,
}

impl<T: Float> Evaluator<T> {
    /// An evaluator of these parameters.
    pub fn new<For>(params: Params<T, For>) -> Self {
        Self { params: params.cast(), progress: Progress::default() }
    }

    /// Calls `report` with the rows searched so far and in all, from any thread: before each fold's
    /// fit, and about twice a second while searching. A break ends the job with [`Error::Stopped`].
    pub fn progress(
        self,
        report: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { progress: Progress(Some(Arc::new(report))), ..self }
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
        let problem =
            Problem { table, targets, splits, meter: &self.progress.meter(splits.tested.len()) };
        let predictions = problem.each_fold(&self.params, &|fold| fold.predict())?;
        let baseline = Baseline::for_splits(targets, splits)?;
        Evaluation::new(targets, &splits.tested, predictions, baseline)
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
        let (reach, meter) = (self.params.reach(train.len())?, &self.progress.meter(queries.len()));
        let both = known.chain(truths).map_err(Error::TestRows)?;
        let rows = Vec::from_iter(0..both.len());
        let (known, truths) =
            (both.select(&rows[..train.len()])?, both.select(&rows[train.len()..])?);
        let (voter, test) = (&Voter::new(&self.params, &known)?, &rows[..queries.len()]);

        meter.advance(0)?;
        let finder = Finder::fit_for(&self.params, &train, &queries)?;
        let blocks = finder.blocks(queries, reach).map_err(Error::TestRows)?;
        let predictions =
            Fold { test, voter, blocks, meter }.predict().map_err(|error| match error {
                Error::Model(error) => Error::TestRows(error),
                error => error,
            })?;
        Evaluation::new(&truths, test, vec![predictions], Baseline::new(&known))
    }
}
