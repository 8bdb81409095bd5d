use super::shortlist::Shortlist;
use crate::collect::Candidates;

/// One of `count` parts of the rows, for one thread.
#[derive(Clone, Copy)]
pub(crate) struct Shard {
    pub number: usize,
    pub count: usize,
}

/// One query on its way through the scan.
pub(crate) struct QueryState<'q, T> {
    /// Its values and whatever follows them, so that its last columns load as a whole group.
    pub query: &'q [T],
    /// An upper bound on the reduced distances in its answer.
    pub limit: T,
    pub found: Candidates<T>,
    /// How many rows have had their real distance from it computed.
    pub measured: usize,
    /// How many rows' codes or estimates it has read. Only a query that is alone counts its codes.
    pub codes: usize,
    /// Whether `found` is its final answer.
    pub done: bool,
    /// Storage for its shortlist in the next query batch.
    pub spare: Shortlist,
}

impl<'q, T: Default> QueryState<'q, T> {
    pub fn new(query: &'q [T], limit: T) -> Self {
        let (found, spare) = Default::default();
        Self { query, limit, found, measured: 0, codes: 0, done: false, spare }
    }
}
