//! Finds the rows that sum up other rows, by their arithmetic.
//!
//! A row of totals is an outlier in every column, and ruins any scaling. It is known by having, in
//! most of its numbers, the sum or the average of the other rows. Since a real row can match by
//! accident, the match must also be unlikely, or the row must have a name such as `Total`.

use knn_model::Column;

use super::identifiers;
use super::spelling::{folded, words_of};
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::{Cell, key};
use crate::table::digits::Digits;
use crate::table::omissions::Omitted;

const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
const AVERAGES: [&str; 3] = ["average", "avg", "mean"];
/// A table has at most this many rows that sum up all of it.
const MOST_SUMMARIES: usize = 3;
/// Rows that stand out are looked for in at most this many columns.
const SEARCHED: usize = 8;
/// A wider table is judged on this many evenly spaced columns, which tell as much as all would.
const COMPARED: usize = 2000;
/// In a table with fewer rows, only a row's name can show that it is a total.
const FEWEST_ROWS: usize = 10;
/// A match that has a smaller chance than this is no accident.
const UNLIKELY: f64 = 1e-6;

/// Removes any footer that is padded to look like rows, any subtotals, and then any totals and
/// averages of the whole table.
pub(super) fn remove(table: &mut Table) {
    if table.holds_points() {
        return;
    }
    omit(table, &padded_footer(table), Omitted::Footer);
    let is_measured = |&column: &usize| {
        let tally = table.tallies()[column];
        table.number_count(column) > tally.words.max(2) && tally.low < tally.high
    };
    let measured: Vec<_> = (0..table.width()).filter(is_measured).collect();
    let sample = measured.iter().copied().step_by(measured.len().div_ceil(COMPARED).max(1));
    let columns: Vec<_> = sample.filter(|&column| !identifiers::is_named(table, column)).collect();
    omit(table, &Search { table, columns: &columns }.subtotals(), Omitted::Totals);
    omit(table, &Search { table, columns: &columns }.summaries(), Omitted::Totals);
}

fn omit(table: &mut Table, rows: &[usize], kind: Omitted) {
    for &row in rows {
        table.omissions.add(kind, table.origin.numbering.get(row));
    }
    table.remove(rows);
}

/// The last rows, if each has nothing but a few words in its first cell.
fn padded_footer(table: &Table) -> Vec<usize> {
    let is_remark = |&row: &usize| {
        matches!(table.cell(row, 0), Cell::Word(word) if word.contains([' ', ':']))
            && (1..table.width()).all(|column| table.cell(row, column) == Cell::Missing)
    };
    let count = (0..table.rows()).rev().take_while(is_remark).count();
    let is_footer = table.width() > 2 && 2 * count < table.rows();
    (table.rows() - count..table.rows()).filter(|_| is_footer).collect()
}

/// How well a row's numbers match what they would be if it summed up other rows.
struct Match {
    matched: usize,
    compared: usize,
    /// Roughly, the chance that a real row would match as well.
    chance: f64,
}

impl Match {
    fn is_most(&self) -> bool {
        2 * self.matched > self.compared
    }
}

struct Search<'a> {
    table: &'a Table,
    /// The columns of numbers.
    columns: &'a [usize],
}

