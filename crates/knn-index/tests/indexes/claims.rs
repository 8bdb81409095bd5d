//! The suite accepts a metric's true claims, and refutes its false ones.

use knn_index::conformance::Suite;
use knn_index::{BuiltinMetric, Manhattan, Metric, Rounding, Shortcuts};

use crate::uniform;

#[derive(Debug)]
struct Claiming(fn(&[f32], &[f32]) -> f32, Shortcuts);

impl Metric<f32> for Claiming {
    fn distance(&self, a: &[f32], b: &[f32]) -> f32 {
        self.0(a, b)
    }

    fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
        Some(self.1)
    }
}

const LOOSE: Rounding = Rounding { relative: 1e-6, absolute: 1e-6 };

fn check(distance: fn(&[f32], &[f32]) -> f32, boxes: bool, rounding: Rounding) {
    let metric = Claiming(distance, Shortcuts { boxes, triangle: true, rounding });
    Suite::new(20).check_metric(metric, &uniform(300, 2, 0));
}

/// Around a circle of length 2.
fn round(a: &[f32], b: &[f32]) -> f32 {
    (a[0] - b[0]).abs().min(2.0 - (a[0] - b[0]).abs())
}

fn thirds(a: &[f32], b: &[f32]) -> f32 {
    Manhattan.distance(a, b) / 3.0
}

#[test]
fn true_claims_pass() {
    check(round, false, LOOSE);
    check(thirds, true, LOOSE);
    for name in
        ["euclidean", "chebyshev", "minkowski:3", "cosine", "canberra", "hamming", "bray-curtis"]
    {
        let metric: BuiltinMetric = name.parse().unwrap();
        Suite::new(10).check_metric(metric, &uniform::<f32>(200, 3, 0));
    }
}

#[test]
#[should_panic(expected = "`boxes` is false")]
fn a_circle_has_no_boxes() {
    check(round, true, LOOSE);
}

#[test]
#[should_panic(expected = "but by way of")]
fn squares_break_the_triangle_inequality() {
    check(|a, b| (a[0] - b[0]).powi(2), true, LOOSE);
}

#[test]
#[should_panic(expected = "but back it is")]
fn a_slope_is_not_symmetric() {
    check(|a, b| (a[0] - b[0]).max((b[0] - a[0]) / 2.0), false, LOOSE);
}

#[test]
#[should_panic(expected = "which is no distance")]
fn a_negative_distance_is_pointed_out() {
    check(|a, b| a[0] - b[0], false, LOOSE);
}

#[test]
#[should_panic(expected = "`rounding` is too small")]
fn rounding_that_is_not_declared_shows_in_the_triangles() {
    check(thirds, false, Rounding::EXACT);
}

fn check_thirds(rounding: Rounding) {
    let ideal = |a: &[f32], b: &[f32]| (f64::from(a[0]) - f64::from(b[0])).abs() / 3.0;
    let metric = Claiming(thirds, Shortcuts { boxes: true, triangle: true, rounding });
    Suite::new(5).check_rounding(metric, &uniform(100, 1, 0), ideal);
}

#[test]
fn two_roundings_are_within_two_half_units() {
    check_thirds(Rounding { relative: 1.01 * f64::from(f32::EPSILON), absolute: 0.0 });
}

#[test]
#[should_panic(expected = "and ideally")]
fn a_bound_below_the_real_rounding_is_refuted() {
    check_thirds(Rounding { relative: 1e-8, absolute: 0.0 });
}

#[test]
#[should_panic(expected = "by way of \"ab\"")]
fn a_distance_between_items_is_checked_too() {
    let disjoint = |a: &str, b: &str| f64::from(u8::from(!a.chars().any(|it| b.contains(it))));
    Suite::new(5).check_distance(&["a", "ab", "b"], disjoint, Rounding::EXACT);
}
