//! Saved models: whole, portable, and refused when damaged.
#![cfg(feature = "serde")]

use knn_model::table::{Schema, Source};
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Column, FileError, IndexKind, Manhattan, Model, Params,
    Points, Scale, Table, Targets, Ties, Weights,
};

/// `trees(true)` as format 1 wrote it. It must open for ever, so never write it again.
const VERSION_1: &[u8] = include_bytes!("data/trees-1.knn");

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
            let (said, reasons) = (model.predict_shares(queries()), model.explain(queries()));
            format!("{said:?} {reasons:?} {} {:?}", model.params(), model.schema())
        };
        assert_eq!(all(&loaded), all(&model));
    }
}

#[test]
fn the_committed_file_gives_the_answers_worked_by_hand() {
    let model = Model::<f64>::from_bytes(VERSION_1).unwrap();
    let shares = model.predict_shares(queries()).unwrap().probabilities(0).unwrap();
    assert_eq!(shares, [0.4, 0.0, 0.6, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!((model.targets(), model.schema()), (trees(true).targets(), queries().schema()));
    assert_eq!(model.params().to_string(), trees(true).params().to_string());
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
    let (mut sections, mut at) = (Vec::new(), 12);
    while let Some(length) = VERSION_1[at..].first_chunk() {
        let end = at + 8 + u64::from_le_bytes(*length) as usize;
        sections.push(at..end);
        at = end + 4;
    }
    // The last three are the model's own: its value, its labels and its row weights.
    let own = sections[sections.len() - 3..].iter().flat_map(|section| section.clone().skip(8));
    let (mut refused, mut loaded) = (0, 0);
    for (at, byte) in own.flat_map(|at| [0, 1, 2, 0x7f, 0xff].map(|byte| (at, byte))) {
        let (mut file, mut sum) = (VERSION_1.to_vec(), crc32fast::Hasher::new());
        file[at] = byte;
        sum.update(&file[..12]);
        for section in &sections {
            sum.update(&file[section.clone()]);
            file[section.end..][..4].copy_from_slice(&sum.clone().finalize().to_le_bytes());
        }
        match Model::<f64>::from_bytes(&file).map(|model| model.predict_shares(queries())) {
            Ok(Ok(said)) => {
                assert!(said.probabilities(0).unwrap().iter().all(|p| (0.0..=1.0).contains(p)));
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
