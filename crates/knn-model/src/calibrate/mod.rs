//! How sure a model is: probabilities for classes, and intervals for numbers.
//!
//! A vote's shares are poor probabilities. Five neighbours that agree give every other class 0, and
//! are still wrong now and then. A [`Calibration`] learns how often from *out-of-fold* predictions,
//! which are those of rows that the model was not fitted on.
//!
//! 1. `evidence.rs` gathers what the neighbours say of each query, beyond its prediction.
//! 2. `probabilities.rs` turns that into probabilities, and `intervals.rs` into an interval.
//! 3. Each of the two has a few numbers to learn, which `minimize.rs` finds.
//!
//! A calibration never changes a prediction. The automatic grid of `knn-eval` makes one for its winner.

mod evidence;
mod intervals;
mod minimize;
mod probabilities;

use std::sync::Arc;

pub use evidence::Evidence;
pub(crate) use evidence::Witnesses;
use intervals::Conformal;
use probabilities::Blend;

use crate::error::Error;
use crate::predict::Predictions;
use crate::table::{Targets, Task};

/// What has been learned about one setting's errors, for
/// [`Model::with_calibration`](crate::Model::with_calibration). A clone shares it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Calibration(Columns);

/// One entry for each column of the targets.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Columns {
    Classes(Arc<[Blend]>),
    Numbers(Arc<[Conformal]>),
}

/// One tested row that has an answer.
struct Case<'a> {
    /// Its fold's evidence and true targets, and its position in both.
    evidence: &'a Evidence,
    truths: &'a Targets,
    row: usize,
    /// Its own weight, relative to the others in its fold.
    weight: f64,
}

impl Calibration {
    /// Learns from each fold's evidence about its test rows, and the true targets of those rows. It
    /// reads only the rows whose position in their fold `is_used`.
    pub fn fit(
        folds: &[(Evidence, Targets)],
        is_used: impl Fn(usize) -> bool,
    ) -> Result<Self, Error> {
        let (_, first) = folds.first().ok_or(Error::NoRows)?;
        let mut cases = Vec::new();
        for (evidence, truths) in folds {
            truths.check_rows(evidence.predictions.len())?;
            if !(evidence.predictions.are_of(truths) && evidence.predictions.are_of(first)) {
                return Err(Error::UnlikeTargets);
            }
            let weights = evidence::row_weights(truths);
            let case = |row| Case { evidence, truths, row, weight: weights[row] };
            let rows = (0..truths.len()).filter(|&row| evidence.predictions.is_answered(row));
            cases.extend(rows.filter(|&row| is_used(row)).map(case));
        }
        let columns = 0..first.width();
        Ok(Self(match first.task() {
            Task::Classify => Columns::Classes(columns.map(|at| Blend::fit(&cases, at)).collect()),
            Task::Regress => {
                Columns::Numbers(columns.map(|at| Conformal::fit(&cases, at)).collect())
            }
        }))
    }

    /// The predictions in `evidence`, with every class's probability in place of the vote's shares.
    pub fn probabilities(&self, evidence: &Evidence) -> Result<Predictions, Error> {
        let votes = &evidence.predictions;
        let Columns::Classes(blends) = &self.0 else { return Err(Error::NoShares) };
        if blends.len() != evidence.log_frequencies.len() {
            return Err(Error::UnlikeTargets);
        }
        let classes: usize = evidence.log_frequencies.iter().map(Vec::len).sum();
        let mut all = votes.empty_like();
        all.reserve(votes.len(), votes.len().saturating_mul(classes))?;
        for row in 0..votes.len() {
            for (column, blend) in blends.iter().enumerate() {
                let probabilities = blend.probabilities(evidence, row, column);
                all.push_class(votes.code(row, column), (0..).zip(probabilities));
            }
        }
        Ok(all)
    }

    /// The predictions in `evidence`, each with an interval at this `level`.
    pub(crate) fn intervals(&self, evidence: &Evidence, level: f64) -> Result<Predictions, Error> {
        let Columns::Numbers(columns) = &self.0 else { return Err(Error::NoIntervals) };
        let mut margins = Vec::new();
        for row in 0..evidence.predictions.len() {
            let margin = |(at, it): (_, &Conformal)| it.margin(evidence.doubts(row, at), level);
            margins.extend(columns.iter().enumerate().map(margin));
        }
        Ok(evidence.predictions.clone().with_margins(margins))
    }

    /// Whether it could have been learned from such `targets`.
    pub(crate) fn suits(&self, targets: &Targets) -> bool {
        let (task, width, is_sound) = match &self.0 {
            Columns::Classes(all) => (Task::Classify, all.len(), all.iter().all(Blend::is_sound)),
            Columns::Numbers(all) => {
                (Task::Regress, all.len(), all.iter().all(Conformal::is_sound))
            }
        };
        is_sound && task == targets.task() && width == targets.width()
    }
}
