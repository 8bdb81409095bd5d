//! Python's forms of the libraries' settings.

use knn_model::{BuiltinMetric, Covariance, IndexKind, Neighborhood, Weights};
use pyo3::prelude::*;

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
pub fn neighborhood(reach: &Bound<'_, PyAny>) -> PyResult<Neighborhood> {
    if reach.is_instance_of::<pyo3::types::PyFloat>() {
        reach.extract().map(Neighborhood::Within)
    } else {
        reach.extract().map(Neighborhood::Nearest)
    }
}

#[pyfunction]
pub fn index_names() -> Vec<&'static str> {
    IndexKind::ALL.iter().map(|kind| kind.name()).collect()
}

#[pyfunction]
pub fn weight_names() -> Vec<&'static str> {
    Weights::NAMES.to_vec()
}
