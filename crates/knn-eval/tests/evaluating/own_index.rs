//! A user's own index inside models, evaluations and grids.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use knn_eval::{Evaluator, Folds, Grid, IndexKind, Params, Points, Scale, Score, Targets};
use knn_model::index::structure::{self, Best, Space, Structure};
use knn_model::{Error, SparsePoints};

/// A scan that counts its searches.
#[derive(Clone, Debug)]
struct Counted {
    space: Space<f64>,
    points: Points<f64>,
    searches: Arc<AtomicUsize>,
}

impl Structure for Counted {
    type Float = f64;
    const NAME: &str = "counted";

    fn walk<const COUNTING: bool>(&self, query: &[f64], best: &mut Best<f64, COUNTING>) {
        self.searches.fetch_add(1, Relaxed);
        for (point, row) in self.points.rows().zip(0..) {
            best.offer(self.space.reduced_distance(query, point), row);
        }
    }

    fn metric_space(&self) -> &Space<f64> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn bytes(&self) -> usize {
        0
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [f64]> {
        self.points.range(rows).into()
    }
}

fn counted(searches: &Arc<AtomicUsize>) -> Params<f64> {
    let searches = searches.clone();
    Params::new().index_with(move |points, metric| {
        let (space, points) = structure::enter(points, metric)?;
        Ok(Box::new(Counted { space, points, searches: searches.clone() }))
    })
}

const ROWS: usize = 120;

/// Rows of this many different values, and their classes.
fn rows(different: usize) -> (Points<f64>, Targets) {
    let values = (0..ROWS).map(|row| ((row % different) as f64).powi(2));
    let classes = Vec::from_iter((0..ROWS as i64).map(|row| row % 7 / 4));
    (Points::new(values.collect(), 1).unwrap(), Targets::classes(&classes))
}

#[test]
fn every_tested_row_is_searched_for_in_the_own_index() {
    let searches = Arc::default();
    let (own, built_in) = (counted(&searches), Params::new());
    // Among three values, a built-in index would give way to a second one of the different rows.
    for (points, targets) in [rows(ROWS), rows(3)] {
        for folds in [Folds::plain(4), Folds::leave_one_out()] {
            let accuracy = |params: &Params<f64>| {
                let result =
                    Evaluator::new(params.clone()).cross_validate(&points, &targets, &folds);
                result.unwrap().score(&Score::Accuracy)
            };
            assert_eq!(accuracy(&own), accuracy(&built_in));
            assert!(searches.swap(0, Relaxed) >= ROWS);

            let best = |params: &Params<f64>| {
                let tuning = Grid::new(params.clone()).k(1..6).search(&points, &targets, &folds);
                tuning.unwrap().best().params.clone()
            };
            assert_eq!(best(&own).to_string(), format!("{}, index custom", best(&built_in)));
            assert!(searches.swap(0, Relaxed) >= ROWS);
        }
    }
}

#[test]
fn a_model_names_the_index_that_it_searches() {
    let (points, targets) = rows(3);
    let own = counted(&Arc::default());
    let model = own.fit(&points, &targets).unwrap();
    assert_eq!(model.params().index_name(), "counted");
    assert_eq!(model.params().clone().index(IndexKind::VpTree).index_name(), "vp-tree");
    #[cfg(feature = "serde")]
    assert!(
        model
            .to_bytes()
            .unwrap_err()
            .to_string()
            .starts_with("the index \"counted\" cannot be saved")
    );
}

#[test]
fn a_builder_must_index_the_dense_points_that_it_is_given() {
    let (points, targets) = rows(ROWS);
    let sparse = SparsePoints::from_dense(points.rows(), 1).unwrap();
    let fitted = counted(&Arc::default()).scale(Scale::None).fit(&sparse, &targets);
    assert!(matches!(fitted, Err(Error::OwnIndex { .. })));

    let one_row = Params::new()
        .index_with(|points, metric| IndexKind::Linear.build(&points.select(&[0])?, metric));
    assert!(matches!(one_row.fit(&points, &targets), Err(Error::OtherPoints { .. })));
}
