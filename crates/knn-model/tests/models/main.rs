//! Models, from the table that they are fitted on to the file that they are saved in.

mod groups;
mod imputing;
mod learned;
mod lists;
mod options;
mod outliers;
mod predictions;
mod saving;
mod scaling;
mod serial;
mod single;
mod sparse;
mod tables;
mod textbook;
mod ties;
mod voting;

use knn_model::{Points, Targets};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED`, which `proptest!`
/// reads over this, asks for more or for others.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A number from 0 to 1 that looks random.
fn noise(seed: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(seed as u64 + 1))) >> 11) as f64 / (1_u64 << 53) as f64
}

fn line(values: &[f64]) -> Points<f64> {
    Points::from_slice(values, 1).unwrap()
}

fn numbers(values: &[f64]) -> Targets {
    Targets::numbers(values).unwrap()
}
