//! Probabilities of classes.
//!
//! Take a class's shares `s`, `m` and `w` of the model's own vote, a middling vote and a wide one, and
//! its frequency `f` in training. Among n classes, its probability is proportional to
//! `(s + a m + b w + c / n)^t * f^g`.
//!
//! The term `c / n` keeps it above 0. The power `t` makes the blend sharper or flatter, and `g` undoes
//! any leaning of the votes towards common or rare classes. The five numbers are those with the least
//! out-of-fold log-loss. Rows count by their weights in all of this.

use libm::{exp, log};

use super::evidence::Support;
use super::minimize::minimize;
use super::{Case, Evidence};

/// The fit reads an even sample of about this many probabilities, and of at least `FEWEST_ROWS`
/// rows. Five numbers need no more, and each step of the search computes them all.
const MOST_CELLS: usize = 30_000;
const FEWEST_ROWS: usize = 500;
/// Five numbers are not learned from fewer rows than this. The limit also covers the 57 rows on which
/// scikit-learn checks that weighting a row is like repeating it, which no learned blend satisfies.
const TOO_FEW_ROWS: usize = 60;
/// The values of `t` and `g` that are allowed. Far beyond them, a probability could round to 0.
const POWERS: (f64, f64) = (0.01, 8.0);
const LEANINGS: (f64, f64) = (-2.0, 2.0);
/// The predicted class leads by at least this factor, so that no rounding makes it a tie.
const LEAD: f64 = 1.0 + 1e-6;

/// The five numbers of one column.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Blend {
    /// `a`, `b` and `c`.
    factors: [f64; 3],
    /// `t`.
    power: f64,
    /// `g`.
    leaning: f64,
}

impl Blend {
    /// The model's own vote, with a sixth of the probability spread evenly over the classes. It takes
    /// nothing from the rows, so a small table's probabilities change only when its votes do.
    const SMOOTHED_VOTE: Self = Self { factors: [0.0, 0.0, 0.2], power: 1.0, leaning: 0.0 };

    pub fn fit(cases: &[Case<'_>], column: usize) -> Self {
        if cases.len() < TOO_FEW_ROWS {
            return Self::SMOOTHED_VOTE;
        }
        let classes = cases[0].truths.labels(column).len();
        let step = cases.len().div_ceil((MOST_CELLS / classes).max(FEWEST_ROWS));
        let sample = Vec::from_iter(cases.iter().step_by(step).map(|case| {
            let truth = case.truths.codes_in(column)[case.row] as usize;
            (case.evidence.support(case.row, column), truth, case.weight)
        }));
        // The search moves in the logarithms of the numbers that must be positive. It takes smaller
        // steps in the exponents, to which the loss is more sensitive.
        let blend_at = |[a, b, c, t, g]: [f64; 5]| Self {
            factors: [a, b, c].map(exp),
            power: exp(t / 2.0).clamp(POWERS.0, POWERS.1),
            leaning: (g / 4.0).clamp(LEANINGS.0, LEANINGS.1),
        };
        blend_at(minimize([0.0, 0.0, -3.0, 0.0, 0.0], |point| {
            let blend = blend_at(point);
            let loss = |(support, truth, weight): &(Vec<Support>, usize, f64)| {
                let total: f64 = support.iter().map(|it| exp(blend.log_weight(it, classes))).sum();
                weight * (log(total) - blend.log_weight(&support[*truth], classes))
            };
            sample.iter().map(loss).sum()
        }))
    }

    /// Each class's probability for one query. There are none if it has no answer.
    pub fn probabilities(&self, evidence: &Evidence, row: usize, column: usize) -> Vec<f64> {
        let Some(predicted) = evidence.predictions.code(row, column) else { return Vec::new() };
        let support = evidence.support(row, column);
        let weight = |class| exp(self.log_weight(class, support.len()));
        let mut weights = Vec::from_iter(support.iter().map(weight));
        if evidence.is_plain_vote {
            put_first(&mut weights, predicted as usize);
        }
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// Whether every class is sure to get a finite weight above 0. A fit always gives such numbers.
    pub fn is_sound(&self) -> bool {
        self.factors.iter().all(|factor| (0.0..=1e6).contains(factor))
            && self.factors[2] >= 1e-6
            && (POWERS.0..=POWERS.1).contains(&self.power)
            && (LEANINGS.0..=LEANINGS.1).contains(&self.leaning)
    }

    /// The logarithm of the formula, for one of this many `classes`.
    fn log_weight(&self, class: &Support, classes: usize) -> f64 {
        let ([own, middling, wide], [a, b, c]) = (class.shares, self.factors);
        let blend = own + a * middling + b * wide + c / classes as f64;
        self.power * log(blend) + self.leaning * class.log_frequency
    }
}

/// Makes the `predicted` class the likeliest, with the least change to the `weights`. The classes
/// that are ahead of it are pooled with it, from the first down, and all in the pool get its mean.
fn put_first(weights: &mut [f64], predicted: usize) {
    let is_rival =
        |&class: &usize| class != predicted && weights[class] * LEAD > weights[predicted];
    let mut rivals = Vec::from_iter((0..weights.len()).filter(is_rival));
    if rivals.is_empty() {
        return;
    }
    rivals.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let (mut pooled, mut mean) = (0, weights[predicted]);
    while pooled < rivals.len() && weights[rivals[pooled]] > mean {
        mean += (weights[rivals[pooled]] - mean) / (pooled + 2) as f64;
        pooled += 1;
    }
    rivals[..pooled].iter().for_each(|&class| weights[class] = mean);
    weights[predicted] = mean * LEAD;
}
