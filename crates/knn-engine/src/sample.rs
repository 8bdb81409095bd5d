//! Samples of rows that need no random numbers.

use std::borrow::Cow;

use knn_metric::Float;
use knn_metric::space::StoredRows;

/// `count` numbers below `len`, spread evenly. Stepping by the golden ratio keeps them from following
/// any period in the order of the rows.
pub fn positions(len: usize, count: usize) -> impl ExactSizeIterator<Item = usize> {
    const GOLDEN: u32 = 0x9e37_79b9;
    let share = move |i: usize| u64::from((i as u32 + 1).wrapping_mul(GOLDEN));
    (0..count).map(move |i| ((share(i) * len as u64) >> 32) as usize)
}

/// `count` transformed rows, spread evenly over all.
pub fn sample<T: Float>(
    rows: &StoredRows<T>,
    count: usize,
) -> impl ExactSizeIterator<Item = Cow<'_, [T]>> {
    positions(rows.len(), count).map(|row| rows.range(row..row + 1))
}
