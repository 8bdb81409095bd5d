//! What the author of an index needs. Searching needs none of it.
//!
//! A structure implements [`Structure`], whose heart is one *walk*. The walk decides where to look,
//! and offers the rows that it meets to a [`Best`], which decides what to keep. The structure is
//! then an [`Index`], with batches, threads, radii, filters, streaming and cancelling.
//!
//! A structure only sees rows that [`enter`] has validated and transformed. It works in the *reduced*
//! distances of the [`Space`] that this returns, such as the squares of Euclidean ones.
//!
//! ```
//! use std::{borrow::Cow, ops::Range};
//!
//! use knn_index::conformance::Suite;
//! use knn_index::structure::{self, Best, Space, Structure};
//! use knn_index::{Error, Euclidean, Index, Metric, Points};
//!
//! /// Measures every row. A real structure skips those that must lie beyond `best.limit()`.
//! #[derive(Clone, Debug)]
//! struct Mine {
//!     space: Space<f64>,
//!     points: Points<f64>,
//! }
//!
//! impl Mine {
//!     fn build(points: &Points<f64>, metric: impl Metric<f64>) -> Result<Self, Error> {
//!         let (space, points) = structure::enter(points, metric)?;
//!         Ok(Self { space, points })
//!     }
//! }
//!
//! impl Structure for Mine {
//!     type Float = f64;
//!     const NAME: &str = "mine";
//!
//!     fn walk<const COUNTING: bool>(&self, query: &[f64], best: &mut Best<f64, COUNTING>) {
//!         best.visit(self.points.len());
//!         for (point, row) in self.points.rows().zip(0..) {
//!             best.offer(self.space.reduced_distance(query, point), row);
//!         }
//!     }
//!
//!     fn metric_space(&self) -> &Space<f64> { &self.space }
//!     fn row_count(&self) -> usize { self.points.len() }
//!     fn bytes(&self) -> usize { size_of_val(self.points.as_slice()) }
//!     fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [f64]> { self.points.range(rows).into() }
//! }
//!
//! let index = Mine::build(&Points::new(vec![9.0, 3.0], 1)?, Euclidean)?;
//! assert_eq!(index.nearest(&[0.0], 1)?[0].distance, 3.0);
//!
//! Suite::new(20).check::<f64>(&|points, metric| Ok(Box::new(Mine::build(points, metric)?)));
//! # Ok::<(), Error>(())
//! ```
//!
//! The last line checks the structure against the linear scan, and needs the feature `conformance`.
//! [`compare`](crate::compare) then measures it beside the built-in ones.

mod triangle;

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;

pub use knn_engine::InstructionSet;
pub use knn_engine::collect::{Best, Counts};
use knn_engine::collect::{Candidates, Goal};
#[doc(hidden)]
pub use knn_engine::counting_sort;
use knn_engine::parallel;
#[doc(no_inline)]
pub use knn_metric::space::Space;
use knn_metric::space::{RowValues, StoredRows};
use knn_metric::{Error as MetricError, Float, Metric, Points};

pub use self::triangle::{Gap, Shell, Triangle};
use crate::error::{Error, MAX_ROWS};
use crate::kind::IndexKind;
use crate::search::engine::Engine;
use crate::search::{Index, Neighbors, Search, batch};

/// A way to find neighbours. Implementing it makes a type an [`Index`].
pub trait Structure: Clone + Debug + Send + Sync + 'static {
    /// The type of a coordinate.
    type Float: Float;

    /// The index's [name](Index::name), which must differ from the built-in ones.
    const NAME: &'static str;

    /// Offers `best` every row that may be within its [limit](Best::limit), at most once each and
    /// in any order. The space has validated and transformed the query.
    ///
    /// A row may only be skipped by a bound that holds after rounding, and that is strictly above
    /// the limit. [`Space::bound_beyond`] is such a bound for boxes, and [`Triangle`] for pivots.
    /// [`Rounding`](crate::Rounding) gives the margins for others.
    ///
    /// ```
    /// # use knn_index::structure::{Best, Space};
    /// # fn prune(space: &Space<f64>, query: &[f64], corner: Vec<f64>, best: &mut Best<f64, true>) {
    /// // `corner` is the point of a subtree's box that is nearest to the query.
    /// best.count_other_calls(1);
    /// if space.bound_beyond(query, &corner) > best.limit() { /* skip */ }
    /// # }
    /// ```
    fn walk<const COUNTING: bool>(
        &self,
        query: &[Self::Float],
        best: &mut Best<Self::Float, COUNTING>,
    );

    /// The space that [`enter`] gave.
    fn metric_space(&self) -> &Space<Self::Float>;

    /// The number of rows.
    fn row_count(&self) -> usize;

    /// The memory that the structure keeps, its points included.
    fn bytes(&self) -> usize;

    /// These rows as [`enter`] gave them, one after another. The range is within the rows.
    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [Self::Float]>;

    /// The calls of the metric that building took, if the structure counted them.
    fn calls_to_build(&self) -> Option<u64> {
        None
    }
}

