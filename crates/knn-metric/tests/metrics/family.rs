//! The metrics beyond Minkowski's. Expected values are from SciPy 1.17 and scikit-learn 1.9.

use knn_metric::metric::NanEuclidean;
use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Cosine, Covariance, Error, Float, Metric, Points, Sphere};

use crate::{assert_close, named};

const LEARNED: BuiltinMetric = BuiltinMetric::Mahalanobis(Covariance::LEARNED);
const CLOUD: [[f64; 3]; 6] = [
    [1.0, 2.0, 0.0],
    [2.0, 1.0, 1.0],
    [4.0, 5.0, -1.0],
    [0.0, 3.0, 2.0],
    [3.0, 3.0, 3.0],
    [5.0, 9.0, 1.0],
];

/// The distances as an index gets them, which the metric alone must give too.
fn distances<T: Float, const D: usize>(
    metric: BuiltinMetric,
    rows: &[[T; D]],
    query: [T; D],
) -> Result<Vec<T>, Error> {
    let (space, points) = Space::new(&Points::from_rows(rows)?, metric)?;
    let storage = &mut Vec::new();
    let entered = space.enter_row(&query, storage)?;
    let mut found: Vec<_> =
        points.rows().map(|point| space.reduced_distance(entered, point)).collect();
    space.to_true_distances(&mut found);
    assert_eq!(found, Vec::from_iter(rows.iter().map(|row| space.metric().distance(&query, row))));
    Ok(found)
}

#[test]
fn values_match_scipy_in_both_floats() {
    let (a, b) = ([1.5, 0.0, -2.0, 4.0, 0.0, 3.0], [0.5, 0.0, 3.0, 4.0, 7.0, 0.0]);
    for (name, expected) in [
        ("cosine", 0.7768303026736967),
        ("correlation", 1.1609400320523362),
        ("squared-euclidean", 84.0),
        ("hamming", 0.6666666666666666),
        ("jaccard", 0.4),
        ("canberra", 3.5),
        ("bray-curtis", 0.7619047619047619),
        ("minkowski:1:2:1:0.5:3:0:0.25", 5.25),
        ("minkowski:2:2:1:0.5:3:0:0.25", 4.092676385936225),
        ("minkowski:3:2:1:0.5:3:0:0.25", 4.145672170924849),
        ("minkowski:inf:2:1:0.5:3:0:0.25", 5.0),
    ] {
        assert_close(&distances(named(name), &[a], b).unwrap(), &[expected], 1e-14);
        let single = distances(named(name), &[a.map(|x| x as f32)], b.map(|x| x as f32)).unwrap();
        assert_close(&[single[0].into()], &[expected], 1e-6);
        assert_eq!(distances(named(name), &[[0.0; 6]], [0.0; 6]).unwrap(), [0.0], "{name}");
    }
}

#[test]
fn cosine_puts_zero_at_one_and_ignores_size() {
    let rows = [[0.0, 0.0], [1.0, 0.0], [-1.0, 0.0], [1e308, 0.0], [0.0, 5e-324]];
    assert_eq!(distances(Cosine, &rows, [2.0, 0.0]).unwrap(), [1.0, 0.0, 2.0, 0.0, 1.0]);
}

#[test]
fn correlation_puts_a_constant_row_at_one_and_ignores_offset_and_size() {
    let rows = [
        [0.1, 0.1, 0.1],
        [1e15, 1e15 + 1.0, 1e15 + 2.0],
        [1.7e308, 0.0, -1.7e308],
        [0.0, 1e-300, 2e-300],
    ];
    let found = distances(BuiltinMetric::Correlation, &rows, [1.0, 2.0, 3.0]).unwrap();
    let expected = [1.0, 0.0, 2.0, 0.0];
    assert!(
        found.iter().zip(expected).all(|(a, b): (&f64, f64)| (a - b).abs() < 1e-15),
        "{found:?}"
    );
}

