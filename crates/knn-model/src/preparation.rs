use crate::categories::{MAX_CATEGORIES, MAX_MARKS, Marks, Seen, code_of, slots};
use crate::quantile::{Between, sorted};
use crate::{Error, Float, IndexError, MetricError, Params, Points, Scale, Scaler, Schema, Table};

/// All that is learned in order to turn a table's rows into points: first the numbers, filled and
/// scaled, and then the marks of the categories.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Preparation {
    /// With only the categories that training had.
    pub schema: Schema,
    /// For each column.
    missing: Vec<Missing>,
    /// `None` if there is no column of numbers.
    pub scaler: Option<Scaler>,
    marks: Marks,
}

/// What becomes of a missing cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Missing {
    /// Nothing was learned: a number is an error, and a category is an unseen one.
    Unknown,
    Median(f64),
    /// Training had no number at all, so every cell of the column is 0.
    Everywhere,
    /// A category of its own.
    Category,
}

impl Preparation {
    /// Learns from at least one row, and returns them prepared. Only with `fills` can any number be
    /// missing, now or in a query.
    pub fn fit<T: Float>(
        params: &Params<T>,
        table: &Table<T>,
        fills: bool,
    ) -> Result<(Self, Points<T>), Error> {
        let mut schema = table.schema().clone();
        let mut missing = vec![Missing::Unknown; table.width()];
        let marks = Marks::under(params.metric.as_builtin());
        for (column, kind) in schema.columns.iter_mut().enumerate() {
            if let Some(listed) = &mut kind.categories {
                let seen = Seen::in_column(table, column, listed);
                let (name, categories) = (table.schema().describe(column), seen.categories.len());
                match marks {
                    None => {
                        let metric = params.metric_name();
                        return Err(Error::CategoryMetric { column, name, metric });
                    }
                    Some(marks) if marks != Marks::Number && categories > MAX_CATEGORIES => {
                        return Err(Error::TooManyCategories { column, name, categories });
                    }
                    Some(_) => *listed = seen.categories,
                }
                missing[column] = if seen.missing { Missing::Category } else { Missing::Unknown };
            } else if fills {
                let mut values: Vec<_> = table.column(column).filter(|x| !x.is_nan()).collect();
                let median = Between::select(&mut values, 0.5).map(Between::middle);
                missing[column] = median.map_or(Missing::Everywhere, Missing::Median);
            }
        }
        let mut this =
            Self { schema, missing, scaler: None, marks: marks.unwrap_or(Marks::Number) };
        this.check_size(table.len())?;
        let places = Vec::from_iter(0..table.width());
        let numbers = this.numbers(table, &places)?;
        this.scaler = numbers.as_ref().map(|n| Scaler::fit(params.get_scale(), n)).transpose()?;
        let points = this.finish(numbers, table, &places)?;
        Ok((this, points))
    }

    /// Prepares the rows of `table`, which has the training columns at `places`.
    pub fn apply<T: Float>(&self, table: &Table<T>, places: &[usize]) -> Result<Points<T>, Error> {
        self.finish(self.numbers(table, places)?, table, places)
    }

    /// Restates an error about prepared rows in terms of the cells that the user gave.
    pub fn blame<T: Float>(&self, error: Error, table: &Table<T>, places: &[usize]) -> Error {
        use MetricError::{NotFinite, TooLarge};
        let place = |prepared| self.number_columns().nth(prepared).map_or(0, |at| places[at]);
        let scaled = self.scaler.as_ref().is_some_and(|scaler| scaler.scale() != Scale::None);
        match error {
            Error::OutOfScale { row, column, value } => {
                Error::OutOfScale { row, column: place(column), value }
            }
            Error::Index(IndexError::Metric(
                NotFinite { row, column, .. } | TooLarge { row, column, .. },
            )) if scaled => {
                let column = place(column);
                Error::OutOfScale { row, column, value: table.row(row)[column].to_f64() }
            }
            Error::Index(IndexError::Metric(TooLarge { row, column, value, limit })) => {
                TooLarge { row, column: place(column), value, limit }.into()
            }
            error => error,
        }
    }

    /// For each row of the training `table`, whether its absence may change what was learned.
    pub fn influence<T: Float>(&self, table: &Table<T>) -> Result<Vec<bool>, Error> {
        let mut influential = vec![false; table.len()];
        for (column, kind) in table.schema().columns.iter().enumerate() {
            if let Some(listed) = &kind.categories {
                let rows = Seen::in_column(table, column, listed).first_rows;
                rows.into_iter().for_each(|row| influential[row] = true);
            } else if table.column(column).any(f64::is_nan) {
                let values = sorted(table.column(column).filter(|x| !x.is_nan()));
                for (mark, value) in influential.iter_mut().zip(table.column(column)) {
                    *mark |= !value.is_nan() && Between::moves_without(&values, value, 0.5);
                }
            }
        }
        let numbers = self.numbers(table, &Vec::from_iter(0..table.width()))?;
        if let Some((scaler, numbers)) = self.scaler.as_ref().zip(numbers) {
            let rows = scaler.scale().influential_rows(&numbers);
            rows.into_iter().for_each(|row| influential[row] = true);
        }
        Ok(influential)
    }

