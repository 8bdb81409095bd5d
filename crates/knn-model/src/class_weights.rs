use std::fmt;
use std::str::FromStr;

use crate::weights::normalize;
use crate::{Class, Error, Targets};

/// How much a neighbour counts by its class.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum ClassWeights {
    /// All the same.
    #[default]
    Equal,
    /// In inverse proportion to the class's number of training rows.
    Balanced,
    /// These weights, and 1 for every other class. They parse from `yes=3,no=1`. A
    /// [`Classifier`](crate::Classifier), whose labels have no names, refuses them.
    Given(Vec<(Class, f64)>),
}

/// Class weights as learned for one column, by code.
#[derive(Clone, Debug)]
pub(crate) enum Learned {
    Equal,
    Counts(Vec<f64>),
    Factors(Vec<f64>),
}

impl ClassWeights {
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &["equal", "balanced", "CLASS=WEIGHT,..."];

    /// The weights in each column of `targets`.
    pub(crate) fn learn(&self, targets: &Targets) -> Result<Vec<Learned>, Error> {
        let columns = 0..targets.width();
        let given = if let Self::Given(given) = self { &given[..] } else { &[] };
        for (class, weight) in given {
            if !(0.0..=f64::MAX).contains(weight) {
                return Err(Error::ClassWeight { class: class.clone(), weight: *weight });
            }
            if columns.clone().all(|column| class.find_in(targets.labels(column)).is_none()) {
                return Err(Error::NoSuchClass { class: class.clone() });
            }
        }
        let learn = |column| match (self, targets.labels(column)) {
            (Self::Equal, _) => Learned::Equal,
            (Self::Balanced, labels) => {
                let mut counts = vec![0.0; labels.len()];
                targets.values(column).iter().for_each(|&code| counts[code as usize] += 1.0);
                Learned::Counts(counts)
            }
            (Self::Given(_), labels) => {
                let mut factors = vec![1.0; labels.len()];
                for (class, weight) in given {
                    class.find_in(labels).into_iter().for_each(|code| factors[code] = *weight);
                }
                normalize(&mut factors).map_or(Learned::Equal, |()| Learned::Factors(factors))
            }
        };
        Ok(columns.map(learn).collect())
    }
}

impl Learned {
    /// The weight of a class, where one row of the class `absent` is no part of the training.
    #[inline]
    pub fn of(&self, code: f64, absent: Option<f64>) -> f64 {
        match self {
            Self::Equal => 1.0,
            Self::Factors(factors) => factors[code as usize],
            Self::Counts(counts) => 1.0 / (counts[code as usize] - f64::from(absent == Some(code))),
        }
    }
}

impl FromStr for ClassWeights {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let pair = |pair: &str| {
            let (class, weight) = pair.rsplit_once('=')?;
            Some((class.trim().into(), weight.trim().parse().ok()?))
        };
        match text {
            "equal" => Ok(Self::Equal),
            "balanced" => Ok(Self::Balanced),
            _ => match text.split(',').map(pair).collect() {
                Some(given) => Ok(Self::Given(given)),
                None => Err(Error::unknown("class weights", text, Self::NAMES)),
            },
        }
    }
}

impl fmt::Display for ClassWeights {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => out.pad("equal"),
            Self::Balanced => out.pad("balanced"),
            Self::Given(given) => {
                let pairs = given.iter().map(|(class, weight)| format!("{class}={weight}"));
                out.pad(&Vec::from_iter(pairs).join(","))
            }
        }
    }
}
