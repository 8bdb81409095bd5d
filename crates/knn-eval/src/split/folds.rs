use std::sync::Arc;

use knn_model::{Labels, Targets, Task};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::assign::{Assignment, rows_by_code};
use super::time::in_order_of;
use super::{Grouping, Splits};
use crate::error::Error;

pub(crate) const MAX_REPEATS: usize = 1000;

/// A way to split rows for training and testing. Rows are shuffled with seed 0 unless told
/// otherwise, and a seed gives the same split on every platform.
///
/// A stratified split keeps each class's fraction in every fold, to within one row. A class may have
/// fewer rows than there are folds. Without classes, as in regression, it is the plain split.
///
/// ```
/// # use knn_eval::Folds;
/// let splits = Folds::stratified(2).unshuffled().split_labels(&['a', 'a', 'b', 'b'])?;
/// assert!(splits.tests().eq([[0, 2], [1, 3]]));
/// # Ok::<(), knn_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Folds {
    kind: Kind,
    stratified: bool,
    seed: Option<u64>,
    repeats: usize,
    /// Each row's group, as a code.
    groups: Option<Arc<[u32]>>,
    /// Whether each group is copies of one row. Such groups have one class, and can be stratified.
    are_copies: bool,
    /// Whether the groups were found and not given, so that the user could not know their number.
    are_found: bool,
    /// Each row's time, if the rows are not in order of time already.
    times: Option<Arc<[f64]>>,
    gap: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Count(usize),
    Holdout(f64),
    LeaveOneOut,
    TimeOrdered(usize),
    TimeOrderedHoldout(f64),
    Given(Arc<[(Vec<usize>, Vec<usize>)]>),
}

impl Folds {
    /// This many folds, whose sizes differ by at most one. Unshuffled, they are scikit-learn's.
    pub fn plain(folds: usize) -> Self {
        Self::of(Kind::Count(folds))
    }

    /// As [`plain`](Self::plain), and stratified.
    pub fn stratified(folds: usize) -> Self {
        Self { stratified: true, ..Self::plain(folds) }
    }

    /// One fold, which tests this fraction of the rows: the nearest whole number, and at least one.
    /// Unshuffled, they are the last rows.
    pub fn holdout(fraction: f64) -> Self {
        Self::of(Kind::Holdout(fraction))
    }

    /// As [`holdout`](Self::holdout), and stratified.
    pub fn stratified_holdout(fraction: f64) -> Self {
        Self { stratified: true, ..Self::holdout(fraction) }
    }

    /// One fold for each row, in order.
    pub fn leave_one_out() -> Self {
        Self::of(Kind::LeaveOneOut)
    }

    /// This many equal stretches of time at the end, each trained on all the rows before it, as in
    /// scikit-learn's `TimeSeriesSplit`. The rows are in order of time, unless they have
    /// [`times`](Self::times).
    pub fn time_ordered(folds: usize) -> Self {
        Self::of(Kind::TimeOrdered(folds))
    }

    /// One fold, which tests the latest rows and trains on those before them.
    pub fn time_ordered_holdout(fraction: f64) -> Self {
        Self::of(Kind::TimeOrderedHoldout(fraction))
    }

    /// Orders the rows of a time-ordered split by these times. Rows at one time stay together, so a
    /// stretch may start early, and one with nothing to train on or to test is left out.
    pub fn times(self, times: &[f64]) -> Self {
        Self { times: Some(times.into()), ..self }
    }

    /// Leaves this many rows unused between the training rows and the test rows of a time-ordered
    /// split. That keeps a target which looks ahead from reaching into the test.
    pub fn gap(self, rows: usize) -> Self {
        Self { gap: rows, ..self }
    }

    /// Your own training rows and test rows for each fold. A fold may not have a row in both.
    pub fn given(folds: Vec<(Vec<usize>, Vec<usize>)>) -> Self {
        Self::of(Kind::Given(folds.into()))
    }

    /// Splits this many times, with a new shuffle each time. The first is the unrepeated split.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Keeps the rows of each group on one side of every split, in place of stratifying. Folds come
    /// as near to equal as the groups allow, and leave-one-out leaves out a group at a time.
    pub fn grouped<G: Ord + Clone>(self, groups: &[G]) -> Self {
        Self {
            groups: Some(Labels::new(groups).into_parts().1.into()),
            are_copies: false,
            are_found: false,
            ..self
        }
    }

