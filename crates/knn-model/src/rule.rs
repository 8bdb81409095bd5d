use std::fmt::Debug;

use crate::Error;

/// How neighbours' values become a prediction: a [`Vote`](crate::Vote) or a [`Mean`](crate::Mean).
///
/// A rule takes neighbours one at a time, nearest first, and has an answer after each, so one pass
/// serves every k. It keeps its storage from one query to the next.
pub trait Rule: Clone + Debug + Send + Sync {
    /// What a training row holds and a prediction is: a class's code, or a number.
    type Value: Copy + Debug + Default + Send + Sync;

    /// Refuses values that the rule cannot combine.
    fn check(_values: &[Self::Value]) -> Result<(), Error> {
        Ok(())
    }

    /// Forgets all neighbours.
    fn clear(&mut self);

    /// Takes the next neighbour, in constant time. A weight that is not positive counts for nothing.
    fn add(&mut self, value: Self::Value, weight: f64);

    /// The prediction so far, or `None` if no neighbour has counted.
    fn answer(&self) -> Option<Self::Value>;

    /// The prediction from these values and weights alone.
    ///
    /// ```
    /// # use knn_model::{Mean, Rule, Weights};
    /// let weights = Weights::Distance.of([1.0, 4.0]);
    /// assert_eq!(Mean::default().combine([10.0, 20.0].into_iter().zip(weights)), Some(12.0));
    /// ```
    fn combine(
        &mut self,
        neighbors: impl IntoIterator<Item = (Self::Value, f64)>,
    ) -> Option<Self::Value> {
        self.clear();
        neighbors.into_iter().for_each(|(value, weight)| self.add(value, weight));
        self.answer()
    }
}
