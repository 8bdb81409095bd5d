//! Saved models: whole, portable, and refused when damaged.
#![cfg(feature = "serde")]

use knn_model::calibrate::Calibration;
use knn_model::estimator::Records;
use knn_model::table::{Schema, Source};
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Classifier, Column, FileError, IndexKind, Labels,
    Manhattan, Model, Params, Points, Regressor, Scale, Table, Targets, TiedRows, Ties, Weights,
};

/// `trees(true)` as each format wrote it. They must open for ever, so never write them again.
const VERSION_1: &[u8] = include_bytes!("data/trees-1.knn");
const VERSION_2: &[u8] = include_bytes!("data/trees-2.knn");

fn table(cells: &[[f64; 2]]) -> Table<f64> {
    let columns = vec![Column::numbers("girth"), Column::categories("soil", &["clay", "sand"])];
    let source = Some(Source {
        width: 3,
        features: vec![0, 2],
        label: Some(1),
        skipped: vec![],
        notations: vec![],
    });
    Table::new(cells.concat(), Schema { columns, source }).unwrap()
}

fn trees(classify: bool) -> Model<f64> {
    let rows = table(&[[0.0, 0.0], [2.0, 0.0], [4.0, 1.0], [8.0, f64::NAN], [f64::NAN, 1.0]]);
    let params = Params::new().metric(Manhattan).index(IndexKind::KdTree);
    if classify {
        let labels = Targets::classes(&["oak", "ash", "elm", "oak", "elm"]).named("tree");
        let params = params.k(2).weights(Weights::Distance).ties(Ties::Lowest);
        let params = params.class_weights(ClassWeights::Given(vec![("ash".into(), 2.0)]));
        return params.fit(rows, &labels.weighted([3.0, 1.0, 1.0, 1.0, 1.0]).unwrap()).unwrap();
    }
    let sizes = [[1.0, 2.0, 3.0, 4.0, 5.0], [9.0, 7.0, 8.0, 0.0, 1.0]];
    let sizes = Targets::stack(&sizes.map(|column| Targets::numbers(column).unwrap())).unwrap();
    params.radius(1.5).scale(Scale::Robust).average(Average::MEDIAN).fit(rows, &sizes).unwrap()
}

fn queries() -> Table<f64> {
    table(&[[1.0, 0.0], [f64::NAN, 1.0], [8.0, f64::NAN]])
}

#[test]
fn a_loaded_model_is_the_saved_one() {
    let folder = tempfile::tempdir().unwrap();
    for model in [trees(true), trees(false)] {
        model.save(folder.path().join("model")).unwrap();
        let loaded = Model::<f64>::load(folder.path().join("model")).unwrap();
        let all = |model: &Model<f64>| {
            let (predicted, reasons) = (model.predict_shares(queries()), model.explain(queries()));
            format!("{predicted:?} {reasons:?} {} {:?}", model.params(), model.schema())
        };
        assert_eq!(all(&loaded), all(&model));
    }
}

