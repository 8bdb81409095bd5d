//! [`Average::Linear`](crate::Average::Linear), which corrects each neighbour's target for the way
//! from that neighbour to the query.
//!
//! The corrected target is `target + slopes · (query - neighbour)`. Its mean over the neighbours is
//! `slopes · query` plus the mean of `target - slopes · neighbour`. So the predictor averages those
//! *residuals* as it would any numbers, and the query's part is added afterwards.

use knn_index::Float;
use knn_index::structure::stored_rows;

use crate::error::Error;
use crate::search::Finder;
use crate::table::{Targets, Task};

#[derive(Debug)]
pub(super) struct Trend {
    slopes: Vec<f64>,
    /// The least and the greatest training target, which no prediction goes beyond.
    pub range: (f64, f64),
}

impl Trend {
    /// The trend that `finder` has learned, and the residual of each of the training `targets`.
    pub fn new<T: Float>(finder: &Finder<T>, targets: &Targets) -> Result<(Self, Vec<f64>), Error> {
        targets.require_single(Task::Regress)?;
        let slopes = finder.preparation.learned.as_ref().map(|learned| learned.slopes.clone());
        let slopes = slopes.filter(|slopes| !slopes.is_empty()).ok_or(Error::NoSlopes)?;
        let values = targets.values(0);
        let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
        let this = Self { slopes, range: values.iter().fold((f64::MAX, f64::MIN), widen) };
        let heights = this.heights(&stored_rows(finder.index(), 0..values.len())?);
        Ok((this, values.iter().zip(heights).map(|(value, height)| value - height).collect()))
    }

    /// `slopes · row` for each of some prepared rows.
    pub fn heights<T: Float>(&self, rows: &[T]) -> Vec<f64> {
        let height =
            |row: &[T]| row.iter().zip(&self.slopes).map(|(x, slope)| x.to_f64() * slope).sum();
        rows.chunks_exact(self.slopes.len()).map(height).collect()
    }
}
