//! The rules that make a column numbers, categories, or left out.

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cell::{Cell, key};
use crate::error::quoted;
use crate::spelling::{amount, is_date, lookalikes, names_identifier};
use crate::{Class, Error, Float, Problem, Table};

/// More different values than this are no short list of codes.
pub(crate) const FEW: usize = 20;
/// From here on, different whole numbers share an `f64`.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What a column is used for, or why it is left out. It prints as a noun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A feature of numbers.
    Number,
    /// A feature of categories.
    Category,
    /// What is predicted.
    Label,
    /// What keeps rows together in a split.
    Group,
    /// Each row's weight as a neighbour.
    Weight,
    /// Left out as the selection says.
    Ignored,
    /// Left out: whole numbers, all different, under a name that is empty or says so.
    Identifier,
    /// Left out: more than 20 different values, and more of them than half its cells.
    FreeText,
    /// Left out of a search, which measures numbers alone.
    Text,
    /// Left out: dates or times of day.
    Date,
    /// Left out: every cell is missing.
    Empty,
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Number => "a number",
            Self::Category => "a category",
            Self::Label => "the label",
            Self::Group => "the group",
            Self::Weight => "the row weight",
            Self::Ignored => "not chosen",
            Self::Identifier => "an identifier",
            Self::FreeText => "names or free text",
            Self::Text => "text",
            Self::Date => "a date",
            Self::Empty => "empty",
        })
    }
}

/// How many of a column's cells are not numbers, and the range of those that are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub words: usize,
    pub missing: usize,
    pub low: f64,
    pub high: f64,
}

/// Every column's tally, from one pass in the order of memory.
pub(crate) fn tallies(table: &Table) -> Vec<Tally> {
    /// The cells that are worth handing to another thread.
    const SHARE: usize = 1 << 20;

    fn count<S: Float>(table: &Table, cells: &[S]) -> Vec<Tally> {
        let none = Tally { words: 0, missing: 0, low: f64::INFINITY, high: f64::NEG_INFINITY };
        let mut tallies = vec![none; table.width()];
        for row in cells.chunks_exact(table.width()) {
            for (tally, cell) in tallies.iter_mut().zip(row.iter().map(|cell| cell.to_f64())) {
                tally.low = if cell < tally.low { cell } else { tally.low };
                tally.high = if cell > tally.high { cell } else { tally.high };
                if cell.is_nan() {
                    let is_word = table.words.word(cell).is_some();
                    *if is_word { &mut tally.words } else { &mut tally.missing } += 1;
                }
            }
        }
        tallies
    }

    fn share<S: Float>(table: &Table, cells: &[S]) -> Vec<Tally> {
        let half = cells.len() / table.width() / 2 * table.width();
        if half < SHARE {
            return count(table, cells);
        }
        let (ours, theirs) =
            rayon::join(|| share(table, &cells[..half]), || share(table, &cells[half..]));
        let add = |(a, b): (Tally, Tally)| Tally {
            words: a.words + b.words,
            missing: a.missing + b.missing,
            low: a.low.min(b.low),
            high: a.high.max(b.high),
        };
        ours.into_iter().zip(theirs).map(add).collect()
    }

    if table.is_f32() {
        share(table, &table.values.narrow)
    } else {
        share(table, &table.values.wide)
    }
}

/// A column's different values, in the order that they appear.
pub(crate) struct Levels {
    pub list: Vec<Level>,
    places: FxHashMap<u64, u32>,
}

pub(crate) struct Level {
    pub class: Class,
    pub first_row: usize,
    pub rows: usize,
}

impl Levels {
    pub fn new(table: &Table, column: usize) -> Self {
        let (mut list, mut places) = (Vec::new(), FxHashMap::default());
        for (first_row, packed) in table.column(column).enumerate() {
            let word = table.words.word(packed);
            if word.is_some() || !packed.is_nan() {
                let place = *places.entry(key(packed)).or_insert_with(|| {
                    let class = word.map_or(packed.into(), |word| Class::Word(word.clone()));
                    list.push(Level { class, first_row, rows: 0 });
                    list.len() as u32 - 1
                });
                list[place as usize].rows += 1;
            }
        }
        Self { list, places }
    }

    /// The same, if each number among them is surely the one that was written.
    pub fn exact(table: &Table, column: usize) -> Result<Self, Error> {
        let levels = Self::new(table, column);
        for level in &levels.list {
            let problem = match level.class {
                Class::Number(value) if value.is_infinite() => Problem::NotFinite { value },
                Class::Number(value) if value.abs() >= INEXACT => Problem::InexactClass { value },
                _ => continue,
            };
            return Err(table.origin.cell_error(level.first_row, column, problem));
        }
        Ok(levels)
    }

    /// A cell's place in the list, unless it is missing.
    #[inline]
    pub fn place(&self, packed: f64) -> Option<u32> {
        self.places.get(&key(packed)).copied()
    }

