//! Counting finished queries, and cancelling a search.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::error::Error;

/// Is given the count so far, and cancels by returning a break.
pub type Callback = Box<dyn Fn(u64) -> ControlFlow<()> + Send + Sync>;

/// The count and the flag that all clones of a user's `Progress` share.
#[derive(Default)]
pub struct Meter {
    cancelled: AtomicBool,
    /// The queries finished, less those of batches that then failed.
    count: AtomicU64,
    /// The highest `count` so far. Users see this one, so that it never falls.
    highest: AtomicU64,
    callback: Option<Callback>,
}

impl Meter {
    /// A count of zero, which calls `callback` whenever it is advanced.
    pub fn with_callback(callback: Callback) -> Self {
        Self { callback: Some(callback), ..Self::default() }
    }

    /// Makes running and later searches fail.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether it has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The number of finished queries.
    pub fn done(&self) -> u64 {
        self.highest.load(Relaxed)
    }

    /// Counts more finished queries, calls the callback, and fails if the work has been cancelled.
    pub fn advance(&self, queries: u64) -> Result<(), Error> {
        let count = self.count.fetch_add(queries, Relaxed).saturating_add(queries);
        let done = self.highest.fetch_max(count, Relaxed).max(count);
        if self.callback.as_ref().is_some_and(|callback| callback(done).is_break()) {
            self.cancel();
        }
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Takes back the queries of a batch that failed.
    pub fn retract(&self, queries: u64) {
        self.count.fetch_sub(queries, Relaxed);
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{{ done: {}, cancelled: {} }}", self.done(), self.is_cancelled())
    }
}
