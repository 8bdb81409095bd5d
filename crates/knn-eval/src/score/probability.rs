//! Scores of class probabilities.

use super::summary::mean_of_some;
use crate::error::{Error, check_pairs};

/// The chance that a positive row has a higher probability than a negative one, with a tie as half.
/// It is `None` unless there are rows of both kinds.
///
/// ```
/// assert_eq!(knn_eval::roc_auc(&[false, false, true], &[0.1, 0.6, 0.6])?, Some(0.75));
/// # Ok::<(), knn_eval::Error>(())
/// ```
pub fn roc_auc(positive: &[bool], probabilities: &[f64]) -> Result<Option<f64>, Error> {
    check_pairs(positive.len(), probabilities.len())?;
    check(probabilities)?;
    let positives = positive.iter().filter(|&&positive| positive).count();
    let mut ranked: Vec<_> = probabilities.iter().copied().zip(positive.iter().copied()).collect();
    Ok(area(&mut ranked, positives, positive.len() - positives))
}

/// The mean of -ln p over the probabilities that were given to the true classes. As in
/// scikit-learn, they are kept `f64::EPSILON` away from 0 and 1, so a row costs at most 36.04.
pub fn log_loss(likelihoods: &[f64]) -> Result<f64, Error> {
    check(likelihoods)?;
    mean_loss(likelihoods.iter().copied()).ok_or(Error::NothingToScore)
}

pub(crate) fn mean_loss(likelihoods: impl Iterator<Item = f64>) -> Option<f64> {
    mean_of_some(likelihoods.map(|p| Some(-libm::log(p.clamp(f64::EPSILON, 1.0 - f64::EPSILON)))))
}

/// [`roc_auc`] of this many rows of each kind. Those that are not `ranked` have probability zero.
pub(crate) fn area(ranked: &mut [(f64, bool)], positives: usize, negatives: usize) -> Option<f64> {
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut lower, mut wins) = ((positives as f64, negatives as f64), 0.0);
    for level in ranked.chunk_by(|a, b| a.0 == b.0).take_while(|level| level[0].0 > 0.0) {
        let positives = level.iter().filter(|row| row.1).count() as f64;
        let negatives = level.len() as f64 - positives;
        lower = (lower.0 - positives, lower.1 - negatives);
        wins += positives * (lower.1 + negatives / 2.0);
    }
    let pairs = positives as f64 * negatives as f64;
    (pairs > 0.0).then(|| (wins + lower.0 * lower.1 / 2.0) / pairs)
}

fn check(probabilities: &[f64]) -> Result<(), Error> {
    let row = probabilities.iter().position(|value| !(0.0..=1.0).contains(value));
    row.map_or(Ok(()), |row| Err(Error::Probability { row, value: probabilities[row] }))
}
