use std::fmt;
use std::sync::Arc;

use crate::names::names;
use crate::{Class, Classes, Error, MetricError};

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A class.
    Classify,
    /// A quantity.
    Regress,
}

names!(Task, "task", Classify = "classify", Regress = "regress");

/// One label, target or prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// In classification.
    Class(&'a Class),
    /// In regression.
    Number(f64),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(class) => class.fmt(out),
            Self::Number(number) => number.fmt(out),
        }
    }
}

/// What is known of each training row: its class or its number, in one column or in several, and
/// perhaps its weight. A clone shares the values.
///
/// ```
/// # use knn_model::{Targets, Task};
/// let animals = Targets::classes(&["yak", "ant", "yak"]).named("animal");
/// assert_eq!(animals.labels(0), ["ant".into(), "yak".into()]);
/// assert_eq!(animals.values(0), [1.0, 0.0, 1.0]);
///
/// let sizes = Targets::stack(&[Targets::numbers([1.6, 0.01])?, Targets::numbers([500.0, 0.0])?])?;
/// assert_eq!((sizes.task(), sizes.len(), sizes.width()), (Task::Regress, 2, 2));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    /// At least one, all of one length and one task.
    pub(crate) columns: Vec<Target>,
    pub(crate) weights: Option<Arc<Vec<f64>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub name: Option<Arc<str>>,
    /// In ascending order. `None` in regression.
    pub labels: Option<Arc<[Class]>>,
    /// Numbers, or places in `labels`.
    pub values: Arc<Vec<f64>>,
}

impl Targets {
    /// The largest size of a number: one for each row of an index still has a finite weighted sum.
    pub const LIMIT: f64 = 1e290;

    /// One class for each row.
    pub fn classes<L: Ord + Clone + Into<Class>>(labels: &[L]) -> Self {
        let (classes, codes) = Classes::encode(labels);
        let classes: Vec<_> = classes.labels().iter().cloned().map(L::into).collect();
        Self::recoded(&codes, &classes)
    }

    /// One class for each row, as its place in `classes`. Those may come in any order, repeat, or
    /// go unused.
    pub fn codes(codes: &[u32], classes: Vec<Class>) -> Result<Self, Error> {
        match codes.iter().position(|&code| code as usize >= classes.len()) {
            Some(row) => Err(Error::NoSuchCode { row, code: codes[row], classes: classes.len() }),
            None => Ok(Self::recoded(codes, &classes)),
        }
    }

    /// One finite number for each row.
    pub fn numbers(values: impl Into<Vec<f64>>) -> Result<Self, Error> {
        let values = values.into();
        Self::check_numbers(&values)?;
        Ok(Self::single(None, values))
    }

    /// Refuses what [`numbers`](Self::numbers) refuses.
    pub fn check_numbers(values: &[f64]) -> Result<(), Error> {
        let row = values.iter().position(|value| !(0.0..=Self::LIMIT).contains(&value.abs()));
        row.map_or(Ok(()), |row| Err(Error::Target { row, value: values[row] }))
    }

    /// The columns of `parts` side by side, to be predicted at once, with the first one's weights.
    pub fn stack(parts: &[Self]) -> Result<Self, Error> {
        let first = parts.first().ok_or(MetricError::NoColumns)?;
        for part in parts {
            part.check_rows(first.len())?;
            if part.task() != first.task() {
                return Err(Error::UnlikeTargets);
            }
        }
        let columns = parts.iter().flat_map(|part| &part.columns).cloned().collect();
        Ok(Self { columns, weights: first.weights.clone() })
    }

    /// These rows and then those of `more`, over the classes of both.
    pub fn chain(&self, more: &Self) -> Result<Self, Error> {
        if (self.task(), self.width()) != (more.task(), more.width()) {
            return Err(Error::UnlikeTargets);
        }
        let join = |(ours, theirs): (&Target, &Target)| {
            let mut joined = match (&ours.labels, &theirs.labels) {
                (Some(first), Some(second)) => {
                    let later = theirs.values.iter().map(|code| code + first.len() as f64);
                    let codes = ours.values.iter().copied().chain(later).map(|code| code as u32);
                    Self::recoded(&Vec::from_iter(codes), &[&first[..], second].concat())
                }
                _ => Self::single(None, [&ours.values[..], &theirs.values].concat()),
            };
            Target { name: ours.name.clone(), ..joined.columns.remove(0) }
        };
        let weights = (self.weights.is_some() || more.weights.is_some()).then(|| {
            let of = |part: &Self| part.weights().map_or_else(|| vec![1.0; part.len()], Vec::from);
            [of(self), of(more)].concat().into()
        });
        Ok(Self { columns: self.columns.iter().zip(&more.columns).map(join).collect(), weights })
    }

