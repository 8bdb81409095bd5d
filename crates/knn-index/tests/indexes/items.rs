//! Indexes of things that are not vectors.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use knn_index::conformance::Suite;
use knn_index::items::ItemIndex;
use knn_index::structure::{self, Best, Space, Structure};
use knn_index::{Error, Points, Progress, Rounding, Search};

/// Lets the suite test an index of items, whose items are the rows.
#[derive(Clone, Debug)]
struct AsItems {
    space: Space<f64>,
    points: Points<f64>,
    items: ItemIndex<Vec<f64>, [f64]>,
}

impl Structure for AsItems {
    type Float = f64;
    const NAME: &str = "items";

    /// The walk does not know k, so it asks for ever more neighbours until they are enough.
    fn walk<const COUNTING: bool>(&self, query: &[f64], best: &mut Best<f64, COUNTING>) {
        let mut offered = 0;
        loop {
            let (k, radius) = (8 * offered + 3, self.space.entered_distance(best.limit()));
            let radius = if radius == f64::MAX { f64::INFINITY } else { radius.max(0.0) };
            let found = self.items.search(query, Search::within(radius).at_most(k)).unwrap();
            for neighbor in found.iter().skip(offered) {
                let distance = self.space.reduced_distance(query, self.points.row(neighbor.row));
                best.visit(1);
                best.offer(distance, neighbor.row as u32);
            }
            if found.len() < k {
                return;
            }
            offered = k;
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

#[test]
fn both_indexes_of_items_pass_the_suite() {
    for is_tree in [false, true] {
        Suite::new(20).check::<f64>(&|points, metric| {
            let (space, points) = structure::enter(points, metric)?;
            let (rows, own) = (points.rows().map(Vec::from).collect(), space.clone());
            let distance =
                move |a: &[f64], b: &[f64]| own.entered_distance(own.reduced_distance(a, b));
            let items = match space.shortcuts().filter(|has| has.triangle && is_tree) {
                Some(has) => ItemIndex::vp_tree(rows, distance, has.rounding)?,
                None => ItemIndex::linear(rows, distance)?,
            };
            Ok(Box::new(AsItems { space, points, items }))
        });
    }
}

fn gap(a: &i32, b: &i32) -> f64 {
    a.abs_diff(*b).into()
}

#[test]
fn batches_take_radii_filters_and_cancelling() -> Result<(), Error> {
    let tens = Vec::from_iter((0..100).map(|number| 10 * number));
    for index in
        [ItemIndex::linear(tens.clone(), gap)?, ItemIndex::vp_tree(tens, gap, Rounding::EXACT)?]
    {
        let rows = |search: Search<f64>| -> Result<Vec<Vec<usize>>, Error> {
            let lists = index.search_batch(&[15, 500], search)?;
            Ok(lists.iter().map(|list| list.iter().map(|found| found.row).collect()).collect())
        };
        assert_eq!(rows(Search::nearest(2))?, [[1, 2], [50, 49]]);
        assert_eq!(rows(Search::nearest(0))?, [[0; 0]; 2]);
        assert_eq!(rows(Search::within_each(&[5.0, 9.0]))?, [vec![1, 2], vec![50]]);
        assert_eq!(rows(Search::nearest(1).among(&|row| row % 7 == 0))?, [[0], [49]]);
        assert_eq!(rows(Search::within(-1.0)), Err(Error::Radius { radius: -1.0 }));
        assert_eq!(index.count_batch(&[15, 500], Search::within(20.0).at_most(5))?, [4, 5]);
        assert_eq!((index.any_within(&15, 5.0)?, index.any_within(&15, 4.0)?), (true, false));
        assert!(index.nearest_first(&-1)?.map(|found| found.row).eq(0..100));
        let progress = Progress::new();
        progress.cancel();
        assert_eq!(rows(Search::nearest(1).watch(&progress)), Err(Error::Cancelled));
    }
    assert_eq!(ItemIndex::vp_tree(Vec::<i32>::new(), gap, Rounding::EXACT)?.nearest(&1, 3)?, []);
    Ok(())
}

#[test]
fn a_tree_of_items_counts_its_few_calls() -> Result<(), Error> {
    let calls = Arc::new(AtomicU64::new(0));
    let counter = calls.clone();
    let counted = move |a: &i32, b: &i32| {
        counter.fetch_add(1, Relaxed);
        gap(a, b)
    };
    let tree = ItemIndex::vp_tree(Vec::from_iter(0..5000), counted, Rounding::EXACT)?;
    assert_eq!(tree.build_calls(), Some(calls.swap(0, Relaxed)));
    let counts = tree.profile(&1234, Search::nearest(3))?;
    assert!(counts.calls() == calls.load(Relaxed) && counts.calls() < 40, "{counts:?}");
    Ok(())
}

#[test]
fn a_distance_that_is_no_number_is_infinite_and_a_negative_one_is_zero() -> Result<(), Error> {
    let scan = ItemIndex::linear(vec![f64::NAN, 2.0, -1.0], |_: &f64, item: &f64| *item)?;
    let found = scan.nearest(&0.0, 3)?.into_iter().map(|found| (found.row, found.distance));
    assert_eq!(Vec::from_iter(found), [(2, 0.0), (1, 2.0), (0, f64::INFINITY)]);
    Ok(())
}
