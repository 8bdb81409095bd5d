/// The items in the order of their keys, which are below `keys`, and otherwise as they came.
pub(crate) fn by_key<I: Copy + Default>(
    items: impl ExactSizeIterator<Item = (usize, I)> + Clone,
    keys: usize,
) -> Vec<I> {
    let (mut starts, mut grouped) = (vec![0; keys], vec![I::default(); items.len()]);
    items.clone().for_each(|(key, _)| starts[key] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for (key, item) in items {
        grouped[starts[key]] = item;
        starts[key] += 1;
    }
    grouped
}
