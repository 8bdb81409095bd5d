//! Finds the features that give the label away.
//!
//! Such a feature is usually made from the label, and will not be known for the rows to predict.

use knn_model::{Targets, Task};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::role::Role;
use crate::error::quoted;
use crate::table::Table;
use crate::table::cell::key;
use crate::table::statistics::nearly_all;

/// A column is tried on samples of these sizes before all its rows. Most fail on the first.
const SAMPLES: [usize; 3] = [16, 512, usize::MAX];
/// With fewer rows outside its commonest value, a column may match the label by chance.
const FEWEST_OTHERS: usize = 10;
/// With fewer rows for each value, a column's values merely name the rows.
const ROWS_PER_VALUE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Leak {
    /// Its values map one to one onto the classes, or its missing cells mark one of them.
    Copy,
    /// The label follows from it, or it follows from the size of the label.
    Giveaway,
}

/// Leaves out the copies of the label, and returns a warning for each other feature that gives it
/// away. A column that was `given` a role keeps it. Nothing happens to a table's only feature.
pub(super) fn screen(
    table: &Table,
    targets: &Targets,
    given: &[Option<Role>],
    roles: &mut [Role],
) -> Vec<String> {
    let mut warnings = Vec::new();
    for label in 0..targets.width() {
        let features: Vec<_> = (0..roles.len()).filter(|&at| roles[at].is_feature()).collect();
        let find = |&column: &usize| {
            let has_categories = roles[column] == Role::Category;
            let pairing = Pairing { table, column, has_categories, targets, label };
            Some((column, pairing.leak()?))
        };
        let leaks: Vec<_> = features.par_iter().filter_map(find).collect();
        let is_removable = |&(column, leak): &(usize, Leak)| {
            leak == Leak::Copy && given[column] != Some(Role::Number)
        };
        let others_remain = leaks.iter().filter(|leak| is_removable(leak)).count() < features.len();
        for (column, leak) in leaks.into_iter().filter(|_| features.len() > 1) {
            if is_removable(&(column, leak)) && others_remain {
                roles[column] = Role::LabelCopy;
            } else {
                let place = table.origin.place(None, Some(column));
                let name = quoted(targets.name(label).unwrap_or_default());
                warnings.push(format!(
                    "{place}: this column alone gives {name} away; if new rows will not have it, \
                     ignore it"
                ));
            }
        }
    }
    warnings
}

/// A feature beside one label.
struct Pairing<'a> {
    table: &'a Table,
    column: usize,
    has_categories: bool,
    targets: &'a Targets,
    /// The label's column among the targets.
    label: usize,
}

impl Pairing<'_> {
    fn leak(&self) -> Option<Leak> {
        let (features, labels) = (|| self.pairs(usize::MAX), || self.pairs(usize::MAX).map(swap));
        let holds = |test: &dyn Fn(usize) -> bool| SAMPLES.into_iter().all(test);
        let tells_class = || {
            // Numbers that are all different determine any label, so they must also follow from it.
            let follows = |size| self.has_categories || determines(self.pairs(size).map(swap));
            holds(&|size| follows(size) && determines(self.pairs(size)))
                && is_telling(features())
                && is_telling(labels())
        };
        let gives_away = match (self.targets.task(), self.has_categories) {
            (Task::Classify, _) if self.blanks_mark_a_class() => return Some(Leak::Copy),
            (Task::Classify, _) if tells_class() => {
                return Some(if determines(labels()) { Leak::Copy } else { Leak::Giveaway });
            }
            (Task::Classify, true) => false,
            (Task::Classify, false) => {
                holds(&|size| separates(self.pairs(size).map(swap))) && is_telling(labels())
            }
            (Task::Regress, true) => {
                holds(&|size| separates(self.pairs(size))) && is_telling(features())
            }
            (Task::Regress, false) => {
                holds(&|size| is_monotone(self.pairs(size))) && {
                    let (rows, _, commonest) = count_values(labels());
                    rows >= commonest + 2 * FEWEST_OTHERS
                }
            }
        };
        gives_away.then_some(Leak::Giveaway)
    }

    /// Whether the column is blank for just one class, as a salary is for those who found no job, or
    /// is filled for just one. A few other cells may be missing too, as they may in any column.
    fn blanks_mark_a_class(&self) -> bool {
        let (blanks, rows) = (self.table.tallies()[self.column].missing, self.table.rows());
        if blanks.min(rows - blanks) < FEWEST_OTHERS {
            return false;
        }
        // For each class, its filled cells and its blank ones.
        let mut counts = vec![[0, 0]; self.targets.labels(self.label).len()];
        for (cell, &class) in self.table.column(self.column).zip(self.targets.codes_in(self.label))
        {
            counts[class as usize][usize::from(self.table.words.is_missing(cell))] += 1;
        }
        counts.into_iter().any(|[filled, blank]| {
            filled == 0 && nearly_all(blank, blanks)
                || filled == rows - blanks && nearly_all(filled, filled + blank)
        })
    }

    /// The feature and the label of about `size` evenly spaced rows. A missing category is one of
    /// the categories, but rows with a missing number are passed over.
    fn pairs(&self, size: usize) -> impl Iterator<Item = (f64, f64)> {
        let (codes, numbers) = (self.targets.codes_in(self.label), self.targets.values(self.label));
        let label =
            move |row: usize| codes.get(row).map_or_else(|| numbers[row], |&code| code.into());
        let rows = (0..self.targets.len()).step_by(self.targets.len().div_ceil(size));
        let pairs = rows.map(move |row| (self.table.packed(row, self.column), label(row)));
        pairs.filter(|(feature, _)| self.has_categories || !feature.is_nan())
    }
}

fn swap((first, second): (f64, f64)) -> (f64, f64) {
    (second, first)
}

/// The number of pairs, of different first values, and of pairs with the commonest first value.
fn count_values(pairs: impl Iterator<Item = (f64, f64)>) -> (usize, usize, usize) {
    let mut counts = FxHashMap::<u64, usize>::default();
    pairs.for_each(|(value, _)| *counts.entry(key(value)).or_default() += 1);
    (counts.values().sum(), counts.len(), counts.values().max().copied().unwrap_or(0))
}

/// Whether the first values form groups that are large enough for a match to be no accident.
fn is_telling(pairs: impl Iterator<Item = (f64, f64)>) -> bool {
    let (rows, values, commonest) = count_values(pairs);
    rows >= commonest + FEWEST_OTHERS && rows >= ROWS_PER_VALUE * values
}

/// Whether equal first values always come with equal second values.
fn determines(mut pairs: impl Iterator<Item = (f64, f64)>) -> bool {
    let mut seen = FxHashMap::default();
    pairs.all(|(first, second)| *seen.entry(key(first)).or_insert(key(second)) == key(second))
}

/// Whether each group, which the first value names, has a range of second values to itself.
fn separates(pairs: impl Iterator<Item = (f64, f64)>) -> bool {
    let mut ranges = FxHashMap::default();
    for (group, number) in pairs {
        let (low, high) = ranges.entry(key(group)).or_insert((number, number));
        (*low, *high) = (number.min(*low), number.max(*high));
    }
    let mut ranges: Vec<_> = ranges.into_values().collect();
    ranges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    ranges.is_sorted_by(|below, above| below.1 < above.0)
}

/// Whether the second value only rises, or only falls, as the first one rises.
fn is_monotone(pairs: impl Iterator<Item = (f64, f64)>) -> bool {
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    pairs.dedup();
    pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1)
        || pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 >= b.1)
}
