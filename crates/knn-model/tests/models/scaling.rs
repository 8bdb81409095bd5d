//! Scalers, on plain points.

use knn_model::prepare::Scaler;
use knn_model::{Error, Points, Scale};

use crate::line;

const LEARNED: [Scale; 4] = [Scale::MinMax, Scale::Symmetric, Scale::Standard, Scale::Robust];
/// Its mean is 5, its standard deviation 2, and its quartiles 4, 4.5 and 5.5.
const COLUMN: [f64; 8] = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0];

fn scaled(scale: Scale, train: &[f64], queries: &[f64]) -> Vec<f64> {
    let scaler = Scaler::fit(scale, &line(train)).unwrap();
    scaler.transform(&line(queries)).unwrap().as_slice().to_vec()
}

#[test]
fn each_scale_follows_its_formula_and_never_clips() {
    let queries = [2.0, 9.0, 16.0, -1.5];
    assert_eq!(scaled(Scale::MinMax, &COLUMN, &queries), [0.0, 1.0, 2.0, -0.5]);
    assert_eq!(scaled(Scale::Symmetric, &COLUMN, &queries), [-1.0, 1.0, 3.0, -2.0]);
    assert_eq!(scaled(Scale::Standard, &COLUMN, &queries), [-1.5, 2.0, 5.5, -3.25]);
    assert_eq!(scaled(Scale::None, &COLUMN, &queries), queries);
    assert_eq!(scaled(Scale::Robust, &COLUMN, &[4.5, 6.0, 0.0]), [0.0, 1.0, -3.0]);
}

#[test]
fn a_zero_interquartile_range_falls_back_to_the_range() {
    assert_eq!(scaled(Scale::Robust, &[1.0, 1.0, 1.0, 1.0, 9.0], &[1.0, 5.0]), [0.0, 0.5]);
}

#[test]
fn a_constant_column_maps_to_zero_in_queries_too() {
    for scale in LEARNED {
        assert_eq!(scaled(scale, &[0.1; 10], &[0.1, 0.2, -1e300]), [0.0; 3], "{scale}");
    }
}

#[test]
fn units_and_offsets_change_nothing() {
    // Subnormal values, a range past the largest float, and an offset that takes nearly every digit.
    for (unit, offset) in [(f64::from_bits(1), 0.0), (2_f64.powi(1022), -5.5), (1.0, 4e15)] {
        let moved = COLUMN.map(|value| (value + offset) * unit);
        for scale in LEARNED {
            let expected = scaled(scale, &COLUMN, &COLUMN);
            assert_eq!(scaled(scale, &moved, &moved), expected, "{scale}, {unit:e}, {offset}");
        }
    }
}

#[test]
fn every_row_of_a_long_batch_is_scaled_by_its_own_columns() {
    let rows = |row: fn(f32) -> [f32; 3]| {
        Points::from_rows(&Vec::from_iter((0..=65_536).map(|i| row(i as f32)))).unwrap()
    };
    let points = rows(|i| [i, 7.0, -4.0 * i]);
    let scaled = Scaler::fit(Scale::MinMax, &points).unwrap().transform(&points).unwrap();
    assert!(scaled == rows(|i| [i / 65_536.0, 0.0, 1.0 - i / 65_536.0]));
}

#[test]
fn no_scale_is_learned_from_no_rows() {
    let points = Points::<f32>::new(vec![], 2).unwrap();
    assert_eq!(Scaler::fit(Scale::Standard, &points), Err(Error::NoRows));
}