#[test]
fn haversine_matches_scikit_learn_and_knows_the_globe() {
    let flight =
        distances(named("haversine"), &[[-34.83333, -58.5166646]], [49.0083899664, 2.53844117956]);
    assert_close(&flight.unwrap(), &[11099.555687157774], 1e-14);

    let (rows, query) = ([[80.0, 10.0], [77.0, 0.0]], [80.0, 0.0]);
    assert_close(
        &distances(named("haversine:1"), &rows, query).unwrap(),
        &[0.030270, 0.052360],
        2e-5,
    );
    let radians = |row: [f64; 2]| row.map(f64::to_radians);
    let found = distances(named("haversine:1:radians"), &rows.map(radians), radians(query));
    assert_close(&found.unwrap(), &[0.030270, 0.052360], 2e-5);

    for (a, b) in [([10.0, 180.0], [10.0, -180.0]), ([90.0, 5.0], [90.0, 140.0])] {
        assert_eq!(distances(named("haversine"), &[a], b).unwrap(), [0.0]);
    }
    let error = distances(named("haversine"), &[[0.0, 0.0], [95.0, 0.0]], query).unwrap_err();
    assert_eq!(error, Error::Latitude { row: 1, value: 95.0, limit: 90.0 });
    let error = distances(named("haversine"), &CLOUD, [0.0; 3]).unwrap_err();
    assert!(matches!(error, Error::MetricDimension { expected: 2, found: 3, .. }));
}

#[test]
fn the_equator_is_measured_in_every_quarter_of_the_globe() {
    let longitudes = [20.0, 80.0, 170.0, 260.0, -100.0, -170.0];
    let found = distances(named("haversine:1"), &longitudes.map(|east| [0.0, east]), [0.0, 30.0]);
    let arcs = [10.0, 50.0, 140.0, 130.0, 130.0, 160.0].map(f64::to_radians);
    assert_close(&found.unwrap(), &arcs, 1e-14);
}

#[test]
fn a_radius_takes_in_exactly_the_reduced_that_report_within_it() {
    for metric in [Cosine, BuiltinMetric::Haversine(Sphere::EARTH)] {
        let space = Space::<f64>::restore(metric, 2).unwrap();
        for rank in (0..3990).map(|i| f64::from(i) / 1000.0).chain([1e-300, 1e-30]) {
            let mut near: Vec<_> = (0..40).map(|i| f64::from_bits(rank.to_bits() + i)).collect();
            space.to_true_distances(&mut near);
            assert!(near.is_sorted());
            let limit = space.reduced_radius(near[0]);
            let mut edge = [limit, limit.next_up()];
            space.to_true_distances(&mut edge);
            assert!(limit >= rank && edge[0] == near[0] && edge[1] > near[0]);
        }
    }
}

#[test]
fn mahalanobis_matches_scipy_at_any_scale_and_offset() {
    let expected = [
        1.8071981297368511,
        0.8907695895191161,
        2.248468079838178,
        2.137634436803962,
        1.012656099092825,
        2.5236266959576463,
    ];
    for (scale, offset) in [(1.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1e9)] {
        let moved = |row: [f64; 3]| row.map(|value| value * scale + offset);
        let found = distances(named("mahalanobis"), &CLOUD.map(moved), moved([2.0; 3]));
        assert_close(&found.unwrap(), &expected, 1e-12);
    }
    let given = Covariance::new(&[4.0, 1.0, 0.5, 1.0, 3.0, -1.0, 0.5, -1.0, 2.0]).unwrap();
    let found = distances(BuiltinMetric::Mahalanobis(given), &CLOUD, [2.0; 3]).unwrap();
    assert_close(&found[2..3], &[2.5750280058223116], 1e-14);
}

#[test]
fn many_whitened_rows_have_a_variance_of_one_in_each_column() {
    let values = (0..300 * 7_u32).map(|i| f64::from(i * i % 1009 + i / 7));
    let (_, white) = Space::new(&Points::new(values.collect(), 7).unwrap(), LEARNED).unwrap();
    let variance = |j: usize| white.rows().map(|row| row[j] * row[j]).sum::<f64>() / 299.0;
    assert_close(&Vec::from_iter((0..7).map(variance)), &[1.0; 7], 1e-12);
}

#[test]
fn a_tiny_covariance_is_not_singular() {
    let tiny = BuiltinMetric::Mahalanobis(Covariance::new(&[4e-20]).unwrap());
    assert_close(&distances(tiny, &[[0.0]], [6e-10]).unwrap(), &[3.0], 1e-14);
}

