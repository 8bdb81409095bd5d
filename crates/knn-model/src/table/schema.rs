use std::sync::Arc;

use knn_index::MetricError;
use rustc_hash::FxHashMap;

use crate::error::Error;

/// One column of a [`Table`](crate::Table).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Column {
    /// Its name, if the table has a header.
    pub name: Option<String>,
    /// The categories that its cells stand for, by their position here. `None` makes it numbers.
    pub categories: Option<Vec<Arc<str>>>,
}

impl Column {
    /// A named column of numbers.
    pub fn numbers(name: &str) -> Self {
        Self { name: Some(name.into()), categories: None }
    }

    /// A named column of categories.
    pub fn categories(name: &str, categories: &[&str]) -> Self {
        let categories = categories.iter().map(|&category| category.into()).collect();
        Self { categories: Some(categories), ..Self::numbers(name) }
    }
}

/// Where a table's columns stood in a file, from 0. It places the columns of files with no header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Source {
    /// The number of columns in the file, used or not.
    pub width: usize,
    /// The position of each of the table's columns.
    pub features: Vec<usize>,
    /// The position of the label.
    pub label: Option<usize>,
    /// The file's rows that the table lacks, in ascending order.
    pub skipped: Vec<usize>,
    /// How the file wrote each of the table's columns. It is empty if that is not known.
    pub notations: Vec<Notation>,
}

/// How a file wrote a column, so that a second file can be read in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Notation {
    /// The decimal mark, if the file showed one.
    pub decimal: Option<char>,
    /// The currency sign or `%` that its numbers had.
    pub unit: Option<String>,
    /// The values that stand for a missing cell, besides the usual ones such as `NA`.
    pub missing: Vec<String>,
}

/// What a table's columns are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Schema {
    /// The columns, in order.
    pub columns: Vec<Column>,
    /// Where they came from.
    pub source: Option<Source>,
}

impl Schema {
    /// This many unnamed columns of numbers.
    pub fn numbers(width: usize) -> Self {
        vec![Column::default(); width].into()
    }

    /// Where these columns are among `width` unnamed ones, which must be the source's columns,
    /// those without the label, or the features alone.
    pub fn positions(&self, width: usize) -> Option<Source> {
        let unlabelled = |features| {
            Some(Source {
                width,
                features,
                label: None,
                skipped: Vec::new(),
                notations: Vec::new(),
            })
        };
        match &self.source {
            Some(source) if width == source.width => Some(source.clone()),
            Some(Source { width: all, features, label: Some(label), .. })
                if all.checked_sub(1) == Some(width) =>
            {
                unlabelled(features.iter().map(|&at| at - usize::from(at > *label)).collect())
            }
            _ if width == self.columns.len() => unlabelled((0..width).collect()),
            _ => None,
        }
    }

    /// The number that a row has in the file that it came from, where other rows may have been left out.
    pub fn file_row(&self, row: usize) -> usize {
        let skipped = self.source.as_ref().map_or(&[][..], |source| &source.skipped);
        // Bisects for the number of skipped rows that have at most `row` kept rows above them.
        let (mut low, mut high) = (0, skipped.len());
        while low < high {
            let middle = low.midpoint(high);
            if skipped[middle].saturating_sub(middle) <= row {
                low = middle + 1
            } else {
                high = middle
            }
        }
        row + low
    }

    /// The position in `other` of each of these columns, which must be of the same kind there.
    pub(crate) fn locate(&self, other: &Self) -> Result<Vec<usize>, Error> {
        let (expected, found) = (self.columns.len(), other.columns.len());
        let positions = match (self.names(), other.names()) {
            (Some(ours), Some(theirs)) if ours != theirs => by_name(&ours, &theirs)?,
            // A table that knows its source has had its features picked already.
            (Some(_), Some(_)) => (0..found).collect(),
            _ if found == expected && (other.source.is_some() || self.source.is_none()) => {
                (0..found).collect()
            }
            _ => {
                let mismatch = MetricError::Dimension { expected, found };
                self.positions(found).ok_or(mismatch)?.features
            }
        };
        for (ours, &column) in self.columns.iter().zip(&positions) {
            if ours.categories.is_some() != other.columns[column].categories.is_some() {
                return Err(Error::ColumnKind { column, name: other.describe(column) });
            }
        }
        Ok(positions)
    }

    /// A column as a message names it.
    pub(crate) fn describe(&self, column: usize) -> String {
        let name = self.columns[column].name.as_ref();
        name.map_or_else(|| format!("column {column}"), |name| format!("column {name:?}"))
    }

    pub(crate) fn has_categories(&self) -> bool {
        self.columns.iter().any(|column| column.categories.is_some())
    }

    pub(crate) fn has_only_categories(&self) -> bool {
        self.has_categories() && self.columns.iter().all(|column| column.categories.is_some())
    }

    /// Checks that the source has one position for each column, apart from the label's.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let Some(Source { width, features, label, .. }) = &self.source else { return Ok(()) };
        let inside = features.iter().chain(label).all(|at| at < width);
        let apart = label.is_none_or(|label| !features.contains(&label));
        let fits = inside && apart && features.len() == self.columns.len();
        if fits { Ok(()) } else { Err(Error::Source) }
    }

    fn names(&self) -> Option<Vec<&str>> {
        self.columns.iter().map(|column| column.name.as_deref()).collect()
    }
}

impl From<Vec<Column>> for Schema {
    fn from(columns: Vec<Column>) -> Self {
        Self { columns, source: None }
    }
}

fn by_name(ours: &[&str], theirs: &[&str]) -> Result<Vec<usize>, Error> {
    // A position is `None` where two columns share the name, on either side.
    let mut positions = FxHashMap::default();
    for (at, &name) in theirs.iter().enumerate() {
        positions.entry(name).and_modify(|position| *position = None).or_insert(Some(at));
    }
    let find = |name: &&str| match positions.get_mut(*name).map(Option::take) {
        Some(Some(at)) => Ok(at),
        Some(None) => Err(Error::AmbiguousColumn { name: name.to_string() }),
        None => Err(Error::MissingColumn { name: name.to_string() }),
    };
    ours.iter().map(find).collect()
}
