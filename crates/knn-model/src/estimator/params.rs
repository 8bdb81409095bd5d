use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use knn_index::{
    BuiltinMetric, Error as IndexError, Euclidean, Float, Index, IndexKind, Metric, Points, Search,
    SharedMetric,
};

use crate::error::Error;
use crate::predict::{Average, ClassWeights, Predictor, Rule, Threshold, TiedRows, Ties, Weights};
use crate::prepare::Scale;
use crate::search::{Extent, Finder, Geometry, IndexBuilder};
use crate::table::{Table, Targets};

/// What to fit. The values are checked by `fit`, which gives a [`Model`](crate::Model), or the
/// [`Classifier`](crate::Classifier) or [`Regressor`](crate::Regressor) whose `params()` this is.
#[derive(Clone, Debug)]
#[must_use]
pub struct Params<T: Float, For = ()> {
    pub(crate) metric: SharedMetric<T>,
    pub(crate) scale: Option<Scale>,
    pub(crate) index: IndexKind,
    /// If there is one, it takes the place of `index`.
    pub(crate) builder: Option<IndexBuilder<T>>,
    /// In the parameters of a fitted model, the name of the index that its predictions search.
    pub(crate) fitted_index: Option<&'static str>,
    pub(crate) rule: Rule,
    marker: PhantomData<For>,
}

impl<T: Float> Params<T> {
    /// The defaults: the 5 nearest by Euclidean distance after min-max scaling, counted equally.
    pub fn new() -> Self {
        Self {
            metric: Arc::new(Euclidean),
            scale: None,
            index: IndexKind::default(),
            builder: None,
            fitted_index: None,
            rule: Rule::default(),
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
        self.rule.extent = Extent::Nearest(k);
        self
    }

    /// Takes the rows within `radius`, after scaling, in place of the k nearest. A query with no
    /// such row gets no answer. Zero gives the rote classifier, which knows exact matches only.
    pub fn radius(mut self, radius: f64) -> Self {
        self.rule.extent = Extent::Within(radius);
        self
    }

    /// Sets the distance, which is measured between scaled rows.
    pub fn metric(self, metric: impl Metric<T>) -> Self {
        Self { metric: Arc::new(metric), ..self }
    }

    /// Sets the scaling, which is learned from the training rows. The default is min-max under the
    /// Minkowski metrics and squared Euclidean distance, and none under the others.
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

    /// Sets which rows count when several are exactly as far as the k-th.
    pub fn tied_rows(mut self, tied_rows: TiedRows) -> Self {
        self.rule.tied_rows = tied_rows;
        self
    }

    /// Sets how much each neighbour counts by its class.
    pub fn class_weights(mut self, class_weights: ClassWeights) -> Self {
        self.rule.class_weights = class_weights;
        self
    }

    /// With two classes, predicts one of them from this share of the vote on. A number alone is for
    /// the rarer class.
    pub fn threshold(mut self, threshold: impl Into<Threshold>) -> Self {
        self.rule.threshold = Some(threshold.into());
        self
    }

    /// Sets how a regressor combines its neighbours' numbers.
    pub fn average(mut self, average: Average) -> Self {
        self.rule.average = average;
        self
    }

    /// Sets the search structure, which changes the speed and never a prediction.
    pub fn index(self, index: IndexKind) -> Self {
        Self { index, builder: None, fitted_index: None, ..self }
    }

    /// Sets a function that builds the search structure, which may be one of
    /// [your own](knn_index::structure). Each fit calls it with the scaled rows and their metric, and
    /// the model searches no other index. Sparse rows and text are refused.
    ///
    /// ```
    /// # use knn_model::{Classifier, Points, index::VpTree};
    /// let params = Classifier::params().k(1).index_with(|points, metric| Ok(Box::new(VpTree::build(points, metric)?)));
    /// let classifier = params.fit(&Points::new(vec![1.0, 9.0], 1)?, &['a', 'b'])?;
    /// assert_eq!(classifier.model().params().index_name(), "vp-tree");
    /// # Ok::<(), knn_model::Error>(())
    /// ```
    pub fn index_with(
        self,
        build: impl Fn(&Points<T>, SharedMetric<T>) -> Result<Box<dyn Index<T>>, IndexError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { builder: Some(IndexBuilder(Arc::new(build))), ..self.index(IndexKind::Auto) }
    }

    /// The same values, to fit another type of model, as in `params.cast::<ForClassifier>()`.
    pub fn cast<Other>(self) -> Params<T, Other> {
        let Self { metric, scale, index, builder, fitted_index, rule, .. } = self;
        Params { metric, scale, index, builder, fitted_index, rule, marker: PhantomData }
    }

    /// The k or the radius.
    pub fn get_search(&self) -> Search<'static, T> {
        self.rule.extent.search()
    }

    /// The distance.
    pub fn get_metric(&self) -> &SharedMetric<T> {
        &self.metric
    }

    /// The name of the distance, or its `Debug` form if it is your own.
    pub fn metric_name(&self) -> String {
        self.metric.as_builtin().map_or_else(|| format!("{:?}", self.metric), ToString::to_string)
    }