    /// Keeps the rows of the `grouping` together. If they are only copies, it still stratifies.
    /// If there are fewer groups than folds, each group is a fold.
    pub fn keeping_together(self, grouping: &Grouping) -> Self {
        match &grouping.groups {
            Some(groups) => Self {
                are_copies: !grouping.has_identifiers,
                are_found: true,
                ..self.grouped(groups)
            },
            None => self,
        }
    }

    /// Shuffles with this seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Takes the rows in their own order.
    pub fn unshuffled(self) -> Self {
        Self { seed: None, ..self }
    }

    /// Splits this many rows, which have no classes.
    pub fn split(&self, rows: usize) -> Result<Splits, Error> {
        self.split_codes(rows, None)
    }

    /// Splits the rows that have these labels. Renaming the classes changes nothing.
    pub fn split_labels<L: Ord + Clone>(&self, labels: &[L]) -> Result<Splits, Error> {
        self.split_codes(labels.len(), Some(Labels::new(labels).codes()))
    }

    /// Splits the rows that have these targets, by the classes of their first column if any.
    pub fn split_targets(&self, targets: &Targets) -> Result<Splits, Error> {
        let codes = (targets.task() == Task::Classify).then(|| targets.codes_in(0));
        self.split_codes(targets.len(), codes)
    }

    /// `holdout`, made to respect the groups or the order of time that these folds do.
    pub(crate) fn constrain_holdout(&self, holdout: &Self) -> Self {
        match (&self.kind, &holdout.kind) {
            (Kind::TimeOrdered(_), &Kind::Holdout(fraction)) => {
                Self { kind: Kind::TimeOrderedHoldout(fraction), ..self.clone() }
            }
            _ if holdout.groups.is_some() => holdout.clone(),
            _ => {
                Self { groups: self.groups.clone(), are_copies: self.are_copies, ..holdout.clone() }
            }
        }
    }

    /// The same way to split a selection of `rows` from `all` rows.
    pub(crate) fn among(&self, rows: &[usize], all: usize) -> Result<Self, Error> {
        self.check(all)?;
        let groups = self.groups.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        let times = self.times.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        let mut kind = self.kind.clone();
        if let Kind::Given(folds) = &mut kind {
            // They must be valid for all rows, and then lose those that are not selected.
            self.split(all)?;
            let mut positions = vec![None; all];
            rows.iter().enumerate().for_each(|(position, &row)| positions[row] = Some(position));
            let kept = |rows: &[usize]| rows.iter().filter_map(|&row| positions[row]).collect();
            *folds = folds.iter().map(|(train, test)| (kept(train), kept(test))).collect();
        }
        Ok(Self { kind, groups, times, ..self.clone() })
    }

    fn of(kind: Kind) -> Self {
        let (groups, times) = (None, None);
        Self {
            kind,
            stratified: false,
            seed: Some(0),
            repeats: 1,
            groups,
            are_copies: false,
            are_found: false,
            times,
            gap: 0,
        }
    }

    fn check(&self, rows: usize) -> Result<(), Error> {
        let shuffled =
            matches!(self.kind, Kind::Count(_) | Kind::Holdout(_)) && self.seed.is_some();
        let is_timed = matches!(self.kind, Kind::TimeOrdered(_) | Kind::TimeOrderedHoldout(_));
        match self.times.as_ref().map(|times| times.len()) {
            times if !is_timed && (times.is_some() || self.gap > 0) => {
                return Err(Error::NotTimeOrdered);
            }
            Some(times) if times != rows => return Err(Error::TimeCount { rows, times }),
            _ => {}
        }
        match (&self.kind, self.groups.as_ref().map(|groups| groups.len()), self.repeats) {
            (_, _, repeats) if !(1..=MAX_REPEATS).contains(&repeats) => {
                Err(Error::Repeats { repeats })
            }
            (_, _, 2..) if !shuffled => Err(Error::Unrepeatable),
            (kind, Some(_), _) if is_timed || matches!(kind, Kind::Given(_)) => {
                Err(Error::Ungroupable)
            }
            (_, Some(groups), _) if groups != rows => Err(Error::GroupCount { rows, groups }),
            (&Kind::Count(folds @ ..2) | &Kind::TimeOrdered(folds @ ..2), ..) => {
                Err(Error::TooFewFolds { folds })
            }
            (&Kind::Count(folds), ..) if folds > rows => Err(Error::TooManyFolds { folds, rows }),
            (&Kind::TimeOrdered(folds), ..) if folds >= rows => {
                Err(Error::TooManyFolds { folds: folds.saturating_add(1), rows })
            }
            (Kind::LeaveOneOut, ..) if rows < 2 => Err(Error::TooManyFolds { folds: 2, rows }),
            (&Kind::Holdout(fraction) | &Kind::TimeOrderedHoldout(fraction), ..)
                if !(fraction > 0.0 && fraction < 1.0) =>
            {
                Err(Error::Fraction { fraction })
            }
            (&Kind::Holdout(fraction) | &Kind::TimeOrderedHoldout(fraction), ..)
                if held_out(fraction, rows) >= rows =>
            {
                Err(Error::NoTrainingRows { fraction, rows })
            }
            _ => Ok(()),
        }
    }

