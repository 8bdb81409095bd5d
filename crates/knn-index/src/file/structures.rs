//! Which sections each built-in structure has in a file.

use std::any::Any;

use knn_metric::Float;
use knn_metric::space::Space;

use super::source::Source;
use super::{FileError, Writer};
use crate::kd_tree::KdTree;
use crate::kind::IndexKind;
use crate::linear::LinearScan;
#[cfg(feature = "all-indexes")]
use crate::reference::{BallTree, BucketKdTree, ClassicKdTree, CoverTree, VpTree};
use crate::search::Index;
use crate::simd::for_float;
#[cfg(feature = "all-indexes")]
use crate::sparse::SparseIndex;

pub(super) fn write<T: Float>(index: &dyn Index<T>, out: &mut Writer) -> Result<(), FileError> {
    // Through this, every structure's writer is compiled once, in this crate.
    type Write<T> = fn(&dyn Index<T>, &mut Writer) -> Result<(), FileError>;
    for_float!(Write, write_structure)(index, out)
}

fn write_structure<T: Float>(index: &dyn Index<T>, out: &mut Writer) -> Result<(), FileError> {
    fn cast<S: Any>(index: &dyn Any) -> Result<&S, FileError> {
        let what = || "an index that takes the name of a built-in one".into();
        index.downcast_ref().ok_or_else(|| FileError::Unsaveable { what: what() })
    }
    match index.kind() {
        Some(IndexKind::KdTree) => cast::<KdTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::ClassicKdTree) => cast::<ClassicKdTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::BucketKdTree) => cast::<BucketKdTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::BallTree) => cast::<BallTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::VpTree) => cast::<VpTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::CoverTree) => cast::<CoverTree<T>>(index)?.write(out),
        #[cfg(feature = "all-indexes")]
        Some(IndexKind::Inverted | IndexKind::SparseScan) => {
            cast::<SparseIndex<T>>(index)?.write(out)
        }
        // A scan is its rows. The quantized one makes its codes again when it is loaded.
        _ => out.array(&index.stored_rows(0..index.len())),
    }
}

pub(super) fn read<T: Float>(
    kind: IndexKind,
    source: &mut Source,
    space: Space<T>,
    rows: usize,
) -> Result<Box<dyn Index<T>>, FileError> {
    Ok(match kind {
        // A file does not say who chose its tree, and most are `Auto`'s.
        #[cfg(feature = "all-indexes")]
        IndexKind::KdTree => Box::new(KdTree::read(source, space, rows)?.with_stand_in()),
        #[cfg(not(feature = "all-indexes"))]
        IndexKind::KdTree => Box::new(KdTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::ClassicKdTree => Box::new(ClassicKdTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::BucketKdTree => Box::new(BucketKdTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::BallTree => Box::new(BallTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::VpTree => Box::new(VpTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::CoverTree => Box::new(CoverTree::read(source, space, rows)?),
        #[cfg(feature = "all-indexes")]
        IndexKind::Quantized => {
            let points = source.points(&space, rows)?;
            kind.build_entered(space, points, crate::kind::UNKNOWN_QUERIES)?
        }
        IndexKind::Linear | IndexKind::Auto => {
            let points = source.points(&space, rows)?;
            Box::new(LinearScan::in_space(space, points))
        }
        _ => return Err(FileError::NotCompiled { kind }),
    })
}
