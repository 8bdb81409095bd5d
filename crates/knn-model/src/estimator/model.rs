use std::fmt;
use std::sync::Arc;

use knn_index::{Float, Index, Neighbors, Row};

use super::calibrated::Calibrated;
use super::trend::Trend;
use super::{Params, Records};
use crate::error::Error;
use crate::predict::{Average, Detail, Predictions, Predictor, Reason, TiedRows};
use crate::prepare::{LearnedScale, Scale};
use crate::search::{Finder, Geometry};
use crate::table::{Schema, Table, Targets};

/// A classifier or a regressor, as its [`Targets`] decide, of points or of a mixed [`Table`].
/// A clone shares the rows.
///
/// Fitting costs a pass over the rows and the index's build. A prediction costs one search, and
/// batches run on the caller's rayon pool. The columns of queries are matched by name where both
/// tables have names, and otherwise by [position](Schema::positions).
///
/// ```
/// # use knn_model::{Params, Points, Scale, Targets};
/// let (points, targets) = (Points::new(vec![0.0, 1.0], 1)?, Targets::numbers([10.0, 20.0])?);
/// let model = Params::new().radius(1.0).scale(Scale::None).fit(&points, &targets)?;
/// let predictions = model.predict(&Points::new(vec![0.5, 50.0], 1)?)?;
/// assert_eq!((predictions.number(0, 0), predictions.number(1, 0)), (Some(15.0), None));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone)]
pub struct Model<T: Float> {
    pub(super) params: Params<T>,
    pub(super) finder: Finder<T>,
    pub(super) predictor: Predictor,
    pub(super) trend: Option<Arc<Trend>>,
    pub(super) records: Option<Records<T>>,
    pub(super) calibrated: Option<Arc<Calibrated>>,
}

impl<T: Float> Params<T> {
    /// Fits a model on points or a table, with `targets` for each row.
    pub fn fit(&self, rows: impl Into<Table<T>>, targets: &Targets) -> Result<Model<T>, Error> {
        let table = rows.into();
        let params = self.suited_to(&table);
        params.assemble(table.len(), targets, || params.geometry().fit(&table, Some(targets)))
    }

    /// The same, for a model that will predict just these `queries`. It may skip an index or a
    /// median whose cost they would not amortize, and gives them the same answers.
    pub fn fit_for(
        &self,
        rows: &Table<T>,
        targets: &Targets,
        queries: &Table<T>,
    ) -> Result<Model<T>, Error> {
        self.refit_for(rows, targets, queries, None)
    }

    /// The same, without learning the scale again if it is given. It must have been `learned` from
    /// these very rows and targets.
    #[doc(hidden)]
    pub fn refit_for(
        &self,
        rows: &Table<T>,
        targets: &Targets,
        queries: &Table<T>,
        learned: Option<LearnedScale>,
    ) -> Result<Model<T>, Error> {
        let shares_ties = self.rule.tied_rows == TiedRows::Share;
        let params = self.suited_to(rows);
        params.assemble(rows.len(), targets, || {
            Geometry { learned, ..params.geometry() }.fit_for(rows, targets, queries, shares_ties)
        })
    }

    /// Checks the cheap things before it makes the `finder` of this many `rows`.
    pub(super) fn assemble(
        &self,
        rows: usize,
        targets: &Targets,
        finder: impl FnOnce() -> Result<Finder<T>, Error>,
    ) -> Result<Model<T>, Error> {
        targets.check_rows(rows)?;
        self.check(rows)?;
        let (predictor, finder, trend) = if self.rule.average == Average::Linear {
            let finder = finder()?;
            let (trend, residuals) = Trend::new(&finder, targets)?;
            (
                Predictor::new(self.rule.clone(), targets, Some(residuals))?,
                finder,
                Some(trend.into()),
            )
        } else {
            (self.predictor(targets)?, finder()?, None)
        };
        Model::joined(self.clone(), finder, predictor, trend)
    }
}

impl<T: Float> Model<T> {
    /// Joins two halves of the same training rows. That costs nothing if the finder has its
    /// [duplicates grouped](Finder::with_duplicates_grouped), or if the predictor shares no ties.
    pub fn from_parts(finder: Finder<T>, predictor: Predictor) -> Result<Self, Error> {
        predictor.targets().check_rows(finder.index().len())?;
        let mut params = Params::new();
        params.metric = Arc::clone(finder.index().space().metric());
        let learned = finder.importances().map(|_| Scale::Learned);
        let unscaled = finder.preparation.sparse.as_ref().map(|_| Scale::None);
        params.scale = learned.or(finder.scaler().map(|scaler| scaler.scale())).or(unscaled);
        params.builder = finder.builder.clone();
        params.rule = predictor.rule.clone();
        params.check(finder.index().len())?;
        if params.rule.average == Average::Linear {
            return params.assemble(finder.index().len(), predictor.targets(), || Ok(finder));
        }
        Self::joined(params, finder, predictor, None)
    }

