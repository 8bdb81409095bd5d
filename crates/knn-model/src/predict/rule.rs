use knn_index::Error as IndexError;

use super::{Average, ClassWeights, Threshold, Ties, Weights};
use crate::error::Error;
use crate::search::{Extent, Request, TiedRows};

/// The parameters that turn neighbours into a prediction.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rule {
    pub extent: Extent,
    pub weights: Weights,
    pub ties: Ties,
    pub class_weights: ClassWeights,
    pub average: Average,
    pub tied_rows: TiedRows,
    pub threshold: Option<Threshold>,
}

impl Rule {
    /// Checks that a neighbourhood can be taken from `rows` training rows.
    pub fn check(&self, rows: usize) -> Result<(), Error> {
        match self.extent {
            Extent::Nearest(0) => Err(Error::ZeroK),
            Extent::Nearest(k) if k > rows => Err(Error::TooFewRows { k, rows }),
            Extent::Nearest(k) if k == rows && self.weights.is_kernel() => {
                Err(Error::NoWidth { k })
            }
            Extent::Within(radius) if radius.is_nan() || radius < 0.0 => {
                Err(IndexError::Radius { radius }.into())
            }
            Extent::Within(_) if rows == 0 => Err(Error::NoRows),
            _ => Ok(()),
        }
    }

    /// The neighbours that a prediction needs.
    pub fn request(&self) -> Request {
        let needs_next = self.tied_rows == TiedRows::Share || self.weights.is_kernel();
        Request { extent: self.extent, tied_rows: self.tied_rows, needs_next }
    }
}
