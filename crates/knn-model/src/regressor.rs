use crate::{Error, Float, Model, Params, Points, Rule};

/// Predicts a number: the weighted mean of the nearest rows' targets.
///
/// ```
/// # use knn_model::{Points, Regressor};
/// let points = Points::new(vec![0.0, 1.0, 5.0], 1)?;
/// let model = Regressor::params().k(2).fit(&points, &[10.0, 20.0, 90.0])?;
/// assert_eq!(model.predict_one(&[0.25])?, 15.0);
/// # Ok::<(), knn_model::Error>(())
/// ```
pub type Regressor<T> = Model<T, Mean>;

impl<T: Float> Regressor<T> {
    /// The default parameters, to adjust and then fit.
    pub fn params() -> Params<T, Mean> {
        Params::default()
    }
}

impl<T: Float> Params<T, Mean> {
    /// Fits a regressor on one target for each row.
    pub fn fit(&self, points: &Points<T>, targets: &[f64]) -> Result<Regressor<T>, Error> {
        Model::fit(self, points, targets.to_vec())
    }
}

/// A weighted mean, summed in `f64` from the nearest neighbour outwards.
#[derive(Clone, Debug, Default)]
pub struct Mean {
    sum: f64,
    total: f64,
}

impl Mean {
    /// The largest size of a target: one for each row of an index still has a finite sum.
    pub const LIMIT: f64 = 1e290;
}

impl Rule for Mean {
    type Value = f64;

    fn check(targets: &[f64]) -> Result<(), Error> {
        let row = targets.iter().position(|target| !(0.0..=Self::LIMIT).contains(&target.abs()));
        row.map_or(Ok(()), |row| Err(Error::Target { row, value: targets[row] }))
    }

    #[inline]
    fn clear(&mut self) {
        *self = Self::default();
    }

    #[inline]
    fn add(&mut self, target: f64, weight: f64) {
        if weight > 0.0 {
            self.sum += weight * target;
            self.total += weight;
        }
    }

    #[inline]
    fn answer(&self) -> Option<f64> {
        (self.total > 0.0).then(|| self.sum / self.total)
    }
}
