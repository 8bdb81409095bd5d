//! After any edits, a dynamic index answers as a linear scan of its live rows.
#![cfg(feature = "all-indexes")]

use std::collections::BTreeMap;

use knn_index::{
    BuiltinMetric, DynamicIndex, Error, Euclidean, Float, Index, LinearScan, Neighbor, Points,
    RowSet, Search,
};
use proptest::prelude::*;
use proptest::sample::select;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Insert(usize),
    InsertSingly(usize),
    /// Removes this many hundredths of the rows: random ones, or those lowest in the first column.
    Remove(usize, bool),
    RemoveSingly(usize),
    Replace(usize),
    /// A batch whose last id is bad, so that the others have to be taken back.
    Fail(usize),
    SaveAndLoad,
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let edit = prop_oneof![
        3 => prop_oneof![0..40_usize, 0..400_usize, 0..3000_usize].prop_map(Edit::Insert),
        3 => prop_oneof![1..80_usize, 1..400_usize].prop_map(Edit::InsertSingly),
        4 => (prop_oneof![3 => 0..14_usize, 1 => 0..=100_usize], any::<bool>()).prop_map(|(share, lowest)| Edit::Remove(share, lowest)),
        1 => (1..30_usize).prop_map(Edit::RemoveSingly),
        2 => prop_oneof![1..4_usize, 1..200_usize].prop_map(Edit::Replace),
        2 => (1..60_usize).prop_map(Edit::Fail),
        1 => Just(Edit::SaveAndLoad),
    ];
    proptest::collection::vec(edit, 1..16)
}

/// The index, and the rows that it should hold.
struct State<T: Float> {
    index: DynamicIndex<T>,
    live: BTreeMap<u64, Vec<T>>,
    metric: BuiltinMetric,
    rng: ChaCha8Rng,
    /// Coordinates take this many values. With few, most distances tie.
    levels: u32,
}

impl<T: Float> State<T> {
    fn points(&mut self, count: usize) -> Points<T> {
        let dimension = self.index.dimension();
        let mut value =
            || f64::from(self.rng.random_range(0..self.levels)) / f64::from(self.levels);
        Points::new((0..count * dimension).map(|_| T::from_f64(value())).collect(), dimension)
            .unwrap()
    }

    /// Ids that follow each other, or else from a small range, so that removed ones come back, and
    /// from the very top.
    fn new_ids(&mut self, count: usize) -> Vec<u64> {
        if self.rng.random_ratio(1, 3) {
            let next = self.live.range(..1 << 29).next_back().map_or(7, |(id, _)| id + 1);
            return (next..).take(count).collect();
        }
        let mut ids = Vec::new();
        while ids.len() < count {
            let id = self.rng.random_range(0..2 * (self.live.len() + count) as u64);
            let id = if id % 5 == 4 { usize::MAX as u64 - id / 5 } else { id };
            if self.live.insert(id, Vec::new()).map(|row| self.live.insert(id, row)).is_none() {
                ids.push(id);
            }
        }
        ids
    }

    fn live_ids(&mut self, count: usize, lowest: bool) -> Vec<u64> {
        let key =
            |row: &[T], rng: &mut ChaCha8Rng| if lowest { row[0].bits() } else { rng.random() };
        let mut ids =
            Vec::from_iter(self.live.iter().map(|(&id, row)| (key(row, &mut self.rng), id)));
        ids.sort_unstable();
        ids.into_iter().take(count).map(|(_, id)| id).collect()
    }

    fn rows_for(&mut self, ids: &[u64]) -> Points<T> {
        let points = self.points(ids.len());
        self.live.extend(ids.iter().copied().zip(points.rows().map(<[T]>::to_vec)));
        points
    }

    fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        match edit {
            Edit::Insert(count) | Edit::InsertSingly(count) => {
                let ids = self.new_ids(count);
                let rows = self.rows_for(&ids);
                if let Edit::Insert(_) = edit {
                    return self.index.insert_batch(&ids, &rows);
                }
                ids.iter().zip(rows.rows()).try_for_each(|(&id, row)| self.index.insert(id, row))
            }
            Edit::Remove(share, lowest) => {
                let ids = self.live_ids(self.live.len() * share / 100, lowest);
                ids.iter().for_each(|id| drop(self.live.remove(id)));
                self.index.remove_batch(&ids)
            }
            Edit::RemoveSingly(count) => {
                self.live_ids(count, false).into_iter().try_for_each(|id| {
                    self.live.remove(&id);
                    self.index.remove(id)
                })
            }
            Edit::Replace(count) => {
                let ids = self.live_ids(count, false);
                let rows = self.rows_for(&ids);
                match ids[..] {
                    [id] => self.index.replace(id, rows.row(0)),
                    _ => self.index.replace_batch(&ids, &rows),
                }
            }
            Edit::Fail(count) => {
                let mut ids = self.live_ids(count, false);
                let Some(&id) = ids.first() else { return Ok(()) };
                ids.push(id);
                let rows = self.points(ids.len());
                assert_eq!(self.index.replace_batch(&ids, &rows), Err(Error::RepeatedId { id }));
                *ids.last_mut().unwrap() = 1 << 30;
                assert_eq!(self.index.remove_batch(&ids), Err(Error::UnknownId { id: 1 << 30 }));
                ids.iter_mut().zip(1 << 30..).skip(1).for_each(|(id, new)| *id = new);
                assert_eq!(self.index.insert_batch(&ids, &rows), Err(Error::IdInUse { id }));
                Ok(())
            }
            Edit::SaveAndLoad => {
                #[cfg(feature = "serde")]
                {
                    let mut bytes = Vec::new();
                    self.index.write(&mut bytes).unwrap();
                    let reader = knn_index::file::Reader::from_bytes(&bytes).unwrap();
                    self.index = DynamicIndex::read(reader).unwrap();
                }
                Ok(())
            }
        }
    }

    fn check(&mut self) -> Result<(), TestCaseError> {
        let ids = Vec::from_iter(self.live.keys().map(|&id| id as usize));
        let values = self.live.values().flatten().copied().collect();
        let scan =
            LinearScan::build(&Points::new(values, self.index.dimension())?, self.metric.clone())?;
        prop_assert_eq!(self.index.len(), ids.len());
        let (queries, k) = (self.points(6), [1, 3, 40][self.rng.random_range(0..3)]);
        let radius = scan.nearest(queries.row(0), k)?.last().map_or(T::ZERO, |kth| kth.distance);
        let radii = [radius; 6];
        let (by_id, by_row) = (|id: usize| id % 3 == 1, |row: usize| ids[row] % 3 == 1);
        let (nearest, within) = (Search::nearest(k), Search::within(radius));
        let other =
            [within, within.at_most(2), Search::within_each(&radii)][self.rng.random_range(0..3)];
        for (ours, theirs) in
            [(nearest, nearest), (other, other), (nearest.among(&by_id), nearest.among(&by_row))]
        {
            let with_id = |found: Neighbor<T>| Neighbor { row: ids[found.row], ..found };
            let expected = scan.search_batch(&queries, theirs)?;
            let expected = Vec::from_iter(
                expected.iter().map(|list| Vec::from_iter(list.iter().map(with_id))),
            );
            let found = self.index.search_batch(&queries, ours)?;
            prop_assert_eq!(
                &Vec::from_iter(found.iter().map(Vec::from_iter)),
                &expected,
                "{:?}",
                ours
            );
            let lengths = Vec::from_iter(expected.iter().map(Vec::len));
            prop_assert_eq!(self.index.count_batch(&queries, ours)?, lengths);
            if ours.radii().len() < 2 {
                prop_assert_eq!(
                    &self.index.search(queries.row(0), ours)?,
                    &expected[0],
                    "{:?}",
                    ours
                );
                prop_assert_eq!(self.index.count(queries.row(0), ours)?, expected[0].len());
            }
        }

        let query = queries.row(1);
        let in_order = scan.nearest(query, 20)?.into_iter().map(|found| ids[found.row]);
        prop_assert!(self.index.nearest_first(query)?.take(20).map(|it| it.row).eq(in_order));
        let is_near = !scan.within(query, radius)?.is_empty();
        prop_assert_eq!(self.index.any_within(query, radius)?, is_near);
        let no_end = vec![T::INFINITY; query.len()];
        let inside =
            scan.in_box(query, &no_end).map(|rows| rows.iter().map(|&row| ids[row]).collect());
        prop_assert_eq!(self.index.in_box(query, &no_end), inside);
        Ok(())
    }
}

