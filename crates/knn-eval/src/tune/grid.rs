use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::estimator::{Batch, ForClassifier};
use knn_model::index::SharedMetric;
use knn_model::predict::Detail;
use knn_model::{
    Class, Classifier, Error as ModelError, Float, Labels, Metric, Params, Regressor, Scale, Table,
    Targets, Weights,
};

use super::{Trial, Tuning};
use crate::error::Error;
use crate::score::{FoldScores, Sample, Score, mean_of_some};
use crate::split::Folds;
use crate::validate::{Evaluation, Evaluator, SplitRows};

/// The most settings in a grid, so that an endless range is an error.
pub(crate) const MAX_TRIALS: usize = 1 << 16;
/// The largest k that is tried by default.
const DEFAULT_LARGEST_K: usize = 30;

/// Chooses k, the metric, the weights and the scaling by cross-validation, with the scores of
/// fitting each setting separately.
///
/// Each fold is searched once for each metric and scaling, at the largest k. Every smaller k and all
/// weights are read from that result, so memory grows with the rows times the largest k.
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<T: Float> {
    base: Evaluator<T>,
    ks: Option<Vec<usize>>,
    metrics: Option<Vec<SharedMetric<T>>>,
    weights: Option<Vec<Weights>>,
    scales: Option<Vec<Scale>>,
    score: Option<Score>,
}

impl<T: Float> Grid<T> {
    /// A grid over k from 1 to 30, or as far as the smallest training fold allows. Whatever it is
    /// given no list for, it takes from `params`.
    pub fn new<For>(params: Params<T, For>) -> Self {
        let (ks, metrics, weights, scales, score) = Default::default();
        Self { base: Evaluator::new(params), ks, metrics, weights, scales, score }
    }

    /// Sets the values of k, in any order. One past the smallest training fold is an error.
    pub fn k(self, ks: impl IntoIterator<Item = usize>) -> Self {
        Self { ks: Some(list(ks)), ..self }
    }

    /// Sets the metrics.
    pub fn metrics<M: Metric<T>>(self, metrics: impl IntoIterator<Item = M>) -> Self {
        let share = |metric| Arc::new(metric) as SharedMetric<T>;
        Self { metrics: Some(list(metrics.into_iter().map(share))), ..self }
    }

    /// Sets the weights.
    pub fn weights(self, weights: impl IntoIterator<Item = Weights>) -> Self {
        Self { weights: Some(list(weights)), ..self }
    }

    /// Sets the scalings.
    pub fn scales(self, scales: impl IntoIterator<Item = Scale>) -> Self {
        Self { scales: Some(list(scales)), ..self }
    }

    /// Sets the score to choose by, in place of accuracy or RMSE.
    pub fn score(self, score: Score) -> Self {
        Self { score: Some(score), ..self }
    }

    /// As [`Evaluator::progress`]. A final test counts anew.
    pub fn progress(
        self,
        report: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { base: self.base.progress(report), ..self }
    }

    /// Scores each setting on each fold.
    pub fn search(
        &self,
        rows: impl Into<Table<T>>,
        targets: &Targets,
        folds: &Folds,
    ) -> Result<Tuning<T>, Error> {
        self.tune(&rows.into(), targets, folds)
    }

    /// Searches, and fits a classifier with the best setting on all rows.
    pub fn fit_classifier<L>(
        &self,
        rows: impl Into<Table<T>>,
        labels: impl Into<Labels<L>>,
        folds: &Folds,
    ) -> Result<(Classifier<T, L>, Tuning<T>), Error> {
        let (table, labels) = (rows.into(), labels.into());
        let tuning = self.tune(&table, &labels.targets()?, folds)?;
        Ok((tuning.best().params.clone().cast::<ForClassifier>().fit(table, labels)?, tuning))
    }

    /// Searches, and fits a regressor with the best setting on all rows.
    pub fn fit_regressor(
        &self,
        rows: impl Into<Table<T>>,
        targets: &[f64],
        folds: &Folds,
    ) -> Result<(Regressor<T>, Tuning<T>), Error> {
        let (table, targets) = (rows.into(), Targets::numbers(targets)?);
        let tuning = self.tune(&table, &targets, folds)?;
        Ok((tuning.best().params.fit(table, &targets)?.try_into()?, tuning))
    }

