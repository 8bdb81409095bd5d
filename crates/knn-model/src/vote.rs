use rustc_hash::FxHashMap;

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

/// Codes below this are found without hashing.
const DIRECT: usize = 64;

/// A weighted vote among class codes. It takes neighbours nearest first, has an answer after each,
/// and costs O(k), however many classes there are.
///
/// ```
/// # use knn_model::{Ties, Vote};
/// let neighbors = [(7, 1.0), (2, 1.0)];
/// assert_eq!(Vote::new(Ties::Nearest).combine(neighbors), Some(7));
/// assert_eq!(Vote::new(Ties::Lowest).combine(neighbors), Some(2));
/// ```
#[derive(Clone, Debug)]
pub struct Vote {
    ties: Ties,
    /// The classes that have a vote, in order of arrival.
    classes: Vec<u32>,
    direct: [Count; DIRECT],
    hashed: FxHashMap<u32, Count>,
    leader: (u32, Count),
    total: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    weight: f64,
    /// The lowest wins a tie.
    precedence: u32,
}

impl Vote {
    /// An empty vote under this tie rule.
    pub fn new(ties: Ties) -> Self {
        let (classes, hashed, leader) = Default::default();
        Self { ties, classes, direct: [Count::default(); DIRECT], hashed, leader, total: 0.0 }
    }

    /// Forgets all neighbours, and keeps the storage.
    #[inline]
    pub fn clear(&mut self) {
        for class in self.classes.drain(..) {
            self.direct[class as usize % DIRECT].weight = 0.0;
        }
        self.hashed.clear();
        (self.leader, self.total) = Default::default();
    }

    /// Takes the next neighbour. A weight that is not positive counts for nothing.
    #[inline]
    pub fn add(&mut self, class: u32, weight: f64) {
        if weight > 0.0 {
            let count = match self.direct.get_mut(class as usize) {
                Some(count) => count,
                None => self.hashed.entry(class).or_default(),
            };
            if count.weight == 0.0 {
                count.precedence = match self.ties {
                    Ties::Nearest => self.classes.len() as u32,
                    Ties::Lowest => class,
                };
                self.classes.push(class);
            }
            count.weight += weight;
            self.total += weight;
            // No other count has changed, so only this class can take the lead.
            let leader = self.leader.1;
            if (count.weight, leader.precedence) > (leader.weight, count.precedence) {
                self.leader = (class, *count);
            }
        }
    }

    /// The winner so far, or `None` if no neighbour has counted.
    #[inline]
    pub fn answer(&self) -> Option<u32> {
        (self.total > 0.0).then_some(self.leader.0)
    }

    /// The winner among these classes and weights alone.
    #[inline]
    pub fn combine(&mut self, neighbors: impl IntoIterator<Item = (u32, f64)>) -> Option<u32> {
        self.clear();
        neighbors.into_iter().for_each(|(class, weight)| self.add(class, weight));
        self.answer()
    }

    /// Each class that has a vote, with its share of all votes, by its nearest member.
    pub fn shares(&self) -> impl Iterator<Item = (u32, f64)> {
        self.classes.iter().map(|&class| {
            let count = self.direct.get(class as usize).unwrap_or_else(|| &self.hashed[&class]);
            (class, count.weight / self.total)
        })
    }
}
