//! What a query's neighbours say about how far to trust its prediction.

use std::sync::Arc;

use crate::error::Error;
use crate::predict::{ClassWeights, Detail, Predictions, Predictor, Rule, Weights};
use crate::search::Extent;
use crate::table::{Targets, Task};

/// The k of the two votes that temper the model's own. They see classes that a small k misses, and
/// detail that a large one blurs. With 100 alone, the log-loss on 13 tables was 2% higher.
const VOTE_KS: [usize; 2] = [20, 100];
/// The k of the neighbourhood in which the targets' spread is measured. A smaller one is noisy, and a
/// larger one is no longer local, but on 7 tables 10 and 100 gave intervals only 1% wider.
const SPREAD_K: usize = 30;

/// Some queries' predictions, with all that a [`Calibration`](super::Calibration) reads about them.
/// [`Batch::evidence`](crate::estimator::Batch::evidence) gathers it.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) predictions: Predictions,
    /// What each of the [`Witnesses`] predicts.
    pub(crate) testimony: Vec<Predictions>,
    /// Each query's distance from its nearest row.
    pub(crate) distances: Vec<f64>,
    /// For each column of classes, the logarithm of each class's fraction of the training rows.
    pub(super) log_frequencies: Arc<[Vec<f64>]>,
    /// For each column of numbers, the unit in which its moments are measured.
    units: Arc<[f64]>,
    /// Whether the plain vote decides the class, with no class weights and no threshold.
    pub(super) is_plain_vote: bool,
}

/// What speaks for one class as the answer to one query.
pub(super) struct Support {
    /// Its share of each witness's vote.
    pub shares: [f64; 3],
    pub log_frequency: f64,
}

/// More predictors, which read the same lists of neighbours as the model's own.
///
/// Among classes there are three. They vote with the model's own k and at each of [`VOTE_KS`], always
/// without class weights, so that probabilities describe the classes as they occur. Among numbers
/// there is one. It averages each target and its square, from which the spread follows.
pub(crate) struct Witnesses {
    pub all: Vec<Predictor>,
    /// A predictor whose lists of neighbours are long enough for all of them, and for the model's own.
    pub farthest: Predictor,
    /// The evidence about no queries, for more to be appended to.
    pub none: Evidence,
}

impl Witnesses {
    pub fn of(own: &Predictor) -> Result<Self, Error> {
        let (rule, targets) = (&own.rule, own.targets());
        let Extent::Nearest(own_k) = rule.extent else {
            let setting = "calibration".into();
            return Err(Error::WrongTask { setting, task: "models with a k" });
        };
        let plain = Rule { tied_rows: rule.tied_rows, ..Rule::default() };
        // A kernel needs one row more than its k, even when another row is left out.
        let most = targets.len().saturating_sub(2);
        let kernel = if most > 0 { Weights::Triangular } else { Weights::Uniform };
        let limited = |k: usize| k.min(most).max(1);
        let with_k =
            |predictor: &Predictor, k| predictor.with_extent(Extent::Nearest(limited(k)), &kernel);

        let (mut log_frequencies, mut units) = (Vec::new(), Vec::new());
        let (all, largest_k) = if targets.task() == Task::Classify {
            log_frequencies.extend((0..targets.width()).map(|at| log_frequencies_of(targets, at)));
            let vote = Predictor::new(plain, targets, None)?;
            let near = vote.with_extent(rule.extent, &rule.weights)?;
            (vec![near, with_k(&vote, VOTE_KS[0])?, with_k(&vote, VOTE_KS[1])?], VOTE_KS[1])
        } else {
            let mut columns = Vec::new();
            for column in 0..targets.width() {
                let (unit, moments) = moments_of(own.averaged(column))?;
                units.push(unit);
                columns.extend(moments);
            }
            let moments = Targets { weights: targets.weights.clone(), ..Targets::stack(&columns)? };
            (vec![with_k(&Predictor::new(plain, &moments, None)?, SPREAD_K)?], SPREAD_K)
        };
        let farthest = if own_k > limited(largest_k) || most == 0 {
            own.clone()
        } else {
            with_k(own, largest_k)?
        };
        let nothing = |predictor: &Predictor| Predictions::new(predictor.targets(), Detail::Shares);
        let none = Evidence {
            predictions: nothing(own),
            testimony: all.iter().map(nothing).collect(),
            distances: Vec::new(),
            log_frequencies: log_frequencies.into(),
            units: units.into(),
            is_plain_vote: rule.class_weights == ClassWeights::Equal && rule.threshold.is_none(),
        };
        Ok(Self { all, farthest, none })
    }
}

/// The weights of the rows of `targets`, scaled to a mean of 1. Without any, each row has 1.
pub(super) fn row_weights(targets: &Targets) -> Vec<f64> {
    let given = targets.weights().unwrap_or_default();
    let largest = given.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return vec![1.0; targets.len()];
    }
    let mean = given.iter().map(|weight| weight / largest).sum::<f64>() / given.len() as f64;
    given.iter().map(|weight| weight / largest / mean).collect()
}

/// Every class is counted with one row more than it has, so that no frequency is 0.
fn log_frequencies_of(targets: &Targets, column: usize) -> Vec<f64> {
    let mut sizes = vec![1.0; targets.labels(column).len()];
    for (&code, weight) in targets.codes_in(column).iter().zip(row_weights(targets)) {
        sizes[code as usize] += weight;
    }
    let total = (targets.len() + sizes.len()) as f64;
    sizes.iter().map(|size| libm::log(size / total)).collect()
}

/// A unit, and in that unit the `numbers` less their median, and the squares of those. The unit
/// keeps the squares from overflowing, and the median keeps a variance from drowning in rounding.
fn moments_of(numbers: &[f64]) -> Result<(f64, [Targets; 2]), Error> {
    let median = *numbers.to_vec().select_nth_unstable_by(numbers.len() / 2, f64::total_cmp).1;
    let offsets = numbers.iter().map(|number| number - median);
    let unit = offsets.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    let scaled = Vec::from_iter(offsets.map(|offset| offset / unit));
    let squares = Vec::from_iter(scaled.iter().map(|number| number * number));
    Ok((unit, [Targets::numbers(scaled)?, Targets::numbers(squares)?]))
}

impl Evidence {
    /// What is known of each class, for one query.
    pub(super) fn support(&self, row: usize, column: usize) -> Vec<Support> {
        let without_votes = |&log_frequency| Support { shares: [0.0; 3], log_frequency };
        let mut classes = Vec::from_iter(self.log_frequencies[column].iter().map(without_votes));
        for (at, vote) in self.testimony.iter().enumerate() {
            for &(code, share) in vote.shares(row, column) {
                classes[code as usize].shares[at] = share;
            }
        }
        classes
    }

    /// The two reasons to doubt a number: the standard deviation of the neighbours' targets, and
    /// the distance of the nearest one.
    pub(super) fn doubts(&self, row: usize, column: usize) -> [f64; 2] {
        let moment = |at| self.testimony[0].number(row, 2 * column + at).unwrap_or(0.0);
        let variance = (moment(1) - moment(0) * moment(0)).max(0.0);
        [variance.sqrt() * self.units[column], self.distances[row]]
    }
}
