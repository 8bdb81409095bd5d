//! Votes and averages.

use knn_model::predict::Detail;
use knn_model::{
    Average, Class, ClassWeights, Float, Params, Predictions, Scale, Search, Targets, Task, Weights,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{collect, slice, unsigned};
use crate::error::Result;
use crate::lists::{Sparse, neighbors};
use crate::settings::Reach;
use crate::threads::{Jobs, Threads};

/// One column of targets.
#[derive(FromPyObject)]
pub enum Column<'py> {
    /// Each row's code, and for each code the number by which class weights know its class.
    Classes(PyReadonlyArray1<'py, isize>, Vec<u32>),
    Numbers(PyReadonlyArray1<'py, f64>),
}

/// The name of the class weights, or pairs of a class's number and its weight.
#[derive(FromPyObject)]
pub enum ByClass {
    Named(String),
    Given(Vec<(u32, f64)>),
}

/// What a user's function returned: all queries' weights, and where each query's start.
#[derive(FromPyObject)]
pub struct UserWeights<'py>(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, isize>);

impl UserWeights<'_> {
    /// A function from a query's number to its weights.
    pub fn by_query<'a>(&'a self) -> Result<impl Fn(usize) -> &'a [f64] + Send + Sync + 'a> {
        let (weights, starts) = (slice(&self.0)?, slice(&self.1)?);
        Ok(move |query: usize| &weights[starts[query] as usize..starts[query + 1] as usize])
    }
}

/// The targets and the rules of their vote. `with_search` adds the k or the radius and the weights,
/// which scikit-learn lets a user change after fitting.
#[pyclass(frozen, module = "knn_rs._native")]
pub struct Predictor {
    pub inner: knn_model::predict::Predictor,
    params: Params<f64>,
    /// How many neighbours a query must have at least.
    #[pyo3(get)]
    fewest: usize,
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(
        columns: Vec<Column<'_>>,
        ties: &str,
        class_weights: ByClass,
        quantile: Option<f64>,
        tied_rows: &str,
    ) -> Result<Self> {
        let class_weights = match class_weights {
            ByClass::Named(name) => name.parse()?,
            ByClass::Given(pairs) => ClassWeights::Given(
                pairs.into_iter().map(|(number, weight)| (class(number), weight)).collect(),
            ),
        };
        let params = Params::new().ties(ties.parse()?).tied_rows(tied_rows.parse()?);
        let average = quantile.map_or(Average::Mean, Average::Quantile);
        let params = params.class_weights(class_weights).average(average);
        let columns = columns.iter().map(targets).collect::<Result<Vec<_>>>()?;
        Ok(Self { inner: params.predictor(&Targets::stack(&columns)?)?, params, fewest: 0 })
    }

    fn with_search(&self, reach: Reach, weights: &str) -> Result<Self> {
        let (search, weights) = (reach.search::<f64>(), weights.parse::<Weights>()?);
        let fewest = search.k().map_or(0, |k| k + usize::from(weights.is_kernel()));
        Ok(Self { inner: self.inner.with(search, &weights)?, params: self.params.clone(), fewest })
    }

    /// The k or the radius to search with. It is k + 1 where a tie or a kernel needs that.
    #[getter]
    fn reach(&self) -> Reach {
        let search: Search<f64> = self.inner.search();
        search.k().map_or(Reach::Within(search.radius().unwrap_or(0.0)), Reach::Nearest)
    }

    #[getter]
    fn tied_rows(&self) -> String {
        self.params.get_tied_rows().to_string()
    }

    /// Predicts from the `lists` of the queries from number `first` on, which are nearest first.
    fn predict<'py>(
        &self,
        lists: Sparse<'py>,
        first: usize,
        weights: Option<UserWeights<'py>>,
        shares: bool,
        jobs: Jobs,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let (py, lists, detail) = (lists.0.py(), neighbors(&lists)?, detail(shares));
        let weights = weights.as_ref().map(UserWeights::by_query).transpose()?;
        let predictions = Threads::pool(py, jobs)?.run(py, || {
            let predictions = match &weights {
                Some(of) => self.inner.predict_weighted(&lists, |at| of(first + at), detail),
                None => self.inner.predict(&lists, detail),
            };
            Ok(predictions.map_err(|error| error.renumber(|row| first + row))?)
        })?;
        arrays(py, self.inner.targets().task(), predictions, shares)
    }
}

impl Predictor {
    /// The rules of the vote, for unscaled rows of any precision.
    pub fn params<T: Float>(&self) -> Params<T> {
        Params::new()
            .scale(Scale::None)
            .ties(self.params.get_ties())
            .tied_rows(self.params.get_tied_rows())
            .class_weights(self.params.get_class_weights().clone())
            .average(self.params.get_average())
    }
}

/// The codes or the numbers, and then, with `shares`, each column's class probabilities.
pub fn arrays<'py>(
    py: Python<'py>,
    task: Task,
    predictions: Predictions,
    shares: bool,
) -> Result<Vec<Bound<'py, PyAny>>> {
    let mut arrays = Vec::new();
    for column in (0..predictions.width()).filter(|_| shares) {
        arrays.push(PyArray1::from_vec(py, predictions.probabilities(column)?).into_any());
    }
    let answers = match task {
        Task::Classify => PyArray1::from_vec(py, predictions.into_codes()).into_any(),
        Task::Regress => PyArray1::from_vec(py, predictions.into_numbers()).into_any(),
    };
    arrays.insert(0, answers);
    Ok(arrays)
}

fn class(number: u32) -> Class {
    Class::Number(number.into())
}

fn targets(column: &Column<'_>) -> Result<Targets> {
    Ok(match column {
        Column::Classes(codes, numbers) => {
            Targets::codes(&unsigned(slice(codes)?)?, numbers.iter().copied().map(class).collect())?
        }
        Column::Numbers(values) => Targets::numbers(collect(slice(values)?.iter().copied())?)?,
    })
}

pub fn detail(shares: bool) -> Detail {
    if shares { Detail::Shares } else { Detail::Answers }
}
