use knn_model::prepare::common_unit;

/// One score in each fold.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FoldScores {
    /// Each fold's score, or `None` where it is undefined.
    pub folds: Vec<Option<f64>>,
    /// The mean over the folds that have a score.
    pub mean: Option<f64>,
    /// Their standard deviation (over n, as in scikit-learn), if there are two or more.
    pub spread: Option<f64>,
}

impl FoldScores {
    pub(crate) fn new(folds: Vec<Option<f64>>) -> Self {
        let mean = mean_of_some(folds.iter().copied());
        let deviations: Vec<_> = folds.iter().filter_map(|&score| Some(score? - mean?)).collect();
        let spread = (deviations.len() > 1).then(|| root_mean_square(deviations.iter().copied()));
        Self { folds, mean, spread: spread.filter(|spread| spread.is_finite()) }
    }
}

/// The mean of the scores that are defined.
pub(crate) fn mean_of_some(scores: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let (sum, count) = scores.flatten().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub(super) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The values are squared in units of the largest, so that none overflows or vanishes.
pub(super) fn root_mean_square(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let unit = common_unit(values.clone());
    mean(values.map(|value| (value / unit) * (value / unit))).sqrt() * unit
}
