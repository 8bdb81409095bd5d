use knn_model::{Classes, Rule};

use crate::regression::{mean, root_mean_square};
use crate::{Classification, Confusion, Mean, Regression, RegressionScores, Vote};

/// What differs between evaluating a classifier ([`Vote`], on labels of any type) and a regressor
/// ([`Mean`], on `f64`), so that each call in this crate serves both.
pub trait Task<Y>: Rule {
    /// An evaluation's result: a [`Classification`] or a [`Regression`].
    type Report;

    /// The name of the score by which k is chosen: `"accuracy"` or `"rmse"`.
    const SCORE: &'static str;

    /// What turns the rule's values back into the user's.
    #[doc(hidden)]
    type Key;

    #[doc(hidden)]
    const HIGHER_IS_BETTER: bool;

    /// The rule's values for `targets` and then for `more`.
    #[doc(hidden)]
    fn encode(targets: &[Y], more: &[Y]) -> (Self::Key, Vec<Self::Value>);

    /// The values as class codes, if they are that.
    #[doc(hidden)]
    fn codes(values: &[Self::Value]) -> Option<&[u32]>;

    /// The score of at least one pair of truth and prediction.
    #[doc(hidden)]
    fn score(pairs: impl ExactSizeIterator<Item = (Self::Value, Self::Value)> + Clone) -> f64;

    #[doc(hidden)]
    fn report(
        key: Self::Key,
        rows: Vec<usize>,
        truths: &[Self::Value],
        predictions: Vec<Self::Value>,
    ) -> Self::Report;
}

impl<L: Ord + Clone> Task<L> for Vote {
    type Report = Classification<L>;
    type Key = Classes<L>;
    const SCORE: &'static str = "accuracy";
    const HIGHER_IS_BETTER: bool = true;

    fn encode(labels: &[L], more: &[L]) -> (Classes<L>, Vec<u32>) {
        Classes::encode(labels.iter().chain(more))
    }

    fn codes(values: &[u32]) -> Option<&[u32]> {
        Some(values)
    }

    fn score(pairs: impl ExactSizeIterator<Item = (u32, u32)> + Clone) -> f64 {
        mean(pairs.map(|(truth, prediction)| f64::from(truth == prediction)))
    }

    fn report(key: Classes<L>, rows: Vec<usize>, truths: &[u32], codes: Vec<u32>) -> Self::Report {
        Classification { rows, confusion: Confusion::from_codes(key, truths, &codes), codes }
    }
}

impl Task<f64> for Mean {
    type Report = Regression;
    type Key = ();
    const SCORE: &'static str = "rmse";
    const HIGHER_IS_BETTER: bool = false;

    fn encode(targets: &[f64], more: &[f64]) -> ((), Vec<f64>) {
        ((), [targets, more].concat())
    }

    fn codes(_: &[f64]) -> Option<&[u32]> {
        None
    }

    fn score(pairs: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> f64 {
        root_mean_square(pairs.map(|(truth, prediction)| truth - prediction))
    }

    fn report((): (), rows: Vec<usize>, truths: &[f64], predictions: Vec<f64>) -> Regression {
        Regression { rows, scores: RegressionScores::of(truths, &predictions), predictions }
    }
}
