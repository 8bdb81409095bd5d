use std::fmt;
use std::sync::Arc;

use knn_index::MetricError;
use strum::{Display, VariantArray, VariantNames};

use super::{Class, Labels};
use crate::error::{Error, option_names};

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    /// A class.
    Classify,
    /// A quantity.
    Regress,
}

option_names!(Task, "task");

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
/// assert_eq!(animals.codes_in(0), [1, 0, 1]);
///
/// let sizes = Targets::stack(&[Targets::numbers([1.6, 0.01])?, Targets::numbers([500.0, 0.0])?])?;
/// assert_eq!((sizes.task(), sizes.len(), sizes.width()), (Task::Regress, 2, 2));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    /// There is at least one, and all have the same length and the same task.
    pub(crate) columns: Vec<Target>,
    pub(crate) weights: Option<Arc<Vec<f64>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub heading: Heading,
    pub values: Values,
}

/// What a column of targets means, without its rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Heading {
    pub name: Option<Arc<str>>,
    /// The classes in ascending order, or `None` in regression.
    pub labels: Option<Arc<[Class]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    Codes(Arc<Vec<u32>>),
    Numbers(Arc<Vec<f64>>),
}

impl Targets {
    /// The largest size of a number. One such for each row of an index still has a finite sum.
    pub const LIMIT: f64 = 1e290;

    /// One class for each row.
    pub fn classes<L: Ord + Clone + Into<Class>>(labels: &[L]) -> Self {
        let (classes, codes) = Labels::new(labels).into_parts();
        Self::recoded(codes, &Vec::from_iter(classes.into_iter().map(L::into)))
    }

    /// One class for each row, as its position in `classes`. Those may come in any order, repeat, or
    /// go unused.
    pub fn codes(codes: &[u32], classes: Vec<Class>) -> Result<Self, Error> {
        match codes.iter().position(|&code| code as usize >= classes.len()) {
            Some(row) => Err(Error::NoSuchCode { row, code: codes[row], classes: classes.len() }),
            None => {
                let copy = bytemuck::try_zeroed_vec(codes.len());
                let mut copy =
                    copy.map_err(|()| MetricError::OutOfMemory { bytes: size_of_val(codes) })?;
                copy.copy_from_slice(codes);
                Ok(Self::recoded(copy, &classes))
            }
        }
    }

    /// One finite number for each row.
    pub fn numbers(values: impl Into<Vec<f64>>) -> Result<Self, Error> {
        let values = values.into();
        Self::check_numbers(&values)?;
        Ok(Self::single(None, Values::Numbers(values.into())))
    }