fn run<T: Float>(
    metric: &str,
    dimension: usize,
    levels: u32,
    seed: u64,
    edits: &[Edit],
) -> Result<(), TestCaseError> {
    let dimension = if ["haversine", "periodic:0.7:inf"].contains(&metric) { 2 } else { dimension };
    let metric: BuiltinMetric = metric.parse()?;
    let index = DynamicIndex::<T>::new(dimension, metric.clone())?;
    let mut state = State {
        index,
        live: BTreeMap::new(),
        metric,
        rng: ChaCha8Rng::seed_from_u64(seed),
        levels,
    };
    for &edit in edits {
        state.apply(edit)?;
        state.check()?;
    }
    let ids = state.index.to_static()?.1;
    prop_assert!(ids.iter().eq(state.live.keys()));
    Ok(())
}

proptest! {
    #![proptest_config(crate::config(100))]

    #[test]
    fn after_any_edits_it_answers_as_a_scan_of_the_live_rows(
        metric in prop_oneof![Just("euclidean"), select(&["manhattan", "chebyshev", "cosine", "haversine", "minkowski:3", "hamming", "jaccard", "bray-curtis", "periodic:0.7:inf"][..])],
        dimension in select(&[1_usize, 2, 3, 5, 40][..]),
        levels in select(&[2, 10, 1 << 20][..]),
        seed: u64,
        edits in edits(),
    ) {
        let run = if seed % 2 == 0 { run::<f32> } else { run::<f64> };
        run(metric, dimension, levels, seed, &edits)?;
    }
}

fn line(ids: std::ops::Range<u64>) -> (Vec<u64>, Points<f32>) {
    (
        ids.clone().collect(),
        Points::new(ids.flat_map(|id| [id as f32, 0.5, 1.0]).collect(), 3).unwrap(),
    )
}

#[test]
fn bad_rows_and_miscounted_ids_change_nothing() {
    let (ids, points) = line(0..100);
    let mut index = DynamicIndex::build(&ids, &points, Euclidean).unwrap();
    assert!(matches!(index.replace(5, &[f32::NAN, 0.0, 0.0]), Err(Error::Metric(_))));
    assert!(matches!(index.insert(200, &[0.0]), Err(Error::Metric(_))));
    assert_eq!(
        index.replace_batch(&ids[..99], &points),
        Err(Error::IdCount { ids: 99, rows: 100 })
    );
    assert_eq!(index.insert_batch(&[300, 300], &line(0..2).1), Err(Error::RepeatedId { id: 300 }));
    assert_eq!((index.len(), index.contains(5), index.contains(300)), (100, true, false));
    assert_eq!(
        index.search(&[5.0, 0.5, 1.0], Search::nearest(1)).unwrap()[0],
        Neighbor { row: 5, distance: 0.0 }
    );
}

#[test]
fn what_needs_fixed_rows_is_refused() {
    let learning: BuiltinMetric = "mahalanobis".parse().unwrap();
    assert_eq!(DynamicIndex::<f32>::new(3, learning).err(), Some(Error::NothingToLearnFrom));
    let (ids, points) = line(0..10);
    let index = DynamicIndex::build(&ids, &points, Euclidean).unwrap();
    let fixed = index.to_static().unwrap().0;
    let set = RowSet::from_list(&*fixed, [1]).unwrap();
    let refusal = index.search(points.row(0), Search::nearest(1).among_rows(&set));
    assert_eq!(refusal, Err(Error::RowSetOfStaticIndex));
}

#[test]
fn memory_follows_the_live_rows() {
    let (ids, points) = line(0..20_000);
    let mut index = DynamicIndex::build(&ids, &points, Euclidean).unwrap();
    let fixed = index.to_static().unwrap().0.memory();
    for first in (0..100_000).step_by(500) {
        let (ids, points) = line(first + 20_000..first + 20_500);
        index.insert_batch(&ids, &points).unwrap();
        index.remove_batch(&line(first..first + 500).0).unwrap();
        assert!(index.memory() <= 2 * fixed, "{} of {fixed} bytes", index.memory());
    }
    index.remove_batch(&line(100_000..119_990).0).unwrap();
    assert!(index.memory() < fixed / 100);
}
