//! The local outlier factor of Breunig, Kriegel, Ng and Sander (2000).

use knn_index::{Error as IndexError, MetricError};

use crate::error::Error;
use knn_engine::parallel::try_map_chunks;

/// scikit-learn adds this to each spread, so that equal rows do not divide by zero.
const FLOOR: f64 = 1e-10;

/// How crowded it is around each training row. It takes neighbours from any source, as lists of k
/// rows and k distances for each query, one list after another and each with the nearest first.
///
/// A row's *radius* is the distance to its k-th neighbour. The *reachability distance* from a query
/// to a row is their distance, or the row's radius if that is larger. A query's *spread* is the mean
/// of that over its neighbours, and so the inverse of its local reachability density. Its *factor* is
/// the mean ratio of its own spread to those of its neighbours: about 1 inside a cluster, and larger
/// for an outlier.
///
/// ```
/// # use knn_model::outliers::Densities;
/// // The nearest other row to each of 0, 1 and 5.
/// let (rows, distances) = ([1, 0, 1], [1.0, 1.0, 4.0]);
/// let factors = Densities::new(&rows, &distances, 1)?.factors(&rows, &distances)?;
/// assert_eq!(Vec::from_iter(factors.into_iter().map(f64::round)), [1.0, 1.0, 4.0]);
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Densities {
    k: usize,
    /// Each row's radius and spread. They are read together, from anywhere in the list.
    rows: Vec<[f64; 2]>,
    floor: f64,
}

impl Densities {
    /// Learns from each training row's `k` nearest other rows. The factors are then scikit-learn's.
    pub fn new(rows: &[usize], distances: &[f64], k: usize) -> Result<Self, Error> {
        let radii = distances.chunks(k.max(1)).filter_map(|list| list.last().copied());
        Self::with_radii(rows, distances, k, radii, FLOOR)
    }

    /// The same with other radii, and with this `floor` added to each spread.
    pub(super) fn with_radii(
        rows: &[usize],
        distances: &[f64],
        k: usize,
        radii: impl Iterator<Item = f64>,
        floor: f64,
    ) -> Result<Self, Error> {
        let mut this = Self { k, rows: radii.map(|radius| [radius, 0.0]).collect(), floor };
        let spreads = this.each_list(rows, distances, |spread, _| spread)?;
        this.rows.iter_mut().zip(spreads).for_each(|([_, ours], spread)| *ours = spread);
        Ok(this)
    }

    /// Takes a k and what [`values`](Self::values) gave.
    #[doc(hidden)]
    pub fn from_values(k: usize, values: &[f64]) -> Self {
        Self { k, rows: values.as_chunks().0.to_vec(), floor: FLOOR }
    }

    /// Each training row's radius and then its spread, row after row.
    #[doc(hidden)]
    pub fn values(&self) -> &[f64] {
        self.rows.as_flattened()
    }

    /// The length of each list.
    pub fn k(&self) -> usize {
        self.k
    }

    /// The factor of each query that has these neighbours among the training rows.
    pub fn factors(&self, rows: &[usize], distances: &[f64]) -> Result<Vec<f64>, Error> {
        self.each_list(rows, distances, |spread, rows| {
            rows.iter().map(|&row| spread / self.rows[row][1]).sum::<f64>() / self.k as f64
        })
    }

    /// What `finish` makes of each query's spread and neighbours.
    fn each_list(
        &self,
        rows: &[usize],
        distances: &[f64],
        finish: impl Fn(f64, &[usize]) -> f64 + Sync,
    ) -> Result<Vec<f64>, Error> {
        let k = self.k;
        if k == 0 {
            return Err(Error::ZeroK);
        } else if rows.len() != distances.len() || !rows.len().is_multiple_of(k) {
            return Err(IndexError::Lists.into());
        }
        let of_query = |query: usize| {
            let (rows, mut sum) = (&rows[query * k..][..k], 0.0);
            for (&row, distance) in rows.iter().zip(&distances[query * k..]) {
                let Some([radius, _]) = self.rows.get(row) else {
                    return Err(MetricError::NoSuchRow { row, rows: self.rows.len() });
                };
                sum += distance.max(*radius);
            }
            Ok(finish(sum / k as f64 + self.floor, rows))
        };
        let chunks = try_map_chunks(rows.len() / k, k, &|chunk| {
            chunk.map(of_query).collect::<Result<Vec<_>, _>>()
        })?;
        Ok(chunks.concat())
    }
}
