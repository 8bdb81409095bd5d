//! Fits a model on each fold's training rows alone.

use knn_engine::parallel::try_map;
use knn_model::estimator::Batch;
use knn_model::{
    Average, Error as ModelError, Float, Model, Params, Progress, Scale, Table, Targets,
};

use crate::error::Error;
use crate::score::Baseline;
use crate::split::Splits;

/// Rows with their targets, and how they are split.
#[derive(Clone, Copy)]
pub(crate) struct SplitRows<'a, T: Float> {
    pub table: &'a Table<T>,
    pub targets: &'a Targets,
    pub splits: &'a Splits,
    /// One in this many of a fold's test rows is tested.
    pub step: usize,
}

/// What is done with a fold's test rows, which come as their numbers and as a batch.
type Work<'a, T, O> = dyn Fn(&[usize], Batch<'_, T>) -> Result<O, ModelError> + Sync + 'a;

/// What fits a fold's model, from the fold's number, its training rows and targets, and its queries.
type Fit<'a, T> =
    dyn Fn(usize, &Table<T>, &Targets, &Table<T>) -> Result<Model<T>, ModelError> + Sync + 'a;

impl<T: Float> SplitRows<'_, T> {
    /// The results of `work` on each of [`Splits::scored`], under each of the `averages`. Any error is
    /// that of the first fold to fail.
    pub fn each_fold<O: Send>(
        self,
        params: &Params<T>,
        averages: &[Average],
        progress: &Progress,
        work: &Work<'_, T, O>,
    ) -> Result<Vec<Vec<O>>, Error> {
        let fit: &Fit<'_, T> = &|_, rows, targets, queries| params.fit_for(rows, targets, queries);
        self.each_fold_with(fit, params, averages, progress, work)
    }

    /// The same, with your own way to `fit` a model of these `params`.
    pub fn each_fold_with<O: Send>(
        self,
        fit: &Fit<'_, T>,
        params: &Params<T>,
        averages: &[Average],
        progress: &Progress,
        work: &Work<'_, T, O>,
    ) -> Result<Vec<Vec<O>>, Error> {
        let Self { table, targets, splits, .. } = self;
        params.check(splits.smallest_training_fold()).map_err(|error| match error {
            ModelError::TooFewRows { k, rows } => Error::KPastFold { k, rows },
            ModelError::NoWidth { k } => Error::KernelPastFold { k },
            error => error.into(),
        })?;
        let go_on = || progress.advance(0).map_err(ModelError::from);
        // Without `queries`, each row is left out in turn.
        let each_average = |model: Model<T>, test: &[usize], queries: Option<&Table<T>>| {
            let each = averages.iter().map(|&average| {
                let is_fitted = average == params.get_average();
                let model = if is_fitted { &model } else { &model.with_average(average)? };
                let batch =
                    queries.map_or_else(|| model.leave_one_out(table), |rows| model.batch(rows));
                work(test, batch?.watch(progress)).map_err(|error| error.renumber(|row| test[row]))
            });
            each.collect::<Result<Vec<O>, ModelError>>()
        };
        if splits.is_leave_one_out() {
            go_on()?;
            return Ok(vec![each_average(fit(0, table, targets, table)?, splits.tested(), None)?]);
        }
        // Learning a scale or a vocabulary is worth a thread even for a small table.
        let learns = params.get_scale() == Scale::Learned || table.tokens().is_some();
        let steps_per_cell = if learns { 1000 } else { 1 };
        let cells = table.sparse_points().map_or(table.cells(), |points| points.values());
        let results =
            try_map(splits.tests().len(), cells.len().saturating_mul(steps_per_cell), &|fold| {
                go_on()?;
                let (train, test) = (splits.train(fold), self.sample_of(splits.test(fold)));
                let queries = table.select(&test)?;
                let model = fit(fold, &table.select(&train)?, &targets.select(&train)?, &queries);
                each_average(
                    model.map_err(|error| error.renumber(|row| train[row]))?,
                    &test,
                    Some(&queries),
                )
            });
        Ok(results?)
    }

    pub fn sample_of(self, test: &[usize]) -> Vec<usize> {
        test.iter().copied().step_by(self.step).collect()
    }

    /// The baseline of the training rows of a single split, and otherwise of all rows. One learned
    /// in each fold would flatter the model: among classes of equal size, holding a row out makes its
    /// class the rarest, so that baseline would always be wrong.
    pub fn baseline(self) -> Result<Baseline, Error> {
        Ok(match self.splits.tests().len() {
            1 => Baseline::new(&self.targets.select(&self.splits.train(0))?),
            _ => Baseline::new(self.targets),
        })
    }

    /// For each tested row in turn, whether its fold trains on a row with the same features.
    pub fn copies(self) -> Vec<bool> {
        let copies = self.table.copies();
        let (groups, splits) = (copies.groups(), self.splits);
        if copies.repeats() == 0 {
            return vec![false; splits.tested().len()];
        }
        // Under leave-one-out, each row is counted with those that it trains on.
        let itself = usize::from(splits.is_leave_one_out());
        let mut all = Vec::new();
        for (fold, test) in splits.scored().into_iter().enumerate() {
            let mut sizes = vec![0; copies.first_rows().len()];
            let train = if splits.is_leave_one_out() { test.to_vec() } else { splits.train(fold) };
            train.into_iter().for_each(|row| sizes[groups[row] as usize] += 1);
            all.extend(test.iter().map(|&row| sizes[groups[row] as usize] > itself));
        }
        all
    }
}

/// `params` with the class of any threshold named. The rarer class may not be the same in every fold.
pub(crate) fn with_named_threshold<T: Float>(
    params: &Params<T>,
    targets: &Targets,
) -> Result<Params<T>, Error> {
    let named = params.get_threshold().map(|threshold| threshold.named(targets)).transpose()?;
    Ok(named.into_iter().fold(params.clone(), Params::threshold))
}
