//! NumPy's arrays as slices and points, and back.

use knn_index::sparse::AnyPoints;
use knn_model::{Float, MetricError, Points};
use numpy::ndarray::Dimension;
use numpy::{Element, PyArray1, PyReadonlyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use rayon::prelude::*;

use crate::error::{Failure, Result};
use crate::sparse::Csr;
use crate::threads::{Jobs, Threads};

/// A thread copies or converts this many values at a time.
pub const RUN: usize = 1 << 15;

pub trait Real: Float + Element {}

impl Real for f32 {}
impl Real for f64 {}

/// Rows in either precision.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

/// Rows in either form.
pub enum Form<'py, T: Real> {
    Dense(PyReadonlyArray2<'py, T>),
    Sparse(Csr<'py, T>),
}

impl<'py, T: Real> FromPyObject<'_, 'py> for Form<'py, T> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if rows.is_instance_of::<PyTuple>() {
            Csr::of(&rows).map(Self::Sparse)
        } else {
            Ok(Self::Dense(rows.extract()?))
        }
    }
}

impl<'py, T: Real> Form<'py, T> {
    pub fn py(&self) -> Python<'py> {
        match self {
            Self::Dense(rows) => rows.py(),
            Self::Sparse(rows) => rows.py(),
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.shape()[0],
            Self::Sparse(rows) => rows.shape.0,
        }
    }

    /// A copy of the rows, which later changes to them leave alone.
    pub fn points(&self, jobs: Jobs) -> Result<AnyPoints<T>> {
        Ok(match self {
            Self::Dense(rows) => points(rows, jobs)?.into(),
            Self::Sparse(rows) => rows.points()?.into(),
        })
    }
}

/// Rows in either form and either precision.
#[derive(FromPyObject)]
pub enum AnyMatrix<'py> {
    Single(Form<'py, f32>),
    Double(Form<'py, f64>),
}

/// The values row after row. `as_slice` alone would also accept an array in column order.
pub fn slice<'a, E: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, E, D>,
) -> Result<&'a [E]> {
    let values = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    values.ok_or_else(|| Failure::invalid("the array must be aligned and in C order"))
}

/// A copy of the rows, which later changes to the array leave alone.
pub fn points<T: Real>(array: &PyReadonlyArray2<'_, T>, jobs: Jobs) -> Result<Points<T>> {
    let (py, values, dimension) = (array.py(), slice(array)?, array.shape()[1]);
    let threads = Threads::shared_if(values.len() > 8 * RUN, py, jobs)?;
    threads.run(py, || Ok(Points::from_slice(values, dimension)?))
}

pub fn reserve<E>(values: &mut Vec<E>, more: usize) -> Result<()> {
    let bytes = more.saturating_mul(size_of::<E>());
    Ok(values.try_reserve(more).map_err(|_| MetricError::OutOfMemory { bytes })?)
}

/// As `collect`, which would abort the process where this raises `MemoryError`.
pub fn collect<E>(values: impl ExactSizeIterator<Item = E>) -> Result<Vec<E>> {
    let mut all = Vec::new();
    reserve(&mut all, values.len())?;
    all.extend(values);
    Ok(all)
}

/// A new array, or `MemoryError` where the constructors of the `numpy` crate would panic.
pub fn empty<E: Element>(py: Python<'_>, len: usize) -> PyResult<Bound<'_, PyArray1<E>>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(EMPTY.import(py, "numpy", "empty")?.call1((len, E::get_dtype(py)))?.cast_into()?)
}

/// Converts `from` into `to`, in parallel if it is called from a thread of a pool.
pub fn convert<A: Copy + Sync, B: Send>(from: &[A], to: &mut [B], cast: impl Fn(A) -> B + Sync) {
    let run = |(from, to): (&[A], &mut [B])| {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = cast(from));
    };
    if from.len() <= RUN {
        return run((from, to));
    }
    each_job(from.chunks(RUN).zip(to.chunks_mut(RUN)).collect(), run);
}

/// Runs `work` on each job, in parallel if it is called from a thread of a pool.
pub fn each_job<J: Send>(jobs: Vec<J>, work: impl Fn(J) + Send + Sync) {
    if rayon::current_thread_index().is_some() {
        jobs.into_par_iter().for_each(work);
    } else {
        jobs.into_iter().for_each(work);
    }
}

/// Takes up to `len` values off the front.
pub fn front<'a, E>(values: &mut &'a mut [E], len: usize) -> &'a mut [E] {
    values.split_off_mut(..len.min(values.len())).unwrap_or_default()
}

/// Row numbers, codes or offsets, none of which may be negative.
pub fn unsigned<N: TryFrom<isize>>(values: &[isize]) -> Result<Vec<N>> {
    let mut all = Vec::new();
    reserve(&mut all, values.len())?;
    for &value in values {
        all.push(N::try_from(value).map_err(|_| Failure::invalid(format!("no row {value}")))?);
    }
    Ok(all)
}
