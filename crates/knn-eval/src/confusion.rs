use std::collections::BTreeMap;

use knn_model::Classes;

use crate::Error;
use crate::error::check_pairs;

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
    classes: Classes<L>,
    /// Counts by true code, then by predicted code.
    cells: BTreeMap<(usize, usize), usize>,
    rows: usize,
    errors: usize,
}

impl<L: Ord + Clone> Confusion<L> {
    /// Compares at least one prediction with the truth.
    pub fn new(truths: &[L], predictions: &[L]) -> Result<Self, Error> {
        check_pairs(truths.len(), predictions.len())?;
        let (classes, codes) = Classes::encode(truths.iter().chain(predictions));
        let (truths, predictions) = codes.split_at(truths.len());
        Ok(Self::from_codes(classes, truths, predictions))
    }

    /// The number of rows of class `truth` that were predicted as `prediction`.
    pub fn count(&self, truth: &L, prediction: &L) -> usize {
        let code = |label| self.classes().binary_search(label).ok();
        let cell = code(truth).zip(code(prediction));
        cell.and_then(|cell| self.cells.get(&cell)).copied().unwrap_or(0)
    }
}

impl<L> Confusion<L> {
    pub(crate) fn from_codes(classes: Classes<L>, truths: &[u32], predictions: &[u32]) -> Self {
        let (mut cells, mut errors) = (BTreeMap::new(), 0);
        for (&truth, &prediction) in truths.iter().zip(predictions) {
            *cells.entry((truth as usize, prediction as usize)).or_default() += 1;
            errors += usize::from(truth != prediction);
        }
        Self { classes, cells, rows: truths.len(), errors }
    }

    /// The classes, in ascending order.
    pub fn classes(&self) -> &[L] {
        self.classes.labels()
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
        self.cells.iter().map(|(&(truth, said), &count)| (&labels[truth], &labels[said], count))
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

/// A classifier's predictions for rows that it was not trained on, and how they compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classification<L> {
    pub(crate) rows: Vec<usize>,
    pub(crate) codes: Vec<u32>,
    pub(crate) confusion: Confusion<L>,
}

impl<L> Classification<L> {
    /// The rows that were tested, in ascending order.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The prediction for each of those rows.
    pub fn predictions(&self) -> impl ExactSizeIterator<Item = &L> {
        self.codes.iter().map(|&code| &self.confusion.classes()[code as usize])
    }

    /// The confusion matrix, error rate and accuracy, over the classes of all rows, tested or not.
    pub fn confusion(&self) -> &Confusion<L> {
        &self.confusion
    }
}
