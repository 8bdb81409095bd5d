//! The parts of a sweep: its data, its measurements, and the intrinsic dimension.

use std::sync::{Arc, Mutex};

use knn_index::compare::{Comparison, Shape, Source, Sweep, Work, intrinsic_dimension};
use knn_index::{Cosine, Error, Euclidean, IndexKind, Points, Search, metric};

#[test]
fn the_intrinsic_dimension_is_that_of_the_shape_and_not_the_columns() -> Result<(), Error> {
    for (shape, columns, metric, expected) in [
        (Shape::Uniform, 3, Euclidean, 3.0),
        (Shape::Gaussian, 5, Euclidean, 5.0),
        (Shape::Surface, 30, Euclidean, 2.0),
        (Shape::Gaussian, 4, Cosine, 3.0),
    ] {
        let found =
            intrinsic_dimension(&shape.generate::<f32>(5000, columns, 1)?, metric)?.unwrap();
        assert!((found / expected - 1.0).abs() < 0.12, "{shape} in {columns}: {found}");
    }
    for rows in [0, 1, 50] {
        assert_eq!(intrinsic_dimension(&Points::new(vec![1.0; rows], 1)?, Euclidean)?, None);
    }
    Ok(())
}

#[test]
fn synthetic_data_follows_its_seed_and_keeps_its_queries_as_it_grows() -> Result<(), Error> {
    for name in Shape::NAMES {
        let source = Source::<f32>::synthetic(name.parse()?);
        assert_eq!(source.shape().unwrap().to_string(), *name);
        let (few, queries) = source.draw(Some(10), Some(3), 7)?;
        let (many, same_queries) = source.draw(Some(20), Some(3), 7)?;
        assert!(queries == same_queries && few.as_slice() == many.range(0..10));
        assert_ne!(source.draw(Some(10), Some(3), 8)?.0, few);
        assert!(matches!(source.size(Some(usize::MAX), None), Err(Error::TooManyValues { .. })));
    }
    Ok(())
}

#[test]
fn a_users_rows_are_sampled_and_never_hold_a_query() -> Result<(), Error> {
    let source = Source::new(&Points::new((0..200).map(f64::from).collect(), 2)?, None, Euclidean)?;
    let (few, queries) = source.draw(Some(30), Some(1), 0)?;
    let (many, _) = source.draw(Some(60), Some(1), 0)?;
    let (few, many) = (few.as_slice(), many.as_slice());
    assert!(many.len() == 60 && many.is_sorted_by(|a, b| a < b) && many[59] > 150.0);
    assert!(few.iter().all(|value| many.contains(value)));
    assert!(queries.len() == 10 && queries.as_slice().iter().all(|it| !many.contains(it)));
    let refusal = source.draw(Some(91), None, 0).unwrap_err().to_string();
    assert_eq!(refusal, "there are only 90 rows to draw from, not 91");
    Ok(())
}

#[test]
fn a_measurement_has_its_runs_and_names_the_choice_of_auto() -> Result<(), Error> {
    let points = Shape::Uniform.generate::<f32>(2000, 2, 0)?;
    let comparison = Comparison::new(&points, None, Euclidean, Search::nearest(1))?.runs(3);
    let auto = comparison.measure_kind(IndexKind::Auto, None)?;
    assert_eq!((auto.label(), auto.search_spread.runs), ("auto: kd-tree".into(), 3));
    assert!(auto.search_spread.range.contains(&auto.search) && auto.latency.is_some());
    assert_eq!(comparison.measure_kind(IndexKind::KdTree, None)?.label(), "kd-tree");
    Ok(())
}

#[test]
fn each_query_is_counted_with_its_own_radius() -> Result<(), Error> {
    let points = Points::new((0..500).map(f64::from).collect(), 1)?;
    let queries = Points::new(vec![7.0; 200], 1)?;
    // Every second query is counted, and only those have a radius that takes in all the rows.
    let radii = [1000.0, 0.0].repeat(100);
    let comparison =
        Comparison::new(&points, Some(&queries), Euclidean, Search::within_each(&radii))?;
    let tree = comparison.runs(1).measure_kind(IndexKind::BallTree, None)?;
    assert!(tree.matches_scan && tree.work.unwrap().distances == 500.0, "{tree:?}");
    let scan = IndexKind::Linear.build(&points, Euclidean)?;
    let refusal = Work::of(&*scan, &points, Search::within_each(&radii));
    assert_eq!(refusal, Err(Error::RadiusCount { radii: 200, queries: 500 }));
    Ok(())
}

#[test]
fn latency_is_timed_before_the_batch_has_run_the_queries() -> Result<(), Error> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let logged = metric::from_fn(move |a: &[f64], b| {
        log.lock().unwrap().push(a[0] + b[0]);
        (a[0] - b[0]).abs()
    });
    let origin = Points::new(vec![0.0], 1)?;
    let queries = Points::new((0..200).map(f64::from).collect(), 1)?;
    let comparison = Comparison::new(&origin, Some(&queries), logged, Search::nearest(1))?;
    seen.lock().unwrap().clear();
    comparison.runs(1).measure_kind(IndexKind::Linear, None)?;
    let every_second = Vec::from_iter((0..200).step_by(2).map(f64::from));
    assert_eq!(seen.lock().unwrap()[..100], every_second);
    Ok(())
}

#[test]
fn a_name_stays_text_in_the_csv() -> Result<(), Error> {
    let sources = [Source::<f32>::synthetic(Shape::Uniform)];
    let sweep = Sweep::new(&sources, Euclidean).rows([9]).kinds([IndexKind::Linear]);
    let mut results = sweep.runs(1).run()?;
    for (name, field) in [("=A1", "'=A1"), ("a,\"b\"", "\"a,\"\"b\"\"\""), ("a\x1b", "a\\u{1b}")] {
        results.outcomes[0].measured.name = name;
        assert!(results.csv().contains(&format!("\n{field},")), "{}", results.csv());
    }
    Ok(())
}
