/// A stable sort of items that each come with a key below `keys`. It takes O(items + keys).
/// Returns the sorted items, and the position at which each key's items end.
///
/// ```
/// # use knn_engine::counting_sort;
/// let by_cell = counting_sort([(1, 'a'), (0, 'b'), (1, 'c')].into_iter(), 2);
/// assert_eq!(by_cell, (vec!['b', 'a', 'c'], vec![1, 3]));
/// ```
pub fn counting_sort<I: Copy + Default>(
    items: impl ExactSizeIterator<Item = (usize, I)> + Clone,
    keys: usize,
) -> (Vec<I>, Vec<usize>) {
    // Each key's count is replaced by the position at which its items start.
    let mut starts = vec![0; keys];
    items.clone().for_each(|(key, _)| starts[key] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = vec![I::default(); items.len()];
    for (key, item) in items {
        sorted[starts[key]] = item;
        starts[key] += 1;
    }
    (sorted, starts)
}
