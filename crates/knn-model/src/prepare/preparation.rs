use std::sync::Arc;

use knn_index::sparse::AnyPoints;
use knn_index::{BuiltinMetric, Error as IndexError, Float, MetricError, Points, SharedMetric};

use super::categories::{CategoryEncoding, MAX_CATEGORIES, MAX_MARKS, Slots, code_of, exponent};
use super::learn::Learned;
use super::quantile::Between;
use super::sparse::Sparse;
use super::{Scale, Scaler};
use crate::error::Error;
use crate::table::{Schema, Table, Targets};

/// All that is learned in order to turn a table's rows into points. A point has the numbers first,
/// filled and scaled, and then the coordinates of the categories.
///
/// Its methods take a table with `positions`, which says where each training column is in that table.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Preparation {
    /// The columns of the training table.
    pub schema: Arc<Schema>,
    /// What is done with each of them.
    pub steps: Vec<Step>,
    /// `None` if there is no column of numbers.
    pub scaler: Option<Scaler>,
    pub marks: CategoryEncoding,
    /// Under [`Scale::Learned`], this gives all coordinates, and there is no scaler.
    pub learned: Option<Learned>,
    /// If the rows are sparse or texts, this is all that is done with them. A file has it in a
    /// section of its own, which only a sparse index comes with.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub sparse: Option<Sparse>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Step {
    /// `range` is the least and the greatest training value, if they were learned.
    Number {
        fill: Fill,
        range: Option<(f64, f64)>,
    },
    Category(Slots),
}

/// What becomes of a missing number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fill {
    /// Nothing was learned, so it is an error.
    Refuse,
    Median(f64),
    /// Training had no number at all, so every cell of the column becomes 0.
    Blank,
}

/// What [`Scale::Learned`] has learned from some rows. It is small, and slow to learn.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct LearnedScale(pub(crate) Learned);

impl Step {
    const PLAIN: Self = Self::Number { fill: Fill::Refuse, range: None };

    fn of_numbers(cells: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = cells.filter(|cell| !cell.is_nan()).collect();
        let widen = |(low, high): (f64, f64), (value, _)| (low.min(value), high.max(value));
        let range = values.iter().map(|&value| (value, value)).reduce(widen);
        let median = Between::select(&mut values, 0.5).map(Between::middle);
        Self::Number { fill: median.map_or(Fill::Blank, Fill::Median), range }
    }
}

impl Preparation {
    /// The preparation that leaves points of this dimension as they are.
    pub fn none(dimension: usize) -> Self {
        let (schema, steps) = (Schema::numbers(dimension).into(), vec![Step::PLAIN; dimension]);
        Self {
            schema,
            steps,
            scaler: Some(Scaler::none(dimension)),
            marks: CategoryEncoding::Number,
            learned: None,
            sparse: None,
        }
    }

    /// The preparation of a table that holds `sparse` rows or texts.
    pub fn of_sparse(schema: Schema, sparse: Sparse) -> Self {
        Self { schema: schema.into(), scaler: None, sparse: Some(sparse), ..Self::none(1) }
    }

    /// Learns from at least one row, and returns the rows prepared. It learns medians only if it
    /// `fills`, and otherwise no number may be missing, now or in a query. A learned scale that is
    /// `known` for these rows is not learned again.
    pub fn fit<T: Float>(
        table: &Table<T>,
        targets: Option<&Targets>,
        metric: &SharedMetric<T>,
        scale: Scale,
        fills: bool,
        known: Option<LearnedScale>,
    ) -> Result<(Self, Points<T>), Error> {
        let (schema, metric) = (table.schema(), metric.as_builtin());
        let marks = CategoryEncoding::under(metric);
        let learn = |column: usize| {
            let Some(listed) = &schema.columns[column].categories else {
                return Ok(if fills {
                    Step::of_numbers(table.column(column))
                } else {
                    Step::PLAIN
                });
            };
            let slots = Slots::learn(listed, table.column(column));
            let (name, categories) = (schema.describe(column), slots.seen.len());
            match marks {
                None => {
                    let metric = metric.map(BuiltinMetric::to_string).unwrap_or_default();
                    Err(Error::CategoryMetric { column, name, metric })
                }
                Some(marks) if marks.width(2) > 1 && categories > MAX_CATEGORIES => {
                    Err(Error::TooManyCategories { column, name, categories })
                }
                Some(_) => Ok(Step::Category(slots)),
            }
        };
        let steps = (0..table.width()).map(learn).collect::<Result<_, _>>()?;
        let (schema, marks) = (schema.clone().into(), marks.unwrap_or(CategoryEncoding::Number));
        let mut this = Self { schema, steps, scaler: None, marks, learned: None, sparse: None };
        this.check_size(table.len())?;
        let positions = Vec::from_iter(0..table.width());
        if scale == Scale::Learned {
            if exponent(metric).is_none() {
                return Err(Error::LearnedMetric);
            }
            this.learned = Some(match known {
                Some(LearnedScale(learned)) => learned,
                None => this.learn(table, targets.ok_or(Error::NeedsTargets)?, &positions)?,
            });
            return this.apply(table, &positions).map(|points| (this, points));
        }
        let numbers = this.filled_numbers(table, &positions)?;
        this.scaler = numbers.as_ref().map(|numbers| Scaler::fit(scale, numbers)).transpose()?;
        let points = this.finish(numbers, table, &positions)?;
        Ok((this, points))
    }

