//! Testing a classifier and choosing its k, in their plainest form.
//!
//! These functions are for reading, and the tests hold the fast [`Evaluator`](crate::Evaluator) and
//! [`Grid`](crate::Grid) to them. They do not shuffle, so shuffle rows that are sorted by their class.
//!
//! ```
//! use knn_eval::textbook;
//!
//! let rows = [1.0, 11.0, 2.0, 12.0, 3.0, 13.0].map(|x| vec![x]);
//! let labels = ["low", "high", "low", "high", "low", "high"];
//! assert_eq!(textbook::cross_validate(&rows, &labels, 1, 3)?, 0.0);
//! # Ok::<(), knn_eval::ModelError>(())
//! ```

use std::ops::Range;

use knn_model::Error;
use knn_model::textbook::classify;

/// The fraction of the predictions that differ from the true labels.
pub fn error_rate<L: PartialEq>(truths: &[L], predictions: &[L]) -> f64 {
    let errors = truths.iter().zip(predictions).filter(|(truth, predicted)| truth != predicted);
    errors.count() as f64 / truths.len() as f64
}

/// Cuts the rows into `count` consecutive folds. If they do not divide evenly, the first folds have
/// one more row.
pub fn folds(rows: usize, count: usize) -> Vec<Range<usize>> {
    let start = |fold: usize| fold * (rows / count) + fold.min(rows % count);
    (0..count).map(|fold| start(fold)..start(fold + 1)).collect()
}

/// The error rate of the `k` nearest neighbours' vote, by cross-validation in `fold_count` folds.
///
/// Each fold is predicted from all the other rows, so no row is ever its own neighbour. The scaling is
/// learned from those other rows too, so nothing about a tested row leaks into its prediction.
pub fn cross_validate<L: Clone + Ord>(
    rows: &[Vec<f64>],
    labels: &[L],
    k: usize,
    fold_count: usize,
) -> Result<f64, Error> {
    let mut predictions = Vec::new();
    for fold in folds(rows.len(), fold_count) {
        let training_rows = [&rows[..fold.start], &rows[fold.end..]].concat();
        let training_labels = [&labels[..fold.start], &labels[fold.end..]].concat();
        for query in &rows[fold] {
            predictions.push(classify(&training_rows, &training_labels, query, k)?);
        }
    }
    let truths: Vec<Option<L>> = labels.iter().cloned().map(Some).collect();
    Ok(error_rate(&truths, &predictions))
}

/// The one of the `candidates` for k that has the lowest cross-validated error rate. Among equally good
/// ones it is the largest, whose vote is the least swayed by single rows.
///
/// A [`Grid`](crate::Grid) takes the mean of the folds' rates, so with unequal folds it may choose another.
pub fn choose_k<L: Clone + Ord>(
    rows: &[Vec<f64>],
    labels: &[L],
    candidates: &[usize],
    fold_count: usize,
) -> Result<Option<usize>, Error> {
    let mut best: Option<(f64, usize)> = None;
    for &k in candidates {
        let error = cross_validate(rows, labels, k, fold_count)?;
        if best.is_none_or(|(least, its_k)| error < least || (error == least && k > its_k)) {
            best = Some((error, k));
        }
    }
    Ok(best.map(|(_, k)| k))
}
