use std::collections::BTreeMap;

/// The different labels of some rows, in ascending order. A label's place is its *code*.
///
/// ```
/// let (classes, codes) = knn_model::Classes::encode(&["yak", "ant", "yak"]);
/// assert_eq!((classes.labels(), codes), (&["ant", "yak"][..], vec![1, 0, 1]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes<L> {
    labels: Vec<L>,
}

impl<L: Ord + Clone> Classes<L> {
    /// The classes of `labels`, and each label's code, in O(rows x log classes).
    pub fn encode<'a>(labels: impl IntoIterator<Item = &'a L>) -> (Self, Vec<u32>)
    where
        L: 'a,
    {
        let mut arrivals = BTreeMap::new();
        let arrival = |label| {
            let next = arrivals.len() as u32;
            *arrivals.entry(label).or_insert(next)
        };
        let mut codes: Vec<u32> = labels.into_iter().map(arrival).collect();
        let mut places = vec![0; arrivals.len()];
        for (&arrival, place) in arrivals.values().zip(0..) {
            places[arrival as usize] = place;
        }
        codes.iter_mut().for_each(|code| *code = places[*code as usize]);
        (Self { labels: arrivals.into_keys().cloned().collect() }, codes)
    }
}

impl<L> Classes<L> {
    /// Each class's label, by code.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }
}
