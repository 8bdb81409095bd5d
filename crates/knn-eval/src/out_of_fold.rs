//! Predicts each fold's test rows from its training rows alone.

use knn_model::{Model, Rule};

use crate::{Error, Float, ModelError, Params, Points, Splits};

/// Folds that read fewer values than this in all stay on the calling thread.
#[cfg(feature = "parallel")]
const LEAST_WORK: usize = 1 << 14;

/// Checked rows, with the parameters to fit on them.
pub(crate) struct Problem<'a, T: Float, R: Rule> {
    params: &'a Params<T, R>,
    points: &'a Points<T>,
    values: &'a [R::Value],
}

impl<'a, T: Float, R: Rule> Problem<'a, T, R> {
    pub fn new(
        params: &'a Params<T, R>,
        points: &'a Points<T>,
        values: &'a [R::Value],
    ) -> Result<Self, Error> {
        check::<T, R>(points, values)?;
        Ok(Self { params, points, values })
    }

    /// For each tested row, fold after fold, its prediction at each of the ascending `ks`.
    pub fn predict(&self, splits: &Splits, ks: &[usize]) -> Result<Vec<R::Value>, Error> {
        let (k, rows) = (ks.last().copied().unwrap_or(0), splits.smallest_training_fold());
        if k > rows {
            return Err(Error::KPastFold { k, rows });
        }
        if !splits.is_leave_one_out() {
            return Ok(self.refit(splits, &Vec::from_iter(splits.tests()), ks)?.concat());
        }
        // Without a row that leaves the scaling as it is, the other rows keep their distances and
        // their order. So a search that skips the row finds just what a refit would.
        let influential = self.params.get_scale().influential_rows(self.points);
        let refits = self.refit(splits, &Vec::from_iter(influential.chunks(1)), ks)?;
        if influential.len() == self.points.len() {
            return Ok(refits.concat());
        }
        let params = self.params.clone().k(k).expected_queries(self.points.len());
        let mut all = Model::fit(&params, self.points, self.values.to_vec())?.sweep_rows(ks)?;
        for (row, refit) in influential.into_iter().zip(refits) {
            all[row * ks.len()..][..ks.len()].copy_from_slice(&refit);
        }
        Ok(all)
    }

    /// Fits and searches once for each of `tests`. Any error is that of the first to fail.
    fn refit(
        &self,
        splits: &Splits,
        tests: &[&[usize]],
        ks: &[usize],
    ) -> Result<Vec<Vec<R::Value>>, Error> {
        let fold = |test: &&[usize]| self.fold(&splits.train(test), test, ks);
        #[cfg(feature = "parallel")]
        if tests.len().saturating_mul(self.points.as_slice().len()) >= LEAST_WORK {
            use rayon::prelude::*;
            return tests.par_iter().map(fold).collect::<Vec<_>>().into_iter().collect();
        }
        tests.iter().map(fold).collect()
    }

    fn fold(&self, train: &[usize], test: &[usize], ks: &[usize]) -> Result<Vec<R::Value>, Error> {
        let params = self.params.clone().k(1).expected_queries(test.len());
        let model = Model::fit(&params, &self.points.select(train)?, pick(self.values, train));
        let model = model.map_err(|error| Error::from(error).among(train))?;
        model.sweep(&self.points.select(test)?, ks).map_err(|error| Error::from(error).among(test))
    }
}

/// Checks that each row has one value, and that the rule can use it.
pub(crate) fn check<T: Float, R: Rule>(
    points: &Points<T>,
    values: &[R::Value],
) -> Result<(), ModelError> {
    if values.len() != points.len() {
        return Err(ModelError::TargetCount { rows: points.len(), targets: values.len() });
    }
    R::check(values)
}

pub(crate) fn pick<V: Copy>(values: &[V], rows: &[usize]) -> Vec<V> {
    rows.iter().map(|&row| values[row]).collect()
}
