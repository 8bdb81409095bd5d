//! A distance of your own: on a clock, half past eleven at night is close to one in the morning.

use knn_index::conformance::Suite;
use knn_index::{Rounding, Shortcuts};
use knn_model::{Error, Euclidean, Metric, Points, Regressor};

/// Hours apart, the shorter way round the day, for hours from 0 to 24.
#[derive(Debug)]
struct TimeOfDay;

impl Metric<f64> for TimeOfDay {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let gap = (a[0] - b[0]).abs();
        gap.min(24.0 - gap)
    }

    /// These let a tree skip rows. Without them, every query measures every row.
    fn shortcuts(&self, _dimension: usize) -> Option<Shortcuts> {
        Some(Shortcuts {
            // Seen from 23:00, moving 1:00 towards it on the number line takes it farther away.
            boxes: false,
            triangle: true,
            // Only the first subtraction rounds, and its result is at most 24.
            rounding: Rounding { relative: 0.0, absolute: 24.0 * f64::EPSILON },
        })
    }
}

/// A false claim would lose neighbours without an error, so the claims are put to the test.
fn check_claims() -> Result<(), Error> {
    let minutes = (0..24 * 60).map(|minute| f64::from(minute) / 60.0);
    Suite::new(100).check_metric(TimeOfDay, &Points::new(minutes.collect(), 1)?);
    Ok(())
}

/// The temperature at `hour`, as the mean of the two nearest readings.
fn temperature(metric: impl Metric<f64>, hour: f64) -> Result<f64, Error> {
    let hours = Points::new(vec![1.0, 6.0, 12.0, 16.0, 22.0], 1)?;
    let degrees = [8.0, 7.0, 19.0, 22.0, 12.0];
    Regressor::params().k(2).metric(metric).fit(&hours, &degrees)?.predict_one(&[hour])
}

fn main() -> Result<(), Error> {
    check_claims()?;
    println!("At 23:30, with hours on a line:  {} °C", temperature(Euclidean, 23.5)?);
    println!("At 23:30, with hours on a clock: {} °C", temperature(TimeOfDay, 23.5)?);
    Ok(())
}

#[test]
fn the_clocks_claims_hold() {
    check_claims().unwrap();
}

#[test]
fn the_clock_finds_a_neighbor_across_midnight() {
    assert_eq!(temperature(TimeOfDay, 23.5), Ok((12.0 + 8.0) / 2.0));
    assert_eq!(temperature(Euclidean, 23.5), Ok((12.0 + 22.0) / 2.0));
}
