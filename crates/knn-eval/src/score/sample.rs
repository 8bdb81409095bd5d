//! Applies a [`Score`] to a model's predictions, or to the baseline's.

use knn_model::{Predictions, Targets};

use super::probability::mean_loss;
use super::ranking::Tied;
use super::{Baseline, ClassScores, Over, Ranking, RegressionScores, Score, mean_of_some};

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
        if *score == Score::Accuracy {
            return mean_of_some(self.verdicts().map(|is_right| Some(f64::from(is_right))));
        }
        mean_of_some((0..self.truths.width()).map(|column| self.score_column(score, column)))
    }

    /// For each row that has an answer, whether its class is right in every column.
    pub fn verdicts(self) -> impl Iterator<Item = bool> {
        (0..self.truths.len()).filter_map(move |row| {
            let is_right =
                |column| Some(self.code(row, column)? == self.truths.codes_in(column)[row]);
            (0..self.truths.width()).try_fold(true, |all, column| Some(all & is_right(column)?))
        })
    }

    /// The true code and the predicted one, for each row that has an answer.
    pub fn codes(self, column: usize) -> impl Iterator<Item = (u32, u32)> {
        let truths = self.truths.codes_in(column).iter().enumerate();
        truths.filter_map(move |(row, &truth)| Some((truth, self.code(row, column)?)))
    }

    fn score_column(self, score: &Score, column: usize) -> Option<f64> {
        let labels = self.truths.labels(column);
        let classes = || self.classes(column);
        let over = |over: &Over, measure| match over {
            Over::Macro => ClassScores::macro_average(&classes(), measure),
            Over::Weighted => ClassScores::weighted_average(&classes(), measure),
            Over::Class(class) => measure(&classes()[class.find_in(labels)?]),
        };
        let errors = || {
            let truths = self.truths.values(column).iter().enumerate();
            let pairs = truths.filter_map(|(row, &truth)| Some((truth, self.number(row, column)?)));
            let (truths, predictions): (Vec<_>, Vec<_>) = pairs.unzip();
            (!truths.is_empty()).then(|| RegressionScores::of(&truths, &predictions))
        };
        match score {
            Score::Accuracy => ClassScores::weighted_average(&classes(), ClassScores::recall),
            Score::BalancedAccuracy => ClassScores::balanced_accuracy(&classes()),
            Score::Precision(classes) => over(classes, ClassScores::precision),
            Score::Recall(classes) => over(classes, ClassScores::recall),
            Score::F1(classes) => over(classes, ClassScores::f1),
            Score::RocAuc => {
                // Each of two classes has the same area against the other.
                let rankings = self.rankings(column).skip(usize::from(labels.len() == 2));
                mean_of_some(rankings.map(|ranking| ranking.roc_auc()))
            }
            Score::AveragePrecision(class) => {
                let positive = match class {
                    Some(class) => Some(class.find_in(labels)?),
                    None => Baseline::new(self.truths).rarer_class(column),
                };
                let mut each = self.rankings(column).map(|ranking| ranking.average_precision());
                match positive {
                    Some(code) => each.nth(code)?,
                    None => mean_of_some(each),
                }
            }
            Score::LogLoss => {
                let answered = (0..self.truths.len()).filter(|&row| self.is_answered(row));
                mean_loss(answered.map(|row| self.likelihood(row, column)))
            }
            Score::Rmse => Some(errors()?.rmse),
            Score::Mse => {
                errors().map(|errors| errors.rmse * errors.rmse).filter(|x| x.is_finite())
            }
            Score::Mae => Some(errors()?.mae),
            Score::R2 => errors()?.r2,
        }
    }

    fn classes(self, column: usize) -> Vec<ClassScores> {
        let cells = self.codes(column).map(|(truth, code)| (truth as usize, code as usize, 1));
        ClassScores::count(self.truths.labels(column).len(), cells)
    }

    /// Each class's ranking against the rest. Only the shares that are not zero are sorted, so many
    /// classes cost no more than few. Rows that have the very same slice of shares are ranked together.
    pub fn rankings(self, column: usize) -> impl Iterator<Item = Ranking> {
        let classes = self.classes(column);
        let mut ranked = vec![Vec::new(); classes.len()];
        // The baseline ranks every row alike, as no shares at all do.
        if let (Some(predictions), None) = (self.predictions, self.baseline) {
            let truths = self.truths.codes_in(column);
            let shares = |row: usize| predictions.shares(row, column);
            let mut rows = Vec::from_iter((0..truths.len()).filter(|&row| !shares(row).is_empty()));
            rows.sort_by_key(|&row| shares(row).as_ptr());
            let mut positives = vec![0; classes.len()];
            for alike in rows.chunk_by(|&a, &b| std::ptr::eq(shares(a), shares(b))) {
                alike.iter().for_each(|&row| positives[truths[row] as usize] += 1);
                for &(code, probability) in shares(alike[0]) {
                    let (rows, positives) = (alike.len() as u32, positives[code as usize]);
                    ranked[code as usize].push(Tied { probability, rows, positives });
                }
                alike.iter().for_each(|&row| positives[truths[row] as usize] = 0);
            }
        }
        let rows: usize = classes.iter().map(|class| class.rows).sum();
        let each = ranked.into_iter().zip(classes);
        each.map(move |(ranked, class)| Ranking::sparse(ranked, class.rows, rows - class.rows))
    }

    /// The true class's share of the vote.
    fn likelihood(self, row: usize, column: usize) -> f64 {
        let truth = self.truths.codes_in(column)[row];
        if let Some(baseline) = self.baseline {
            return baseline.shares[column][truth as usize];
        }
        let shares = self.predictions.map_or(&[][..], |all| all.shares(row, column));
        shares.binary_search_by_key(&truth, |share| share.0).map_or(0.0, |at| shares[at].1)
    }

    #[inline]
    fn is_answered(self, row: usize) -> bool {
        self.predictions.is_none_or(|predictions| predictions.is_answered(row))
    }

    #[inline]
    fn code(self, row: usize, column: usize) -> Option<u32> {
        match self.baseline {
            Some(baseline) => self.is_answered(row).then(|| baseline.codes[column]),
            None => self.predictions?.code(row, column),
        }
    }

    #[inline]
    fn number(self, row: usize, column: usize) -> Option<f64> {
        match self.baseline {
            Some(baseline) => self.is_answered(row).then(|| baseline.numbers[column]),
            None => self.predictions?.number(row, column),
        }
    }
}