    /// Groups and sums up any duplicate rows now, so that no prediction has to.
    fn joined(
        mut params: Params<T>,
        mut finder: Finder<T>,
        predictor: Predictor,
        trend: Option<Arc<Trend>>,
    ) -> Result<Self, Error> {
        if params.rule.tied_rows == TiedRows::Share {
            finder = finder.with_duplicates_grouped()?;
            if let Some(duplicates) = finder.duplicates() {
                predictor.summaries(duplicates);
            }
        }
        let (index, _) = finder.searched(params.rule.tied_rows);
        params.fitted_index = Some(index.name());
        Ok(Self { params, finder, predictor, trend, records: None, calibrated: None })
    }

    /// The same regressor with another average. It shares the index, and learns no scale again.
    /// It has no calibration, because its errors are different.
    pub fn with_average(&self, average: Average) -> Result<Self, Error> {
        let params = self.params.clone().average(average);
        let model =
            params.assemble(self.index().len(), self.targets(), || Ok(self.finder.clone()))?;
        Ok(Self { records: self.records.clone(), ..model })
    }

    /// The prediction for each query.
    pub fn predict(&self, queries: impl Into<Table<T>>) -> Result<Predictions, Error> {
        self.batch(queries)?.predict(Detail::Answers)
    }

    /// The same, with each class's share of the vote, or its probability if the model is
    /// [calibrated](Self::with_calibration).
    pub fn predict_shares(&self, queries: impl Into<Table<T>>) -> Result<Predictions, Error> {
        self.batch(queries)?.predict(Detail::Shares)
    }

    /// The prediction for one row, with any shares. The row is written as those of the training
    /// table were: NaN is a missing cell, and a category is its position in its column's list.
    /// A model that was fitted on [`Points`](crate::Points) has learned no medians, and refuses NaN.
    ///
    /// A row of numbers with none missing allocates little more than its answer.
    pub fn predict_one(&self, query: &(impl Row<T> + ?Sized)) -> Result<Predictions, Error> {
        self.predict_row(query.coordinates(), Detail::Shares)
    }

    /// The predictions in order, in blocks that take bounded memory each.
    pub fn predict_blocks(
        &self,
        queries: impl Into<Table<T>>,
        detail: Detail,
    ) -> Result<impl Iterator<Item = Result<Predictions, Error>> + Send, Error> {
        Ok(self.batch(queries)?.into_blocks(detail))
    }

    /// For each query, the neighbours behind its prediction, nearest first. There are more than k
    /// if rows share the last places.
    pub fn explain(&self, queries: impl Into<Table<T>>) -> Result<Vec<Vec<Reason>>, Error> {
        let mut all = Vec::new();
        self.batch(queries)?.explain(Detail::Answers, |_, _, reasons| {
            all.push(reasons);
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }

    /// Each query's k nearest rows, or those within the radius, with their distances after scaling.
    pub fn neighbors(&self, queries: impl Into<Table<T>>) -> Result<Neighbors<T>, Error> {
        let Self { finder, params, .. } = self;
        finder.among_candidates(self.index(), params.get_search(), |search| {
            finder.search(queries, search)
        })
    }

    /// What was fitted.
    pub fn params(&self) -> &Params<T> {
        &self.params
    }

    /// The columns of the training table.
    pub fn schema(&self) -> &Schema {
        self.finder.schema()
    }

    /// The training rows' classes or numbers.
    pub fn targets(&self) -> &Targets {
        self.predictor.targets()
    }

    /// The index of the prepared training rows.
    pub fn index(&self) -> &dyn Index<T> {
        self.finder.index()
    }

    /// The half that finds neighbours.
    pub fn finder(&self) -> &Finder<T> {
        &self.finder
    }

    /// The half that turns them into predictions.
    pub fn predictor(&self) -> &Predictor {
        &self.predictor
    }
}

impl<T: Float> fmt::Debug for Model<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Model")
            .field("params", &format_args!("{}", self.params))
            .field("finder", &self.finder)
            .finish_non_exhaustive()
    }
}
