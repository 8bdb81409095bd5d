use std::sync::Arc;

use knn_index::MetricError;

use super::combine::SAME_VOTES;
use crate::error::Error;
use crate::table::{Heading, Targets, Task, Value};

/// The code that stands for no answer.
const NO_CLASS: u32 = u32::MAX;

/// How much a prediction tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The class or the number.
    Answers,
    /// That, and in classification each class's share of the vote.
    Shares,
}

/// For each query and each column of the targets, a class or a number. A query has no answer, in
/// any column, if it has no neighbours or if all its features are missing.
#[derive(Clone, Debug)]
pub struct Predictions {
    headings: Arc<[Heading]>,
    /// In classification, the code of each cell, row after row.
    codes: Vec<u32>,
    /// In regression, the number of each cell. NaN stands for no answer.
    numbers: Vec<f64>,
    /// Where each cell's `shares` start, then where the last one's end. Empty without shares.
    starts: Vec<usize>,
    shares: Vec<(u32, f64)>,
}

impl Predictions {
    /// No predictions yet of `targets`, to [`append`](Self::append) some to.
    pub fn new(targets: &Targets, detail: Detail) -> Self {
        let headings = targets.columns.iter().map(|column| column.heading.clone()).collect();
        Self::of(headings, detail == Detail::Shares && targets.task() == Task::Classify)
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        self.cells() / self.width()
    }

    /// Whether there were no queries.
    pub fn is_empty(&self) -> bool {
        self.cells() == 0
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.headings.len()
    }

    /// Whether a query has an answer.
    #[inline]
    pub fn is_answered(&self, row: usize) -> bool {
        self.code(row, 0).is_some() || self.number(row, 0).is_some()
    }

    /// The number of queries that have no answer.
    pub fn unanswered(&self) -> usize {
        (0..self.len()).filter(|&row| !self.is_answered(row)).count()
    }

