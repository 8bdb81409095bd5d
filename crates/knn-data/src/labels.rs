use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;

use knn_model::Targets;

use crate::cell::{Cell, Words};
use crate::origin::Origin;
use crate::{Class, Error, Header, Place, Problem, Table};

/// Whole numbers with more different values than this are taken for quantities.
const MOST_NUMBERED_CLASSES: usize = 20;
/// From here on, different whole numbers share an `f64`.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A class.
    Classify,
    /// A quantity.
    Regress,
}

impl Task {
    /// Both tasks.
    pub const ALL: &[Self] = &[Self::Classify, Self::Regress];
}

impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Classify => "classify",
            Self::Regress => "regress",
        })
    }
}

/// One label for each row of a [`Dataset`](crate::Dataset), to be read as classes or as targets.
/// It prints as the name of its column.
#[derive(Clone, Debug)]
pub struct Labels {
    packed: Vec<f64>,
    words: Words,
    origin: Origin,
    column: usize,
    /// The origin's row of the first label.
    first: usize,
}

impl Labels {
    pub(crate) fn from_column(table: &Table, column: usize) -> Self {
        let (words, origin) = (table.words.clone(), table.origin.clone());
        Self { packed: table.column(column).collect(), words, origin, column, first: 0 }
    }

    /// Reads a file of one column, with a label for each row of `data`.
    pub(crate) fn read(path: &Path, data: &Table) -> Result<Self, Error> {
        let table = Table::read(path, Header::Absent)?;
        if table.width() != 1 {
            return Err(table.origin.error(Problem::LabelColumns { found: table.width() }));
        }
        let mut labels = Self::from_column(&table, 0);
        // A column of words looks the same with a header as without, but for the count.
        if let [first, rest @ ..] = &labels.packed[..]
            && rest.len() == data.rows()
            && let Some(name) = labels.words.word(*first)
            && rest.iter().all(|label| label.to_bits() != first.to_bits())
        {
            (labels.origin.header, labels.first) = (Some(vec![name.to_string()]), 1);
            labels.packed.remove(0);
        }
        let (found, expected) = (labels.packed.len(), data.rows());
        if found != expected {
            let other = data.origin.file.clone();
            return Err(table.origin.error(Problem::LabelCount { found, expected, other }));
        }
        Ok(labels)
    }

    /// Text, and whole numbers with at most 20 values, are classes. A few words among other numbers
    /// are taken for mistakes, which [`targets`](Self::targets) points out.
    pub fn task(&self) -> Task {
        let numbers = || self.packed.iter().filter(|packed| !packed.is_nan());
        let mut seen = HashSet::new();
        let codes = numbers().all(|number| {
            seen.insert((number + 0.0).to_bits());
            number.fract() == 0.0 && seen.len() <= MOST_NUMBERED_CLASSES
        });
        if codes || 2 * numbers().count() < self.packed.len() {
            Task::Classify
        } else {
            Task::Regress
        }
    }

    /// Each row's class.
    pub fn classes(&self) -> Result<Vec<Class>, Error> {
        self.each(|packed| match (self.words.word(packed), number(packed)) {
            (Some(word), _) => Ok(Class::Word(word.clone())),
            (_, Ok(value)) if value.abs() >= INEXACT => Err(Problem::InexactClass { value }),
            // Adding zero makes -0 the same class as 0.
            (_, value) => Ok(Class::Number(value? + 0.0)),
        })
    }

    /// Each row's quantity.
    pub fn targets(&self) -> Result<Vec<f64>, Error> {
        self.each(|packed| match self.words.unpack(packed) {
            Cell::Word(word) => Err(Problem::NotATarget { word: word.to_owned() }),
            Cell::Number(value) if value.is_finite() && value.abs() > Targets::LIMIT => {
                Err(Problem::TooLarge { value, limit: Targets::LIMIT })
            }
            _ => number(packed),
        })
    }

    /// The classes that have a single row, in the file's order. A misspelt class is often among
    /// them, as is a line of totals.
    pub fn lone_classes(&self) -> Result<Vec<(Class, Place)>, Error> {
        let mut only_rows = BTreeMap::new();
        for (row, class) in self.classes()?.into_iter().enumerate() {
            only_rows.entry(class).and_modify(|only| *only = None).or_insert(Some(row));
        }
        let lone = only_rows.into_iter().filter_map(|(class, row)| Some((row?, class)));
        let place = |row| self.origin.place(Some(self.origin.row(self.first + row)), None);
        Ok(BTreeMap::from_iter(lone).into_iter().map(|(row, class)| (class, *place(row))).collect())
    }

    fn each<L>(&self, read: impl Fn(f64) -> Result<L, Problem>) -> Result<Vec<L>, Error> {
        let at = |row, problem| self.origin.cell_error(self.first + row, self.column, problem);
        let labels = self.packed.iter().enumerate();
        labels.map(|(row, &packed)| read(packed).map_err(|problem| at(row, problem))).collect()
    }
}

impl fmt::Display for Labels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin.name(self.column) {
            Some(name) => out.write_str(name),
            None if self.origin.width == 1 => out.write_str(&self.origin.file),
            None => write!(out, "column {}", self.column + 1),
        }
    }
}

fn number(value: f64) -> Result<f64, Problem> {
    match value {
        _ if value.is_nan() => Err(Problem::Missing),
        _ if value.is_infinite() => Err(Problem::NotFinite { value }),
        _ => Ok(value),
    }
}
