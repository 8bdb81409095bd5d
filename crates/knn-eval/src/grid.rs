use std::ops::ControlFlow;
use std::sync::Arc;

use crate::baseline::Baseline;
use crate::out_of_fold::{Fold, Problem};
use crate::regression::mean_of_some;
use crate::scoring::Sample;
use crate::{
    Detail, Error, Evaluation, Evaluator, Float, FoldScores, Folds, Metric, ModelError,
    Neighborhood, Params, Predictions, Scale, Score, SharedMetric, Table, Targets, Trial, Tuning,
    Weights,
};

/// The most settings in a grid, so that an endless range is an error.
pub(crate) const MAX_TRIALS: usize = 1 << 16;
/// The largest k that is tried by default.
const DEFAULT_LARGEST_K: usize = 30;
/// A pass over the neighbours serves this many values of k. More holds more predictions at once.
const SWEEP: usize = 32;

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
        Evaluator { params: tuning.best().params.clone(), ..self.base.clone() }
    }

    fn tune(&self, table: &Table<T>, targets: &Targets, folds: &Folds) -> Result<Tuning<T>, Error> {
        targets.check_rows(table.len())?;
        let score = self.score.clone().unwrap_or(Score::default_for(targets.task()));
        score.check(targets)?;
        let splits = &folds.split_targets(targets)?;
        let plan = self.plan(splits.smallest_training_fold())?;
        let meter = &self.base.progress.meter(splits.tested.len() * plan.spaces.len());
        let problem = Problem { table, targets, splits, meter };

        let mut trials = Vec::new();
        for space in &plan.spaces {
            let score_fold = |fold: Fold<'_, T>| plan.score_fold(fold, targets, &score);
            let by_fold = problem.each_fold(&plan.farthest(space), &score_fold)?;
            let settings = plan.weights.iter().flat_map(|w| plan.ks.iter().map(move |&k| (k, w)));
            trials.extend(settings.enumerate().map(|(at, (k, weights))| Trial {
                k,
                metric: space.metric_name(),
                weights: weights.clone(),
                scale: space.get_scale(),
                scores: FoldScores::new(by_fold.iter().map(|scores| scores[at]).collect()),
                params: space.clone().k(k).weights(weights.clone()),
            }));
        }
        let baseline = Some(&Baseline::for_splits(targets, splits)?);
        let baseline = mean_of_some(splits.scored().into_iter().map(|test| {
            Sample { truths: &targets.select(test).ok()?, predictions: None, baseline }
                .score(&score)
        }));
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

    /// The fold's score under each of the weights in turn, at each k.
    fn score_fold(
        &self,
        mut fold: Fold<'_, T>,
        targets: &Targets,
        score: &Score,
    ) -> Result<Vec<Option<f64>>, Error> {
        let (truths, mut blocks, mut scores) = (targets.select(fold.test)?, Vec::new(), Vec::new());
        while let Some(block) = fold.next_block()? {
            blocks.push(block);
        }
        let (detail, sweep) =
            if score.needs_shares() { (Detail::Shares, 1) } else { (Detail::Answers, SWEEP) };
        for weights in &self.weights {
            for ks in self.ks.chunks(sweep) {
                let voter = fold.voter.with(Neighborhood::Nearest(ks[0]), weights);
                let mut all = vec![Predictions::new(targets, detail); ks.len()];
                for block in &blocks {
                    fold.meter.advance(0)?;
                    let more = match detail {
                        Detail::Answers => voter.sweep(block, ks),
                        Detail::Shares => voter.predict(block, detail).map(|one| vec![one]),
                    };
                    let more = more.map_err(|error| error.renumber(|row| all[0].len() + row))?;
                    all.iter_mut().zip(more).try_for_each(|(all, more)| all.append(more))?;
                }
                scores.extend(all.iter().map(|all| Sample::new(&truths, all).score(score)));
            }
        }
        Ok(scores)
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
