use crate::{Classes, Error, Float, Model, Params, Points, Ties, Vote};

/// Predicts a label: the winner of a vote among the nearest rows.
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
    model: Model<T, Vote>,
    classes: Classes<L>,
}

// The label type is fixed by `fit`. Naming one here lets `Classifier::params()` be inferred.
impl<T: Float> Classifier<T, ()> {
    /// The default parameters, to adjust and then fit on labels of any type.
    pub fn params() -> Params<T, Vote> {
        Params::default()
    }
}

impl<T: Float> Params<T, Vote> {
    /// Sets the tie rule.
    pub fn ties(self, ties: Ties) -> Self {
        Self { rule: Vote::new(ties), ..self }
    }

    /// Fits a classifier on one label for each row.
    pub fn fit<L: Ord + Clone>(
        &self,
        points: &Points<T>,
        labels: &[L],
    ) -> Result<Classifier<T, L>, Error> {
        let (classes, codes) = Classes::encode(labels);
        Ok(Classifier { model: Model::fit(self, points, codes)?, classes })
    }
}

impl<T: Float, L> Classifier<T, L> {
    /// The label of each query.
    pub fn predict(&self, queries: &Points<T>) -> Result<Vec<&L>, Error> {
        Ok(self.model.predict(queries)?.into_iter().map(|code| self.label(code)).collect())
    }

    /// The label of one query.
    pub fn predict_one(&self, query: &[T]) -> Result<&L, Error> {
        Ok(self.label(self.model.predict_one(query)?))
    }

    /// Each class's share of the vote, query after query, in the order of [`classes`](Self::classes).
    pub fn probabilities(&self, queries: &Points<T>) -> Result<Vec<f64>, Error> {
        self.model.tabulate(queries, self.classes().len(), |vote, shares| {
            vote.shares().for_each(|(code, share)| shares[code as usize] = share);
        })
    }

    /// The classes that have a share of one query's vote, with their shares, in ascending order of
    /// label. The cost depends on k, and not on the number of classes.
    pub fn probabilities_one(&self, query: &[T]) -> Result<Vec<(&L, f64)>, Error> {
        let mut shares: Vec<_> = self.model.consult(query)?.shares().collect();
        shares.sort_unstable_by_key(|&(code, _)| code);
        Ok(shares.into_iter().map(|(code, share)| (self.label(code), share)).collect())
    }

    /// The different training labels, in ascending order.
    pub fn classes(&self) -> &[L] {
        self.classes.labels()
    }

    /// The model beneath, with its neighbours, scaler and index. It predicts places in
    /// [`classes`](Self::classes).
    pub fn model(&self) -> &Model<T, Vote> {
        &self.model
    }

    fn label(&self, code: u32) -> &L {
        &self.classes()[code as usize]
    }
}
