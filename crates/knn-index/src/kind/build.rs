use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points, SparsePoints};

use super::{IndexKind, MANY_QUERIES, auto};
use crate::error::Error;
use crate::kd_tree::KdTree;
use crate::linear::LinearScan;
use crate::reference::{BallTree, BucketKdTree, ClassicKdTree, VpTree};
use crate::scan::QuantizedScan;
use crate::search::Index;
use crate::simd::{InstructionSet, for_float};
use crate::sparse::SparseIndex;
use crate::structure::{check_row_count, enter, stored_rows};

/// A tree has to copy the rows that it gives. Copying all of them repays itself if at least one in
/// this many is wanted.
const SHARE_FOR_A_COPY: usize = 16;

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
    /// `usize::MAX` means that the number is not known. `Auto` then chooses as for many queries, and
    /// a quantized scan makes its codes only when enough queries have come to repay them.
    pub fn build_for<T: Float>(
        self,
        points: &Points<T>,
        metric: impl Metric<T>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let (space, points) = enter(points, metric)?;
        self.build_entered(space, points, queries)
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
        self.build_entered(source.space().clone(), points, queries)
    }

    pub(crate) fn build_entered<T: Float>(
        self,
        space: Space<T>,
        points: Points<T>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        // Through this, every structure is compiled once, here, and not in each crate that asks.
        type Build<T> =
            fn(IndexKind, Space<T>, Points<T>, usize) -> Result<Box<dyn Index<T>>, Error>;
        for_float!(Build, IndexKind::in_space)(self, space, points, queries)
    }

    fn in_space<T: Float>(
        self,
        space: Space<T>,
        points: Points<T>,
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        let kind = if self == Self::Auto { auto::choose(&space, &points, queries)? } else { self };
        let set = InstructionSet::default();
        Ok(match kind {
            Self::Auto | Self::Linear => Box::new(LinearScan::in_space(space, points)),
            Self::KdTree if self == Self::Auto => {
                Box::new(KdTree::in_space(space, &points, set)?.with_stand_in())
            }
            Self::KdTree => Box::new(KdTree::in_space(space, &points, set)?),
            Self::Quantized => Box::new(QuantizedScan::in_space(space, points, set, queries)?),
            Self::ClassicKdTree => Box::new(ClassicKdTree::in_space(space, &points)?),
            Self::BucketKdTree => Box::new(BucketKdTree::in_space(space, &points)?),
            Self::BallTree => Box::new(BallTree::in_space(space, &points)?),
            Self::VpTree => Box::new(VpTree::in_space(space, &points)?),
            Self::Inverted | Self::SparseScan => {
                let points = SparsePoints::from_dense(points.rows(), space.dimension())?;
                Box::new(SparseIndex::in_space(kind, space, points)?)
            }
        })
    }
}
