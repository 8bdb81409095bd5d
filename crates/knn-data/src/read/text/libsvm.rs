//! The format of LIBSVM and SVMlight: on each line a label, and then `index:value` for each feature
//! that is not zero.
//!
//! Such a file becomes a table of two columns, the label and the pairs. The pairs stay one cell of
//! text until the features are asked for, so that no step ever sees a column for each index.

use super::by_line::{Grammar, LineReader, NewRow, utf8};
use crate::error::{Error, Problem};
use crate::read::format::Format;
use crate::table::declared::{Declared, Headings, Kind, Part};
use crate::table::origin::Origin;
use crate::table::pairs::{self, TITLE};

/// The lines that show whether a file is in this format.
const SAMPLE: usize = 20;

/// Whether `text` starts as such a file does. A table of one number and one time of day, such as
/// `7 12:30`, is written just so, and can only be told apart by the reader's options.
pub(super) fn starts(text: &str) -> bool {
    // The number of pairs on a line, if it is sound.
    let count = |line: &str| {
        let (label, pairs) = split(line);
        let is_numeric =
            label.is_empty() || label.split(',').all(|part| part.parse::<f64>().is_ok());
        // A cost is part of the format, though it is refused when the row is read.
        let mut known =
            pairs::parse(pairs).filter(|pair| !matches!(pair, Err(Problem::Unsupported { .. })));
        let count = known.try_fold(0, |count, pair| pair.map(|_| count + 1)).ok()?;
        let is_time = pairs.starts_with('0')
            && !pairs.starts_with("0:")
            && pairs.split_ascii_whitespace().all(has_minutes);
        (is_numeric && !is_time).then_some((count, !label.is_empty()))
    };
    let lines = text.split(['\n', '\r']).filter(|line| split(line) != ("", ""));
    let counts = Vec::from_iter(lines.take(SAMPLE).map(count));
    let mut sound = counts.iter().map_while(|&counted| counted);
    // Once a line has several pairs, a damaged one below it is reported where it stands.
    sound.clone().any(|(pairs, _)| pairs > 1)
        || !counts.contains(&None) && sound.any(|(pairs, has_label)| pairs == 1 && has_label)
}

/// Whether two digits follow the colon, as they do in `08:30` but not in the pair `08:1`.
fn has_minutes(pair: &str) -> bool {
    let (_, value) = pair.split_once(':').unwrap_or_default();
    value.bytes().take_while(u8::is_ascii_digit).count() == 2
}

pub(super) fn open(reader: LineReader, origin: &mut Origin) -> Result<Box<dyn Format>, Error> {
    let mut headings = Headings::default();
    let described = headings
        .push("label", Declared::new(None, Some(Part::Label)))
        .and_then(|()| headings.push(TITLE, Declared::new(Some(Kind::Pairs), None)))
        .and_then(|()| origin.set_columns(headings));
    described.map_err(|problem| origin.error(problem))?;
    (origin.form, origin.is_table) = ("LIBSVM".into(), true);
    Ok(reader.into_rows(Libsvm, None, origin))
}

/// A line's label, which rows to predict may lack, and its pairs. Any comment is dropped.
fn split(line: &str) -> (&str, &str) {
    let line = line.split_once('#').map_or(line, |(before, _)| before).trim_ascii();
    match line.split_once([' ', '\t']).unwrap_or((line, "")) {
        (first, _) if first.contains(':') => ("", line),
        (label, pairs) => (label, pairs.trim_ascii_start()),
    }
}

struct Libsvm;

impl Grammar for Libsvm {
    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem> {
        let (label, pairs) = split(utf8(line)?);
        if label.is_empty() && pairs.is_empty() {
            return Ok(());
        }
        pairs::parse(pairs).try_for_each(|pair| pair.map(drop))?;
        row.push(label.strip_prefix('+').unwrap_or(label))?;
        row.push_word(pairs)
    }
}