    /// Prepares the rows of `table`, in the form that the training rows took.
    pub fn apply_any<T: Float>(
        &self,
        table: &Table<T>,
        positions: &[usize],
    ) -> Result<AnyPoints<T>, Error> {
        match &self.sparse {
            Some(sparse) => sparse.apply(table, positions).map(AnyPoints::Sparse),
            None => self.apply(table, positions).map(AnyPoints::Dense),
        }
    }

    /// Prepares the rows of `table`, if the training rows became dense points.
    pub fn apply<T: Float>(
        &self,
        table: &Table<T>,
        positions: &[usize],
    ) -> Result<Points<T>, Error> {
        let numbers = self.filled_numbers(table, positions)?;
        let Some(learned) = &self.learned else { return self.finish(numbers, table, positions) };
        let cell = self.cells(numbers, table, positions);
        Points::fill(table.len(), learned.maps.len(), &|first, chunk| {
            for (row, out) in (first..).zip(chunk.chunks_exact_mut(learned.maps.len())) {
                learned.embed(|column| cell(row, column), out);
            }
            Ok(())
        })
    }

    /// Prepares one row, if it is *plain*: it has the training columns, they are all dense numbers, and
    /// none needs filling in. A point that differs from the row is kept in `storage`.
    pub fn apply_plain<'a, T: Float>(
        &self,
        row: &'a [T],
        storage: &'a mut Vec<T>,
    ) -> Option<&'a [T]> {
        let is_plain = |(step, cell): (&Step, &T)| {
            matches!(step, Step::Number { fill: Fill::Refuse | Fill::Median(_), .. })
                && cell.to_f64().is_finite()
        };
        if self.sparse.is_some()
            || row.len() != self.steps.len()
            || !self.steps.iter().zip(row).all(is_plain)
        {
            return None;
        }
        storage.clear();
        match (&self.learned, &self.scaler) {
            (Some(learned), _) => {
                storage.resize(learned.maps.len(), T::ZERO);
                learned.embed(|column| row[column].to_f64(), storage);
            }
            (_, Some(scaler)) if scaler.scale() != Scale::None => {
                storage.extend(scaler.scaled(row))
            }
            _ => return Some(row),
        }
        Some(storage)
    }

    /// The metric between prepared rows, which caps the difference between two codes.
    pub fn metric<T: Float>(&self, metric: SharedMetric<T>) -> Result<SharedMetric<T>, Error> {
        match exponent(metric.as_builtin()).filter(|_| self.schema.has_categories()) {
            Some(p) => {
                let caps = Vec::from_iter(self.coordinates().into_iter().map(|(_, cap)| cap));
                Ok(Arc::new(BuiltinMetric::clamped_minkowski(p, caps)?))
            }
            None => Ok(metric),
        }
    }

    /// For each coordinate, the column that it is made from, and the largest difference that counts on it.
    pub fn coordinates(&self) -> Vec<(usize, f64)> {
        if let Some(learned) = &self.learned {
            return learned.maps.iter().map(|(column, map)| (*column, map.cap())).collect();
        }
        let numbers = self.number_columns().map(|(column, _)| (column, f64::INFINITY));
        let categories =
            self.category_columns().flat_map(|(column, width)| vec![(column, 1.0); width]);
        numbers.chain(categories).collect()
    }

    /// Restates an error about prepared rows in terms of the cells that the user gave.
    pub fn restate<T: Float>(&self, error: Error, table: &Table<T>, positions: &[usize]) -> Error {
        use MetricError::{NotFinite, TooLarge};
        let position =
            |prepared| self.number_columns().nth(prepared).map_or(0, |at| positions[at.0]);
        let scaled = self.scaler.as_ref().is_some_and(|scaler| scaler.scale() != Scale::None);
        match error {
            error if self.sparse.is_some() => error,
            Error::OutOfScale { row, column, value } => {
                Error::OutOfScale { row, column: position(column), value }
            }
            Error::Index(IndexError::Metric(
                NotFinite { row, column, .. } | TooLarge { row, column, .. },
            )) if scaled => {
                let column = position(column);
                Error::OutOfScale { row, column, value: table.row(row)[column].to_f64() }
            }
            Error::Index(IndexError::Metric(TooLarge { row, column, value, limit })) => {
                TooLarge { row, column: position(column), value, limit }.into()
            }
            error => error,
        }
    }

    /// Whether it could have been learned, and gives points of this dimension.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, dimension: usize) -> bool {
        if let Some(sparse) = &self.sparse {
            let is_bare =
                self.steps == [Step::PLAIN] && self.scaler.is_none() && self.learned.is_none();
            return is_bare && sparse.is_sound(&self.schema, dimension);
        }
        let numbers = self.number_columns().count();
        let fits = |(kind, step): (&crate::table::Column, &Step)| match step {
            Step::Number { fill: Fill::Median(median), .. } if !median.is_finite() => false,
            Step::Number { .. } => kind.categories.is_none(),
            Step::Category(_) => kind.categories.is_some(),
        };
        self.schema.check().is_ok()
            && self.steps.len() == self.schema.columns.len()
            && self.schema.columns.iter().zip(&self.steps).all(fits)
            && match (&self.scaler, &self.learned) {
                (Some(scaler), learned) => {
                    learned.is_none() && numbers > 0 && scaler.is_sound(numbers)
                }
                (None, Some(learned)) => learned.is_sound(&self.slot_counts()),
                (None, None) => numbers == 0,
            }
            && !matches!(self.marks, CategoryEncoding::Single(height) if !(0.5..=1.0).contains(&height))
            && self.dimension() == dimension
    }

    /// For each training column, the slot of each code that `table` has in it. A column of numbers
    /// has none.
    pub(super) fn slots_of<T: Float>(
        &self,
        table: &Table<T>,
        positions: &[usize],
    ) -> Vec<Vec<usize>> {
        let listed = positions.iter().map(|&position| &table.schema().columns[position].categories);
        let slots = self.steps.iter().zip(listed).map(|pair| match pair {
            (Step::Category(slots), Some(listed)) => slots.of(listed),
            _ => Vec::new(),
        });
        slots.collect()
    }

    fn learn<T: Float>(
        &self,
        table: &Table<T>,
        targets: &Targets,
        positions: &[usize],
    ) -> Result<Learned, Error> {
        Learned::fit(targets, &self.slot_counts(), |rows| {
            let sample = table.select(rows)?;
            let cell = &self.cells(self.filled_numbers(&sample, positions)?, &sample, positions);
            Ok((0..rows.len())
                .flat_map(|row| positions.iter().map(move |&at| cell(row, at)))
                .collect())
        })
    }

    /// Gives a row's filled number or its slot in a training column.
    fn cells<'a, T: Float>(
        &self,
        numbers: Option<Points<T>>,
        table: &'a Table<T>,
        positions: &'a [usize],
    ) -> impl Fn(usize, usize) -> f64 + Sync + use<'a, T> {
        let (slots, mut among_numbers) =
            (self.slots_of(table, positions), vec![0; positions.len()]);
        self.number_columns().enumerate().for_each(|(at, (column, _))| among_numbers[column] = at);
        move |row, column| match (&slots[column][..], &numbers) {
            ([], Some(numbers)) => numbers.row(row)[among_numbers[column]].to_f64(),
            (slots, _) => {
                slots[code_of(table.row(row)[positions[column]].to_f64(), slots.len() - 1)] as f64
            }
        }
    }

    /// How many slots each column has, or `None` for numbers.
    fn slot_counts(&self) -> Vec<Option<usize>> {
        let count = |step: &Step| match step {
            Step::Category(slots) => Some(slots.unseen() + 1),
            Step::Number { .. } => None,
        };
        self.steps.iter().map(count).collect()
    }

    fn number_columns(&self) -> impl Iterator<Item = (usize, Fill)> {
        self.steps.iter().enumerate().filter_map(|(column, step)| match step {
            Step::Number { fill, .. } => Some((column, *fill)),
            Step::Category(_) => None,
        })
    }

    /// Each column of categories, with the number of coordinates that it takes.
    fn category_columns(&self) -> impl Iterator<Item = (usize, usize)> {
        self.steps.iter().enumerate().filter_map(|(column, step)| match step {
            Step::Category(slots) => Some((column, self.marks.width(slots.unseen() + 1))),
            Step::Number { .. } => None,
        })
    }

    fn category_coordinates(&self) -> usize {
        self.category_columns().map(|(_, width)| width).sum()
    }

    fn dimension(&self) -> usize {
        let plain = || self.number_columns().count() + self.category_coordinates();
        self.learned.as_ref().map_or_else(plain, |learned| learned.maps.len())
    }

    fn check_size(&self, rows: usize) -> Result<(), Error> {
        match self.category_columns().max_by_key(|&(_, width)| width) {
            Some((column, 2..)) if rows.saturating_mul(self.category_coordinates()) > MAX_MARKS => {
                Err(Error::CategoriesTooLarge { column, name: self.schema.describe(column), rows })
            }
            _ => Ok(()),
        }
    }

    /// The columns of numbers with their missing values filled in, if there are any.
    fn filled_numbers<T: Float>(
        &self,
        table: &Table<T>,
        positions: &[usize],
    ) -> Result<Option<Points<T>>, Error> {
        if let Some(points) = table.points()
            && positions.iter().copied().eq(0..table.width())
            && self.number_columns().all(|(_, fill)| fill != Fill::Blank)
        {
            return Ok(Some(points.clone()));
        }
        let columns = Vec::from_iter(self.number_columns().map(|(at, fill)| (positions[at], fill)));
        if columns.is_empty() {
            return Ok(None);
        }
        let numbers = Points::fill(table.len(), columns.len(), &|first, chunk| {
            for (row, out) in (first..).zip(chunk.chunks_exact_mut(columns.len())) {
                let cells = table.row(row);
                for (out, &(column, fill)) in out.iter_mut().zip(&columns) {
                    *out = match fill {
                        Fill::Blank => T::ZERO,
                        _ if !cells[column].to_f64().is_nan() => cells[column],
                        Fill::Median(median) => T::from_f64(median),
                        Fill::Refuse => return Err(Error::MissingValue { row, column }),
                    };
                }
            }
            Ok(())
        });
        numbers.map(Some)
    }

    /// Scales the table's `numbers`, and adds its categories.
    fn finish<T: Float>(
        &self,
        numbers: Option<Points<T>>,
        table: &Table<T>,
        positions: &[usize],
    ) -> Result<Points<T>, Error> {
        let scaled = self.scaler.as_ref().zip(numbers).map(|(scaler, n)| scaler.transform(&n));
        let scaled = scaled.transpose().map_err(|error| self.restate(error, table, positions))?;
        if let Some(scaled) = scaled.as_ref().filter(|_| !self.schema.has_categories()) {
            return Ok(scaled.clone());
        }
        let (columns, slots) =
            (Vec::from_iter(self.category_columns()), self.slots_of(table, positions));
        let dimension = self.dimension();
        Points::fill(table.len(), dimension, &|first, chunk| {
            for (row, out) in (first..).zip(chunk.chunks_exact_mut(dimension)) {
                let numbers = scaled.as_ref().map_or(&[][..], |scaled| scaled.row(row));
                out[..numbers.len()].copy_from_slice(numbers);
                let mut start = numbers.len();
                for &(column, width) in &columns {
                    let (cell, slots) = (table.row(row)[positions[column]], &slots[column]);
                    let slot = slots[code_of(cell.to_f64(), slots.len() - 1)];
                    self.marks.write(slot, &mut out[start..start + width]);
                    start += width;
                }
            }
            Ok(())
        })
    }
}
