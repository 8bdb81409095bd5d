//! The distance between two slices, beside the plain loop that a user would write for it.

mod support;

use std::hint::black_box;

use criterion::Criterion;
use knn_index::{BuiltinMetric, Metric};

use support::{time, uniform};

#[inline(always)]
fn compare(
    criterion: &mut Criterion,
    metric: &BuiltinMetric,
    plain: impl Fn(&[f32], &[f32]) -> f32,
) {
    for columns in [3, 16, 128, 1024] {
        let (points, group) = (uniform::<f32>(2, columns, 0), format!("{metric}/{columns}"));
        let (a, b) = (points.row(0), points.row(1));
        time(criterion, (&group, "built-in"), 1, || metric.distance(black_box(a), black_box(b)));
        time(criterion, (&group, "plain"), 1, || plain(black_box(a), black_box(b)));
    }
}

fn gaps(a: &[f32], b: &[f32]) -> impl Iterator<Item = f32> {
    a.iter().zip(b).map(|(x, y)| (x - y).abs())
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let (mut product, mut a_square, mut b_square) = (0.0, 0.0, 0.0);
    for (x, y) in a.iter().zip(b) {
        product += x * y;
        a_square += x * x;
        b_square += y * y;
    }
    1.0 - product / (f32::sqrt(a_square) * f32::sqrt(b_square))
}

fn main() {
    let criterion = &mut support::criterion();
    compare(criterion, &BuiltinMetric::SquaredEuclidean, |a, b| {
        gaps(a, b).map(|gap| gap * gap).sum()
    });
    compare(criterion, &BuiltinMetric::Manhattan, |a, b| gaps(a, b).sum());
    compare(criterion, &BuiltinMetric::Chebyshev, |a, b| gaps(a, b).fold(0.0, f32::max));
    compare(criterion, &BuiltinMetric::Cosine, cosine);
    criterion.final_summary();
}