#[test]
fn the_committed_file_gives_the_answers_worked_by_hand() {
    for (file, tied_rows) in [(VERSION_1, TiedRows::First), (VERSION_2, TiedRows::Share)] {
        let (model, fitted) = (Model::<f64>::from_bytes(file).unwrap(), trees(true));
        let shares = model.predict_shares(queries()).unwrap().probabilities(0).unwrap();
        assert_eq!(shares, [0.4, 0.0, 0.6, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!((model.targets(), model.schema()), (fitted.targets(), queries().schema()));
        assert_eq!(
            model.params().to_string(),
            fitted.params().clone().tied_rows(tied_rows).to_string()
        );
        assert_eq!(model.finder().anomalies(&table(&[[17.0, 0.0]])).unwrap()[0].far_outside, 1);
    }
}

#[test]
fn typed_models_are_saved_with_their_labels() {
    #[derive(
        Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
    )]
    enum Tree {
        Oak,
        Ash,
        Hybrid(u64),
    }
    /// The same names in another order.
    #[derive(
        Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
    )]
    enum Later {
        Hybrid(u64),
        Ash,
        Oak,
    }
    let points = crate::line(&[0.0, 1.0, 2.0, 9.0]);
    let labels = Labels::new(&[Tree::Oak, Tree::Oak, Tree::Ash, Tree::Hybrid(u64::MAX)]);
    let labels = labels.class_weights([(Tree::Ash, 3.0)]).unwrap();
    let bytes = Classifier::params().k(3).fit(&points, labels).unwrap().to_bytes().unwrap();

    let loaded = Classifier::<f64, Tree>::from_bytes(&bytes).unwrap();
    assert_eq!(loaded.classes(), [Tree::Oak, Tree::Ash, Tree::Hybrid(u64::MAX)]);
    assert_eq!(loaded.probabilities_one(&[0.0]), Ok(vec![(&Tree::Oak, 0.4), (&Tree::Ash, 0.6)]));
    let later = Classifier::<f64, Later>::from_bytes(&bytes).unwrap();
    assert_eq!(later.predict_one(&[0.0]), Ok(&Later::Ash));
    let plain = Model::<f64>::from_bytes(&bytes).unwrap().predict_one(&[0.0]).unwrap();
    assert_eq!(plain.get(0, 0).unwrap().to_string(), "Ash");
    let message = Classifier::<f64, u8>::from_bytes(&bytes).unwrap_err().to_string();
    assert!(message.ends_with("\"Ash\" is no u8"), "{message}");
    assert!(Regressor::<f64>::from_bytes(&bytes).is_err());

    let regressor = Regressor::params().k(2).fit(&points, &[1.0, 2.0, 3.0, 4.0]).unwrap();
    let loaded = Regressor::<f64>::from_bytes(&regressor.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.predict_one(&[0.0]), Ok(1.5));
    let message = Regressor::<f64>::load("no/such.knn").unwrap_err().to_string();
    assert!(message.starts_with("no/such.knn: "), "{message}");
}

#[test]
fn every_cut_and_every_changed_byte_is_an_error() {
    for at in 0..VERSION_1.len() {
        let mut changed = VERSION_1.to_vec();
        changed[at] ^= 0x10;
        assert!(Model::<f64>::from_bytes(&changed).is_err(), "byte {at}");
        assert!(Model::<f64>::from_bytes(&VERSION_1[..at]).is_err(), "length {at}");
    }
}

#[test]
fn a_lie_under_correct_checksums_is_refused_or_harmless() {
    let rows = table(&[[0.0, 0.0], [2.0, 0.0], [4.0, 1.0], [8.0, f64::NAN], [f64::NAN, 1.0]]);
    let labels = Targets::classes(&["oak", "elm", "elm", "oak", "elm"]);
    let learned = Params::new().k(2).scale(Scale::Learned).threshold(0.3).fit(&rows, &labels);
    let records = Records { table: rows, identifiers: None };
    let learned = learned.unwrap().with_records(records).unwrap().to_bytes().unwrap();
    [VERSION_1, VERSION_2, &learned].into_iter().for_each(tell_lies_in);
}

#[test]
fn a_lie_about_a_calibration_is_refused_or_harmless() {
    let rows = table(&[[0.0, 0.0], [2.0, 0.0], [4.0, 1.0], [8.0, f64::NAN], [f64::NAN, 1.0]]);
    let labels = Targets::classes(&["oak", "elm", "elm", "oak", "elm"]);
    for targets in [labels, Targets::numbers([1.0, 2.0, 4.0, 8.0, 3.0]).unwrap()] {
        let model = Params::new().k(2).fit(&rows, &targets).unwrap();
        let evidence = model.own_rows().unwrap().evidence().unwrap();
        let calibration = Calibration::fit(&[(evidence, targets)], |_| true).unwrap();
        tell_lies_in(&model.with_calibration(calibration).unwrap().to_bytes().unwrap());
    }
}