impl<T: Float, S: Structure<Float = T>> Engine<T> for S {
    fn metric_space(&self) -> &Space<T> {
        Structure::metric_space(self)
    }

    fn row_count(&self) -> usize {
        Structure::row_count(self)
    }

    fn search_one(&self, query: &[T], goal: &Goal<T>, found: &mut Candidates<T>) {
        Best::collect(goal, found, |best| self.walk(query, best));
    }
}

#[allow(private_interfaces, reason = "the engine is not for users")]
impl<T: Float, S: Structure<Float = T>> Index<T> for S {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn memory(&self) -> usize {
        self.bytes()
    }

    fn build_calls(&self) -> Option<u64> {
        self.calls_to_build()
    }

    fn rows_in_space(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.stored_rows(rows)
    }

    fn count_work(&self, query: &[T], goal: &Goal<T>) -> Counts {
        Best::count(goal, self.len(), |best| self.walk(query, best))
    }

    fn engine(&self) -> &dyn Engine<T> {
        self
    }

    fn boxed_clone(&self) -> Box<dyn Index<T>> {
        Box::new(self.clone())
    }
}

/// The first step in building any index. It checks the points, and returns the metric's space and
/// the points as it transformed them.
///
/// A structure then looks at [`Space::shortcuts`], and returns [`Error::unsupported`] if the metric
/// lacks one that it needs.
pub fn enter<T: Float>(
    points: &Points<T>,
    metric: impl Metric<T>,
) -> Result<(Space<T>, Points<T>), Error> {
    InstructionSet::chosen()?;
    check_row_count(points.len())?;
    Ok(Space::new(points, metric)?)
}

/// As [`enter`], for a scan. It shares the `values` wherever it can transform a row when it reads it.
pub(crate) fn store<T: Float>(
    values: RowValues<T>,
    metric: impl Metric<T>,
) -> Result<(Space<T>, StoredRows<T>), Error> {
    InstructionSet::chosen()?;
    check_row_count(values.len())?;
    Ok(StoredRows::new(values, metric)?)
}

pub(crate) fn check_row_count(rows: usize) -> Result<(), Error> {
    if rows > MAX_ROWS { Err(Error::TooManyRows { rows }) } else { Ok(()) }
}

/// Some of an index's rows as it stores them, one after another, with [`Space::width`] values each.
///
/// Under a metric that maps its rows, such as cosine, these are *not* the rows that it was built on,
/// and are no input for a build or a search. [`IndexKind::build_from`] makes an index of them.
pub fn stored_rows<T: Float>(
    index: &(impl Index<T> + ?Sized),
    rows: Range<usize>,
) -> Result<Cow<'_, [T]>, Error> {
    if rows.end > index.len() {
        return Err(MetricError::NoSuchRow { row: rows.end - 1, rows: index.len() }.into());
    }
    Ok(index.rows_in_space(rows.start.min(rows.end)..rows.end))
}

/// The type in which an index keeps its rows, if that is narrower than its float type.
pub fn narrow_type<T: Float>(index: &dyn Index<T>) -> Option<crate::NarrowType> {
    match index.scanned_rows()?.values() {
        RowValues::Floats(_) => None,
        RowValues::Narrow(points) => Some(points.narrow_type()),
    }
}

/// The number of values that an index stores for each row. For sparse rows it is their mean.
#[doc(hidden)]
pub fn row_size<T: Float>(index: &dyn Index<T>) -> usize {
    index.row_size()
}

/// As [`Index::search_batch`], for queries that the index's space has validated and transformed, such
/// as the [`stored_rows`] of an index that it was built from.
#[doc(hidden)]
pub fn search_entered<T: Float>(
    index: &dyn Index<T>,
    transformed: &[T],
    search: Search<T>,
) -> Result<Neighbors<T>, Error> {
    let (values, dimension) = (transformed.len(), index.space().width());
    if !values.is_multiple_of(dimension) {
        return Err(MetricError::PartialRow { values, dimension }.into());
    }
    index.space().check_entered(transformed, 0)?;
    batch::answer(index.engine(), batch::Transformed::Dense(transformed), None, search)
}

/// Whether a batch of this many queries is likely to finish sooner on several threads. It is for a
/// caller that would have to enter a thread pool first.
#[doc(hidden)]
pub fn repays_threads<T: Float>(index: &dyn Index<T>, queries: usize, search: Search<T>) -> bool {
    /// Few queries read every row, and entering a pool costs more than sharing work within one. So this
    /// many values count as one step.
    const VALUES_PER_STEP: usize = 64;
    /// Setting up any query takes about as long as reading this many values.
    const SETUP: usize = 1 << 12;
    let values = match (index.kind(), search.k()) {
        // In so few dimensions, a kd-tree reads few rows however many it has.
        (Some(IndexKind::KdTree), Some(k)) if index.row_size() <= 4 => k.saturating_mul(1 << 10),
        _ => index.len() * index.row_size(),
    };
    // Only the quantized scan shares one query among threads.
    let is_divisible = queries > 1 || index.kind() == Some(IndexKind::Quantized);
    is_divisible && queries >= parallel::chunk_len(values.saturating_add(SETUP) / VALUES_PER_STEP)
}
