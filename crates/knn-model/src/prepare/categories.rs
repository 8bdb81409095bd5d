//! Categories as coordinates.

use std::sync::Arc;

use knn_index::{BuiltinMetric, Float};
use rustc_hash::FxHashMap;

/// The most categories in a column, under a metric that gives each a coordinate of its own.
pub(crate) const MAX_CATEGORIES: usize = 1000;
/// The most coordinates that stand for the categories of all training rows.
pub(crate) const MAX_MARKS: usize = 1 << 28;

/// How a category's [slot](Slots) is written as coordinates under some metric.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum CategoryEncoding {
    /// The slot's number, in one coordinate.
    Number,
    /// This height in the slot's own coordinate, and 0 in the others.
    Single(f64),
    /// 1/2 in the slot's own two coordinates, so that the squares of two slots' differences sum to exactly 1.
    Halves,
    /// The slot's number, in one coordinate on which the metric caps every difference at 1.
    Code,
}

/// The p of a plain Minkowski metric.
pub(crate) fn exponent(metric: Option<&BuiltinMetric>) -> Option<f64> {
    match metric? {
        BuiltinMetric::Euclidean => Some(2.0),
        BuiltinMetric::Manhattan => Some(1.0),
        BuiltinMetric::Chebyshev => Some(f64::INFINITY),
        BuiltinMetric::Minkowski(p) => Some((*p).into()),
        _ => None,
    }
}

impl CategoryEncoding {
    /// The encoding that puts two categories 1 apart, if the metric can take categories at all. A
    /// metric under which no encoding does that gets one-hot coordinates.
    pub fn under(metric: Option<&BuiltinMetric>) -> Option<Self> {
        use BuiltinMetric::*;
        Some(match metric {
            _ if exponent(metric).is_some() => Self::Code,
            Some(SquaredEuclidean | Cosine) => Self::Halves,
            Some(Hamming) => Self::Number,
            Some(
                Haversine(_) | Mahalanobis(_) | WeightedMinkowski(_) | ClampedMinkowski(_)
                | Periodic(_),
            ) => {
                return None;
            }
            _ => Self::Single(1.0),
        })
    }

    /// The coordinates that a column of this many slots takes.
    pub fn width(self, slots: usize) -> usize {
        match self {
            Self::Number | Self::Code => 1,
            Self::Single(_) => slots,
            Self::Halves => 2 * slots,
        }
    }

    /// Writes `slot` into a column's coordinates, which are zero.
    #[inline]
    pub fn write<T: Float>(self, slot: usize, out: &mut [T]) {
        match self {
            Self::Number | Self::Code => out[0] = T::from_f64(slot as f64),
            Self::Single(height) => out[slot] = T::from_f64(height),
            Self::Halves => out[2 * slot..][..2].fill(T::from_f64(0.5)),
        }
    }
}

/// The number by which a model knows each category of a column. The categories of the training rows
/// come first, then "missing" if training had it. One last slot is for everything else.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Slots {
    /// The categories that the training rows had.
    pub seen: Vec<Arc<str>>,
    pub missing: bool,
}

impl Slots {
    /// The slots of a column with these `cells`. Their order is alphabetical, so that the order of
    /// the rows does not decide in which order a distance is summed.
    pub fn learn(listed: &[Arc<str>], cells: impl Iterator<Item = f64>) -> Self {
        let counts = count_codes(listed.len(), cells);
        let seen = listed.iter().zip(&counts).filter(|(_, count)| **count > 0);
        let mut seen = Vec::from_iter(seen.map(|(text, _)| text.clone()));
        seen.sort_unstable();
        seen.dedup();
        Self { seen, missing: counts[listed.len()] > 0 }
    }

    /// The last slot, which no training row has.
    pub fn unseen(&self) -> usize {
        self.seen.len() + usize::from(self.missing)
    }

    /// The slot of each of the `listed` categories, and then that of a missing cell.
    pub fn of(&self, listed: &[Arc<str>]) -> Vec<usize> {
        let known: FxHashMap<_, _> = self.seen.iter().zip(0..).collect();
        let slot = |text| known.get(text).copied().unwrap_or(self.unseen());
        listed.iter().map(slot).chain([self.seen.len()]).collect()
    }
}

/// A cell's position among its column's `listed` categories, with "missing" after them.
#[inline]
pub(crate) fn code_of(cell: f64, listed: usize) -> usize {
    if cell.is_nan() { listed } else { cell as usize }
}

/// How many of the `cells` have each [code](code_of).
pub(crate) fn count_codes(listed: usize, cells: impl Iterator<Item = f64>) -> Vec<usize> {
    let mut counts = vec![0; listed + 1];
    cells.for_each(|cell| counts[code_of(cell, listed)] += 1);
    counts
}
