use std::fmt;
use std::str::FromStr;

use knn_model::{Class, Error as ModelError, Targets, Task};

use super::Baseline;
use crate::error::Error;

/// A measure of predictions, defined as in scikit-learn. It parses from and prints as
/// [`NAMES`](Self::NAMES).
///
/// Only rows that have an answer count, and all of them equally. With several columns of targets a
/// score is its mean over them, except that accuracy asks for every column to be right.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Score {
    /// The fraction of rows that are right.
    Accuracy,
    /// The mean recall of the classes that occur.
    BalancedAccuracy,
    /// The fraction of a class's predictions that are right.
    Precision(Over),
    /// The fraction of a class's rows that were found.
    Recall(Over),
    /// The harmonic mean of precision and recall.
    F1(Over),
    /// The area under the ROC curve. With more than two classes, its mean over each against the rest.
    RocAuc,
    /// The [average precision](super::average_precision) of a class against the rest. If none is
    /// named, it is that of the rarer of two classes, or the mean over more than two.
    AveragePrecision(Option<Class>),
    /// The mean of -ln p, where p is the true class's share of the vote: see [`log_loss`](crate::log_loss).
    LogLoss,
    /// The root of the mean squared error.
    Rmse,
    /// The mean squared error. Its mean over folds can favour another setting than that of its root.
    Mse,
    /// The mean absolute error.
    Mae,
    /// The fraction of the true values' variance that is explained.
    R2,
}

/// The classes over which precision, recall or F1 is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Over {
    /// The mean over the classes that occur or are predicted.
    Macro,
    /// The mean weighted by each class's rows.
    Weighted,
    /// One class.
    Class(Class),
}

/// In the order of `Score::NAMES`.
const FIXED: &[Score] = &[
    Score::Accuracy,
    Score::BalancedAccuracy,
    Score::Precision(Over::Macro),
    Score::Recall(Over::Macro),
    Score::F1(Over::Macro),
    Score::Precision(Over::Weighted),
    Score::Recall(Over::Weighted),
    Score::F1(Over::Weighted),
    Score::RocAuc,
    Score::AveragePrecision(None),
    Score::LogLoss,
    Score::Rmse,
    Score::Mse,
    Score::Mae,
    Score::R2,
];

impl Score {
    /// The spellings that `parse` accepts.
    pub const NAMES: &[&str] = &[
        "accuracy",
        "balanced-accuracy",
        "precision",
        "recall",
        "f1",
        "precision-weighted",
        "recall-weighted",
        "f1-weighted",
        "roc-auc",
        "average-precision",
        "log-loss",
        "rmse",
        "mse",
        "mae",
        "r2",
        "precision:CLASS",
        "recall:CLASS",
        "f1:CLASS",
        "average-precision:CLASS",
    ];

    /// Two scores that differ by at most this fraction are equal.
    pub(crate) const ROUNDING: f64 = 1e-13;

    /// Accuracy or RMSE.
    pub fn default_for(task: Task) -> Self {
        if task == Task::Classify { Self::Accuracy } else { Self::Rmse }
    }

    /// Every score of a task, apart from the square of the RMSE and those that single out a class,
    /// as average precision does.
    pub fn all_for(task: Task) -> Vec<Self> {
        let is_listed = |score: &&Self| !matches!(score, Self::Mse | Self::AveragePrecision(_));
        FIXED.iter().filter(|score| score.task() == task).filter(is_listed).cloned().collect()
    }

    /// Names the positive class of an average precision that leaves it open, if the first column of
    /// `targets` has two classes. It is the rarer one, or of equally common ones the larger label.
    ///
    /// Call this before scoring parts of the rows, since the other class may be the rarer in some.
    #[must_use]
    pub fn with_positive_class(&self, targets: &Targets) -> Self {
        self.against(&Baseline::new(targets), targets)
    }

    /// The same, where the rarer class is that of the rows that `baseline` learned from.
    pub(crate) fn against(&self, baseline: &Baseline, targets: &Targets) -> Self {
        match (self, baseline.rarer_class(0)) {
            (Self::AveragePrecision(None), Some(code)) => {
                Self::AveragePrecision(Some(targets.labels(0)[code].clone()))
            }
            _ => self.clone(),
        }
    }

    /// The task that it measures.
    pub fn task(&self) -> Task {
        if matches!(self, Self::Rmse | Self::Mse | Self::Mae | Self::R2) {
            Task::Regress
        } else {
            Task::Classify
        }
    }

    /// Whether it measures merit, and not error.
    pub fn higher_is_better(&self) -> bool {
        !matches!(self, Self::LogLoss | Self::Rmse | Self::Mse | Self::Mae)
    }

    /// Whether the value `ours` is better than `theirs`, and by more than rounding: the same errors
    /// in other folds give a mean that differs in its last digits.
    pub fn is_better(&self, ours: f64, theirs: f64) -> bool {
        let gain = if self.higher_is_better() { ours - theirs } else { theirs - ours };
        gain > Self::ROUNDING * ours.abs()
    }

    /// Checks that it suits `targets`: their task, and any class that it names.
    pub fn check(&self, targets: &Targets) -> Result<(), Error> {
        if self.task() != targets.task() {
            return Err(Error::WrongScore { score: self.clone(), task: targets.task() });
        }
        match self.class() {
            Some((_, class))
                if (0..targets.width()).all(|j| class.find_in(targets.labels(j)).is_none()) =>
            {
                Err(ModelError::NoSuchClass { class: class.clone() }.into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn needs_shares(&self) -> bool {
        matches!(self, Self::RocAuc | Self::AveragePrecision(_) | Self::LogLoss)
    }

    /// The measure's name and the class, if it is of one class.
    pub(crate) fn class(&self) -> Option<(&'static str, &Class)> {
        match self {
            Self::Precision(Over::Class(class)) => Some(("precision", class)),
            Self::Recall(Over::Class(class)) => Some(("recall", class)),
            Self::F1(Over::Class(class)) => Some(("f1", class)),
            Self::AveragePrecision(Some(class)) => Some(("average-precision", class)),
            _ => None,
        }
    }
}

impl FromStr for Score {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let score = match name.split_once(':') {
            Some(("precision", class)) => Some(Self::Precision(Over::Class(class.into()))),
            Some(("recall", class)) => Some(Self::Recall(Over::Class(class.into()))),
            Some(("f1", class)) => Some(Self::F1(Over::Class(class.into()))),
            Some(("average-precision", class)) => Some(Self::AveragePrecision(Some(class.into()))),
            _ => FIXED.iter().zip(Self::NAMES).find(|pair| *pair.1 == name).map(|p| p.0.clone()),
        };
        let (option, choices) = ("score", Self::NAMES);
        score.ok_or_else(|| ModelError::UnknownName { option, name: name.into(), choices }.into())
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, class)) = self.class() {
            return out.pad(&format!("{name}:{class}"));
        }
        out.pad(FIXED.iter().zip(Self::NAMES).find(|pair| pair.0 == self).map_or("", |pair| pair.1))
    }
}
