//! What every built-in index type has besides the trait [`Index`]: queries of any kind of [`Row`], and
//! a `Debug` form of one line.
//!
//! The trait itself takes slices, since a generic method could not be called through `&dyn Index`. A
//! type's own method takes precedence over the trait's method of the same name.

use std::fmt;

use knn_metric::{Float, Row};

use crate::error::Error;
use crate::search::common::{describe, usual_queries};
use crate::search::{Index, NearestFirst, Neighbor, Search};
use crate::structure::Counts;

macro_rules! dense_indexes {
    ($($index:ident),+) => {$(
        impl<T: Float> crate::$index<T> {
            usual_queries!(&(impl Row<T> + ?Sized), T);

            /// [`Index::search_into`] for any [`Row`].
            pub fn search_into(
                &self,
                query: &(impl Row<T> + ?Sized),
                search: Search<T>,
                neighbors: &mut Vec<Neighbor<T>>,
            ) -> Result<(), Error> {
                Index::search_into(self, query.coordinates(), search, neighbors)
            }

            /// [`Index::count`] for any [`Row`].
            pub fn count(&self, query: &(impl Row<T> + ?Sized), search: Search<T>) -> Result<usize, Error> {
                Index::count(self, query.coordinates(), search)
            }

            /// [`Index::nearest_first`] for any [`Row`].
            pub fn nearest_first(&self, query: &(impl Row<T> + ?Sized)) -> Result<NearestFirst<'_, T>, Error> {
                Index::nearest_first(self, query.coordinates())
            }

            /// [`Index::in_box`] for corners that are any [`Row`].
            pub fn in_box(
                &self,
                low: &(impl Row<T> + ?Sized),
                high: &(impl Row<T> + ?Sized),
            ) -> Result<Vec<usize>, Error> {
                Index::in_box(self, low.coordinates(), high.coordinates())
            }

            /// [`Index::profile`] for any [`Row`].
            pub fn profile(&self, query: &(impl Row<T> + ?Sized), search: Search<T>) -> Result<Counts, Error> {
                Index::profile(self, query.coordinates(), search)
            }
        }

        impl<T: Float> fmt::Debug for crate::$index<T> {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                describe(stringify!($index), self.len(), self.space(), out)
            }
        }
    )+};
}

dense_indexes!(LinearScan, ClassicKdTree, KdTree);
#[cfg(feature = "all-indexes")]
dense_indexes!(QuantizedScan, BucketKdTree, BallTree, VpTree, CoverTree);
