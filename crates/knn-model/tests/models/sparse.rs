//! Models of sparse rows and of texts.

use std::collections::BTreeSet;

use knn_model::index::sparse::SparseIndex;
use knn_model::predict::{Detail, Reason};
use knn_model::prepare::Vocabulary;
use knn_model::table::Tokens;
use knn_model::{
    Average, BuiltinMetric, ClassWeights, Cosine, Error, Euclidean, Manhattan, Model, Neighbors,
    Params, Predictions, Scale, Search, SparsePoints, Table, Targets, TiedRows, Weights,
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
        false => all.numbers_or(-1.0),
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

/// Texts with few words and perhaps a serial number. One in four has no token.
fn payments(random: &mut ChaCha8Rng, serials: std::ops::Range<usize>) -> Vec<String> {
    let kinds = ["card payment", "card", "cash", "direct debit", "H&M", "fee", "tax", ""];
    let text = |serial| match *kinds.choose(random).unwrap() {
        kind @ ("card payment" | "direct debit") => format!("{kind} {}", 1000 + serial),
        kind => kind.into(),
    };
    serials.map(text).collect()
}

/// The expected lists come from a scan of every row, from which the blank texts are then struck.
#[test]
fn texts_predict_as_if_every_row_with_a_token_had_been_listed() {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    // The longer table has stacks of identical rows, and the shorter has none.
    for count in [40, 300] {
        let (texts, mut asked) = (payments(random, 0..count), payments(random, 20..400));
        asked.push("never seen".into());
        let (vocabulary, points) =
            Vocabulary::fit::<f64>(Tokens::Words, texts.iter().map(|text| &**text)).unwrap();
        let queries = vocabulary.transform(asked.iter().map(|text| &**text)).unwrap();
        let [table, asked] =
            [texts, asked].map(|all| Table::<f64>::texts(&all, Tokens::Words).unwrap());
        let numbers = Vec::from_iter((0..count).map(|_| random.random_range(0.0..9.0)));
        let targets = Targets::numbers(numbers).unwrap();
        let plain = Params::new().k(12);
        let rules = [
            plain.clone(),
            plain.clone().k(2).weights(Weights::Triangular),
            plain.clone().tied_rows(TiedRows::First),
            plain.clone().average(Average::MEDIAN),
            plain.radius(1.0),
        ];
        for metric in [Cosine, Euclidean] {
            let scan = SparseIndex::scan(&points, metric.clone()).unwrap();
            let listed = |queries: &SparsePoints<f64>, are_own: bool| {
                let all = scan.search_sparse(queries, Search::nearest(count)).unwrap();
                let mut lists = Neighbors::default();
                for (query, list) in all.iter().enumerate() {
                    let list = list.iter().filter(|near| !(are_own && near.row == query));
                    let list = list.filter(|near| !points.row(near.row).values.is_empty());
                    lists.push(list.filter(|_| !queries.row(query).values.is_empty()));
                }
                lists
            };
            for params in &rules {
                let model = params.clone().metric(metric.clone()).fit(&table, &targets).unwrap();
                let agree = |found: Predictions, lists: &Neighbors<f64>| {
                    let expected = model.predictor().predict(lists, Detail::Answers).unwrap();
                    assert_agree(&found, &expected, false, &model.params().to_string());
                };
                let lists = listed(&queries, false);
                agree(model.predict(&asked).unwrap(), &lists);
                let own = model.own_rows().unwrap().predict(Detail::Answers).unwrap();
                agree(own, &listed(&points, true));

                let rows =
                    |reasons: Vec<Reason>| BTreeSet::from_iter(reasons.iter().map(|it| it.row));
                let expected = model.predictor().explain(&lists).unwrap().into_iter().map(rows);
                assert!(model.explain(&asked).unwrap().into_iter().map(rows).eq(expected));
            }
        }
    }
}

#[test]
fn a_text_with_no_known_token_has_no_neighbours_and_is_no_ones_neighbour() {
    let texts = |all: &[&str]| Table::<f64>::texts(all, Tokens::Words).unwrap();
    let table = texts(&["H&M", "P&G", "red mill", "red mill", "old inn"]);
    let targets = Targets::numbers([100.0, 200.0, 1.0, 2.0, 6.0]).unwrap();
    let model = Params::new().k(2).metric(Cosine).fit(&table, &targets).unwrap();
    #[cfg(feature = "serde")]
    let model = Model::<f64>::from_bytes(&model.to_bytes().unwrap()).unwrap();

    let queries = texts(&["C&A", "inn", "new", "inn"]);
    assert_eq!(model.predict(&queries).unwrap().numbers_or(-1.0), [-1.0, 3.75, -1.0, 3.75]);
    let found = model.neighbors(&queries).unwrap();
    assert_eq!((found.of(0).rows, found.of(1).rows), (&[][..], &[4, 2][..]));
    let weights = [[1.0, 1.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let batch = model.batch(texts(&["inn"; 4])).unwrap();
    let weighted = batch.predict_weighted(|query| &weights[query], Detail::Answers).unwrap();
    assert_eq!(weighted.into_numbers(), [3.75, 6.0, 3.75, 1.5]);
    // No row is left to give a kernel its width, so the three that have tokens count alike.
    for &kernel in &["triangular", "epanechnikov", "gaussian"] {
        let params = model.params().clone().k(4).weights(kernel.parse().unwrap());
        let found = params.fit(&table, &targets).unwrap().predict(&queries).unwrap();
        assert_eq!(found.numbers_or(-1.0), [-1.0, 3.0, -1.0, 3.0]);
    }
    // Without its own row, the last text has no known token either.
    let left_out = model.leave_one_out(&table).unwrap().predict(Detail::Answers).unwrap();
    assert_eq!(left_out.numbers_or(-1.0), [-1.0, -1.0, 4.0, 3.5, -1.0]);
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
    for (row, name) in NAMES.into_iter().enumerate() {
        let (mut names, mut numbers) = (NAMES.to_vec(), numbers.to_vec());
        names.remove(row);
        numbers.remove(row);
        let expected =
            model_of_names(&names, &numbers).predict(table.select(&[row]).unwrap()).unwrap();
        assert_eq!(found.is_answered(row), name != "Zoë", "only she shares no trigram");
        assert!((found.numbers_or(-1.0)[row] - expected.numbers_or(-1.0)[0]).abs() < 1e-12);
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
            [loaded, model].map(|it| it.predict(&queries).unwrap().numbers_or(-1.0));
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
