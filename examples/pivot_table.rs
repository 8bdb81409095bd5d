//! A pivot table (LAESA) as an index of your own: checked, used in a classifier, and swept.
//!
//! The table holds each row's distance from a few rows called pivots. A search measures the pivots,
//! bounds all other rows by the triangle inequality, and measures them in the order of their bounds.
//!
//! Give a file's name to save the sweep, and draw it with `knn compare --from FILE --plot sweep.svg`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use knn_eval::{Evaluator, Folds, Params, Scale, Score, Targets};
use knn_index::compare::{Results, Shape, Source, Sweep};
use knn_index::conformance::Suite;
use knn_index::structure::{self, Best, Gap, Shell, Space, Structure, Triangle};
use knn_index::{Error, Euclidean, Float, Index, IndexKind, Points, SharedMetric};

const PIVOTS: usize = 8;

#[derive(Clone, Debug)]
struct PivotTable<T: Float> {
    space: Space<T>,
    triangle: Triangle<T>,
    points: Points<T>,
    /// Each pivot's row, and the shell of every row around it.
    pivots: Vec<(usize, Vec<Shell>)>,
}

fn build<T: Float>(
    points: &Points<T>,
    metric: SharedMetric<T>,
) -> Result<Box<dyn Index<T>>, Error> {
    let (space, points) = structure::enter(points, metric)?;
    let triangle = Triangle::of(&space, PivotTable::<T>::NAME)?;
    // Each pivot is the row that is farthest from the earlier ones.
    let mut to_nearest_pivot = vec![f64::INFINITY; points.len()];
    let mut pivots = Vec::new();
    for _ in 0..PIVOTS.min(points.len()) {
        let by_distance =
            |&a: &usize, &b: &usize| to_nearest_pivot[a].total_cmp(&to_nearest_pivot[b]);
        let pivot = (0..points.len()).max_by(by_distance).expect("there are rows");
        let mut shells = Vec::new();
        for (point, nearest) in points.rows().zip(&mut to_nearest_pivot) {
            let distance = space.reduced_distance(points.row(pivot), point);
            *nearest = nearest.min(distance.to_f64());
            shells.push(triangle.at(distance));
        }
        // No row becomes a pivot twice, even if all the others are copies of it.
        to_nearest_pivot[pivot] = -1.0;
        pivots.push((pivot, shells));
    }
    Ok(Box::new(PivotTable { space, triangle, points, pivots }))
}

impl<T: Float> Structure for PivotTable<T> {
    type Float = T;
    const NAME: &str = "pivot-table";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        let measure = |row: usize, best: &mut Best<T, COUNTING>| {
            let distance = self.space.reduced_distance(query, self.points.row(row));
            best.visit(1);
            best.offer(distance, row as u32);
            distance
        };
        let mut candidates =
            Vec::from_iter((0..self.points.len()).map(|row| (Gap::default(), row)));
        for (pivot, shells) in &self.pivots {
            let own = self.triangle.at(measure(*pivot, best));
            candidates.retain_mut(|(gap, row)| {
                *gap = gap.max(own.gap(shells[*row]));
                row != pivot && !self.triangle.rules_out(*gap, best)
            });
        }
        candidates.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        for (gap, row) in candidates {
            if self.triangle.rules_out(gap, best) {
                break;
            }
            measure(row, best);
        }
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn bytes(&self) -> usize {
        let shells = self.pivots.len() * self.points.len();
        size_of_val(self.points.as_slice()) + shells * size_of::<Shell>()
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }
}

fn check() {
    Suite::new(20).check::<f32>(&build);
    Suite::new(20).check::<f64>(&build);
}

/// The cross-validated accuracy of a scaled classifier that tells the two sides of a diagonal apart.
fn accuracy(params: Params<f64>) -> Result<Option<f64>, knn_eval::Error> {
    let points = Shape::Uniform.generate::<f64>(300, 3, 0).expect("the size is small");
    let labels = Vec::from_iter(points.rows().map(|point| point[0] > point[1]));
    let evaluator = Evaluator::new(params.scale(Scale::Standard));
    let folds = Folds::stratified(5);
    Ok(evaluator
        .cross_validate(&points, &Targets::classes(&labels), &folds)?
        .score(&Score::Accuracy))
}

fn sweep() -> Result<Results, Error> {
    let sources = [Source::<f32>::synthetic(Shape::Uniform)];
    let sweep = Sweep::new(&sources, Euclidean).rows([500]).dimensions([2, 4, 8]).runs(1);
    sweep.kinds([IndexKind::KdTree, IndexKind::VpTree]).index(&build).run()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    check();
    println!("The pivot table passes the conformance suite.");
    let accuracy = accuracy(Params::new().index_with(build))?.unwrap_or_default();
    println!("A classifier that searches it has an accuracy of {accuracy:.3}.");

    let results = sweep()?;
    for outcome in &results.outcomes {
        let (name, dimension) = (outcome.measured.name, outcome.setting.dimension);
        let calls = outcome.measured.work.unwrap_or_default().calls();
        println!("{name} in {dimension} dimensions: {calls:.0} calls of the metric for a query");
    }
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, results.csv())?;
    }
    Ok(())
}

#[test]
fn the_pivot_table_passes_the_suite() {
    check();
}

#[test]
fn a_classifier_scores_the_same_with_it_as_with_the_scan() {
    let own = accuracy(Params::new().index_with(build)).unwrap();
    assert_eq!(own, accuracy(Params::new().index(IndexKind::Linear)).unwrap());
    assert!(own > Some(0.85));
}

#[test]
fn it_appears_in_a_sweep_and_measures_few_rows() {
    let results = sweep().unwrap();
    assert_eq!(results.csv().matches("\npivot-table,").count(), 3);
    assert!(results.outcomes.iter().all(|outcome| outcome.measured.matches_scan));
    assert!(results.outcomes[2].measured.work.unwrap().calls() < 30.0);
}
