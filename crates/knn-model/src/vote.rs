use rustc_hash::FxHashMap;

use crate::Rule;
use crate::names::names;

/// Which class wins a tied vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ties {
    /// The tied class with the nearest member, so that renaming classes changes nothing.
    #[default]
    Nearest,
    /// The smallest tied label, as in scikit-learn.
    Lowest,
}

names!(Ties, "tie rule", Nearest = "nearest", Lowest = "lowest");

/// A weighted vote among class codes. It costs O(k), however many classes there are.
///
/// ```
/// # use knn_model::{Rule, Ties, Vote};
/// let neighbors = [(7, 1.0), (2, 1.0)];
/// assert_eq!(Vote::new(Ties::Nearest).combine(neighbors), Some(7));
/// assert_eq!(Vote::new(Ties::Lowest).combine(neighbors), Some(2));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Vote {
    ties: Ties,
    counts: FxHashMap<u32, Count>,
    leader: Count,
    total: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    weight: f64,
    class: u32,
    /// The lowest wins a tie.
    precedence: u32,
}

impl Vote {
    /// An empty vote under this tie rule.
    pub fn new(ties: Ties) -> Self {
        Self { ties, ..Self::default() }
    }

    /// Each class that has a vote, with its share of all votes, in no particular order.
    pub fn shares(&self) -> impl Iterator<Item = (u32, f64)> {
        self.counts.values().map(|count| (count.class, count.weight / self.total))
    }
}

impl Rule for Vote {
    type Value = u32;

    #[inline]
    fn clear(&mut self) {
        self.counts.clear();
        (self.leader, self.total) = Default::default();
    }

    #[inline]
    fn add(&mut self, class: u32, weight: f64) {
        if weight > 0.0 {
            let precedence = match self.ties {
                Ties::Nearest => self.counts.len() as u32,
                Ties::Lowest => class,
            };
            let count =
                self.counts.entry(class).or_insert(Count { weight: 0.0, class, precedence });
            count.weight += weight;
            self.total += weight;
            // No other count has changed, so only this class can take the lead.
            if (count.weight, self.leader.precedence) > (self.leader.weight, count.precedence) {
                self.leader = *count;
            }
        }
    }

    #[inline]
    fn answer(&self) -> Option<u32> {
        (self.total > 0.0).then_some(self.leader.class)
    }
}