    /// Sets the test rows of `holdout` aside, searches on the others, and then tests the best setting
    /// on the rows that had no part in the choice. The holdout keeps to any groups or order of time
    /// that `folds` has.
    pub fn search_and_hold_out(
        &self,
        rows: impl Into<Table<T>>,
        targets: &Targets,
        folds: &Folds,
        holdout: &Folds,
    ) -> Result<(Tuning<T>, Evaluation), Error> {
        let (table, holdout) = (rows.into(), folds.guard(holdout));
        targets.check_rows(table.len())?;
        let splits = holdout.split_targets(targets)?;
        if let folds @ 2.. = splits.tests().len() {
            return Err(Error::NotOneSplit { folds });
        }
        let train = splits.train(0);
        let folds = folds.among(&train, table.len())?;
        let tuning = self.tune(&table.select(&train)?, &targets.select(&train)?, &folds);
        let tuning = tuning.map_err(|error| error.among(&train))?;
        let evaluation = self.finalist(&tuning).cross_validate(table, targets, &holdout)?;
        Ok((tuning, evaluation))
    }

    /// Searches on the training rows, and then tests the best setting on the test rows.
    pub fn search_and_test(
        &self,
        (train, known): (impl Into<Table<T>>, &Targets),
        test: (impl Into<Table<T>>, &Targets),
        folds: &Folds,
    ) -> Result<(Tuning<T>, Evaluation), Error> {
        let train = train.into();
        let tuning = self.tune(&train, known, folds)?;
        let evaluation = self.finalist(&tuning).test((train, known), test)?;
        Ok((tuning, evaluation))
    }

    fn finalist(&self, tuning: &Tuning<T>) -> Evaluator<T> {
        self.base.of(tuning.best().params.clone())
    }

    fn tune(&self, table: &Table<T>, targets: &Targets, folds: &Folds) -> Result<Tuning<T>, Error> {
        targets.check_rows(table.len())?;
        let score = self.score.clone().unwrap_or(Score::default_for(targets.task()));
        score.check(targets)?;
        let splits = &folds.split_targets(targets)?;
        let plan = self.plan(splits.smallest_training_fold())?;
        let progress = self.base.counter(splits.tested().len() * plan.spaces.len());
        let rows = SplitRows { table, targets, splits };

        let mut trials = Vec::new();
        for space in &plan.spaces {
            let by_fold = rows.each_fold(&plan.farthest(space), &progress, &|test, batch| {
                plan.score_fold(&batch, &targets.select(test)?, &score)
            })?;
            let settings = plan.weights.iter().flat_map(|w| plan.ks.iter().map(move |&k| (k, w)));
            trials.extend(settings.enumerate().map(|(at, (k, weights))| {
                let folds = by_fold.iter().map(|results| results[at]);
                let classes = folds.clone().fold(Classes::default(), |all, fold| all.and(fold.1));
                Trial {
                    k,
                    metric: space.metric_name(),
                    weights: weights.clone(),
                    scale: space.get_scale(),
                    scores: FoldScores::new(folds.map(|fold| fold.0).collect()),
                    never_predicted: classes.never_predicted(targets),
                    params: space.clone().k(k).weights(weights.clone()),
                }
            }));
        }
        let baseline = Some(&rows.baseline()?);
        let baseline = splits.scored().into_iter().map(|test| {
            Ok(Sample { truths: &targets.select(test)?, predictions: None, baseline }.score(&score))
        });
        let baseline = mean_of_some(baseline.collect::<Result<Vec<_>, Error>>()?.into_iter());
        Tuning::new(trials, score, baseline)
    }