#[test]
fn weights_convert_back_to_what_was_given() {
    let given = (3.0, vec![8.0, 0.0]);
    assert_eq!(knn_metric::metric::Weighted::try_from(given.clone()).map(Into::into), Ok(given));
}

#[test]
fn a_singular_covariance_is_an_error_that_names_the_column() {
    let constant = CLOUD.map(|[x, _, z]| [x, 0.1, z]);
    assert_eq!(distances(LEARNED, &constant, [0.0; 3]), Err(Error::Singular { column: 1 }));
    let sum = CLOUD.map(|[x, y, _]| [x, y, 0.1 * x + 0.7 * y]);
    assert_eq!(distances(LEARNED, &sum, [0.0; 3]), Err(Error::Singular { column: 2 }));
    let few = Error::TooFewForCovariance { rows: 3, columns: 3 };
    assert_eq!(distances(LEARNED, &CLOUD[..3], [0.0; 3]), Err(few));
    assert_eq!(Covariance::new(&[1.0, 2.0, 2.0, 1.0]), Err(Error::Singular { column: 1 }));
    assert_eq!(
        Covariance::new(&[1.0, 0.5, 0.0, 1.0]),
        Err(Error::Asymmetric { row: 1, column: 0 })
    );
    assert_eq!(Covariance::new(&[1.0, 0.0]), Err(Error::NotSquare { values: 2 }));
}

#[test]
fn bad_parameters_are_errors_and_never_panics() {
    assert_eq!(
        "minkowski:2:1:-1".parse::<BuiltinMetric>(),
        Err(Error::Weight { column: 1, weight: -1.0 })
    );
    assert_eq!("haversine:0".parse::<BuiltinMetric>(), Err(Error::SphereRadius { radius: 0.0 }));
    let error = distances(named("minkowski:2:1:1"), &CLOUD, [0.0; 3]).unwrap_err();
    assert!(matches!(error, Error::MetricDimension { expected: 2, found: 3, .. }));
    let error = distances(named("minkowski:1:1:1000"), &[[1e36_f32, 1e36]], [0.0; 2]).unwrap_err();
    assert!(matches!(error, Error::TooLarge { row: 0, column: 1, .. }));
    for metric in [LEARNED, named("haversine"), named("minkowski:2:1:1")] {
        assert!(metric.distance(&[1.0_f64], &[2.0]).is_nan());
    }
}

#[test]
fn a_pole_in_f32_radians_is_a_latitude_in_f64_too() {
    let metric: BuiltinMetric = "haversine:1:radians".parse().unwrap();
    let enter = |latitude: f32| {
        let points = knn_metric::Points::from_rows(&[[f64::from(latitude), 0.0]]).unwrap();
        knn_metric::space::Space::new(&points, metric.clone())
    };
    assert!(enter(90_f32.to_radians()).is_ok() && enter(-90_f32.to_radians()).is_ok());
    assert!(enter(90_f32.to_radians().next_up()).is_err());
}

#[test]
fn rows_of_different_lengths_or_with_nan_have_no_distance() {
    let names = "euclidean manhattan chebyshev minkowski:3 minkowski:2:1:0 cosine correlation \
        haversine hamming jaccard canberra bray-curtis squared-euclidean periodic:9:9";
    let clamped = BuiltinMetric::clamped_minkowski(2.0, [1.0, 1.0]).unwrap();
    let row = [1.0, 2.0];
    for metric in names.split(' ').map(named).chain([clamped]) {
        assert!(metric.distance(&row, &[3.0, 5.0_f64]).is_finite(), "{metric}");
        for bad in [&[][..], &[3.0], &[3.0, 5.0, 7.0], &[f64::NAN, 5.0], &[3.0, f64::NAN]] {
            assert!(metric.distance(&row, bad).is_nan(), "{metric} to {bad:?}");
            assert!(metric.distance(bad, &row).is_nan(), "{metric} from {bad:?}");
        }
    }
    assert!(NanEuclidean::new().distance(&row, &[3.0]).is_nan());
}
