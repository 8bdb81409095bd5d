//! The last step of an automatic grid, which calibrates the winner on its out-of-fold predictions.

use std::sync::Arc;

use knn_model::calibrate::{Calibration, Evidence};
use knn_model::prepare::LearnedScale;
use knn_model::{Class, Float, Params, Progress, Targets};

use crate::error::Error;
use crate::score::Ranking;
use crate::validate::SplitRows;

/// With more classes than this, a model keeps the shares of its vote. Those take memory only for the
/// classes that got a vote, whereas probabilities take it for every class and every query.
pub(super) const MOST_CLASSES: usize = 1000;

/// The winner's calibration, and what that was learned from.
#[derive(Clone, Debug)]
pub(super) struct Calibrated {
    pub calibration: Calibration,
    /// Each fold's evidence about its test rows, and their true targets.
    folds: Arc<[(Evidence, Targets)]>,
}

impl Calibrated {
    /// Tests `params` once more on the grid's own folds, so that any groups or order of time carry
    /// over. `scales` has what each fold has learned already, which is most of the cost of a fit.
    pub fn new<T: Float>(
        rows: SplitRows<'_, T>,
        params: &Params<T>,
        scales: &[Option<LearnedScale>],
        progress: &Progress,
    ) -> Result<Self, Error> {
        let by_fold = rows.each_fold_with(
            &|fold, table, targets, queries| {
                params.refit_for(table, targets, queries, scales[fold].clone())
            },
            params,
            &[params.get_average()],
            progress,
            &|test, batch| Ok((batch.evidence()?, rows.targets.select(test)?)),
        )?;
        let folds = Arc::from_iter(by_fold.into_iter().flatten());
        Ok(Self { calibration: Calibration::fit(&folds, |_| true)?, folds })
    }

    /// The tested rows by their probability of a `class`, in the first column. The even rows
    /// get theirs from a calibration of the odd rows, and the reverse, so that none has seen its row.
    pub fn ranking(&self, class: &Class) -> Option<Ranking> {
        let code = class.find_in(self.folds[0].1.labels(0))?;
        let (mut positive, mut probabilities) = (Vec::new(), Vec::new());
        for half in 0..2 {
            let calibration = Calibration::fit(&self.folds, |row| row % 2 != half).ok()?;
            for (evidence, truths) in self.folds.iter() {
                let predictions = calibration.probabilities(evidence).ok()?;
                for row in (half..truths.len()).step_by(2) {
                    if let Some(&(_, probability)) = predictions.shares(row, 0).get(code) {
                        positive.push(truths.codes_in(0)[row] as usize == code);
                        probabilities.push(probability);
                    }
                }
            }
        }
        Ranking::new(&positive, &probabilities).ok()
    }
}
