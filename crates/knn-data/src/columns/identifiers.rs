//! Recognizes the columns that name rows, or the people or things that rows belong to.
//!
//! An identifier measures nothing. As a feature it lets a model find a row's neighbours in the file,
//! which is often sorted by the label, and so earn a score that new rows will not bear out.

use rustc_hash::FxHashSet;

use super::role::Role;
use super::spelling::{is_among, words_of};
use crate::table::Table;
use crate::table::cell::{INEXACT, is_long_integer, key};
use crate::table::declared::is_index_name;
use crate::table::statistics::FEW;

/// Individuals, whose rows are alike and who will not come again among new rows.
const INDIVIDUALS: &str = "account animal author case child client cust customer donor driver emp \
    employee household individual member participant patient person player pupil respondent speaker \
    student subj subject user worker writer";
/// The other things that identifiers commonly belong to.
const THINGS: &str =
    "invoice item movie order policy product record sample serial session ticket transaction";
/// Things whose number is a measurement, as in `week_no`.
const MEASURES: &str = "day week month quarter year hour floor atomic children rooms bedrooms";
/// Endings of ordinary words that also end as `loanid` does.
const NOT_IDS: &str = "acid bid fluid grid humid lipid liquid paid solid valid";
/// In a table with fewer rows, a real feature may well be 1, 2, 3 and so on.
const FEWEST_COUNTED: usize = 10;

/// What a column's name says.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    /// It holds the row names of pandas or R. They repeat where frames were joined, but rows that
    /// share one have nothing else in common.
    RowIndex,
    /// It identifies individuals, as in `customer_no`, or does not say what it identifies, as in `id`.
    Individual,
    /// It identifies something else, as in `store_id`.
    Identifier,
    /// It may be an identifier or a measurement, as in `key` or `Reynolds number`.
    Doubtful,
}

fn name_of(table: &Table, column: usize) -> Option<Name> {
    let name = &table.origin.header.as_ref()?[column];
    // Most measurements show at once that they are none, which spares reading their names.
    if table.tallies()[column].words == 0 && table.column(column).take(2).any(has_fraction) {
        return None;
    }
    let words = words_of(name);
    let joined = words.concat();
    if name.is_empty() && column == 0
        || is_index_name(name)
        || is_among(&joined, "unnamed rownames rowname")
    {
        return Some(Name::RowIndex);
    }
    if is_among(&joined, "index idx") && mostly_counts_up(table, column) {
        return Some(Name::RowIndex);
    }
    let Some((last, before)) = words.split_last() else {
        // A name of digits alone, such as a year, says nothing.
        return (!name.contains(char::is_numeric)).then_some(Name::Doubtful);
    };
    let owner = before.last().map_or("", String::as_str);
    let has_owner = |owners: &str| {
        ["id", "no", "nr", "num", "number", "key"].into_iter().any(|ending| {
            last == ending && is_among(owner, owners)
                || last.strip_suffix(ending).is_some_and(|owner| is_among(owner, owners))
        })
    };
    // `NO2` and `exhaled NO` are gases.
    let is_gas = name.ends_with("NO") && name.contains(char::is_lowercase);
    let ending = name.trim_end_matches('.').to_lowercase();
    let is_numbered = if ending.ends_with('#') {
        !is_among(last, MEASURES)
    } else {
        let is_short_for_number = is_among(last, "no nr") && ending.ends_with(last) && !is_gas;
        is_short_for_number && !owner.is_empty() && !is_among(owner, MEASURES)
    };
    // Two values are a flag, and a subject that is text with no digits is more likely a topic.
    let is_person = is_among(&joined, "subject subj patient participant respondent speaker user")
        && table.levels(column).list.len() > 2
        && (is_among(&joined, "patient participant")
            || table.word_levels(column).all(|(word, _)| word.contains(char::is_numeric)));
    if is_person || has_owner(INDIVIDUALS) || is_among(&joined, "id uid uuid guid identifier") {
        return Some(Name::Individual);
    }
    if words[0] == "id"
        || is_among(last, "id uid uuid guid identifier")
        || has_owner(THINGS)
        || is_numbered
    {
        // The owner comes last, as `patient` does in `id_patient` but not in `patient_ward_id`.
        let owner = words.iter().rfind(|word| !is_among(word, "id uid uuid guid identifier no nr"));
        let is_individual = owner.is_some_and(|owner| is_among(owner, INDIVIDUALS));
        return Some(if is_individual { Name::Individual } else { Name::Identifier });
    }
    let ends_in_id = last.ends_with("id") && !NOT_IDS.split(' ').any(|end| last.ends_with(end));
    let is_doubtful = ends_in_id
        || is_among(&joined, "index idx key no nr row rownum rownumber obs serial")
        || !owner.is_empty() && is_among(last, "num number") && !is_among(owner, MEASURES);
    is_doubtful.then_some(Name::Doubtful)
}

