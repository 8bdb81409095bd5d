use std::hash::Hasher;

use hashbrown::HashTable;
use knn_index::Float;
use rustc_hash::FxHasher;

/// Rows sorted into groups of identical ones. Groups are numbered in order of their first rows.
///
/// ```
/// let rows = [[1.0, 2.0], [5.0, 5.0], [1.0, 2.0]];
/// let copies = knn_model::table::Copies::find(rows.len(), |row| &rows[row][..]);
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
        let hash_of = |number: usize| {
            let mut hasher = FxHasher::default();
            row(number).iter().for_each(|&value| hasher.write_u64(key(value)));
            hasher.finish()
        };
        // Each entry is a group with part of its hash, so that growing the table reads no row again.
        let mut known: HashTable<(u32, u32)> = HashTable::new();
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let mut first_rows: Vec<usize> = Vec::new();
        let group_of = |number: usize| {
            let hash = hash_of(number);
            let hash = (hash >> 32 ^ hash) as u32;
            let is_same = |&(group, its_hash): &(u32, u32)| {
                let pairs = || row(first_rows[group as usize]).iter().zip(row(number));
                its_hash == hash && pairs().all(|(&a, &b)| key(a) == key(b))
            };
            let entry = known.entry(spread(hash), is_same, |entry| spread(entry.1));
            let entry = entry.or_insert_with(|| {
                first_rows.push(number);
                (first_rows.len() as u32 - 1, hash)
            });
            entry.get().0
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

/// The same for all NaNs, and for both zeros. The sign and exponent go to the low bits, where the
/// hash mixes them best: whole numbers differ only in their high bits.
#[inline]
fn key<T: Float>(value: T) -> u64 {
    let value = value.to_f64() + 0.0;
    if value.is_nan() { u64::MAX } else { value.to_bits().rotate_left(32) }
}
