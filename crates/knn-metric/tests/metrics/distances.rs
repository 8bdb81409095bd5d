//! Distances against formulas written apart from the crate's.

use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Chebyshev, Error, Euclidean, Manhattan, Metric, Points};
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded;

fn rows() -> impl Strategy<Value = (Vec<f32>, Vec<f32>)> {
    prop::collection::vec((-1e3_f32..1e3, -1e3_f32..1e3), 1..70)
        .prop_map(|pairs| pairs.into_iter().unzip())
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn distances_stay_within_their_declared_rounding(
        (a, b) in rows(),
        p in prop_oneof![select(&[1.0, 1.5, 2.0, 3.0, 3.5, f64::INFINITY][..]), 1.0..30.0],
    ) {
        let gaps = a.iter().zip(&b).map(|(&x, &y)| (f64::from(x) - f64::from(y)).abs());
        let ideal = match p {
            f64::INFINITY => gaps.fold(0.0, f64::max),
            _ => gaps.map(|gap| gap.powf(p)).sum::<f64>().powf(p.recip()),
        };
        let metric = BuiltinMetric::minkowski(p).unwrap();
        let rounding = Metric::<f32>::shortcuts(&metric, a.len()).unwrap().rounding;
        let computed = f64::from(metric.distance(&a, &b));
        prop_assert!((rounding.below(ideal)..=rounding.above(ideal)).contains(&computed));

        let widen = |row: &[f32]| row.iter().copied().map(f64::from).collect::<Vec<_>>();
        prop_assert!((metric.distance(&widen(&a), &widen(&b)) - ideal).abs() <= 1e-13 * ideal);
    }

    #[test]
    fn infinite_caps_give_the_bits_of_the_plain_distance(
        (a, b) in rows(),
        p in select(&[1.0, 2.0, 2.5, f64::INFINITY][..]),
    ) {
        let clamped = BuiltinMetric::clamped_minkowski(p, vec![f64::INFINITY; a.len()]).unwrap();
        let plain = BuiltinMetric::minkowski(p).unwrap();
        prop_assert_eq!(clamped.distance(&a, &b), plain.distance(&a, &b));
    }

    #[test]
    fn columns_are_summed_in_the_documented_order((a, b) in rows()) {
        let mut sums = [0.0_f32; 16];
        for j in 0..a.len() {
            sums[j % 16] += (a[j] - b[j]) * (a[j] - b[j]);
        }
        prop_assert_eq!(Euclidean.distance(&a, &b), sums.iter().sum::<f32>().sqrt());
    }

    #[test]
    fn the_reduced_radius_is_the_last_value_inside_the_radius(bits in 0..f32::INFINITY.to_bits()) {
        let radius = f32::from_bits(bits);
        let (space, _) = Space::new(&Points::new(vec![0.0], 1).unwrap(), Euclidean).unwrap();
        let limit = space.reduced_radius(radius);
        prop_assert!(limit.sqrt() <= radius && limit.next_up().sqrt() > radius);
    }
}

#[test]
fn metrics_parse_from_what_they_print() {
    for metric in [Euclidean, Manhattan, Chebyshev, BuiltinMetric::minkowski(2.5).unwrap()] {
        assert_eq!(metric.to_string().parse(), Ok(metric));
    }
    assert_eq!("minkowski:0.5".parse::<BuiltinMetric>(), Err(Error::Exponent { p: 0.5 }));
    assert!(matches!("minkowski:nan".parse::<BuiltinMetric>(), Err(Error::Exponent { .. })));
    assert!(matches!("taxicab".parse::<BuiltinMetric>(), Err(Error::UnknownMetric { .. })));
}

/// Saved indexes promise the same bits in every release. These are the first release's, so a
/// version of `libm` that computes a power or an angle differently fails here.
#[test]
fn distances_that_use_libm_keep_their_bits() {
    let rows = [[0.7, -0.3], [-1.1, 2.9], [0.013, 1.7], [1.5, -3.0]];
    for (name, expected) in [
        (
            "minkowski:3",
            [0.8448944232788027, 2.5346832698364077, 1.2030736144404206, 3.5523590747109566],
        ),
        (
            "minkowski:2.7",
            [0.8589182581025248, 2.576754774307574, 1.205548089149792, 3.578902627743657],
        ),
        (
            "minkowski:11",
            [0.8001296263277805, 2.400388878983341, 1.2000000019454795, 3.5000038364949795],
        ),
        (
            "minkowski:2:0.3:7",
            [2.1309035642187095, 6.392710692656128, 3.177554200953935, 9.28540521463657],
        ),
        (
            "minkowski:1.3:0.3:7",
            [3.6297303635469356, 10.889191090640805, 5.382578368126512, 15.771647993572248],
        ),
        (
            "haversine",
            [102.06065278668173, 306.17876829492855, 136.01114592748414, 413.20840211324213],
        ),
        (
            "haversine:1:radians",
            [0.8289000614351623, 2.1466714974837346, 1.2086529272522315, 1.3871648435570634],
        ),
    ] {
        let metric: BuiltinMetric = name.parse().unwrap();
        assert_eq!(rows.map(|row| metric.distance(&[0.25, 0.5], &row)), expected, "{name}");
    }
}

#[test]
fn a_clamped_gap_counts_for_no_more_than_its_cap() {
    let clamped = |p| BuiltinMetric::clamped_minkowski(p, [3.0, f64::INFINITY, 5.0]).unwrap();
    let distance = |p| clamped(p).distance(&[0.0, 0.0, 7.0], &[-800.0, 4.0, 7.0_f64]);
    assert_eq!([1.0, 2.0, f64::INFINITY].map(distance), [7.0, 5.0, 4.0]);
    assert!((distance(3.0) - 91_f64.cbrt()).abs() < 1e-14);

    let bad = BuiltinMetric::clamped_minkowski(1.0, [1.0, -2.0]);
    assert_eq!(bad, Err(Error::Cap { column: 1, cap: -2.0 }));
    let narrow = Space::<f32>::restore(clamped(2.0), 2).err();
    assert!(matches!(narrow, Some(Error::MetricDimension { expected: 3, found: 2, .. })));
}
