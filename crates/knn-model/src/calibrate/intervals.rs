//! Intervals around numbers, by conformal prediction.
//!
//! A query's *difficulty* is `1 + a * spread + b * distance`, from its [doubts](super::Evidence::doubts).
//! Each out-of-fold error is divided by its query's difficulty, and these n *scores* are sorted. If a
//! new query is like those n, its score is equally likely to take any of the n + 1 ranks. So with
//! probability `level` it is at most the score of rank `ceil(level * (n + 1))`. That score times the
//! query's difficulty is the margin on each side of the prediction.
//!
//! That argument holds for any difficulty. A good one only moves width from easy queries to hard ones.

use libm::{exp, log};

use super::Case;
use super::minimize::minimize;

/// On an average query, each doubt adds at least this much to the difficulty. So an unusual query
/// gets a wider interval, even if the folds had too few of those to show the need.
const LEAST_PART: f64 = 0.1;

/// What one column's out-of-fold errors say.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Conformal {
    /// `a` and `b`.
    factors: [f64; 2],
    /// In ascending order.
    scores: Vec<f64>,
}

impl Conformal {
    pub fn fit(cases: &[Case<'_>], column: usize) -> Self {
        let errors =
            Vec::from_iter(cases.iter().filter_map(|&Case { evidence, truths, row, .. }| {
                let error = evidence.predictions.number(row, column)? - truths.values(column)[row];
                let doubts = evidence.doubts(row, column);
                // A query that is infinitely far gets an infinite interval, and teaches nothing.
                doubts[1].is_finite().then_some((error.abs(), doubts))
            }));
        let count = errors.len() as f64;
        let means = [0, 1].map(|at| errors.iter().map(|case| case.1[at] / count).sum::<f64>());
        // The search moves in the logarithm of each doubt's part. A doubt that was always 0 has none.
        let factors_at = |point: [f64; 2]| {
            let factors = [0, 1].map(|at| (LEAST_PART + exp(point[at])) / means[at]);
            factors.map(|factor| if factor.is_finite() { factor } else { 0.0 })
        };
        // The loss is the negative log-likelihood of errors that follow a Laplace distribution, whose
        // width is proportional to the difficulty. A few huge errors sway that less than a normal one.
        let factors = factors_at(minimize([0.0; 2], |point| {
            let factors = factors_at(point);
            let (mut logarithms, mut scores) = (0.0, 0.0);
            for &(error, doubts) in &errors {
                let difficulty = difficulty(factors, doubts);
                logarithms += log(difficulty);
                scores += error / difficulty;
            }
            logarithms + count * log(scores)
        }));
        let scores = errors.iter().map(|&(error, doubts)| error / difficulty(factors, doubts));
        let mut scores = Vec::from_iter(scores);
        scores.sort_unstable_by(f64::total_cmp);
        Self { factors, scores }
    }

    /// How far the interval reaches on each side. It is infinite if the scores are too few for the `level`.
    pub fn margin(&self, doubts: [f64; 2], level: f64) -> f64 {
        let rank = (level * (self.scores.len() + 1) as f64).ceil() as usize;
        let difficulty = difficulty(self.factors, doubts);
        match self.scores.get(rank.saturating_sub(1)) {
            Some(score) if difficulty.is_finite() => score * difficulty,
            _ => f64::INFINITY,
        }
    }

    /// Whether a fit could have given these numbers.
    pub fn is_sound(&self) -> bool {
        let mut numbers = self.factors.iter().chain(&self.scores);
        numbers.all(|number| (0.0..=f64::MAX).contains(number)) && self.scores.is_sorted()
    }
}

fn difficulty([a, b]: [f64; 2], [spread, distance]: [f64; 2]) -> f64 {
    1.0 + a * spread + b * distance
}
