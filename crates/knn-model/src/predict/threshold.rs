use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::table::{Class, Targets};

/// With two classes, the share of the vote from which one of them is predicted, in place of the
/// majority. A low one finds more of a rare class. It parses from `0.3` or from `yes=0.3`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Threshold {
    /// The class that is predicted from that share on. `None` stands for the rarer one.
    pub class: Option<Class>,
    /// From 0 to 1.
    pub share: f64,
}

impl Threshold {
    /// The same threshold with its class named, so that it means the same in every part of `targets`.
    #[doc(hidden)]
    pub fn named(&self, targets: &Targets) -> Result<Self, Error> {
        let class = Some(targets.labels(0)[self.code(targets)? as usize].clone());
        Ok(Self { class, share: self.share })
    }

    /// The code of its class, once it is checked to suit `targets`.
    #[doc(hidden)]
    pub fn code(&self, targets: &Targets) -> Result<u32, Error> {
        let (labels, sizes) = (targets.labels(0), targets.class_sizes(0));
        if !(0.0..=1.0).contains(&self.share) {
            return Err(Error::Threshold { share: self.share });
        } else if labels.len() != 2 || targets.width() != 1 {
            return Err(Error::WrongTask {
                setting: "threshold".into(),
                task: "one label of two classes",
            });
        }
        match &self.class {
            None => Ok(u32::from(sizes[1] <= sizes[0])),
            Some(class) => match class.find_in(labels) {
                Some(code) => Ok(code as u32),
                None => Err(Error::NoSuchClass { class: class.clone() }),
            },
        }
    }
}

impl From<f64> for Threshold {
    fn from(share: f64) -> Self {
        Self { class: None, share }
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (class, share) =
            text.rsplit_once('=').map_or((None, text), |(a, b)| (Some(a.trim().into()), b));
        match share.trim().parse() {
            Ok(share @ 0.0..=1.0) => Ok(Self { class, share }),
            Ok(share) => Err(Error::Threshold { share }),
            Err(_) => Err(Error::unknown("threshold", text, &["SHARE", "CLASS=SHARE"])),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.class {
            Some(class) => out.pad(&format!("{class}={}", self.share)),
            None => self.share.fmt(out),
        }
    }
}
