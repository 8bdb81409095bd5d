//! Where work runs: without the interpreter lock, and in pools that belong to this process.
//!
//! A forked process has none of its parent's threads, so rayon's global pool must never get a job.
//! It is given one thread, which tells the libraries not to share out a search that is made on the
//! calling thread.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Duration;

use knn_index::structure::repays_threads;
use knn_model::{Float, Index, Progress, Search};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Failure, Result};

/// How often a thread that waits for a pool checks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// It is only locked under the interpreter lock. A fork holds that too, so no child finds it locked.
static POOLS: Mutex<Pools> = Mutex::new(Pools { process: 0, cores: 0, pools: Vec::new() });

struct Pools {
    process: u32,
    cores: usize,
    pools: Vec<Arc<ThreadPool>>,
}

/// scikit-learn's `n_jobs`, except that `None` is all cores.
pub type Jobs = Option<isize>;

/// The threads for one call.
pub struct Threads(Option<Arc<ThreadPool>>);

impl Threads {
    /// The calling thread alone, for a search or a vote that is not worth waking another.
    pub fn here(_: Python<'_>) -> Self {
        start_global_pool();
        Self(None)
    }

    pub fn pool(py: Python<'_>, jobs: Jobs) -> Result<Self> {
        pool(py, jobs).map(|pool| Self(Some(pool)))
    }

    /// The pool if the work is long enough to share, and otherwise the calling thread.
    pub fn shared_if(is_long: bool, py: Python<'_>, jobs: Jobs) -> Result<Self> {
        if is_long { Self::pool(py, jobs) } else { Ok(Self::here(py)) }
    }

    /// The threads that suit a search of `index` for this many queries.
    pub fn for_search<T: Float>(
        py: Python<'_>,
        index: &dyn Index<T>,
        queries: usize,
        search: Search<'_, T>,
        jobs: Jobs,
    ) -> Result<Self> {
        Self::shared_if(repays_threads(index, queries, search), py, jobs)
    }

    /// Runs a short step, which Ctrl-C cannot interrupt.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        py.detach(|| match &self.0 {
            Some(pool) => pool.install(|| guard(work)),
            None => guard(work),
        })
    }

    /// Runs a search of any length. Ctrl-C cancels the `Progress` that the search is given.
    pub fn run_watched<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Progress) -> Result<R> + Send,
    ) -> Result<R> {
        let progress = &Progress::new();
        self.run_with(py, progress, || work(progress))
    }

    /// The same, for work that watches a `progress` already.
    pub fn run_with<R: Send>(
        &self,
        py: Python<'_>,
        progress: &Progress,
        work: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        let Some(pool) = &self.0 else { return self.run(py, work) };
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(guard(work))));
            wait(py, receiver, progress)
        })
    }
}

/// Runs a job that builds an index, which cannot be cancelled. On Ctrl-C it returns at once, and
/// the job goes on in the background until it next looks at its `Progress`.
pub fn run_detached<R: Send + 'static>(
    py: Python<'_>,
    jobs: Jobs,
    work: impl FnOnce(Progress) -> Result<R> + Send + 'static,
) -> Result<R> {
    let (sender, receiver) = channel();
    let progress = Progress::new();
    let watched = progress.clone();
    pool(py, jobs)?.spawn(move || drop(sender.send(guard(|| work(watched)))));
    wait(py, receiver, &progress)
}

/// Waits for a job's result. Python only handles signals on its own thread, so that thread checks
/// for them meanwhile.
fn wait<R: Send>(py: Python<'_>, mut job: Receiver<Result<R>>, progress: &Progress) -> Result<R> {
    loop {
        let job = &mut job;
        match py.detach(move || job.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| progress.cancel())?
            }
            Err(error) => return Err(PyRuntimeError::new_err(error.to_string()).into()),
        }
    }
}

/// rayon tries only once to start its global pool. So the first work of any kind starts it, and not
/// a later search, which may come when there is no memory left for a thread.
fn start_global_pool() {
    static GLOBAL: Once = Once::new();
    GLOBAL.call_once(|| drop(ThreadPoolBuilder::new().num_threads(1).build_global()));
}

fn pool(_: Python<'_>, jobs: Jobs) -> Result<Arc<ThreadPool>> {
    start_global_pool();
    let mut all = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if all.process != std::process::id() {
        // Dropping a parent's pool would take locks that its threads may have held.
        all.pools.drain(..).for_each(std::mem::forget);
        all.cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        all.process = std::process::id();
    }
    let threads = match jobs.unwrap_or(-1) {
        jobs @ ..0 => all.cores.saturating_add_signed(jobs + 1).max(1),
        0 => return Err(Failure::invalid("n_jobs == 0 has no meaning")),
        jobs => all.cores.min(jobs.unsigned_abs()),
    };
    if let Some(pool) = all.pools.iter().find(|pool| pool.current_num_threads() == threads) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    all.pools.push(pool.clone());
    Ok(pool)
}

/// The libraries promise not to panic. If one did, Python would get an ordinary exception.
fn guard<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(PyRuntimeError::new_err("an internal error in knn_rs").into()))
}
