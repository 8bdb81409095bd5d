use crate::out_of_fold::{Problem, pick};
use crate::regression::mean;
use crate::{Error, Float, Folds, Params, Points, Task, cross_validate};

/// The most values of k in a grid, so that an endless range is an error.
pub(crate) const MAX_TRIALS: usize = 1 << 16;
/// The largest k that is tried by default.
const DEFAULT_LARGEST_K: usize = 30;
/// Scores this close, relatively, are equal: the same errors in other folds round differently.
const SAME_SCORE: f64 = 1e-13;

/// Chooses k by cross-validation. Each fold is searched once, at the largest k, and every smaller k
/// is read from that result, so the scores are those of fitting each k separately.
///
/// By default it tries k from 1 to 30, or to the size of the smallest training fold.
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<T: Float, R> {
    params: Params<T, R>,
    ks: Option<Vec<usize>>,
}

impl<T: Float, R> Grid<T, R> {
    /// A grid that takes everything but k from `params`.
    pub fn new(params: Params<T, R>) -> Self {
        Self { params, ks: None }
    }

    /// Sets the values of k, in any order. One past the smallest training fold is an error.
    pub fn k(self, ks: impl IntoIterator<Item = usize>) -> Self {
        Self { ks: Some(ks.into_iter().take(MAX_TRIALS + 1).collect()), ..self }
    }

    /// Scores each k on each fold: by accuracy for a classifier, and by RMSE for a regressor.
    /// The best score is optimistic, since it was chosen for being the best.
    pub fn search<Y>(
        &self,
        points: &Points<T>,
        targets: &[Y],
        folds: Folds,
    ) -> Result<Tuning, Error>
    where
        R: Task<Y>,
    {
        self.tune(points, &R::encode(targets, &[]).1, folds)
    }

    /// Sets the test rows of `holdout` aside, chooses k by `folds` on the others, and then scores
    /// that k on the rows set aside, which had no part in the choice.
    pub fn search_and_test<Y>(
        &self,
        points: &Points<T>,
        targets: &[Y],
        folds: Folds,
        holdout: Folds,
    ) -> Result<(Tuning, R::Report), Error>
    where
        R: Task<Y>,
    {
        let (_, values) = R::encode(targets, &[]);
        Problem::new(&self.params, points, &values)?;
        let splits = holdout.split_codes(points.len(), R::codes(&values))?;
        if let folds @ 2.. = splits.tests().len() {
            return Err(Error::NotOneSplit { folds });
        }
        let train = splits.train(&splits.tested);
        let tuning = self.tune(&points.select(&train)?, &pick(&values, &train), folds);
        let tuning = tuning.map_err(|error| error.among(&train))?;
        let params = self.params.clone().k(tuning.best().k);
        Ok((tuning, cross_validate(&params, points, targets, holdout)?))
    }

    fn tune<Y>(
        &self,
        points: &Points<T>,
        values: &[R::Value],
        folds: Folds,
    ) -> Result<Tuning, Error>
    where
        R: Task<Y>,
    {
        let problem = Problem::new(&self.params, points, values)?;
        let splits = folds.split_codes(points.len(), R::codes(values))?;
        let ks = self.ks(splits.smallest_training_fold())?;
        let predictions = problem.predict(&splits, &ks)?;

        let truths = pick(values, &splits.tested);
        let trial = |(i, &k): (usize, &usize)| {
            let pair = |at: usize| (truths[at], predictions[at * ks.len() + i]);
            let mut end = 0;
            let score = |test: &[usize]| {
                end += test.len();
                R::score((end - test.len()..end).map(pair))
            };
            let fold_scores: Vec<_> = splits.tests().map(score).collect();
            Trial { k, score: mean(fold_scores.iter().copied()), fold_scores }
        };
        Ok(Tuning::new(ks.iter().enumerate().map(trial).collect(), R::HIGHER_IS_BETTER))
    }

    /// The values of k in ascending order, for training folds of at least `rows` rows.
    fn ks(&self, rows: usize) -> Result<Vec<usize>, Error> {
        let default = || (1..=rows.min(DEFAULT_LARGEST_K)).collect();
        let mut ks: Vec<_> = self.ks.clone().unwrap_or_else(default);
        if !(1..=MAX_TRIALS).contains(&ks.len()) {
            return Err(Error::GridSize);
        }
        ks.sort_unstable();
        ks.dedup();
        Ok(ks)
    }
}

/// How one setting did.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Trial {
    /// The number of neighbours.
    pub k: usize,
    /// The mean of the folds' scores. Where each fold is one row, a mean of RMSEs is the MAE.
    pub score: f64,
    /// Each fold's accuracy or RMSE.
    pub fold_scores: Vec<f64>,
}

/// The result of a [`Grid`]'s search.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    trials: Vec<Trial>,
    best: usize,
}

impl Tuning {
    fn new(trials: Vec<Trial>, higher_is_better: bool) -> Self {
        let merit = |trial: &Trial| if higher_is_better { trial.score } else { -trial.score };
        let top = trials.iter().map(merit).fold(f64::NEG_INFINITY, f64::max);
        let best = trials.iter().rposition(|trial| merit(trial) >= top - top.abs() * SAME_SCORE);
        Self { best: best.unwrap_or(0), trials }
    }

    /// The trial with the best score. Among equal scores, the largest k gives the smoothest model
    /// and wins.
    pub fn best(&self) -> &Trial {
        &self.trials[self.best]
    }

    /// Every trial, in ascending order of k.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }
}
