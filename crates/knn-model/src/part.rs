use knn_index::Search;

use crate::{BuiltinMetric, Error, Float, IndexKind, Neighbors, Points};

/// The neighbours among one part of the points, with what it takes to merge them with other parts'.
///
/// Different ranking distances can be reported as the same distance. Ordering all parts' neighbours
/// by their rank, and then by their row in the whole, gives the answer of one index of all points.
///
/// ```
/// # use knn_model::{BuiltinMetric, Part, Points};
/// let (points, queries) = (Points::new(vec![9.0, 3.0], 1)?, Points::new(vec![0.0], 1)?);
/// let part = Part::search(&points, &queries, 1, BuiltinMetric::Euclidean)?;
/// assert_eq!((part.neighbors.distances(), &part.ranks[..]), (&[3.0][..], &[9.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Part<T: Float> {
    /// Each query's k nearest, or all rows of a part that has fewer.
    pub neighbors: Neighbors<T>,
    /// Each neighbour's ranking distance, query after query.
    pub ranks: Vec<T>,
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
        let ranks = neighbors.iter().zip(queries.rows()).flat_map(|(list, query)| {
            list.rows.iter().map(|&row| space.rank(query, points.row(row as usize)))
        });
        Ok(Self { ranks: ranks.collect(), neighbors })
    }
}
