use std::ops::Range;

use knn_model::{Error as ModelError, MetricError};

use crate::error::Error;

/// Rows divided into folds, each of which tests some rows and trains on others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splits {
    pub(super) rows: usize,
    /// Each fold's test rows in turn.
    tested: Vec<usize>,
    /// Where each fold's rows start, then where the last one's end.
    starts: Vec<usize>,
    training: Training,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Training {
    /// Each fold trains on all the rows that it does not test.
    Others,
    /// Each fold trains on the first so many of the rows in this `order`.
    Earlier {
        order: Vec<usize>,
        lengths: Vec<usize>,
    },
    Given(Vec<Vec<usize>>),
}

impl Splits {
    /// No folds yet, and room to test each row `repeats` times.
    pub(crate) fn with_room(rows: usize, repeats: usize) -> Result<Self, Error> {
        let mut tested = Vec::new();
        let reserved = tested.try_reserve_exact(rows.saturating_mul(repeats));
        reserved.map_err(|_| ModelError::ResultTooLarge { rows, columns: repeats })?;
        Ok(Self { rows, tested, starts: vec![0], training: Training::Others })
    }

    /// Adds `folds` folds, given the one that tests each row. A row whose fold is `folds` or more is
    /// never tested.
    pub(crate) fn extend(&mut self, fold_of: &[usize], folds: usize) {
        let first = self.tested.len();
        self.tested.extend((0..self.rows).filter(|&row| fold_of[row] < folds));
        let added = &mut self.tested[first..];
        added.sort_by_key(|&row| fold_of[row]);
        let end = |fold| first + added.partition_point(|&row| fold_of[row] <= fold);
        self.starts.extend((0..folds).map(end));
    }

    /// Each of the `folds` trains on that many of the rows in `order`, and tests a range of them.
    pub(super) fn time_ordered(
        mut self,
        order: Vec<usize>,
        folds: Vec<(usize, Range<usize>)>,
    ) -> Self {
        for (_, test) in &folds {
            self.tested.extend(ascending(&order[test.clone()]));
            self.starts.push(self.tested.len());
        }
        let lengths = folds.into_iter().map(|(length, _)| length).collect();
        Self { training: Training::Earlier { order, lengths }, ..self }
    }

    pub(crate) fn given(mut self, folds: &[(Vec<usize>, Vec<usize>)]) -> Result<Self, Error> {
        let (rows, mut last_trained) = (self.rows, vec![usize::MAX; self.rows]);
        for (fold, (train, test)) in folds.iter().enumerate() {
            if let Some(&row) = train.iter().chain(test).find(|&&row| row >= rows) {
                return Err(MetricError::NoSuchRow { row, rows }.into());
            }
            if train.is_empty() || test.is_empty() {
                return Err(Error::EmptyFold { fold });
            }
            train.iter().for_each(|&row| last_trained[row] = fold);
            if let Some(&row) = test.iter().find(|&&row| last_trained[row] == fold) {
                return Err(Error::Leak { fold, row });
            }
            self.tested.extend(test);
            self.starts.push(self.tested.len());
        }
        if folds.is_empty() {
            return Err(Error::NothingToScore);
        }
        // Recognizing the usual training rows lets leave-one-out take its shortcut.
        let usual = |(fold, (train, test)): (usize, &(Vec<_>, Vec<_>))| {
            train.len() + test.len() == rows && *train == self.train(fold)
        };
        if !folds.iter().enumerate().all(usual) {
            self.training = Training::Given(folds.iter().map(|fold| fold.0.clone()).collect());
        }
        Ok(self)
    }

    /// Each fold's test rows, which ascend unless they were given otherwise. No fold is empty.
    pub fn tests(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        (0..self.starts.len() - 1).map(|fold| self.test(fold))
    }

    /// Each fold's training rows and test rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Vec<usize>, &[usize])> {
        self.tests().enumerate().map(|(fold, test)| (self.train(fold), test))
    }

    /// The fewest rows that a fold trains on, which is the largest possible k.
    pub fn smallest_training_fold(&self) -> usize {
        match &self.training {
            Training::Others => self.rows - self.tests().map(<[_]>::len).max().unwrap_or(0),
            Training::Earlier { lengths, .. } => lengths[0],
            Training::Given(trains) => trains.iter().map(Vec::len).min().unwrap_or(0),
        }
    }

    /// Each fold's test rows in turn.
    pub(crate) fn tested(&self) -> &[usize] {
        &self.tested
    }

    pub(crate) fn test(&self, fold: usize) -> &[usize] {
        &self.tested[self.starts[fold]..self.starts[fold + 1]]
    }

    /// A fold's training rows. Unless given, their order is the data's, so that equal distances are
    /// settled in every fold as they are in the whole.
    pub(crate) fn train(&self, fold: usize) -> Vec<usize> {
        let mut test = self.test(fold).iter().peekable();
        match &self.training {
            Training::Others => {
                (0..self.rows).filter(|row| test.next_if_eq(&row).is_none()).collect()
            }
            Training::Earlier { order, lengths } => ascending(&order[..lengths[fold]]),
            Training::Given(trains) => trains[fold].clone(),
        }
    }

    /// Whether fold i tests row i alone and trains on the others, for every row.
    pub(crate) fn is_leave_one_out(&self) -> bool {
        self.training == Training::Others
            && self.tests().len() == self.rows
            && self.tested.iter().copied().eq(0..self.rows)
    }

    /// The test rows that are scored together: each fold's, or under leave-one-out all of them.
    pub(crate) fn scored(&self) -> Vec<&[usize]> {
        if self.is_leave_one_out() { vec![&self.tested] } else { self.tests().collect() }
    }
}

fn ascending(rows: &[usize]) -> Vec<usize> {
    let mut rows = rows.to_vec();
    rows.sort_unstable();
    rows
}
