//! The rules that make a column numbers, categories, or left out.

use super::identifiers;
use super::role::Role;
use super::spelling::{affixes, lookalikes};
use super::times::holds_dates;
use crate::error::{Error, Problem, quoted};
use crate::table::Table;
use crate::table::amount::Amount;
use crate::table::declared::{Declared, Kind};
use crate::table::statistics::{FEW, Tally, nearly_all};

/// Text with more values than this is names, such as surnames, unless each value has many rows.
const MANY_CATEGORIES: usize = 1000;
/// How many rows those are, on average.
const ROWS_PER_CATEGORY: usize = 10;
/// Up to this many different words among many different numbers are taken to stand in for missing
/// numbers, as "-" often does.
const STAND_INS: usize = 3;

impl Table {
    /// Points out two values of a column that look like one.
    pub(crate) fn misspelling(&self, column: usize) -> Option<String> {
        let words: Vec<_> = self.word_levels(column).collect();
        let (first, second) = lookalikes(words.iter().map(|&(word, _)| word))?;
        let (rare, common) = match words[second].1.rows < words[first].1.rows {
            true => (words[second], words[first]),
            false => (words[first], words[second]),
        };
        let place = self.origin.row_place(rare.1.first_row, Some(column));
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

/// A column's role, and any warning that goes with it.
type Verdict = (Role, Option<String>);

impl Candidate<'_> {
    /// Applies the first rule that fits the cells that are present.
    pub fn role(&self) -> Result<Verdict, Error> {
        let (table, column) = (self.table, self.column);
        let declared @ Declared { kind, .. } = table.origin.declared(column);
        match (kind, self.chosen) {
            (Some(Kind::SparseVectors), _) => {
                return Err(table.origin.column_error(column, Problem::SparseVectors));
            }
            (Some(Kind::Unread), true) => {
                return Err(table.origin.column_error(column, Problem::Unread));
            }
            (Some(Kind::Unread), false) => return Ok((Role::Unread, None)),
            (Some(Kind::Text), false) => return Ok((Role::FreeText, None)),
            (Some(Kind::Date), false) => return Ok((Role::Date, None)),
            _ => {}
        }
        if !self.chosen && kind != Some(Kind::Element) {
            if self.present() == 0 {
                return Ok((Role::Empty, None));
            }
            if kind.is_none() && holds_dates(table, column) {
                return Ok((Role::Date, None));
            }
            match identifiers::role(table, column) {
                Some(_) if self.numbers_only => return Ok((Role::Identifier, None)),
                Some(role) => return Ok((role, None)),
                None => {}
            }
        }
        let first_word = (self.tally.words > 0).then(|| table.first_word(column)).flatten();
        match (kind, first_word) {
            (Some(Kind::Category), _) if self.numbers_only && !self.chosen => {
                Ok((Role::Text, None))
            }
            (Some(Kind::Category), _) if !self.numbers_only => Ok((Role::Category, None)),
            (Some(Kind::Number), Some((row, word))) => {
                Err(table.origin.cell_error(row, column, Problem::StrayWord { word }))
            }
            (Some(Kind::Element), Some((row, word))) => {
                Err(table.origin.cell_error(row, column, declared.not_a_number(word)))
            }
            (Some(Kind::Element), None) => Ok((Role::Number, None)),
            (_, Some((row, word))) => self.role_of_words(row, word),
            (_, None) => Ok((Role::Number, self.possible_identifier())),
        }
    }

    fn present(&self) -> usize {
        self.table.rows() - self.tally.missing
    }

    /// The role of a column whose first word is `word`, in `row`.
    fn role_of_words(&self, row: usize, word: String) -> Result<Verdict, Error> {
        let (table, column, present) = (self.table, self.column, self.present());
        let numbers = present - self.tally.words;
        let different = table.levels(column).list.len();
        let are_names = different > MANY_CATEGORIES && present < ROWS_PER_CATEGORY * different;
        let is_free = !self.chosen && different > FEW && (2 * different > present || are_names);

        // Text that was stored as such is no mistake, unless it stands among numbers.
        let is_stored = table.origin.stores_text(column) && !table.origin.marks.is_given;
        let is_numeral = is_stored && Amount::parse_either(&word).is_some();
        let unit = affixes(&word).filter(|_| !is_stored || numbers > 0);
        let with_unit = table.word_levels(column).take_while(|_| unit.is_some());
        let with_unit: Vec<_> = with_unit.filter(|(word, _)| affixes(word) == unit).collect();
        // One or two values such as `2Story` are the names of categories.
        let is_measured = numbers > 0 || with_unit.len() > 2;
        let with_unit = with_unit.iter().filter(|_| is_measured).map(|(_, level)| level.rows);
        let amounts = numbers + with_unit.sum::<usize>();
        let stand_ins = table.word_levels(column).take(STAND_INS + 1).count();
        let holds_numbers = nearly_all(numbers, present)
            || stand_ins <= STAND_INS && different > FEW + stand_ins
            || different > FEW && nearly_all(amounts, present)
            || self.numbers_only && !is_free && 2 * numbers >= present;
        let refuse = |problem| Err(table.origin.cell_error(row, column, problem));
        if is_numeral && (holds_numbers || self.numbers_only && self.chosen) {
            return refuse(Problem::StoredText { word });
        } else if holds_numbers && unit.is_some() {
            return refuse(Problem::UnreadAmount { word });
        } else if holds_numbers {
            return refuse(Problem::StrayWord { word });
        } else if self.numbers_only && self.chosen {
            return refuse(Problem::NotANumber { word });
        }

        // Free text such as ticket codes often has many cells that are all digits.
        let percent = if is_free { 80 } else { 50 };
        let place = table.origin.row_place(row, Some(column));
        let warning = if is_numeral && (is_free || self.numbers_only || word.contains(['.', ','])) {
            let remedy = match table.origin.is_frame {
                true => "if the column holds numbers, convert it",
                false => "to read such text as numbers, give --decimal",
            };
            Some(format!("{place}: {} is stored as text; {remedy}", quoted(&word)))
        } else {
            (100 * amounts > percent * present)
                .then(|| format!("{place}: {} is no number, so this is text", quoted(&word)))
        };
        Ok(if is_free {
            (Role::FreeText, warning)
        } else if self.numbers_only {
            (Role::Text, warning)
        } else {
            (Role::Category, warning.or_else(|| table.misspelling(column)))
        })
    }

    /// Points out numbers that look like an identifier, though their name does not say so.
    fn possible_identifier(&self) -> Option<String> {
        let (table, column) = (self.table, self.column);
        let is_telling = !self.chosen && !table.holds_points() && self.present() > FEW;
        (is_telling && identifiers::is_whole_and_unique(table, column)).then(|| {
            let place = table.origin.place(None, Some(column));
            format!(
                "{place}: its whole numbers are all different; if they only identify rows, ignore it"
            )
        })
    }
}