    /// Refuses what [`numbers`](Self::numbers) refuses.
    #[doc(hidden)]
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
        let join = |column: usize| {
            let mut joined = if self.task() == Task::Classify {
                let known = self.labels(column);
                let later = more.codes_in(column).iter().map(|code| code + known.len() as u32);
                let codes = Vec::from_iter(self.codes_in(column).iter().copied().chain(later));
                Self::recoded(codes, &[known, more.labels(column)].concat())
            } else {
                let numbers = [self.values(column), more.values(column)].concat();
                Self::single(None, Values::Numbers(numbers.into()))
            };
            joined.columns[0].heading.name = self.columns[column].heading.name.clone();
            joined.columns.remove(0)
        };
        let weights = (self.weights.is_some() || more.weights.is_some()).then(|| {
            let of = |part: &Self| part.weights().map_or_else(|| vec![1.0; part.len()], Vec::from);
            [of(self), of(more)].concat().into()
        });
        Ok(Self { columns: (0..self.width()).map(join).collect(), weights })
    }

    /// Names the first column.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.columns[0].heading.name = Some(name.into());
        self
    }

    /// Makes each row count as a neighbour in proportion to a finite weight of zero or more.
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
        fn pick<V: Copy>(values: &[V], rows: &[usize]) -> Arc<Vec<V>> {
            Arc::new(rows.iter().map(|&row| values[row]).collect())
        }
        if let Some(&row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(MetricError::NoSuchRow { row, rows: self.len() }.into());
        }
        let columns = self.columns.iter().map(|column| Target {
            heading: column.heading.clone(),
            values: match &column.values {
                Values::Codes(codes) => Values::Codes(pick(codes, rows)),
                Values::Numbers(numbers) => Values::Numbers(pick(numbers, rows)),
            },
        });
        let weights = self.weights().map(|weights| pick(weights, rows));
        Ok(Self { columns: columns.collect(), weights })
    }

    /// Checks that there is one for each of `rows` rows.
    #[doc(hidden)]
    pub fn check_rows(&self, rows: usize) -> Result<(), Error> {
        let targets = self.len();
        if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
    }

    /// Checks that they are one column, and of this task.
    pub(crate) fn require_single(&self, wanted: Task) -> Result<(), Error> {
        match (self.task(), self.width()) {
            (task, 1) if task == wanted => Ok(()),
            (task, columns) => Err(Error::OtherModel { wanted, task, columns }),
        }
    }

    /// Whether they are classes or numbers.
    #[inline]
    pub fn task(&self) -> Task {
        match self.columns[0].values {
            Values::Codes(_) => Task::Classify,
            Values::Numbers(_) => Task::Regress,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.columns[0].values {
            Values::Codes(codes) => codes.len(),
            Values::Numbers(numbers) => numbers.len(),
        }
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
        self.columns.get(column)?.heading.name.as_deref()
    }

    /// A column's classes in ascending order, or none in regression. A class's position is its *code*.
    pub fn labels(&self, column: usize) -> &[Class] {
        self.columns.get(column).map_or(&[], |column| column.heading.labels())
    }

    /// The code of each row's class in a column. There are none in regression.
    #[inline]
    pub fn codes_in(&self, column: usize) -> &[u32] {
        match self.columns.get(column) {
            Some(Target { values: Values::Codes(codes), .. }) => codes,
            _ => &[],
        }
    }

    /// Each row's number in a column. There are none in classification.
    #[inline]
    pub fn values(&self, column: usize) -> &[f64] {
        match self.columns.get(column) {
            Some(Target { values: Values::Numbers(numbers), .. }) => numbers,
            _ => &[],
        }
    }

    /// How many rows each class of a column has, by code.
    pub fn class_sizes(&self, column: usize) -> Vec<usize> {
        let mut sizes = vec![0; self.labels(column).len()];
        self.codes_in(column).iter().for_each(|&code| sizes[code as usize] += 1);
        sizes
    }

    /// Each row's weight, if they were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref().map(Vec::as_slice)
    }

    /// One row's class or number.
    pub fn get(&self, row: usize, column: usize) -> Option<Value<'_>> {
        match self.codes_in(column).get(row) {
            Some(&code) => self.labels(column).get(code as usize).map(Value::Class),
            None => self.values(column).get(row).copied().map(Value::Number),
        }
    }

    fn single(labels: Option<Arc<[Class]>>, values: Values) -> Self {
        let heading = Heading { name: None, labels };
        Self { columns: vec![Target { heading, values }], weights: None }
    }

    /// Drops the classes that no row has, sorts the others, and renumbers the codes to match.
    fn recoded(mut codes: Vec<u32>, classes: &[Class]) -> Self {
        let mut used = vec![false; classes.len()];
        codes.iter().for_each(|&code| used[code as usize] = true);
        let used: Vec<_> = (0..classes.len()).filter(|&code| used[code]).collect();
        let (sorted, positions) = Labels::new(used.iter().map(|&code| &classes[code])).into_parts();
        let mut position_of = vec![0; classes.len()];
        used.into_iter().zip(positions).for_each(|(code, position)| position_of[code] = position);
        codes.iter_mut().for_each(|code| *code = position_of[*code as usize]);
        Self::single(Some(sorted.into()), Values::Codes(codes.into()))
    }
}

impl<L> Labels<L> {
    /// These labels for a [`Model`](crate::Model) or an evaluation, which know each class as the
    /// number that is its code.
    pub fn targets(&self) -> Result<Targets, Error> {
        let classes = (0..self.classes().len()).map(Class::from).collect();
        let targets = Targets::codes(self.codes(), classes)?;
        match &self.class_weights {
            Some(weights) => {
                targets.weighted(Vec::from_iter(self.codes().iter().map(|&c| weights[c as usize])))
            }
            None => Ok(targets),
        }
    }
}

impl Heading {
    pub fn labels(&self) -> &[Class] {
        self.labels.as_deref().unwrap_or_default()
    }
}