    pub fn spellings(&self) -> Vec<Arc<str>> {
        let spell = |level: &Level| match &level.class {
            Class::Word(word) => word.clone(),
            number => number.to_string().into(),
        };
        self.list.iter().map(spell).collect()
    }

    /// Points out two values that look like one.
    pub fn misspelling(&self, table: &Table, column: usize) -> Option<String> {
        let words: Vec<_> = self.words().collect();
        let (first, second) = lookalikes(words.iter().map(|&(word, _)| word))?;
        let mut pair = [words[first], words[second]];
        pair.sort_by_key(|(_, level)| level.rows);
        let place = table.origin.place(Some(table.origin.row(pair[0].1.first_row)), Some(column));
        let [rare, common] = pair.map(|(word, _)| quoted(word));
        Some(format!("{place}: {rare} is spelt unlike {common}, so it counts as another value"))
    }

    fn words(&self) -> impl Iterator<Item = (&str, &Level)> {
        self.list.iter().filter_map(|level| match &level.class {
            Class::Word(word) => Some((&**word, level)),
            Class::Number(_) => None,
        })
    }
}

/// One column, to be given a role by its cells.
pub(crate) struct Candidate<'a> {
    pub table: &'a Table,
    pub column: usize,
    pub tally: Tally,
    /// Whether it was named as a feature, and so is never left out.
    pub chosen: bool,
    /// Whether categories are of no use.
    pub numbers_only: bool,
}

impl Candidate<'_> {
    pub fn role(&self, warnings: &mut Vec<String>) -> Result<Role, Error> {
        let (table, column) = (self.table, self.column);
        let present = table.rows() - self.tally.missing;
        let numbers = present - self.tally.words;
        let nearly_all = |count: usize| 20 * count >= 19 * present;
        if present == 0 && !self.chosen {
            return Ok(Role::Empty);
        }
        let first_word = (self.tally.words > 0).then(|| table.first_word(column)).flatten();
        let Some((row, word)) = first_word else { return Ok(self.numeric_role(warnings)) };
        let refuse = |problem| Err(table.origin.cell_error(row, column, problem));
        if nearly_all(numbers) || self.numbers_only && 2 * numbers >= present {
            return refuse(Problem::StrayWord { word });
        }
        if self.numbers_only && self.chosen {
            return refuse(Problem::NotANumber { word });
        }

        let levels = Levels::new(table, column);
        let different = levels.list.len();
        let dates = levels.words().filter(|(word, _)| is_date(word)).map(|(_, level)| level.rows);
        if !self.chosen && nearly_all(dates.sum()) {
            return Ok(Role::Date);
        }
        let unit = amount(&word);
        let amounts = levels.words().filter(|(word, _)| unit.is_some() && amount(word) == unit);
        let amounts = numbers + amounts.map(|(_, level)| level.rows).sum::<usize>();
        if different > FEW && nearly_all(amounts) {
            return refuse(Problem::StrayWord { word });
        }
        let is_free = !self.chosen && different > FEW && 2 * different > present;
        // Many a code among free text is all digits.
        let percent = if is_free { 80 } else { 50 };
        if 100 * amounts > percent * present {
            let place = table.origin.place(Some(table.origin.row(row)), Some(column));
            warnings.push(format!("{place}: {} is no number, so this is text", quoted(&word)));
        }
        Ok(if is_free {
            Role::FreeText
        } else if self.numbers_only {
            Role::Text
        } else {
            warnings.extend(levels.misspelling(table, column));
            Role::Category
        })
    }

    fn numeric_role(&self, warnings: &mut Vec<String>) -> Role {
        let (table, origin) = (self.table, &self.table.origin);
        let named =
            origin.header.as_ref().is_some_and(|names| names_identifier(&names[self.column]));
        let telling = origin.is_text && table.rows() - self.tally.missing > FEW;
        if self.chosen || !(named || telling) || !self.is_whole_and_unique() {
            return Role::Number;
        }
        if named {
            return Role::Identifier;
        }
        let place = origin.place(None, Some(self.column));
        warnings.push(format!(
            "{place}: its whole numbers are all different; if they only identify rows, ignore it"
        ));
        Role::Number
    }

    fn is_whole_and_unique(&self) -> bool {
        let cells = self.table.column(self.column);
        let mut numbers = cells.filter(|&cell| self.table.words.unpack(cell) != Cell::Missing);
        if numbers.clone().is_sorted_by(|a, b| a < b) {
            return numbers.all(|number| number.fract() == 0.0);
        }
        // Long identifiers that differ may have been rounded to the same number.
        let mut seen = FxHashSet::default();
        numbers.all(|n| n.fract() == 0.0 && (n.abs() >= INEXACT || seen.insert(key(n))))
    }
}
