//! The worker's end of the protocol that `harness/models.py` describes.

use std::io;

use crate::{Clock, Result, read};

/// A request to fit and predict, or to search a grid.
pub struct Job {
    pub grid: bool,
    pub k: usize,
    pub dimension: usize,
    pub points: Vec<f64>,
    pub labels: Vec<u32>,
    pub queries: Vec<f64>,
}

/// Answers requests until the input ends. `work` does a job once, and gives its answers.
pub fn serve(work: impl Fn(&Job, &mut Clock) -> Result<Vec<f64>>) -> Result<()> {
    for line in io::stdin().lines() {
        let line = line?;
        let [job, k, dimension, repeats, folder] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("malformed request {line:?}").into());
        };
        let job = Job {
            grid: job == "grid",
            k: k.parse()?,
            dimension: dimension.parse()?,
            points: read(&format!("{folder}/points"))?,
            labels: read(&format!("{folder}/labels"))?,
            queries: read(&format!("{folder}/queries"))?,
        };
        let (repeats, mut clock, mut answers): (u32, Clock, _) =
            (repeats.parse()?, Clock::default(), Vec::new());
        for _ in 0..repeats {
            answers = work(&job, &mut clock)?;
        }
        let seconds = clock.0.as_secs_f64() / f64::from(repeats);
        println!(r#"{{"seconds":{seconds},"answers":{answers:?}}}"#);
    }
    Ok(())
}
