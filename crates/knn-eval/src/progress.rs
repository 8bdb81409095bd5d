use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::Error;

/// Whom a job tells how far it is.
#[derive(Clone, Default)]
pub(crate) struct Progress(pub Option<Arc<Report>>);

type Report = dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync;

/// One job's count of searched rows.
pub(crate) struct Meter<'a> {
    progress: &'a Progress,
    done: AtomicU64,
    total: u64,
    stopped: AtomicBool,
}

impl Progress {
    pub fn meter(&self, total: usize) -> Meter<'_> {
        Meter { progress: self, done: 0.into(), total: total as u64, stopped: false.into() }
    }
}

impl Meter<'_> {
    /// Counts `rows` more, and fails from the moment that any thread was told to stop.
    pub fn advance(&self, rows: usize) -> Result<(), Error> {
        let Some(report) = &self.progress.0 else { return Ok(()) };
        let done = self.done.fetch_add(rows as u64, Relaxed) + rows as u64;
        if self.stopped.load(Relaxed) || report(done, self.total).is_break() {
            self.stopped.store(true, Relaxed);
            return Err(Error::Stopped);
        }
        Ok(())
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Progress")
    }
}
