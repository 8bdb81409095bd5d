use std::fmt;
use std::str::FromStr;

use crate::Error;

/// How the neighbours' numbers become a regressor's prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Average {
    /// Their weighted mean.
    #[default]
    Mean,
    /// The number at which this share of the weight, from 0 to 1, is reached. Where it falls
    /// between two numbers, it is their mean: NumPy's `averaged_inverted_cdf`.
    Quantile(f64),
}

impl Average {
    /// The weighted median.
    pub const MEDIAN: Self = Self::Quantile(0.5);
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &["mean", "median", "quantile:Q"];

    pub(crate) fn check(self) -> Result<Self, Error> {
        match self {
            Self::Quantile(share) if !(0.0..=1.0).contains(&share) => {
                Err(Error::Quantile { share })
            }
            _ => Ok(self),
        }
    }
}

impl FromStr for Average {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match (name, name.strip_prefix("quantile:").map(str::parse)) {
            ("mean", _) => Ok(Self::Mean),
            ("median", _) => Ok(Self::MEDIAN),
            (_, Some(Ok(share))) => Self::Quantile(share).check(),
            _ => Err(Error::unknown("average", name, Self::NAMES)),
        }
    }
}

impl fmt::Display for Average {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mean => out.pad("mean"),
            Self::Quantile(0.5) => out.pad("median"),
            Self::Quantile(share) => out.pad(&format!("quantile:{share}")),
        }
    }
}

/// A weighted mean, summed from the nearest neighbour outwards.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mean {
    sum: f64,
    total: f64,
}

impl Mean {
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        self.sum += weight * value;
        self.total += weight;
    }

    #[inline]
    pub fn answer(self) -> Option<f64> {
        (self.total > 0.0).then(|| self.sum / self.total)
    }
}

/// [`Average::Quantile`] of pairs of a number and its weight, which it reorders and thins.
pub(crate) fn weighted_quantile(pairs: &mut Vec<(f64, f64)>, share: f64) -> Option<f64> {
    pairs.retain(|&(_, weight)| weight > 0.0);
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let goal = share * pairs.iter().map(|pair| pair.1).sum::<f64>();
    // Rounding in the sums must not decide whether the goal falls between two numbers.
    let slack = goal * pairs.len() as f64 * f64::EPSILON;
    let mut reached = 0.0;
    for pair in pairs.windows(2).filter(|_| share < 1.0) {
        reached += pair[0].1;
        if reached >= goal - slack {
            let between = reached <= goal + slack;
            return Some(if between { pair[0].0.midpoint(pair[1].0) } else { pair[0].0 });
        }
    }
    pairs.last().map(|pair| pair.0)
}
