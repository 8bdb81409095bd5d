//! Models of sparse rows and of texts.

use knn_model::predict::Detail;
use knn_model::prepare::Vocabulary;
use knn_model::table::Tokens;
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Cosine, Error, Euclidean, Manhattan, Model, Params,
    Predictions, Scale, SparsePoints, Table, Targets, TiedRows, Weights,
};
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;

/// Rows of up to three small whole numbers, so that many are copies and most pairs share no column.
/// Both forms compute the Minkowski and Jaccard distances of such rows exactly.
fn rows(random: &mut ChaCha8Rng, count: usize) -> SparsePoints<f64> {
    let row = |_| {
        let length = random.random_range(0..4);
        let entry = |_| (80_f64.powf(random.random()) as u32, f64::from(random.random_range(1..3)));
        Vec::from_iter((0..length).map(entry))
    };
    SparsePoints::from_rows((0..count).map(row), 80).unwrap()
}

fn assert_agree(found: &Predictions, expected: &Predictions, classes: bool, case: &str) {
    let values = |all: &Predictions| match classes {
        true => all.probabilities(0).unwrap(),
        false => all.clone().into_numbers(),
    };
    let (found, expected) = (values(found), values(expected));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= 1e-9 * expected.abs().max(1.0),
            "{case}: {found}, {expected}"
        );
    }
}

#[test]
fn sparse_rows_predict_as_dense_ones_do_even_when_tied_with_all_the_rest() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    // The longer table has stacks of identical rows, and the shorter has none.
    for count in [60, 400] {
        let (points, queries) = (rows(random, count), rows(random, 40));
        let (dense, dense_queries) = (points.to_dense().unwrap(), queries.to_dense().unwrap());
        let codes = Vec::from_iter((0..count).map(|_| random.random_range(0..3)));
        let classes = Targets::codes(&codes, ["a", "b", "c"].map(Into::into).into()).unwrap();
        // One number outweighs all others, so the rest's sum cannot always be had by subtracting.
        let number = |row| if row == 7 { 1e18 } else { random.random_range(0.0..9.0) };
        let numbers = Targets::numbers(Vec::from_iter((0..count).map(number))).unwrap();
        let row_weights = Vec::from_iter((0..count).map(|_| random.random_range(0.1..2.0)));
        let plain = Params::new().k(12).scale(Scale::None);
        let cases = [
            (plain.clone(), classes.clone()),
            (plain.clone().tied_rows(TiedRows::First), classes.clone()),
            (plain.clone().class_weights(ClassWeights::Balanced), classes.clone()),
            (plain.clone().weights(Weights::Distance), classes.weighted(row_weights).unwrap()),
            (plain.clone(), numbers.clone()),
            (plain.clone().weights(Weights::Triangular), numbers.clone()),
            (plain.clone().average(Average::MEDIAN), numbers.clone()),
        ];
        for (params, targets) in cases {
            for metric in [BuiltinMetric::Jaccard, Euclidean, Manhattan] {
                let params = params.clone().metric(metric);
                let (ours, theirs) =
                    (params.fit(&points, &targets).unwrap(), params.fit(&dense, &targets).unwrap());
                let agree = |found: Result<_, Error>, expected: Result<_, Error>| {
                    let classes = !targets.labels(0).is_empty();
                    assert_agree(&found.unwrap(), &expected.unwrap(), classes, &params.to_string());
                };
                agree(ours.predict_shares(&queries), theirs.predict_shares(&dense_queries));
                agree(ours.predict_shares(&dense_queries), theirs.predict_shares(&queries));
                agree(
                    ours.leave_one_out(&points).unwrap().predict(Detail::Shares),
                    theirs.leave_one_out(&dense).unwrap().predict(Detail::Shares),
                );
            }
        }
    }
}

#[test]
fn under_cosine_the_rows_that_share_no_column_share_the_last_places() {
    let points = SparsePoints::from_rows((0..5).map(|row| [(row, 1.0)]), 1 << 31).unwrap();
    let targets = Targets::numbers([100.0, 1.0, 2.0, 3.0, 6.0]).unwrap();
    let model = Params::<f32>::new().k(2).metric(Cosine).fit(&points, &targets).unwrap();
    let query = points.select(&[0]).unwrap();
    assert_eq!(model.predict(&query).unwrap().into_numbers(), [(100.0 + 3.0) / 2.0]);
    let shares = model.explain(&query).unwrap().remove(0).into_iter().map(|it| (it.row, it.share));
    assert!(shares.eq([(0, 0.5), (1, 0.125), (2, 0.125), (3, 0.125), (4, 0.125)]));
}

