use crate::{
    Class, ClassWeights, Classes, Error, Float, Model, Params, Predictions, Table, Targets,
};

/// A [`Model`] that predicts labels of your own type: the winner of a vote among the nearest rows.
/// A query with an empty neighbourhood is [`Error::NoAnswer`] here.
///
/// The model knows such labels only by their order. To save them with it, or to weigh classes by
/// name, fit a [`Model`] on [`Targets::classes`].
///
/// ```
/// # use knn_model::{Classifier, Points};
/// let points = Points::new(vec![1.0, 2.0, 9.0], 1)?;
/// let model = Classifier::params().k(1).fit(&points, &['a', 'a', 'b'])?;
/// assert_eq!(model.predict(&Points::new(vec![0.0, 7.0], 1)?)?, [&'a', &'b']);
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
pub struct Classifier<T: Float, L> {
    model: Model<T>,
    classes: Classes<L>,
}

/// Marks the [`Params`] that fit a [`Classifier`].
#[derive(Clone, Copy, Debug)]
pub struct ForClassifier;

// The label type is fixed by `fit`. Naming one here lets `Classifier::params()` be inferred.
impl<T: Float> Classifier<T, ()> {
    /// The default parameters, to adjust and then fit on labels of any type.
    pub fn params() -> Params<T, ForClassifier> {
        Params::new().cast()
    }
}

impl<T: Float> Params<T, ForClassifier> {
    /// Fits a classifier on one label for each row.
    pub fn fit<L: Ord + Clone>(
        &self,
        rows: impl Into<Table<T>>,
        labels: &[L],
    ) -> Result<Classifier<T, L>, Error> {
        if let ClassWeights::Given(_) = self.rule.class_weights {
            return Err(Error::UnnamedClasses);
        }
        let (classes, codes) = Classes::encode(labels);
        let places = (0_u32..).map(Class::from).take(classes.labels().len()).collect();
        let model = self.clone().cast::<()>().fit(rows, &Targets::codes(&codes, places)?)?;
        Ok(Classifier { model, classes })
    }
}

impl<T: Float, L> Classifier<T, L> {
    /// The label of each query.
    pub fn predict(&self, queries: impl Into<Table<T>>) -> Result<Vec<&L>, Error> {
        let predictions = self.model.predict(queries)?;
        (0..predictions.len()).map(|row| self.label(&predictions, row)).collect()
    }

    /// The label of one query.
    pub fn predict_one(&self, query: &[T]) -> Result<&L, Error> {
        self.label(&self.model.predict_one(query)?, 0)
    }

    /// Each class's share of the vote, query after query, in the order of [`classes`](Self::classes).
    pub fn probabilities(&self, queries: impl Into<Table<T>>) -> Result<Vec<f64>, Error> {
        self.model.predict_shares(queries)?.answered()?.probabilities(0)
    }

    /// The classes that have a share of one query's vote, with their shares, in ascending order of
    /// label. The cost depends on k, and not on the number of classes.
    pub fn probabilities_one(&self, query: &[T]) -> Result<Vec<(&L, f64)>, Error> {
        let prediction = self.model.predict_one(query)?.answered()?;
        let shares = prediction.shares(0, 0).iter();
        Ok(shares.map(|&(code, share)| (&self.classes()[code as usize], share)).collect())
    }

    /// The different training labels, in ascending order.
    pub fn classes(&self) -> &[L] {
        self.classes.labels()
    }

    /// The model beneath, whose classes are places in [`classes`](Self::classes).
    pub fn model(&self) -> &Model<T> {
        &self.model
    }

    fn label(&self, predictions: &Predictions, row: usize) -> Result<&L, Error> {
        let Some(code) = predictions.number(row, 0) else { return Err(Error::NoAnswer { row }) };
        Ok(&self.classes()[code as usize])
    }
}
