//! Applies a [`Score`] to a model's predictions, or to the baseline's.

use crate::baseline::Baseline;
use crate::probability::{area, mean_loss};
use crate::regression::mean_of_some;
use crate::{ClassScores, Over, Predictions, RegressionScores, Score, Targets};

/// Predictions with their truths, row for row and over the same classes.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub truths: &'a Targets,
    /// `None` only with a baseline, which is then scored on every row.
    pub predictions: Option<&'a Predictions>,
    /// Answers in the predictions' place, on the rows that they answer.
    pub baseline: Option<&'a Baseline>,
}

impl<'a> Sample<'a> {
    pub fn new(truths: &'a Targets, predictions: &'a Predictions) -> Self {
        Self { truths, predictions: Some(predictions), baseline: None }
    }

    /// `None` where the score is undefined, or is of the other task.
    pub fn score(self, score: &Score) -> Option<f64> {
        if score.task() != self.truths.task() {
            return None;
        }
        let columns = 0..self.truths.width();
        if *score == Score::Accuracy {
            let right =
                |row| columns.clone().all(|j| self.said(row, j) == self.truths.values(j)[row]);
            return mean_of_some(self.answered().map(|row| Some(f64::from(right(row)))));
        }
        mean_of_some(columns.map(|column| self.score_column(score, column)))
    }

    /// The truth and the prediction in one column, for each row that has an answer.
    pub fn pairs(self, column: usize) -> impl Iterator<Item = (f64, f64)> {
        self.answered().map(move |row| (self.truths.values(column)[row], self.said(row, column)))
    }

    fn score_column(self, score: &Score, column: usize) -> Option<f64> {
        let labels = self.truths.labels(column);
        let classes = || {
            let cells = self.pairs(column).map(|(truth, said)| (truth as usize, said as usize, 1));
            ClassScores::count(labels.len(), cells)
        };
        let over = |over: &Over, measure| match over {
            Over::Macro => ClassScores::macro_average(&classes(), measure),
            Over::Weighted => ClassScores::weighted_average(&classes(), measure),
            Over::Class(class) => measure(&classes()[class.find_in(labels)?]),
        };
        let errors = || {
            let (truths, said): (Vec<_>, Vec<_>) = self.pairs(column).unzip();
            (!truths.is_empty()).then(|| RegressionScores::of(&truths, &said))
        };
        match score {
            Score::Accuracy => ClassScores::weighted_average(&classes(), ClassScores::recall),
            Score::BalancedAccuracy => ClassScores::balanced_accuracy(&classes()),
            Score::Precision(classes) => over(classes, ClassScores::precision),
            Score::Recall(classes) => over(classes, ClassScores::recall),
            Score::F1(classes) => over(classes, ClassScores::f1),
            Score::RocAuc => self.roc_auc(column, &classes()),
            Score::LogLoss => mean_loss(self.answered().map(|row| self.likelihood(row, column))),
            Score::Rmse => Some(errors()?.rmse),
            Score::Mse => {
                errors().map(|errors| errors.rmse * errors.rmse).filter(|x| x.is_finite())
            }
            Score::Mae => Some(errors()?.mae),
            Score::R2 => errors()?.r2,
        }
    }

    /// It sorts only the shares that are not zero, so many classes cost no more than few.
    fn roc_auc(self, column: usize, classes: &[ClassScores]) -> Option<f64> {
        let mut ranked = vec![Vec::new(); classes.len()];
        // The baseline ranks every row alike, as no shares at all do.
        if let (Some(predictions), None) = (self.predictions, self.baseline) {
            for (row, &truth) in self.truths.values(column).iter().enumerate() {
                for &(code, share) in predictions.shares(row, column) {
                    ranked[code as usize].push((share, f64::from(code) == truth));
                }
            }
        }
        let rows: usize = classes.iter().map(|class| class.rows).sum();
        let each = ranked.iter_mut().zip(classes).skip(usize::from(classes.len() == 2));
        mean_of_some(each.map(|(ranked, class)| area(ranked, class.rows, rows - class.rows)))
    }

    /// The true class's share of the vote.
    fn likelihood(self, row: usize, column: usize) -> f64 {
        let truth = self.truths.values(column)[row] as u32;
        if let Some(baseline) = self.baseline {
            return baseline.shares[column][truth as usize];
        }
        let shares = self.predictions.map_or(&[][..], |all| all.shares(row, column));
        shares.iter().find(|share| share.0 == truth).map_or(0.0, |share| share.1)
    }

    #[inline]
    fn answered(self) -> impl Iterator<Item = usize> {
        let answers =
            move |&row: &usize| self.predictions.is_none_or(|p| p.number(row, 0).is_some());
        (0..self.truths.len()).filter(answers)
    }

    #[inline]
    fn said(self, row: usize, column: usize) -> f64 {
        match self.baseline {
            Some(baseline) => baseline.answers[column],
            None => self.predictions.and_then(|all| all.number(row, column)).unwrap_or(f64::NAN),
        }
    }
}
