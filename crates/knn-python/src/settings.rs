//! Python's forms of the libraries' settings.

use knn_model::{BuiltinMetric, Covariance, Float, IndexKind, Search, Weights};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::error::Result;

/// A metric's name, or the covariance of a Mahalanobis distance, row after row.
#[derive(FromPyObject)]
pub enum Metric {
    Named(String),
    Covariance(Vec<f64>),
}

impl Metric {
    pub fn builtin(&self) -> Result<BuiltinMetric> {
        Ok(match self {
            Self::Named(name) => name.parse()?,
            Self::Covariance(matrix) => BuiltinMetric::Mahalanobis(Covariance::new(matrix)?),
        })
    }
}

/// An `int` is a k, and a `float` a radius.
#[derive(Clone, Copy, IntoPyObject)]
pub enum Reach {
    Nearest(usize),
    Within(f64),
}

impl FromPyObject<'_, '_> for Reach {
    type Error = PyErr;

    fn extract(reach: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if reach.is_instance_of::<pyo3::types::PyFloat>() {
            reach.extract().map(Self::Within)
        } else {
            reach.extract().map(Self::Nearest)
        }
    }
}

impl Reach {
    pub fn search<T: Float>(self) -> Search<'static, T> {
        match self {
            Self::Nearest(k) => Search::nearest(k),
            Self::Within(radius) => Search::within(T::from_f64(radius)),
        }
    }
}

/// A k, a radius, or both.
#[derive(Clone, Copy, FromPyObject)]
pub struct Wanted(Option<usize>, Option<f64>);

impl Wanted {
    pub fn search<T: Float>(self) -> Search<'static, T> {
        let (Self(k, radius), all) = (self, Search::nearest(usize::MAX));
        let search = radius.map_or(all, |radius| Search::within(T::from_f64(radius)));
        k.map_or(search, |k| search.at_most(k))
    }
}

/// One k or radius for all queries, or a radius for each.
#[derive(FromPyObject)]
pub enum Reaches {
    One(Reach),
    Each(Vec<f64>),
}

/// Whether some of these rows are too close to each other, or to one of the queries, for their distance to
/// be taken in `f32`.
#[pyfunction]
#[pyo3(signature = (rows, metric, queries = None))]
pub fn needs_f64(
    rows: PyReadonlyArray2<'_, f32>,
    metric: Metric,
    queries: Option<PyReadonlyArray2<'_, f32>>,
) -> Result<bool> {
    let (metric, values, dimension) = (metric.builtin()?, slice(&rows)?, rows.shape()[1]);
    let queries = queries.as_ref().map(slice).transpose()?.unwrap_or_default();
    Ok(rows.py().detach(|| metric.needs_f64(values, queries, dimension)))
}

#[pyfunction]
pub fn index_names() -> Vec<&'static str> {
    IndexKind::ALL.iter().map(|kind| kind.name()).collect()
}

#[pyfunction]
pub fn weight_names() -> Vec<&'static str> {
    Weights::NAMES.to_vec()
}
