//! What happens at each threshold on one class's probability.

use crate::error::{Error, check_pairs};

/// Rows in the order of their probability of being positive. It gives the ROC curve, the
/// precision-recall curve, and the areas under them.
///
/// ```
/// let ranking = knn_eval::score::Ranking::new(&[false, false, true], &[0.1, 0.6, 0.6])?;
/// assert_eq!(ranking.roc_curve(), Some(vec![[0.0, 0.0], [0.5, 1.0], [1.0, 1.0]]));
/// assert_eq!(ranking.average_precision(), Some(0.5));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    cutoffs: Vec<Cutoff>,
    positives: usize,
    negatives: usize,
}

/// The result of answering "positive" for every row whose probability reaches a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cutoff {
    /// The lowest probability that counts as positive.
    pub threshold: f64,
    /// The positive rows that reach it.
    pub true_positives: usize,
    /// The negative rows that reach it.
    pub false_positives: usize,
}

impl Cutoff {
    /// The cutoff that no row reaches, where the curves start.
    const NONE: Self = Self { threshold: f64::INFINITY, true_positives: 0, false_positives: 0 };

    fn precision(self) -> f64 {
        self.true_positives as f64 / (self.true_positives + self.false_positives) as f64
    }
}

/// Some rows that were given one probability.
#[derive(Clone, Copy)]
pub(super) struct Tied {
    pub probability: f64,
    pub rows: u32,
    /// How many of them are positive.
    pub positives: u32,
}

impl Ranking {
    /// Takes, for at least one row, whether it is positive and the probability that it was given.
    pub fn new(positive: &[bool], probabilities: &[f64]) -> Result<Self, Error> {
        check_pairs(positive.len(), probabilities.len())?;
        check(probabilities)?;
        let positives = positive.iter().filter(|&&positive| positive).count();
        let rows = probabilities.iter().zip(positive);
        let rows = rows.map(|(&probability, &positive)| Tied {
            probability,
            rows: 1,
            positives: positive.into(),
        });
        Ok(Self::sparse(rows.collect(), positives, positive.len() - positives))
    }

    /// Ranks this many rows of each kind. Those that are not listed in `rows` have probability zero.
    pub(super) fn sparse(mut rows: Vec<Tied>, positives: usize, negatives: usize) -> Self {
        rows.retain(|tied| tied.probability > 0.0);
        rows.sort_unstable_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut cutoffs = Vec::new();
        let mut cutoff = Cutoff::NONE;
        for level in rows.chunk_by(|a, b| a.probability == b.probability) {
            cutoff.threshold = level[0].probability;
            for tied in level {
                cutoff.true_positives += tied.positives as usize;
                cutoff.false_positives += (tied.rows - tied.positives) as usize;
            }
            cutoffs.push(cutoff);
        }
        if cutoff.true_positives + cutoff.false_positives < positives + negatives {
            let all =
                Cutoff { threshold: 0.0, true_positives: positives, false_positives: negatives };
            cutoffs.push(all);
        }
        Self { cutoffs, positives, negatives }
    }

    /// One cutoff for each probability that occurs, from the highest down.
    pub fn cutoffs(&self) -> &[Cutoff] {
        &self.cutoffs
    }

    /// The number of positive rows.
    pub fn positives(&self) -> usize {
        self.positives
    }

    /// The number of negative rows.
    pub fn negatives(&self) -> usize {
        self.negatives
    }

    /// The false positive rate and the true positive rate: first (0, 0), and then at each cutoff.
    /// It is `None` unless there are rows of both kinds.
    pub fn roc_curve(&self) -> Option<Vec<[f64; 2]>> {
        let point = |cutoff: &Cutoff| {
            [cutoff.false_positives as f64 / self.negatives as f64, self.recall(cutoff)]
        };
        let points = [&Cutoff::NONE].into_iter().chain(&self.cutoffs).map(point);
        (self.positives > 0 && self.negatives > 0).then(|| points.collect())
    }

    /// The recall and the precision at each cutoff. It is `None` if no row is positive.
    pub fn precision_recall_curve(&self) -> Option<Vec<[f64; 2]>> {
        let points = self.cutoffs.iter().map(|cutoff| [self.recall(cutoff), cutoff.precision()]);
        (self.positives > 0).then(|| points.collect())
    }

    /// The mean probability and the fraction of positive rows, in each of this many equally wide
    /// `bins` of probability, from the highest down. An empty bin is left out. Where the probabilities
    /// can be trusted, the two numbers are about equal.
    ///
    /// ```
    /// let ranking = knn_eval::score::Ranking::new(&[false, false, false, true], &[0.0, 0.25, 0.5, 1.0])?;
    /// assert_eq!(ranking.reliability_curve(2), [[0.75, 0.5], [0.125, 0.0]]);
    /// # Ok::<(), knn_eval::Error>(())
    /// ```
    pub fn reliability_curve(&self, bins: usize) -> Vec<[f64; 2]> {
        let rows = |cutoff: &Cutoff| cutoff.true_positives + cutoff.false_positives;
        let bin = |cutoff: &Cutoff| (cutoff.threshold * bins as f64).floor().min(bins as f64 - 1.0);
        let steps = Vec::from_iter(self.steps());
        let point = |steps: &[(&Cutoff, &Cutoff)]| {
            let (start, end) = (steps[0].0, steps[steps.len() - 1].1);
            let size = (rows(end) - rows(start)) as f64;
            let sums = steps.iter().map(|(from, to)| to.threshold * (rows(to) - rows(from)) as f64);
            [sums.sum::<f64>() / size, (end.true_positives - start.true_positives) as f64 / size]
        };
        steps.chunk_by(|a, b| bin(a.1) == bin(b.1)).map(point).collect()
    }

    /// The area under the ROC curve: see [`roc_auc`](super::roc_auc).
    pub fn roc_auc(&self) -> Option<f64> {
        let trapezoids = self.steps().map(|(from, to)| {
            let width = (to.false_positives - from.false_positives) as f64;
            width * (from.true_positives + to.true_positives) as f64 / 2.0
        });
        let pairs = self.positives as f64 * self.negatives as f64;
        (pairs > 0.0).then(|| trapezoids.sum::<f64>() / pairs)
    }

    /// The area under the steps of the precision-recall curve: see
    /// [`average_precision`](super::average_precision).
    pub fn average_precision(&self) -> Option<f64> {
        let rectangles = self
            .steps()
            .map(|(from, to)| (to.true_positives - from.true_positives) as f64 * to.precision());
        (self.positives > 0).then(|| rectangles.sum::<f64>() / self.positives as f64)
    }

    fn recall(&self, cutoff: &Cutoff) -> f64 {
        cutoff.true_positives as f64 / self.positives as f64
    }

    /// Each cutoff, after the one before it.
    fn steps(&self) -> impl Iterator<Item = (&Cutoff, &Cutoff)> {
        [&Cutoff::NONE].into_iter().chain(&self.cutoffs).zip(&self.cutoffs)
    }
}

pub(super) fn check(probabilities: &[f64]) -> Result<(), Error> {
    let row = probabilities.iter().position(|value| !(0.0..=1.0).contains(value));
    row.map_or(Ok(()), |row| Err(Error::Probability { row, value: probabilities[row] }))
}
