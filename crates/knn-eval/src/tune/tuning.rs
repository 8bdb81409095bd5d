use knn_model::calibrate::Calibration;
use knn_model::{Class, Error as ModelError, Float, Model, Params, Scale, Table, Targets, Weights};

use super::calibrate::Calibrated;
use crate::score::{FoldScores, Ranking, Score};

/// How one setting of a [`Grid`](crate::Grid) did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial<T: Float> {
    /// The number of neighbours.
    pub k: usize,
    /// The metric's name.
    pub metric: String,
    /// The weights by distance.
    pub weights: Weights,
    /// The scaling.
    pub scale: Scale,
    /// The score in each fold. Settings are compared by its mean.
    pub scores: FoldScores,
    /// The classes that occur and that it never predicted, if there are at most 64 classes.
    pub never_predicted: Vec<Class>,
    /// The whole setting, ready to fit. [`Tuning::fit`] adds the calibration to the best one.
    pub params: Params<T>,
}

/// The result of a [`Grid`](crate::Grid)'s search.
#[derive(Clone, Debug)]
pub struct Tuning<T: Float> {
    pub(super) trials: Vec<Trial<T>>,
    pub(super) best: usize,
    pub(super) score: Score,
    pub(super) baseline: Option<f64>,
    pub(super) sample: Option<usize>,
    pub(super) calibrated: Option<Calibrated>,
}

impl<T: Float> Tuning<T> {
    /// The trial with the best mean score, which is optimistic for having been chosen as the best.
    /// Among equal scores the largest k, the smoothest model, wins, and then the earliest trial.
    /// [`Grid::auto`](crate::Grid::auto) takes a simpler or steadier one that is nearly as good.
    pub fn best(&self) -> &Trial<T> {
        &self.trials[self.best]
    }

    /// Fits the [`best`](Self::best) setting, with any [`calibration`](Self::calibration). Give it the rows
    /// that were searched, and any that were held out.
    pub fn fit(
        &self,
        rows: impl Into<Table<T>>,
        targets: &Targets,
    ) -> Result<Model<T>, ModelError> {
        self.best().params.fit(rows, targets)?.with_any(self.calibration().cloned())
    }

    /// What an [automatic grid](crate::Grid::auto) has learned from the best setting's out-of-fold errors.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibrated.as_ref().map(|calibrated| &calibrated.calibration)
    }

    /// The tested rows, ranked by the best setting's calibrated probability of a class of the first
    /// column. No row gets its probability from a calibration that saw it.
    pub fn ranking(&self, class: &Class) -> Option<Ranking> {
        self.calibrated.as_ref()?.ranking(class)
    }

    /// The position of the best trial among [`trials`](Self::trials).
    #[doc(hidden)]
    pub fn best_place(&self) -> usize {
        self.best
    }

    /// The trials that differ only in k, for each metric, scaling and weights in turn.
    pub fn curves(&self) -> impl Iterator<Item = &[Trial<T>]> {
        self.trials.chunk_by(|a, b| a.k < b.k)
    }

    /// The best trial of each curve that has a score. On the curve of the overall [`best`](Self::best) it
    /// is that one, even if another trial there scores better.
    pub fn best_of_each_curve(&self) -> impl Iterator<Item = &Trial<T>> {
        self.curves().filter_map(|curve| {
            let chosen = curve.iter().find(|&trial| std::ptr::eq(trial, self.best()));
            chosen.or_else(|| Some(&curve[best_among(curve, &self.score)?]))
        })
    }

    /// Every trial: by metric, then scaling, then average, then weights, as they were listed, then by ascending k.
    pub fn trials(&self) -> &[Trial<T>] {
        &self.trials
    }

    /// How many rows were tested, if they were only a sample.
    pub fn sample(&self) -> Option<usize> {
        self.sample
    }

    /// What was measured.
    pub fn score(&self) -> &Score {
        &self.score
    }

    /// The mean score, on the same folds, of always predicting the commonest class or the mean target.
    pub fn baseline(&self) -> Option<f64> {
        self.baseline
    }
}

pub(super) fn best_among<T: Float>(trials: &[Trial<T>], score: &Score) -> Option<usize> {
    let means = trials.iter().filter_map(|trial| trial.scores.mean);
    let top = means.reduce(if score.higher_is_better() { f64::max } else { f64::min })?;
    let is_top =
        |&at: &usize| trials[at].scores.mean.is_some_and(|mean| !score.is_better(top, mean));
    (0..trials.len()).rev().filter(is_top).max_by_key(|&at| trials[at].k)
}
