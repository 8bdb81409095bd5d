//! The worker's end of the protocol that `harness/worker.py` describes.

pub mod job;
pub mod models;

use std::error::Error;
use std::fs::File;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use bytemuck::Pod;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Gives a query's rows and true distances, after the clock has stopped.
pub type Answers<'a> = Box<dyn Fn(usize) -> Vec<[f64; 2]> + 'a>;

/// The points that an index is to hold.
pub struct Data<'a> {
    pub float: &'a str,
    pub dimension: usize,
    pub metric: &'a str,
    pub path: &'a str,
}

#[derive(Clone, Copy)]
pub enum Search {
    Batch(usize),
    Single(usize),
    Radius(f64),
    /// The neighbours of every row of the index.
    Rows(usize),
}

/// Adds up the time of the calls that count, so that preparing and freeing stay outside.
#[derive(Default)]
pub struct Clock(Duration);

impl Clock {
    pub fn time<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        self.0 += start.elapsed();
        result
    }
}

/// One library with one set of points.
pub trait Library {
    /// Replaces the index. `queries` is how many it will get, if that is known.
    fn build(&mut self, queries: Option<usize>, clock: &mut Clock) -> Result<()>;

    /// Searches for the queries in the file.
    fn search(&self, search: Search, queries: &str, clock: &mut Clock) -> Result<Answers<'_>>;

    /// The index's name and bytes, if the library tells them.
    fn describe(&self) -> Option<(&str, usize)> {
        None
    }
}

/// Reads a file of bare values.
pub fn read<T: Pod>(path: &str) -> Result<Vec<T>> {
    let mut file = File::open(path)?;
    let mut values = vec![T::zeroed(); file.metadata()?.len() as usize / size_of::<T>()];
    file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

/// Answers requests until the input ends. `load` gives `None` for data that it cannot take.
pub fn serve(load: impl Fn(&Data) -> Result<Option<Box<dyn Library>>>) -> Result<()> {
    let mut library = None;
    for line in io::stdin().lines() {
        match line?.split('\t').collect::<Vec<_>>()[..] {
            ["load", float, dimension, metric, path] => {
                drop(library.take());
                library = load(&Data { float, dimension: dimension.parse()?, metric, path })?;
                println!("{}", library.is_some());
            }
            ["run", ref request @ ..] => run(library.as_deref_mut().ok_or("no points")?, request)?,
            ref request => return Err(format!("unknown request {request:?}").into()),
        }
    }
    Ok(())
}

fn run(library: &mut dyn Library, request: &[&str]) -> Result<()> {
    let [operation, value, build, repeats, count, sample, queries] = *request else {
        return Err(format!("malformed request {request:?}").into());
    };
    let search = match operation {
        "build" => None,
        "batch" => Some(Search::Batch(value.parse()?)),
        "single" => Some(Search::Single(value.parse()?)),
        "radius" => Some(Search::Radius(value.parse()?)),
        "rows" => Some(Search::Rows(value.parse()?)),
        _ => return Err(format!("unknown operation {operation}").into()),
    };
    let (repeats, count): (u32, usize) = (repeats.parse()?, count.parse()?);
    let (mut clock, mut answers) = (Clock::default(), Vec::new());
    for repeat in 1..=repeats {
        if build == "1" {
            // A build and a search of every row are sent no queries.
            library.build((count > 0).then_some(count), &mut clock)?;
        }
        if let Some(search) = search {
            let answer = library.search(search, queries, &mut clock)?;
            if repeat == repeats {
                answers = (0..sample.parse()?).map(answer).collect();
            }
        }
    }
    let seconds = clock.0.as_secs_f64() / f64::from(repeats);
    let (index, bytes) = library.describe().unwrap_or_default();
    println!(r#"{{"seconds":{seconds},"answers":{answers:?},"index":{index:?},"memory":{bytes}}}"#);
    Ok(())
}
