use knn_model::predict::Detail;
use knn_model::{Class, Predictions, Targets, Task, Value};

use crate::error::Error;
use crate::score::{Baseline, Confusion, FoldScores, Ranking, Sample, Score, mean_of_some};

/// Predictions for rows that the model was not trained on, to be scored in any way.
///
/// A score is `None` where it is undefined or of the other task. It covers only the rows that have
/// an answer, so show [`unanswered`](Self::unanswered) beside it. If there are
/// [`copies`](Self::copies) of training rows, show the score [without](Self::without_copies) them too.
#[derive(Clone, Debug)]
pub struct Evaluation {
    rows: Vec<usize>,
    truths: Targets,
    predictions: Predictions,
    /// The fold that tested each of `rows`.
    folds: Vec<usize>,
    fold_count: usize,
    /// Whether each has the same features as a row that its fold trained on.
    are_copies: Vec<bool>,
    baseline: Baseline,
}

impl Evaluation {
    /// The level of the intervals whose [`coverage`](Self::coverage) is measured.
    pub const LEVEL: f64 = 0.9;

    /// Takes each fold's predictions, which in turn are those of the rows `tested`.
    pub(super) fn new(
        targets: &Targets,
        tested: &[usize],
        by_fold: Vec<Predictions>,
        are_copies: Vec<bool>,
        baseline: Baseline,
    ) -> Result<Self, Error> {
        let (mut predictions, mut folds) = (Predictions::new(targets, Detail::Shares), Vec::new());
        let fold_count = by_fold.len();
        for (fold, more) in by_fold.into_iter().enumerate() {
            predictions.append(more)?;
            folds.resize(predictions.len(), fold);
        }
        let (rows, truths) = (tested.to_vec(), targets.select(tested)?);
        let this = Self { rows, truths, predictions, folds, fold_count, are_copies, baseline };
        if tested.is_sorted() {
            return Ok(this);
        }
        let mut order = Vec::from_iter(0..tested.len());
        order.sort_by_key(|&position| tested[position]);
        this.select(&order)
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

    /// How many of those rows have no answer.
    pub fn unanswered(&self) -> usize {
        self.predictions.unanswered()
    }

    /// In classification, how many rows have a wrong answer in any column.
    pub fn errors(&self) -> Option<usize> {
        let count = || self.sample().verdicts().filter(|is_right| !is_right).count();
        (self.task() == Task::Classify).then(count)
    }

    /// The fraction of the true numbers that lie inside their intervals. Only the final test of an
    /// [automatic grid](crate::Grid::auto) has intervals, which are at [`LEVEL`](Self::LEVEL).
    pub fn coverage(&self) -> Option<f64> {
        let holds = |row: usize, column: usize| {
            let [lower, upper] = self.predictions.interval(row, column)?;
            Some(f64::from((lower..=upper).contains(&self.truths.values(column)[row])))
        };
        let (rows, columns) = (0..self.rows.len(), 0..self.truths.width());
        mean_of_some(rows.flat_map(|row| columns.clone().map(move |column| holds(row, column))))
    }

    /// How many of the tested rows have the same features as a row that the model was trained on.
    pub fn copies(&self) -> usize {
        self.are_copies.iter().filter(|&&is_copy| is_copy).count()
    }

    /// The evaluation of the other rows, which says how the model does on rows that are new to it.
    pub fn without_copies(&self) -> Result<Self, Error> {
        self.select(&Vec::from_iter(
            (0..self.rows.len()).filter(|&position| !self.are_copies[position]),
        ))
    }

    /// The score of all predictions together.
    pub fn score(&self, score: &Score) -> Option<f64> {
        self.sample().score(&self.settled(score))
    }

    /// The score of always giving the [`baseline_answer`](Self::baseline_answer), on the same rows.
    pub fn baseline(&self, score: &Score) -> Option<f64> {
        Sample { baseline: Some(&self.baseline), ..self.sample() }.score(&self.settled(score))
    }

    /// The commonest class or the mean of the first column: in the training rows of a single split,
    /// and otherwise in all rows.
    pub fn baseline_answer(&self) -> Option<Value<'_>> {
        match self.baseline.codes.first() {
            Some(&code) => self.truths.labels(0).get(code as usize).map(Value::Class),
            None => self.baseline.numbers.first().copied().map(Value::Number),
        }
    }

    /// The classes of the first column that some tested row has, and that were never predicted.
    pub fn never_predicted(&self) -> Vec<&Class> {
        let mut missed = Vec::from_iter(self.truths.class_sizes(0).iter().map(|&rows| rows > 0));
        self.sample().codes(0).for_each(|(_, code)| missed[code as usize] = false);
        self.truths.labels(0).iter().zip(missed).filter(|pair| pair.1).map(|pair| pair.0).collect()
    }

    /// Each fold's score. The rows of leave-one-out are scored together, as one fold.
    pub fn fold_scores(&self, score: &Score) -> FoldScores {
        let score = &self.settled(score);
        let mut positions = vec![Vec::new(); self.fold_count];
        self.folds.iter().enumerate().for_each(|(position, &fold)| positions[fold].push(position));
        let score = |positions: &Vec<usize>| {
            let truths = self.truths.select(positions).ok()?;
            Sample::new(&truths, &self.predictions.select(positions).ok()?).score(score)
        };
        FoldScores::new(positions.iter().map(score).collect())
    }

    /// The first column's confusion matrix, over the classes of all rows, tested or not. There is
    /// none in regression, or if no row has an answer.
    pub fn confusion(&self) -> Option<Confusion<Class>> {
        let confusion = Confusion::from_codes(self.truths.labels(0).into(), self.sample().codes(0));
        (confusion.rows() > 0).then_some(confusion)
    }

    /// If the first column has two classes, the one that counts as positive: any that `score` names,
    /// and otherwise the rarer one, which is not the [`baseline_answer`](Self::baseline_answer).
    pub fn positive_class(&self, score: &Score) -> Option<&Class> {
        let (labels, rarer) = (self.truths.labels(0), self.baseline.rarer_class(0)?);
        let named = score.class().and_then(|(_, class)| class.find_in(labels));
        labels.get(named.unwrap_or(rarer))
    }

    /// The rows that have an answer, ranked by the share of the vote for a class of the first
    /// column. It gives that class's ROC and precision-recall curves.
    pub fn ranking(&self, class: &Class) -> Option<Ranking> {
        let code = class.find_in(self.truths.labels(0))?;
        self.sample().rankings(0).nth(code)
    }

    /// The score with its positive class named, so that it is the same class in every fold.
    fn settled(&self, score: &Score) -> Score {
        score.against(&self.baseline, &self.truths)
    }

    fn select(&self, positions: &[usize]) -> Result<Self, Error> {
        Ok(Self {
            rows: positions.iter().map(|&position| self.rows[position]).collect(),
            truths: self.truths.select(positions)?,
            predictions: self.predictions.select(positions)?,
            folds: positions.iter().map(|&position| self.folds[position]).collect(),
            fold_count: self.fold_count,
            are_copies: positions.iter().map(|&position| self.are_copies[position]).collect(),
            baseline: self.baseline.clone(),
        })
    }

    fn sample(&self) -> Sample<'_> {
        Sample::new(&self.truths, &self.predictions)
    }
}
