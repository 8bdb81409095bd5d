//! Settles how each column writes its numbers, and turns words such as `$1,200` into numbers.
//!
//! Most numbers show their decimal mark: `0.5`, `1,25` and `1.234,5` can each be read in one way
//! only. `1.234` and `1,234` cannot. They take the mark that the rest of their column shows, or else
//! the first file, or else the other columns. Failing all that, the delimiter may tell.

use knn_model::table::Notation;
use rustc_hash::FxHashMap;

use crate::error::{Error, Problem, quoted};
use crate::table::Table;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, Decimal, is_long_integer, key};
use crate::table::digits::Digits;
use crate::table::statistics::FEW;

/// A column of numbers, or of what may be numbers.
pub(super) struct Wanted<'a> {
    pub column: usize,
    /// How the first file wrote it, if this is a second file and that is known.
    pub first: Option<&'a Notation>,
}

/// What became of a wanted column.
#[derive(Default)]
pub(super) struct Outcome {
    /// Its decimal mark and unit. The missing values are left to the caller.
    pub notation: Notation,
    /// Whether any cell was seen to have a mark.
    pub depends_on_mark: bool,
    /// One cell that is not a plain number, and what it was read as.
    pub example: Option<String>,
    /// Two different whole numbers that have become one float, if any have.
    pub rounding: Option<Error>,
}

/// What a column's cells say about its decimal mark. The arrays have an entry for each `Decimal`.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// How many cells can be read with this mark only.
    shown: [usize; 2],
    /// How many are written with this mark, but could be read with either.
    unclear: [usize; 2],
    first_unclear: Option<usize>,
    /// Whether it has a bare number such as `999`, beside which `1.001` looks like thousands.
    has_hundreds: bool,
    /// Whether it has words that are amounts.
    has_amounts: bool,
    /// Whether most of its cells are no numbers at all.
    is_text: bool,
}

impl Evidence {
    fn mark(&self) -> Option<Decimal> {
        let [points, commas] = self.shown;
        let commoner = if commas > points { Decimal::Comma } else { Decimal::Point };
        (points + commas > 0).then_some(commoner)
    }

    /// The mark that its unclear cells are written with, if they agree.
    fn written(&self) -> Option<Decimal> {
        only(Decimal::BOTH.into_iter().filter(|&mark| self.unclear[mark as usize] > 0))
    }

    /// Many numbers with exactly three places, beside some of three digits, are thousands.
    fn mark_by_size(&self) -> Option<Decimal> {
        let written = self.written().filter(|_| self.has_hundreds)?;
        (self.unclear[written as usize] >= FEW).then(|| written.other())
    }

    fn add_unclear(&mut self, written: Decimal, row: usize, cells: usize) {
        self.unclear[written as usize] += cells;
        self.first_unclear = Some(self.first_unclear.map_or(row, |first| first.min(row)));
    }
}

/// Reads the wanted columns' numbers. In a second file they are known to be numbers; in the first,
/// a column that is mostly other words is left as it is.
pub(super) fn settle(
    table: &mut Table,
    wanted: &[Wanted<'_>],
    is_second: bool,
) -> Vec<Result<Outcome, Error>> {
    if !table.origin.has_words {
        return wanted.iter().map(|_| Ok(Outcome::default())).collect();
    }
    let marks = table.origin.marks;
    let mut evidence: Vec<_> = (0..table.width()).map(|at| survey_words(table, at)).collect();
    for &Wanted { column, .. } in wanted.iter().filter(|_| is_second) {
        evidence[column] = survey_all_words(table, column);
        evidence[column].is_text = false;
    }
    let other = Some(marks.parsed.other());
    let is_disputed = evidence.iter().any(|column| column.mark() == other)
        || wanted.iter().any(|column| Decimal::of(column.first) == other);
    survey_numbers(table, &mut evidence, is_disputed);

    let agrees = |column: &Wanted<'_>| {
        Decimal::of(column.first).zip(evidence[column.column].mark()).is_none_or(|(a, b)| a == b)
    };
    let file = File {
        shows_any: evidence.iter().any(|column| column.mark().is_some()),
        mark: only(evidence.iter().filter_map(Evidence::mark)),
        mark_by_size: only(evidence.iter().filter_map(Evidence::mark_by_size)),
        usual: marks.usual,
        is_like_first: wanted.iter().all(agrees),
    };
    let settle_column = |wanted: &Wanted<'_>| {
        let (column, evidence) = (wanted.column, &evidence[wanted.column]);
        let mark = if marks.is_given { Some(marks.parsed) } else { file.mark_of(evidence, wanted) };
        if let (None, Some(row), false) = (mark, evidence.first_unclear, evidence.is_text) {
            let word = spelling(table, row, column);
            return Err(table.origin.cell_error(row, column, Problem::UnclearDecimal { word }));
        }
        let mut outcome = Outcome::default();
        if !evidence.is_text {
            outcome = convert(table, column, mark.unwrap_or(marks.parsed), evidence);
            outcome.notation.decimal = mark.map(|mark| mark.mark().into());
        }
        wanted.check_unit(table, outcome.notation.unit.as_deref()).map(|()| outcome)
    };
    wanted.iter().map(settle_column).collect()
}

