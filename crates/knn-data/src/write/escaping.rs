//! Users' text as fields of CSV, which neither a spreadsheet nor a terminal will act on.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use knn_model::Class;

use crate::table::cell::Cell;
use crate::table::formula::needs_apostrophe;

/// How users' text is written in CSV. Its clones share one count of the values that were changed.
///
/// By default, text that a spreadsheet would run as a formula gets a leading apostrophe, which this
/// crate's reader takes off again. Control characters are spelt out, as in `\u{1b}`.
#[derive(Clone, Debug, Default)]
pub struct Escaping {
    is_raw: bool,
    changed: Arc<AtomicUsize>,
}

impl Escaping {
    /// Writes the exact text, in quotes where CSV needs them.
    pub fn raw() -> Self {
        Self { is_raw: true, ..Self::default() }
    }

    /// How many of the values that have been written differ from the user's own text.
    pub fn changed(&self) -> usize {
        self.changed.load(Ordering::Relaxed)
    }

    /// Adds to that number.
    #[inline]
    pub(crate) fn count(&self, changed: impl Into<usize>) {
        if let changed @ 1.. = changed.into() {
            self.changed.fetch_add(changed, Ordering::Relaxed);
        }
    }

    /// Appends text as one field between commas, and counts it if it was changed.
    pub(crate) fn push(&self, text: &mut Vec<u8>, field: &str) {
        self.count(self.format(text, field, b','));
    }

    /// A class as one field, and whether it was changed. One that is spelt like a missing cell, such
    /// as `NA`, is put in quotes, which tell a reader that it is a word.
    pub(crate) fn class(&self, class: &Class) -> (Vec<u8>, bool) {
        let (mut text, field) = (Vec::new(), class.to_string());
        let quote = (Cell::text(&field) == Cell::Missing).then_some(b'"');
        text.extend(quote);
        let is_changed = self.format(&mut text, &field, b',');
        text.extend(quote);
        (text, is_changed)
    }

    /// A header's line.
    pub(crate) fn header(&self, titles: &[String]) -> Vec<u8> {
        let mut line = Vec::new();
        for (at, title) in titles.iter().enumerate() {
            self.push(&mut line, title);
            line.push(if at + 1 < titles.len() { b',' } else { b'\n' });
        }
        line
    }

    /// The same, in which a title that an earlier column has gets `row_` before it.
    pub(crate) fn unique_titles(&self, titles: impl IntoIterator<Item = String>) -> Vec<u8> {
        self.header(&unique(titles))
    }

    /// Appends text as one field among others that `delimiter` separates. Returns whether it was
    /// changed, for the caller to count each time that it is written.
    pub(crate) fn format(&self, text: &mut Vec<u8>, field: &str, delimiter: u8) -> bool {
        let is_plain =
            |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'.' | b'_');
        let is_padded = field.starts_with(' ') || field.ends_with(' ');
        if !is_padded && field.bytes().all(|byte| is_plain(byte) && byte != delimiter) {
            text.extend_from_slice(field.as_bytes());
            return false;
        }
        // Where decimals have commas, a spreadsheet splits at semicolons.
        let has_marks = field.contains([delimiter.into(), ';', '"', '\n', '\t'])
            || self.is_raw && field.contains('\r');
        let quote = (has_marks || is_padded).then_some(b'"');
        let mut is_changed = !self.is_raw && needs_apostrophe(field);
        text.extend(quote.into_iter().chain(is_changed.then_some(b'\'')));
        for letter in field.chars() {
            match letter {
                '"' => text.extend(b"\"\""),
                '\n' | '\t' | ' '..='~' => text.push(letter as u8),
                _ if letter.is_control() && !self.is_raw => {
                    text.extend(letter.escape_default().map(|part| part as u8));
                    is_changed = true;
                }
                _ => text.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        text.extend(quote);
        is_changed
    }
}

/// The titles, with `row_` before each that an earlier column has.
pub(super) fn unique(titles: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut titles = Vec::from_iter(titles);
    let mut taken = HashSet::new();
    for title in &mut titles {
        while !taken.insert(title.clone()) {
            title.insert_str(0, "row_");
        }
    }
    titles
}
