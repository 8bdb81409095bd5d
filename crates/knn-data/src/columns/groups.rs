//! Chooses the identifier whose rows must stay together in a split.

use rustc_hash::FxHashMap;

use super::dataset::Dataset;
use super::identifiers;
use super::role::Role;
use crate::table::Table;
use crate::table::cell::key;

/// Identifiers are compared on about this many pairs of rows.
const PAIRS: usize = 2000;

impl Dataset {
    /// The title of the identifier that puts rows in groups, as a patient's number does with that
    /// patient's visits, and each row's group as a code. A row whose identifier is missing is a group
    /// of its own.
    ///
    /// Among several such identifiers, it is the one whose rows are most alike. One that only divides
    /// the rows of individuals, as a session does a user's, gives way to those.
    pub fn repeated_identifier(&self) -> Option<(String, Vec<u32>)> {
        self.most_alike(Role::Identifier)
    }

    /// The same among the identifiers that have so few values that they are categories, such as the
    /// numbers of a few shops. New rows may or may not come from the same shops.
    pub fn repeated_category(&self) -> Option<(String, Vec<u32>)> {
        self.most_alike(Role::Category)
    }

    fn most_alike(&self, role: Role) -> Option<(String, Vec<u32>)> {
        let table = &self.table;
        let columns =
            self.with_role(role).into_iter().filter(|&at| identifiers::has_groups(table, at));
        let all = Vec::from_iter(columns.map(|column| (column, group_codes(table, column))));
        let divides_individuals = |groups: &[u32]| {
            let mut individuals =
                all.iter().filter(|(at, _)| identifiers::names_individuals(table, *at));
            individuals.any(|(_, wider)| lies_within(groups, wider) && !lies_within(wider, groups))
        };
        let candidates =
            all.iter().filter(|(_, groups)| all.len() == 1 || !divides_individuals(groups));
        let scored = candidates.map(|candidate| (self.difference_within(&candidate.1), candidate));
        let (_, (column, groups)) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((table.origin.title(*column), groups.clone()))
    }

    /// How much two rows of one group differ, as a fraction of how much any two rows do, summed over
    /// the features and the labels.
    fn difference_within(&self, groups: &[u32]) -> f64 {
        // Rows that are close in the file are often alike for other reasons, so they are scrambled.
        let mut rows = Vec::from_iter(0..groups.len());
        rows.sort_unstable_by_key(|&row| {
            (row as u64)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        });
        let mut earlier = FxHashMap::default();
        let within = rows.iter().filter_map(|&row| Some([earlier.insert(groups[row], row)?, row]));
        let within = Vec::from_iter(within.take(PAIRS));
        let any = Vec::from_iter(rows.windows(2).take(PAIRS).map(|pair| [pair[0], pair[1]]));

        let ratio = |&column: &usize| {
            let mean_difference = |pairs: &[[usize; 2]]| {
                let differences =
                    pairs.iter().map(|pair| match pair.map(|row| self.table.packed(row, column)) {
                        [a, b]
                            if self.roles[column] == Role::Category || a.is_nan() || b.is_nan() =>
                        {
                            f64::from(key(a) != key(b))
                        }
                        [a, b] => (a - b).abs(),
                    });
                differences.sum::<f64>() / pairs.len() as f64
            };
            mean_difference(&within) / mean_difference(&any)
        };
        // A constant column says nothing.
        self.features
            .positions
            .iter()
            .chain(&self.labels)
            .map(ratio)
            .filter(|ratio| ratio.is_finite())
            .sum()
    }
}

/// Each row's group. A row whose identifier is missing has one of its own.
fn group_codes(table: &Table, column: usize) -> Vec<u32> {
    let levels = table.levels(column);
    let mut unused = levels.list.len() as u32..;
    let code = |cell| levels.position(cell).or_else(|| unused.next());
    table.column(column).filter_map(code).collect()
}

/// Whether rows that share one of `groups` always share one of the `wider` groups too.
fn lies_within(groups: &[u32], wider: &[u32]) -> bool {
    let mut seen = FxHashMap::default();
    groups.iter().zip(wider).all(|(group, wider)| *seen.entry(group).or_insert(wider) == wider)
}