    fn split_codes(&self, rows: usize, codes: Option<&[u32]>) -> Result<Splits, Error> {
        self.check(rows)?;
        let mut splits = Splits::with_room(rows, self.repeats)?;
        let assignment = |units: usize| match self.kind {
            Kind::Count(folds) if folds < rows || self.groups.is_some() => Assignment::Folds(folds),
            Kind::Holdout(fraction) => Assignment::Holdout(held_out(fraction, units)),
            _ => Assignment::LeaveOneOut,
        };
        match self.kind {
            Kind::Given(ref folds) => return splits.given(folds),
            Kind::TimeOrdered(folds) => {
                let size = rows / (folds + 1);
                return self.in_time(splits, (1..=folds).rev().map(|later| rows - later * size));
            }
            Kind::TimeOrderedHoldout(fraction) => {
                return self.in_time(splits, [rows - held_out(fraction, rows)].into_iter());
            }
            _ => {}
        }
        let is_each = assignment(rows) == Assignment::LeaveOneOut;
        let mut random = self.seed.filter(|_| !is_each).map(ChaCha8Rng::seed_from_u64);
        let codes = codes.filter(|_| self.stratified && !is_each);
        for repeat in 0..self.repeats {
            let mut order: Vec<_> = (0..rows).collect();
            if let Some(random) = &mut random {
                order.shuffle(random);
            }
            let (fold_of, folds) = match (self.groups.as_deref(), codes) {
                (Some(groups), Some(codes)) if self.are_copies => {
                    let groups = rows_by_code(order, groups);
                    assignment(groups.len()).stratified_groups(groups, codes, random.as_mut())?
                }
                (Some(groups), _) => {
                    let groups = rows_by_code(order, groups);
                    let assignment = match assignment(rows) {
                        Assignment::Folds(folds) if self.are_found => {
                            Assignment::Folds(folds.min(groups.len().max(2)))
                        }
                        assignment => assignment,
                    };
                    assignment.groups(groups, rows, random.as_mut(), repeat == 0)?
                }
                (None, Some(codes)) => assignment(rows).strata(rows_by_code(order, codes), rows),
                (None, None) => assignment(rows).strata(vec![order], rows),
            };
            splits.extend(&fold_of, folds);
        }
        Ok(splits)
    }

    /// Adds the folds whose test rows have these `starts` among the rows in order of time.
    fn in_time(
        &self,
        splits: Splits,
        starts: impl Iterator<Item = usize>,
    ) -> Result<Splits, Error> {
        let rows = splits.rows;
        let order = match &self.times {
            Some(times) => in_order_of(times, rows)?,
            None => Vec::from_iter(0..rows),
        };
        let first_at_same_time = |position: usize| match &self.times {
            Some(times) => order.partition_point(|&row| times[row] < times[order[position]]),
            None => position,
        };
        let bounds = Vec::from_iter(starts.map(first_at_same_time).chain([rows]));
        let folds = bounds
            .windows(2)
            .map(|test| (first_at_same_time(test[0].saturating_sub(self.gap)), test[0]..test[1]));
        let folds =
            Vec::from_iter(folds.filter(|(trained, test)| *trained > 0 && !test.is_empty()));
        if folds.is_empty() {
            return Err(Error::NoEarlierRows { gap: self.gap });
        }
        Ok(splits.time_ordered(order, folds))
    }
}

fn held_out(fraction: f64, rows: usize) -> usize {
    ((fraction * rows as f64).round() as usize).max(1)
}

#[test]
fn given_folds_follow_their_rows_into_a_selection() {
    let folds = Folds::given(vec![(vec![0, 1, 2], vec![3, 4])]).among(&[1, 2, 4], 5).unwrap();
    assert_eq!(folds, Folds::given(vec![(vec![0, 1], vec![2])]));
}
