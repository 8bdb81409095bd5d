//! Results as CSV, written while their queries are still being read.
//!
//! `neighbors.rs` writes a search's results and `predictions.rs` a model's. `answers.rs` runs the
//! queries through the model, and `remarks.rs` counts what was unusual in them.

mod answers;
pub(crate) mod neighbors;
mod predictions;
pub(crate) mod remarks;

use std::collections::HashSet;
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use knn_model::{Class, Error as ModelError, Float, Progress};

pub use self::answers::{Answer, Extras, each_answer};
pub use self::neighbors::write_neighbors;
pub use self::predictions::{write_predictions, write_tested};
use crate::error::Error;
use crate::table::amount::Amount;
use crate::table::cell::{Cell, Decimal};

/// Why results could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The queries were refused.
    #[error(transparent)]
    Queries(#[from] Error),
    /// The search failed.
    #[error(transparent)]
    Search(#[from] ModelError),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Tells `report` what share of a file is done, while a batch of this many `queries` is searched.
/// The batch takes that share from the start of `span` to its end.
pub(crate) fn progress_within(
    span: (f64, f64),
    queries: usize,
    report: &Arc<impl Fn(f64) + Send + Sync + 'static>,
) -> Progress {
    let report = report.clone();
    Progress::with_callback(move |done| {
        report(span.0 + (span.1 - span.0) * (done as f64 / queries as f64).min(1.0));
        ControlFlow::Continue(())
    })
}

/// A header's line. A title that an earlier column has gets `row_` before it.
pub(crate) fn unique_titles(titles: impl IntoIterator<Item = String>) -> Vec<u8> {
    let (mut line, mut taken) = (Vec::new(), HashSet::new());
    for mut title in titles {
        while !taken.insert(title.clone()) {
            title.insert_str(0, "row_");
        }
        push_text(&mut line, &title);
        line.push(b',');
    }
    line.pop();
    line.push(b'\n');
    line
}

/// Appends the fewest digits that read back as the same `T`.
#[inline]
pub(crate) fn push_float<T: Float>(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits =
        if size_of::<T>() == 4 { buffer.format(value as f32) } else { buffer.format(value) };
    text.extend_from_slice(digits.as_bytes());
}

/// Appends a class as one field. One that is spelt like a missing cell, such as `NA`, is put in
/// quotes, which tell a reader that it is a word.
fn push_class(text: &mut Vec<u8>, class: &Class) {
    let field = class.to_string();
    let quote = (Cell::parse(&field, Decimal::Point) == Cell::Missing).then_some(b'"');
    text.extend(quote);
    push_text(text, &field);
    text.extend(quote);
}

/// Appends a user's text as one field, which neither a spreadsheet nor a terminal will act on.
pub(crate) fn push_text(text: &mut Vec<u8>, field: &str) {
    push_field(text, field, b',');
}

/// The same, between fields that this `delimiter` separates.
pub(crate) fn push_field(text: &mut Vec<u8>, field: &str, delimiter: u8) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'.' | b'_');
    let is_padded = field.starts_with(' ') || field.ends_with(' ');
    if !is_padded && field.bytes().all(|byte| is_plain(byte) && byte != delimiter) {
        return text.extend_from_slice(field.as_bytes());
    }
    let bare = field.trim();
    let is_number = || {
        bare.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite)
            || bare.starts_with('-') && Amount::parse_either(bare).is_some()
    };
    let formula = bare.len() > 1 && bare.starts_with(['=', '+', '-', '@']) && !is_number();
    // Where decimals have commas, a spreadsheet splits at semicolons.
    let has_marks = field.contains([delimiter.into(), ';', '"', '\n', '\t']);
    let quote = (has_marks || is_padded).then_some(b'"');
    text.extend(quote.into_iter().chain(formula.then_some(b'\'')));
    for letter in field.chars() {
        match letter {
            '"' => text.extend(b"\"\""),
            '\n' | '\t' | ' '..='~' => text.push(letter as u8),
            _ if letter.is_control() => text.extend(letter.escape_default().map(|part| part as u8)),
            _ => text.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    text.extend(quote);
}
