//! The search of an inverted index.
//!
//! The plain algorithm adds up each row's overlap with the query, and measures the rows that it
//! cannot rule out. [`bound`](super::bound) defines the terms.
//!
//! ```text
//! for each column of the query:
//!     for each row in that column's list: add to the row's score
//! for each row:
//!     if its key reaches the bar of the present limit: measure it, and offer it
//! ```
//!
//! Scores only ever discard rows. Every distance in an answer comes from the metric itself.
//!
//! 1. Rows are scored a segment at a time, so that the scores stay in the cache.
//! 2. One vector pass finds each group's highest key, its *ceiling*. The best row of each of the k
//!    best groups is measured first, which brings the limit close to its final value. After that, only
//!    the groups whose ceilings reach the bar are looked at again.
//! 3. Short lists are added first. Before each level of longer ones, the search counts the groups
//!    that would reach the bar if the remaining lists were as good as they can be. If measuring those
//!    is cheaper than adding the lists, it skips them. Most postings of a text are in the lists of its
//!    commonest words, which weigh the least. The very longest lists are dense, and are added with
//!    vector instructions.
//! 4. Once all lists are added, a row that none of them had shares no column with the query. Its
//!    distance follows from its mass, and under cosine and Jaccard distance and the inner product only
//!    the first k such rows can count.

use std::cell::Cell;
use std::ops::Range;

use knn_metric::metric::SparseMetric;
use knn_metric::{Float, SparsePoints, SparseRow};

use super::Postings;
use super::bound::{Bar, Bound};
use super::lists::List;
use super::scores::{GROUP, Keys, Posting, SEGMENT, Scores, list_reaching};
use crate::collect::{Best, Goal};
use crate::simd::{InstructionSet, baseline, prefetch};

// These were chosen by timing the words and the trigrams of short texts. None changes an answer.
/// Looking for lists to skip takes about as long as adding one posting for this many rows.
const ROWS_PER_POSTING: usize = 6;
/// Adding this many rows of a dense list takes as long as adding one posting.
const DENSE_PER_POSTING: usize = 6;
/// The look seldom succeeds if those lists can give a typical row this share of a full overlap.
const MOST_SKIPPED: f32 = 0.25;
/// Measuring an open group takes as long as adding this many postings, and two more for each value.
const POSTINGS_PER_GROUP: usize = 40;
/// Rows are measured once this many are waiting. More overlap their waits for memory, and fewer let
/// the limit fall sooner.
const MEASURED_TOGETHER: usize = 8;

/// One of the query's columns.
struct Term<'a> {
    /// The part of its list that is in the present segment, and the part after that.
    here: &'a [Posting],
    later: &'a [Posting],
    /// If the list is dense, its weights from the present segment on.
    dense: &'a [f32],
    /// At how many levels the list is long.
    levels: usize,
    weight: f32,
    /// The most that this term and all later ones add to any overlap, and the query's mass in them.
    cap: f64,
    mass: f64,
}

/// The working memory that a thread keeps between searches.
struct Scratch {
    scores: Box<Scores>,
    ceilings: Vec<f32>,
    /// Some groups, each with its ceiling.
    groups: Vec<(f32, u32)>,
    /// The rows that are about to be measured.
    rows: Vec<usize>,
}

thread_local! {
    static SCRATCH: Cell<Option<Scratch>> = const { Cell::new(None) };
}

pub(super) struct Walk<'a, 'g, T: Float, const COUNTING: bool> {
    pub points: &'a SparsePoints<T>,
    pub postings: &'a Postings,
    pub set: InstructionSet,
    pub query: SparseRow<'a, T>,
    pub bound: Bound,
    pub goal: &'a Goal<'g, T>,
    pub best: &'a mut Best<'g, T, COUNTING>,
}

