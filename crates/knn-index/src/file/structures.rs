//! Which sections each built-in structure has in a file.

use std::any::Any;

use knn_engine::kd_tree::{self, LEAF, Leaves};
use knn_engine::{for_float, parallel};
use knn_metric::Float;
use knn_metric::space::Space;

use super::order::{check_permutation, read_in_order};
use super::source::Source;
use super::{FileError, Header, Writer, scans};
use crate::classic::{ClassicKdTree, parts};
use crate::error::Error;
use crate::kind::IndexKind;
use crate::linear::LinearScan;
use crate::search::Index;
use crate::tuned::KdTree;

pub(super) fn write<T: Float>(index: &dyn Index<T>, out: &mut Writer) -> Result<(), FileError> {
    // Through this, every structure's writer is compiled once, in this crate.
    type Write<T> = fn(&dyn Index<T>, &mut Writer) -> Result<(), FileError>;
    for_float!(Write, write_structure)(index, out)
}

fn write_structure<T: Float>(index: &dyn Index<T>, out: &mut Writer) -> Result<(), FileError> {
    match index.kind() {
        Some(IndexKind::Linear) => {
            return scans::write_rows(&built_in::<LinearScan<T>>(index)?.points, out);
        }
        Some(IndexKind::KdTree) => return write_kd_tree(&built_in::<KdTree<T>>(index)?.0, out),
        Some(IndexKind::ClassicKdTree) => {
            let tree = built_in::<ClassicKdTree<T>>(index)?;
            let rows = Vec::from_iter(tree.order.iter().map(|&row| row as usize));
            out.array(&tree.order)?;
            out.array(tree.points.select(&rows)?.as_slice())?;
            return out.value(&(tree.leaf_size as u32));
        }
        _ => {}
    }
    #[cfg(feature = "all-indexes")]
    return super::others::write(index, out);
    #[cfg(not(feature = "all-indexes"))]
    Err(FileError::Unsaveable { what: format!("the index {:?}", index.name()) })
}

/// The index as the built-in type whose name it has.
pub(super) fn built_in<S: Any>(index: &dyn Index<impl Float>) -> Result<&S, FileError> {
    let what = || "an index that takes the name of a built-in one".into();
    (index.engine() as &dyn Any)
        .downcast_ref()
        .ok_or_else(|| FileError::Unsaveable { what: what() })
}

/// Reads the structure that the header names, to be searched for about this many queries.
#[cfg_attr(not(feature = "all-indexes"), allow(unused_variables, reason = "only a scan uses them"))]
pub(super) fn read<T: Float>(
    source: &mut Source,
    header: &Header,
    queries: usize,
) -> Result<Box<dyn Index<T>>, FileError> {
    Ok(match header.kind {
        IndexKind::Linear => {
            let (space, points) = scans::read_rows(source, header)?;
            Box::new(LinearScan { space, points })
        }
        IndexKind::KdTree => Box::new(read_kd_tree(source, header.space()?, header.rows)?),
        IndexKind::ClassicKdTree => Box::new(read_classic(source, header.space()?, header.rows)?),
        #[cfg(feature = "all-indexes")]
        _ => super::others::read(source, header, queries)?,
        #[cfg(not(feature = "all-indexes"))]
        kind => return Err(FileError::NotCompiled { kind }),
    })
}

fn write_kd_tree<T: Float>(tree: &kd_tree::KdTree<T>, out: &mut Writer) -> Result<(), FileError> {
    out.value(&(LEAF as u32))?;
    out.array(tree.order())?;
    let bytes = tree.len() * tree.space().width() * size_of::<T>();
    out.section(bytes, |out| tree.write_leaves(|points| out.put(points)))
}

fn read_kd_tree<T: Float>(
    source: &mut Source,
    space: Space<T>,
    rows: usize,
) -> Result<KdTree<T>, FileError> {
    let leaf_size = source.leaf_size()?;
    if leaf_size != LEAF {
        return Err(FileError::invalid(format!("its leaves have {leaf_size} rows, not {LEAF}")));
    }
    if !kd_tree::KdTree::serves(&space) {
        return Err(Error::unsupported(IndexKind::KdTree.name(), &space).into());
    }
    let order: Vec<u32> = source.array(rows as u64)?;
    source.begin::<T>((rows as u64).saturating_mul(space.width() as u64))?;
    let read_leaves = || Leaves::read(space, rows, |points| source.fill(points));
    let (leaves, permutation) = parallel::beside(rows, read_leaves, || check_permutation(&order));
    let leaves = leaves?;
    source.end()?;
    permutation?;
    let tree = leaves.into_tree(&order)?;
    tree.misplaced_node().map_or(Ok(KdTree(tree)), |node| Err(FileError::wrong_side(node)))
}

fn read_classic<T: Float>(
    source: &mut Source,
    space: Space<T>,
    rows: usize,
) -> Result<ClassicKdTree<T>, FileError> {
    if !space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes) {
        return Err(Error::unsupported(IndexKind::ClassicKdTree.name(), &space).into());
    }
    let (order, points, positions) = read_in_order(source, &space, rows)?;
    let points = points.select(&Vec::from_iter(positions.iter().map(|&at| at as usize)))?;
    let leaf_size = if source.version > 1 { source.leaf_size()? } else { 1 };
    let tree = ClassicKdTree { space, points, order, leaf_size };
    check_sides(&tree, &tree.order, 0, 0)?;
    Ok(tree)
}

/// Checks that every row of a subtree, which starts at the position `first`, is on the right side of
/// each plane above it.
fn check_sides<T: Float>(
    tree: &ClassicKdTree<T>,
    subtree: &[u32],
    first: usize,
    depth: usize,
) -> Result<(), FileError> {
    if subtree.len() <= tree.leaf_size {
        return Ok(());
    }
    let (left, root, right) = parts(subtree);
    let coordinate = |row: &u32| tree.points.row(*row as usize)[depth % tree.points.dimension()];
    let plane = coordinate(&root);
    if left.iter().any(|row| coordinate(row) > plane)
        || right.iter().any(|row| coordinate(row) < plane)
    {
        return Err(FileError::wrong_side(first + left.len()));
    }
    check_sides(tree, left, first, depth + 1)?;
    check_sides(tree, right, first + left.len() + 1, depth + 1)
}