    /// Names the first column.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.columns[0].name = Some(name.into());
        self
    }

    /// Multiplies each row's say as a neighbour by a finite weight of zero or more.
    pub fn weighted(self, weights: impl Into<Vec<f64>>) -> Result<Self, Error> {
        let weights = weights.into();
        if weights.len() != self.len() {
            return Err(Error::WeightCount { rows: self.len(), weights: weights.len() });
        }
        match weights.iter().position(|weight| !(0.0..=f64::MAX).contains(weight)) {
            Some(row) => Err(Error::RowWeight { row, weight: weights[row] }),
            None => Ok(Self { weights: Some(weights.into()), ..self }),
        }
    }

    /// Copies the given rows, in the given order. The classes and their codes stay as they are.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(MetricError::NoSuchRow { row, rows: self.len() }.into());
        }
        let pick = |values: &[f64]| Arc::new(rows.iter().map(|&row| values[row]).collect());
        let column = |column: &Target| Target { values: pick(&column.values), ..column.clone() };
        let columns = self.columns.iter().map(column).collect();
        Ok(Self { columns, weights: self.weights().map(pick) })
    }

    /// Checks that there is one for each of `rows` rows.
    pub fn check_rows(&self, rows: usize) -> Result<(), Error> {
        let targets = self.len();
        if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
    }

    /// Whether they are classes or numbers.
    pub fn task(&self) -> Task {
        if self.columns[0].labels.is_some() { Task::Classify } else { Task::Regress }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns[0].values.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// A column's name.
    pub fn name(&self, column: usize) -> Option<&str> {
        self.columns.get(column)?.name.as_deref()
    }

    /// A column's classes in ascending order, or none in regression. A class's place is its *code*.
    pub fn labels(&self, column: usize) -> &[Class] {
        self.columns.get(column).and_then(|column| column.labels.as_deref()).unwrap_or_default()
    }

    /// A column's number or code for each row.
    #[inline]
    pub fn values(&self, column: usize) -> &[f64] {
        self.columns.get(column).map_or(&[], |column| &column.values)
    }

    /// Each row's weight, if they were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref().map(Vec::as_slice)
    }

    /// One row's class or number.
    pub fn get(&self, row: usize, column: usize) -> Option<Value<'_>> {
        self.decode(*self.values(column).get(row)?, column)
    }

    /// What a number or code means in a column.
    pub fn decode(&self, value: f64, column: usize) -> Option<Value<'_>> {
        match &self.columns.get(column)?.labels {
            _ if value.is_nan() => None,
            Some(labels) => labels.get(value as usize).map(Value::Class),
            None => Some(Value::Number(value)),
        }
    }

    /// Whether a number or code means the same in each column of `other`.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let same = |(a, b): (&Target, &Target)| match (&a.labels, &b.labels) {
            (Some(a), Some(b)) => Arc::ptr_eq(a, b) || a == b,
            (a, b) => a.is_none() && b.is_none(),
        };
        self.width() == other.width() && self.columns.iter().zip(&other.columns).all(same)
    }

    fn single(labels: Option<Arc<[Class]>>, values: Vec<f64>) -> Self {
        Self { columns: vec![Target { name: None, labels, values: values.into() }], weights: None }
    }

    fn recoded(codes: &[u32], classes: &[Class]) -> Self {
        let mut used = vec![false; classes.len()];
        codes.iter().for_each(|&code| used[code as usize] = true);
        let used: Vec<_> = (0..classes.len()).filter(|&code| used[code]).collect();
        let (sorted, places) = Classes::encode(used.iter().map(|&code| &classes[code]));
        let mut place_of = vec![0.0; classes.len()];
        used.into_iter().zip(places).for_each(|(code, place)| place_of[code] = place.into());
        let values = codes.iter().map(|&code| place_of[code as usize]).collect();
        Self::single(Some(sorted.labels().into()), values)
    }
}
