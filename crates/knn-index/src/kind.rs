//! The names of the built-in structures.

use std::fmt;

/// A number of queries that amortizes anything that an index can build.
pub(crate) const MANY_QUERIES: usize = usize::MAX;

/// A choice of structure, made at run time. It never changes an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexKind {
    /// The structure that suits the data. [`Index::kind`](crate::Index::kind) tells which that was.
    #[default]
    Auto,
    /// [`LinearScan`](crate::LinearScan).
    Linear,
    /// [`KdTree`](crate::KdTree).
    KdTree,
    /// [`QuantizedScan`](crate::QuantizedScan).
    Quantized,
    /// [`ClassicKdTree`](crate::ClassicKdTree).
    ClassicKdTree,
    /// [`BucketKdTree`](crate::BucketKdTree).
    BucketKdTree,
    /// [`BallTree`](crate::BallTree).
    BallTree,
    /// [`VpTree`](crate::VpTree).
    VpTree,
    /// The inverted index of [sparse](crate::sparse) rows.
    Inverted,
    /// The linear scan of [sparse](crate::sparse) rows.
    SparseScan,
    /// [`CoverTree`](crate::CoverTree).
    CoverTree,
}

impl IndexKind {
    /// The kinds that hold sparse rows. Their distances may differ from the others' in the last bits.
    pub const SPARSE: &[Self] = &[Self::Inverted, Self::SparseScan];

    /// Every kind for dense rows.
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Linear,
        Self::KdTree,
        Self::Quantized,
        Self::ClassicKdTree,
        Self::BucketKdTree,
        Self::BallTree,
        Self::VpTree,
        Self::CoverTree,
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
            Self::CoverTree => "cover-tree",
            Self::Inverted => "inverted",
            Self::SparseScan => "sparse-scan",
        }
    }

    /// The kind whose structure has this name.
    pub(crate) fn of_structure(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .chain(Self::SPARSE)
            .copied()
            .find(|&kind| kind != Self::Auto && kind.name() == name)
    }
}

impl fmt::Display for IndexKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
