//! Text for people, in which nothing from a user's file can act on the terminal.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use knn_data::WriteError;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::progress;

/// What a failure of standard output is reported under.
pub const CANNOT_WRITE: &str = "cannot write the result";

/// The most that a column is padded to.
const WIDEST: usize = 60;

/// The invisible letters that Arabic and Hebrew text holds to keep its punctuation in place.
const DIRECTION_MARKS: [char; 3] = ['\u{61c}', '\u{200e}', '\u{200f}'];

/// Writes a result to standard output.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{result}").context(CANNOT_WRITE)
}

/// Writes a result to standard output as one line of JSON.
///
/// JSON itself escapes only the first 32 control characters. The others, and the marks of direction,
/// can only stand within a string, where an escape reads back as the same character.
pub fn print_json(result: &Value) -> anyhow::Result<()> {
    let mut json = String::new();
    for character in result.to_string().chars() {
        if acts_on_terminal(character) || DIRECTION_MARKS.contains(&character) {
            json += &format!("\\u{:04x}", u32::from(character));
        } else {
            json.push(character);
        }
    }
    print(json)
}

/// Writes one line to standard error. If that is closed, there is nowhere to say so.
pub fn note(message: impl Display) {
    let _ = progress::suspend(|| writeln!(io::stderr(), "{}", printable(message)));
}

/// Writes a warning to standard error.
pub fn warn(warning: impl Display) {
    note(format_args!("warning: {warning}"));
}

/// An error in the arguments themselves, which ends the run with status 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    let message = printable(message) + "\n";
    clap::Error::raw(ErrorKind::ArgumentConflict, message).into()
}

/// The error inside, where `main` can tell its kind.
pub fn unwritten(error: WriteError) -> anyhow::Error {
    match error {
        WriteError::Queries(error) => error.into(),
        WriteError::Search(error) => error.into(),
        WriteError::Io(error) => anyhow::Error::from(error).context(CANNOT_WRITE),
    }
}

/// Writes an error in the arguments to standard error. clap would quote them as they are.
pub fn note_usage(mut error: clap::Error) {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        if let Some(ContextValue::String(argument)) = error.get(kind) {
            error.insert(kind, ContextValue::String(printable(argument)));
        }
    }
    // A tip or a parser's own message may quote the argument again.
    error.render().to_string().lines().for_each(note);
}

/// The text with its control characters spelt out.
pub fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        if acts_on_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether it is a control character, or sets the direction of the text that follows it.
fn acts_on_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether results are for a person. `KNN_TERMINAL` says so where they go through a pager.
pub fn is_watched() -> bool {
    io::stdout().is_terminal() || env::var_os("KNN_TERMINAL").is_some_and(|value| value == "1")
}

/// Lines of columns: in a terminal the first to the left and the others to the right, and in a pipe
/// between tabs.
pub fn table<R: AsRef<[String]>>(rows: &[R]) -> String {
    table_with(rows, |column| column == 0)
}

/// The same, with a choice of the columns that go to the left.
pub fn table_with<R: AsRef<[String]>>(rows: &[R], left: fn(usize) -> bool) -> String {
    lay_out(rows, left, is_watched())
}

/// Lines of columns that are aligned even in a pipe, for a note.
pub fn aligned<R: AsRef<[String]>>(rows: &[R]) -> String {
    lay_out(rows, |column| column == 0, true)
}

fn lay_out<R: AsRef<[String]>>(rows: &[R], left: fn(usize) -> bool, aligned: bool) -> String {
    let mut widths = Vec::new();
    for row in rows.iter().map(R::as_ref).filter(|_| aligned) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            // One very long cell runs over, so that it does not widen every line.
            *width = printable(cell).width().min(WIDEST).max(*width);
        }
    }
    let pad = |(column, cell): (usize, String)| {
        let padding = " ".repeat(widths[column].saturating_sub(cell.width()));
        if left(column) { cell + &padding } else { padding + &cell }
    };
    let line = |row: &R| {
        let cells = row.as_ref().iter().map(printable);
        match aligned {
            true => Vec::from_iter(cells.enumerate().map(pad)).join("  ").trim_end().to_owned(),
            false => Vec::from_iter(cells).join("\t"),
        }
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}
