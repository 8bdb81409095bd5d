use knn_model::Classes;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Error, Splits};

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
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Folds {
    kind: Kind,
    stratified: bool,
    seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Kind {
    Count(usize),
    Holdout(f64),
    LeaveOneOut,
}

impl Folds {
    /// This many folds, whose sizes differ by at most one. Unshuffled, they are scikit-learn's.
    pub fn plain(folds: usize) -> Self {
        Self { kind: Kind::Count(folds), stratified: false, seed: Some(0) }
    }

    /// As [`plain`](Self::plain), and stratified.
    pub fn stratified(folds: usize) -> Self {
        Self { stratified: true, ..Self::plain(folds) }
    }

    /// One fold, which tests this fraction of the rows: the nearest whole number, and at least one.
    /// Unshuffled, they are the last rows.
    pub fn holdout(fraction: f64) -> Self {
        Self { kind: Kind::Holdout(fraction), stratified: false, seed: Some(0) }
    }

    /// As [`holdout`](Self::holdout), and stratified.
    pub fn stratified_holdout(fraction: f64) -> Self {
        Self { stratified: true, ..Self::holdout(fraction) }
    }

    /// One fold for each row, in order.
    pub fn leave_one_out() -> Self {
        Self { kind: Kind::LeaveOneOut, stratified: false, seed: None }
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
    pub fn split(self, rows: usize) -> Result<Splits, Error> {
        self.split_codes(rows, None)
    }

    /// Splits the rows that have these labels. Renaming the classes changes nothing.
    pub fn split_labels<L: Ord + Clone>(self, labels: &[L]) -> Result<Splits, Error> {
        self.split_codes(labels.len(), Some(&Classes::encode(labels).1))
    }

    pub(crate) fn split_codes(self, rows: usize, codes: Option<&[u32]>) -> Result<Splits, Error> {
        let folds = self.count(rows)?;
        let mut fold_of = Vec::new();
        let reserved = fold_of.try_reserve_exact(rows);
        reserved.map_err(|_| crate::ModelError::ResultTooLarge { rows, columns: 1 })?;
        fold_of.extend(0..rows);
        if self.kind == Kind::LeaveOneOut {
            return Ok(Splits::new(&fold_of, folds));
        }
        // The strata stand in a line, and each takes the folds that fall to its stretch of it.
        let mut start = 0;
        for stratum in self.strata(rows, codes) {
            let places = start..start + stratum.len();
            start = places.end;
            let mut dealt: Vec<_> = places.map(|place| self.fold_at(place, rows)).collect();
            dealt.sort_unstable();
            if let Kind::Holdout(_) = self.kind {
                dealt.reverse();
            }
            stratum.into_iter().zip(dealt).for_each(|(row, fold)| fold_of[row] = fold);
        }
        Ok(Splits::new(&fold_of, folds))
    }

    /// The number of folds, if `rows` rows can fill them.
    fn count(self, rows: usize) -> Result<usize, Error> {
        match self.kind {
            Kind::Count(folds @ ..2) => Err(Error::TooFewFolds { folds }),
            Kind::Count(folds) if folds > rows => Err(Error::TooManyFolds { folds, rows }),
            Kind::Count(folds) => Ok(folds),
            Kind::LeaveOneOut => Self::plain(rows.max(2)).count(rows),
            Kind::Holdout(fraction) if !(fraction > 0.0 && fraction < 1.0) => {
                Err(Error::Fraction { fraction })
            }
            Kind::Holdout(fraction) if held_out(fraction, rows) >= rows => {
                Err(Error::NoTrainingRows { fraction, rows })
            }
            Kind::Holdout(_) => Ok(1),
        }
    }

    /// Spreads each fold evenly along a line of `rows` places. A holdout's fold 1 is never tested.
    fn fold_at(self, place: usize, rows: usize) -> usize {
        match self.kind {
            Kind::Count(folds) => place % folds,
            Kind::LeaveOneOut => place,
            Kind::Holdout(fraction) => {
                let held = held_out(fraction, rows) as u128;
                let before = |place: usize| place as u128 * held / rows as u128;
                usize::from(before(place + 1) == before(place))
            }
        }
    }

    /// The shuffled rows of each class, with classes in order of first appearance.
    fn strata(self, rows: usize, codes: Option<&[u32]>) -> Vec<Vec<usize>> {
        let mut order: Vec<_> = (0..rows).collect();
        if let Some(seed) = self.seed {
            order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        }
        let Some(codes) = codes.filter(|_| self.stratified) else { return vec![order] };
        let mut places = vec![None; codes.iter().max().map_or(0, |&code| code as usize + 1)];
        let mut strata = Vec::new();
        for row in order {
            let place = *places[codes[row] as usize].get_or_insert_with(|| {
                strata.push(Vec::new());
                strata.len() - 1
            });
            strata[place].push(row);
        }
        strata
    }
}

fn held_out(fraction: f64, rows: usize) -> usize {
    ((fraction * rows as f64).round() as usize).max(1)
}
