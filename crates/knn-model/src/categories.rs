//! Categories as coordinates, so that every index serves them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{BuiltinMetric, Column, Float, Table};

/// The most categories in a column. Each widens every row.
pub(crate) const MAX_CATEGORIES: usize = 1000;
/// The most coordinates that stand for the categories of all training rows.
pub(crate) const MAX_MARKS: usize = 1 << 28;

/// How a category's *slot* is written under some metric. Slots go to the training categories in
/// order of appearance, then to "missing" if training has it, and the last to everything else.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Marks {
    /// The slot's number, in one coordinate.
    Number,
    /// This height in the slot's own coordinate, and 0 in the others.
    Single(f64),
    /// 1/2 in the slot's own two coordinates. Unlike the root of 1/2 in one, the squares sum to
    /// exactly 1, so rows that differ in as many categories are exactly as far.
    Halves,
}

impl Marks {
    /// The marks that put two categories 1 apart, if the metric can take any. Those that know no
    /// such unit get plain indicators.
    pub fn under(metric: Option<&BuiltinMetric>) -> Option<Self> {
        use BuiltinMetric::*;
        Some(match metric {
            Some(Euclidean | Cosine) => Self::Halves,
            Some(Manhattan) => Self::Single(0.5),
            Some(Minkowski(p)) if f64::from(*p) == 2.0 => Self::Halves,
            Some(Minkowski(p)) => Self::Single(libm::exp2(-1.0 / f64::from(*p))),
            Some(Hamming) => Self::Number,
            Some(Haversine(_) | Mahalanobis(_) | WeightedMinkowski(_)) => return None,
            _ => Self::Single(1.0),
        })
    }

    /// The coordinates that a column of this many slots takes.
    pub fn width(self, slots: usize) -> usize {
        match self {
            Self::Number => 1,
            Self::Single(_) => slots,
            Self::Halves => 2 * slots,
        }
    }

    /// Writes `slot` into a column's coordinates, which are zero.
    #[inline]
    pub fn write<T: Float>(self, slot: usize, out: &mut [T]) {
        match self {
            Self::Number => out[0] = T::from_f64(slot as f64),
            Self::Single(height) => out[slot] = T::from_f64(height),
            Self::Halves => out[2 * slot..][..2].fill(T::from_f64(0.5)),
        }
    }
}

/// The categories that occur in a column, in order of appearance.
pub(crate) struct Seen {
    pub categories: Vec<Arc<str>>,
    pub missing: bool,
    /// The row in which each of the column's codes first appears, and "missing" too.
    pub first_rows: Vec<usize>,
}

impl Seen {
    pub fn in_column<T: Float>(table: &Table<T>, column: usize, listed: &[Arc<str>]) -> Self {
        let mut seen = Self { categories: Vec::new(), missing: false, first_rows: Vec::new() };
        let (mut met, mut texts) = (vec![false; listed.len() + 1], FxHashMap::default());
        for (row, cell) in table.column(column).enumerate() {
            let code = code_of(cell, listed.len());
            if !std::mem::replace(&mut met[code], true) {
                seen.first_rows.push(row);
                match listed.get(code) {
                    None => seen.missing = true,
                    Some(text) if texts.insert(text, ()).is_none() => {
                        seen.categories.push(text.clone());
                    }
                    Some(_) => {}
                }
            }
        }
        seen
    }
}

/// A cell's place among its column's `listed` categories, with "missing" after them.
#[inline]
pub(crate) fn code_of(cell: f64, listed: usize) -> usize {
    if cell.is_nan() { listed } else { cell as usize }
}

/// The slot of each code of the column `given`, matched by text to the column `known` in training.
pub(crate) fn slots(known: &Column, knows_missing: bool, given: &Column) -> Vec<usize> {
    let known: FxHashMap<_, _> = known.categories.iter().flatten().zip(0..).collect();
    let unseen = known.len() + usize::from(knows_missing);
    let slot = |text| known.get(text).copied().unwrap_or(unseen);
    given.categories.iter().flatten().map(slot).chain([known.len()]).collect()
}
