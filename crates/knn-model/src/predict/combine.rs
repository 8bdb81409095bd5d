//! Combines a query's weighted neighbours into a prediction: the winning class, or their average.

use std::ops::Range;
use std::sync::OnceLock;

use knn_index::Float;

use super::average::{Average, Distribution, Mean, weighted_quantile};
use super::class_weights::Classes;
use super::neighborhood::{Cut, Neighborhood};
use super::predictions::Predictions;
use super::rule::Rule;
use super::summary::{Column, Summary, Total};
use super::vote::{Precedence, SAME_VOTES, Ties, Vote};
use crate::search::{REST, TiedRows};

/// Which weights apply. If they give every neighbour zero, the next choice is tried.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weighting {
    Full,
    WithoutDistance,
    Equal,
}

/// One query's neighbours with their targets in one column.
pub(super) struct WeightedNeighbors<'a, T> {
    pub neighborhood: &'a Neighborhood<'a, T>,
    pub column: Column<'a>,
    pub classes: &'a Classes,
    /// The summary of each group of duplicates.
    pub summaries: &'a [Summary],
    /// The summary of all training rows, which is made when a list first ends with the rest of them.
    pub whole: &'a OnceLock<Summary>,
    pub weighting: Weighting,
    /// Whether neither rows nor classes have weights.
    pub is_plain: bool,
}

/// What an entry consists of.
enum Term<'a> {
    Row(usize),
    Duplicates { rows: &'a [u32], summary: &'a Summary, left_out: Option<usize> },
}

impl<'a, T: Float> WeightedNeighbors<'a, T> {
    /// Chooses the first weighting under which some neighbour in `cut` counts.
    #[inline]
    pub fn ensure_weight(&mut self, cut: &Cut) {
        for weighting in [Weighting::Full, Weighting::WithoutDistance, Weighting::Equal] {
            self.weighting = weighting;
            if (0..cut.tied.end).any(|entry| self.counts(entry)) {
                return;
            }
        }
    }

    /// Whether an entry has any weight.
    #[inline]
    pub fn counts(&self, entry: usize) -> bool {
        let mut counts = false;
        self.each_total(entry..entry + 1, |_, total, factor| counts |= factor * total.weight > 0.0);
        counts
    }

    /// The training rows of an entry, each with its weight.
    pub fn each_row(&self, entry: usize, mut take: impl FnMut(usize, f64)) {
        let mut take = |row| {
            let total = self.total_of(row);
            take(row, total.weight * self.factor(entry, total.class));
        };
        self.each_term(entry, |term| match term {
            Term::Row(row) => take(row),
            Term::Duplicates { rows, left_out, .. } => others(rows, left_out).for_each(&mut take),
        });
    }

    /// Gives `take` each entry, the total of each of its classes, and the factor of that total.
    #[inline(always)]
    fn each_total(&self, entries: Range<usize>, mut take: impl FnMut(usize, Total, f64)) {
        // The usual case, of single rows that have no weights of their own, is kept simple and quick.
        // Measured gain: 2 times, in a sweep over 30 values of k and three kinds of weights.
        let Neighborhood { entries: rows, weights, .. } = self.neighborhood;
        if self.is_plain && self.neighborhood.has_single_rows() && self.weighting == Weighting::Full
        {
            for entry in entries {
                take(entry, self.column.unweighted().total(rows[entry]), weights[entry]);
            }
        } else {
            self.each_weighted_total(entries, &mut take);
        }
    }

    fn each_weighted_total(&self, entries: Range<usize>, take: &mut dyn FnMut(usize, Total, f64)) {
        for entry in entries {
            let mut take = |total: Total| take(entry, total, self.factor(entry, total.class));
            if let Some(totals) = self.totals_of_the_rest(entry) {
                totals.into_iter().filter(|total| total.weight > 0.0).for_each(take);
                continue;
            }
            self.each_term(entry, |term| match term {
                Term::Row(row) => take(self.total_of(row)),
                Term::Duplicates { summary, left_out, .. } => {
                    let totals = summary.totals(left_out.map(|row| self.total_of(row)));
                    totals.filter(|total| total.weight > 0.0).for_each(&mut take);
                }
            });
        }
    }

    /// If `entry` is the [`REST`], its totals follow from those of all rows, where that serves.
    fn totals_of_the_rest(&self, entry: usize) -> Option<Vec<Total>> {
        if self.neighborhood.entries[entry] != REST || self.weighting == Weighting::Equal {
            return None;
        }
        let whole =
            self.whole.get_or_init(|| Summary::new(self.neighborhood.candidates(), self.column));
        whole.totals_without(&self.neighborhood.outside_the_rest(), self.column)
    }

