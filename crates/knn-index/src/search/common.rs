//! What the index types share outside the trait `Index`, so that all have the same names for it.

use std::fmt;

use knn_metric::Float;
use knn_metric::space::Space;

use crate::error::short_name;

/// Writes the methods for one query that follow from a type's own `search_into` and `count`.
macro_rules! usual_queries {
    ($query:ty, $float:ty) => {
        /// The `k` nearest rows, as [`Index::nearest`](crate::Index::nearest) gives them.
        pub fn nearest(&self, query: $query, k: usize) -> Result<Vec<Neighbor<$float>>, Error> {
            self.search(query, Search::nearest(k))
        }

        /// The rows at most `radius` away, as [`Index::within`](crate::Index::within) gives them.
        pub fn within(
            &self,
            query: $query,
            radius: $float,
        ) -> Result<Vec<Neighbor<$float>>, Error> {
            self.search(query, Search::within(radius))
        }

        /// Answers one query, as [`Index::search`](crate::Index::search) does.
        pub fn search(
            &self,
            query: $query,
            search: Search<$float>,
        ) -> Result<Vec<Neighbor<$float>>, Error> {
            let mut neighbors = Vec::new();
            self.search_into(query, search, &mut neighbors)?;
            Ok(neighbors)
        }

        /// Whether any row is at most `radius` away, as [`Index::any_within`](crate::Index::any_within)
        /// tells.
        pub fn any_within(&self, query: $query, radius: $float) -> Result<bool, Error> {
            Ok(self.count(query, Search::within(radius).at_most(1))? > 0)
        }
    };
}

pub(crate) use usual_queries;

/// Writes the one line that stands for an index in `Debug` output.
pub(crate) fn describe<T: Float>(
    name: &str,
    rows: usize,
    space: &Space<T>,
    out: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let (dimension, metric) = (space.dimension(), short_name(&**space.metric()));
    write!(out, "{name}<{}> {{ rows: {rows}, dimension: {dimension}, metric: {metric} }}", T::NAME)
}
