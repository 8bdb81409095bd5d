use std::fmt;
use std::str::FromStr;

use super::weights::normalize;
use crate::error::Error;
use crate::table::{Class, Targets};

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
    /// These weights, and 1 for every other class. They parse from `yes=3,no=1`. For labels of your
    /// own type, there is [`Labels::class_weights`](crate::Labels::class_weights).
    Given(Vec<(Class, f64)>),
}

/// What is known of the classes of one column, by code.
#[derive(Clone, Debug)]
pub(super) struct Classes {
    /// The training rows of each.
    sizes: Vec<usize>,
    /// The weights that were given, or none.
    given: Vec<f64>,
    balanced: bool,
}

impl ClassWeights {
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &["equal", "balanced", "CLASS=WEIGHT,..."];

    /// The classes of each column of `targets`, with these weights.
    pub(super) fn learn(&self, targets: &Targets) -> Result<Vec<Classes>, Error> {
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
        let learn = |column| {
            let labels = targets.labels(column);
            let mut weights = vec![1.0; if given.is_empty() { 0 } else { labels.len() }];
            for (class, weight) in given {
                class.find_in(labels).into_iter().for_each(|code| weights[code] = *weight);
            }
            normalize(&mut weights)?;
            let (sizes, balanced) = (targets.class_sizes(column), *self == Self::Balanced);
            Ok(Classes { sizes, given: weights, balanced })
        };
        columns.map(learn).collect()
    }
}

impl Classes {
    /// The training rows of a class, where one row of the class `left_out` is not among them.
    #[inline]
    pub fn size(&self, code: u32, left_out: Option<u32>) -> usize {
        self.sizes[code as usize] - usize::from(left_out == Some(code))
    }

    /// The weight of a class, where one row of the class `left_out` is not among the training rows.
    #[inline]
    pub fn weight(&self, code: u32, left_out: Option<u32>) -> f64 {
        if self.balanced {
            return 1.0 / self.size(code, left_out) as f64;
        }
        self.given.get(code as usize).copied().unwrap_or(1.0)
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
