use knn_model::Classes;

use crate::baseline::Baseline;
use crate::regression::{mean_of_some, root_mean_square};
use crate::scoring::Sample;
use crate::{Class, Confusion, Detail, Error, Predictions, Score, Targets, Task, Value};

/// Predictions for rows that the model was not trained on, to be scored in any way.
///
/// A score is `None` where it is undefined or of the other task. It covers only the rows that have
/// an answer, so show [`unanswered`](Self::unanswered) beside it.
#[derive(Clone, Debug)]
pub struct Evaluation {
    rows: Vec<usize>,
    truths: Targets,
    predictions: Predictions,
    /// Each fold's places in `rows`.
    folds: Vec<Vec<usize>>,
    baseline: Baseline,
}

impl Evaluation {
    /// Takes each fold's predictions, which in turn are those of the rows `tested`.
    pub(crate) fn new(
        targets: &Targets,
        tested: &[usize],
        predictions: Vec<Predictions>,
        baseline: Baseline,
    ) -> Result<Self, Error> {
        let mut folds = vec![Vec::new(); predictions.len()];
        let (mut all, mut fold_of) = (Predictions::new(targets, Detail::Shares), Vec::new());
        for (fold, predictions) in predictions.into_iter().enumerate() {
            all.append(predictions)?;
            fold_of.resize(all.len(), fold);
        }
        let mut order = Vec::from_iter(0..tested.len());
        order.sort_by_key(|&at| tested[at]);
        order.iter().enumerate().for_each(|(place, &at)| folds[fold_of[at]].push(place));
        let rows: Vec<_> = order.iter().map(|&at| tested[at]).collect();
        let predictions = if tested.is_sorted() { all } else { all.select(&order)? };
        Ok(Self { truths: targets.select(&rows)?, rows, predictions, folds, baseline })
    }

    /// Whether classes or numbers were predicted.
    pub fn task(&self) -> Task {
        self.truths.task()
    }

    /// The rows that were tested, in ascending order, each as often as it was.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The out-of-fold prediction for each of those rows, with any shares.
    pub fn predictions(&self) -> &Predictions {
        &self.predictions
    }

    /// The true class or number of each of those rows.
    pub fn truths(&self) -> &Targets {
        &self.truths
    }

    /// How many of those rows had an empty neighbourhood.
    pub fn unanswered(&self) -> usize {
        self.predictions.unanswered()
    }

    /// The score of all predictions together.
    pub fn score(&self, score: &Score) -> Option<f64> {
        self.sample().score(score)
    }

    /// The score of always giving the [`baseline_answer`](Self::baseline_answer), on the same rows.
    pub fn baseline(&self, score: &Score) -> Option<f64> {
        Sample { baseline: Some(&self.baseline), ..self.sample() }.score(score)
    }

    /// The commonest class or the mean of the first column: in the training rows of a single split,
    /// and otherwise in all rows.
    pub fn baseline_answer(&self) -> Option<Value<'_>> {
        self.truths.decode(self.baseline.answers[0], 0)
    }

    /// Each fold's score. The rows of leave-one-out are scored together, as one fold.
    pub fn fold_scores(&self, score: &Score) -> FoldScores {
        let score = |places: &Vec<usize>| {
            let truths = self.truths.select(places).ok()?;
            Sample::new(&truths, &self.predictions.select(places).ok()?).score(score)
        };
        FoldScores::new(self.folds.iter().map(score).collect())
    }

    /// The first column's confusion matrix, over the classes of all rows, tested or not. There is
    /// none in regression, or if no row has an answer.
    pub fn confusion(&self) -> Option<Confusion<Class>> {
        let pairs = self.sample().pairs(0).map(|(truth, said)| (truth as u32, said as u32));
        let (truths, said): (Vec<_>, Vec<_>) = pairs.unzip();
        let confusion =
            || Confusion::from_codes(Classes::encode(self.truths.labels(0)).0, &truths, &said);
        (self.task() == Task::Classify && !truths.is_empty()).then(confusion)
    }

    fn sample(&self) -> Sample<'_> {
        Sample::new(&self.truths, &self.predictions)
    }
}

/// One score in each fold.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FoldScores {
    /// Each fold's score, or `None` where it is undefined.
    pub folds: Vec<Option<f64>>,
    /// The mean over the folds that have a score.
    pub mean: Option<f64>,
    /// Their standard deviation (over n, as in scikit-learn), if there are two or more.
    pub spread: Option<f64>,
}

impl FoldScores {
    pub(crate) fn new(folds: Vec<Option<f64>>) -> Self {
        let mean = mean_of_some(folds.iter().copied());
        let gaps: Vec<_> = folds.iter().filter_map(|&score| Some(score? - mean?)).collect();
        let spread = (gaps.len() > 1).then(|| root_mean_square(gaps.iter().copied()));
        Self { folds, mean, spread: spread.filter(|spread| spread.is_finite()) }
    }
}
