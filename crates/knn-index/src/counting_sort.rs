/// A stable sort of items that each come with a key below `keys`. It takes O(items + keys).
pub(crate) fn counting_sort<I: Copy + Default>(
    items: impl ExactSizeIterator<Item = (usize, I)> + Clone,
    keys: usize,
) -> Vec<I> {
    // Each key's count is replaced by the position at which its items start.
    let mut starts = vec![0; keys];
    items.clone().for_each(|(key, _)| starts[key] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = vec![I::default(); items.len()];
    for (key, item) in items {
        sorted[starts[key]] = item;
        starts[key] += 1;
    }
    sorted
}
