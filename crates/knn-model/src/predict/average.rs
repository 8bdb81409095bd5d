use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// How the neighbours' numbers become a regressor's prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Average {
    /// Their weighted mean.
    #[default]
    Mean,
    /// The number at which this fraction of the weight, from 0 to 1, is reached. Where it falls
    /// between two numbers, it is their mean: NumPy's `averaged_inverted_cdf`.
    Quantile(f64),
    /// Their weighted mean, after each is adjusted by slopes · (query - neighbour), with the slopes that
    /// [`Scale::Learned`](crate::Scale::Learned) finds. It stays within the training targets.
    Linear,
}

impl Average {
    /// The weighted median.
    pub const MEDIAN: Self = Self::Quantile(0.5);
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &["mean", "median", "quantile:Q", "linear"];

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
            ("linear", _) => Ok(Self::Linear),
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
            Self::Linear => out.pad("linear"),
            Self::Quantile(0.5) => out.pad("median"),
            Self::Quantile(share) => out.pad(&format!("quantile:{share}")),
        }
    }
}

/// A weighted mean, summed from the nearest neighbour outwards.
#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    sum: f64,
    total: f64,
}

impl Mean {
    /// Takes a weighted `sum` of numbers, and their `weight`.
    #[inline]
    pub fn add(&mut self, sum: f64, weight: f64) {
        self.sum += sum;
        self.total += weight;
    }

    /// The mean of these values together with a `fraction` of the weight of the `farther` ones.
    #[inline]
    pub fn plus(self, farther: Self, fraction: f64) -> Option<f64> {
        let total = self.total + fraction * farther.total;
        (total > 0.0).then(|| (self.sum + fraction * farther.sum) / total)
    }
}

/// Weighted numbers in ascending order, each with the weight of it and all before it.
#[derive(Debug, Default)]
pub(super) struct Distribution(Vec<(f64, f64)>);

impl Distribution {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Takes one more number. Call [`sort`](Self::sort) after the last.
    pub fn push(&mut self, value: f64, weight: f64) {
        self.0.extend((weight > 0.0).then_some((value, weight)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sort(&mut self) {
        self.0.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for at in 1..self.0.len() {
            self.0[at].1 += self.0[at - 1].1;
        }
    }

    /// These numbers with their weights multiplied by `factor`, but `without` one number and weight.
    pub fn part(&self, factor: f64, without: Option<(f64, f64)>) -> Part<'_> {
        let position = |(value, weight)| (self.0.partition_point(|pair| pair.0 < value), weight);
        let skipped = without.filter(|&(_, weight)| weight > 0.0).map(position);
        Part { pairs: if factor > 0.0 { &self.0 } else { &[] }, factor, skipped }
    }
}

/// A [`Distribution`] as a part of a neighbourhood.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pairs: &'a [(f64, f64)],
    factor: f64,
    /// The position and the weight of a number that is left out.
    skipped: Option<(usize, f64)>,
}

impl Part<'_> {
    fn weight_up_to(self, value: f64) -> f64 {
        let last = self.pairs.partition_point(|pair| pair.0 <= value).checked_sub(1);
        last.map_or(0.0, |last| self.weight_at(self.pairs[last]))
    }

    /// The weight up to one of its own pairs.
    #[inline]
    fn weight_at(self, (value, weight): (f64, f64)) -> f64 {
        match self.skipped.filter(|&(position, _)| self.pairs[position].0 <= value) {
            // Among the numbers that equal the skipped one, the weight must not dip.
            Some((position, skipped)) => {
                let before = position.checked_sub(1).map_or(0.0, |before| self.pairs[before].1);
                self.factor * (weight - skipped).max(before)
            }
            None => self.factor * weight,
        }
    }

    /// The first number from `start` on, if there is one.
    fn first_from(self, start: usize) -> Option<f64> {
        let is_skipped = self.skipped.is_some_and(|(position, _)| position == start);
        self.pairs.get(start + usize::from(is_skipped)).map(|pair| pair.0)
    }

    fn last(self) -> Option<f64> {
        let is_skipped = self.skipped.is_some_and(|(position, _)| position + 1 == self.pairs.len());
        self.pairs.iter().nth_back(usize::from(is_skipped)).map(|pair| pair.0)
    }
}

/// [`Average::Quantile`] of the numbers of all `parts`. It bisects them, so a part with a million
/// numbers costs little more than one with ten.
pub(super) fn weighted_quantile(parts: &[Part<'_>], level: f64) -> Option<f64> {
    let weight_up_to = |value| parts.iter().map(|part| part.weight_up_to(value)).sum::<f64>();
    let first_that = |is_reached: &dyn Fn(f64) -> bool| {
        let first = |(at, part): (usize, &Part)| {
            let others = || parts[..at].iter().chain(&parts[at + 1..]);
            part.first_from(part.pairs.partition_point(|&pair| {
                !is_reached(
                    others()
                        .fold(part.weight_at(pair), |sum, other| sum + other.weight_up_to(pair.0)),
                )
            }))
        };
        parts.iter().enumerate().filter_map(first).reduce(f64::min)
    };
    let largest = parts.iter().filter_map(|part| part.last()).reduce(f64::max)?;
    if level == 1.0 {
        return Some(largest);
    }
    let goal = level * weight_up_to(largest);
    // Rounding in the sums must not decide whether the goal falls between two numbers.
    let slack =
        goal * parts.iter().map(|part| part.pairs.len()).sum::<usize>() as f64 * f64::EPSILON;
    let low = first_that(&|weight| weight >= goal - slack).unwrap_or(largest);
    let high = first_that(&|weight| weight > goal + slack).unwrap_or(largest);
    Some(low.midpoint(high))
}
