use std::ops::ControlFlow;
use std::sync::Arc;

use knn_engine::progress::Meter;

use crate::error::Error;

/// Counts finished queries, and lets any thread cancel the searches that
/// [watch](crate::Search::watch) it. Clones share one count and one flag.
///
/// ```
/// # use knn_index::{Error, Euclidean, Index, KdTree, Points, Progress, Search};
/// let tree = KdTree::build(&Points::new(vec![0.0, 1.0, 2.0], 1)?, Euclidean)?;
/// let progress = Progress::new();
/// let search = Search::nearest(1).watch(&progress);
/// tree.search_rows(0..3, search)?;
/// assert_eq!(progress.done(), 3);
///
/// progress.cancel(); // Usually on a clone, in another thread.
/// assert_eq!(tree.search_rows(0..3, search), Err(Error::Cancelled));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Progress(pub(super) Arc<Meter>);

impl Progress {
    /// A count of zero that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`new`](Self::new), with a function that is given the count so far, and cancels by
    /// returning a break. The searching threads call it many times a second, possibly at once and
    /// with a count that has not changed, so it should be quick.
    pub fn with_callback(
        callback: impl Fn(u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Meter::with_callback(Box::new(callback))))
    }

    /// A handle for work whose queries are counted elsewhere. Cancelling this one cancels it too, and
    /// its searches still give this one's callback its turns, but they add nothing to the count.
    pub fn uncounted(&self) -> Self {
        let counted = self.clone();
        Self::with_callback(move |_| match counted.advance(0) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        })
    }

    /// Makes running and later searches fail with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether it has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// The number of finished queries. Those of a batch that failed are not counted a second time
    /// when they are searched again.
    pub fn done(&self) -> u64 {
        self.0.done()
    }

    /// Counts more finished queries, calls the callback, and fails if the work has been cancelled.
    pub fn advance(&self, queries: u64) -> Result<(), Error> {
        Ok(self.0.advance(queries)?)
    }
}
