use std::sync::Arc;

use crate::{Euclidean, Float, IndexKind, Metric, Scale, SharedMetric, Weights};

/// What to fit. Start from [`Classifier::params`](crate::Classifier::params) or
/// [`Regressor::params`](crate::Regressor::params); the values are checked by `fit`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Params<T: Float, R> {
    pub(crate) k: usize,
    pub(crate) metric: SharedMetric<T>,
    pub(crate) scale: Option<Scale>,
    pub(crate) weights: Weights,
    pub(crate) index: IndexKind,
    pub(crate) queries: usize,
    pub(crate) rule: R,
}

impl<T: Float, R: Default> Default for Params<T, R> {
    fn default() -> Self {
        Self {
            k: 5,
            metric: Arc::new(Euclidean),
            scale: None,
            weights: Weights::default(),
            index: IndexKind::default(),
            queries: usize::MAX,
            rule: R::default(),
        }
    }
}

impl<T: Float, R> Params<T, R> {
    /// Sets the number of neighbours.
    pub fn k(self, k: usize) -> Self {
        Self { k, ..self }
    }

    /// Sets the distance, which is measured between scaled rows.
    pub fn metric(self, metric: impl Metric<T>) -> Self {
        Self { metric: Arc::new(metric), ..self }
    }

    /// Sets the scaling, which is learned from the training rows.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Sets how much each neighbour counts.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets the search structure, which changes the speed and never a prediction.
    pub fn index(self, index: IndexKind) -> Self {
        Self { index, ..self }
    }

    /// Says about how many queries the model will get, so that [`IndexKind::Auto`] builds no
    /// structure that would not repay its cost. The default is very many.
    pub fn expected_queries(self, queries: usize) -> Self {
        Self { queries, ..self }
    }

    /// The number of neighbours.
    pub fn get_k(&self) -> usize {
        self.k
    }

    /// The scaling. Unless one was set, it is [`Scale::MinMax`] under a built-in metric, and
    /// [`Scale::None`] under a metric of your own, which may depend on the columns' units.
    pub fn get_scale(&self) -> Scale {
        let builtin = self.metric.as_builtin().is_some();
        self.scale.unwrap_or(if builtin { Scale::MinMax } else { Scale::None })
    }
}