#[test]
fn sparse_rows_are_not_scaled() {
    let (points, targets) =
        (rows(&mut ChaCha8Rng::seed_from_u64(2), 9), Targets::numbers([0.0; 9]).unwrap());
    assert_eq!(Params::new().fit(&points, &targets).unwrap().params().get_scale(), Scale::None);
    let refusal = Params::new().scale(Scale::Standard).fit(&points, &targets).unwrap_err();
    assert_eq!(refusal, Error::SparseScale { scale: Scale::Standard });
}

#[test]
fn a_text_becomes_its_counts_times_the_inverse_document_frequencies() {
    let texts = ["The cat, the CAT & I", "the café_2", "?"];
    let (vocabulary, rows) = Vocabulary::fit::<f64>(Tokens::Words, texts).unwrap();
    let tokens = Vec::from_iter((0..).map_while(|column| vocabulary.token(column)));
    assert_eq!(tokens, ["café_2", "cat", "the"]);
    let (rare, common) = (1.0 + 2_f64.ln(), 1.0 + (4.0_f64 / 3.0).ln());
    let [rare, common] = [rare, common].map(|weight| weight / rare.hypot(common));
    assert_eq!((rows.columns(), rows.row(2).values), (&[1, 2, 0, 2][..], &[][..]));
    assert!(
        rows.values().iter().zip([rare, common, rare, common]).all(|(a, b)| (a - b).abs() < 1e-15)
    );
    assert_eq!(vocabulary.transform(texts).unwrap(), rows);
    let refusal = Vocabulary::fit::<f64>(Tokens::Words, ["a b"]).unwrap_err();
    assert_eq!(refusal, Error::NoTokens { tokens: Tokens::Words });
}

const NAMES: [&str; 6] =
    ["Anna Berg", "Ann Berger", "Jon Smith", "John Smyth", "Anna Smith", "Zoë"];

fn model_of_names(names: &[&str], numbers: &[f64]) -> Model<f64> {
    let table = Table::texts(names, Tokens::Trigrams).unwrap();
    let params = Params::new().k(2).metric(Cosine).weights(Weights::Distance);
    params.fit(table, &Targets::numbers(numbers).unwrap()).unwrap()
}

#[test]
fn leave_one_out_learns_the_vocabulary_without_the_row() {
    let numbers = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
    let (model, table) =
        (model_of_names(&NAMES, &numbers), Table::texts(&NAMES, Tokens::Trigrams).unwrap());
    let found = model.leave_one_out(&table).unwrap().predict(Detail::Answers).unwrap();
    for row in 0..NAMES.len() {
        let (mut names, mut numbers) = (NAMES.to_vec(), numbers.to_vec());
        names.remove(row);
        numbers.remove(row);
        let expected =
            model_of_names(&names, &numbers).predict(table.select(&[row]).unwrap()).unwrap();
        assert!((found.number(row, 0).unwrap() - expected.number(0, 0).unwrap()).abs() < 1e-12);
    }
}

#[test]
#[cfg(feature = "serde")]
fn saved_models_keep_their_vocabulary_and_their_sparse_rows() {
    let points = rows(&mut ChaCha8Rng::seed_from_u64(3), 6);
    let numbers = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
    let of_points = Params::new().k(2).fit(&points, &Targets::numbers(numbers).unwrap()).unwrap();
    let names = Table::texts(&["jon smyth", "Berg", "Xi"], Tokens::Trigrams).unwrap();
    for (model, queries) in
        [(of_points, Table::from(&points)), (model_of_names(&NAMES, &numbers), names)]
    {
        let loaded = Model::<f64>::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.neighbors(&queries), model.neighbors(&queries));
        let [found, expected] =
            [loaded, model].map(|it| it.predict(&queries).unwrap().into_numbers());
        assert_eq!(found, expected);
    }
}

#[cfg(feature = "serde")]
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/data/names-2.knn");

#[test]
#[cfg(feature = "serde")]
fn a_committed_model_of_text_finds_what_a_fresh_one_does() {
    let names = Table::texts(&["jon smyth", "Berg"], Tokens::Trigrams).unwrap();
    let (loaded, fresh) =
        (Model::<f64>::load(COMMITTED).unwrap(), model_of_names(&NAMES, &[1.0; 6]));
    assert_eq!(loaded.neighbors(&names).unwrap(), fresh.neighbors(&names).unwrap());
}

#[test]
#[cfg(feature = "serde")]
#[ignore = "writes the file to be committed, if it is missing"]
fn write_missing_files() {
    if !std::fs::exists(COMMITTED).unwrap() {
        model_of_names(&NAMES, &[1.0; 6]).save(COMMITTED).unwrap();
    }
}
