use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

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
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    cancelled: AtomicBool,
    /// The queries finished, less those of batches that then failed.
    count: AtomicU64,
    /// The highest `count` so far. Users see this one, so that it never falls.
    highest: AtomicU64,
    callback: Option<Box<dyn Fn(u64) -> ControlFlow<()> + Send + Sync>>,
}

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
        Self(Arc::new(State { callback: Some(Box::new(callback)), ..State::default() }))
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
        self.0.cancelled.store(true, Relaxed);
    }

    /// Whether it has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// The number of finished queries. Those of a batch that failed are not counted a second time
    /// when they are searched again.
    pub fn done(&self) -> u64 {
        self.0.highest.load(Relaxed)
    }

    /// Counts more finished queries, calls the callback, and fails if the work has been cancelled.
    pub fn advance(&self, queries: u64) -> Result<(), Error> {
        let count = self.0.count.fetch_add(queries, Relaxed).saturating_add(queries);
        let done = self.0.highest.fetch_max(count, Relaxed).max(count);
        if self.0.callback.as_ref().is_some_and(|callback| callback(done).is_break()) {
            self.cancel();
        }
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Takes back the queries of a batch that failed.
    pub(crate) fn retract(&self, queries: u64) {
        self.0.count.fetch_sub(queries, Relaxed);
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Progress {{ done: {}, cancelled: {} }}", self.done(), self.is_cancelled())
    }
}
