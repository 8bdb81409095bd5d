//! What a table's columns hold. Each count is made once, when it is first asked for.

use std::iter::zip;
use std::sync::{Arc, OnceLock};

use knn_model::{Class, Float};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Table;
use super::cell::{INEXACT, MISSING, key};
use crate::error::{Error, Problem};

/// A column with at most this many different values is a short list of codes or categories.
pub(crate) const FEW: usize = 20;
/// Fewer cells than this are not worth handing to another thread. With a second one, a large array
/// becomes points 1.2 times as fast.
const FEWEST_PER_THREAD: usize = 1 << 20;
/// At least this many cells are tallied side by side.
const LANES: usize = 128;

/// Whether `count` is at least 95% of `total`.
pub(crate) fn nearly_all(count: usize, total: usize) -> bool {
    20 * count >= 19 * total
}

/// The counts that have been made so far. They must be reset when the table's cells change.
#[derive(Debug, Default)]
pub(crate) struct Statistics {
    tallies: OnceLock<Vec<Tally>>,
    levels: OnceLock<Vec<OnceLock<Box<Levels>>>>,
}

/// How many of a column's cells are not numbers, and the range and sum of those that are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub words: usize,
    pub missing: usize,
    pub low: f64,
    pub high: f64,
    pub sum: f64,
}

impl Tally {
    fn plus(self, other: Self) -> Self {
        Self {
            words: self.words + other.words,
            missing: self.missing + other.missing,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            sum: self.sum + other.sum,
        }
    }
}

/// A column's different values, in the order that they appear.
#[derive(Debug)]
pub(crate) struct Levels {
    pub list: Vec<Level>,
    positions: FxHashMap<u64, u32>,
}

/// One of a column's different values.
#[derive(Debug)]
pub(crate) struct Level {
    pub packed: f64,
    pub first_row: usize,
    pub rows: usize,
}

impl Levels {
    fn new(table: &Table, column: usize) -> Self {
        let (mut list, mut positions) = (Vec::new(), FxHashMap::default());
        for (first_row, packed) in table.column(column).enumerate() {
            if !table.words.is_missing(packed) {
                let position = *positions.entry(key(packed)).or_insert_with(|| {
                    list.push(Level { packed, first_row, rows: 0 });
                    list.len() as u32 - 1
                });
                list[position as usize].rows += 1;
            }
        }
        Self { list, positions }
    }

    /// A cell's position in the list, unless it is missing.
    #[inline]
    pub fn position(&self, packed: f64) -> Option<u32> {
        self.positions.get(&key(packed)).copied()
    }
}

impl Table {
    /// Every column's tally, from one pass in the order of memory.
    pub(crate) fn tallies(&self) -> &[Tally] {
        self.statistics.tallies.get_or_init(|| match self.is_f32() {
            true => self.tally(&self.values.narrow, self.width()),
            false => self.tally(&self.values.wide, self.width()),
        })
    }

    /// How many of a column's cells are numbers.
    pub(crate) fn number_count(&self, column: usize) -> usize {
        let tally = self.tallies()[column];
        self.rows() - tally.words - tally.missing
    }

    /// Brings the counts up to date after a column's cells have changed.
    pub(super) fn recount(&mut self, column: usize) {
        let tally = self.tally(&Vec::from_iter(self.column(column)), 1)[0];
        if let Some(tallies) = self.statistics.tallies.get_mut() {
            tallies[column] = tally;
        }
        if let Some(levels) = self.statistics.levels.get_mut() {
            levels[column].take();
        }
    }

    fn tally<S: Float>(&self, cells: &[S], width: usize) -> Vec<Tally> {
        let half = cells.len() / width / 2 * width;
        if half >= FEWEST_PER_THREAD {
            let (ours, theirs) = rayon::join(
                || self.tally(&cells[..half], width),
                || self.tally(&cells[half..], width),
            );
            return zip(ours, theirs).map(|(a, b)| a.plus(b)).collect();
        }
        // With an array for each figure and no branch, the inner loops are vectorized. Short rows
        // are taken several at a time, so that those loops are long. An array of 384 `f32` to a row
        // becomes points 1.5 times as fast as with a plain loop.
        let lanes = LANES.next_multiple_of(width);
        let (mut low, mut high) = (vec![f64::INFINITY; lanes], vec![f64::NEG_INFINITY; lanes]);
        let (mut sums, mut others, mut blanks) = (vec![0.0; lanes], vec![0; lanes], vec![0; lanes]);
        for row in cells.chunks(lanes) {
            let mut has_others = false;
            for ((cell, sum), (low, high)) in zip(zip(row, &mut sums), zip(&mut low, &mut high)) {
                let cell = cell.to_f64();
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
                *sum += if cell.is_nan() { 0.0 } else { cell };
                has_others |= cell.is_nan();
            }
            if has_others {
                for (cell, (others, blanks)) in zip(row, zip(&mut others, &mut blanks)) {
                    *others += usize::from(cell.to_f64().is_nan());
                    *blanks += usize::from(cell.to_f64().to_bits() == MISSING.to_bits());
                }
            }
        }
        let tally = |at: usize| {
            let missing = if self.origin.has_words { blanks[at] } else { others[at] };
            Tally {
                words: others[at] - missing,
                missing,
                low: low[at],
                high: high[at],
                sum: sums[at],
            }
        };
        let total = |column| (column..lanes).step_by(width).map(tally).reduce(Tally::plus);
        (0..width).filter_map(total).collect()
    }

    pub(crate) fn levels(&self, column: usize) -> &Levels {
        let all = || (0..self.width()).map(|_| OnceLock::new()).collect();
        self.statistics.levels.get_or_init(all)[column]
            .get_or_init(|| Levels::new(self, column).into())
    }

    /// Finds these columns' levels on all threads, ahead of their use.
    pub(crate) fn find_levels(&self, columns: &[usize]) {
        columns.par_iter().for_each(|&column| _ = self.levels(column));
    }

    /// A column's levels, if each number among them is surely the one that was written.
    pub(crate) fn exact_levels(&self, column: usize) -> Result<&Levels, Error> {
        let levels = self.levels(column);
        let Some(level) = levels.list.iter().find(|level| level.packed.abs() >= INEXACT) else {
            return Ok(levels);
        };
        let problem = match level.packed {
            value if value.is_infinite() => Problem::NotFinite { value },
            value => Problem::InexactClass { value },
        };
        Err(self.origin.cell_error(level.first_row, column, problem))
    }

    /// Hands over a column's levels, for use once the cells are gone.
    pub(crate) fn take_levels(&mut self, column: usize) -> Levels {
        let known = self.statistics.levels.get_mut().and_then(|all| all[column].take());
        known.map_or_else(|| Levels::new(self, column), |levels| *levels)
    }

    pub(crate) fn class(&self, level: &Level) -> Class {
        self.words.word(level.packed).map_or(level.packed.into(), Class::from)
    }

    /// A column's levels as the names of categories.
    pub(crate) fn categories(&self, column: usize) -> Vec<Arc<str>> {
        let spell = |level| match self.class(level) {
            Class::Word(word) => word,
            number => number.to_string().into(),
        };
        self.levels(column).list.iter().map(spell).collect()
    }

    /// Those of a column's levels that are words.
    pub(crate) fn word_levels(&self, column: usize) -> impl Iterator<Item = (&str, &Level)> {
        let levels = self.levels(column).list.iter();
        levels.filter_map(|level| Some((self.words.word(level.packed)?, level)))
    }
}
