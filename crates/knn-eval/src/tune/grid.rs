use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::estimator::ForClassifier;
use knn_model::index::SharedMetric;
use knn_model::{
    Average, Classifier, Float, Labels, Metric, Params, Regressor, Scale, Table, Targets, Weights,
};

use super::calibrate::{Calibrated, MOST_CLASSES};
use super::choice::{SMOOTHING, choose};
use super::outcome::Judge;
use super::plan::{Lists, MAX_TRIALS};
use super::tuning::{Trial, Tuning, best_among};
use crate::error::Error;
use crate::score::{Sample, Score, mean_of_some};
use crate::split::Folds;
use crate::validate::{Evaluation, Evaluator, SplitRows, with_named_threshold};

/// An automatic grid tests an even sample of about this many rows. That measures an accuracy to
/// within 0.3%, and keeps a table of millions quick.
const MOST_TESTED: usize = 30_000;

/// Chooses k, the metric, the weights and the scaling by cross-validation, with the scores of
/// fitting each setting separately.
///
/// Each fold is searched once for each metric and scaling, at the largest k. Every smaller k and all
/// weights are read from that result, so memory grows with the rows times the largest k.
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<T: Float> {
    base: Evaluator<T>,
    lists: Lists<T>,
    score: Option<Score>,
}

impl<T: Float> Grid<T> {
    /// A grid over k from 1 to 30, or as far as the smallest training fold allows. Whatever it is
    /// given no list for, it takes from `params`.
    pub fn new<For>(params: Params<T, For>) -> Self {
        Self { base: Evaluator::new(params), lists: Lists::default(), score: None }
    }

    /// A grid that needs no lists. Wherever it is given none, it tries:
    ///
    /// - k on a widening scale up to 150;
    /// - uniform, 1/d and triangular weights;
    /// - min-max and standard scaling under Euclidean and Manhattan distance, and the learned scale
    ///   under Manhattan distance, there also with the linear average;
    /// - for sparse rows, no scaling under cosine, Euclidean and Manhattan distance, and for texts
    ///   under cosine distance alone;
    /// - for two classes under F1 or balanced accuracy, a threshold.
    ///
    /// It smooths the scores along k, and takes a simpler setting that is within noise of the best. Of a
    /// long table it tests a sample, with models of all the training rows.
    ///
    /// It then [calibrates](knn_model::calibrate) the winner on the same folds. The model that it fits
    /// or tests, or that [`Tuning::fit`] makes, has probabilities or intervals.
    pub fn auto<For>(params: Params<T, For>) -> Self {
        Self { lists: Lists { is_automatic: true, ..Lists::default() }, ..Self::new(params) }
    }

    /// Sets the values of k, in any order. A k larger than the smallest training fold is an error.
    pub fn k(mut self, ks: impl IntoIterator<Item = usize>) -> Self {
        self.lists.ks = Some(list(ks));
        self
    }

    /// Sets the metrics.
    pub fn metrics<M: Metric<T>>(mut self, metrics: impl IntoIterator<Item = M>) -> Self {
        let shared = |metric| Arc::new(metric) as SharedMetric<T>;
        self.lists.metrics = Some(list(metrics.into_iter().map(shared)));
        self
    }

    /// Sets the weights.
    pub fn weights(mut self, weights: impl IntoIterator<Item = Weights>) -> Self {
        self.lists.weights = Some(list(weights));
        self
    }

    /// Sets the scalings.
    pub fn scales(mut self, scales: impl IntoIterator<Item = Scale>) -> Self {
        self.lists.scales = Some(list(scales));
        self
    }

    /// Sets a regression's averages.
    pub fn averages(mut self, averages: impl IntoIterator<Item = Average>) -> Self {
        self.lists.averages = Some(list(averages));
        self
    }

    /// Sets the score to choose by, in place of accuracy or RMSE.
    pub fn score(self, score: Score) -> Self {
        Self { score: Some(score), ..self }
    }

    /// As [`Evaluator::progress`]. The count starts again for the final test.
    pub fn progress(
        self,
        report: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { base: self.base.progress(report), ..self }
    }

    /// Scores each setting on each fold. For labels of your own type, use
    /// [`fit_classifier`](Self::fit_classifier), or pass `Labels::new(&labels).targets()?`.
    pub fn search(
        &self,
        rows: impl Into<Table<T>>,
        targets: &Targets,
        folds: &Folds,
    ) -> Result<Tuning<T>, Error> {
        self.tune(&rows.into(), targets, folds)
    }

