use std::fmt;

use knn_index::{Error as IndexError, Float, Search};

use super::{Average, ClassWeights, Threshold, Ties, Weights};
use crate::error::{Error, option_names};

/// Which rows count when several are exactly as far as the k-th nearest.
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
pub enum TiedRows {
    /// All of them share the places that are left. With m rows nearer and t tied, each tied row
    /// counts (k - m) / t. The order of the training rows then decides nothing.
    #[default]
    Share,
    /// The first of them in the training data, as in most published results.
    First,
}

option_names!(TiedRows, "rule for tied rows");

/// The parameters that turn neighbours into a prediction.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rule {
    pub reach: Reach,
    pub weights: Weights,
    pub ties: Ties,
    pub class_weights: ClassWeights,
    pub average: Average,
    pub tied_rows: TiedRows,
    pub threshold: Option<Threshold>,
}

/// A model's k or radius, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Reach {
    Nearest(usize),
    Within(f64),
}

impl Rule {
    /// Checks that a neighbourhood can be taken from `rows` training rows.
    pub fn check(&self, rows: usize) -> Result<(), Error> {
        match self.reach {
            Reach::Nearest(0) => Err(Error::ZeroK),
            Reach::Nearest(k) if k > rows => Err(Error::TooFewRows { k, rows }),
            Reach::Nearest(k) if k == rows && self.weights.is_kernel() => Err(Error::NoWidth { k }),
            Reach::Within(radius) if radius.is_nan() || radius < 0.0 => {
                Err(IndexError::Radius { radius }.into())
            }
            Reach::Within(_) if rows == 0 => Err(Error::NoRows),
            _ => Ok(()),
        }
    }

    /// What a prediction searches for first. Neighbour k + 1 shows whether the k-th is tied, and
    /// gives a kernel its width.
    pub fn search<T: Float>(&self) -> Search<'static, T> {
        match self.reach {
            Reach::Nearest(k) if self.tied_rows == TiedRows::Share || self.weights.is_kernel() => {
                Search::nearest(k.saturating_add(1))
            }
            reach => reach.search(),
        }
    }
}

impl Reach {
    pub fn of<T: Float>(search: Search<'_, T>) -> Result<Self, Error> {
        if search.k().is_some() && !search.radii().is_empty() {
            return Err(Error::KAndRadius);
        }
        let within = search.radius().map(|radius| Self::Within(radius.to_f64()));
        search.k().map(Self::Nearest).or(within).ok_or(Error::SeveralRadii)
    }

    pub fn search<T: Float>(self) -> Search<'static, T> {
        match self {
            Self::Nearest(k) => Search::nearest(k),
            Self::Within(radius) => Search::within(T::from_f64(radius)),
        }
    }
}

impl Default for Reach {
    fn default() -> Self {
        Self::Nearest(5)
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nearest(k) => write!(out, "k = {k}"),
            Self::Within(radius) => write!(out, "radius {radius}"),
        }
    }
}
