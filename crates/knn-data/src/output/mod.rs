//! Results as CSV, written while their queries are still being read.

mod neighbors;
mod predictions;

use std::io;

pub use self::neighbors::write_neighbors;
pub use self::predictions::{Extras, write_predictions, write_tested};
use crate::{Error, Float, ModelError};

/// Why results could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The queries were refused.
    #[error(transparent)]
    Queries(#[from] Error),
    /// The search was.
    #[error(transparent)]
    Search(#[from] ModelError),
    /// The output was.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Appends the fewest digits that read back as the same `T`.
#[inline]
fn push_float<T: Float>(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits =
        if size_of::<T>() == 4 { buffer.format(value as f32) } else { buffer.format(value) };
    text.extend_from_slice(digits.as_bytes());
}

/// Appends a user's text as one field, which neither a spreadsheet nor a terminal will act on.
fn push_text(text: &mut Vec<u8>, field: &str) {
    let is_number = || field.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
    let formula = field.len() > 1 && field.starts_with(['=', '+', '-', '@']) && !is_number();
    // Where decimals have commas, a spreadsheet splits at semicolons.
    let quote = field.contains([',', ';', '"', '\n', '\t']).then_some(b'"');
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
