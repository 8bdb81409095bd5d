//! Splits, scores, cross-validation and grids.

mod calibration;
mod evaluation;
mod own_index;
mod properties;
mod scores;
mod sparse;
mod splits;
mod textbook;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED`, which `proptest!`
/// reads over this, asks for more or for others.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
