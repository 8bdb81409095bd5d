//! What an index may assume of a metric, and the bounds that follow from it.

use knn_metric::space::{Norm, Space};
use knn_metric::{Euclidean, Manhattan, Metric, Rounding, Shortcuts};

use crate::{assert_close, named, space};

/// The signed gap in the first column, with whatever promises it is given.
#[derive(Debug)]
struct Gap(Option<Shortcuts>);

impl Metric<f64> for Gap {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        b[0] - a[0]
    }

    fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
        self.0
    }
}

#[test]
fn each_metric_promises_what_holds_of_it() {
    // Its norm, and whether it allows boxes and triangles.
    let both = Some((true, true));
    for (name, norm, allowed) in [
        ("euclidean", Some(Norm::SquaredL2), both),
        ("manhattan", Some(Norm::L1), both),
        ("chebyshev", Some(Norm::Max), both),
        ("minkowski:1", Some(Norm::L1), both),
        ("minkowski:2", Some(Norm::SquaredL2), both),
        ("minkowski:inf", Some(Norm::Max), both),
        ("minkowski:3", None, both),
        ("cosine", Some(Norm::SquaredL2), both),
        ("canberra", None, both),
        ("jaccard", None, Some((false, true))),
        ("bray-curtis", None, None),
    ] {
        let space = space(name, 2);
        let found = space.shortcuts().map(|has| (has.boxes, has.triangle));
        assert_eq!((space.norm(), found), (norm, allowed), "{name}");
    }
    assert_eq!(Metric::<f64>::shortcuts(&named("cosine"), 2), None, "its rows are not mapped yet");
}

#[test]
fn declared_rounding_covers_underflow_and_little_more() {
    let [squares, plain] = [Euclidean, Manhattan]
        .map(|metric| Metric::<f32>::shortcuts(&metric, 100).unwrap().rounding);
    assert_eq!([squares.relative, plain.relative], [108.0 * f64::from(f32::EPSILON); 2]);
    // Every square vanishes, though the ideal distance is 2e-22.
    assert_eq!(Euclidean.distance(&[0.0_f32; 100], &[2e-23; 100]), 0.0);
    assert!((2e-22..1e-21).contains(&squares.above(0.0)) && plain.above(0.0) < 1e-44);
}

#[test]
fn bounds_lie_just_outside_the_declared_rounding() {
    // An ideal 8 may be computed as 8 - 2 - 1.
    let rounding = Rounding { relative: 0.25, absolute: 1.0 };
    assert!((5.0 - 1e-13..5.0).contains(&rounding.below(8.0)));
    assert!((8.0_f64.next_up()..8.0 + 1e-13).contains(&rounding.above(5.0)));
    assert_eq!(rounding.below(1.0), 0.0);
}

#[test]
fn a_corner_bounds_exactly_under_a_norm_and_with_two_margins_otherwise() {
    assert_eq!(space("euclidean", 2).bound_beyond(&[0.0; 2], &[3.0, 4.0]), 25.0);
    let bound = |boxes| {
        let rounding = Rounding { relative: 0.25, absolute: 0.0 };
        let metric = Gap(Some(Shortcuts { boxes, triangle: true, rounding }));
        Space::restore(metric, 1).unwrap().bound_beyond(&[0.0], &[16.0])
    };
    assert_close(&[bound(true), bound(false)], &[9.0, 0.0], 1e-14);
}

#[test]
fn a_reduced_distance_gives_the_distance_between_entered_rows() {
    let spans =
        ["euclidean", "cosine", "manhattan"].map(|name| space(name, 2).entered_distance(4.0));
    assert_eq!(spans, [2.0, 2.0, 4.0]);
    assert_eq!(space("minkowski:3:1:8", 2).entered_metric(), Some(&named("minkowski:3")));
}

#[test]
fn a_users_distance_is_reduced_from_zero_to_the_largest_float() {
    let space = Space::restore(Gap(None), 1).unwrap();
    let mut reduced =
        [-1.0, 3.0, f64::INFINITY, f64::NAN].map(|value| space.reduced_distance(&[0.0], &[value]));
    assert_eq!(reduced, [0.0, 3.0, f64::MAX, f64::MAX]);
    space.to_true_distances(&mut reduced);
    assert_eq!(reduced, [0.0, 3.0, f64::INFINITY, f64::INFINITY]);
}

#[test]
fn a_radius_past_the_antipode_takes_in_every_row() {
    assert_eq!(space("cosine", 2).reduced_radius(2.0), f64::MAX);
    assert_eq!(space("haversine", 2).reduced_radius(30_000.0), f64::MAX);
}
