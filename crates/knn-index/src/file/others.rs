//! The sections of the structures that the smallest build leaves out.

use knn_metric::space::Space;
use knn_metric::{Float, SparsePoints};

use super::order::read_in_order;
use super::source::Source;
use super::structures::built_in;
use super::{FileError, Header, Writer, codes};
use crate::kind::IndexKind;
use crate::search::Index;
use crate::sparse::SparseIndex;
use crate::trees::{BallTree, BucketKdTree, CoverTree, Rows, VpTree};
use crate::tuned::QuantizedScan;

pub(super) fn write<T: Float>(index: &dyn Index<T>, out: &mut Writer) -> Result<(), FileError> {
    match index.kind() {
        Some(IndexKind::Quantized) => codes::write(built_in::<QuantizedScan<T>>(index)?, out),
        Some(IndexKind::BucketKdTree) => {
            let tree = built_in::<BucketKdTree<T>>(index)?;
            let splits = tree.split_list();
            out.array(&tree.rows.order)?;
            out.array(tree.rows.points.as_slice())?;
            out.value(&(tree.leaf_size() as u32, splits.len() as u32))?;
            out.array(splits.as_flattened())
        }
        // Rows in any order make a valid ball tree, so the order is all that is saved.
        Some(IndexKind::BallTree) => write_rows(&built_in::<BallTree<T>>(index)?.rows, out),
        Some(IndexKind::VpTree) => {
            let tree = built_in::<VpTree<T>>(index)?;
            write_rows(&tree.rows, out)?;
            out.array(&tree.vantage_positions())
        }
        // Loading builds the same cover tree again.
        Some(IndexKind::CoverTree) => {
            let tree = built_in::<CoverTree<T>>(index)?;
            out.array(&tree.rows.copy(0..tree.len()))?;
            out.value(&(tree.leaf_size() as u32))
        }
        // The lists of an inverted index are made again too.
        _ => {
            let points = built_in::<SparseIndex<T>>(index)?.points();
            out.value(&(points.dimension() as u32))?;
            out.array(&Vec::from_iter(points.rows().map(|row| row.columns.len() as u32)))?;
            out.array(points.columns())?;
            out.array(points.values())
        }
    }
}

pub(super) fn read<T: Float>(
    source: &mut Source,
    header: &Header,
    queries: usize,
) -> Result<Box<dyn Index<T>>, FileError> {
    if IndexKind::SPARSE.contains(&header.kind) {
        return Ok(Box::new(read_sparse(source, header)?));
    }
    let (space, len) = (header.space()?, header.rows);
    Ok(match header.kind {
        IndexKind::BucketKdTree => Box::new(read_bucket(source, space, len)?),
        IndexKind::BallTree => Box::new(BallTree::of_rows(read_rows(source, space, len)?)?),
        IndexKind::VpTree => Box::new(read_vp_tree(source, space, len)?),
        IndexKind::CoverTree => {
            let points = source.points(&space, len)?;
            Box::new(CoverTree::in_space(space, points, source.leaf_size()?)?)
        }
        _ => Box::new(codes::read(source, header, queries)?),
    })
}

fn write_rows<T: Float>(rows: &Rows<T>, out: &mut Writer) -> Result<(), FileError> {
    out.array(&rows.order)?;
    out.array(rows.points.as_slice())?;
    out.value(&(rows.leaf_size as u32))
}

fn read_rows<T: Float>(
    source: &mut Source,
    space: Space<T>,
    len: usize,
) -> Result<Rows<T>, FileError> {
    let (order, points, positions) = read_in_order(source, &space, len)?;
    Ok(Rows { space, order, points, positions, leaf_size: source.leaf_size()?, build_calls: 0 })
}

fn read_bucket<T: Float>(
    source: &mut Source,
    space: Space<T>,
    len: usize,
) -> Result<BucketKdTree<T>, FileError> {
    BucketKdTree::check_metric(&space)?;
    let (order, points, positions) = read_in_order(source, &space, len)?;
    let (leaf_size, splits): (u32, u32) = source.value()?;
    let rows =
        Rows { space, order, points, positions, leaf_size: leaf_size as usize, build_calls: 0 };
    let splits = source.array(2 * u64::from(splits))?;
    let tree = BucketKdTree::of_splits(rows, splits.as_chunks().0);
    let tree = tree.ok_or_else(|| FileError::invalid("its splits do not make a tree"))?;
    tree.misplaced_node().map_or(Ok(tree), |node| Err(FileError::wrong_side(node)))
}

fn read_vp_tree<T: Float>(
    source: &mut Source,
    space: Space<T>,
    len: usize,
) -> Result<VpTree<T>, FileError> {
    let rows = read_rows(source, space, len)?;
    let nodes = rows.nodes();
    let positions: Vec<u32> = source.array(nodes.len() as u64)?;
    let mut vantage_rows = Vec::new();
    for (node, ([first, second], position)) in nodes.into_iter().zip(positions).enumerate() {
        let position = position as usize;
        if !rows.positions(first.start..second.end).contains(&position) {
            return Err(FileError::invalid(format!("node {node} lacks its vantage point")));
        }
        vantage_rows.push(rows.order[position]);
    }
    let tree = VpTree::of_rows(rows, vantage_rows)?;
    tree.misplaced_node().map_or(Ok(tree), |node| Err(FileError::wrong_side(node)))
}

fn read_sparse<T: Float>(
    source: &mut Source,
    header: &Header,
) -> Result<SparseIndex<T>, FileError> {
    let dimension = source.value::<u32>()? as usize;
    let mut starts = vec![0_usize];
    for length in source.array::<u32>(header.rows as u64)? {
        starts.push(starts[starts.len() - 1].saturating_add(length as usize));
    }
    let entries = starts[header.rows] as u64;
    let (columns, values) = (source.array(entries)?, source.array(entries)?);
    let points = SparsePoints::new(starts, columns, values, dimension)?;
    let space = Space::restore(header.metric.clone(), dimension)?;
    Ok(SparseIndex::in_space(header.kind, space, points)?)
}
