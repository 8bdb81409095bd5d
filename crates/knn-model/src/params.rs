use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::{
    Average, BuiltinMetric, ClassWeights, Error, Euclidean, Float, IndexKind, Metric, Neighborhood,
    Scale, SharedMetric, Ties, Weights,
};

/// What to fit. The values are checked by `fit`, which gives a [`Model`](crate::Model), or the
/// [`Classifier`](crate::Classifier) or [`Regressor`](crate::Regressor) whose `params()` this is.
#[derive(Clone, Debug)]
#[must_use]
pub struct Params<T: Float, For = ()> {
    pub(crate) metric: SharedMetric<T>,
    pub(crate) scale: Option<Scale>,
    pub(crate) index: IndexKind,
    pub(crate) rule: Rule,
    marker: PhantomData<For>,
}

/// The parameters that turn neighbours into a prediction.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rule {
    pub neighborhood: Neighborhood,
    pub weights: Weights,
    pub ties: Ties,
    pub class_weights: ClassWeights,
    pub average: Average,
}

impl<T: Float> Params<T> {
    /// The defaults: the 5 nearest by Euclidean distance after min-max scaling, counted equally.
    pub fn new() -> Self {
        let (weights, ties, class_weights, average) = Default::default();
        let neighborhood = Neighborhood::Nearest(5);
        Self {
            metric: Arc::new(Euclidean),
            scale: None,
            index: IndexKind::default(),
            rule: Rule { neighborhood, weights, ties, class_weights, average },
            marker: PhantomData,
        }
    }
}

impl<T: Float> Default for Params<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Float, For> Params<T, For> {
    /// Takes the `k` nearest rows.
    pub fn k(mut self, k: usize) -> Self {
        self.rule.neighborhood = Neighborhood::Nearest(k);
        self
    }

    /// Takes the rows within `radius`, after scaling, in place of the k nearest. A query with no
    /// such row gets no answer. Zero gives the rote classifier, which knows exact matches only.
    pub fn radius(mut self, radius: f64) -> Self {
        self.rule.neighborhood = Neighborhood::Within(radius);
        self
    }

    /// Sets the distance, which is measured between scaled rows.
    pub fn metric(self, metric: impl Metric<T>) -> Self {
        Self { metric: Arc::new(metric), ..self }
    }

    /// Sets the scaling, which is learned from the training rows.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Sets how much each neighbour counts by its distance.
    pub fn weights(mut self, weights: Weights) -> Self {
        self.rule.weights = weights;
        self
    }

    /// Sets which class wins a tied vote.
    pub fn ties(mut self, ties: Ties) -> Self {
        self.rule.ties = ties;
        self
    }

    /// Sets how much each neighbour counts by its class.
    pub fn class_weights(mut self, class_weights: ClassWeights) -> Self {
        self.rule.class_weights = class_weights;
        self
    }

    /// Sets how a regressor combines its neighbours' numbers.
    pub fn average(mut self, average: Average) -> Self {
        self.rule.average = average;
        self
    }

    /// Sets the search structure, which changes the speed and never a prediction.
    pub fn index(self, index: IndexKind) -> Self {
        Self { index, ..self }
    }

    /// The same values, to fit another type of model.
    pub fn cast<Other>(self) -> Params<T, Other> {
        let Self { metric, scale, index, rule, .. } = self;
        Params { metric, scale, index, rule, marker: PhantomData }
    }

    /// The k or the radius.
    pub fn get_neighborhood(&self) -> Neighborhood {
        self.rule.neighborhood
    }

    /// The distance.
    pub fn get_metric(&self) -> &SharedMetric<T> {
        &self.metric
    }

    /// The name of the distance, or its `Debug` form if it is your own.
    pub fn metric_name(&self) -> String {
        self.metric.as_builtin().map_or_else(|| format!("{:?}", self.metric), ToString::to_string)
    }

    /// The scaling. Unless one was set, it is [`Scale::MinMax`] under the Minkowski metrics, and
    /// [`Scale::None`] under the others, which have their own view of units. Haversine never scales.
    pub fn get_scale(&self) -> Scale {
        use BuiltinMetric::*;
        match self.metric.as_builtin() {
            Some(Haversine(_)) => Scale::None,
            Some(Euclidean | Manhattan | Chebyshev | Minkowski(_) | WeightedMinkowski(_)) => {
                self.scale.unwrap_or(Scale::MinMax)
            }
            _ => self.scale.unwrap_or(Scale::None),
        }
    }

    /// The weights by distance.
    pub fn get_weights(&self) -> &Weights {
        &self.rule.weights
    }

    /// The tie rule.
    pub fn get_ties(&self) -> Ties {
        self.rule.ties
    }

    /// The weights by class.
    pub fn get_class_weights(&self) -> &ClassWeights {
        &self.rule.class_weights
    }

    /// A regressor's average.
    pub fn get_average(&self) -> Average {
        self.rule.average
    }

    /// What a prediction searches for among `rows` training rows: the neighbourhood, with one more
    /// neighbour where a kernel takes its width from that.
    pub fn reach(&self, rows: usize) -> Result<Neighborhood, Error> {
        self.rule.neighborhood.check(rows)?;
        match self.rule.neighborhood {
            Neighborhood::Nearest(k) if self.rule.weights.is_kernel() => {
                if k < rows {
                    Ok(Neighborhood::Nearest(k + 1))
                } else {
                    Err(Error::NoWidth { k })
                }
            }
            neighborhood => Ok(neighborhood),
        }
    }
}

/// The four main settings, and any other that is not at its default.
impl<T: Float, For> fmt::Display for Params<T, For> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rule { neighborhood, weights, ties, class_weights, average } = &self.rule;
        let (metric, scale) = (self.metric_name(), self.get_scale());
        write!(out, "{neighborhood}, metric {metric}, weights {weights}, scale {scale}")?;
        if *ties != Ties::default() {
            write!(out, ", ties {ties}")?;
        }
        if *class_weights != ClassWeights::default() {
            write!(out, ", class weights {class_weights}")?;
        }
        if *average != Average::default() {
            write!(out, ", average {average}")?;
        }
        Ok(())
    }
}