/// What all the columns say together.
struct File {
    shows_any: bool,
    /// The mark that they show, if they agree.
    mark: Option<Decimal>,
    mark_by_size: Option<Decimal>,
    /// The mark that usually goes with the delimiter.
    usual: Option<Decimal>,
    /// Whether no column shows another mark than it had in the first file.
    is_like_first: bool,
}

impl File {
    /// A column's mark, unless nothing tells or the signs conflict.
    fn mark_of(&self, evidence: &Evidence, wanted: &Wanted<'_>) -> Option<Decimal> {
        use Decimal::{Comma, Point};
        let written = evidence.written();
        let first = Decimal::of(wanted.first).filter(|_| self.is_like_first);
        if let Some(own) = evidence.mark() {
            return Some(own);
        }
        match (written, self.usual) {
            // No program writes thousands as 1.234 between commas.
            (Some(Point), Some(Point)) => Some(Point),
            // A spreadsheet may have saved the second file again, in another language.
            (Some(Comma), Some(Comma)) if first == Some(Point) && !self.shows_any => None,
            _ if first.is_some() => first,
            _ if self.shows_any => self.mark,
            (Some(Comma), Some(Point)) => Some(Point),
            _ if self.mark_by_size.is_some() => self.mark_by_size,
            _ if evidence.has_hundreds => None,
            (Some(Comma), Some(Comma)) | (Some(Point), None) => written,
            _ => None,
        }
    }
}

impl Wanted<'_> {
    /// A currency may be left off in either file. A `%` may not, since 12% could also be 0.12.
    fn check_unit(&self, table: &Table, unit: Option<&str>) -> Result<(), Error> {
        let Some(first) = self.first.map(|first| first.unit.as_deref()) else { return Ok(()) };
        let differs = match (first, unit) {
            (Some("%"), None) => has_nonzero_number(table, self.column),
            (None, Some(unit)) => unit == "%",
            (Some(first), Some(unit)) => first != unit,
            _ => false,
        };
        if !differs {
            return Ok(());
        }
        let [expected, found] = [first, unit].map(|unit| unit.map_or("no unit".into(), quoted));
        Err(table.origin.column_error(self.column, Problem::OtherUnit { found, expected }))
    }
}

/// Surveys a column's words. A column of text says nothing, and most are known by their first words.
fn survey_words(table: &Table, column: usize) -> Evidence {
    let text = Evidence { is_text: true, ..Evidence::default() };
    let count = table.tallies()[column].words;
    let mut first_words = table.column(column).filter_map(|cell| table.words.word(cell)).take(FEW);
    if count > table.number_count(column)
        && first_words.all(|word| Amount::parse_either(word).is_none())
    {
        return text;
    }
    let evidence = survey_all_words(table, column);
    if evidence.is_text { text } else { evidence }
}

fn survey_all_words(table: &Table, column: usize) -> Evidence {
    let (mut evidence, mut unread) = (Evidence::default(), 0);
    let tally = table.tallies()[column];
    if tally.words == 0 {
        return evidence;
    }
    for (word, level) in table.word_levels(column) {
        match Decimal::BOTH.map(|mark| Amount::parse(word, mark).map(|amount| amount.value)) {
            [None, None] => unread += level.rows,
            [Some(_), None] => evidence.shown[Decimal::Point as usize] += level.rows,
            [None, Some(_)] => evidence.shown[Decimal::Comma as usize] += level.rows,
            [Some(a), Some(b)] if a == b => evidence.has_hundreds |= is_hundreds(a),
            _ => {
                let written = if word.contains(',') { Decimal::Comma } else { Decimal::Point };
                evidence.add_unclear(written, level.first_row, level.rows);
            }
        }
    }
    evidence.has_amounts = unread < tally.words;
    evidence.is_text = 2 * unread > table.rows() - tally.missing;
    evidence
}

