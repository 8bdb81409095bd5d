//! The method in its plainest form: scale the columns, find the nearest rows, and let them vote or
//! average their targets.
//!
//! These functions are for reading, and the tests hold the fast [`Model`](crate::Model) to them. They
//! take rows of equal length, and know nothing of missing values, categories or weights.
//!
//! ```
//! use knn_model::textbook;
//!
//! let heights_and_weights = [vec![150.0, 50.0], vec![155.0, 58.0], vec![190.0, 90.0]];
//! let sizes = ["small", "small", "large"];
//! assert_eq!(textbook::classify(&heights_and_weights, &sizes, &[160.0, 55.0], 1)?, Some("small"));
//! # Ok::<(), knn_model::Error>(())
//! ```

use std::collections::BTreeMap;

use knn_index::{Euclidean, LinearScan, Points};

use crate::error::Error;

/// The least and the greatest value in each column of the training rows.
pub fn ranges(rows: &[Vec<f64>]) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); rows.first().map_or(0, Vec::len)];
    for row in rows {
        for ((min, max), &x) in ranges.iter_mut().zip(row) {
            *min = min.min(x);
            *max = max.max(x);
        }
    }
    ranges
}

/// Min-max scaling, which maps each column's training range to the range from 0 to 1. Without it, the
/// column with the largest unit would decide every distance. A constant column becomes 0.
pub fn min_max(row: &[f64], ranges: &[(f64, f64)]) -> Vec<f64> {
    let scale = |(&x, &(min, max)): (&f64, &(f64, f64))| {
        if max > min { (x - min) / (max - min) } else { 0.0 }
    };
    row.iter().zip(ranges).map(scale).collect()
}

/// The numbers of the `k` rows that are nearest to the query after scaling, nearest first.
pub fn nearest(rows: &[Vec<f64>], query: &[f64], k: usize) -> Result<Vec<usize>, Error> {
    // The query is scaled by the training rows' ranges, and has no part in them.
    let ranges = ranges(rows);
    let scaled: Vec<Vec<f64>> = rows.iter().map(|row| min_max(row, &ranges)).collect();
    let scan = LinearScan::build(&Points::from_rows(&scaled)?, Euclidean)?;
    let neighbors = scan.nearest(&min_max(query, &ranges), k)?;
    Ok(neighbors.iter().map(|neighbor| neighbor.row).collect())
}

/// The vote: count each label, and take the one with the largest count. Of labels with equal counts,
/// the smallest wins. There is no winner if there are no labels.
pub fn vote<L: Clone + Ord>(labels: &[L]) -> Option<L> {
    let mut counts: BTreeMap<&L, usize> = BTreeMap::new();
    for label in labels {
        *counts.entry(label).or_default() += 1;
    }
    let largest = *counts.values().max()?;
    // The map lists its labels from the smallest up.
    counts.into_iter().find(|&(_, count)| count == largest).map(|(label, _)| label.clone())
}

/// The mean of some numbers, if there are any.
pub fn average(numbers: &[f64]) -> Option<f64> {
    (!numbers.is_empty()).then(|| numbers.iter().sum::<f64>() / numbers.len() as f64)
}

/// Predicts a class by the vote of the `k` nearest rows. Row i has the class `labels[i]`.
///
/// A `Model` gives the same answer under [`TiedRows::First`](crate::TiedRows::First) and
/// [`Ties::Lowest`](crate::Ties::Lowest). By default it breaks ties in ways that do not depend on the
/// order of the rows or on the classes' names.
pub fn classify<L: Clone + Ord>(
    rows: &[Vec<f64>],
    labels: &[L],
    query: &[f64],
    k: usize,
) -> Result<Option<L>, Error> {
    Ok(vote(&of_nearest(rows, labels, query, k)?))
}

/// Predicts a number by the average of the `k` nearest rows. Row i has the number `targets[i]`.
pub fn regress(
    rows: &[Vec<f64>],
    targets: &[f64],
    query: &[f64],
    k: usize,
) -> Result<Option<f64>, Error> {
    Ok(average(&of_nearest(rows, targets, query, k)?))
}

/// The labels or the numbers of the `k` nearest rows.
fn of_nearest<V: Clone>(
    rows: &[Vec<f64>],
    values: &[V],
    query: &[f64],
    k: usize,
) -> Result<Vec<V>, Error> {
    assert_eq!(rows.len(), values.len(), "each row needs one label or number");
    Ok(nearest(rows, query, k)?.into_iter().map(|row| values[row].clone()).collect())
}
