//! Points and the distances between them.

mod distances;
mod entry;
mod family;
mod pairs;
mod points;
mod promises;
mod sparse;

use knn_metric::BuiltinMetric;
use knn_metric::space::Space;
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED`, which `proptest!`
/// reads over this, asks for more or for others.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn named(name: &str) -> BuiltinMetric {
    let metric: BuiltinMetric = name.parse().unwrap();
    assert_eq!(metric.to_string(), name);
    metric
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], share: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= share * b);
    assert!(close && found.len() == expected.len(), "{found:?}, not {expected:?}");
}

fn space(metric: &str, dimension: usize) -> Space<f64> {
    Space::restore(named(metric), dimension).unwrap()
}