/// Whether a column's name leaves no doubt that it is an identifier.
pub(super) fn is_named(table: &Table, column: usize) -> bool {
    name_of(table, column).is_some_and(|name| name != Name::Doubtful)
}

/// The role of a column that is an identifier. One with at most 20 values that each have many rows,
/// such as a shop's number, is a category, unless it identifies individuals.
pub(super) fn role(table: &Table, column: usize) -> Option<Role> {
    let name = name_of(table, column)?;
    let has_words = table.tallies()[column].words > 0;
    if !has_words && table.column(column).any(has_fraction) {
        return None;
    }
    match name {
        Name::RowIndex if !has_words || table.origin.name(column).is_some_and(is_index_name) => {
            Some(Role::Identifier)
        }
        _ if repeats(table, column) == 0 => Some(Role::Identifier),
        Name::RowIndex | Name::Doubtful => {
            let is_long = table.levels(column).list.len() > FEW;
            (is_long && !repeats_often(table, column)).then_some(Role::Identifier)
        }
        Name::Individual => Some(Role::Identifier),
        Name::Identifier => {
            let is_short = table.levels(column).list.len() <= FEW;
            let is_category = is_short && repeats_often(table, column);
            Some(if is_category { Role::Category } else { Role::Identifier })
        }
    }
}

/// Whether a column is an identifier with whole numbers that a float might round.
pub(super) fn has_long_integers(table: &Table, column: usize) -> bool {
    table.tallies()[column].words > 0
        && table.first_word(column).is_some_and(|(_, word)| is_long_integer(&word))
        && role(table, column).is_some()
}

/// Whether an identifier's rows come in groups.
pub(super) fn has_groups(table: &Table, column: usize) -> bool {
    matches!(name_of(table, column), Some(Name::Individual | Name::Identifier))
        && repeats_often(table, column)
        && table.levels(column).list.len() > 1
}

pub(super) fn names_individuals(table: &Table, column: usize) -> bool {
    name_of(table, column) == Some(Name::Individual)
}

/// Whether a column has each whole number once, from 0 or 1 up to the number of rows.
pub(super) fn counts_rows(table: &Table, column: usize) -> bool {
    let (tally, rows) = (table.tallies()[column], table.rows());
    rows >= FEWEST_COUNTED
        && tally.words + tally.missing == 0
        && (tally.low == 0.0 || tally.low == 1.0)
        && tally.high - tally.low == (rows - 1) as f64
        && is_whole_and_unique(table, column)
}

pub(super) fn is_whole_and_unique(table: &Table, column: usize) -> bool {
    let mut numbers = table.column(column).filter(|&cell| !cell.is_nan());
    if numbers.clone().is_sorted_by(|a, b| a < b) {
        return numbers.all(|number| number.fract() == 0.0);
    }
    let mut seen = FxHashSet::default();
    numbers.all(|n| n.fract() == 0.0 && (n.abs() >= INEXACT || seen.insert(key(n))))
}

/// How many rows have the same value as an earlier row. Very large floats do not count, since
/// different identifiers may have been rounded to them before the file was saved.
fn repeats(table: &Table, column: usize) -> usize {
    if table.column(column).is_sorted_by(|a, b| a < b) {
        return 0;
    }
    let levels = table.levels(column).list.iter();
    let exact = levels.filter(|level| level.packed.is_nan() || level.packed.abs() < INEXACT);
    exact.map(|level| level.rows - 1).sum()
}

/// Whether values repeat more often than slips explain: more than once, and in over 1% of the rows.
fn repeats_often(table: &Table, column: usize) -> bool {
    repeats(table, column) > (table.rows() / 100).max(1)
}

/// Whether most cells are one more than the cell above.
fn mostly_counts_up(table: &Table, column: usize) -> bool {
    let pairs = table.column(column).zip(table.column(column).skip(1));
    2 * pairs.filter(|&(above, cell)| cell == above + 1.0).count() > table.rows()
}

fn has_fraction(cell: f64) -> bool {
    !cell.is_nan() && cell.fract() != 0.0
}