/// Surveys the cells that were parsed as numbers. Unless the mark `is_disputed`, the first one that
/// shows it settles the whole file.
fn survey_numbers(table: &Table, evidence: &mut [Evidence], is_disputed: bool) {
    let parsed = table.origin.marks.parsed;
    let has_mark = |run: &[Digits]| run.iter().fold(0, |any, digits| any | digits.places()) > 0;
    if !table.digits.chunks(4096).any(has_mark) && evidence.iter().all(|e| e.written().is_none()) {
        return;
    }
    for row in 0..table.rows() {
        for (column, evidence) in evidence.iter_mut().enumerate().filter(|(_, e)| !e.is_text) {
            let (value, digits) = (table.packed(row, column), table.digits(row, column));
            if digits.places() == 0 {
                evidence.has_hundreds |= is_hundreds(value);
            } else if digits.may_be_thousands(value) {
                evidence.add_unclear(parsed, row, 1);
            } else {
                evidence.shown[parsed as usize] += 1;
                if !is_disputed {
                    return;
                }
            }
        }
    }
}

/// Reads a column with this decimal mark. A cell that does not fit the mark or the column's unit
/// ends up as a word, for the caller to refuse.
fn convert(table: &mut Table, column: usize, mark: Decimal, evidence: &Evidence) -> Outcome {
    let parsed = table.origin.marks.parsed;
    let mut outcome = Outcome {
        depends_on_mark: evidence.first_unclear.is_some() || evidence.mark().is_some(),
        ..Outcome::default()
    };
    let is_misparsed =
        mark != parsed && evidence.shown[parsed as usize] + evidence.unclear[parsed as usize] > 0;
    if !evidence.has_amounts && !is_misparsed {
        return outcome;
    }
    let has_plain = has_nonzero_number(table, column);
    let (mut amounts, mut integers) = (FxHashMap::default(), FxHashMap::default());
    for (word, level) in table.word_levels(column) {
        let Some(Amount { value, unit, places }) = Amount::parse(word, mark) else { continue };
        if is_long_integer(word)
            && let Some(first) = integers.insert(key(value), word)
            && first.trim_start_matches(['+', '0']) != word.trim_start_matches(['+', '0'])
        {
            let problem = Problem::MergedIntegers { first: first.into(), second: word.into() };
            let error = table.origin.cell_error(level.first_row, column, problem);
            outcome.rounding.get_or_insert(error);
        }
        let fits = unit.is_empty()
            || !(unit == "%" && has_plain)
                && *outcome.notation.unit.get_or_insert_with(|| unit.to_owned()) == unit;
        if fits {
            amounts.insert(key(level.packed), (value, Digits::new(0, places.min(15))));
            outcome.example.get_or_insert_with(|| format!("{} as {value}", quoted(word)));
        }
    }
    table.rewrite(column, |cell, digits, words| {
        if cell.is_nan() {
            (*cell, *digits) = amounts.get(&key(*cell)).copied().unwrap_or((*cell, *digits));
        } else if mark != parsed && digits.places() > 0 {
            let word = digits.spell(*cell, parsed.mark());
            let value = Amount::parse(&word, mark).filter(|_| digits.may_be_thousands(*cell));
            *cell =
                words.pack(value.map_or(Cell::Word(&word), |amount| Cell::Number(amount.value)));
            *digits = Digits::NONE;
            if value.is_some() {
                outcome.example.get_or_insert_with(|| format!("{} as {cell}", quoted(&word)));
            }
        }
    });
    outcome
}

/// A cell as it was written.
pub(super) fn spelling(table: &Table, row: usize, column: usize) -> String {
    match table.cell(row, column) {
        Cell::Number(value) => {
            table.digits(row, column).spell(value, table.origin.marks.parsed.mark())
        }
        Cell::Word(word) => word.to_owned(),
        Cell::Missing => String::new(),
    }
}

fn has_nonzero_number(table: &Table, column: usize) -> bool {
    let tally = table.tallies()[column];
    tally.low < 0.0 || tally.high > 0.0
}

fn is_hundreds(value: f64) -> bool {
    (100.0..1000.0).contains(&value.abs())
}

/// The one mark that all of these are, if there is any and they agree.
fn only(mut marks: impl Iterator<Item = Decimal>) -> Option<Decimal> {
    let first = marks.next()?;
    marks.all(|mark| mark == first).then_some(first)
}
