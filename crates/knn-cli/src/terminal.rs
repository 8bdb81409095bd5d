//! Text for people, in which nothing from a user's file can act on the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Context;
use unicode_width::UnicodeWidthStr;

/// What a failure of standard output is reported under.
pub const CANNOT_WRITE: &str = "cannot write the result";

/// Writes a result to standard output.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{result}").context(CANNOT_WRITE)
}

/// Writes one line to standard error. If that is closed, there is nowhere to say so.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

/// The text with its control characters spelt out.
pub fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Lines of aligned columns: the first to the left, and the others to the right.
pub fn table<R: AsRef<[String]>>(rows: &[R]) -> String {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.as_ref().iter().map(printable).collect()).collect();
    let width =
        |column| rows.iter().filter_map(|row| Some(row.get::<usize>(column)?.width())).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.width());
            if column == 0 { format!("{cell}{padding}") } else { padding + cell }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
