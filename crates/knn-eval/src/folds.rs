use std::sync::Arc;

use knn_model::Classes;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::deal::{Deal, gather};
use crate::{Error, Splits, Targets, Task};

pub(crate) const MAX_REPEATS: usize = 1000;

/// A way to split rows for training and testing. Rows are shuffled with seed 0 unless told
/// otherwise, and a seed gives the same split on every platform.
///
/// A stratified split keeps each class's share in every fold, to within one row. A class may have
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
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Count(usize),
    Holdout(f64),
    LeaveOneOut,
    TimeOrdered(usize),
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

    /// For rows in order of time: this many equal stretches at the end, each trained on all the rows
    /// before it, as in scikit-learn's `TimeSeriesSplit`. Nothing is shuffled.
    pub fn time_ordered(folds: usize) -> Self {
        Self::of(Kind::TimeOrdered(folds))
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
        Self { groups: Some(Classes::encode(groups).1.into()), ..self }
    }

    /// Shuffles with this seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Deals the rows in their own order.
    pub fn unshuffled(self) -> Self {
        Self { seed: None, ..self }
    }

    /// Splits this many rows, which have no classes.
    pub fn split(&self, rows: usize) -> Result<Splits, Error> {
        self.split_codes(rows, None)
    }

    /// Splits the rows that have these labels. Renaming the classes changes nothing.
    pub fn split_labels<L: Ord + Clone>(&self, labels: &[L]) -> Result<Splits, Error> {
        self.split_codes(labels.len(), Some(&Classes::encode(labels).1))
    }

    /// Splits the rows that have these targets, by the classes of their first column if any.
    pub fn split_targets(&self, targets: &Targets) -> Result<Splits, Error> {
        let codes = || targets.values(0).iter().map(|&code| code as u32).collect::<Vec<_>>();
        self.split_codes(targets.len(), (targets.task() == Task::Classify).then(codes).as_deref())
    }

    /// `holdout`, made to respect the groups or the order of time that these folds do.
    pub(crate) fn guard(&self, holdout: &Self) -> Self {
        let groups = holdout.groups.clone().or_else(|| self.groups.clone());
        match self.kind {
            Kind::TimeOrdered(_) => Self { stratified: false, seed: None, ..holdout.clone() },
            _ => Self { groups, ..holdout.clone() },
        }
    }

    /// The same way to split a selection of `rows` from `all` rows.
    pub(crate) fn among(&self, rows: &[usize], all: usize) -> Result<Self, Error> {
        self.check(all)?;
        let groups = self.groups.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        let mut kind = self.kind.clone();
        if let Kind::Given(folds) = &mut kind {
            // They must be valid for all rows, and then lose those that are not selected.
            self.split(all)?;
            let mut places = vec![None; all];
            rows.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
            let kept = |rows: &[usize]| rows.iter().filter_map(|&row| places[row]).collect();
            *folds = folds.iter().map(|(train, test)| (kept(train), kept(test))).collect();
        }
        Ok(Self { kind, groups, ..self.clone() })
    }

    fn of(kind: Kind) -> Self {
        Self { kind, stratified: false, seed: Some(0), repeats: 1, groups: None }
    }

    fn check(&self, rows: usize) -> Result<(), Error> {
        let shuffled =
            matches!(self.kind, Kind::Count(_) | Kind::Holdout(_)) && self.seed.is_some();
        match (&self.kind, self.groups.as_ref().map(|groups| groups.len()), self.repeats) {
            (_, _, repeats) if !(1..=MAX_REPEATS).contains(&repeats) => {
                Err(Error::Repeats { repeats })
            }
            (_, _, 2..) if !shuffled => Err(Error::Unrepeatable),
            (Kind::TimeOrdered(_) | Kind::Given(_), Some(_), _) => Err(Error::Ungroupable),
            (_, Some(groups), _) if groups != rows => Err(Error::GroupCount { rows, groups }),
            (&Kind::Count(folds @ ..2) | &Kind::TimeOrdered(folds @ ..2), ..) => {
                Err(Error::TooFewFolds { folds })
            }
            (&Kind::Count(folds), ..) if folds > rows => Err(Error::TooManyFolds { folds, rows }),
            (&Kind::TimeOrdered(folds), ..) if folds >= rows => {
                Err(Error::TooManyFolds { folds: folds.saturating_add(1), rows })
            }
            (Kind::LeaveOneOut, ..) if rows < 2 => Err(Error::TooManyFolds { folds: 2, rows }),
            (&Kind::Holdout(fraction), ..) if !(fraction > 0.0 && fraction < 1.0) => {
                Err(Error::Fraction { fraction })
            }
            (&Kind::Holdout(fraction), ..) if held_out(fraction, rows) >= rows => {
                Err(Error::NoTrainingRows { fraction, rows })
            }
            _ => Ok(()),
        }
    }

    fn split_codes(&self, rows: usize, codes: Option<&[u32]>) -> Result<Splits, Error> {
        self.check(rows)?;
        let mut splits = Splits::with_room(rows, self.repeats)?;
        let deal = match &self.kind {
            Kind::Given(folds) => return splits.given(folds),
            Kind::TimeOrdered(folds) => return Ok(splits.time_ordered(*folds)),
            Kind::Count(folds) if *folds < rows || self.groups.is_some() => Deal::Folds(*folds),
            Kind::Holdout(fraction) => Deal::Holdout(held_out(*fraction, rows)),
            Kind::Count(_) | Kind::LeaveOneOut => Deal::Each,
        };
        let mut random = self.seed.filter(|_| deal != Deal::Each).map(ChaCha8Rng::seed_from_u64);
        for repeat in 0..self.repeats {
            let mut order: Vec<_> = (0..rows).collect();
            if let Some(random) = &mut random {
                order.shuffle(random);
            }
            let (fold_of, folds) = match (&self.groups, codes.filter(|_| self.stratified)) {
                (Some(groups), _) => {
                    deal.groups(gather(order, groups), rows, random.as_mut(), repeat == 0)?
                }
                (_, Some(codes)) if deal != Deal::Each => deal.strata(gather(order, codes), rows),
                _ => deal.strata(vec![order], rows),
            };
            splits.extend(&fold_of, folds);
        }
        Ok(splits)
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
