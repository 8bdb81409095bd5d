//! An index that takes inserts and removals, by Bentley and Saxe's logarithmic method.
//!
//! ```text
//! insert:  add the row to a short buffer; when that is full, build a static index of it
//! remove:  mark the row as dead where it is
//! merge:   while a segment is too small for those after it, or too much of it is dead:
//!              build one segment from the live rows of it and of all after it
//! search:  search each segment and the buffer, and keep the nearest rows of them all
//! ```
//!
//! A `segment` is a static index whose rows are in the order of their ids, so it breaks ties as the
//! whole must. The segments shrink geometrically, so there are few of them, and a row is rebuilt only
//! a logarithmic number of times. `edit` has the first three steps, and `search` the last. `queries`
//! has the methods that users call, and the write buffer is in `buffer`.

mod buffer;
mod edit;
mod queries;
mod rows;
#[cfg(feature = "serde")]
mod save;
mod search;
mod segment;

use std::fmt;
use std::sync::Arc;

use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Covariance, Float, Metric, Points, Row};

use self::buffer::WriteBuffer;
use self::rows::merge;
use self::segment::Segment;
use crate::error::Error;
use crate::kind::{IndexKind, MANY_QUERIES};
use crate::search::Index;
use crate::search::common::describe;
use crate::structure::{InstructionSet, enter};

/// An index whose rows come and go, each under an id of your choice.
///
/// After any edits it answers as a [`LinearScan`](crate::LinearScan) of the live rows would, with the
/// lower id first at equal distances. In its answers, and for a [filter](crate::Search::among), a
/// row's number is its id. An edit that fails changes nothing.
///
/// ```
/// # use knn_index::{DynamicIndex, Euclidean, Search};
/// let mut map = DynamicIndex::new(2, Euclidean)?;
/// map.insert(700, &[0.0, 0.0])?;
/// map.insert(12, &[5.0, 5.0])?;
/// assert_eq!(map.search(&[1.0, 1.0], Search::nearest(1))?[0].row, 700);
///
/// map.remove(700)?;
/// assert_eq!(map.search(&[1.0, 1.0], Search::nearest(1))?[0].row, 12);
/// # Ok::<(), knn_index::Error>(())
/// ```
///
/// It keeps a few static indexes, of the kind that [`IndexKind::Auto`] picks, and merges them now and
/// then. An edit takes O(log² n) on average. One that merges everything takes as long as a build.
/// Any number of threads can search at once. To edit from several, put it in an `RwLock`.
#[derive(Clone)]
pub struct DynamicIndex<T: Float> {
    space: Space<T>,
    /// From the largest to the smallest. Clones share each one until they edit it.
    segments: Vec<Arc<Segment<T>>>,
    buffer: WriteBuffer<T>,
    len: usize,
}

impl<T: Float> DynamicIndex<T> {
    /// An empty index for rows of this many columns.
    ///
    /// A metric that learns from the points, as plain Mahalanobis distance does, needs
    /// [`build`](Self::build).
    pub fn new(dimension: usize, metric: impl Metric<T>) -> Result<Self, Error> {
        if metric.as_builtin() == Some(&BuiltinMetric::Mahalanobis(Covariance::LEARNED)) {
            return Err(Error::NothingToLearnFrom);
        }
        InstructionSet::chosen()?;
        Ok(Self::in_space(Space::restore(metric, dimension)?))
    }

    /// An index that starts with these rows. Whatever the metric learns from them stays fixed.
    pub fn build(ids: &[u64], points: &Points<T>, metric: impl Metric<T>) -> Result<Self, Error> {
        let (space, transformed) = enter(points, metric)?;
        let mut index = Self::in_space(space);
        index.edit(&[], ids, transformed.as_slice()).map(|()| index)
    }

    fn in_space(space: Space<T>) -> Self {
        Self { buffer: WriteBuffer::default(), space, segments: Vec::new(), len: 0 }
    }

    /// Adds a row under an id that no live row has.
    pub fn insert(&mut self, id: u64, row: &(impl Row<T> + ?Sized)) -> Result<(), Error> {
        let mapped = &mut Vec::new();
        self.edit(&[], &[id], self.space.enter_row(row.coordinates(), mapped)?)
    }

    /// Adds each row under its id. That is quicker than one at a time.
    pub fn insert_batch(&mut self, ids: &[u64], rows: &Points<T>) -> Result<(), Error> {
        self.edit(&[], ids, self.space.enter(rows)?.as_slice())
    }

    /// Removes the row with this id, which may then be used again.
    pub fn remove(&mut self, id: u64) -> Result<(), Error> {
        self.remove_batch(&[id])
    }

    /// Removes the rows with these ids.
    pub fn remove_batch(&mut self, ids: &[u64]) -> Result<(), Error> {
        self.edit(ids, &[], &[])
    }

    /// Gives the row with this id new coordinates.
    pub fn replace(&mut self, id: u64, row: &(impl Row<T> + ?Sized)) -> Result<(), Error> {
        let mapped = &mut Vec::new();
        self.edit(&[id], &[id], self.space.enter_row(row.coordinates(), mapped)?)
    }

    /// Gives each of the rows with these ids new coordinates.
    pub fn replace_batch(&mut self, ids: &[u64], rows: &Points<T>) -> Result<(), Error> {
        self.edit(ids, ids, self.space.enter(rows)?.as_slice())
    }

    /// A static index of the live rows, and each one's id, in rising order.
    ///
    /// It takes as long as a build. It serves the queries that are about the rows themselves, such as
    /// [`search_rows`](Index::search_rows) and [`pairs`](crate::pairs).
    pub fn to_static(&self) -> Result<(Box<dyn Index<T>>, Vec<u64>), Error> {
        let (ids, points) = merge(self.space.width(), &self.sources(0)?)?;
        Ok((IndexKind::Auto.build_transformed(self.space.clone(), points, MANY_QUERIES)?, ids))
    }

    /// Whether a live row has this id.
    pub fn contains(&self, id: u64) -> bool {
        self.find(id).is_some()
    }

    /// The number of live rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no live rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns in a row or a query.
    pub fn dimension(&self) -> usize {
        self.space.dimension()
    }

    /// The metric, as it is bound to the rows.
    pub fn space(&self) -> &Space<T> {
        &self.space
    }

    /// The bytes that the index keeps, its rows and ids included.
    pub fn memory(&self) -> usize {
        let segments: usize = self.segments.iter().map(|segment| segment.memory()).sum();
        segments + self.buffer.memory()
    }
}

impl<T: Float> fmt::Debug for DynamicIndex<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("DynamicIndex", self.len, &self.space, out)
    }
}
