use knn_model::Targets;

use super::summary::{mean, root_mean_square};
use crate::error::{Error, check_pairs};

/// How far predicted numbers are from the true ones.
///
/// ```
/// let scores = knn_eval::RegressionScores::new(&[1.0, 5.0], &[2.0, 4.0])?;
/// assert_eq!((scores.rmse, scores.mae, scores.r2), (1.0, 1.0, Some(0.75)));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RegressionScores {
    /// The number of predictions.
    pub rows: usize,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The fraction of the true values' variance that is explained, or `None` if they are all equal.
    pub r2: Option<f64>,
}

impl RegressionScores {
    /// Compares at least one prediction with the truth. All values must be finite.
    pub fn new(truths: &[f64], predictions: &[f64]) -> Result<Self, Error> {
        check_pairs(truths.len(), predictions.len())?;
        Targets::check_numbers(truths).and(Targets::check_numbers(predictions))?;
        Ok(Self::of(truths, predictions))
    }

    pub(crate) fn of(truths: &[f64], predictions: &[f64]) -> Self {
        let errors = truths.iter().zip(predictions).map(|(truth, prediction)| truth - prediction);
        let rmse = root_mean_square(errors.clone());
        // Differences from one of the values are all exactly 0 if the values are equal.
        let differences = truths.iter().map(|truth| truth - truths[0]);
        let center = mean(differences.clone());
        let deviation = root_mean_square(differences.map(|difference| difference - center));
        let r2 = (deviation > 0.0).then(|| 1.0 - (rmse / deviation) * (rmse / deviation));
        Self { rows: truths.len(), rmse, mae: mean(errors.map(f64::abs)), r2 }
    }
}