    /// A group of duplicates is taken by its summary where that serves, and otherwise row by row.
    #[inline]
    fn each_term(&self, entry: usize, mut take: impl FnMut(Term<'a>)) {
        let Neighborhood { entries, duplicates, own_row, .. } = self.neighborhood;
        if entries[entry] == REST {
            let mut outside = self.neighborhood.outside_the_rest().into_iter().peekable();
            let rows =
                self.neighborhood.candidates().filter(|row| outside.next_if_eq(row).is_none());
            return rows.for_each(|row| take(Term::Row(row)));
        }
        let Some((large_group, rows)) =
            duplicates.and_then(|duplicates| duplicates.get(entries[entry]))
        else {
            return take(Term::Row(entries[entry]));
        };
        let summary = &self.summaries[large_group];
        let left_out = own_row.filter(|&row| rows.binary_search(&(row as u32)).is_ok());
        let dominates = left_out.is_some_and(|row| summary.is_dominated_by(self.total_of(row)));
        if dominates || self.weighting == Weighting::Equal {
            others(rows, left_out).for_each(|row| take(Term::Row(row)));
        } else {
            take(Term::Duplicates { rows, summary, left_out });
        }
    }

    #[inline]
    fn total_of(&self, row: usize) -> Total {
        if self.weighting == Weighting::Equal { self.column.unweighted() } else { self.column }
            .total(row)
    }

    /// The weight by distance times the weight by class.
    #[inline]
    fn factor(&self, entry: usize, class: u32) -> f64 {
        let by_class = || self.classes.weight(class, self.own_class());
        match self.weighting {
            Weighting::Full => self.neighborhood.weights[entry] * by_class(),
            Weighting::WithoutDistance => by_class(),
            Weighting::Equal => 1.0,
        }
    }

    #[inline]
    fn own_class(&self) -> Option<u32> {
        let own_row = self.neighborhood.own_row.filter(|_| self.neighborhood.context.is_refit);
        self.column.codes.get(own_row?).copied()
    }

    #[inline]
    fn vote(&self, entries: Range<usize>, vote: &mut Vote) {
        self.each_total(
            entries,
            #[inline(always)]
            |entry, Total { class, weight, .. }, factor| {
                vote.add_with(class, factor * weight, || match self.neighborhood.tied_rows {
                    TiedRows::First => Precedence::new(entry, 0),
                    TiedRows::Share => {
                        let size = self.classes.size(class, self.own_class());
                        Precedence::new(self.neighborhood.first_at_same_distance(entry), size)
                    }
                });
            },
        );
    }

    #[inline]
    fn average(&self, entries: Range<usize>, mean: &mut Mean) {
        self.each_total(entries, |_, total, factor| {
            mean.add(factor * total.sum, factor * total.weight)
        });
    }
}

fn others(rows: &[u32], left_out: Option<usize>) -> impl Iterator<Item = usize> {
    rows.iter().map(|&row| row as usize).filter(move |&row| Some(row) != left_out)
}

/// A thread's storage for combining, which is kept from query to query.
pub(super) struct Combiner {
    average: Average,
    /// The vote of the rows that count whole, and that of the rows that share the last places.
    nearer: Vote,
    tied: Vote,
    single_rows: Distribution,
}

impl Default for Combiner {
    fn default() -> Self {
        let vote = Vote::new(Ties::default());
        let single_rows = Distribution::default();
        Self { average: Average::default(), nearer: vote.clone(), tied: vote, single_rows }
    }
}

impl Combiner {
    #[inline]
    pub fn set_rule(&mut self, rule: &Rule) {
        let tolerance = if rule.tied_rows == TiedRows::Share { SAME_VOTES } else { 0.0 };
        self.average = rule.average;
        self.nearer.set_rule(rule.ties, tolerance);
        self.tied.set_rule(rule.ties, tolerance);
    }

    /// Appends the prediction at each of the ascending `cuts` to its position in `out`. A vote or a
    /// mean takes one pass over the neighbours for all cuts together.
    #[inline]
    pub fn combine<T: Float>(
        &mut self,
        neighbors: &WeightedNeighbors<'_, T>,
        cuts: &[Cut],
        out: &mut [Predictions],
    ) {
        // The cuts ascend, so `nearer` only gains entries. It holds the first `counted` of them. `tied`
        // holds those in `tied_range`, and is made anew when that range changes.
        let (mut counted, mut tied_range) = (0, 0..0);
        let (mut nearer, mut tied) = (Mean::default(), Mean::default());
        let is_vote = !neighbors.column.codes.is_empty();
        self.nearer.clear();
        self.tied.clear();
        for (cut, out) in cuts.iter().zip(out) {
            let newly_whole = std::mem::replace(&mut counted, cut.tied.start)..cut.tied.start;
            let range_changes =
                tied_range != cut.tied && !(tied_range.is_empty() && cut.tied.is_empty());
            tied_range = cut.tied.clone();
            if is_vote {
                neighbors.vote(newly_whole, &mut self.nearer);
                if range_changes {
                    self.tied.clear();
                    neighbors.vote(tied_range.clone(), &mut self.tied);
                }
                let outcome = self.nearer.plus(&self.tied, cut.fraction);
                out.push_class(outcome.winner(), outcome.shares());
            } else if let Average::Quantile(level) = self.average {
                out.push_number(self.quantile(neighbors, cut, level));
            } else {
                neighbors.average(newly_whole, &mut nearer);
                if range_changes {
                    tied = Mean::default();
                    neighbors.average(tied_range.clone(), &mut tied);
                }
                out.push_number(nearer.plus(tied, cut.fraction));
            }
        }
    }

    fn quantile<T: Float>(
        &mut self,
        neighbors: &WeightedNeighbors<'_, T>,
        cut: &Cut,
        level: f64,
    ) -> Option<f64> {
        let pair = |row: usize| (neighbors.column.numbers[row], neighbors.total_of(row).weight);
        let mut parts = Vec::new();
        self.single_rows.clear();
        for entry in 0..cut.tied.end {
            let factor = neighbors.factor(entry, 0) * cut.fraction_of(entry);
            neighbors.each_term(entry, |term| match term {
                Term::Row(row) => self.single_rows.push(pair(row).0, factor * pair(row).1),
                Term::Duplicates { rows, summary, left_out } => {
                    let numbers = summary.distribution(rows, neighbors.column);
                    parts.push(numbers.part(factor, left_out.map(pair)));
                }
            });
        }
        self.single_rows.sort();
        if parts.is_empty() {
            return weighted_quantile(&[self.single_rows.part(1.0, None)], level);
        }
        parts.extend((!self.single_rows.is_empty()).then(|| self.single_rows.part(1.0, None)));
        weighted_quantile(&parts, level)
    }
}
