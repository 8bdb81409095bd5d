//! Reads dates and times of day as numbers that sort in order of time.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;

use super::spelling::is_date;
use crate::error::{Error, Problem};
use crate::table::Table;
use crate::table::cell::Cell;
use crate::table::statistics::nearly_all;

/// Dates that can be read in one way only, in the notation of `strptime`.
const CLEAR: [&str; 16] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d%b%Y",
    "%b %d, %Y",
    "%b %d %Y",
    "%Y-%b-%d",
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%m-%Y",
    "%b %Y",
];
/// The two ways to read the others: with the day first, and with the month first.
const ORDERS: [[&str; 2]; 2] = [["%d/%m/%Y", "%d-%m-%Y"], ["%m/%d/%Y", "%m-%d-%Y"]];
const CLOCKS: [&str; 7] =
    ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H.%M.%S", "%H:%M:%S %z", "%H:%M:%S UTC"];

/// Whether nearly all of a column's cells look like dates or times of day.
pub(super) fn holds_dates(table: &Table, column: usize) -> bool {
    let tally = table.tallies()[column];
    let (present, mut dates) = (table.rows() - tally.missing, tally.words);
    dates > 0
        && nearly_all(dates, present)
        && table.word_levels(column).filter(|(word, _)| !is_date(word)).all(|(_, level)| {
            dates -= level.rows;
            nearly_all(dates, present)
        })
}

/// Reads the one column of dates among `columns`, with the time of day if one other has that.
pub(super) fn read_only_date(
    table: &Table,
    columns: &[usize],
) -> Result<Option<(String, Vec<f64>)>, Error> {
    let (clocks, dates): (Vec<_>, Vec<_>) = columns.iter().partition(|&&at| is_clock(table, at));
    let column = match dates[..] {
        [] => return Ok(None),
        [column] => column,
        _ => {
            let columns = table.origin.list(&dates);
            return Err(table.origin.error(Problem::SeveralDates { columns }));
        }
    };
    let mut times = read(table, column)?;
    if let [clock] = clocks[..]
        && let Ok(seconds) = read(table, clock)
    {
        times.iter_mut().zip(seconds).for_each(|(time, seconds)| *time += seconds);
    }
    Ok(Some((table.origin.title(column), times)))
}

/// Each row's time from a column of numbers, of dates, or of times of day.
pub(super) fn read(table: &Table, column: usize) -> Result<Vec<f64>, Error> {
    if let Some(row) = (0..table.rows()).find(|&row| table.cell(row, column) == Cell::Missing) {
        return Err(table.origin.cell_error(row, column, Problem::Missing));
    }
    if table.tallies()[column].words == 0 {
        return Ok(table.column(column).collect());
    }
    let levels = table.levels(column);
    let fault = |position: usize, problem: fn(String) -> Problem| {
        let level = &levels.list[position];
        table.origin.cell_error(level.first_row, column, problem(table.class(level).to_string()))
    };
    let is_clock = is_clock(table, column);
    let [day_first, month_first] = ORDERS.map(|order| {
        let mut parser = if is_clock { Parser::of_clocks() } else { Parser::of_dates(order) };
        let words = levels.list.iter().map(|level| table.words.word(level.packed));
        words.map_while(|word| parser.seconds(word?)).collect::<Vec<_>>()
    });
    // The reading that gets further down the column is the right one.
    let seconds = if month_first.len() > day_first.len() { &month_first } else { &day_first };
    if seconds.len() < levels.list.len() {
        return Err(fault(seconds.len(), |word| Problem::NotADate { word }));
    }
    if day_first.len() == month_first.len()
        && let Some(position) = day_first.iter().zip(&month_first).position(|(a, b)| a != b)
    {
        return Err(fault(position, |word| Problem::UnclearDate { word }));
    }
    let positions = table.column(column).filter_map(|cell| levels.position(cell));
    Ok(positions.map(|position| seconds[position as usize]).collect())
}

/// Whether a column holds times of day alone. `10.11.12` could be either, and is taken for a date.
fn is_clock(table: &Table, column: usize) -> bool {
    let all_fit = |mut parser: Parser| {
        table.word_levels(column).all(|(word, _)| parser.seconds(word).is_some())
    };
    all_fit(Parser::of_clocks()) && !all_fit(Parser::of_dates(ORDERS[0]))
}

struct Parser {
    /// The formats to try. The one that fitted last comes first.
    formats: Vec<String>,
}

impl Parser {
    fn of_clocks() -> Self {
        Self { formats: CLOCKS.map(String::from).into() }
    }

    fn of_dates(order: [&str; 2]) -> Self {
        let mut dates: Vec<_> = order.into_iter().chain(CLEAR).map(String::from).collect();
        // A month may be spelt out, and a year that follows the day and month may have two digits.
        dates.extend(dates.clone().iter().map(|date| date.replace("%b", "%B")));
        let short = dates.iter().filter(|date| date.ends_with("%Y") && date.contains("%d"));
        dates.extend(Vec::from_iter(short.map(|date| date.replace("%Y", "%y"))));
        let timed = dates.iter().flat_map(|date| CLOCKS.map(|clock| format!("{date} {clock}")));
        Self { formats: dates.iter().cloned().chain(timed).collect() }
    }

    /// The seconds since 1970 began, or since midnight if there is no date.
    fn seconds(&mut self, word: &str) -> Option<f64> {
        let since_1970 =
            |time: DateTime| time.duration_since(Date::constant(1970, 1, 1).into()).as_secs_f64();
        // These two read all the spellings of ISO 8601, with an offset and without.
        if let Ok(instant) = word.parse::<Timestamp>() {
            return Some(instant.as_duration().as_secs_f64());
        } else if let Ok(time) = word.parse() {
            return Some(since_1970(time));
        }
        let parse = |format: &String| {
            let parts = BrokenDownTime::parse(format, word).ok()?;
            let time = parts.to_time().unwrap_or_default();
            let Some((year, month)) = parts.year().zip(parts.month()) else {
                return Some(time.duration_since(Time::midnight()).as_secs_f64());
            };
            // `%Y` would take the 17 of 1/12/17 for a year in antiquity.
            let date =
                Date::new(year, month, parts.day().unwrap_or(1)).ok().filter(|_| year > 999)?;
            let offset = parts.offset().map_or(0, |offset| offset.seconds());
            Some(since_1970(date.to_datetime(time)) - f64::from(offset))
        };
        let (at, seconds) =
            self.formats.iter().enumerate().find_map(|(at, format)| Some((at, parse(format)?)))?;
        self.formats[..=at].rotate_right(1);
        Some(seconds)
    }
}
