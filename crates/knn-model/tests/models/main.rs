//! Models, from the table that they are fitted on to the file that they are saved in.

mod lists;
mod options;
mod predictions;
mod saving;
mod scaling;
mod tables;
mod ties;
mod voting;

use knn_model::{Points, Targets};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED`, which `proptest!`
/// reads over this, asks for more or for others.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn line(values: &[f64]) -> Points<f64> {
    Points::from_slice(values, 1).unwrap()
}

fn numbers(values: &[f64]) -> Targets {
    Targets::numbers(values).unwrap()
}