    /// One query's class or number, if it has an answer.
    pub fn get(&self, row: usize, column: usize) -> Option<Value<'_>> {
        match self.code(row, column) {
            Some(code) => Some(Value::Class(&self.headings[column].labels()[code as usize])),
            None => self.number(row, column).map(Value::Number),
        }
    }

    /// In regression, one query's number, if it has an answer.
    #[inline]
    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        self.numbers.get(self.cell(row, column)?).copied().filter(|number| !number.is_nan())
    }

    /// In classification, one query's class as its place in [`Targets::labels`], if it has one.
    #[inline]
    pub fn code(&self, row: usize, column: usize) -> Option<u32> {
        self.codes.get(self.cell(row, column)?).copied().filter(|&code| code != NO_CLASS)
    }

    /// Every number, row after row, with `fill` where there is no answer.
    pub fn numbers_or(&self, fill: f64) -> Vec<f64> {
        self.numbers.iter().map(|&number| if number.is_nan() { fill } else { number }).collect()
    }

    /// Every class's code, row after row, with `fill` where there is no answer.
    pub fn codes_or(&self, fill: u32) -> Vec<u32> {
        self.codes.iter().map(|&code| if code == NO_CLASS { fill } else { code }).collect()
    }

    /// Every number, row after row and without a copy, with NaN where there is no answer.
    pub fn into_numbers(self) -> Vec<f64> {
        self.numbers
    }

    /// Every class's code, row after row and without a copy, with `u32::MAX` where there is no answer.
    pub fn into_codes(self) -> Vec<u32> {
        self.codes
    }

    /// The codes that have a share of one query's vote, in ascending order, with their shares.
    /// There are none unless [`Detail::Shares`] was asked for.
    #[inline]
    pub fn shares(&self, row: usize, column: usize) -> &[(u32, f64)] {
        match self.cell(row, column).and_then(|cell| self.starts.get(cell..)) {
            Some(&[start, end, ..]) => &self.shares[start..end],
            _ => &[],
        }
    }

    /// Each class's share of the vote, query after query, in the order of [`Targets::labels`].
    /// They are all zero for a query with no answer.
    pub fn probabilities(&self, column: usize) -> Result<Vec<f64>, Error> {
        let rows = self.len();
        let columns = self.headings.get(column).map_or(0, |heading| heading.labels().len());
        if !self.has_shares() || columns == 0 {
            return Err(Error::NoShares);
        }
        let all = bytemuck::try_zeroed_vec(rows.saturating_mul(columns));
        let mut all = all.map_err(|()| Error::ResultTooLarge { rows, columns })?;
        for (row, out) in all.chunks_exact_mut(columns).enumerate() {
            self.shares(row, column).iter().for_each(|&(code, share)| out[code as usize] = share);
        }
        Ok(all)
    }

    /// Adds later queries' predictions, which must be of the same classes and in the same detail.
    pub fn append(&mut self, later: Self) -> Result<(), Error> {
        let same = |(a, b): (&Heading, &Heading)| a.labels == b.labels;
        let alike = Arc::ptr_eq(&self.headings, &later.headings)
            || self.width() == later.width()
                && self.headings.iter().zip(&*later.headings).all(same);
        if !alike || self.has_shares() != later.has_shares() {
            return Err(Error::UnlikeTargets);
        }
        if self.is_empty() && self.codes.capacity() + self.numbers.capacity() < later.cells() {
            *self = later;
            return Ok(());
        }
        self.reserve(later.len(), later.shares.len())?;
        self.codes.extend(later.codes);
        self.numbers.extend(later.numbers);
        self.starts.extend(later.starts.iter().skip(1).map(|start| start + self.shares.len()));
        self.shares.extend(later.shares);
        Ok(())
    }

    /// Copies the given queries' predictions, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let (mut picked, len) = (self.empty_like(), self.len());
        picked.reserve(rows.len(), 0)?;
        for &row in rows {
            if row >= len {
                return Err(MetricError::NoSuchRow { row, rows: len }.into());
            }
            for column in 0..self.width() {
                if self.are_classes() {
                    picked.push_class(
                        self.code(row, column),
                        self.shares(row, column).iter().copied(),
                    );
                } else {
                    picked.push_number(self.number(row, column));
                }
            }
        }
        Ok(picked)
    }

    /// Decides a vote between two classes again: the class `code` wins if it has this `share` of the vote
    /// or more. The shares are kept if that is the `detail`. Predictions without [`Detail::Shares`], or
    /// with another number of classes, come back unchanged.
    pub fn at_threshold(&self, code: u32, share: f64, detail: Detail) -> Self {
        let answer = |row: usize| {
            let found =
                self.shares(row, 0).iter().find(|pair| pair.0 == code).map_or(0.0, |pair| pair.1);
            match self.code(row, 0) {
                None => NO_CLASS,
                Some(_) if found >= share * (1.0 - SAME_VOTES) => code,
                Some(_) => u32::from(code == 0),
            }
        };
        let rest = if detail == Detail::Shares {
            self.clone()
        } else {
            Self::of(self.headings.clone(), false)
        };
        let is_vote =
            self.width() == 1 && self.headings[0].labels().len() == 2 && self.has_shares();
        if is_vote && code < 2 {
            Self { codes: (0..self.len()).map(answer).collect(), ..rest }
        } else {
            self.clone()
        }
    }

    /// Adds its entry of `heights` to each number, and brings it within `range`.
    pub(crate) fn raise(&mut self, heights: &[f64], (low, high): (f64, f64)) {
        let pairs = self.numbers.iter_mut().zip(heights);
        pairs.for_each(|(number, height)| *number = (*number + height).clamp(low, high));
    }

    /// These predictions, or [`Error::NoAnswer`] for the first query that has none.
    pub fn answered(self) -> Result<Self, Error> {
        match (0..self.len()).find(|&row| !self.is_answered(row)) {
            Some(row) => Err(Error::NoAnswer { row }),
            None => Ok(self),
        }
    }

    pub(crate) fn empty_like(&self) -> Self {
        Self::of(self.headings.clone(), self.has_shares())
    }

    /// Makes room for more `rows` with this many `shares` in all, or says that there is no memory.
    pub(crate) fn reserve(&mut self, rows: usize, shares: usize) -> Result<(), Error> {
        let (columns, cells) = (self.width(), rows.saturating_mul(self.width()));
        let values = match self.are_classes() {
            true => self.codes.try_reserve(cells),
            false => self.numbers.try_reserve(cells),
        };
        let (starts, shares) = if self.has_shares() { (cells, shares) } else { (0, 0) };
        let all = values.and(self.starts.try_reserve(starts)).and(self.shares.try_reserve(shares));
        all.map_err(|_| Error::ResultTooLarge { rows: self.len().saturating_add(rows), columns })
    }

    #[inline]
    pub(super) fn push_class(
        &mut self,
        code: Option<u32>,
        shares: impl Iterator<Item = (u32, f64)>,
    ) {
        self.codes.push(code.unwrap_or(NO_CLASS));
        if let Some(&start) = self.starts.last() {
            self.shares.extend(shares);
            self.shares[start..].sort_unstable_by_key(|&(code, _)| code);
            self.starts.push(self.shares.len());
        }
    }

    #[inline]
    pub(super) fn push_number(&mut self, number: Option<f64>) {
        self.numbers.push(number.unwrap_or(f64::NAN));
    }

    fn of(headings: Arc<[Heading]>, has_shares: bool) -> Self {
        let starts = if has_shares { vec![0] } else { Vec::new() };
        Self { headings, codes: Vec::new(), numbers: Vec::new(), starts, shares: Vec::new() }
    }

    fn are_classes(&self) -> bool {
        self.headings[0].labels.is_some()
    }

    fn has_shares(&self) -> bool {
        !self.starts.is_empty()
    }

    fn cells(&self) -> usize {
        self.codes.len() + self.numbers.len()
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> Option<usize> {
        row.checked_mul(self.width())?.checked_add(column).filter(|_| column < self.width())
    }
}
