use knn_metric::{Float, Points};

/// `count` rows, spread evenly over the points. Stepping by the golden ratio keeps the sample
/// from following any period in the order of the rows.
pub(crate) fn sample<T: Float>(
    points: &Points<T>,
    count: usize,
) -> impl ExactSizeIterator<Item = &[T]> {
    const GOLDEN: u32 = 0x9e37_79b9;
    let share = move |i: usize| u64::from((i as u32 + 1).wrapping_mul(GOLDEN));
    (0..count).map(move |i| points.row(((share(i) * points.len() as u64) >> 32) as usize))
}
