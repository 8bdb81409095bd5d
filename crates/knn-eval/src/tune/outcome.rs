//! How one setting did in one fold, at each threshold that is tried.

use knn_model::predict::{Detail, Threshold};
use knn_model::{Class, Predictions, Targets};

use crate::score::{FoldScores, Over, Sample, Score, mean_of_some};

/// The thresholds to choose from. Those nearer to a majority come first, and so win a tie.
const SHARES: [f64; 20] = [
    0.45, 0.55, 0.4, 0.6, 0.35, 0.65, 0.3, 0.7, 0.25, 0.75, 0.2, 0.8, 0.15, 0.85, 0.1, 0.9, 0.075,
    0.05, 0.03, 0.02,
];

/// What the predictions of each setting are judged by.
pub(super) struct Judge {
    pub score: Score,
    /// The code and the label of the class that thresholds are tried for, if they are.
    positive: Option<(u32, Class)>,
}

/// A score, with the classes of the first column that were tested and that were predicted, as one
/// bit for each. Among more classes than there are bits, some are always too rare to be predicted.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    score: Option<f64>,
    tested: u64,
    predicted: u64,
}

/// How a setting did over all folds, at its best threshold.
pub(super) struct Verdict {
    pub threshold: Option<Threshold>,
    pub scores: FoldScores,
    pub never_predicted: Vec<Class>,
}

impl Judge {
    /// Thresholds are tried where that is `allowed`, there are two classes, and the score strikes a
    /// balance between them. Precision or recall alone would just push the threshold to an end.
    pub fn new(score: Score, targets: &Targets, allowed: bool) -> Self {
        let class = match &score {
            Score::F1(Over::Class(class)) => Some(Some(class.clone())),
            Score::F1(_) | Score::BalancedAccuracy => Some(None),
            _ => None,
        };
        let code = class
            .filter(|_| allowed)
            .and_then(|class| Threshold { class, share: 0.5 }.code(targets).ok());
        Self { score, positive: code.map(|code| (code, targets.labels(0)[code as usize].clone())) }
    }

    pub fn detail(&self) -> Detail {
        if self.score.needs_shares() || self.positive.is_some() {
            Detail::Shares
        } else {
            Detail::Answers
        }
    }

    /// The outcome of the predictions as they are, and then at each threshold.
    pub fn outcomes(&self, truths: &Targets, predictions: &Predictions) -> Vec<Outcome> {
        let judge = |predictions: &Predictions| {
            let sample = Sample::new(truths, predictions);
            let mut outcome = Outcome { score: sample.score(&self.score), tested: 0, predicted: 0 };
            for (truth, code) in sample.codes(0).take_while(|_| truths.labels(0).len() <= 64) {
                outcome.tested |= 1 << truth;
                outcome.predicted |= 1 << code;
            }
            outcome
        };
        let shares = self.positive.iter().flat_map(|(code, _)| SHARES.map(|share| (*code, share)));
        let others = shares
            .map(|(code, share)| judge(&predictions.at_threshold(code, share, Detail::Answers)));
        [judge(predictions)].into_iter().chain(others).collect()
    }

    /// Sums up the [`outcomes`](Self::outcomes) of one setting in each of the `folds`.
    pub fn verdict(&self, folds: &[&[Outcome]], targets: &Targets) -> Verdict {
        let mean = |at: usize| mean_of_some(folds.iter().map(|outcomes| outcomes[at].score));
        let better = |best: usize, at: usize| match mean(at).zip(mean(best)) {
            Some((ours, theirs)) if self.score.is_better(ours, theirs) => at,
            _ => best,
        };
        let best = (1..folds[0].len()).fold(0, better);
        let threshold = best.checked_sub(1).zip(self.positive.clone());
        let union =
            |bits: fn(&Outcome) -> u64| folds.iter().fold(0, |all, fold| all | bits(&fold[best]));
        let missed = union(|outcome| outcome.tested) & !union(|outcome| outcome.predicted);
        let missed = (0..64).filter(|code| missed >> code & 1 == 1);
        Verdict {
            threshold: threshold
                .map(|(at, (_, class))| Threshold { class: Some(class), share: SHARES[at] }),
            scores: FoldScores::new(folds.iter().map(|outcomes| outcomes[best].score).collect()),
            never_predicted: missed.map(|code| targets.labels(0)[code].clone()).collect(),
        }
    }
}
