//! Every index: its answers, the work that it skips, and its files.

mod api;
mod batches;
mod blocks;
mod bounds;
mod claims;
mod compare;
mod components;
mod conformance;
mod counters;
mod dynamic;
mod embedding;
mod estimates;
mod files;
mod hard_cases;
mod incomplete;
mod items;
mod kd_tree_equals_scan;
mod narrow;
mod pairs;
mod progress;
mod shortcuts;
mod sparse;
mod streams;
mod trees;
mod unchanging;

use knn_index::{Float, Points};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

/// This many cases from a fixed seed, unless the environment asks for others.
fn config(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config
}

/// Values from -1 to 1, which both floats hold exactly.
fn noise(seed: u64) -> impl Iterator<Item = f32> {
    let step = |state: &u64| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407))
    };
    let states = std::iter::successors(Some(seed), step).skip(2);
    states.map(|state| (state >> 40) as f32 / (1 << 23) as f32 - 1.0)
}

fn uniform<T: Float>(rows: usize, width: usize, seed: u64) -> Points<T> {
    let values = noise(seed).take(rows * width).map(|value| T::from_f64(value.into()));
    Points::new(values.collect(), width).unwrap()
}
