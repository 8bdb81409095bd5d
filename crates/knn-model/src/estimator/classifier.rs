use knn_index::{Float, Row};

use super::{Model, Params};
use crate::calibrate::Calibration;
use crate::error::Error;
use crate::predict::{ClassWeights, Detail, Predictions};
use crate::table::{Labels, Table};

/// A [`Model`] that predicts labels of your own type: the winner of a vote among the nearest rows.
/// A query that has no answer is [`Error::NoAnswer`] here.
///
/// ```
/// # use knn_model::{Classifier, Labels, Points};
/// let points = Points::new(vec![1.0, 2.0, 9.0], 1)?;
/// let model = Classifier::params().k(1).fit(&points, &['a', 'a', 'b'])?;
/// assert_eq!(model.predict(&Points::new(vec![0.0, 7.0], 1)?)?, [&'a', &'b']);
///
/// // The one row of class b now outvotes the two of class a.
/// let labels = Labels::new(&['a', 'a', 'b']).class_weights([('b', 3.0)])?;
/// assert_eq!(Classifier::params().k(3).fit(&points, labels)?.predict_one(&[0.0])?, &'b');
/// # Ok::<(), knn_model::Error>(())
/// ```
///
/// Labels that serde can write are saved with the model:
///
/// ```
/// # #[cfg(feature = "serde")] {
/// # use knn_model::{Classifier, Points};
/// #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
/// enum Pet { Cat, Dog }
///
/// let model = Classifier::params().k(1).fit(&Points::new(vec![4.0, 30.0], 1)?, &[Pet::Cat, Pet::Dog])?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pets.knn");
/// model.save(&path)?;
/// assert_eq!(Classifier::<f64, Pet>::load(&path)?.predict_one(&[25.0])?, &Pet::Dog);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier<T: Float, L> {
    /// Each of its classes is a number, the position of a label in `classes`.
    pub(super) model: Model<T>,
    pub(super) classes: Vec<L>,
}

/// Marks the [`Params`] that fit a [`Classifier`].
#[derive(Clone, Copy, Debug)]
pub struct ForClassifier;

// The label type is fixed by `fit`. Naming one here lets `Classifier::params()` be inferred.
impl<T: Float> Classifier<T, ()> {
    /// The default parameters, to adjust and then fit on labels of any type. Unless you set another
    /// [scale](Params::scale), each column is scaled to run from 0 to 1.
    pub fn params() -> Params<T, ForClassifier> {
        Params::new().cast()
    }
}

impl<T: Float> Params<T, ForClassifier> {
    /// Fits a classifier on one label for each row: a slice of them, or [`Labels`] with weights.
    pub fn fit<L>(
        &self,
        rows: impl Into<Table<T>>,
        labels: impl Into<Labels<L>>,
    ) -> Result<Classifier<T, L>, Error> {
        if let ClassWeights::Given(_) = self.rule.class_weights {
            return Err(Error::UnnamedClasses);
        }
        let labels = labels.into();
        let model = self.clone().cast::<()>().fit(rows, &labels.targets()?)?;
        Ok(Classifier { model, classes: labels.into_parts().0 })
    }
}

impl<T: Float, L> Classifier<T, L> {
    /// The label of each query.
    pub fn predict(&self, queries: impl Into<Table<T>>) -> Result<Vec<&L>, Error> {
        let predictions = self.model.predict(queries)?;
        (0..predictions.len()).map(|row| self.label(&predictions, row)).collect()
    }

    /// The label of one query, which is written as for [`Model::predict_one`].
    pub fn predict_one(&self, query: &(impl Row<T> + ?Sized)) -> Result<&L, Error> {
        self.label(&self.model.predict_row(query.coordinates(), Detail::Answers)?, 0)
    }

    /// Each class's share of the vote, query after query, in the order of [`classes`](Self::classes).
    /// A [calibrated](Self::with_calibration) classifier gives each class's probability instead.
    pub fn probabilities(&self, queries: impl Into<Table<T>>) -> Result<Vec<f64>, Error> {
        self.model.predict_shares(queries)?.answered()?.probabilities(0)
    }

    /// The classes that have a share of one query's vote, with their shares, in ascending order of
    /// label. The cost depends on k, and not on the number of classes. A calibrated classifier lists
    /// every class, with its probability.
    pub fn probabilities_one(
        &self,
        query: &(impl Row<T> + ?Sized),
    ) -> Result<Vec<(&L, f64)>, Error> {
        let prediction = self.model.predict_one(query)?.answered()?;
        let shares = prediction.shares(0, 0).iter();
        Ok(shares.map(|&(code, share)| (&self.classes()[code as usize], share)).collect())
    }

    /// As [`Model::with_calibration`].
    pub fn with_calibration(self, calibration: Calibration) -> Result<Self, Error> {
        Ok(Self { model: self.model.with_calibration(calibration)?, ..self })
    }

    /// The different training labels, in ascending order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The model beneath, whose classes are positions in [`classes`](Self::classes).
    pub fn model(&self) -> &Model<T> {
        &self.model
    }

    fn label(&self, predictions: &Predictions, row: usize) -> Result<&L, Error> {
        let code = predictions.code(row, 0).ok_or(Error::NoAnswer { row })?;
        Ok(&self.classes[code as usize])
    }
}
