//! Recognizes the lines that are in a table but are not part of it, and quotes that enclose nothing.
//!
//! A line that could be a row is a row. So a line is a comment or a footer only if it has the wrong
//! number of fields, or a word in a column of numbers.

use std::borrow::Cow;

use super::chunk::Shape;
use super::records::{Records, first_line, is_comment};
use super::sample::{is_number, is_word};
use crate::read::options::Delimiter;

/// A footer has at most this many lines with content.
const LONGEST_FOOTER: usize = 30;
/// A short line of text with fewer words than this may be a name, in a row that was cut short.
const SHORTEST_SENTENCE: usize = 4;

impl Shape {
    /// Whether no field is a word in a column of numbers.
    fn suits(&self, fields: &[impl AsRef<str>]) -> bool {
        self.numeric.iter().all(|&at| fields.get(at).is_none_or(|field| !is_word(field.as_ref())))
    }

    /// Whether there is a field for each column, and none beyond.
    fn spans(&self, fields: &[Cow<'_, str>]) -> bool {
        fields.len() >= self.width && fields.iter().skip(self.margin).all(|field| field.is_empty())
    }

    /// Whether the first line of `text`, which starts with `#`, is a comment.
    pub(super) fn starts_with_comment(&self, text: &str) -> bool {
        // The line is read apart, so that a quote in a comment cannot reach into the rows.
        let (line, mut fields) = (first_line(text), Vec::new());
        if Records::new(line, self.delimiter, self.decimal).read(&mut fields).is_err() {
            return fields.len() >= self.width || !self.suits(&fields);
        }
        // A spreadsheet's errors, such as `#DIV/0!`, are cells even among numbers.
        let is_lone = fields[1..].iter().all(|field| field.is_empty());
        let is_remark = is_comment(line) || is_lone && line.contains(char::is_lowercase);
        !self.spans(&fields) || is_remark && !self.suits(&fields)
    }

    /// The number of lines with content in `text`, if all of them are remarks such as
    /// `Source: census` and none could be a row, whole or cut short.
    pub(super) fn footer_lines(&self, text: &[u8]) -> Option<usize> {
        let mut records = Records::new(str::from_utf8(text).ok()?, self.delimiter, self.decimal);
        let mut count = 0;
        while !records.is_done() && count <= LONGEST_FOOTER {
            if records.rest().starts_with('#') && self.starts_with_comment(records.rest()) {
                records.skip_line();
                count += 1;
                continue;
            }
            let mut fields = Vec::new();
            records.read(&mut fields).ok()?;
            let (suits, spans) = (self.suits(&fields), self.spans(&fields));
            fields.retain(|field| !field.is_empty());
            let Some(first) = fields.first() else { continue };
            let is_marked = first.starts_with(['(', '*']) && !is_number(first)
                || first.starts_with(char::is_alphabetic)
                    && (first.contains(": ") || first.ends_with(':'));
            let is_prose = first.starts_with(char::is_alphabetic)
                && (fields.len() == 1
                    || first.contains(' ') && !fields.iter().any(|field| is_number(field)))
                && (!suits || first.split(' ').count() >= SHORTEST_SENTENCE);
            if suits && spans || !(is_marked || is_prose) {
                return None;
            }
            count += 1;
        }
        (count <= LONGEST_FOOTER).then_some(count)
    }

    /// Whether a record of several lines is really several rows, with a stray quote in the first and
    /// in the last. Once quotes are disregarded, each line must then be a row. Since text can look so
    /// by accident, the quotes must also stand alone as ditto marks do, or else the later lines must
    /// have several numbers and none of the spaces that follow a comma in prose.
    pub(super) fn swallows_rows(&self, record: &str) -> bool {
        let fields = |line| -> Vec<&str> {
            match self.delimiter {
                Delimiter::SPACES => str::split_whitespace(line).collect(),
                Delimiter(mark) => str::split(line, char::from(mark)).collect(),
            }
        };
        let lines = record.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let lines = Vec::from_iter(lines.map(fields));
        let [first, later @ ..] = &lines[..] else { return false };
        let Some(last) = later.last() else { return false };
        let is_ditto = |line: &[&str]| line.iter().any(|field| field.trim() == "\"");
        let is_row = |line: &Vec<&str>| {
            let is_number = |&at: &usize| !is_word(line[at].trim_matches('"'));
            self.numeric.iter().all(is_number) && !line.iter().any(|field| field.starts_with(' '))
        };
        lines.iter().all(|line| line.len() >= self.width)
            && (self.width > 1 && is_ditto(first) && is_ditto(last)
                || later.len() * self.numeric.len() > 1 && later.iter().all(is_row))
    }
}
