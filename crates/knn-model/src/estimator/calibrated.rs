//! A model's [`Calibration`].

use std::sync::Arc;

use knn_index::Float;

use super::Model;
use crate::calibrate::{Calibration, Witnesses};
use crate::error::Error;
use crate::predict::{Detail, Predictions};
use crate::table::{Table, Task};

/// A calibration, with what gathers the evidence for it among one model's rows.
pub(super) struct Calibrated {
    pub calibration: Calibration,
    pub witnesses: Witnesses,
}

impl<T: Float> Model<T> {
    /// Keeps a `calibration` of the same setting with the model, and in its file. A classifier then gives
    /// probabilities in place of the vote's shares, and a regressor can give intervals.
    pub fn with_calibration(self, calibration: Calibration) -> Result<Self, Error> {
        if !calibration.suits(self.targets()) {
            return Err(Error::OtherCalibration);
        }
        let witnesses = Witnesses::of(&self.predictor)?;
        Ok(Self { calibrated: Some(Arc::new(Calibrated { calibration, witnesses })), ..self })
    }

    /// Keeps the `calibration` if there is one.
    #[doc(hidden)]
    pub fn with_any(self, calibration: Option<Calibration>) -> Result<Self, Error> {
        calibration.into_iter().try_fold(self, Self::with_calibration)
    }

    /// The calibration, if it has one.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibrated.as_ref().map(|calibrated| &calibrated.calibration)
    }

    /// The calibration, if predictions in this `detail` and with intervals at any `level` need it.
    pub(super) fn calibrated_for(&self, detail: Detail, level: Option<f64>) -> Option<&Calibrated> {
        let has_shares = || detail == Detail::Shares && self.targets().task() == Task::Classify;
        self.calibrated.as_deref().filter(|_| level.is_some() || has_shares())
    }

    /// Checks that this model can give intervals at this `level`.
    pub fn check_interval(&self, level: f64) -> Result<(), Error> {
        if self.targets().task() != Task::Regress {
            Err(Error::WrongTask { setting: "interval".into(), task: "regression" })
        } else if !(level > 0.0 && level < 1.0) {
            Err(Error::Level { level })
        } else {
            self.calibration().map(drop).ok_or(Error::NoIntervals)
        }
    }

    /// The prediction for each query, with an [interval](Predictions::interval) that holds the truth
    /// with probability `level`, such as 0.9. That needs a calibration.
    pub fn predict_interval(
        &self,
        queries: impl Into<Table<T>>,
        level: f64,
    ) -> Result<Predictions, Error> {
        self.batch(queries)?.interval(level)?.predict(Detail::Answers)
    }
}
