use std::hash::Hasher;

use hashbrown::HashTable;
use knn_metric::{Float, SparseRow};
use rustc_hash::FxHasher;

/// Rows sorted into groups of identical ones. Groups are numbered in order of their first rows.
///
/// ```
/// let rows = [[1.0, 2.0], [5.0, 5.0], [1.0, 2.0]];
/// let copies = knn_index::Copies::find(rows.len(), |row| &rows[row][..]);
/// assert_eq!((copies.groups(), copies.first_rows()), (&[0, 1, 0][..], &[0, 1][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copies {
    groups: Vec<u32>,
    first_rows: Vec<usize>,
}

impl Copies {
    /// Groups `rows` rows, whose values `row` gives, in one pass. Missing cells equal each other.
    pub fn find<'a, T: Float>(rows: usize, row: impl Fn(usize) -> &'a [T]) -> Self {
        Self::by_keys(rows, |number| row(number).iter().map(|&value| key(value)))
    }

    /// The same for sparse rows.
    pub fn of_sparse<'a, T: Float>(rows: usize, row: impl Fn(usize) -> SparseRow<'a, T>) -> Self {
        Self::by_keys(rows, |number| {
            row(number).entries().flat_map(|(column, value)| [column.into(), key(value)])
        })
    }

    /// Two rows are identical if they have the same `keys`.
    #[doc(hidden)]
    pub fn by_keys<K: Iterator<Item = u64>>(rows: usize, keys: impl Fn(usize) -> K) -> Self {
        let hashes = Vec::from_iter((0..rows).map(|number| {
            let mut hasher = FxHasher::default();
            keys(number).for_each(|key| hasher.write_u64(key));
            let hash = hasher.finish();
            (hash >> 32 ^ hash) as u32
        }));
        let is_shared = shared_hashes(&hashes);
        let mut known: HashTable<u32> = HashTable::new();
        let mut first_rows: Vec<usize> = Vec::new();
        let spread = |number: usize| u64::from(hashes[number]) * ((1 << 32) + 1);
        let group_of = |number: usize| {
            let new = first_rows.len() as u32;
            let is_same = |&group: &u32| keys(first_rows[group as usize]).eq(keys(number));
            let group = if is_shared(hashes[number]) {
                let entry = known
                    .entry(spread(number), is_same, |&group| spread(first_rows[group as usize]));
                *entry.or_insert(new).get()
            } else {
                new
            };
            first_rows.extend((group == new).then_some(number));
            group
        };
        let groups = (0..rows).map(group_of).collect();
        Self { groups, first_rows }
    }

    /// The group of each row.
    pub fn groups(&self) -> &[u32] {
        &self.groups
    }

    /// The first row of each group, in ascending order.
    pub fn first_rows(&self) -> &[usize] {
        &self.first_rows
    }

    /// The number of rows that repeat an earlier one.
    pub fn repeats(&self) -> usize {
        self.groups.len() - self.first_rows.len()
    }
}

/// A test that is true of every hash that occurs twice, and of few others. It takes two bytes for
/// each row and so stays in the cache, which a table of all the different rows would not.
///
/// Measured gain in fitting: 1.5 times, for a million rows of 3 columns.
fn shared_hashes(hashes: &[u32]) -> impl Fn(u32) -> bool + use<> {
    let words = hashes.len() / 8 + 1;
    let bit =
        move |hash: u32| (((u64::from(hash) * words as u64) >> 32) as usize, 1 << (hash % 64));
    let mut seen = vec![(0_u64, 0_u64); words];
    for (word, bit) in hashes.iter().map(|&hash| bit(hash)) {
        let (once, twice) = &mut seen[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    move |hash| seen[bit(hash).0].1 & bit(hash).1 != 0
}

/// The same for all NaNs, and for both zeros. The sign and exponent go to the low bits, where the
/// hash mixes them best: whole numbers differ only in their high bits.
#[inline]
fn key<T: Float>(value: T) -> u64 {
    let value = value.to_f64() + 0.0;
    if value.is_nan() { u64::MAX } else { value.to_bits().rotate_left(32) }
}
