//! A distance of your own: on a clock, half past eleven at night is close to one in the morning.

use knn_model::{Error, Euclidean, Metric, Points, Regressor};

/// Hours apart, the shorter way round the day.
#[derive(Debug)]
struct TimeOfDay;

impl Metric<f64> for TimeOfDay {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let gap = (a[0] - b[0]).abs() % 24.0;
        gap.min(24.0 - gap)
    }
}

/// The temperature at `hour`, as the mean of the two nearest readings.
fn temperature(metric: impl Metric<f64>, hour: f64) -> Result<f64, Error> {
    let hours = Points::new(vec![1.0, 6.0, 12.0, 16.0, 22.0], 1)?;
    let degrees = [8.0, 7.0, 19.0, 22.0, 12.0];
    Regressor::params().k(2).metric(metric).fit(&hours, &degrees)?.predict_one(&[hour])
}

fn main() -> Result<(), Error> {
    println!("At 23:30, with hours on a line:  {} °C", temperature(Euclidean, 23.5)?);
    println!("At 23:30, with hours on a clock: {} °C", temperature(TimeOfDay, 23.5)?);
    Ok(())
}

#[test]
fn the_clock_finds_a_neighbor_across_midnight() {
    assert_eq!(temperature(TimeOfDay, 23.5), Ok((12.0 + 8.0) / 2.0));
    assert_eq!(temperature(Euclidean, 23.5), Ok((12.0 + 22.0) / 2.0));
}
