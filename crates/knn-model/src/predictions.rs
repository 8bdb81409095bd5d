use crate::{Error, MetricError, Targets, Task, Value};

/// How much a prediction tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The class or the number.
    Answers,
    /// That, and in classification each class's share of the vote.
    Shares,
}

/// For each query and each column of the targets, a class or a number. A query with an empty
/// neighbourhood has no answer, in any column.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// What the codes mean.
    key: Targets,
    /// A number or a code for each cell, row after row. NaN is no answer.
    pub(crate) values: Vec<f64>,
    /// Where each cell's `shares` start, then where the last one's end. Empty without shares.
    starts: Vec<usize>,
    shares: Vec<(u32, f64)>,
}

impl Predictions {
    /// No predictions yet of `targets`, to [`append`](Self::append) some to.
    pub fn new(targets: &Targets, detail: Detail) -> Self {
        let shares = detail == Detail::Shares && targets.task() == Task::Classify;
        let starts = if shares { vec![0] } else { Vec::new() };
        Self { key: targets.clone(), values: Vec::new(), starts, shares: Vec::new() }
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        self.values.len() / self.width()
    }

    /// Whether there were no queries.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.key.width()
    }

    /// The number of queries that have no answer.
    pub fn unanswered(&self) -> usize {
        self.values.iter().step_by(self.width()).filter(|value| value.is_nan()).count()
    }

    /// One query's class or number, if it has an answer.
    pub fn get(&self, row: usize, column: usize) -> Option<Value<'_>> {
        self.key.decode(self.number(row, column)?, column)
    }

    /// One query's number, or its class's code as a number, if it has an answer.
    #[inline]
    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        self.values.get(self.cell(row, column)?).copied().filter(|value| !value.is_nan())
    }

    /// One query's class as its place in [`Targets::labels`], if it has one.
    pub fn code(&self, row: usize, column: usize) -> Option<u32> {
        let code = self.number(row, column).filter(|_| self.key.task() == Task::Classify);
        code.map(|code| code as u32)
    }

    /// Every number, row after row, with `fill` where there is no answer.
    pub fn numbers_or(&self, fill: f64) -> Vec<f64> {
        self.values.iter().map(|&value| if value.is_nan() { fill } else { value }).collect()
    }

    /// Every class's code, row after row, with `fill` where there is no answer.
    pub fn codes_or(&self, fill: u32) -> Vec<u32> {
        self.values.iter().map(|&code| if code.is_nan() { fill } else { code as u32 }).collect()
    }

    /// The codes that have a share of one query's vote, in ascending order, with their shares.
    /// There are at most k of them, and none unless [`Detail::Shares`] was asked for.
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
        let (rows, columns) = (self.len(), self.key.labels(column).len());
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
        if !self.key.is_like(&later.key) || self.has_shares() != later.has_shares() {
            return Err(Error::UnlikeTargets);
        }
        if self.is_empty() {
            *self = later;
            return Ok(());
        }
        self.values.extend(later.values);
        self.starts.extend(later.starts.iter().skip(1).map(|start| start + self.shares.len()));
        self.shares.extend(later.shares);
        Ok(())
    }

    /// Copies the given queries' predictions, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let detail = if self.has_shares() { Detail::Shares } else { Detail::Answers };
        let (mut picked, len) = (Self::new(&self.key, detail), self.len());
        for &row in rows {
            if row >= len {
                return Err(MetricError::NoSuchRow { row, rows: len }.into());
            }
            for column in 0..self.width() {
                picked.push(self.number(row, column), self.shares(row, column).iter().copied());
            }
        }
        Ok(picked)
    }

    /// These predictions, or [`Error::NoAnswer`] for the first query that has none.
    pub fn answered(self) -> Result<Self, Error> {
        match self.values.iter().position(|value| value.is_nan()) {
            Some(cell) => Err(Error::NoAnswer { row: cell / self.width() }),
            None => Ok(self),
        }
    }

    /// Adds the next cell.
    #[inline]
    pub(crate) fn push(&mut self, value: Option<f64>, shares: impl Iterator<Item = (u32, f64)>) {
        self.values.push(value.unwrap_or(f64::NAN));
        if let Some(&start) = self.starts.last() {
            self.shares.extend(shares);
            self.shares[start..].sort_unstable_by_key(|&(code, _)| code);
            self.starts.push(self.shares.len());
        }
    }

    fn has_shares(&self) -> bool {
        !self.starts.is_empty()
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> Option<usize> {
        row.checked_mul(self.width())?.checked_add(column).filter(|_| column < self.width())
    }
}
