//! Every index equals the linear scan, in both floats and on every instruction set here.

use knn_index::conformance::Suite;
use knn_index::structure::InstructionSet;
use knn_index::{BucketKdTree, Float, IndexKind, KdTree, QuantizedScan, SplitRule};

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
    Suite::new(20).check::<f32>(&|points, metric| {
        let reversed = points.select(&Vec::from_iter((0..points.len()).rev()))?;
        IndexKind::Linear.build(&reversed, metric)
    });
}

#[test]
#[should_panic(expected = "Unsupported")]
fn a_refusal_fails_an_index_that_must_serve_every_metric() {
    // The suite stops at the first metric that the tree refuses, which few cases have.
    Suite::new(1000)
        .every_metric()
        .check::<f32>(&|points, metric| IndexKind::KdTree.build(points, metric));
}
