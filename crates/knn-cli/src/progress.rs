//! A line of progress on standard error, for work that turns out to take a while.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::{LazyLock, Once};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// Work that takes less than this shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);
/// The bar counts whole steps, and the work is divided into this many.
const STEPS: u64 = 1_000_000;
const TEMPLATE: &str = "{prefix}: {percent}%, {eta} left";

/// The lines that are showing. It draws them only if standard error is a terminal.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// It shows only in a terminal, and is cleared when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    wanted: bool,
    shown: Once,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::hidden().with_style(style).with_prefix(doing);
        bar.set_length(STEPS);
        Self { bar: bar.with_finish(ProgressFinish::AndClear), wanted: true, shown: Once::new() }
    }

    /// For work that prints as it goes, which in a terminal is its own sign of life.
    pub fn beside_output(doing: &'static str) -> Self {
        Self { wanted: !io::stdout().is_terminal(), ..Self::new(doing) }
    }

    /// Says what fraction of the work is done.
    pub fn set(&self, done: f64) {
        if self.wanted && done > 0.0 && self.bar.elapsed() >= PATIENCE {
            self.shown.call_once(|| drop(SCREEN.add(self.bar.clone())));
        }
        self.bar.set_position((done * STEPS as f64) as u64);
    }

    /// As the callback that evaluation takes.
    pub fn counter(self) -> impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync {
        move |done, total| {
            self.set(done as f64 / total.max(1) as f64);
            ControlFlow::Continue(())
        }
    }
}

/// Takes any line of progress off the terminal while `write` writes there.
pub fn suspend<R>(write: impl FnOnce() -> R) -> R {
    SCREEN.suspend(write)
}

/// Standard output, whose lines never run into a line of progress in the same terminal.
pub struct BelowProgress;

impl Write for BelowProgress {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout();
        let written = match out.is_terminal() {
            true => suspend(|| out.write_all(bytes)),
            false => out.write_all(bytes),
        };
        written.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

#[test]
fn only_work_that_has_taken_a_while_shows() {
    let mut progress = Progress::new("Testing");
    progress.set(0.25);
    assert!(!progress.shown.is_completed());

    progress.bar = progress.bar.with_elapsed(PATIENCE);
    progress.set(0.5);
    assert!(progress.shown.is_completed());
    assert_eq!(progress.bar.position(), STEPS / 2);
}
