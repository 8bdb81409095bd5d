//! How sparse rows enter a space.

use super::Space;
use crate::error::Error;
use crate::metric::SparseMetric;
use crate::metric::norm::ACCUMULATORS;
use crate::points::float::Float;
use crate::points::sparse::{SparsePoints, SparseRow};

impl<T: Float> Space<T> {
    /// The metric between entered sparse rows. It is an error if this space has none.
    pub fn sparse_metric(&self) -> Result<SparseMetric, Error> {
        let builtin = self.metric.as_builtin();
        builtin.and_then(SparseMetric::of).ok_or_else(|| {
            let name = builtin.map_or_else(|| "one of your own".into(), ToString::to_string);
            Error::DenseMetric { metric: name.split(':').next().unwrap_or_default().into() }
        })
    }

    /// As [`enter`](Self::enter), for sparse rows. Under cosine distance an empty row stays empty.
    pub fn enter_sparse(&self, rows: &SparsePoints<T>) -> Result<SparsePoints<T>, Error> {
        self.check_dimension(rows.dimension())?;
        if self.sparse_metric()? != SparseMetric::Cosine {
            return rows.check_range(self.limit).map(|()| rows.clone());
        }
        let mut values = Vec::with_capacity(rows.values().len());
        rows.rows().for_each(|row| push_direction(row, &mut values));
        rows.with_values(values)
    }

    /// As [`check_entered`](Self::check_entered), for sparse rows.
    pub fn check_entered_sparse(&self, rows: &SparsePoints<T>) -> Result<(), Error> {
        self.check_dimension(rows.dimension())?;
        rows.check_range(self.limit)?;
        let metric @ SparseMetric::Cosine = self.sparse_metric()? else { return Ok(()) };
        let is_unit = |row| (metric.mass(row) - 1.0).abs() <= 4.0 * f64::from(f32::EPSILON);
        let row = rows.rows().position(|row| !(row.columns.is_empty() || is_unit(row)));
        row.map_or(Ok(()), |row| Err(Error::NotUnit { row }))
    }

    /// Refuses entered sparse rows whose values are all so small that their squares underflow.
    pub fn check_extent_sparse(&self, rows: &SparsePoints<T>) -> Result<(), Error> {
        let (extent, limit) = (rows.largest().to_f64(), T::MIN_POSITIVE.sqrt().to_f64());
        let is_lost = self.squared && extent > 0.0 && extent < limit;
        if is_lost { Err(Error::TooClose { extent, limit }) } else { Ok(()) }
    }
}

/// Appends the values of a row's unit vector. They have the bits that a dense row's would have, so a
/// query gets the same answer in either form.
fn push_direction<T: Float>(row: SparseRow<T>, out: &mut Vec<T>) {
    let start = out.len();
    if size_of::<T>() < size_of::<f64>() {
        out.extend(row.values);
    } else {
        let largest =
            row.values.iter().fold(T::ZERO, |largest, value| largest.greater(value.abs()));
        out.extend(row.values.iter().map(|&value| value / largest));
    }
    let mut squares = [0.0; ACCUMULATORS];
    for (&column, value) in row.columns.iter().zip(&out[start..]) {
        squares[column as usize % ACCUMULATORS] += value.to_f64() * value.to_f64();
    }
    let inverse = 1.0 / squares.iter().sum::<f64>().sqrt();
    out[start..].iter_mut().for_each(|value| *value = T::from_f64(value.to_f64() * inverse));
}