    /// The lists without repeats, for training folds of at least `rows` rows.
    fn plan(&self, rows: usize) -> Result<Plan<T>, Error> {
        let params = &self.base.params;
        let weights = self.weights.clone().unwrap_or_else(|| vec![params.get_weights().clone()]);
        let weights = distinct(weights, Weights::eq);
        let most = rows - usize::from(weights.iter().any(Weights::is_kernel));
        let default = || (1..=most.clamp(1, DEFAULT_LARGEST_K)).collect();
        let mut ks: Vec<_> = self.ks.clone().unwrap_or_else(default);
        let too_many = ks.len() > MAX_TRIALS;
        ks.sort_unstable();
        ks.dedup();

        let metrics = self.metrics.clone().unwrap_or_else(|| vec![params.get_metric().clone()]);
        let metrics =
            distinct(metrics, |a, b| a.as_builtin().is_some_and(|a| Some(a) == b.as_builtin()));
        let scales = self.scales.clone().map(|scales| distinct(scales, Scale::eq));
        let spaces = Vec::from_iter(metrics.into_iter().flat_map(|metric| {
            let params = params.clone().metric(metric);
            let scales = scales.clone().unwrap_or_else(|| vec![params.get_scale()]);
            let each = scales.into_iter().map(|scale| params.clone().scale(scale));
            distinct(each.collect(), |a, b| a.get_scale() == b.get_scale())
        }));
        let trials = ks.len().saturating_mul(weights.len()).saturating_mul(spaces.len());
        match ks.first() {
            _ if too_many || !(1..=MAX_TRIALS).contains(&trials) => Err(Error::GridSize),
            Some(0) => Err(ModelError::ZeroK.into()),
            _ => Ok(Plan { spaces, weights, ks }),
        }
    }
}

/// A grid's settings. No list is empty.
struct Plan<T: Float> {
    /// One for each metric and scaling, and so for each search.
    spaces: Vec<Params<T>>,
    weights: Vec<Weights>,
    /// In ascending order.
    ks: Vec<usize>,
}

impl<T: Float> Plan<T> {
    /// The setting whose neighbours include those of all others in its space.
    fn farthest(&self, space: &Params<T>) -> Params<T> {
        let kernel = self.weights.iter().find(|weights| weights.is_kernel());
        space.clone().k(self.ks[self.ks.len() - 1]).weights(kernel.cloned().unwrap_or_default())
    }

    /// The fold's score and its classes under each of the weights in turn, at each k.
    fn score_fold(
        &self,
        batch: &Batch<'_, T>,
        truths: &Targets,
        score: &Score,
    ) -> Result<Vec<(Option<f64>, Classes)>, ModelError> {
        let detail = if score.needs_shares() { Detail::Shares } else { Detail::Answers };
        let mut results = Vec::new();
        batch.sweep(&self.ks, &self.weights, detail, |predictions| {
            let sample = Sample::new(truths, &predictions);
            results.push((sample.score(score), Classes::of(sample)));
        })?;
        Ok(results)
    }
}

/// The classes of the first column that were tested and that were predicted, as one bit for each.
/// Among more classes than there are bits, some are always too rare to be predicted.
#[derive(Clone, Copy, Default)]
struct Classes {
    tested: u64,
    predicted: u64,
}

impl Classes {
    fn of(sample: Sample<'_>) -> Self {
        let codes = sample.codes(0).take_while(|_| sample.truths.labels(0).len() <= 64);
        let each = codes.map(|(truth, code)| Self { tested: 1 << truth, predicted: 1 << code });
        each.fold(Self::default(), Self::and)
    }

    fn and(self, other: Self) -> Self {
        Self { tested: self.tested | other.tested, predicted: self.predicted | other.predicted }
    }

    fn never_predicted(self, targets: &Targets) -> Vec<Class> {
        let missed = (0..64).filter(|code| (self.tested & !self.predicted) >> code & 1 == 1);
        missed.map(|code| targets.labels(0)[code].clone()).collect()
    }
}

/// Enough of the values to tell that there are too many.
fn list<V>(values: impl IntoIterator<Item = V>) -> Vec<V> {
    values.into_iter().take(MAX_TRIALS + 1).collect()
}

fn distinct<V>(values: Vec<V>, same: impl Fn(&V, &V) -> bool) -> Vec<V> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.iter().any(|earlier| same(earlier, &value)) {
            kept.push(value);
        }
    }
    kept
}
