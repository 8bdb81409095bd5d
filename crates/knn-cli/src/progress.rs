//! A line of progress on standard error, for work that turns out to take a while.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);
/// The least time from one line to the next.
const PAUSE: Duration = Duration::from_millis(100);
/// Each line is padded to this, so that it covers the one before.
const WIDTH: usize = 38;

/// It shows only in a terminal, and is cleared when it is dropped.
pub struct Progress {
    doing: &'static str,
    wanted: bool,
    start: Instant,
    /// How long after the start the line was last drawn.
    drawn: Mutex<Option<Duration>>,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let wanted = io::stderr().is_terminal();
        Self { doing, wanted, start: Instant::now(), drawn: Mutex::default() }
    }

    /// For work that prints as it goes, which in a terminal is its own sign of life.
    pub fn beside_output(doing: &'static str) -> Self {
        let mut progress = Self::new(doing);
        progress.wanted &= !io::stdout().is_terminal();
        progress
    }

    /// Says what share of the work is done.
    pub fn set(&self, done: f64) {
        let elapsed = self.start.elapsed();
        if self.wanted
            && done > 0.0
            && let Ok(mut drawn) = self.drawn.try_lock()
            && elapsed >= drawn.map_or(PATIENCE, |last| last + PAUSE)
        {
            *drawn = Some(elapsed);
            draw(&line(self.doing, done, elapsed));
        }
    }

    /// As the callback that evaluation takes.
    pub fn counter(self) -> impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync {
        move |done, total| {
            self.set(done as f64 / total.max(1) as f64);
            ControlFlow::Continue(())
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if matches!(self.drawn.get_mut(), Ok(Some(_))) {
            draw("");
        }
    }
}

fn line(doing: &str, done: f64, elapsed: Duration) -> String {
    let left = match (elapsed.as_secs_f64() * (1.0 - done) / done).ceil() as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    };
    format!("{doing}: {}%, {left} left", (100.0 * done) as u32)
}

/// The cursor goes back to the line's start, so that whatever comes next replaces it.
fn draw(line: &str) {
    let _ = io::stderr().write_all(format!("{line:WIDTH$}\r").as_bytes());
}

#[test]
fn the_time_left_follows_from_the_pace_so_far() {
    assert_eq!(line("Testing", 0.25, Duration::from_secs(2)), "Testing: 25%, 6 s left");
    assert_eq!(line("Tuning", 0.5, Duration::from_secs(600)), "Tuning: 50%, 10 min left");
}
