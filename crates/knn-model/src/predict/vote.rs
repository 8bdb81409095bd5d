use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use strum::{Display, VariantArray, VariantNames};

use crate::error::{Error, option_names};

/// Which class wins a tied vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ties {
    /// The tied class with the nearest member. If several have one equally near, the class with
    /// the most training rows wins, and then the smallest label. Under
    /// [`TiedRows::First`](super::TiedRows::First), the member that is the earliest row decides.
    #[default]
    Nearest,
    /// The smallest tied label, as in scikit-learn.
    Lowest,
}

option_names!(Ties, "tie rule");

/// Three rows that count a third each must tie with one that counts whole, however their sum
/// rounds. This is far above such rounding, and far below any real difference in a vote.
pub(super) const SAME_VOTES: f64 = 1e-11;

/// Codes below this are found without hashing.
const DIRECT: usize = 32;

/// A weighted vote among class codes. It takes neighbours nearest first, and an answer costs O(k),
/// however many classes there are.
///
/// ```
/// # use knn_model::{Ties, predict::Vote};
/// let neighbors = [(7, 1.0), (2, 1.0)];
/// assert_eq!(Vote::new(Ties::Nearest).combine(neighbors), Some(7));
/// assert_eq!(Vote::new(Ties::Lowest).combine(neighbors), Some(2));
/// ```
#[derive(Clone, Debug)]
pub struct Vote {
    ties: Ties,
    /// Two classes are tied if their weights differ by at most this fraction.
    tolerance: f64,
    /// The classes that have a vote, in order of arrival.
    classes: Vec<u32>,
    direct: [Candidate; DIRECT],
    hashed: FxHashMap<u32, Candidate>,
    total: f64,
}

/// Among tied classes, the one with the lowest precedence wins, and then the one with the lowest code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Precedence {
    /// The rank of the class's nearest member. Members at one distance may share a rank.
    nearest: u32,
    /// The class's training rows. The larger class comes first.
    size: Reverse<u32>,
}

impl Precedence {
    #[inline]
    pub fn new(nearest: usize, size: usize) -> Self {
        Self { nearest: nearest as u32, size: Reverse(size as u32) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Candidate {
    weight: f64,
    precedence: Precedence,
    class: u32,
}

impl Vote {
    /// An empty vote under this tie rule.
    pub fn new(ties: Ties) -> Self {
        let (classes, hashed) = Default::default();
        let direct = [Candidate::default(); DIRECT];
        Self { ties, tolerance: 0.0, classes, direct, hashed, total: 0.0 }
    }

    #[inline]
    pub(super) fn set_rule(&mut self, ties: Ties, tolerance: f64) {
        self.ties = ties;
        self.tolerance = tolerance;
    }

    /// Forgets all neighbours, and keeps the storage.
    #[inline]
    pub fn clear(&mut self) {
        for class in self.classes.drain(..) {
            self.direct[class as usize % DIRECT].weight = 0.0;
        }
        self.hashed.clear();
        self.total = 0.0;
    }

    /// Takes the next neighbour. A weight that is not positive counts for nothing.
    #[inline]
    pub fn add(&mut self, class: u32, weight: f64) {
        let arrival = self.classes.len();
        self.add_with(class, weight, || Precedence::new(arrival, 0));
    }

    /// The same, with the precedence that the class gets if this is its nearest member.
    #[inline(always)]
    pub(super) fn add_with(
        &mut self,
        class: u32,
        weight: f64,
        precedence: impl FnOnce() -> Precedence,
    ) {
        if weight > 0.0 {
            let candidate = match self.direct.get_mut(class as usize) {
                Some(candidate) => candidate,
                None => self.hashed.entry(class).or_default(),
            };
            if candidate.weight == 0.0 {
                let precedence =
                    if self.ties == Ties::Nearest { precedence() } else { Precedence::default() };
                *candidate = Candidate { weight: 0.0, precedence, class };
                self.classes.push(class);
            }
            candidate.weight += weight;
            self.total += weight;
        }
    }

    /// The winner so far, or `None` if no neighbour has counted.
    #[inline]
    pub fn answer(&self) -> Option<u32> {
        (self.total > 0.0).then(|| self.leader().class)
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
        self.candidates().map(|candidate| (candidate.class, candidate.weight / self.total))
    }

    /// The result of this vote together with a `fraction` of the votes of the `farther` rows.
    #[inline]
    pub(super) fn plus<'a>(&'a self, farther: &'a Self, fraction: f64) -> Outcome<'a> {
        let total = self.total + fraction * farther.total;
        let mut outcome = Outcome { nearer: self, farther, fraction, leader: self.leader(), total };
        for candidate in farther.candidates() {
            outcome.leader = outcome.leader.or_better(outcome.of(candidate.class), self.tolerance);
        }
        outcome
    }

    #[inline]
    fn leader(&self) -> Candidate {
        let better = |leader: Candidate, other| leader.or_better(other, self.tolerance);
        self.candidates().fold(Candidate::default(), better)
    }

    #[inline]
    fn candidates(&self) -> impl Iterator<Item = Candidate> {
        self.classes.iter().filter_map(|&class| self.candidate(class))
    }

    #[inline]
    fn candidate(&self, class: u32) -> Option<Candidate> {
        let found = self.direct.get(class as usize).or_else(|| self.hashed.get(&class));
        found.copied().filter(|candidate| candidate.weight > 0.0)
    }
}

impl Candidate {
    #[inline]
    fn or_better(self, other: Self, tolerance: f64) -> Self {
        let wins_a_tie = (other.precedence, other.class) <= (self.precedence, self.class);
        let wins = if self.is_tied_with(other, tolerance) {
            wins_a_tie
        } else {
            other.weight > self.weight
        };
        if wins { other } else { self }
    }

    #[inline]
    fn is_tied_with(self, other: Self, tolerance: f64) -> bool {
        (other.weight - self.weight).abs() <= tolerance * self.weight
    }
}

/// A vote of the rows that count whole, and of those that share the last places.
pub(super) struct Outcome<'a> {
    nearer: &'a Vote,
    farther: &'a Vote,
    fraction: f64,
    leader: Candidate,
    total: f64,
}

impl Outcome<'_> {
    #[inline]
    pub fn winner(&self) -> Option<u32> {
        (self.total > 0.0).then_some(self.leader.class)
    }

    /// Each class with its share. Those that are tied with the winner get the very same share, so
    /// that no other class seems to have won.
    #[inline]
    pub fn shares(&self) -> impl Iterator<Item = (u32, f64)> {
        let is_new = |class: &&u32| self.nearer.candidate(**class).is_none();
        let classes = self.nearer.classes.iter().chain(self.farther.classes.iter().filter(is_new));
        classes.map(|&class| {
            let candidate = self.of(class);
            let is_tied = self.leader.is_tied_with(candidate, self.nearer.tolerance);
            (class, (if is_tied { self.leader } else { candidate }.weight / self.total).min(1.0))
        })
    }

    #[inline]
    fn of(&self, class: u32) -> Candidate {
        let (nearer, farther) = (self.nearer.candidate(class), self.farther.candidate(class));
        let weight = |part: Option<Candidate>| part.map_or(0.0, |part| part.weight);
        let weight = weight(nearer) + self.fraction * weight(farther);
        Candidate { weight, ..nearer.or(farther).unwrap_or_default() }
    }
}
