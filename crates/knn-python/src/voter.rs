//! Votes and averages.

use knn_model::{
    Average, Class, ClassWeights, Detail, Float, Neighborhood, Params, Predictions, Scale, Targets,
    Weights,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{collect, numbers, reserve, slice};
use crate::error::Result;
use crate::given::{Sparse, neighborhoods};
use crate::lists::Array;
use crate::settings::neighborhood;
use crate::threads::{Jobs, Threads};

/// One column of targets: codes with the number that stands for each one's class, or numbers.
#[derive(FromPyObject)]
pub enum Column<'py> {
    Classes(PyReadonlyArray1<'py, isize>, Vec<f64>),
    Numbers(PyReadonlyArray1<'py, f64>),
}

/// The name of the class weights, or pairs of a class's number and its weight.
#[derive(FromPyObject)]
pub enum ByClass {
    Named(String),
    Given(Vec<(f64, f64)>),
}

/// A voter has no neighbourhood and no weights of its own until it is given them by `reaching`.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct Voter {
    pub inner: knn_model::Voter,
    params: Params<f64>,
}

#[pymethods]
impl Voter {
    #[new]
    fn new(
        columns: Vec<Column<'_>>,
        ties: &str,
        class_weights: ByClass,
        quantile: Option<f64>,
    ) -> Result<Self> {
        let class_weights = match class_weights {
            ByClass::Named(name) => name.parse()?,
            ByClass::Given(pairs) => {
                let pairs = pairs.into_iter().map(|(class, weight)| (Class::Number(class), weight));
                ClassWeights::Given(pairs.collect())
            }
        };
        let average = quantile.map_or(Average::Mean, Average::Quantile);
        let params =
            Params::new().ties(ties.parse()?).class_weights(class_weights).average(average);
        let columns = columns.iter().map(targets).collect::<Result<Vec<_>>>()?;
        Ok(Self { inner: knn_model::Voter::new(&params, &Targets::stack(&columns)?)?, params })
    }

    fn reaching(
        &self,
        #[pyo3(from_py_with = neighborhood)] reach: Neighborhood,
        weights: &str,
    ) -> Result<Self> {
        let weights: Weights = weights.parse()?;
        let inner = self.inner.with(reach, &weights);
        let params = match reach {
            Neighborhood::Nearest(k) => self.params.clone().k(k),
            Neighborhood::Within(radius) => self.params.clone().radius(radius),
        };
        Ok(Self { inner, params: params.weights(weights) })
    }

    /// The k or the radius that lists must be searched to.
    fn needs<'py>(&self, py: Python<'py>, own: bool) -> Result<Bound<'py, PyAny>> {
        Ok(match self.reach(own)? {
            Neighborhood::Nearest(k) => pyo3::types::PyInt::new(py, k).into_any(),
            Neighborhood::Within(radius) => pyo3::types::PyFloat::new(py, radius).into_any(),
        })
    }

    /// The values of `lists` are distances, nearest first, or with `weighted` the weights.
    fn predict<'py>(
        &self,
        lists: Sparse<'py>,
        weighted: bool,
        shares: bool,
        jobs: Jobs,
    ) -> Result<Vec<Array<'py, f64>>> {
        let (py, lists) = (lists.0.py(), neighborhoods(&lists)?);
        let predict =
            if weighted { knn_model::Voter::predict_weighted } else { knn_model::Voter::predict };
        let all = Threads::pool(py, jobs)?
            .run(py, || Ok(predict(&self.inner, &lists, detail(shares))?))?;
        answers(py, &all, shares)
    }
}

impl Voter {
    /// What a prediction searches for. With `own`, a training row is missing from each search.
    pub fn reach(&self, own: bool) -> Result<Neighborhood> {
        Ok(self.params.reach(self.inner.targets().len().saturating_sub(own.into()))?)
    }

    /// The rules of the vote, for unscaled rows of any precision.
    pub fn params<T: Float>(&self) -> Params<T> {
        let class_weights = self.params.get_class_weights().clone();
        let params = Params::new().scale(Scale::None).ties(self.params.get_ties());
        params.class_weights(class_weights).average(self.params.get_average())
    }
}

fn targets(column: &Column<'_>) -> Result<Targets> {
    Ok(match column {
        Column::Classes(codes, classes) => {
            let classes = classes.iter().copied().map(Class::Number).collect();
            Targets::codes(&numbers(slice(codes)?)?, classes)?
        }
        Column::Numbers(values) => Targets::numbers(collect(slice(values)?.iter().copied())?)?,
    })
}

pub fn detail(shares: bool) -> Detail {
    if shares { Detail::Shares } else { Detail::Answers }
}

/// The numbers or codes, NaN where there is no answer; then with `shares`, each column's.
pub fn answers<'py>(
    py: Python<'py>,
    all: &Predictions,
    shares: bool,
) -> Result<Vec<Array<'py, f64>>> {
    let mut cells = Vec::new();
    reserve(&mut cells, all.len() * all.width())?;
    for row in 0..all.len() {
        cells.extend((0..all.width()).map(|column| all.number(row, column).unwrap_or(f64::NAN)));
    }
    let mut arrays = vec![PyArray1::from_vec(py, cells)];
    for column in (0..all.width()).filter(|_| shares) {
        arrays.push(PyArray1::from_vec(py, all.probabilities(column)?));
    }
    Ok(arrays)
}
