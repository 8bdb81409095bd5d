use std::sync::Arc;

use super::Duplicates;

/// The last entry of a list that stands for all training rows that the list does not have, apart from
/// blank texts and one that is left out. They are all equally far, and no row is farther.
pub(crate) const REST: usize = usize::MAX;

/// How to read the lists that a model's own search gives.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    /// The groups of duplicates that entries past the last row stand for.
    pub duplicates: Option<Arc<Duplicates>>,
    /// The number of training rows, if a list may end with the [`REST`] of them.
    pub rows: usize,
    /// The training texts that have no token, in ascending order. They are not in the [`REST`].
    pub blank_rows: Option<Arc<[usize]>>,
    /// The training row that the first query is, if each query is one that was left out.
    pub first_own_row: Option<usize>,
    /// Whether such a row is also left out of the sizes of the classes, as if it had never been there.
    pub is_refit: bool,
}

impl Context {
    pub fn blank_rows(&self) -> &[usize] {
        self.blank_rows.as_deref().unwrap_or_default()
    }
}
