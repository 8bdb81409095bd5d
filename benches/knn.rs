//! Distances, building, searching and classifying, on seeded uniform points.
//!
//! `cargo bench -p knn-benches` runs them all, and `cargo bench -p knn-benches -- search/` a group.

mod support;

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use knn_eval::{Classifier, Evaluator, Folds, Grid, Targets};
use knn_index::{BuiltinMetric, Euclidean, Float, IndexKind, Metric, Points, Search};
use support::{criterion, time, uniform};

/// Rows and columns: where a tree does best, where it begins to fail, and where it cannot help.
const SHAPES: [(usize, usize); 3] = [(100_000, 3), (50_000, 8), (10_000, 64)];
const QUERIES: usize = 1000;
const K: usize = 10;

/// Ten classes, in bands across the first two columns.
fn labels(points: &Points<f32>) -> Vec<u8> {
    points.rows().map(|row| ((row[0] + row[1]) * 5.0) as u8).collect()
}

fn distances<T: Float>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("distance/{}", T::NAME));
    group.throughput(Throughput::Elements(QUERIES as u64));
    for name in ["euclidean", "manhattan", "chebyshev", "minkowski:3", "minkowski:2.5"] {
        let metric: BuiltinMetric = name.parse().unwrap();
        for dimension in [3, 16, 128] {
            let points = uniform::<T>(QUERIES, dimension, 0);
            let measure = |row| _ = black_box(metric.distance(black_box(points.row(0)), row));
            group.bench_function(format!("{name}/{dimension}"), |bencher| {
                bencher.iter(|| points.rows().for_each(measure));
            });
        }
    }
}

fn indexes(criterion: &mut Criterion, kind: IndexKind, (rows, dimension): (usize, usize)) {
    let (points, queries) = (uniform::<f32>(rows, dimension, 0), uniform(QUERIES, dimension, 1));
    let case = &format!("{kind}/{rows}x{dimension}");
    let build = || kind.build(&points, Euclidean).unwrap();
    time(criterion, ("build", case), rows, build);

    let index = build();
    let radius = index.nearest(queries.row(0), K).unwrap()[K - 1].distance;
    for (name, search) in [
        ("k=1", Search::nearest(1)),
        ("k=10", Search::nearest(K)),
        ("radius", Search::within(radius)),
    ] {
        let (mut each, mut found) = (queries.rows().cycle(), Vec::new());
        time(criterion, (&format!("search/one/{name}"), case), 1, || {
            index.search_into(each.next().unwrap(), search, black_box(&mut found)).unwrap();
        });
        time(criterion, (&format!("search/batch/{name}"), case), QUERIES, || {
            index.search_batch(&queries, search).unwrap()
        });
    }

    let (params, labels) = (Classifier::params().k(K).index(kind), labels(&points));
    let fit = || params.fit(&points, &labels).unwrap();
    time(criterion, ("classify/fit", case), rows, fit);
    let model = fit();
    time(criterion, ("classify/predict", case), QUERIES, || model.predict(&queries).unwrap());
}

fn evaluation(criterion: &mut Criterion, kind: IndexKind) {
    let (rows, dimension) = (5000, 4);
    let points = uniform(rows, dimension, 0);
    let (params, labels) =
        (Classifier::params().k(K).index(kind), Targets::classes(&labels(&points)));
    let case = &format!("{kind}/{rows}x{dimension}");
    time(criterion, ("evaluate/leave-one-out", case), rows, || {
        Evaluator::new(params.clone())
            .cross_validate(&points, &labels, &Folds::leave_one_out())
            .unwrap()
    });
    let grid = Grid::new(params).k(1..=30);
    time(criterion, ("evaluate/choose-k", case), rows, || {
        grid.search(&points, &labels, &Folds::stratified(10)).unwrap()
    });
}

fn main() {
    let mut criterion = criterion();
    distances::<f32>(&mut criterion);
    distances::<f64>(&mut criterion);
    for &kind in IndexKind::ALL {
        SHAPES.into_iter().for_each(|shape| indexes(&mut criterion, kind, shape));
        evaluation(&mut criterion, kind);
    }
    criterion.final_summary();
}
