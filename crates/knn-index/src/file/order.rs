//! The order in which a tree keeps its rows.

use knn_metric::Buffer;

use super::FileError;

/// Refuses anything but the numbers below `rows.len()`, each once.
pub(crate) fn check_permutation(rows: &[u32]) -> Result<(), FileError> {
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
