//! Builds an index of a kind that is chosen at run time.

use knn_engine::{InstructionSet, for_float};
use knn_metric::space::{Space, StoredRows};
use knn_metric::{Float, Metric, NarrowPoints, Points, SparsePoints};

use crate::auto;
use crate::classic::ClassicKdTree;
use crate::error::Error;
use crate::kind::{IndexKind, MANY_QUERIES};
use crate::linear::LinearScan;
use crate::search::Index;
use crate::sparse::SparseIndex;
use crate::structure::{check_row_count, store, stored_rows};
use crate::trees::{BallTree, BucketKdTree, CoverTree, SplitRule, VpTree};
use crate::tuned::{KdTree, QuantizedScan};

/// A tree has to copy the rows that it gives. Copying all of them is quicker if at least one in
/// this many is wanted.
const SHARE_FOR_A_COPY: usize = 16;

/// Through this, every structure is compiled once, here, and not in each crate that asks.
type Build<T> = fn(
    IndexKind,
    Space<T>,
    StoredRows<T>,
    usize,
    Option<usize>,
) -> Result<Box<dyn Index<T>>, Error>;

impl IndexKind {
    /// Builds an index of this kind, to be searched many times.
    pub fn build<T: Float>(
        self,
        points: &Points<T>,
        metric: impl Metric<T>,
    ) -> Result<Box<dyn Index<T>>, Error> {
        self.build_for(points, metric, MANY_QUERIES)
    }

    /// Builds an index of this kind for about this many queries, which `Auto` and `Quantized` weigh
    /// against the cost of building.
    ///
    /// The index is complete when it is built, and answers any number of queries at the same speed.
    /// If you do not know the number, give `usize::MAX`, which is the same as [`build`](Self::build).
    pub fn build_for<T: Float>(
        self,
        points: &Points<T>,
        metric: impl Metric<T>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let (space, points) = store(points.into(), metric)?;
        self.build_transformed(space, points, queries)
    }

    /// As [`build_for`](Self::build_for), for half-precision floats or bytes. The index answers as one of
    /// the same rows in `T` does. A scan shares them as they are, and a tree widens them all.
    ///
    /// ```
    /// # use knn_index::{Euclidean, IndexKind, NarrowPoints};
    /// let points = NarrowPoints::from_i8(&[100, 0, -3, 4], 2)?;
    /// let index = IndexKind::Auto.build_narrow::<f64>(&points, Euclidean, usize::MAX)?;
    /// assert_eq!(index.nearest(&[0.0, 0.0], 1)?[0].distance, 5.0);
    /// # Ok::<(), knn_index::Error>(())
    /// ```
    pub fn build_narrow<T: Float>(
        self,
        points: &NarrowPoints,
        metric: impl Metric<T>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let (space, points) = store(points.into(), metric)?;
        self.build_transformed(space, points, queries)
    }

    /// Whether this is a reference tree, whose leaf size can be chosen.
    pub fn takes_leaf_size(self) -> bool {
        use IndexKind::{BallTree, BucketKdTree, ClassicKdTree, CoverTree, VpTree};
        matches!(self, ClassicKdTree | BucketKdTree | BallTree | VpTree | CoverTree)
    }

    /// As [`build`](Self::build), with this leaf size if the kind [takes one](Self::takes_leaf_size).
    pub fn build_with_leaf_size<T: Float>(
        self,
        points: &Points<T>,
        metric: impl Metric<T>,
        leaf_size: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let (space, points) = store(points.into(), metric)?;
        for_float!(Build, IndexKind::in_space)(self, space, points, MANY_QUERIES, Some(leaf_size))
    }

    /// Builds an index of some of the rows of `source`, for about this many queries. Its row i is
    /// `rows[i]` of the source.
    ///
    /// Nothing is mapped or learned a second time, so every distance has the same bits in both. For
    /// that reason sparse rows get a [sparse index](SparseIndex::build), whatever the kind.
    pub fn build_from<T: Float>(
        self,
        source: &dyn Index<T>,
        rows: &[usize],
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        check_row_count(rows.len())?;
        if let Some(points) = source.sparse_rows() {
            let space = source.space().clone();
            return Ok(Box::new(SparseIndex::in_space(self, space, points.select(rows)?)?));
        }
        if let Some(points) = source.scanned_rows() {
            return self.build_transformed(source.space().clone(), points.select(rows)?, queries);
        }
        let width = source.space().width();
        let points = if rows.len() < source.len() / SHARE_FOR_A_COPY {
            let mut values = Vec::with_capacity(rows.len() * width);
            for &row in rows {
                values.extend_from_slice(&stored_rows(source, row..row.saturating_add(1))?);
            }
            Points::new(values, width)?
        } else {
            Points::gather(&stored_rows(source, 0..source.len())?, width, rows)?
        };
        self.build_transformed(source.space().clone(), points, queries)
    }

    pub(crate) fn build_transformed<T: Float>(
        self,
        space: Space<T>,
        points: impl Into<StoredRows<T>>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        for_float!(Build, IndexKind::in_space)(self, space, points.into(), queries, None)
    }

    fn in_space<T: Float>(
        self,
        space: Space<T>,
        points: StoredRows<T>,
        queries: usize,
        leaf_size: Option<usize>,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let kind = if self == Self::Auto { auto::choose(&space, &points, queries)? } else { self };
        let set = InstructionSet::default();
        let leaf = |usual| leaf_size.filter(|_| self != Self::Auto).unwrap_or(usual);
        let points = match kind {
            Self::Auto | Self::Linear => return Ok(Box::new(LinearScan { space, points })),
            Self::Quantized => {
                return Ok(Box::new(QuantizedScan::in_space(space, points, set, queries)?));
            }
            _ => points.to_points()?,
        };
        Ok(match kind {
            Self::KdTree => Box::new(KdTree::in_space(space, &points, set)?),
            Self::ClassicKdTree => Box::new(ClassicKdTree::in_space(
                space,
                points,
                leaf(ClassicKdTree::<T>::LEAF_SIZE),
            )?),
            Self::BucketKdTree => {
                let leaf_size = leaf(BucketKdTree::<T>::LEAF_SIZE);
                Box::new(BucketKdTree::in_space(space, points, leaf_size, SplitRule::default())?)
            }
            Self::BallTree => {
                Box::new(BallTree::in_space(space, points, leaf(BallTree::<T>::LEAF_SIZE))?)
            }
            Self::VpTree => {
                Box::new(VpTree::in_space(space, points, leaf(VpTree::<T>::LEAF_SIZE))?)
            }
            Self::CoverTree => {
                Box::new(CoverTree::in_space(space, points, leaf(CoverTree::<T>::LEAF_SIZE))?)
            }
            // Only the two kinds for sparse rows are left.
            _ => {
                let points = SparsePoints::from_dense(points.rows(), space.dimension())?;
                Box::new(SparseIndex::in_space(kind, space, points)?)
            }
        })
    }
}
