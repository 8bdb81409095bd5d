//! What the benchmarks share.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use knn_index::{Float, Points};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn uniform<T: Float>(rows: usize, dimension: usize, seed: u64) -> Points<T> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let values = (0..rows * dimension).map(|_| T::from_f64(random.random()));
    Points::new(values.collect(), dimension).unwrap()
}

/// Times `work`, which handles `elements` rows or queries.
pub fn time<O>(
    criterion: &mut Criterion,
    (group, case): (&str, &str),
    elements: usize,
    mut work: impl FnMut() -> O,
) {
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(elements as u64));
    group.bench_function(case, |bencher| bencher.iter(&mut work));
}

pub fn criterion() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args()
}
