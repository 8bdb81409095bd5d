//! What a file says about its own columns. This wins over what their cells suggest.

use std::ops::Range;

use super::words::composed;
use crate::error::Problem;
use crate::limits::MAX_COLUMNS;

/// A list of at least this many numbers is taken for an embedding. Shorter ones, such as a position
/// or a colour, are like other columns of numbers.
pub(crate) const LONG_LIST: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    pub kind: Option<Kind>,
    pub part: Option<Part>,
    pub storage: Option<Storage>,
    /// If it is an element of a list, the column of that list's first element.
    pub list: Option<usize>,
}

/// The type in which a file stores a column's numbers, where that matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    /// Floats of at most 32 bits.
    Single,
    /// Integers. The column's only words are those that are too long for a float.
    Integer,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has sparse vectors"))]
pub(crate) enum Kind {
    Number,
    /// One of the numbers of a list, which takes a column for each.
    Element,
    Category,
    /// Names or free text.
    Text,
    Date,
    /// Whole sparse rows.
    Pairs,
    /// Something that is not read, such as pictures. Its cells are all missing.
    Unread,
    /// Vectors that are stored as indices and values. They are not read either, but they are surely
    /// meant to be features, so they are refused unless the user leaves them out.
    SparseVectors,
}

impl Declared {
    pub fn new(kind: Option<Kind>, part: Option<Part>) -> Self {
        Self { kind, part, ..Self::default() }
    }

    /// The problem with a word in this column, where a number is needed.
    pub fn not_a_number(self, word: String) -> Problem {
        match self.kind {
            Some(Kind::Element) => Problem::OtherList { word },
            _ => Problem::NotANumber { word },
        }
    }

    /// Whether the column's cells are all missing because its type is not read.
    pub fn is_unread(self) -> bool {
        matches!(self.kind, Some(Kind::Unread | Kind::SparseVectors))
    }
}

/// What a column is for, unless the user says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Label,
    Weight,
    /// It is no feature.
    Aside,
    /// It names the rows.
    Name,
}

/// A header that is put together one column, or one list, at a time.
#[derive(Default)]
pub(crate) struct Headings {
    pub(super) names: Vec<String>,
    pub(super) declared: Vec<Declared>,
}

impl Headings {
    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn push(&mut self, name: &str, declared: Declared) -> Result<(), Problem> {
        if self.width() == MAX_COLUMNS {
            return Err(Problem::TooManyColumns);
        }
        self.names.push(composed(name.trim()).into());
        self.declared.push(declared);
        Ok(())
    }

    /// Adds the columns `name[0]`, `name[1]` and so on, for a list that is so `declared`.
    pub fn push_list(
        &mut self,
        name: &str,
        length: usize,
        declared: Declared,
    ) -> Result<(), Problem> {
        if length > MAX_COLUMNS - self.width() {
            return Err(Problem::TooManyColumns);
        }
        let declared = Declared { kind: Some(Kind::Element), list: Some(self.width()), ..declared };
        (0..length).try_for_each(|at| self.push(&element_name(name, at), declared))
    }
}

/// The name of the column for one element of a list.
pub(crate) fn element_name(list: &str, at: usize) -> String {
    format!("{list}[{at}]")
}

/// The name of the list that starts with the first of these column `names`, and its length, if it
/// is a long one.
fn long_list(names: &[String]) -> Option<(&str, usize)> {
    let list = names.first()?.strip_suffix("[0]")?;
    let length =
        names.iter().zip(0..).take_while(|&(name, at)| *name == element_name(list, at)).count();
    (length >= LONG_LIST).then_some((list, length))
}

/// The `names` of some columns, with one title such as `emb (384)` for each long list. Each title
/// comes with the positions of the names that it stands for.
pub fn titles(names: &[String]) -> impl Iterator<Item = (String, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (title, length) = match long_list(&names[end..]) {
            Some((list, length)) => (format!("{list} ({length})"), length),
            None => (names.get(end)?.clone(), 1),
        };
        end += length;
        Some((title, end - length..end))
    })
}

/// Whether this is a name that pandas or Dask gives to an index that had none.
pub(crate) fn is_index_name(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__" || name == "Unnamed: 0"
}
