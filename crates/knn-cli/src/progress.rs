//! A progress bar on standard error, for work that turns out to take a while.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const STEPS: u64 = 1000;

/// It shows only in a terminal, and is cleared when it is dropped.
pub struct Progress {
    doing: &'static str,
    wanted: bool,
    start: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let wanted = io::stderr().is_terminal();
        Self { doing, wanted, start: Instant::now(), bar: OnceLock::new() }
    }

    /// For work that prints as it goes, which in a terminal is its own sign of life.
    pub fn beside_output(doing: &'static str) -> Self {
        let progress = Self::new(doing);
        Self { wanted: progress.wanted && !io::stdout().is_terminal(), ..progress }
    }

    /// Says what share of the work is done.
    pub fn set(&self, done: f64) {
        let elapsed = self.start.elapsed();
        if !self.wanted || elapsed < PATIENCE || done <= 0.0 {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{prefix} {bar:30} {percent}% {msg}");
            let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.unwrap_or(ProgressStyle::default_bar())).with_prefix(self.doing)
        });
        let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / done);
        bar.set_position((done * STEPS as f64) as u64);
        bar.set_message(format!("{} left", HumanDuration(left.unwrap_or_default())));
    }

    /// As the callback that evaluation takes.
    pub fn counter(self) -> impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync {
        move |done, total| {
            self.set(done as f64 / total.max(1) as f64);
            ControlFlow::Continue(())
        }
    }
}
