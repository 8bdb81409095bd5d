use knn_index::{Float, Points};

use super::quantile::{Between, sorted};
use crate::error::{Error, option_names};

pub(crate) const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];

/// How columns are brought to a common size. Except under `None`, a column whose training values
/// are all equal maps to 0, in queries too. Values outside the training range are never clipped.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Scale {
    /// Each column's range becomes [0, 1].
    #[default]
    MinMax,
    /// Each column's range becomes [-1, 1].
    Symmetric,
    /// z-scores, with the population's standard deviation (over n).
    Standard,
    /// The median becomes 0 and the interquartile range 1, or the whole range where that is zero.
    Robust,
    /// Values stay as they are.
    None,
}

option_names!(Scale, "scale");

impl Scale {
    /// The rows whose absence may change what this scale learns, in ascending order. Without any
    /// one other row, it learns exactly the same.
    pub fn influential_rows<T: Float>(self, points: &Points<T>) -> Vec<usize> {
        match self {
            Self::None => Vec::new(),
            Self::Standard => (0..points.len()).collect(),
            Self::MinMax | Self::Symmetric | Self::Robust => {
                let (lows, highs) = bounds(points);
                let mut rows = [sole_holders(points, &lows), sole_holders(points, &highs)].concat();
                if self == Self::Robust {
                    (0..points.dimension()).for_each(|j| rows.extend(quartile_movers(points, j)));
                }
                rows.sort_unstable();
                rows.dedup();
                rows
            }
        }
    }
}

/// Each column's least and greatest value.
pub(crate) fn bounds<T: Float>(points: &Points<T>) -> (Vec<T>, Vec<T>) {
    let columns = points.rows().next().unwrap_or_default();
    let (mut lows, mut highs) = (columns.to_vec(), columns.to_vec());
    for row in points.rows() {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(row) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    (lows, highs)
}

/// The rows without which one of a column's quartiles moves.
fn quartile_movers<T: Float>(points: &Points<T>, column: usize) -> impl Iterator<Item = usize> {
    let value = move |row| points.row(row)[column].to_f64();
    let values = sorted((0..points.len()).map(value));
    (0..points.len()).filter(move |&row| {
        QUARTILES.iter().any(|&share| Between::moves_without(&values, value(row), share))
    })
}

/// For each column in which only one row has the value in `marks`, that row.
fn sole_holders<T: Float>(points: &Points<T>, marks: &[T]) -> Vec<usize> {
    let mut holders = vec![(0_usize, 0); marks.len()];
    for (row, values) in points.rows().enumerate() {
        for ((holder, mark), value) in holders.iter_mut().zip(marks).zip(values) {
            if value == mark {
                *holder = (holder.0 + 1, row);
            }
        }
    }
    holders.into_iter().filter(|&(count, _)| count == 1).map(|(_, row)| row).collect()
}
