//! Choosing a structure at run time: by name here, and from the data in `auto`.

mod auto;

use std::fmt;
use std::str::FromStr;

use knn_metric::space::Space;
use knn_metric::{Float, Metric, Points};

use crate::error::Error;
use crate::kd_tree::KdTree;
use crate::reference::ball::BallTree;
use crate::reference::bucket::BucketKdTree;
use crate::reference::classic::ClassicKdTree;
use crate::reference::linear::LinearScan;
use crate::reference::vantage::VpTree;
use crate::scan::QuantizedScan;
use crate::search::index::Index;
use crate::simd::{InstructionSet, for_float};
use crate::structure::{check_row_count, enter, stored_rows};

/// A choice of structure, made at run time. It never changes an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexKind {
    /// The structure that suits the data. [`Index::kind`] tells which that was.
    #[default]
    Auto,
    /// [`LinearScan`].
    Linear,
    /// [`KdTree`].
    KdTree,
    /// [`QuantizedScan`].
    Quantized,
    /// [`ClassicKdTree`].
    ClassicKdTree,
    /// [`BucketKdTree`].
    BucketKdTree,
    /// [`BallTree`].
    BallTree,
    /// [`VpTree`].
    VpTree,
}

impl IndexKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Linear,
        Self::KdTree,
        Self::Quantized,
        Self::ClassicKdTree,
        Self::BucketKdTree,
        Self::BallTree,
        Self::VpTree,
    ];

    /// The name that this kind parses from and prints as.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Linear => "linear",
            Self::KdTree => "kd-tree",
            Self::Quantized => "quantized",
            Self::ClassicKdTree => "classic-kd-tree",
            Self::BucketKdTree => "bucket-kd-tree",
            Self::BallTree => "ball-tree",
            Self::VpTree => "vp-tree",
        }
    }

    /// Builds an index of this kind, to be searched many times.
    pub fn build<T: Float>(
        self,
        points: &Points<T>,
        metric: impl Metric<T>,
    ) -> Result<Box<dyn Index<T>>, Error> {
        self.build_for(points, metric, usize::MAX)
    }

    /// Builds an index of this kind for about this many queries, which `Auto` and `Quantized` weigh
    /// against the cost of building.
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
    /// Nothing is mapped or learned a second time, so every distance has the same bits in both.
    pub fn build_from<T: Float>(
        self,
        source: &dyn Index<T>,
        rows: &[usize],
        queries: usize,
    ) -> Result<Box<dyn Index<T>>, Error> {
        check_row_count(rows.len())?;
        let all = stored_rows(source, 0..source.len())?;
        let points = Points::gather(&all, source.space().width(), rows)?;
        drop(all);
        self.build_entered(source.space().clone(), points, queries)
    }

    /// The kind whose structure has this name.
    pub(crate) fn of_structure(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|&kind| kind != Self::Auto && kind.name() == name)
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
            Self::KdTree => Box::new(KdTree::in_space(space, &points, set)?),
            Self::Quantized => Box::new(QuantizedScan::in_space(space, points, set, queries)?),
            Self::ClassicKdTree => Box::new(ClassicKdTree::in_space(space, &points)?),
            Self::BucketKdTree => Box::new(BucketKdTree::in_space(space, &points)?),
            Self::BallTree => Box::new(BallTree::in_space(space, &points)?),
            Self::VpTree => Box::new(VpTree::in_space(space, &points)?),
        })
    }
}

impl FromStr for IndexKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let kind = Self::ALL.iter().find(|kind| kind.name() == name);
        kind.copied().ok_or_else(|| Error::UnknownIndex { name: name.to_owned() })
    }
}

impl fmt::Display for IndexKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
