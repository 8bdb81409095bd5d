//! Searches rows that are mostly zeros, such as the words of documents or people's ratings.
//!
//! A [`SparseIndex`] holds [`SparsePoints`](crate::SparsePoints) under cosine, Euclidean, Manhattan
//! or Jaccard distance. It is an [`Index`](crate::Index) like any other, and takes queries in either form.
//!
//! ```
//! use knn_index::sparse::SparseIndex;
//! use knn_index::{Cosine, Search, SparsePoints};
//!
//! let documents = SparsePoints::from_rows([[(3, 1.0), (70_000, 2.0)], [(5, 1.0), (9, 1.0)]], 100_000)?;
//! let index = SparseIndex::inverted(&documents, Cosine)?;
//! let queries = SparsePoints::from_rows([[(5, 4.0), (9, 4.0)]], 100_000)?;
//! let found = index.search_batch(&queries, Search::nearest(2))?;
//! assert_eq!(index.nearest(queries.row(0), 1)?[0].row, 1);
//! assert_eq!((found.rows(), found.distances()), (&[1, 0][..], &[0.0, 1.0][..]));
//! # Ok::<(), knn_index::Error>(())
//! ```

// `index` holds the rows and the plain scan, and takes the inverted index's lists from the engine.
// `queries` takes one query in either form, and `any` lets other code handle points of either form.
mod any;
mod index;
mod queries;

pub use self::any::AnyPoints;
pub use self::index::SparseIndex;
pub use self::queries::Query;
