use crate::{Error, Float, FoldScores, Params, Scale, Score, Weights};

/// Scores this close, relatively, are equal: the same errors in other folds round differently.
const SAME_SCORE: f64 = 1e-13;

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
    /// The whole setting, ready to fit.
    pub params: Params<T>,
}

/// The result of a [`Grid`](crate::Grid)'s search.
#[derive(Clone, Debug)]
pub struct Tuning<T: Float> {
    trials: Vec<Trial<T>>,
    best: usize,
    score: Score,
    baseline: Option<f64>,
}

impl<T: Float> Tuning<T> {
    pub(crate) fn new(
        trials: Vec<Trial<T>>,
        score: Score,
        baseline: Option<f64>,
    ) -> Result<Self, Error> {
        let sign = if score.higher_is_better() { 1.0 } else { -1.0 };
        let merit = |trial: &Trial<T>| trial.scores.mean.map(|mean| sign * mean);
        let top = trials.iter().filter_map(merit).fold(f64::NEG_INFINITY, f64::max);
        let is_top = |&at: &usize| merit(&trials[at]) >= Some(top - top.abs() * SAME_SCORE);
        match (0..trials.len()).rev().filter(is_top).max_by_key(|&at| trials[at].k) {
            Some(best) => Ok(Self { trials, best, score, baseline }),
            None => Err(Error::NoScore { score }),
        }
    }

    /// The trial with the best mean score, which is optimistic for having been chosen as the best.
    /// Among equal scores the largest k, the smoothest model, wins, and then the earliest trial.
    pub fn best(&self) -> &Trial<T> {
        &self.trials[self.best]
    }

    /// Every trial: by metric, then scaling, then weights, as they were listed, then by ascending k.
    pub fn trials(&self) -> &[Trial<T>] {
        &self.trials
    }

    /// What was measured.
    pub fn score(&self) -> &Score {
        &self.score
    }

    /// Its mean over the same folds for always giving the commonest class, or the mean.
    pub fn baseline(&self) -> Option<f64> {
        self.baseline
    }
}
