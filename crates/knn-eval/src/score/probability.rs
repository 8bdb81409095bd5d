//! Scores of class probabilities.

use super::ranking::{Ranking, check};
use super::summary::mean_of_some;
use crate::error::Error;

/// The chance that a positive row has a higher probability than a negative one, with a tie as half.
/// It is `None` unless there are rows of both kinds.
///
/// ```
/// assert_eq!(knn_eval::roc_auc(&[false, false, true], &[0.1, 0.6, 0.6])?, Some(0.75));
/// # Ok::<(), knn_eval::Error>(())
/// ```
pub fn roc_auc(positive: &[bool], probabilities: &[f64]) -> Result<Option<f64>, Error> {
    Ok(Ranking::new(positive, probabilities)?.roc_auc())
}

/// The mean, over the positive rows, of the precision among all rows with at least that row's
/// probability. As in scikit-learn, nothing is interpolated. It is `None` if no row is positive.
///
/// ```
/// let score = knn_eval::score::average_precision(&[true, false, false, true], &[0.1, 0.4, 0.6, 0.9])?;
/// assert_eq!(score, Some((1.0 + 0.5) / 2.0));
/// # Ok::<(), knn_eval::Error>(())
/// ```
pub fn average_precision(positive: &[bool], probabilities: &[f64]) -> Result<Option<f64>, Error> {
    Ok(Ranking::new(positive, probabilities)?.average_precision())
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
