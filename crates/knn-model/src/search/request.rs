use std::fmt;

use knn_index::{Float, Search};
use strum::{Display, VariantArray, VariantNames};

use crate::error::{Error, option_names};

/// Which rows count when several are exactly as far as the k-th nearest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, VariantNames)]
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

/// A model's k or radius, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Extent {
    Nearest(usize),
    Within(f64),
}

/// The neighbours that a prediction needs.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub extent: Extent,
    pub tied_rows: TiedRows,
    /// Whether it needs neighbour k + 1, which shows whether the k-th is tied, and gives a kernel its width.
    pub needs_next: bool,
}

impl Request {
    /// What to search for first.
    pub fn search<T: Float>(self) -> Search<'static, T> {
        match self.extent {
            Extent::Nearest(k) if self.needs_next => Search::nearest(k.saturating_add(1)),
            extent => extent.search(),
        }
    }
}

impl Extent {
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

impl Default for Extent {
    fn default() -> Self {
        Self::Nearest(5)
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nearest(k) => write!(out, "k = {k}"),
            Self::Within(radius) => write!(out, "radius {radius}"),
        }
    }
}
