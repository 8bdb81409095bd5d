//! The order in which a tree keeps its rows.

use knn_metric::space::Space;
use knn_metric::{Buffer, Float, Points};

use super::FileError;
use super::source::Source;

/// Refuses anything but the numbers below `rows.len()`, each once.
pub(super) fn check_permutation(rows: &[u32]) -> Result<(), FileError> {
    let mut seen = Buffer::<u64>::zeroed(rows.len().div_ceil(64))?;
    for &row in rows {
        let (word, bit) = (row as usize / 64, 1 << (row % 64));
        if row as usize >= rows.len() {
            let rows = rows.len();
            return Err(FileError::invalid(format_args!(
                "there is no row {row} among {rows} rows"
            )));
        }
        if seen[word] & bit != 0 {
            return Err(FileError::invalid(format_args!("row {row} is there twice")));
        }
        seen[word] |= bit;
    }
    Ok(())
}

/// Reads an order of the rows, and then their points in that order. It also returns each row's position.
pub(super) fn read_in_order<T: Float>(
    source: &mut Source,
    space: &Space<T>,
    rows: usize,
) -> Result<(Vec<u32>, Points<T>, Vec<u32>), FileError> {
    let order = source.array(rows as u64)?;
    check_permutation(&order)?;
    let mut positions = vec![0; rows];
    order.iter().zip(0..).for_each(|(&row, position)| positions[row as usize] = position);
    Ok((order, source.points(space, rows)?, positions))
}