impl Search<'_> {
    /// The rows with the totals or the averages of all the others, in ascending order.
    fn summaries(&self) -> Vec<usize> {
        let rows = self.table.rows();
        let mut suspects: Vec<_> =
            (0..rows.min(MOST_SUMMARIES)).flat_map(|row| [row, rows - 1 - row]).collect();
        suspects.extend(self.rows_that_stand_out());
        suspects.sort_unstable();
        suspects.dedup();
        suspects.retain(|&row| {
            let found = self.compare(row, |column, cell| self.is_summary(row, column, cell));
            let is_large = |&column: &usize| self.dwarfs_the_rest(row, column);
            found.is_most()
                && (self.is_named(row)
                    || rows >= FEWEST_ROWS
                        && (self.columns.iter().any(is_large)
                            || found.chance < UNLIKELY && !self.has_a_category(row)))
        });
        if suspects.len() > MOST_SUMMARIES.min(rows / 2) { Vec::new() } else { suspects }
    }

    /// The rows that have a telling name, a column's only gaps or words, or a large share of its sum.
    fn rows_that_stand_out(&self) -> Vec<usize> {
        let (table, tallies) = (self.table, self.table.tallies());
        let mut rows = Vec::new();
        let mut add = |column: usize, count: usize, is_odd: &dyn Fn(f64) -> bool| {
            let odd = table.column(column).enumerate().filter(|&(_, cell)| is_odd(cell));
            rows.extend(odd.map(|(row, _)| row).take(count));
        };
        let is_few = |count| (1..=MOST_SUMMARIES).contains(&count);
        for column in (0..table.width()).filter(|&at| is_few(tallies[at].missing)).take(SEARCHED) {
            add(column, tallies[column].missing, &|cell| table.words.is_missing(cell));
        }
        for column in (0..table.width()).filter(|&at| is_few(tallies[at].words)).take(SEARCHED) {
            add(column, tallies[column].words, &|cell| table.words.word(cell).is_some());
        }
        let largest = |&column: &usize| {
            let tally = tallies[column];
            let end = if tally.sum < 0.0 { tally.low } else { tally.high };
            (4.0 * end.abs() > tally.sum.abs()).then_some((column, end))
        };
        for (column, end) in self.columns.iter().filter_map(largest).take(SEARCHED) {
            add(column, 1, &|cell| cell == end);
        }
        if let Some(column) = (0..table.width().min(2)).find(|&at| tallies[at].words > 0) {
            let is_name = |word: &str| {
                let word = word.trim_end_matches(':');
                TOTALS.iter().chain(&AVERAGES).any(|name| name.eq_ignore_ascii_case(word))
            };
            let named = table.word_levels(column).filter(|(word, _)| is_name(word));
            rows.extend(named.map(|(_, level)| level.first_row));
        }
        rows
    }

    /// Whether a cell is the sum or the average of its column's real rows. The column's own sum
    /// includes the cell, and perhaps another summary of the other kind.
    fn is_summary(&self, row: usize, column: usize, cell: f64) -> bool {
        let (tally, count) = (self.table.tallies()[column], self.table.number_count(column) as f64);
        let rest = tally.sum - cell;
        let (total_beside_average, average_beside_total) =
            (rest / (1.0 + 1.0 / (count - 2.0)), rest / 2.0 / (count - 2.0));
        let is_near = |target: f64| (cell - target).abs() <= self.tolerance(row, column, count);
        let is_average = |target: f64| {
            let rounding = self.last_place(row, column) / 2.0 + 1e-9 * cell.abs();
            tally.low < cell && cell < tally.high && (cell - target).abs() <= rounding
        };
        is_near(rest)
            || is_near(total_beside_average) && count > 3.0
            || is_average(rest / (count - 1.0))
            || is_average(average_beside_total)
    }

    /// What one in a cell's last place is worth. A fraction that was not read from digits is exact.
    fn last_place(&self, row: usize, column: usize) -> f64 {
        match self.table.digits(row, column) {
            Digits::NONE if self.table.packed(row, column).fract() != 0.0 => 0.0,
            digits => digits.last_place(),
        }
    }

    /// How far a written sum of `count` cells may be from the sum of what they show. It is rounded
    /// itself, and a spreadsheet adds the digits that it hides.
    fn tolerance(&self, row: usize, column: usize, count: f64) -> f64 {
        let size = self.table.packed(row, column).abs();
        let last_place = self.last_place(row, column);
        last_place / 2.0 + (last_place * count.sqrt()).min(1e-4 * size) + 1e-9 * size
    }

    /// Whether a cell is its column's total, and more than twice as large as any other cell.
    fn dwarfs_the_rest(&self, row: usize, column: usize) -> bool {
        let cell = self.table.packed(row, column);
        let large = self.table.column(column).filter(|other| 2.0 * other.abs() >= cell.abs());
        self.is_summary(row, column, cell) && large.take(2).count() == 1
    }

    /// Counts the cells of a row that `matches` accepts. A zero is never a match, since sparse rows
    /// are full of them.
    fn compare(&self, row: usize, matches: impl Fn(usize, f64) -> bool) -> Match {
        let mut found = Match { matched: 0, compared: 0, chance: 1.0 };
        for &column in self.columns {
            let (cell, tally) = (self.table.packed(row, column), self.table.tallies()[column]);
            if cell.is_nan() {
                continue;
            }
            found.compared += 1;
            if cell != 0.0 && matches(column, cell) {
                // Values are several times denser near their average than over their whole range.
                let window = 8.0 * self.tolerance(row, column, 0.0);
                found.matched += 1;
                found.chance *= (window / (tally.high - tally.low)).min(1.0);
            } else {
                // Any of the columns might have been the one that does not match.
                found.chance *= self.columns.len() as f64;
            }
        }
        found
    }

    fn words(&self, row: usize) -> impl Iterator<Item = (usize, &str)> {
        let word = move |column| self.table.words.word(self.table.packed(row, column));
        (0..self.table.width()).filter_map(move |column| Some((column, word(column)?)))
    }

    fn is_named(&self, row: usize) -> bool {
        let tells = |word: &String| {
            TOTALS.iter().chain(&AVERAGES).any(|name| name == word) || word == "subtotal"
        };
        self.words(row).any(|(_, cell)| cell.len() <= 40 && words_of(cell).iter().any(tells))
    }

    /// Whether a row shares a word with many others, as a real row does whose gaps were filled with
    /// averages.
    fn has_a_category(&self, row: usize) -> bool {
        self.words(row).any(|(column, _)| {
            let levels = self.table.levels(column);
            let place = levels.place(self.table.packed(row, column));
            place.is_some_and(|place| levels.list[place as usize].rows > MOST_SUMMARIES)
        })
    }

    /// The rows with the totals of the rows above them, or of those below them, in ascending order.
    /// There must be one for every group of rows, with at most the table's own summaries beyond.
    fn subtotals(&self) -> Vec<usize> {
        let rows = self.table.rows();
        let found = (0..MOST_SUMMARIES.min(rows)).find_map(|beyond| {
            self.chain((0..rows - beyond).rev()).or_else(|| self.chain(beyond..rows))
        });
        let mut found = found.unwrap_or_default();
        found.sort_unstable();
        found
    }

    /// Takes the first of `rows` for a subtotal and adds up the following ones until they reach it,
    /// then does the same with the next, and so on to the end.
    fn chain(&self, rows: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
        let (table, mut rows) = (self.table, rows.peekable());
        let (mut heads, mut chance) = (Vec::new(), 1.0);
        while let Some(head) = rows.next() {
            // A subtotal has a gap or a word of its own.
            let member = *rows.peek()?;
            let differs = |column| {
                let cell = table.packed(head, column);
                cell.is_nan() && key(cell) != key(table.packed(member, column))
            };
            if !(0..table.width()).any(differs) {
                return None;
            }
            let found = self.add_up(head, &mut rows)?;
            chance *= if self.is_named(head) { 0.0 } else { found.chance };
            heads.push(head);
        }
        let sums = |head| self.columns.iter().map(move |&column| key(table.packed(head, column)));
        let varies = heads.iter().any(|&head| !sums(head).eq(sums(heads[0])));
        (varies && 3 * heads.len() <= table.rows() && chance < UNLIKELY).then_some(heads)
    }

    /// Takes rows until their sums match `head`. In a column with no negative number the sum can
    /// only grow, so it gives up once half of the columns, or all of that kind, have passed `head`.
    fn add_up(&self, head: usize, rows: &mut impl Iterator<Item = usize>) -> Option<Match> {
        let table = self.table;
        let mut sums = vec![0.0; table.width()];
        for (row, count) in rows.zip(1..) {
            for &column in self.columns {
                let cell = table.packed(row, column);
                sums[column] += if cell.is_nan() { 0.0 } else { cell };
            }
            let found = self.compare(head, |column, cell| {
                (cell - sums[column]).abs() <= self.tolerance(head, column, f64::from(count))
            });
            if found.is_most() {
                return Some(found);
            }
            let growing = || self.columns.iter().filter(|&&at| table.tallies()[at].low >= 0.0);
            let passed = growing().filter(|&&at| sums[at] > table.packed(head, at)).count();
            let has_room = growing().any(|&at| sums[at] < table.packed(head, at));
            if !has_room || 2 * passed >= found.compared {
                return None;
            }
        }
        None
    }
}

impl Table {
    /// Points out a last row that is called a total, and is still in the table. A category of the
    /// `known` columns is no such name.
    pub(crate) fn totals(&self, known: &[Column]) -> Option<Error> {
        let last = self.rows().checked_sub(1).filter(|_| !self.holds_points())?;
        let column = (0..self.width()).find(|&at| self.cell(last, at) != Cell::Missing)?;
        let cell @ Cell::Word(word) = self.cell(last, column) else { return None };
        let mut categories = known.iter().flat_map(|column| column.categories.iter().flatten());
        let is_total = TOTALS.contains(&folded(word).trim_end_matches(':'))
            && categories.all(|category| **category != *word)
            && (0..last).all(|row| self.cell(row, column) != cell);
        let place = self.origin.place(Some(self.origin.row(last)), None);
        is_total.then(|| Error { place, problem: Problem::Totals { word: word.to_owned() } })
    }
}
