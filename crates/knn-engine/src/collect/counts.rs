/// The work that one search took, from `Index::profile`.
///
/// A *call* is one distance, whether the metric's own function or a vector kernel works it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The rows whose distance from the query was computed.
    pub distances: u64,
    /// The tree nodes visited, leaves included.
    pub nodes: u64,
    /// The rows that a shortcut ruled out without their distance.
    pub discarded: u64,
    /// The calls that only steer the search: distances to vantage points, centres, planes and boxes.
    pub other_calls: u64,
    /// The rows that were read in a cheaper form, as an 8-bit code or by a vector estimate. These
    /// are not calls.
    pub codes: u64,
}

impl Counts {
    /// The work of a search that computes this many distances and does nothing else.
    #[doc(hidden)]
    pub fn of_distances(distances: usize) -> Self {
        Self { distances: distances as u64, ..Self::default() }
    }

    /// All calls of the metric. This is the figure by which to compare structures.
    pub fn calls(&self) -> u64 {
        self.distances + self.other_calls
    }
}
