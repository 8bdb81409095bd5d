use knn_index::{Float, Points};
use strum::{Display, VariantArray, VariantNames};

use crate::error::{Error, option_names};

pub(crate) const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];

/// How columns are brought to a common size. Except under `None`, a column whose training values
/// are all equal maps to 0, in queries too. Only `Learned` clips values to the training range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, VariantNames)]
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
    /// Each column is stretched where it helps to predict the targets, and shrunk where it does not.
    /// It is learned from a seeded sample of the rows, and needs a Minkowski metric. A value outside
    /// the training range counts as the nearest end of it.
    Learned,
}

option_names!(Scale, "scale");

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
