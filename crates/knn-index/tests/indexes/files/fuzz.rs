//! A seeded mutation fuzzer. `KNN_FUZZ_SECONDS` says how long the ignored test runs.

use std::time::{Duration, Instant};

use knn_index::file::{Content, Reader, Writer};
use knn_index::structure::stored_rows;
use knn_index::{
    BuiltinMetric, Float, Index, IndexKind, LinearScan, Metric, NarrowType, Points, Search,
};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{METRICS, points, saved, seal, sections, structures};
use crate::narrow::narrow;

fn corpus() -> Vec<Vec<u8>> {
    let mut corpus = Vec::new();
    for (kind, metric) in structures().flat_map(|kind| METRICS.map(|metric| (kind, metric))) {
        for rows in [0, 3, 70, 600] {
            if kind.build(&points::<f32>(rows), metric.parse::<BuiltinMetric>().unwrap()).is_ok() {
                corpus.extend([saved::<f32>(kind, metric, rows), saved::<f64>(kind, metric, rows)]);
            }
        }
    }
    for kind in structures() {
        let mut bytes = Vec::new();
        let index = kind.build(&points::<f32>(70), super::clamped()).unwrap();
        knn_index::file::write(&*index, &mut bytes).unwrap();
        corpus.push(bytes);
    }
    for of in [NarrowType::Float16, NarrowType::Int8] {
        for metric in
            [BuiltinMetric::Cosine, BuiltinMetric::InnerProduct, BuiltinMetric::HammingBits]
        {
            let Ok(index) =
                IndexKind::Quantized.build_narrow::<f32>(&narrow(of, 70, 3, 1), metric, 99)
            else {
                continue;
            };
            let mut bytes = Vec::new();
            Writer::for_mapping(&mut bytes, Content::Index, &index, &[], None)
                .unwrap()
                .finish()
                .unwrap();
            corpus.push(bytes);
        }
    }
    corpus
}

fn mutate(bytes: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    let counts = [0, 1, 2, 31, 33, 1 << 20, 1 << 31, u32::MAX.into(), (1 << 60) + 5, u64::MAX];
    let floats = [0.0, -0.0, 1.0, -3.0, 1e-42, 1e-310, 1e18, 1e38, 1e153, 1e308, f64::NAN];
    let (count, float) = (*counts.choose(random).unwrap(), *floats.choose(random).unwrap());
    let align = *[1, 4, 8].choose(random).unwrap();
    let [at, other] = [(); 2].map(|()| random.random_range(0..=bytes.len()) / align * align);
    let patch = match random.random_range(0..10) {
        0 => return bytes.truncate(at),
        1 => return bytes.insert(at, random.random()),
        2 => vec![bytes.get(at).map_or(0, |byte| byte ^ 1 << random.random_range(0..8))],
        3 => vec![random.random_range(0..14)],
        4 => count.to_le_bytes().into(),
        5 => (count as u32).to_le_bytes().into(),
        6 => float.to_le_bytes().into(),
        7 => (float as f32).to_le_bytes().into(),
        _ => bytes[other..].iter().take(random.random_range(1..33)).copied().collect(),
    };
    bytes[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
}

/// Whatever loads is small, answers without a panic, and answers as a scan of its points does.
fn exercise<T: Float>(reader: Reader, size: usize) -> bool {
    let Ok(index) = reader.into_index::<T>() else { return false };
    assert!(index.memory() <= 128 * size);
    let (space, own) = (index.space(), 0..index.len().min(4));
    let query = vec![T::from_f64(3.0); space.dimension()];
    if let Ok(found) = index.nearest(&query, 5) {
        assert_eq!(found.len(), index.len().min(5));
    }
    let metric = space.metric().as_builtin().unwrap().clone();
    let unmapped = Metric::<T>::shortcuts(&metric, 1).is_some();
    let points =
        Points::from_slice(&stored_rows(&*index, 0..index.len()).unwrap(), space.width()).unwrap();
    let scan = unmapped.then(|| LinearScan::build(&points, metric).unwrap());
    for search in [Search::nearest(1), Search::nearest(40), Search::within(T::from_f64(2.0))] {
        let found = index.search_rows(own.clone(), search).unwrap();
        assert!(scan.iter().all(|scan| scan.search_rows(own.clone(), search).unwrap() == found));
    }
    true
}

/// Runs cases by number while `more` allows. Gives how many ran, and how many of those loaded.
fn fuzz(more: impl Fn(u64) -> bool) -> (u64, u64) {
    let (corpus, mut loaded) = (corpus(), 0);
    let cases = (0..).take_while(|&case| more(case)).inspect(|&case| {
        let random = &mut ChaCha8Rng::seed_from_u64(case);
        let mut parts = sections(corpus.choose(random).unwrap());
        for _ in 0..random.random_range(1..4) {
            let part = random.random_range(0..parts.len());
            match sections(corpus.choose(random).unwrap()).get(part) {
                Some(foreign) if random.random_ratio(1, 8) => parts[part] = foreign.clone(),
                _ => mutate(&mut parts[part], random),
            }
        }
        let mut file = seal(&parts);
        if random.random_ratio(1, 8) {
            mutate(&mut file, random);
        }
        let outcome = std::panic::catch_unwind(|| {
            let reader =
                if case % 2 == 0 { Reader::from_bytes(&file) } else { Reader::new(&file[..]) };
            reader.is_ok_and(|reader| {
                let exercise =
                    if reader.header().is_f32() { exercise::<f32> } else { exercise::<f64> };
                exercise(reader, file.len())
            })
        });
        loaded += u64::from(outcome.unwrap_or_else(|_| panic!("case {case} fails")));
    });
    (cases.count() as u64, loaded)
}

#[test]
fn mutated_files_are_refused_or_answer_correctly() {
    let (cases, loaded) = fuzz(|case| case < 3000);
    assert!(cases / 50 < loaded && loaded < cases / 2, "{loaded} of {cases} loaded");
}

#[test]
#[ignore = "runs for ten minutes"]
fn for_long() {
    let seconds = std::env::var("KNN_FUZZ_SECONDS").map_or(600, |text| text.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let (cases, loaded) = fuzz(|_| Instant::now() < end);
    println!("{cases} files, of which {loaded} loaded");
    assert!(loaded > 0);
}
