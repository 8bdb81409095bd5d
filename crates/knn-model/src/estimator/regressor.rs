use knn_index::{Float, Row};

use super::{Model, Params};
use crate::error::Error;
use crate::table::{Table, Targets, Task};

/// A [`Model`] that predicts one number: the average of the nearest rows' targets. A query that has
/// no answer is [`Error::NoAnswer`] here.
///
/// ```
/// # use knn_model::{Points, Regressor};
/// let points = Points::new(vec![0.0, 1.0, 9.0], 1)?;
/// let model = Regressor::params().k(2).fit(&points, &[10.0, 20.0, 90.0])?;
/// assert_eq!(model.predict_one(&[0.25])?, 15.0);
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regressor<T: Float> {
    model: Model<T>,
}

/// Marks the [`Params`] that fit a [`Regressor`].
#[derive(Clone, Copy, Debug)]
pub struct ForRegressor;

impl<T: Float> Params<T, ForRegressor> {
    /// Fits a regressor on one target for each row.
    pub fn fit(&self, rows: impl Into<Table<T>>, targets: &[f64]) -> Result<Regressor<T>, Error> {
        self.clone().cast::<()>().fit(rows, &Targets::numbers(targets)?)?.try_into()
    }
}

impl<T: Float> TryFrom<Model<T>> for Regressor<T> {
    type Error = Error;

    /// Takes a model of one column of numbers.
    fn try_from(model: Model<T>) -> Result<Self, Error> {
        model.targets().require_single(Task::Regress).map(|()| Self { model })
    }
}

impl<T: Float> Regressor<T> {
    /// The default parameters, to adjust and then fit.
    pub fn params() -> Params<T, ForRegressor> {
        Params::new().cast()
    }

    /// The number for each query.
    pub fn predict(&self, queries: impl Into<Table<T>>) -> Result<Vec<f64>, Error> {
        Ok(self.model.predict(queries)?.answered()?.into_numbers())
    }

    /// The number for one query, which is written as for [`Model::predict_one`].
    pub fn predict_one(&self, query: &(impl Row<T> + ?Sized)) -> Result<f64, Error> {
        self.model.predict_one(query)?.number(0, 0).ok_or(Error::NoAnswer { row: 0 })
    }

    /// The lower and the upper end of each query's interval, as in [`Model::predict_interval`].
    pub fn predict_interval(
        &self,
        queries: impl Into<Table<T>>,
        level: f64,
    ) -> Result<Vec<[f64; 2]>, Error> {
        let all = self.model.predict_interval(queries, level)?;
        (0..all.len()).map(|row| all.interval(row, 0).ok_or(Error::NoAnswer { row })).collect()
    }

    /// The model beneath.
    pub fn model(&self) -> &Model<T> {
        &self.model
    }
}
