//! Every index equals the linear scan, in both floats and on every instruction set here.

use std::panic::{UnwindSafe, catch_unwind};
use std::sync::Arc;

use knn_index::conformance::{self, Suite};
use knn_index::structure::InstructionSet;
use knn_index::{
    BucketKdTree, Error, Euclidean, Float, Index, IndexKind, KdTree, Points, QuantizedScan,
    SharedMetric, SplitRule,
};

fn kd_tree<T: Float>() {
    for set in InstructionSet::available() {
        Suite::new(200)
            .check::<T>(&|points, metric| Ok(Box::new(KdTree::build_with(points, metric, set)?)));
    }
}

#[test]
fn kd_tree_equals_the_scan_in_f32() {
    kd_tree::<f32>();
}

#[test]
fn kd_tree_equals_the_scan_in_f64() {
    kd_tree::<f64>();
}

fn quantized_scan<T: Float>() {
    for set in InstructionSet::available() {
        for suite in [Suite::new(200), Suite::new(8).large()] {
            suite.check::<T>(&|points, metric| {
                Ok(Box::new(QuantizedScan::build_with(points, metric, set)?))
            });
        }
    }
}

#[test]
fn quantized_scan_equals_the_scan_in_f32() {
    quantized_scan::<f32>();
}

#[test]
fn quantized_scan_equals_the_scan_in_f64() {
    quantized_scan::<f64>();
}

#[test]
fn every_kind_equals_the_scan() {
    let done = [IndexKind::Linear, IndexKind::KdTree, IndexKind::Quantized];
    for kind in IndexKind::ALL.iter().filter(|kind| !done.contains(kind)) {
        let suite = |cases| match kind {
            IndexKind::Auto => Suite::new(cases).every_metric(),
            _ => Suite::new(cases),
        };
        suite(80).check::<f32>(&|points, metric| kind.build(points, metric));
        suite(40).check::<f64>(&|points, metric| kind.build(points, metric));
    }
}

#[test]
fn every_split_rule_equals_the_scan() {
    for (leaf_size, rule) in [(1, SplitRule::SlidingMidpoint), (5, SplitRule::AxesInTurn)] {
        Suite::new(40).check::<f32>(&|points, metric| {
            Ok(Box::new(BucketKdTree::build_with(points, metric, leaf_size, rule)?))
        });
    }
}

#[test]
fn every_leaf_size_equals_the_scan() {
    for kind in IndexKind::ALL.iter().filter(|kind| kind.takes_leaf_size()) {
        for size in [1, 3, 11, 75] {
            Suite::new(12)
                .check::<f32>(&|points, metric| kind.build_with_leaf_size(points, metric, size));
        }
    }
}

#[test]
#[should_panic(expected = ", and should be row ")]
fn a_failure_shows_the_first_difference() {
    Suite::new(20).check::<f32>(&build);
}

#[test]
#[should_panic(expected = "Unsupported")]
fn a_refusal_fails_an_index_that_must_serve_every_metric() {
    // The suite stops at the first metric that the tree refuses, which few cases have.
    Suite::new(1000)
        .every_metric()
        .check::<f32>(&|points, metric| IndexKind::KdTree.build(points, metric));
}

/// A faulty index, which gives the rows each other's numbers. It takes only Euclidean distance,
/// because under a metric by which all rows tie, no list of neighbours would show the fault.
fn build(points: &Points<f32>, metric: SharedMetric<f32>) -> Result<Box<dyn Index<f32>>, Error> {
    if metric.as_builtin() != Some(&Euclidean) {
        return Err(Error::Unsupported { index: "reversed", metric: format!("{metric:?}") });
    }
    let reversed = points.select(&Vec::from_iter((0..points.len()).rev()))?;
    IndexKind::Linear.build(&reversed, metric)
}

fn panic_of(test: impl FnOnce() + UnwindSafe) -> String {
    *catch_unwind(test).unwrap_err().downcast().unwrap()
}

#[test]
fn a_failure_is_shrunk_to_two_rows_and_one_query() {
    let message = panic_of(|| Suite::new(20).check::<f32>(&build));
    let rows = message.lines().filter(|line| line.starts_with("        "));
    assert!(rows.count() == 2 && message.contains("let query = ["), "{message}");
}

#[test]
fn a_failure_prints_rust_that_fails_in_the_same_way() {
    let points = Points::new((0..90_u8).map(f32::from).collect(), 1).unwrap();
    let queries = Points::new(vec![-3.0, -2.0, -0.5], 1).unwrap();
    let message = panic_of(std::panic::AssertUnwindSafe(|| {
        Suite::new(1).check_case(&build, &points, &queries, Arc::new(Euclidean), 7);
    }));
    assert!(message.ends_with(include_str!("pasted/failure.rs")), "{message}");
    let pasted = panic_of(|| include!("pasted/failure.rs"));
    assert!(
        pasted.contains("left: [(1, 85.5)]") && pasted.contains("right: [(0, 85.5)]"),
        "{pasted}"
    );
}

#[test]
fn any_other_failure_prints_a_call_of_the_suite() {
    let points = Points::new(vec![1.0, 2.0, 3.0], 1).unwrap();
    let message = panic_of(std::panic::AssertUnwindSafe(|| {
        let refuse = |_: &Points<f32>, _| Err(Error::Cancelled);
        Suite::new(1).check_case(&refuse, &points, &points, conformance::metric("Shaky", 1), 2);
    }));
    assert!(
        message.contains("suite.check_case(&build, &points, &queries, metric, 1);"),
        "{message}"
    );
}
