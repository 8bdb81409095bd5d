//! Recognizes the lines that are in a table but are not part of it, and quotes that enclose nothing.

use super::records::Records;
use super::sample::is_number;
use crate::read::options::Delimiter;
use crate::table::cell::Decimal;

/// A footer has at most this many lines with content.
const LONGEST_FOOTER: usize = 30;

/// The number of lines with content in `text`, if all of them are remarks such as `Source: census`
/// and none could be a row that was cut short.
pub(super) fn footer_lines(text: &[u8], delimiter: Delimiter) -> Option<usize> {
    let mut records = Records::new(str::from_utf8(text).ok()?, delimiter, Decimal::Point);
    let mut count = 0;
    while !records.is_done() {
        let mut fields = Vec::new();
        if !records.skip_comment() {
            records.read(&mut fields).ok()?;
        }
        fields.retain(|field| !field.is_empty());
        let Some(first) = fields.first() else { continue };
        let is_prose = first.contains(' ') && !fields.iter().any(|field| is_number(field));
        let is_remark = first.starts_with(['(', '*']) && !is_number(first)
            || first.starts_with(char::is_alphabetic)
                && (fields.len() == 1 || is_prose || first.contains(": ") || first.ends_with(':'));
        count += 1;
        if !is_remark || count > LONGEST_FOOTER {
            return None;
        }
    }
    Some(count)
}

/// Whether a record of several lines is really several rows, with a stray quote in the first and in
/// the last. It is if each line has `width` fields once quotes are disregarded, and the first and
/// the last have a number in the same column. Rows with no number need a third line as evidence.
pub(super) fn swallows_rows(record: &str, delimiter: Delimiter, width: usize) -> bool {
    let fields = |line| -> Vec<&str> {
        match delimiter {
            Delimiter::SPACES => str::split_whitespace(line).collect(),
            Delimiter(mark) => str::split(line, char::from(mark)).collect(),
        }
    };
    let mut lines = record.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(fields);
    let Some(first) = lines.next().filter(|first| first.len() >= width) else { return false };
    let (mut last, mut others) = (Vec::new(), 0);
    for line in lines {
        if line.len() < width {
            return false;
        }
        last = line;
        others += 1;
    }
    let is_figure = |field: &str| is_number(field.trim());
    if first.iter().any(|field| is_figure(field)) {
        first.iter().zip(&last).any(|(above, below)| is_figure(above) && is_figure(below))
    } else {
        others > 1 && width > 2
    }
}
