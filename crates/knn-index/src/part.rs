//! Searches one part of points that are spread over many machines, so that the parts' answers merge
//! into exactly the answer of one index.

use knn_metric::{BuiltinMetric, Float, Points};

use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::{Neighbors, Search};

/// The neighbours among one part of the points, with what it takes to merge them with other parts'.
/// Two reduced distances, such as squares, can have the same true distance. So the answer of one
/// index of all points comes from ordering all parts' neighbours by their reduced distance, and then
/// by their row in the whole.
///
/// ```
/// # use knn_index::{BuiltinMetric, Points, part::Part};
/// let (points, queries) = (Points::new(vec![9.0, 3.0], 1)?, Points::new(vec![0.0], 1)?);
/// let part = Part::search(&points, &queries, 1, BuiltinMetric::Euclidean)?;
/// assert_eq!((part.neighbors.distances(), &part.reduced_distances[..]), (&[3.0][..], &[9.0][..]));
/// # Ok::<(), knn_index::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part<T: Float> {
    /// Each query's k nearest, or all rows of a part that has fewer.
    pub neighbors: Neighbors<T>,
    /// Each neighbour's reduced distance, query after query.
    pub reduced_distances: Vec<T>,
}

impl<T: Float> Part<T> {
    /// Builds the index that suits this many `queries`, and searches it once. A metric that learns
    /// from the points is refused, since each part would have its own.
    pub fn search(
        points: &Points<T>,
        queries: &Points<T>,
        k: usize,
        metric: BuiltinMetric,
    ) -> Result<Self, Error> {
        if metric.learns() {
            return Err(Error::LearningMetric { metric: metric.to_string() });
        }
        let index = IndexKind::Auto.build_for(points, metric, queries.len())?;
        let neighbors = index.search_batch(queries, Search::nearest(k))?;
        let space = index.space();
        let (points, queries) = (space.enter(points)?, space.enter(queries)?);
        let distances = neighbors.iter().zip(queries.rows()).flat_map(|(list, query)| {
            list.rows.iter().map(|&row| space.reduced_distance(query, points.row(row)))
        });
        Ok(Self { reduced_distances: distances.collect(), neighbors })
    }
}
