//! Ways to make points, and what each refuses.

use knn_metric::space::Space;
use knn_metric::{Cosine, Error, Float, Points};

#[test]
fn a_value_that_is_not_finite_is_named_by_row_and_column() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut rows: Vec<_> = (0..100).map(|i| [f64::from(i); 2]).collect();
        rows[41][1] = bad;
        let error = Points::from_rows(&rows).unwrap_err();
        assert_eq!(error.to_string(), format!("row 41, column 1: {bad} is not a finite number"));
    }
    let beyond = Points::new(vec![0.0, 1e300], 1).unwrap().cast::<f32>();
    assert!(matches!(beyond, Err(Error::NotFinite { row: 1, column: 0, .. })));
}

#[test]
fn rows_must_be_whole_and_of_one_length() {
    assert_eq!(Points::new(vec![1.0], 0), Err(Error::NoColumns));
    assert_eq!(Points::new(vec![1.0; 5], 2), Err(Error::PartialRow { values: 5, dimension: 2 }));
    let ragged = Points::from_rows(&[vec![1.0, 2.0], vec![3.0]]);
    assert_eq!(ragged, Err(Error::RaggedRow { row: 1, expected: 2, found: 1 }));
}

#[test]
fn rows_are_found_by_number() {
    let points = Points::new(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2).unwrap();
    assert_eq!((points.row(1), points.range(1..3)), (&[3.0, 4.0][..], &[3.0, 4.0, 5.0, 6.0][..]));
    assert!(!points.is_empty() && points.select(&[]).unwrap().is_empty());
    assert_ne!(points.select(&[0, 2]), points.select(&[1, 2]));
    assert!(format!("{points:?}").contains("[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]"));
}

#[test]
fn many_rows_keep_their_places_when_copied_selected_cast_or_mapped() {
    let rows = 100_001;
    let row = |i: usize| [0, 1, 2].map(|axis| if axis == i % 3 { i as f64 + 1.0 } else { 0.0 });
    let values = Vec::from_iter((0..rows).flat_map(row));
    let points = Points::from_slice(&values, 3).unwrap();
    assert!(points.as_slice() == values && points.largest() == rows as f64);
    let backwards = points.select(&Vec::from_iter((0..rows).rev())).unwrap();
    assert!(backwards.rows().eq(values.chunks(3).rev()));
    assert!(points.cast::<f32>().unwrap().as_slice().iter().map(|&x| f64::from(x)).eq(values));
    let (_, directions) = Space::new(&points, Cosine).unwrap();
    assert!(directions.rows().enumerate().all(|(i, direction)| direction[i % 3] == 1.0));
}

#[test]
fn the_lesser_and_the_greater_float_are_found_in_either_order() {
    for (a, b) in [(-2.0, 3.0), (3.0, -2.0)] {
        assert_eq!((Float::lesser(a, b), Float::greater(a, b)), (-2.0, 3.0));
    }
}

#[test]
fn selecting_copies_rows_in_the_given_order() {
    let points = Points::new(vec![1.0, -9.0, 3.0], 1).unwrap();
    assert_eq!(points.largest(), 9.0);
    assert_eq!(points.select(&[2, 0]).unwrap().as_slice(), [3.0, 1.0]);
    assert_eq!(points.select(&[3]), Err(Error::NoSuchRow { row: 3, rows: 3 }));
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_gives_points_by_rows_by_columns_and_from_views() {
    use nalgebra::{Matrix2x3, Point2};
    let matrix = Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    let by_columns = Points::from_rows(&[[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert_eq!(
        Points::from_matrix_rows(&matrix),
        Points::from_rows(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    );
    assert_eq!(Points::from_matrix_columns(&matrix), by_columns);
    assert_eq!(Points::from_matrix_rows(&matrix.row(1)), Points::from_rows(&[[4.0, 5.0, 6.0]]));
    let points = [Point2::new(1.0, 4.0), Point2::new(2.0, 5.0), Point2::new(3.0, 6.0)];
    assert_eq!(Points::from_points(&points), by_columns);
}

#[test]
fn an_empty_slice_of_arrays_keeps_its_dimension() {
    assert_eq!(Points::from_rows(&[[0.0_f32; 3]; 0]), Points::new(vec![], 3));
    assert_eq!(Points::<f32>::from_rows(&Vec::<Vec<f32>>::new()), Err(Error::NoColumns));
}

#[test]
fn rows_come_from_any_iterator() {
    let values = [1.0, 2.0, 3.0, 4.0, 5.0];
    assert_eq!(Points::try_from_iter(values.chunks_exact(2)), Points::from_slice(&values[..4], 2));
    let ragged = Error::RaggedRow { row: 2, expected: 2, found: 1 };
    assert_eq!(Points::try_from_iter(values.chunks(2)), Err(ragged));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_gives_points_by_rows_in_either_memory_order() {
    let array = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(Points::from_ndarray(&array), Points::new(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3));
    assert_eq!(
        Points::from_ndarray(&array.t()),
        Points::new(vec![1.0, 4.0, 2.0, 5.0, 3.0, 6.0], 2)
    );
}