impl<'a, T: Float, const COUNTING: bool> Walk<'a, '_, T, COUNTING> {
    pub fn run(&mut self) {
        // A search that runs inside another, as from a user's filter, gets new memory.
        let mut scratch = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Scratch {
            scores: Scores::new(),
            ceilings: Vec::new(),
            groups: Vec::new(),
            rows: Vec::new(),
        });
        let (mut terms, mut values_read) = (self.terms(), 0);
        for start in (0..self.points.len()).step_by(SEGMENT) {
            let rows = start..self.points.len().min(start + SEGMENT);
            for term in &mut terms {
                let len = match rows.end == self.points.len() {
                    true => term.later.len(),
                    false => term.later.partition_point(|&[row, _]| (row as usize) < rows.end),
                };
                (term.here, term.later) = term.later.split_at(len);
                if start > 0 {
                    term.dense = term.dense.get(SEGMENT..).unwrap_or_default();
                }
            }
            if self.goal.is_cancelled_after(rows.len() + cost_of_adding(&terms), &mut values_read) {
                break;
            }
            self.search_segment(rows, &terms, &mut scratch);
        }
        let _ = SCRATCH.try_with(|kept| kept.set(Some(scratch)));
    }

    /// The query's columns that any row has, those with short lists first.
    fn terms(&self) -> Vec<Term<'a>> {
        let postings = self.postings;
        let mut terms = Vec::with_capacity(self.query.columns.len());
        for (column, value) in self.query.entries() {
            let (list, weight) = (postings.list(column), postings.scaling.weight(value.to_f64()));
            let List { postings: later, dense, peak } = list;
            let cap = match postings.scaling.metric {
                SparseMetric::Manhattan => f64::from(weight.abs().min(peak)),
                _ => f64::from(weight.abs()) * f64::from(peak),
            };
            let (levels, mass) =
                (postings.levels_of(&list), postings.scaling.mass_of(value.to_f64()));
            terms.extend((peak > 0.0).then_some(Term {
                here: &[],
                later,
                dense,
                levels,
                weight,
                cap,
                mass,
            }));
        }
        terms.sort_unstable_by_key(|term| term.levels);
        for at in (1..terms.len()).rev() {
            terms[at - 1].cap += terms[at].cap;
            terms[at - 1].mass += terms[at].mass;
        }
        terms
    }

    fn search_segment(&mut self, rows: Range<usize>, terms: &[Term], scratch: &mut Scratch) {
        scratch.scores.reset(self.set, rows.len());
        scratch.ceilings.resize(rows.len().div_ceil(GROUP), 0.0);
        let mut remaining = terms;
        for level in terms.chunk_by(|a, b| a.levels == b.levels) {
            let skipped = cost_of_adding(remaining);
            if self.may_skip(remaining, skipped, rows.len()) {
                let keys = self.open_groups(&rows, remaining, scratch);
                let open = scratch.groups.len();
                if 2 * open < scratch.ceilings.len() && open * self.cost_of_a_group() < skipped {
                    return self.measure_groups(rows.start, keys, scratch, |_, _| true);
                }
            }
            for (at, term) in level.iter().enumerate() {
                let next = level.get(at + 1).map_or(&[][..], |next| next.here);
                match self.postings.scaling.metric {
                    SparseMetric::Manhattan => {
                        scratch.scores.add_minima(term.here, next, term.weight)
                    }
                    _ => scratch.scores.add_products(term.here, next, term.weight),
                }
            }
            let dense = level.iter().filter(|term| !term.dense.is_empty());
            let dense = Vec::from_iter(dense.map(|term| (term.dense, term.weight)));
            let by_minima = self.postings.scaling.metric == SparseMetric::Manhattan;
            scratch.scores.add_dense(self.set, &dense, by_minima);
            remaining = &remaining[level.len()..];
        }
        let keys = self.open_groups(&rows, &[], scratch);
        self.measure_groups(rows.start, keys, scratch, Scores::is_touched);
        self.offer_untouched(rows.start, keys, scratch);
    }

    /// Whether it is worth a pass to find out if the `remaining` lists can be skipped.
    fn may_skip(&self, remaining: &[Term], postings: usize, rows: usize) -> bool {
        let Some(level) = remaining[0].levels.checked_sub(1) else { return false };
        let typical = remaining[0].mass.sqrt() as f32 * self.postings.masses.mean_tails[level];
        let whole = self.bound.mass.sqrt() as f32 * self.postings.masses.mean_root;
        postings * ROWS_PER_POSTING > rows
            && typical.min(remaining[0].cap as f32) < MOST_SKIPPED * whole
    }

    /// How many postings can be added in the time that it takes to measure an open group's rows.
    fn cost_of_a_group(&self) -> usize {
        let values = self.query.columns.len() + self.points.columns().len() / self.points.len();
        POSTINGS_PER_GROUP + 2 * values
    }

    /// Finds the ceilings, lowers the limit, and lists the groups that then still reach the bar.
    fn open_groups(
        &mut self,
        rows: &Range<usize>,
        remaining: &[Term],
        scratch: &mut Scratch,
    ) -> Keys<'a> {
        let level = remaining.first().map_or(0, |term| term.levels - 1);
        let mut keys = Keys {
            cap: remaining.first().map_or(0.0, |term| term.cap as f32),
            root: remaining.first().map_or(0.0, |term| term.mass.sqrt() as f32),
            slope: self.bar().slope,
            tails: &self.postings.masses.tails[level][rows.start..],
            masses: &self.postings.masses.scaled[rows.start..],
        };
        scratch.scores.ceilings(self.set, &keys, &mut scratch.ceilings);
        if self.goal.k <= scratch.ceilings.len() {
            self.measure_best_rows(rows.start, &keys, scratch);
        }
        let bar = self.bar();
        // Only Jaccard's slope depends on the limit.
        if bar.slope > keys.slope {
            keys.slope = bar.slope;
            scratch.scores.ceilings(self.set, &keys, &mut scratch.ceilings);
        }
        scratch.list_groups(self.set, bar.least);
        keys
    }

    /// Measures the row with the highest key in each of the k best groups.
    fn measure_best_rows(&mut self, first_row: usize, keys: &Keys, scratch: &mut Scratch) {
        let k = self.goal.k;
        // The highest ceiling of each of some sets of groups. At least k groups reach the k-th of them.
        let sets = (2 * k).next_multiple_of(16).min(scratch.ceilings.len());
        let mut highest = vec![f32::MIN; sets];
        for ceilings in scratch.ceilings.chunks(sets) {
            highest.iter_mut().zip(ceilings).for_each(|(high, &other)| *high = high.greater(other));
        }
        let least = *highest.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1;
        scratch.list_groups(self.set, least.max(self.bar().least));
        if scratch.groups.len() > k {
            scratch.groups.select_nth_unstable_by(k, |a, b| b.0.total_cmp(&a.0));
        }
        for &(ceiling, group) in scratch.groups.iter().take(k) {
            let mask = scratch.scores.reaching(self.set, keys, group as usize, ceiling);
            scratch.rows.extend(rows_of(first_row, group as usize, mask).next());
        }
        self.measure_rows(&mut scratch.rows, &mut scratch.scores);
    }

    /// Measures the `wanted` rows that reach the bar, from the best of the listed groups on.
    fn measure_groups(
        &mut self,
        first_row: usize,
        keys: Keys,
        Scratch { scores, groups, rows, .. }: &mut Scratch,
        wanted: impl Fn(&Scores, usize) -> bool,
    ) {
        groups.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for &(ceiling, group) in &*groups {
            // A steeper slope only lowers the keys, so the ceilings still hold.
            let Bar { slope, least } = self.bar();
            if ceiling < least {
                break;
            }
            let mask = scores.reaching(self.set, &Keys { slope, ..keys }, group as usize, least);
            rows.extend(
                rows_of(first_row, group as usize, mask).filter(|&row| wanted(scores, row)),
            );
            if rows.len() >= MEASURED_TOGETHER {
                self.measure_rows(rows, scores);
            }
        }
        self.measure_rows(rows, scores);
    }

    /// Offers the rows that have no column in common with the query, if they can be within the limit.
    fn offer_untouched(&mut self, first_row: usize, keys: Keys, scratch: &mut Scratch) {
        let (metric, least) = (self.postings.scaling.metric, self.bar().least);
        if least > 0.0 {
            return;
        }
        let mass = metric.mass(self.query);
        let all_tie = match metric {
            SparseMetric::Cosine | SparseMetric::Jaccard => mass > 0.0,
            _ => metric == SparseMetric::InnerProduct,
        };
        let mut room = if all_tie { self.goal.k } else { usize::MAX };
        scratch.list_groups(self.set, least);
        for &(_, group) in &scratch.groups {
            let mask = scratch.scores.reaching(self.set, &keys, group as usize, self.bar().least);
            for row in rows_of(first_row, group as usize, mask) {
                if !scratch.scores.is_touched(row) && self.goal.allows(row as u32) {
                    self.best.visit(1);
                    self.best
                        .offer(metric.apart(mass, self.postings.masses.exact[row]), row as u32);
                    room -= 1;
                    if room == 0 {
                        return;
                    }
                }
            }
        }
    }

    /// Offers the `rows`, and leaves that list empty. All are fetched first, so that the waits overlap.
    fn measure_rows(&mut self, rows: &mut Vec<usize>, scores: &mut Scores) {
        rows.iter().for_each(|&row| scores.retire(row));
        rows.retain(|&row| self.goal.allows(row as u32));
        for point in rows.iter().map(|&row| self.points.row(row)) {
            prefetch_start(point.columns);
            prefetch_start(point.values);
        }
        self.best.visit(rows.len());
        for row in rows.drain(..) {
            let distance =
                self.postings.scaling.metric.reduced_distance(self.query, self.points.row(row));
            self.best.offer(distance, row as u32);
        }
    }

    #[inline]
    fn bar(&self) -> Bar {
        self.bound.bar(self.best.limit())
    }
}

impl Scratch {
    /// Lists the groups whose ceilings are at least `least`, in ascending order.
    fn list_groups(&mut self, set: InstructionSet, least: f32) {
        self.groups.clear();
        list_reaching(set, &self.ceilings, least, &mut self.groups);
    }
}

/// Starts fetching the first few cache lines of `values`. The processor goes on from there by itself.
fn prefetch_start<E>(values: &[E]) {
    values
        .iter()
        .step_by(64 / size_of::<E>())
        .take(8)
        .for_each(|value| prefetch(baseline(), value));
}

/// The time that adding these terms takes, in postings.
fn cost_of_adding(terms: &[Term]) -> usize {
    terms
        .iter()
        .map(|term| term.here.len() + term.dense.len().min(SEGMENT) / DENSE_PER_POSTING)
        .sum()
}

/// The rows of a group whose bits are set in `mask`.
fn rows_of(first_row: usize, group: usize, mask: u64) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    let bits = masks.take_while(|&mask| mask != 0).map(u64::trailing_zeros);
    bits.map(move |bit| first_row + group * GROUP + bit as usize)
}
