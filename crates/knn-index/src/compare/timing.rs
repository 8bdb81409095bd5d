//! The median time of several runs.

use std::time::{Duration, Instant};

use super::Spread;
use crate::error::Error;

/// Unless their number is given, there are this many runs, or as many as start within `PATIENCE`.
const RUNS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(1);

/// Runs `work` at least once. Gives its last result, its median time, and the spread of the times.
pub(super) fn time<R>(
    runs: Option<usize>,
    work: impl Fn() -> Result<R, Error>,
) -> Result<(R, Duration, Spread), Error> {
    let (first, mut times) = (Instant::now(), Vec::new());
    loop {
        let start = Instant::now();
        let result = work()?;
        times.push(start.elapsed());
        if times.len() >= runs.unwrap_or(RUNS) || runs.is_none() && first.elapsed() > PATIENCE {
            let median = median(&mut times).unwrap_or_default();
            let spread = Spread { runs: times.len(), range: times[0]..=times[times.len() - 1] };
            return Ok((result, median, spread));
        }
    }
}

/// Sorts the times, and gives their median if there are any.
pub(super) fn median(times: &mut [Duration]) -> Option<Duration> {
    times.sort_unstable();
    let below = times.len().checked_sub(1)? / 2;
    Some((times[below] + times[times.len() / 2]) / 2)
}
