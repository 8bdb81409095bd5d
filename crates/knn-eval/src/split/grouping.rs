use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use knn_model::table::Copies;
use knn_model::{Float, Table, Targets};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::error::Error;

/// Fewer copies than this fraction of the rows, or than this number, cannot move a score much.
const FEW_COPIES: (f64, usize) = (0.025, 5);
/// With fewer different rows than this, each is a kind of case that is sure to come up again.
const FEW_ROWS: usize = 30;
/// Copies must be this many times as common as chance makes them.
const FAR_COMMONER: usize = 4;
/// Copies differ in their targets at most this fraction as often as any two rows do.
const RARELY_DIFFER: f64 = 0.2;

/// The rows that an honest split keeps on one side: copies of a row, and rows with one identifier.
///
/// Equal rows are not always copies. A table of a few categories repeats itself, and new rows will
/// repeat it too. So equal rows count as copies only if they are far commoner than they would be
/// with each column shuffled on its own, and if they are a small minority or nearly always have
/// the same target.
///
/// ```
/// # use knn_eval::{Folds, Points, Table, Targets, split::Grouping};
/// // Fifty rows, twice over.
/// let points = Points::new((0..200).map(|i| f64::from(i % 100)).collect(), 2)?;
/// let targets = Targets::numbers(Vec::from_iter(points.rows().map(|row| row[0])))?;
/// let grouping = Grouping::find(&Table::from(&points), &targets, None)?;
/// assert_eq!(grouping.copies(), 50);
/// let splits = Folds::plain(5).keeping_together(&grouping).split(100)?;
/// assert!(splits.tests().all(|test| test.iter().all(|row| test.contains(&((row + 50) % 100)))));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grouping {
    /// Each row's group, unless every row stands alone.
    pub(super) groups: Option<Vec<u32>>,
    pub(super) has_identifiers: bool,
    copies: usize,
}

impl Grouping {
    /// Looks for copies in `table`. Rows with the same one of the `identifiers` stay together too.
    pub fn find<T: Float>(
        table: &Table<T>,
        targets: &Targets,
        identifiers: Option<&[u32]>,
    ) -> Result<Self, Error> {
        let rows = table.len();
        targets.check_rows(rows)?;
        if let Some(groups) = identifiers.map(<[_]>::len).filter(|&groups| groups != rows) {
            return Err(Error::GroupCount { rows, groups });
        }
        let equal = table.copies();
        let copies = are_copies(&equal, table, targets).then_some(&equal);
        let groups = match (copies, identifiers) {
            (Some(copies), Some(identifiers)) => Some(joined(identifiers, copies)),
            _ => copies.map(Copies::groups).or(identifiers).map(Vec::from),
        };
        let copies = copies.map_or(0, Copies::repeats);
        Ok(Self { groups, has_identifiers: identifiers.is_some(), copies })
    }

    /// The number of groups, unless every row stands alone.
    pub fn count(&self) -> Option<usize> {
        self.groups.as_ref().map(|groups| knn_model::Labels::new(groups).into_parts().0.len())
    }

    /// How many rows are copies of an earlier one. It is 0 where rows are equal only by chance.
    pub fn copies(&self) -> usize {
        self.copies
    }
}

fn are_copies<T: Float>(equal: &Copies, table: &Table<T>, targets: &Targets) -> bool {
    let (rows, repeats) = (table.len(), equal.repeats());
    let are_few = repeats < FEW_COPIES.1 || (repeats as f64) < FEW_COPIES.0 * rows as f64;
    if are_few || rows - repeats < FEW_ROWS {
        return false;
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut shuffled = Vec::from_iter(0..rows);
    shuffled.shuffle(&mut random);

    let fraction_that_differ = |other: &dyn Fn(usize) -> usize, pairs: usize| {
        let differ = |&row: &usize| {
            (0..targets.width()).any(|at| targets.get(row, at) != targets.get(other(row), at))
        };
        (0..rows).filter(differ).count() as f64 / pairs as f64
    };
    let among_equal =
        fraction_that_differ(&|row| equal.first_rows()[equal.groups()[row] as usize], repeats);
    let agree = among_equal <= RARELY_DIFFER * fraction_that_differ(&|row| shuffled[row], rows);
    // A sparse row or a text is one column, whose repeats no shuffle would change. Whether they are
    // copies is then left to the targets.
    if table.is_sparse() {
        return agree;
    }
    let by_chance = repeats_by_chance(table, &shuffled, &mut random);
    // Where most rows are one of a kind and chance makes almost no repeats, the targets need not agree.
    let stand_out = 3 * repeats < rows && repeats >= 25 * FAR_COMMONER * by_chance;
    stand_out || agree && repeats >= FAR_COMMONER * by_chance
}

/// How many rows would repeat another if the columns had nothing to do with each other. Each column
/// is read from its own starting point in the `shuffled` rows.
fn repeats_by_chance<T: Float>(
    table: &Table<T>,
    shuffled: &[usize],
    random: &mut ChaCha8Rng,
) -> usize {
    let rows = table.len();
    let starts = Vec::from_iter((0..table.width()).map(|_| random.random_range(0..rows as u64)));
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    // A new row is known by the sum of its cells' hashes.
    let mut sums = vec![0_u64; rows];
    for (position, &row) in shuffled.iter().enumerate() {
        for (column, (cell, &start)) in table.row(row).iter().zip(&starts).enumerate() {
            let sum = &mut sums[(position + start as usize) % rows];
            *sum = sum.wrapping_add(hasher.hash_one((column, cell.bits())));
        }
    }
    sums.sort_unstable();
    sums.dedup();
    rows - sums.len()
}

/// The groups of rows that an identifier or a copy connects, by union-find on the identifiers.
fn joined(identifiers: &[u32], copies: &Copies) -> Vec<u32> {
    fn root(parents: &mut [u32], mut node: u32) -> u32 {
        while parents[node as usize] != node {
            parents[node as usize] = parents[parents[node as usize] as usize];
            node = parents[node as usize];
        }
        node
    }
    let (classes, identifiers) = knn_model::Labels::new(identifiers).into_parts();
    let mut parents = Vec::from_iter(0..classes.len() as u32);
    for (&identifier, &group) in identifiers.iter().zip(copies.groups()) {
        let original = root(&mut parents, identifiers[copies.first_rows()[group as usize]]);
        let own = root(&mut parents, identifier);
        parents[own as usize] = original;
    }
    identifiers.iter().map(|&identifier| root(&mut parents, identifier)).collect()
}
