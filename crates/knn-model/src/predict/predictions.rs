use std::ops::Range;
use std::sync::Arc;

use knn_index::MetricError;
use rustc_hash::FxHashMap;

use super::vote::SAME_VOTES;
use crate::error::Error;
use crate::table::{Copies, Heading, Targets, Task, Value};

/// The code that stands for no answer.
const NO_CLASS: u32 = u32::MAX;
/// Up to this many classes, a vote is about as quick to repeat or to copy as it is to look up.
pub(super) const FEW_CLASSES: usize = 16;

/// How much a prediction tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The class or the number.
    Answers,
    /// That, and in classification each class's share of the vote. A model that has a
    /// [calibration](crate::calibrate) gives each class's probability instead.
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
    /// Where each cell's `shares` are, if there are shares. Cells that had the same vote may have
    /// one span, or a vote among thousands of classes would be stored for each of thousands of queries.
    spans: Option<Vec<Range<usize>>>,
    shares: Vec<(u32, f64)>,
    /// How far each cell's interval reaches on either side of its number, if there are intervals.
    margins: Vec<f64>,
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

    /// The lower and the upper end of the interval around one query's number, if it has an answer and
    /// [intervals were asked for](crate::Model::predict_interval).
    pub fn interval(&self, row: usize, column: usize) -> Option<[f64; 2]> {
        let (number, margin) = (self.number(row, column)?, self.margin(row, column)?);
        Some([number - margin, number + margin])
    }

    /// In classification, one query's class as its position in [`Targets::labels`], if it has one.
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

    /// Gives each query that has no answer the one that ignores the features: the mean of the training
    /// `targets`, or their commonest class with each class's share of them. Rows count by their weights.
    ///
    /// ```
    /// # use knn_model::{Params, Points, Targets};
    /// let targets = Targets::numbers([10.0, 20.0])?.weighted([3.0, 1.0])?;
    /// let model = Params::new().radius(0.1).fit(&Points::new(vec![0.0, 1.0], 1)?, &targets)?;
    /// let predictions = model.predict(&Points::new(vec![0.5], 1)?)?.or_prior(&targets)?;
    /// assert_eq!(predictions.number(0, 0), Some(12.5));
    /// # Ok::<(), knn_model::Error>(())
    /// ```
    pub fn or_prior(mut self, targets: &Targets) -> Result<Self, Error> {
        let (width, headings) = (self.width(), &self.headings);
        let is_alike = |column: usize| headings[column].labels() == targets.labels(column);
        if width != targets.width() || !(0..width).all(is_alike) {
            return Err(Error::UnlikeTargets);
        }
        let unanswered = Vec::from_iter((0..self.len()).filter(|&row| !self.is_answered(row)));
        if unanswered.is_empty() {
            return Ok(self);
        }
        let weight = |row: usize| targets.weights().map_or(1.0, |weights| weights[row]);
        let total: f64 = (0..targets.len()).map(weight).sum();
        for column in 0..width {
            let cells = unanswered.iter().map(|row| row * width + column);
            if targets.task() == Task::Regress {
                let values = targets.values(column).iter().enumerate();
                let sum: f64 = values.map(|(row, value)| value * weight(row)).sum();
                cells.for_each(|cell| self.numbers[cell] = sum / total);
                continue;
            }
            let mut sizes = vec![0.0; targets.labels(column).len()];
            for (row, &code) in targets.codes_in(column).iter().enumerate() {
                sizes[code as usize] += weight(row);
            }
            let classes = (0..).zip(sizes).map(|(code, size)| (code, size / total));
            let commonest = classes.clone().min_by(|a, b| b.1.total_cmp(&a.1));
            let start = self.shares.len();
            self.shares.extend(classes.filter(|class| class.1 > 0.0 && self.spans.is_some()));
            for cell in cells {
                self.codes[cell] = commonest.map_or(NO_CLASS, |(code, _)| code);
                if let Some(spans) = &mut self.spans {
                    spans[cell] = start..self.shares.len();
                }
            }
        }
        Ok(self)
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
    /// There are none unless [`Detail::Shares`] was asked for. Queries that have the same
    /// neighbours may get the very same slice.
    #[inline]
    pub fn shares(&self, row: usize, column: usize) -> &[(u32, f64)] {
        &self.shares[self.span(row, column).unwrap_or_default()]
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
        let mixes_intervals = !(self.is_empty() || later.is_empty())
            && self.margins.is_empty() != later.margins.is_empty();
        if !alike || mixes_intervals || self.has_shares() != later.has_shares() {
            return Err(Error::UnlikeTargets);
        }
        if self.is_empty() && self.codes.capacity() + self.numbers.capacity() < later.cells() {
            *self = later;
            return Ok(());
        }
        self.reserve(later.len(), later.shares.len())?;
        self.codes.extend(later.codes);
        self.numbers.extend(later.numbers);
        self.margins.extend(later.margins);
        if let Some((spans, later)) = self.spans.as_mut().zip(later.spans) {
            let offset = self.shares.len();
            spans.extend(later.into_iter().map(|span| span.start + offset..span.end + offset));
        }
        self.shares.extend(later.shares);
        Ok(())
    }

    /// Copies the given queries' predictions, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let (mut picked, len) = (self.empty_like(), self.len());
        picked.reserve(rows.len(), 0)?;
        // The new position of each long span that has been copied.
        let mut copied = FxHashMap::default();
        for &row in rows {
            if row >= len {
                return Err(MetricError::NoSuchRow { row, rows: len }.into());
            }
            for column in 0..self.width() {
                match self.are_classes() {
                    true => picked.codes.push(self.code(row, column).unwrap_or(NO_CLASS)),
                    false => picked.push_number(self.number(row, column)),
                }
                picked.margins.extend(self.margin(row, column));
                if let Some((span, spans)) = self.span(row, column).zip(picked.spans.as_mut()) {
                    let mut copy = || {
                        picked.shares.extend_from_slice(&self.shares[span.clone()]);
                        picked.shares.len() - span.len()..picked.shares.len()
                    };
                    spans.push(match span.len() > FEW_CLASSES {
                        true => copied.entry(span.start).or_insert_with(copy).clone(),
                        false => copy(),
                    });
                }
            }
        }
        Ok(picked)
    }

    /// Decides a vote between two classes again: the class `code` wins if it has this `share` of the vote
    /// or more. The shares are kept if that is the `detail`. Predictions without [`Detail::Shares`], or
    /// with another number of classes, come back unchanged.
    #[doc(hidden)]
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

    /// Gives each cell an interval, which reaches as far on either side as its entry of `margins`.
    pub(crate) fn with_margins(self, margins: Vec<f64>) -> Self {
        Self { margins, ..self }
    }

    /// Whether these are predictions of the same columns and classes as `targets`.
    pub(crate) fn are_of(&self, targets: &Targets) -> bool {
        let theirs = targets.columns.iter().map(|column| &column.heading.labels);
        self.headings.iter().map(|heading| &heading.labels).eq(theirs)
    }

    /// These predictions, or [`Error::NoAnswer`] for the first query that has none.
    pub fn answered(self) -> Result<Self, Error> {
        match (0..self.len()).find(|&row| !self.is_answered(row)) {
            Some(row) => Err(Error::NoAnswer { row }),
            None => Ok(self),
        }
    }

    /// Gives each query what was predicted for its group of `copies`. An error names the group's first.
    pub(crate) fn for_copies(
        by_group: Result<Vec<Self>, Error>,
        copies: &Copies,
    ) -> Result<Vec<Self>, Error> {
        let all = by_group.map_err(|error| error.renumber(|group| copies.first_rows()[group]))?;
        let groups = Vec::from_iter(copies.groups().iter().map(|&group| group as usize));
        all.iter().map(|predictions| predictions.select(&groups)).collect()
    }

    /// No predictions yet of the same targets, in this `detail`.
    #[inline]
    pub(super) fn empty_in(&self, detail: Detail) -> Self {
        Self::of(self.headings.clone(), detail == Detail::Shares && self.are_classes())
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
        let all = match &mut self.spans {
            Some(spans) => {
                values.and(spans.try_reserve(cells)).and(self.shares.try_reserve(shares))
            }
            None => values,
        };
        all.map_err(|_| Error::ResultTooLarge { rows: self.len().saturating_add(rows), columns })
    }

    #[inline]
    pub(crate) fn push_class(
        &mut self,
        code: Option<u32>,
        shares: impl Iterator<Item = (u32, f64)>,
    ) {
        self.codes.push(code.unwrap_or(NO_CLASS));
        if let Some(spans) = &mut self.spans {
            let start = self.shares.len();
            self.shares.extend(shares);
            self.shares[start..].sort_unstable_by_key(|&(code, _)| code);
            spans.push(start..self.shares.len());
        }
    }

    #[inline]
    pub(super) fn push_number(&mut self, number: Option<f64>) {
        self.numbers.push(number.unwrap_or(f64::NAN));
    }

    fn of(headings: Arc<[Heading]>, has_shares: bool) -> Self {
        let spans = has_shares.then(Vec::new);
        let (codes, numbers, shares, margins) = Default::default();
        Self { headings, codes, numbers, spans, shares, margins }
    }

    fn are_classes(&self) -> bool {
        self.headings[0].labels.is_some()
    }

    fn has_shares(&self) -> bool {
        self.spans.is_some()
    }

    #[inline]
    fn span(&self, row: usize, column: usize) -> Option<Range<usize>> {
        self.spans.as_ref()?.get(self.cell(row, column)?).cloned()
    }

    fn margin(&self, row: usize, column: usize) -> Option<f64> {
        self.margins.get(self.cell(row, column)?).copied()
    }

    fn cells(&self) -> usize {
        self.codes.len() + self.numbers.len()
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> Option<usize> {
        row.checked_mul(self.width())?.checked_add(column).filter(|_| column < self.width())
    }
}
