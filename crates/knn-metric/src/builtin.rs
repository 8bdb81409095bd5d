use std::fmt;
use std::str::FromStr;

use crate::{Error, Exponent, Float, Metric, Norm, Rounding, Shortcuts};

/// The metrics that come with the crate. They parse from and print as [`NAMES`](Self::NAMES).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum BuiltinMetric {
    /// The straight line. Neighbours are ranked by its square.
    #[default]
    Euclidean,
    /// The sum of the gaps.
    Manhattan,
    /// The largest gap.
    Chebyshev,
    /// The p-th root of the sum of the gaps' p-th powers. For p = 1, 2 and infinity it is
    /// Manhattan, Euclidean and Chebyshev, bit for bit.
    Minkowski(Exponent),
}

impl BuiltinMetric {
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &["euclidean", "manhattan", "chebyshev", "minkowski:P"];

    /// Minkowski's distance for any `p >= 1`.
    pub fn minkowski(p: f64) -> Result<Self, Error> {
        p.try_into().map(Self::Minkowski)
    }

    /// The norm that ranks this metric's neighbours, if one does.
    pub(crate) fn norm(&self) -> Option<Norm> {
        match self {
            Self::Euclidean => Some(Norm::SquaredL2),
            Self::Manhattan => Some(Norm::L1),
            Self::Chebyshev => Some(Norm::Max),
            Self::Minkowski(p) => p.norm(),
        }
    }
}

impl<T: Float> Metric<T> for BuiltinMetric {
    fn distance(&self, a: &[T], b: &[T]) -> T {
        match (self, self.norm()) {
            (Self::Minkowski(p), None) => p.distance(a, b),
            (_, Some(norm @ (Norm::L1 | Norm::Max))) => norm.rank(a, b),
            _ => Norm::SquaredL2.rank(a, b).sqrt(),
        }
    }

    fn shortcuts(&self, dimension: usize) -> Option<Shortcuts> {
        // `Exponent::distance` derives the relative bound, which covers the plain sums too. Only
        // squares lose more than the smallest float to underflow: at most that in each column.
        let relative = (dimension as f64 + 8.0) * T::EPSILON.to_f64();
        let smallest = T::from_bits(1).to_f64();
        let squares = self.norm() == Some(Norm::SquaredL2);
        let absolute = if squares { (dimension as f64 * smallest).sqrt() } else { smallest };
        Some(Shortcuts { boxes: true, triangle: true, rounding: Rounding { relative, absolute } })
    }

    fn as_builtin(&self) -> Option<&BuiltinMetric> {
        Some(self)
    }
}

impl FromStr for BuiltinMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "euclidean" => Ok(Self::Euclidean),
            "manhattan" => Ok(Self::Manhattan),
            "chebyshev" => Ok(Self::Chebyshev),
            _ => match name.strip_prefix("minkowski:").map(str::parse) {
                Some(Ok(p)) => Self::minkowski(p),
                _ => Err(Error::UnknownMetric { name: name.to_owned() }),
            },
        }
    }
}

impl fmt::Display for BuiltinMetric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Euclidean => out.pad("euclidean"),
            Self::Manhattan => out.pad("manhattan"),
            Self::Chebyshev => out.pad("chebyshev"),
            Self::Minkowski(p) => out.pad(&format!("minkowski:{}", f64::from(*p))),
        }
    }
}
