//! One job of `spatial.py` or `dynamic.py`, which a worker gets as its arguments.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::Result;

/// A sliding map holds this many points. In each of its frames it gains and loses some, and is queried.
pub const WINDOW: usize = 400_000;
pub const FRAMES: usize = 100;
pub const FRAME: usize = 2_000;
pub const QUERIES: usize = 10_000;

/// Files of `f32` points and queries, and a number whose meaning depends on the work.
pub struct Job {
    pub work: String,
    pub dimension: usize,
    pub points: String,
    pub queries: String,
    pub number: f64,
}

impl Job {
    pub fn from_arguments() -> Result<Self> {
        let arguments: Vec<_> = std::env::args().skip(1).collect();
        let [work, dimension, points, queries, number] =
            arguments.try_into().map_err(|_| "usage: WORK DIMENSION POINTS QUERIES NUMBER")?;
        Ok(Self { work, dimension: dimension.parse()?, points, queries, number: number.parse()? })
    }
}

/// Prints the name, the median time of five runs after a warm-up, and what `check` makes of the
/// result, by which the libraries' answers are compared.
pub fn report<R>(name: &str, mut work: impl FnMut() -> R, check: impl FnOnce(R) -> usize) {
    let checksum = check(work());
    let mut times = [(); 5].map(|()| {
        let start = Instant::now();
        let _kept = black_box(work());
        start.elapsed()
    });
    times.sort();
    print_time(name, times[2], checksum as f64);
}

/// Reports the time that one thread takes for all queries, each of which finds a number of rows.
pub fn report_each<Q>(name: &str, queries: &[Q], mut rows: impl FnMut(&Q) -> usize) {
    report(name, || queries.iter().map(&mut rows).sum(), |total| total);
}

pub fn print_time(name: &str, time: Duration, checksum: f64) {
    println!("{name}\t{}\t{checksum}", time.as_secs_f64());
}