    /// The scaling. Unless one was set, it is [`Scale::MinMax`] under the Minkowski metrics and
    /// squared Euclidean distance, and [`Scale::None`] under the others, which have their own view of
    /// units. Haversine and a periodic box never scale.
    pub fn get_scale(&self) -> Scale {
        use BuiltinMetric::*;
        match self.metric.as_builtin() {
            Some(Haversine(_) | Periodic(_)) => Scale::None,
            Some(
                Euclidean | SquaredEuclidean | Manhattan | Chebyshev | Minkowski(_)
                | WeightedMinkowski(_),
            ) => self.scale.unwrap_or(Scale::MinMax),
            _ => self.scale.unwrap_or(Scale::None),
        }
    }

    /// The built-in structure that was asked for. It plays no part if there is
    /// [a builder](Self::has_index_builder), and [`index_name`](Self::index_name) tells what runs.
    pub fn get_index(&self) -> IndexKind {
        self.index
    }

    /// Whether the structure comes from [`index_with`](Self::index_with).
    pub fn has_index_builder(&self) -> bool {
        self.builder.is_some()
    }

    /// In the parameters of a fitted model, the name of the index that its predictions search.
    /// Before a fit, it is the name of the kind, or `custom` if there is a builder.
    pub fn index_name(&self) -> &'static str {
        let asked = if self.has_index_builder() { "custom" } else { self.index.name() };
        self.fitted_index.unwrap_or(asked)
    }

    /// These parameters as they apply to `table`. Sparse rows and texts are not scaled by default.
    #[doc(hidden)]
    pub fn suited_to(&self, table: &Table<T>) -> Params<T> {
        let scale = self.scale.or(table.is_sparse().then_some(Scale::None));
        let (metric, builder, rule) =
            (self.metric.clone(), self.builder.clone(), self.rule.clone());
        Params { metric, scale, index: self.index, builder, rule, ..Params::new() }
    }

    /// The weights by distance.
    pub fn get_weights(&self) -> &Weights {
        &self.rule.weights
    }

    /// The tie rule.
    pub fn get_ties(&self) -> Ties {
        self.rule.ties
    }

    /// The rule for rows that are tied with the k-th.
    pub fn get_tied_rows(&self) -> TiedRows {
        self.rule.tied_rows
    }

    /// The weights by class.
    pub fn get_class_weights(&self) -> &ClassWeights {
        &self.rule.class_weights
    }

    /// The threshold, if the majority does not decide.
    pub fn get_threshold(&self) -> Option<&Threshold> {
        self.rule.threshold.as_ref()
    }

    /// A regressor's average.
    pub fn get_average(&self) -> Average {
        self.rule.average
    }

    /// Checks that a model can have the metric, and that the k or the radius suits this many
    /// training rows.
    pub fn check(&self, rows: usize) -> Result<(), Error> {
        self.check_metric()?;
        self.rule.check(rows)
    }

    /// Refuses the inner product. Weights and outlier scores need distances that start from zero.
    pub(crate) fn check_metric(&self) -> Result<(), Error> {
        match self.metric.as_builtin() {
            Some(BuiltinMetric::InnerProduct) => Err(Error::InnerProduct),
            _ => Ok(()),
        }
    }

    /// The half of a model that finds neighbours among `rows`. A finder of
    /// [`Points`](crate::Points) learns no medians, and so refuses a query with a missing value.
    pub fn finder(&self, rows: impl Into<Table<T>>) -> Result<Finder<T>, Error> {
        let table = rows.into();
        self.suited_to(&table).geometry().fit(&table, None)
    }

    /// The half that predicts from neighbours with these `targets`.
    pub fn predictor(&self, targets: &Targets) -> Result<Predictor, Error> {
        Predictor::new(self.rule.clone(), targets, None)
    }

    pub(crate) fn geometry(&self) -> Geometry<T> {
        Geometry {
            metric: self.metric.clone(),
            scale: self.get_scale(),
            index: self.index,
            builder: self.builder.clone(),
            learned: None,
        }
    }
}

/// The four main settings, and any other that is not at its default.
impl<T: Float, For> fmt::Display for Params<T, For> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rule { extent, weights, ties, class_weights, average, tied_rows, threshold } =
            &self.rule;
        let (metric, scale) = (self.metric_name(), self.get_scale());
        write!(out, "{extent}, metric {metric}, weights {weights}, scale {scale}")?;
        if self.has_index_builder() {
            write!(out, ", index {}", self.index_name())?;
        }
        if *ties != Ties::default() {
            write!(out, ", ties {ties}")?;
        }
        if *tied_rows != TiedRows::default() {
            write!(out, ", tied rows {tied_rows}")?;
        }
        if *class_weights != ClassWeights::default() {
            write!(out, ", class weights {class_weights}")?;
        }
        if *average != Average::default() {
            write!(out, ", average {average}")?;
        }
        threshold.iter().try_for_each(|threshold| write!(out, ", threshold {threshold}"))
    }
}
