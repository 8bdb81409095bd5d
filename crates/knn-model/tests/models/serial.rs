//! Points, parameters, indexes and models as fields of a user's struct.
#![cfg(feature = "serde")]

use std::error::Error as _;
use std::io;

use knn_model::index::sparse::SparseIndex;
use knn_model::index::{
    BallTree, BucketKdTree, ClassicKdTree, CoverTree, DynamicIndex, KdTree, LinearScan,
    QuantizedScan, VpTree, metric,
};
use knn_model::{
    Classifier, Euclidean, Index, IndexKind, Manhattan, Model, Params, Points, Regressor, Scale,
    SparsePoints, Weights,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{line, numbers};

#[derive(Serialize, Deserialize)]
struct Holder<V> {
    before: u8,
    value: V,
    after: String,
}

/// The value after a trip through bincode, and after one through JSON.
fn copies<V: Serialize + DeserializeOwned>(value: V) -> [V; 2] {
    let holder = Holder { before: 1, value, after: "end".into() };
    let binary = bincode::deserialize(&bincode::serialize(&holder).unwrap()).unwrap();
    let text = serde_json::from_str(&serde_json::to_string(&holder).unwrap()).unwrap();
    [binary, text].map(|copy: Holder<V>| {
        assert_eq!(copy.after, "end");
        copy.value
    })
}

/// Why the JSON of `value` is not a `V`.
fn refusal<V: DeserializeOwned>(value: impl Serialize) -> String {
    serde_json::from_value::<V>(serde_json::to_value(value).unwrap()).err().unwrap().to_string()
}

#[test]
fn every_index_comes_back_with_its_type_and_its_answers() {
    fn check(index: impl Index<f64> + Serialize + DeserializeOwned) {
        let name = index.name();
        for copy in copies(index) {
            let nearest = copy.nearest(&[4.0], 1).unwrap()[0];
            assert_eq!((copy.name(), nearest.row, nearest.distance), (name, 2, 1.0));
        }
    }
    let points = line(&[0.0, 1.0, 5.0]);
    check(LinearScan::build(&points, Euclidean).unwrap());
    check(ClassicKdTree::build(&points, Euclidean).unwrap());
    check(KdTree::build(&points, Euclidean).unwrap());
    check(QuantizedScan::build(&points, Euclidean).unwrap());
    check(BucketKdTree::build(&points, Euclidean).unwrap());
    check(BallTree::build(&points, Euclidean).unwrap());
    check(VpTree::build(&points, Euclidean).unwrap());
    check(CoverTree::build(&points, Euclidean).unwrap());
    check(IndexKind::Auto.build(&points, Euclidean).unwrap());
    let sparse = SparsePoints::from_dense(points.rows(), 1).unwrap();
    for &kind in IndexKind::SPARSE {
        check(SparseIndex::build(kind, &sparse, Euclidean).unwrap());
    }

    let mut dynamic = DynamicIndex::<f64>::new(1, Euclidean).unwrap();
    dynamic.insert(70, &[5.0]).unwrap();
    let expected = dynamic.nearest(&[4.0], 1).unwrap();
    for copy in copies(dynamic) {
        assert_eq!(copy.nearest(&[4.0], 1).unwrap(), expected);
    }
}

#[test]
fn points_parameters_and_models_come_back() {
    let points = line(&[0.0, 1.0, 5.0]);
    assert_eq!(copies(points.clone()), [points.clone(), points.clone()]);
    for &kind in IndexKind::ALL.iter().chain(IndexKind::SPARSE) {
        assert_eq!(copies(kind), [kind; 2]);
    }
    let params = Params::<f64>::new().k(1).metric(Manhattan).scale(Scale::Robust);
    let params = params.weights(Weights::Distance).index(IndexKind::VpTree);
    for copy in copies(params.clone()) {
        assert_eq!(format!("{copy:?}"), format!("{params:?}"));
    }
    let targets = [10.0, 20.0, 30.0];
    for copy in copies(params.fit(&points, &numbers(&targets)).unwrap()) {
        assert_eq!(copy.predict_one(&[5.0]).unwrap().number(0, 0), Some(30.0));
        assert_eq!(copy.params().index_name(), "vp-tree");
    }
    for copy in copies(Regressor::params().k(1).fit(&points, &targets).unwrap()) {
        assert_eq!(copy.predict_one(&[4.0]).unwrap(), 30.0);
    }
    for copy in copies(Classifier::params().k(1).fit(&points, &['a', 'b', 'c']).unwrap()) {
        assert_eq!(copy.predict_one(&[4.0]).unwrap(), &'c');
    }
}

#[test]
fn what_is_damaged_or_of_another_type_is_refused() {
    let tree = KdTree::build(&line(&[0.0, 1.0]), Euclidean).unwrap();
    assert_eq!(
        refusal::<VpTree<f64>>(&tree),
        "the file holds a kd-tree index, not a vp-tree index"
    );
    assert_eq!(refusal::<KdTree<f32>>(&tree), "the file holds f64 values, not f32");
    assert_eq!(refusal::<Model<f64>>(&tree), "the file holds an index, not a model");

    let mut bytes = bincode::serialize(&tree).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    let error = bincode::deserialize::<KdTree<f64>>(&bytes).unwrap_err();
    assert!(error.to_string().contains("checksum"));

    for (dimension, values) in [(0_u64, vec![]), (2, vec![1.0]), (1, vec![f64::NAN])] {
        let bytes = bincode::serialize(&(dimension, values)).unwrap();
        assert!(bincode::deserialize::<Points<f64>>(&bytes).is_err());
    }
}

#[test]
fn parameters_with_a_function_are_not_written() {
    let built =
        Params::<f64>::new().index_with(|points, metric| IndexKind::Auto.build(points, metric));
    for params in [built, Params::new().metric(metric::from_fn(|_, _| 0.0))] {
        assert!(
            serde_json::to_string(&params).unwrap_err().to_string().contains("cannot be saved")
        );
    }
}

#[test]
fn the_source_of_a_missing_file_is_its_io_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = Model::<f64>::load(folder.path().join("absent.knn")).unwrap_err();
    let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    assert_eq!(source.map(io::Error::kind), Some(io::ErrorKind::NotFound));
}
