//! Word vectors as GloVe, word2vec and fastText write them: on each line a word, and then its
//! numbers, with a space before each, or a tab before the first. Nothing is quoted, so a word may be `"`, `#` or `12`.

use std::collections::HashSet;

use memchr::{memchr, memchr_iter};

use super::by_line::{Grammar, LineReader, NewRow, utf8};
use crate::error::{Error, Problem};
use crate::limits::MAX_COLUMNS;
use crate::read::format::Format;
use crate::table::cell::Decimal;
use crate::table::declared::{Declared, Part};
use crate::table::origin::Origin;

/// The lines that show whether a file holds word vectors.
const SAMPLE: usize = 20;
/// With fewer numbers on a line, and no other sign, a file is taken for an ordinary table.
const FEWEST_NUMBERS: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct WordVectors {
    /// The number of words, if the first line gives that and their dimension.
    words: Option<usize>,
    dimension: usize,
}

impl WordVectors {
    /// How many words and numbers the text of a file called `name` has, if it holds word vectors.
    pub fn find(text: &str, name: &str) -> Option<Self> {
        let mut lines = text.lines().map(str::trim_ascii_end).peekable();
        let counts = lines.peek()?.split_once(' ');
        let counts =
            counts.and_then(|(words, dimension)| words.parse().ok().zip(dimension.parse().ok()));
        let (count, counted) = counts.unzip();
        let lines = lines.skip(usize::from(counted.is_some())).filter(|line| !line.is_empty());
        let rows = lines.take(SAMPLE).map(|line| line.split_once('\t').or(line.split_once(' ')));
        let rows: Vec<_> = rows.collect::<Option<_>>()?;
        let dimension = rows.first()?.1.split(' ').count();
        let is_certain = counted == Some(dimension) && dimension > 1 || name.ends_with(".vec");

        let mut words = HashSet::new();
        let fits = |&(word, numbers): &(_, &str)| {
            numbers.rsplit(' ').take(dimension).all(is_number)
                && (is_certain || numbers.contains('.') && words.insert(word))
        };
        let numerals = rows.iter().filter(|(word, _)| is_number(word)).count();
        let is_likely = dimension >= FEWEST_NUMBERS && 2 * numerals < rows.len();
        let is_consistent = counted.is_none_or(|counted| counted == dimension);
        // In a certain file, a damaged line below the first is reported where it stands.
        let checked = if is_certain { &rows[..1] } else { &rows };
        ((is_certain || is_likely) && is_consistent && checked.iter().all(fits))
            .then_some(Self { words: count, dimension })
    }
}

fn is_number(field: &str) -> bool {
    Decimal::Point.parse(field).is_some()
}

pub(super) fn open(
    vectors: WordVectors,
    mut reader: LineReader,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    if vectors.dimension >= MAX_COLUMNS {
        return Err(origin.error(Problem::TooManyColumns));
    }
    origin.declared = [Declared::new(None, Some(Part::Name))].into();
    (origin.form, origin.width) = ("word vectors".into(), 1 + vectors.dimension);
    reader.skip(usize::from(vectors.words.is_some()), origin)?;
    Ok(reader.into_rows(vectors, None, origin))
}

impl Grammar for WordVectors {
    /// Nothing declares the width here, and the file may be an ordinary table after all.
    fn ragged(found: usize, expected: usize, line: String) -> Problem {
        Problem::Ragged { found, expected, delimiter: "spaces".into(), line }
    }

    fn check_count(&self, found: usize) -> Result<(), Problem> {
        let announced = self.words.filter(|&expected| found < expected);
        announced.map_or(Ok(()), |expected| Err(Problem::FewWords { found, expected }))
    }

    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem> {
        let line = line.trim_ascii_end();
        // A few of GloVe's words have spaces in them. A surplus of numbers is no such word.
        let surplus = memchr_iter(b' ', line).count().saturating_sub(self.dimension);
        let mut parts = line.split(|&byte| byte == b' ').skip(1).take(surplus);
        let inside = if parts.all(|part| utf8(part).is_ok_and(is_number)) { 0 } else { surplus };
        let end = memchr(b'\t', line).or_else(|| memchr_iter(b' ', line).nth(inside));
        let (word, numbers) = line.split_at(end.unwrap_or(line.len()));
        // word2vec cuts long words short, even within a character.
        row.push_word(&String::from_utf8_lossy(word))?;
        row.push_spaced(utf8(numbers)?)
    }
}