    /// Whether it could have been learned, and gives points of this dimension.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, dimension: usize) -> bool {
        let numbers = self.number_columns().count();
        let fits = |(kind, missing): (&crate::Column, &Missing)| match (&kind.categories, missing) {
            (None, Missing::Median(median)) => median.is_finite(),
            (None, missing) => *missing != Missing::Category,
            (Some(_), missing) => matches!(missing, Missing::Unknown | Missing::Category),
        };
        self.schema.check().is_ok()
            && self.missing.len() == self.schema.columns.len()
            && self.schema.columns.iter().zip(&self.missing).all(fits)
            && self.scaler.as_ref().map_or(numbers == 0, |s| numbers > 0 && s.is_sound(numbers))
            && !matches!(self.marks, Marks::Single(height) if !(0.5..=1.0).contains(&height))
            && self.width() == dimension
    }

    fn number_columns(&self) -> impl Iterator<Item = usize> + Clone {
        let columns = &self.schema.columns;
        (0..columns.len()).filter(|&column| columns[column].categories.is_none())
    }

    /// Each column of categories, with the coordinates that it takes.
    fn category_columns(&self) -> impl Iterator<Item = (usize, usize)> {
        self.schema.columns.iter().enumerate().filter_map(|(column, kind)| {
            let missing = usize::from(self.missing[column] == Missing::Category);
            Some((column, self.marks.width(kind.categories.as_ref()?.len() + missing + 1)))
        })
    }

    fn width(&self) -> usize {
        self.number_columns().count() + self.category_columns().map(|c| c.1).sum::<usize>()
    }

    fn check_size(&self, rows: usize) -> Result<(), Error> {
        let marks = rows.saturating_mul(self.category_columns().map(|c| c.1).sum());
        match self.category_columns().max_by_key(|c| c.1) {
            Some((column, _)) if marks > MAX_MARKS => {
                Err(Error::CategoriesTooLarge { column, name: self.schema.describe(column), rows })
            }
            _ => Ok(()),
        }
    }

    /// The columns of numbers, with their gaps filled.
    fn numbers<T: Float>(
        &self,
        table: &Table<T>,
        places: &[usize],
    ) -> Result<Option<Points<T>>, Error> {
        if let Some(points) = table.points()
            && places.iter().copied().eq(0..table.width())
            && !self.missing.contains(&Missing::Everywhere)
        {
            return Ok(Some(points.clone()));
        }
        let columns = Vec::from_iter(self.number_columns().map(|j| (places[j], self.missing[j])));
        if columns.is_empty() {
            return Ok(None);
        }
        let numbers = Points::fill(table.len(), columns.len(), &|first, run| {
            for (row, out) in (first..).zip(run.chunks_exact_mut(columns.len())) {
                let cells = table.row(row);
                for (out, &(column, missing)) in out.iter_mut().zip(&columns) {
                    *out = match missing {
                        Missing::Everywhere => T::ZERO,
                        _ if !cells[column].to_f64().is_nan() => cells[column],
                        Missing::Median(median) => T::from_f64(median),
                        _ => return Err(Error::MissingValue { row, column }),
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
        places: &[usize],
    ) -> Result<Points<T>, Error> {
        let scaled = self.scaler.as_ref().zip(numbers).map(|(scaler, n)| scaler.transform(&n));
        let scaled = scaled.transpose().map_err(|error| self.blame(error, table, places))?;
        if let Some(scaled) = scaled.as_ref().filter(|_| !self.schema.has_categories()) {
            return Ok(scaled.clone());
        }
        let columns = Vec::from_iter(self.category_columns().map(|(column, width)| {
            let (known, given) = (&self.schema.columns, &table.schema().columns[places[column]]);
            let knows_missing = self.missing[column] == Missing::Category;
            (places[column], width, slots(&known[column], knows_missing, given))
        }));
        let width = self.width();
        Points::fill(table.len(), width, &|first, run| {
            for (row, out) in (first..).zip(run.chunks_exact_mut(width)) {
                let numbers = scaled.as_ref().map_or(&[][..], |scaled| scaled.row(row));
                out[..numbers.len()].copy_from_slice(numbers);
                let (cells, mut at) = (table.row(row), numbers.len());
                for (column, width, slots) in &columns {
                    let slot = slots[code_of(cells[*column].to_f64(), slots.len() - 1)];
                    self.marks.write(slot, &mut out[at..at + width]);
                    at += width;
                }
            }
            Ok(())
        })
    }
}
