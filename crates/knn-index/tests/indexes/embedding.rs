//! What a program that embeds an index relies on: its own types as queries, and cheap single queries.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use knn_index::sparse::SparseIndex;
use knn_index::{
    BuiltinMetric, Cosine, DynamicIndex, Error, Euclidean, Index, IndexKind, KdTree, LinearScan,
    MetricError, Points, RowSet, Search, SparsePoints, metric,
};

use crate::uniform;

fn line() -> Points<f64> {
    Points::try_from_iter((0..100).map(|x| [f64::from(x), 0.0])).unwrap()
}

#[test]
fn a_concrete_index_takes_any_row() -> Result<(), Error> {
    let tree = KdTree::build(&line(), Euclidean)?;
    let expected = tree.nearest(&[7.2, 1.0], 2)?;
    assert_eq!((expected[0].row, expected[1].row), (7, 8));
    assert_eq!(tree.nearest(&vec![7.2, 1.0], 2)?, expected);
    assert_eq!(tree.nearest(&[7.2, 1.0][..], 2)?, expected);
    #[cfg(feature = "nalgebra")]
    {
        let mut found = Vec::new();
        tree.search_into(
            &nalgebra::DVector::from_vec(vec![7.2, 1.0]),
            Search::nearest(2),
            &mut found,
        )?;
        assert_eq!(found, expected);
        assert_eq!(tree.nearest(&nalgebra::Point2::new(7.2, 1.0), 2)?, expected);
    }
    Ok(())
}

#[test]
fn a_boxed_index_is_an_index() -> Result<(), Error> {
    fn nearest_row(index: &impl Index<f64>) -> usize {
        index.nearest(&[7.2, 1.0], 1).unwrap()[0].row
    }
    for kind in [IndexKind::KdTree, IndexKind::Inverted] {
        let boxed = kind.build(&line(), Euclidean)?;
        assert_eq!(nearest_row(&boxed), 7);
        let set = RowSet::from_list(&boxed, [3, 50])?;
        assert_eq!(boxed.search(&[7.2, 1.0], Search::nearest(1).among_rows(&set))?[0].row, 3);
        assert_eq!(SparseIndex::of(&boxed).is_some(), kind == IndexKind::Inverted);
        #[cfg(feature = "serde")]
        knn_index::file::write(&boxed, &mut Vec::new()).unwrap();
    }
    Ok(())
}

#[test]
fn a_box_has_its_edges_and_must_be_a_box() -> Result<(), Error> {
    let tree = KdTree::build(&line(), BuiltinMetric::SquaredEuclidean)?;
    assert_eq!(tree.in_box(&[3.0, -0.0], &[5.0, 0.0])?, [3, 4, 5]);
    assert_eq!(tree.in_box(&[f64::NEG_INFINITY; 2], &[f64::INFINITY; 2])?, Vec::from_iter(0..100));
    assert_eq!(tree.in_box(&[f64::INFINITY; 2], &[f64::INFINITY; 2])?, []);

    let upside_down = Error::BoxSide { column: 1, low: 1.0, high: 0.0 };
    assert_eq!(tree.in_box(&[0.0, 1.0], &[1.0, 0.0]), Err(upside_down));
    assert!(matches!(
        tree.in_box(&[f64::NAN, 0.0], &[1.0; 2]),
        Err(Error::BoxSide { column: 0, .. })
    ));
    let too_short = MetricError::Dimension { expected: 2, found: 1 };
    assert_eq!(tree.in_box(&[0.0; 2], &[1.0]), Err(too_short.into()));
    let refusal = KdTree::build(&line(), Cosine)?.in_box(&[0.0; 2], &[1.0; 2]).unwrap_err();
    assert!(refusal.to_string().starts_with("cosine maps the rows"), "{refusal}");
    Ok(())
}

#[test]
fn a_few_rows_of_a_large_tree_come_in_row_order() -> Result<(), Error> {
    let points = uniform::<f32>(100_000, 2, 1);
    let (tree, scan) = (KdTree::build(&points, Euclidean)?, LinearScan::build(&points, Euclidean)?);
    for side in [0.01, 0.03, 0.1, 0.3] {
        assert_eq!(tree.in_box(&[0.0; 2], &[side; 2])?, scan.in_box(&[0.0; 2], &[side; 2])?);
    }
    Ok(())
}

#[test]
fn searches_that_need_few_rows_stop_early() -> Result<(), Error> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let counted = metric::from_fn(move |a: &[f64], b| {
        counter.fetch_add(1, Relaxed);
        (a[0] - b[0]).abs()
    });
    let scan = LinearScan::build(&line(), counted)?;
    assert!(scan.any_within(&[50.0, 0.0], 45.0)?);
    assert_eq!(calls.swap(0, Relaxed), 6);
    assert_eq!(scan.count(&[0.0, 0.0], Search::within(99.0).at_most(3))?, 3);
    assert_eq!(calls.load(Relaxed), 3);
    Ok(())
}

#[test]
fn counting_allocates_nothing() -> Result<(), Error> {
    let tree = KdTree::build(&uniform::<f32>(5000, 3, 1), Euclidean)?;
    let count_all = || {
        for search in [Search::within(0.5), Search::within(0.5).at_most(7), Search::nearest(1)] {
            assert!(tree.count(&[0.1; 3], search).unwrap() > 0);
        }
    };
    count_all();
    assert_eq!(allocation_counter::measure(count_all).count_total, 0);
    Ok(())
}

#[test]
fn a_sparse_index_takes_one_query_in_either_form() -> Result<(), Error> {
    let rows = SparsePoints::from_rows([vec![(0, 1.0)], vec![(2, 3.0)], vec![(2, 4.0)]], 3)?;
    let index = SparseIndex::inverted(&rows, Euclidean)?;
    let expected = index.nearest(&[0.0, 0.0, 3.0], 3)?;
    assert_eq!(Vec::from_iter(expected.iter().map(|found| found.row)), [1, 2, 0]);
    assert_eq!(Vec::from_iter(index.nearest_first(rows.row(1))?), expected);
    assert_eq!(index.count(rows.row(1), Search::within(1.0))?, 2);
    assert_eq!(index.count_batch(&rows, Search::within(1.0))?, [1, 2, 2]);
    Ok(())
}

#[test]
fn debug_output_is_one_line() -> Result<(), Error> {
    let points = uniform::<f32>(5000, 3, 1);
    let tree = KdTree::build(&points, Euclidean)?;
    assert_eq!(format!("{tree:#?}"), "KdTree<f32> { rows: 5000, dimension: 3, metric: euclidean }");
    for kind in IndexKind::ALL.iter().chain(IndexKind::SPARSE) {
        assert!(format!("{:#?}", kind.build(&points, Euclidean)?).len() < 80, "{kind}");
    }
    let dynamic = DynamicIndex::build(&Vec::from_iter(0..5000), &points, Euclidean)?;
    assert!(format!("{dynamic:#?}").len() < 80);
    Ok(())
}
