//! The rules that make a column numbers, categories, or left out.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::cell::key;
use crate::census::{INEXACT, Tally};
use crate::error::quoted;
use crate::spelling::{amount, is_date, lookalikes, names_identifier};
use crate::{Error, Problem, Table};

/// More different values than this are no short list of codes.
pub(crate) const FEW: usize = 20;
/// This many different words among many different numbers stand in for numbers, as "-" does.
const STAND_INS: usize = 3;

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

impl Table {
    /// Points out two values of a column that look like one.
    pub(crate) fn misspelling(&self, column: usize) -> Option<String> {
        let words: Vec<_> = self.word_levels(column).collect();
        let (first, second) = lookalikes(words.iter().map(|&(word, _)| word))?;
        let (rare, common) = match words[second].1.rows < words[first].1.rows {
            true => (words[second], words[first]),
            false => (words[first], words[second]),
        };
        let place = self.origin.place(Some(self.origin.row(rare.1.first_row)), Some(column));
        let [rare, common] = [rare.0, common.0].map(quoted);
        Some(format!("{place}: {rare} is spelt unlike {common}, so it counts as another value"))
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

        let (different, words) = (table.levels(column).list.len(), || table.word_levels(column));
        let mut undated = words().filter(|(word, _)| !is_date(word));
        let dates = undated.try_fold(present - numbers, |dates, (_, level)| {
            Some(dates - level.rows).filter(|&dates| nearly_all(dates))
        });
        if !self.chosen && dates.is_some_and(nearly_all) {
            return Ok(Role::Date);
        }
        let unit = amount(&word);
        let amounts = words().filter(|(word, _)| unit.is_some() && amount(word) == unit);
        let amounts = numbers + amounts.map(|(_, level)| level.rows).sum::<usize>();
        let stand_ins = words().take(STAND_INS + 1).count();
        let is_patchy = stand_ins <= STAND_INS && different > FEW + stand_ins;
        if is_patchy || different > FEW && nearly_all(amounts) {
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
            warnings.extend(table.misspelling(column));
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
        let mut numbers = cells.filter(|&cell| !cell.is_nan());
        if numbers.clone().is_sorted_by(|a, b| a < b) {
            return numbers.all(|number| number.fract() == 0.0);
        }
        // Long identifiers that differ may have been rounded to the same number.
        let mut seen = FxHashSet::default();
        numbers.all(|n| n.fract() == 0.0 && (n.abs() >= INEXACT || seen.insert(key(n))))
    }
}
