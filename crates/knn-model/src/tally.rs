//! One query's way from its neighbours to its prediction.

use crate::average::{Mean, weighted_quantile};
use crate::class_weights::Learned;
use crate::weights::normalize;
use crate::{Average, Error, Float, NeighborList, Neighborhood, Task, Vote, Voter};

/// A thread's storage for a [`Voter`]'s work, kept from query to query.
pub(crate) struct Tally<'v> {
    voter: &'v Voter,
    classify: bool,
    /// The query's own training row, if it has one that was left out.
    pub own: Option<usize>,
    /// Each neighbour's weight by its distance.
    near: Vec<f64>,
    /// Each neighbour's value in one column, with its whole weight.
    pub says: Vec<(f64, f64)>,
    pub vote: Vote,
}

impl<'v> Tally<'v> {
    pub fn new(voter: &'v Voter) -> Self {
        let (classify, vote) = (voter.targets.task() == Task::Classify, Vote::new(voter.rule.ties));
        Self { voter, classify, own: None, near: Vec::new(), says: Vec::new(), vote }
    }

    /// Weighs the part of `list` that is in the neighbourhood. An error names row 0.
    #[inline]
    pub fn weigh<T: Float>(
        &mut self,
        list: NeighborList<'_, T>,
        neighborhood: Neighborhood,
    ) -> Result<(), Error> {
        let (weights, distances) = (&self.voter.rule.weights, list.distances);
        let (taken, width) = match neighborhood {
            Neighborhood::Within(radius) => {
                let radius = T::from_f64(radius);
                (distances.partition_point(|&distance| distance <= radius), radius)
            }
            Neighborhood::Nearest(k) => match distances.get(k) {
                Some(&next) => (k, next),
                None if weights.is_kernel() => return Err(Error::NoWidth { k }),
                None => (distances.len(), T::ZERO),
            },
        };
        self.near.clear();
        weights.fill(&distances[..taken], width.to_f64(), &mut self.near).map_err(refused)
    }

    /// Takes the caller's weights in place of those by distance. An error names row 0.
    pub fn accept<T: Float>(&mut self, weights: &[T]) -> Result<(), Error> {
        self.near.clear();
        self.near.extend(weights.iter().map(|weight| weight.to_f64()));
        normalize(&mut self.near).map_err(refused)
    }

    /// Gives each weighed neighbour its say in a column. If none has any, the weights by distance
    /// are dropped, and then if need be those by row and class.
    #[inline]
    pub fn hear(&mut self, rows: &[u32], column: usize) {
        let (voter, says) = (self.voter, &mut self.says);
        let (values, classes) = (voter.targets.values(column), &voter.class_weights[column]);
        let absent = self.own.and_then(|row| values.get(row).copied());
        let standing = |row: u32| {
            let by_row = voter.row_weights.as_ref().map_or(1.0, |weights| weights[row as usize]);
            by_row * classes.of(values[row as usize], absent)
        };
        let silent = |says: &[(f64, f64)]| !says.iter().any(|say| say.1 > 0.0);

        says.clear();
        says.extend(rows.iter().zip(&self.near).map(|(&row, &near)| (values[row as usize], near)));
        if voter.row_weights.is_some() || !matches!(classes, Learned::Equal) {
            says.iter_mut().zip(rows).for_each(|(say, &row)| say.1 *= standing(row));
            if silent(says) {
                says.iter_mut().zip(rows).for_each(|(say, &row)| say.1 = standing(row));
            }
        }
        if silent(says) {
            says.iter_mut().for_each(|say| say.1 = 1.0);
        }
    }

    /// The number or the class's code that the says come to.
    #[inline]
    pub fn decide(&mut self) -> Option<f64> {
        if let Average::Quantile(share) = self.voter.rule.average {
            return weighted_quantile(&mut self.says, share);
        }
        let mut answer = None;
        self.decide_each(&[self.says.len()], |_, found| answer = found);
        answer
    }

    /// Whether the first k says are what hearing the k nearest alone would give, for every k.
    pub fn is_incremental(&self) -> bool {
        let rule = &self.voter.rule;
        rule.weights.is_incremental()
            && rule.average == Average::Mean
            && self.says.first().is_some_and(|nearest| nearest.1 > 0.0)
    }

    /// In one pass, gives `take` the place of each of the ascending `ks`, and the vote or the mean
    /// of that many says.
    #[inline]
    pub fn decide_each(&mut self, ks: &[usize], mut take: impl FnMut(usize, Option<f64>)) {
        let (mut mean, mut taken) = (Mean::default(), 0);
        self.vote.clear();
        for (place, &k) in ks.iter().enumerate() {
            let more = &self.says[taken..k.min(self.says.len())];
            taken += more.len();
            if self.classify {
                more.iter().for_each(|&(code, weight)| self.vote.add(code as u32, weight));
                take(place, self.vote.answer().map(f64::from));
            } else {
                more.iter().for_each(|&(value, weight)| mean.add(value, weight));
                take(place, mean.answer());
            }
        }
    }
}

fn refused(weight: f64) -> Error {
    Error::NeighborWeight { row: 0, weight }
}
