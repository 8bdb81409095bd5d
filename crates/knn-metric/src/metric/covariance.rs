use super::norm::fold;
use super::scratch::with_zeros;
use crate::error::Error;
use crate::points::Points;
use crate::points::float::Float;

/// The covariance by which Mahalanobis distance whitens rows: given, or learned from the points
/// that an index is built on.
///
/// ```
/// # use knn_metric::{BuiltinMetric, Covariance, Metric};
/// let metric = BuiltinMetric::Mahalanobis(Covariance::new(&[4.0, 0.0, 0.0, 1.0])?);
/// assert_eq!(metric.distance(&[0.0, 0.0], &[6.0, 4.0]), 5.0);
/// # Ok::<(), knn_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Covariance {
    /// The lower triangle of the Cholesky factor, row after row. Empty until it is learned.
    factor: Vec<f64>,
    /// The points' mean, so that whitened rows spend no digits on it. Empty until it is learned.
    centre: Vec<f64>,
}

/// A column is redundant if those before it explain all but this share of its variance, since the
/// rest is then no more than rounding error.
const REDUNDANT: f64 = 1e-12;
/// How far the two correlations of a pair of columns may differ.
const ASYMMETRY: f64 = 1e-6;

impl Covariance {
    /// Stands for the sample covariance of whatever points an index is built on.
    pub const LEARNED: Self = Self { factor: Vec::new(), centre: Vec::new() };

    /// Takes a symmetric, positive definite matrix, row after row.
    pub fn new(matrix: &[f64]) -> Result<Self, Error> {
        let side = matrix.len().isqrt();
        if side == 0 || side * side != matrix.len() {
            return Err(Error::NotSquare { values: matrix.len() });
        }
        crate::points::check_range(matrix, side, f64::MAX)?;
        let at = |row: usize, column: usize| matrix[row * side + column];
        let mut triangle = Vec::new();
        for (row, column) in (0..side).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let scale = at(row, row).sqrt() * at(column, column).sqrt();
            if (at(row, column) - at(column, row)).abs() > ASYMMETRY * scale {
                return Err(Error::Asymmetric { row, column });
            }
            triangle.push(at(row, column));
        }
        Ok(Self { factor: cholesky(triangle, side)?, centre: Vec::new() })
    }

    /// The sample covariance of `points`, with n - 1 as its divisor.
    pub fn of<T: Float>(points: &Points<T>) -> Result<Self, Error> {
        let (rows, columns) = (points.len(), points.dimension());
        if rows <= columns {
            return Err(Error::TooFewForCovariance { rows, columns });
        }
        // In units of each column's largest deviation, no product overflows or vanishes.
        let (centre, mut units) = (mean(points), vec![f64::MIN_POSITIVE; columns]);
        for row in points.rows() {
            for ((unit, value), centre) in units.iter_mut().zip(row).zip(&centre) {
                *unit = unit.max((value.to_f64() - centre).abs());
            }
        }
        /// Rows whose products are added up in one pass over the matrix.
        const BLOCK: usize = 128;
        let mut triangle = vec![0.0; start(columns)];
        for block in points.as_slice().chunks(BLOCK * columns) {
            let deviations = |j: usize| {
                let (centre, unit) = (centre[j], units[j]);
                block[j..]
                    .iter()
                    .step_by(columns)
                    .map(move |value| (value.to_f64() - centre) / unit)
            };
            let block: Vec<Vec<f64>> = (0..columns).map(|j| deviations(j).collect()).collect();
            for (i, column) in block.iter().enumerate() {
                for (sum, other) in triangle[start(i)..start(i + 1)].iter_mut().zip(&block) {
                    *sum += dot(column, other) / (rows - 1) as f64;
                }
            }
        }
        let mut factor = cholesky(triangle, columns)?;
        for (i, unit) in units.iter().enumerate() {
            factor[start(i)..start(i + 1)].iter_mut().for_each(|entry| *entry *= unit);
        }
        Ok(Self { factor, centre })
    }

    /// This covariance, with whatever it lacks learned from `points`.
    pub(crate) fn fitted<T: Float>(&self, points: &Points<T>) -> Result<Self, Error> {
        if self.factor.is_empty() {
            return Self::of(points);
        }
        let centre = if self.centre.is_empty() { mean(points) } else { self.centre.clone() };
        Ok(Self { factor: self.factor.clone(), centre })
    }

    /// Whether fitting this covariance to some points could have given `fitted`.
    pub(crate) fn describes(&self, fitted: &Self) -> bool {
        self.factor.is_empty() || self.factor == fitted.factor
    }

    /// The number of columns, which is 0 until they are learned.
    pub(crate) fn dimension(&self) -> usize {
        (2 * self.factor.len()).isqrt()
    }

    /// Checks what deserializing cannot.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let columns = self.dimension();
        let sound = self.factor.len() == start(columns)
            && self.centre.len() == columns
            && self.factor.iter().chain(&self.centre).all(|value| value.is_finite())
            && (1..=columns).all(|i| self.factor[start(i) - 1] > 0.0);
        if sound { Ok(()) } else { Err(Error::UnsoundCovariance) }
    }

    /// Centres and whitens a row. Columns that the covariance does not cover become NaN.
    pub(crate) fn whiten<T: Float>(&self, row: &[T], out: &mut [T]) {
        with_zeros(row.len(), |white| {
            white.iter_mut().zip(row).for_each(|(white, value)| *white = value.to_f64());
            white.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
            substitute(&self.factor, white);
            out.iter_mut().zip(white).for_each(|(out, value)| *out = T::from_f64(*value));
        });
    }
}

/// Where a row starts in a packed lower triangle.
fn start(row: usize) -> usize {
    row * (row + 1) / 2
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    fold(a, b, |x, y| x * y, |x, y| x + y)
}

/// Sums deviations from the first row, so that the mean of a constant column is that constant.
fn mean<T: Float>(points: &Points<T>) -> Vec<f64> {
    let mut sums = vec![0.0; points.dimension()];
    let Some(first) = points.rows().next() else { return sums };
    for row in points.rows() {
        for ((sum, value), first) in sums.iter_mut().zip(row).zip(first) {
            *sum += (value.to_f64() - first.to_f64()) / points.len() as f64;
        }
    }
    sums.iter().zip(first).map(|(sum, first)| first.to_f64() + sum).collect()
}

/// Solves `factor` x = `values` in place.
fn substitute(factor: &[f64], values: &mut [f64]) {
    for i in 0..values.len() {
        values[i] = match factor.get(start(i)..start(i + 1)) {
            Some([row @ .., diagonal]) => (values[i] - dot(row, &values[..i])) / diagonal,
            _ => f64::NAN,
        };
    }
}

/// Its additions have a fixed order, so the factor has the same bits on every machine.
fn cholesky(mut triangle: Vec<f64>, side: usize) -> Result<Vec<f64>, Error> {
    for column in 0..side {
        let (done, rest) = triangle.split_at_mut(start(column));
        let (row, variance) = rest[..=column].split_at_mut(column);
        substitute(done, row);
        let unexplained = variance[0] - dot(row, row);
        if unexplained.is_nan() || unexplained <= REDUNDANT * variance[0].abs() {
            return Err(Error::Singular { column });
        }
        variance[0] = unexplained.sqrt();
    }
    Ok(triangle)
}
