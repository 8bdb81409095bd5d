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