    /// Searches, and fits a classifier with the best setting on all rows.
    ///
    /// Scores, thresholds and trials name a class by its position among the sorted labels, which
    /// [`Labels::class`] gives.
    pub fn fit_classifier<L>(
        &self,
        rows: impl Into<Table<T>>,
        labels: impl Into<Labels<L>>,
        folds: &Folds,
    ) -> Result<(Classifier<T, L>, Tuning<T>), Error> {
        let (table, labels) = (rows.into(), labels.into());
        let tuning = self.tune(&table, &labels.targets()?, folds)?;
        let model = tuning.best().params.clone().cast::<ForClassifier>().fit(table, labels)?;
        let calibration = tuning.calibration().cloned();
        Ok((calibration.into_iter().try_fold(model, Classifier::with_calibration)?, tuning))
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
        Ok((tuning.fit(table, &targets)?.try_into()?, tuning))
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
        let (table, holdout) = (rows.into(), folds.constrain_holdout(holdout));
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
        let (params, calibration) = (tuning.best().params.clone(), tuning.calibration().cloned());
        Evaluator { params, calibration, ..self.base.clone() }
    }

    fn tune(&self, table: &Table<T>, targets: &Targets, folds: &Folds) -> Result<Tuning<T>, Error> {
        targets.check_rows(table.len())?;
        let score = self.score.clone().unwrap_or(Score::default_for(targets.task()));
        score.check(targets)?;
        let params = with_named_threshold(&self.base.params.suited_to(table), targets)?;
        let is_automatic = self.lists.is_automatic;
        let chooses_threshold = is_automatic && params.get_threshold().is_none();
        let judge = Judge::new(score.with_positive_class(targets), targets, chooses_threshold);

        let splits = &folds.split_targets(targets)?;
        let plan = self.lists.plan(&params, table, targets, splits)?;
        let is_sampled = is_automatic && !splits.is_leave_one_out();
        let step = if is_sampled { splits.tested().len().div_ceil(MOST_TESTED) } else { 1 };
        let rows = SplitRows { table, targets, splits, step };
        let tests = Vec::from_iter(splits.scored().into_iter().map(|test| rows.sample_of(test)));
        let tested = tests.iter().map(Vec::len).sum::<usize>();
        let calibrates =
            is_automatic && (0..targets.width()).all(|at| targets.labels(at).len() <= MOST_CLASSES);
        let progress = self.base.counter(tested * (plan.searches() + usize::from(calibrates)));

        let mut trials = Vec::new();
        // For each space, the number of trials up to its last, and the scale that each fold has learned.
        let mut scales = Vec::new();
        for space in &plan.spaces {
            let by_fold = rows.each_fold(
                &plan.farthest(space),
                &space.averages,
                &progress,
                &|test, batch| {
                    let (truths, mut outcomes) = (targets.select(test)?, Vec::new());
                    let take = |predictions| outcomes.push(judge.outcomes(&truths, &predictions));
                    batch.sweep(&plan.ks, &plan.weights, judge.detail(), take)?;
                    Ok((outcomes, batch.model().finder().learned_scale()))
                },
            )?;
            for (position, &average) in space.averages.iter().enumerate() {
                let settings =
                    plan.weights.iter().flat_map(|w| plan.ks.iter().map(move |&k| (k, w)));
                trials.extend(settings.enumerate().map(|(at, (k, weights))| {
                    let folds =
                        Vec::from_iter(by_fold.iter().map(|fold| &fold[position].0[at][..]));
                    let verdict = judge.verdict(&folds, targets);
                    let params =
                        space.params.clone().k(k).weights(weights.clone()).average(average);
                    Trial {
                        k,
                        metric: params.metric_name(),
                        weights: weights.clone(),
                        scale: params.get_scale(),
                        scores: verdict.scores,
                        never_predicted: verdict.never_predicted,
                        params: verdict.threshold.into_iter().fold(params, Params::threshold),
                    }
                }));
            }
            let learned = Vec::from_iter(by_fold.iter().map(|fold| fold[0].1.clone()));
            scales.push((trials.len(), learned));
        }
        let baseline = Some(&rows.baseline()?);
        let baseline = tests.iter().map(|test| {
            Ok(Sample { truths: &targets.select(test)?, predictions: None, baseline }
                .score(&judge.score))
        });
        let baseline = mean_of_some(baseline.collect::<Result<Vec<_>, Error>>()?.into_iter());

        let Judge { score, .. } = judge;
        let Some(top) = best_among(&trials, &score) else { return Err(Error::NoScore { score }) };
        // Values of k that were given may be far apart, and say nothing of each other.
        let smoothing = if self.lists.ks.is_none() { SMOOTHING } else { 0 };
        let shape = (plan.weights.len(), plan.ks.len());
        let chosen = is_automatic.then(|| choose(&trials, &score, shape, smoothing));
        let best = chosen.flatten().unwrap_or(top);
        let (_, learned) = &scales[scales.partition_point(|&(end, _)| end <= best)];
        let calibrate = || Calibrated::new(rows, &trials[best].params, learned, &progress);
        let calibrated = calibrates.then(calibrate).transpose()?;
        let sample = (step > 1).then_some(tested);
        Ok(Tuning { trials, best, score, baseline, sample, calibrated })
    }
}

/// Enough of the values to tell that there are too many.
fn list<V>(values: impl IntoIterator<Item = V>) -> Vec<V> {
    values.into_iter().take(MAX_TRIALS + 1).collect()
}
