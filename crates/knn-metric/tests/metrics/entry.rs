//! What a space checks of the rows that enter it.

use knn_metric::space::Space;
use knn_metric::{BuiltinMetric, Cosine, Covariance, Error, Euclidean, Manhattan, Metric, Points};

use crate::{named, space};

#[test]
fn a_query_has_the_dimension_and_an_entered_row_the_width() {
    let space = space("cosine", 2);
    assert_eq!((space.dimension(), space.width()), (2, 3));
    assert_eq!(space.enter_row(&[0.0, -7.0], &mut Vec::new()).unwrap()[..], [0.0, -1.0, 0.0]);
    assert_eq!(space.enter_row(&[0.0, 0.0], &mut Vec::new()).unwrap()[..], [0.0, 0.0, 1.0]);
    assert_eq!(
        space.enter_row(&[1.0; 3], &mut Vec::new()),
        Err(Error::Dimension { expected: 2, found: 3 })
    );
}

#[test]
fn the_largest_rows_that_enter_are_a_finite_distance_apart() {
    for (name, large) in [("euclidean", 1e153), ("manhattan", 1e307)] {
        let space = space(name, 4);
        let enter = |value| space.enter(&Points::new(vec![value; 4], 4).unwrap());
        let Err(Error::TooLarge { limit, .. }) = enter(10.0 * large) else { panic!("{name}") };
        assert!(limit > large && enter(limit).is_ok() && enter(limit.next_up()).is_err());
        assert!(space.reduced_distance(&[limit; 4], &[-limit; 4]).is_finite());
    }
}

#[test]
fn the_limit_of_a_weighted_column_is_told_in_the_columns_own_unit() {
    let limit = |name| match space(name, 1).enter_row(&[1e154], &mut Vec::new()) {
        Err(Error::TooLarge { limit, .. }) => limit,
        other => panic!("{other:?}"),
    };
    assert_eq!(limit("minkowski:2:16"), limit("euclidean") / 4.0);
}

#[test]
fn points_are_too_close_only_where_squares_would_hide_their_gaps() {
    let line = |values: &[f64]| Points::from_slice(values, 1).unwrap();
    let tiny = line(&[3.0, 4.0, 2.0].map(|value| value * 2_f64.powi(-600)));
    let error = Error::TooClose { extent: 2_f64.powi(-599), limit: 2_f64.powi(-511) };
    assert_eq!(Space::new(&tiny, Euclidean).err(), Some(error));
    assert!(Space::new(&tiny, Manhattan).is_ok());
    assert!(Space::new(&line(&[1e-200; 3]), Euclidean).is_ok());
    let directions = Points::from_rows(&[[1.0, 0.0], [1.0, 1e-200]]).unwrap();
    assert!(Space::new(&directions, Cosine).is_ok());
}

#[test]
fn rows_said_to_have_entered_are_checked_for_range_and_length() {
    let plain = space("euclidean", 2);
    assert_eq!(plain.check_entered(&[3.0, 4.0], 0), Ok(()));
    let error = plain.check_entered(&[3.0, 4.0, 0.0, 1e200], 10);
    assert!(matches!(error, Err(Error::TooLarge { row: 11, column: 1, .. })));

    for space in [space("cosine", 2), space("haversine", 2)] {
        let check = |length| space.check_entered(&[0.0, 0.6, 0.8, length, 0.0, 0.0], 10);
        assert_eq!(check(1.0 + 8.0 * f64::EPSILON), Ok(()));
        for length in [0.5, 1.0 + 16.0 * f64::EPSILON] {
            assert_eq!(check(length), Err(Error::NotUnit { row: 11 }));
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_deserialized_covariance_is_checked() {
    use serde::Deserialize;
    use serde::de::{IntoDeserializer, value};

    let restore = |factor: &[f64], centre: &[f64]| {
        let fields = vec![factor.to_vec(), centre.to_vec()].into_deserializer();
        let covariance: Result<_, value::Error> = Covariance::deserialize(fields);
        Space::<f64>::restore(BuiltinMetric::Mahalanobis(covariance.unwrap()), 2).err()
    };
    assert_eq!(restore(&[2.0, -1.0, 3.0], &[0.0; 2]), None);
    for (factor, centre) in [
        (&[2.0, -1.0, 3.0, 1.0][..], &[0.0; 2][..]),
        (&[2.0, -1.0, 3.0], &[0.0]),
        (&[2.0, f64::NAN, 3.0], &[0.0; 2]),
        (&[2.0, -1.0, 0.0], &[0.0; 2]),
    ] {
        assert_eq!(restore(factor, centre), Some(Error::UnsoundCovariance), "{factor:?}");
    }
}

#[test]
fn a_metric_describes_its_other_spellings_and_what_it_learns() {
    let given = |variance| BuiltinMetric::Mahalanobis(Covariance::new(&[variance]).unwrap());
    let points = Points::new(vec![0.0, 1.0, 5.0], 1).unwrap();
    let (space, _) = Space::new(&points, given(4.0)).unwrap();
    let fitted = space.metric().as_builtin().unwrap();
    let asked = [named("mahalanobis"), given(4.0), given(9.0), Euclidean];
    assert_eq!(asked.each_ref().map(|asked| asked.describes(fitted)), [true, true, false, false]);
    assert_eq!(asked.each_ref().map(BuiltinMetric::learns), [true, true, true, false]);

    assert!(Cosine.describes(&Cosine) && named("minkowski:2").describes(&Euclidean));
    assert!(!Manhattan.describes(&Euclidean) && !Cosine.describes(&named("hamming")));
}

#[test]
fn f64_is_needed_where_two_rows_differ_only_by_gaps_whose_squares_underflow() {
    let softmax = [1.0, 1e-25, 0.0, 0.3, 0.3, 0.4, 1.0, 0.0, 3e-25];
    assert_eq!(Euclidean.distance(&softmax[..3], &softmax[6..]), 0.0_f32);
    for (name, needed) in
        [("euclidean", true), ("cosine", true), ("minkowski:2:1:2:3", true), ("manhattan", false)]
    {
        assert_eq!(named(name).needs_f64(&softmax, &[], 3), needed, "{name}");
    }
    // A query may be the close one, but two queries are never compared with each other.
    assert!(Euclidean.needs_f64(&[1.0, 0.0], &[1.0, 1e-30], 2));
    assert!(!Euclidean.needs_f64(&[2.0, 0.0], &[1.0, 1e-30, 1.0, 2e-30], 2));
    // The largest values that have such a gap.
    let edge = 2_f32.powi(-40).next_down();
    assert!(Euclidean.needs_f64(&[edge, edge.next_down()], &[], 1));
}

#[test]
fn duplicates_zeros_and_stray_tiny_values_do_not_need_f64() {
    let rows = [
        [0.0, 0.0],
        [-0.0, 0.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [6e-17, 1.0],
        [6e-17, 1.0],
        [1e-30, 5.0],
        [f32::NAN, 1e-9],
    ];
    assert!(!Euclidean.needs_f64(rows.as_flattened(), rows.as_flattened(), 2));
    assert!(!Euclidean.needs_f64(&[], &[], 2));
}
