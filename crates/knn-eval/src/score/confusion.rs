use std::collections::BTreeMap;

use knn_model::Labels;

use crate::error::{Error, check_pairs};

/// How often each class was predicted as each other. It stores only the pairs that occur.
///
/// ```
/// let confusion = knn_eval::Confusion::new(&["cat", "cat", "dog"], &["cat", "dog", "dog"])?;
/// assert_eq!((confusion.errors(), confusion.count(&"cat", &"dog")), (1, 1));
/// assert!(confusion.matrix().eq([[1, 1], [0, 1]]));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion<L> {
    classes: Vec<L>,
    /// Counts by true code, then by predicted code.
    cells: BTreeMap<(usize, usize), usize>,
    rows: usize,
    errors: usize,
}

impl<L: Ord + Clone> Confusion<L> {
    /// Compares at least one prediction with the truth.
    pub fn new(truths: &[L], predictions: &[L]) -> Result<Self, Error> {
        check_pairs(truths.len(), predictions.len())?;
        let (classes, codes) = Labels::new(truths.iter().chain(predictions)).into_parts();
        let (truths, predictions) = codes.split_at(truths.len());
        Ok(Self::from_codes(classes, truths.iter().copied().zip(predictions.iter().copied())))
    }

    /// The number of rows of class `truth` that were predicted as `prediction`.
    pub fn count(&self, truth: &L, prediction: &L) -> usize {
        let code = |label| self.classes().binary_search(label).ok();
        let cell = code(truth).zip(code(prediction));
        cell.and_then(|cell| self.cells.get(&cell)).copied().unwrap_or(0)
    }
}

impl<L> Confusion<L> {
    /// Counts pairs of a true code and a predicted one.
    pub(crate) fn from_codes(classes: Vec<L>, pairs: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut this = Self { classes, cells: BTreeMap::new(), rows: 0, errors: 0 };
        for (truth, prediction) in pairs {
            *this.cells.entry((truth as usize, prediction as usize)).or_default() += 1;
            this.rows += 1;
            this.errors += usize::from(truth != prediction);
        }
        this
    }

    /// The classes, in ascending order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// For each true class, its count under each predicted class, both in the order of
    /// [`classes`](Self::classes).
    pub fn matrix(&self) -> impl ExactSizeIterator<Item = Vec<usize>> {
        (0..self.classes().len()).map(|truth| {
            let mut counts = vec![0; self.classes().len()];
            for (&(_, prediction), &count) in self.cells.range((truth, 0)..(truth + 1, 0)) {
                counts[prediction] = count;
            }
            counts
        })
    }

    /// The true class, the predicted class and the count, for each pair that occurs.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = (&L, &L, usize)> {
        let labels = self.classes();
        self.cells
            .iter()
            .map(|(&(truth, predicted), &count)| (&labels[truth], &labels[predicted], count))
    }

    /// Each class's precision, recall and F1, in the order of [`classes`](Self::classes).
    pub fn per_class(&self) -> Vec<ClassScores> {
        let cells = self.cells.iter().map(|(&(truth, predicted), &rows)| (truth, predicted, rows));
        ClassScores::count(self.classes().len(), cells)
    }

    /// The number of predictions.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of wrong predictions.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// The fraction of predictions that are wrong.
    pub fn error_rate(&self) -> f64 {
        self.errors as f64 / self.rows as f64
    }

    /// The fraction of predictions that are right.
    pub fn accuracy(&self) -> f64 {
        (self.rows - self.errors) as f64 / self.rows as f64
    }
}

/// How one class fared. A score is `None` where it would divide by zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ClassScores {
    /// The rows that are of the class.
    pub rows: usize,
    /// The rows that were predicted to be.
    pub predicted: usize,
    /// The rows that are both.
    pub right: usize,
}

impl ClassScores {
    /// The fraction of its predictions that are right.
    pub fn precision(&self) -> Option<f64> {
        ratio(self.right as f64, self.predicted as f64)
    }

    /// The fraction of its rows that were found.
    pub fn recall(&self) -> Option<f64> {
        ratio(self.right as f64, self.rows as f64)
    }

    /// The harmonic mean of those two, and 0 if no prediction is right.
    pub fn f1(&self) -> Option<f64> {
        ratio(2.0 * self.right as f64, self.rows as f64 + self.predicted as f64)
    }

    /// The mean of `score` over the classes that occur or are predicted. An undefined score counts
    /// as 0, as in scikit-learn.
    pub fn macro_average(all: &[Self], score: fn(&Self) -> Option<f64>) -> Option<f64> {
        Self::average(all, score, |class| f64::from(class.rows > 0 || class.predicted > 0))
    }

    /// The same, weighted by each class's rows.
    pub fn weighted_average(all: &[Self], score: fn(&Self) -> Option<f64>) -> Option<f64> {
        Self::average(all, score, |class| class.rows as f64)
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(all: &[Self]) -> Option<f64> {
        Self::average(all, Self::recall, |class| f64::from(class.rows > 0))
    }

    /// Each class's counts, from a true code, a predicted code and a number of rows at a time.
    pub(crate) fn count(
        classes: usize,
        cells: impl Iterator<Item = (usize, usize, usize)>,
    ) -> Vec<Self> {
        let mut all = vec![Self::default(); classes];
        for (truth, predicted, rows) in cells {
            all[truth].rows += rows;
            all[predicted].predicted += rows;
            all[truth].right += if truth == predicted { rows } else { 0 };
        }
        all
    }

    fn average(
        all: &[Self],
        score: fn(&Self) -> Option<f64>,
        weight: fn(&Self) -> f64,
    ) -> Option<f64> {
        let sum = all.iter().map(|class| weight(class) * score(class).unwrap_or(0.0)).sum();
        ratio(sum, all.iter().map(weight).sum())
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
