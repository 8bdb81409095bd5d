//! Lists the rows in an axis-aligned box.

use knn_metric::space::Space;
use knn_metric::{Error as MetricError, Float};

use super::index::Index;
use crate::error::{Error, short_name};

/// An index that has to copy its rows out is asked for about this many values at a time.
const BLOCK: usize = 1 << 14;

/// Checks that these are the corners of a box in the coordinates that the space stores.
pub(crate) fn check<T: Float>(space: &Space<T>, low: &[T], high: &[T]) -> Result<(), Error> {
    if space.maps_rows() {
        return Err(Error::BoxOfMappedRows { metric: short_name(&**space.metric()) });
    }
    let expected = space.dimension();
    if let Some(found) = [low.len(), high.len()].into_iter().find(|&len| len != expected) {
        return Err(MetricError::Dimension { expected, found }.into());
    }
    let is_ordered = |column: usize| low[column] <= high[column];
    match (0..expected).find(|&column| !is_ordered(column)) {
        Some(column) => {
            Err(Error::BoxSide { column, low: low[column].to_f64(), high: high[column].to_f64() })
        }
        None => Ok(()),
    }
}

/// Whether a point is in the box, or on its edge.
pub(crate) fn contains<T: Float>(low: &[T], high: &[T], point: &[T]) -> bool {
    point.iter().zip(low).zip(high).all(|((value, low), high)| low <= value && value <= high)
}

/// The rows in a checked box. Only the kd-tree has a quicker way than to look at every row.
pub(crate) fn rows<T: Float>(
    index: &(impl Index<T> + ?Sized),
    low: &[T],
    high: &[T],
) -> Vec<usize> {
    if let Some(tree) = index.kd_tree() {
        return tree.in_box(low, high);
    }
    let (mut inside, step) = (Vec::new(), BLOCK.div_ceil(low.len()));
    for first in (0..index.len()).step_by(step) {
        let values = index.rows_in_space(first..index.len().min(first + step));
        let points = (first..).zip(values.chunks_exact(low.len()));
        inside.extend(points.filter(|(_, point)| contains(low, high, point)).map(|(row, _)| row));
    }
    inside
}
