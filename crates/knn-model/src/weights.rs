use crate::names::names;
use crate::{Float, unit_of};

/// How much each neighbour counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Weights {
    /// All the same.
    #[default]
    Uniform,
    /// In proportion to 1/d. If any neighbour is at distance 0, those alone count.
    Distance,
}

names!(Weights, "weights", Uniform = "uniform", Distance = "distance");

impl Weights {
    /// The weights of neighbours at these distances, which must come nearest first.
    /// Only their ratios have meaning.
    ///
    /// ```
    /// # use knn_model::Weights;
    /// assert!(Weights::Distance.of([2.0, 4.0, 8.0]).eq([1.0, 0.5, 0.25]));
    /// assert!(Weights::Distance.of([0.0, 0.0, 8.0]).eq([1.0, 1.0, 0.0]));
    /// ```
    #[inline]
    pub fn of<T: Float>(self, distances: impl IntoIterator<Item = T>) -> impl Iterator<Item = f64> {
        let mut distances = distances.into_iter().map(T::to_f64).peekable();
        let nearest = distances.peek().copied().unwrap_or_default();
        let uniform = self == Self::Uniform || nearest == f64::INFINITY;
        // A power of two over d rounds as 1/d does, and cannot overflow.
        let unit = unit_of(nearest).min(nearest);
        distances
            .map(move |distance| if uniform || distance == 0.0 { 1.0 } else { unit / distance })
    }
}