fn tell_lies_in(original: &[u8]) {
    let (mut sections, mut at) = (Vec::new(), 12_usize);
    // From format 3 on, zeros after a section's length put its content on a multiple of 64 bytes.
    let (mut contents, alignment) = (Vec::new(), if original[8] >= 3 { 64 } else { 1 });
    while let Some(length) = original[at..].first_chunk() {
        let start = (at + 8).next_multiple_of(alignment);
        let end = start + u64::from_le_bytes(*length) as usize;
        sections.push(at..end);
        contents.push(start..end);
        at = end + 4;
    }
    // The last three are the model's own: its value, its labels, and its row weights or its records.
    // Format 3 adds the calibration.
    let count = if original[8] >= 3 { 4 } else { 3 };
    let own = contents[contents.len() - count..].iter().cloned().flatten();
    let (mut refused, mut loaded) = (0, 0);
    for (at, byte) in own.flat_map(|at| [0, 1, 2, 0x7f, 0xff].map(|byte| (at, byte))) {
        let (mut file, mut sum) = (original.to_vec(), crc32fast::Hasher::new());
        file[at] = byte;
        sum.update(&file[..12]);
        for section in &sections {
            sum.update(&file[section.clone()]);
            file[section.end..][..4].copy_from_slice(&sum.clone().finalize().to_le_bytes());
        }
        let predict = |model: Model<f64>| match model.check_interval(0.5) {
            Ok(()) => model.predict_interval(queries(), 0.5),
            Err(_) => model.predict_shares(queries()),
        };
        match Model::<f64>::from_bytes(&file).map(predict) {
            Ok(Ok(predicted)) if predicted.interval(0, 0).is_some() => {
                assert!(predicted.interval(0, 0).is_some_and(|[lower, upper]| lower <= upper));
                loaded += 1;
            }
            Ok(Ok(predicted)) => {
                assert!(
                    predicted.probabilities(0).unwrap().iter().all(|p| (0.0..=1.0).contains(p))
                );
                loaded += 1;
            }
            Err(FileError::Checksum { .. }) => panic!("the checksums were not mended"),
            _ => refused += 1,
        }
    }
    assert!(refused > 0 && loaded > 0);
}

#[test]
fn what_cannot_be_saved_or_loaded_is_a_typed_error() {
    assert!(matches!(Model::<f32>::from_bytes(VERSION_1), Err(FileError::Float { .. })));
    let mut index = Vec::new();
    knn_model::file::write(trees(true).index(), &mut index).unwrap();
    assert!(matches!(Model::<f64>::from_bytes(&index), Err(FileError::Content { .. })));
    let params = Params::new().k(1).weights(Weights::custom(f64::sqrt));
    let model = params.fit(queries(), &Targets::classes(&[1, 2, 3])).unwrap();
    assert!(matches!(model.to_bytes(), Err(FileError::Unsaveable { .. })));
}

#[test]
fn a_loaded_models_parameters_learn_their_covariance_anew() {
    let metric: BuiltinMetric = "mahalanobis".parse().unwrap();
    let points = Points::new(vec![0.0, 1.0, 5.0], 1).unwrap();
    let model =
        Params::new().k(1).metric(metric.clone()).fit(&points, &Targets::classes(&[1, 2, 3]));
    let loaded = Model::<f64>::from_bytes(&model.unwrap().to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.params().get_metric().as_builtin(), Some(&metric));
}

#[test]
#[ignore = "fills in the empty file of a new format, to commit"]
fn write_missing_files() {
    let path = format!("tests/models/data/trees-{}.knn", knn_model::file::VERSION);
    if std::fs::read(&path).unwrap().is_empty() {
        trees(true).save(path).unwrap();
    }
}
