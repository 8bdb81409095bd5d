use std::sync::{Arc, OnceLock};

use knn_index::{Buffer, Float, MetricError, Points};
use rustc_hash::FxHashMap;

use super::{Column, Schema};
use crate::error::Error;

/// Rows of numbers and categories, any of which may be missing. A clone shares the cells.
///
/// ```
/// # use knn_model::{Column, Table};
/// let columns = vec![Column::numbers("age"), Column::categories("port", &["Cobh", "Dover"])];
/// let table = Table::new(vec![31.0, 1.0, f64::NAN, 0.0], columns.into())?;
/// assert_eq!((table.len(), table.row(0)), (2, &[31.0, 1.0][..])); // 31, from Dover.
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<T: Float> {
    cells: Cells<T>,
    /// A table of plain points makes this only when it is asked for.
    schema: OnceLock<Arc<Schema>>,
    width: usize,
    /// Whether it was made from [`Points`], in which nothing can be missing. A model of such rows
    /// saves the time of learning medians.
    pub(crate) gapless: bool,
}

#[derive(Clone, Debug)]
enum Cells<T: Float> {
    /// Numbers alone, with none missing.
    Plain(Points<T>),
    Mixed(Arc<Buffer<T>>),
}

impl<T: Float> Table<T> {
    /// Takes `cells` row after row. NaN is a missing cell, and a category is its place in its
    /// column's list. Infinity is refused.
    pub fn new(cells: Vec<T>, schema: Schema) -> Result<Self, Error> {
        Self::from_buffer(cells.into(), schema)
    }

    /// As [`new`](Self::new), for cells in a [`Buffer`].
    pub fn from_buffer(cells: Buffer<T>, schema: Schema) -> Result<Self, Error> {
        schema.check()?;
        Self::checked(cells, schema.into())
    }

    fn checked(cells: Buffer<T>, schema: Arc<Schema>) -> Result<Self, Error> {
        let width = schema.columns.len();
        if width == 0 || !cells.len().is_multiple_of(width) || is_plain(&cells, &schema) {
            let cells = Cells::Plain(Points::from_buffer(cells, width)?);
            return Ok(Self { cells, schema: schema.into(), width, gapless: false });
        }
        for (row, cells) in cells.chunks_exact(width).enumerate() {
            for (column, (cell, kind)) in cells.iter().zip(&schema.columns).enumerate() {
                let value = cell.to_f64();
                let is_place = |len| value as usize as f64 == value && (value as usize) < len;
                if value.is_infinite() {
                    return Err(MetricError::NotFinite { row, column, value }.into());
                }
                if !value.is_nan() && kind.categories.as_ref().is_some_and(|c| !is_place(c.len())) {
                    return Err(Error::NoSuchCategory { row, column, value });
                }
            }
        }
        Ok(Self { cells: Cells::Mixed(cells.into()), schema: schema.into(), width, gapless: false })
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        if let Some(points) = self.points() {
            return Ok(Self { cells: Cells::Plain(points.select(rows)?), ..self.clone() });
        }
        let mut cells = Buffer::zeroed(rows.len().saturating_mul(self.width()))?;
        for (out, &row) in cells.chunks_exact_mut(self.width()).zip(rows) {
            if row >= self.len() {
                return Err(MetricError::NoSuchRow { row, rows: self.len() }.into());
            }
            out.copy_from_slice(self.row(row));
        }
        let cells = if is_plain(&cells, self.schema()) {
            Cells::Plain(Points::from_buffer(cells, self.width())?)
        } else {
            Cells::Mixed(cells.into())
        };
        Ok(Self { cells, ..self.clone() })
    }

    /// These rows with the columns of `schema`, which are matched as a model matches those of its
    /// queries. A category that `schema` lacks is added to the end of its column's list.
    pub fn aligned_to(&self, schema: &Schema) -> Result<Self, Error> {
        let places = schema.locate(self.schema())?;
        if !schema.has_categories() && places.iter().copied().eq(0..self.width()) {
            return Ok(Self { schema: Arc::new(schema.clone()).into(), ..self.clone() });
        }
        let mut schema = schema.clone();
        let mut cells = Buffer::zeroed(self.len().saturating_mul(places.len()))?;
        for (column, (kind, &place)) in schema.columns.iter_mut().zip(&places).enumerate() {
            let codes = adopt_categories(kind, &self.schema().columns[place]);
            for (row, cell) in cells.chunks_exact_mut(places.len()).zip(self.column(place)) {
                let is_code = kind.categories.is_some() && !cell.is_nan();
                row[column] = T::from_f64(if is_code { codes[cell as usize] as f64 } else { cell });
            }
        }
        Self::from_buffer(cells, schema)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.cells().len() / self.width()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.cells().is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row. As with a slice's index, `row` must be below [`len`](Self::len).
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.cells()[row * self.width()..][..self.width()]
    }

    /// All cells, row after row.
    #[inline]
    pub fn cells(&self) -> &[T] {
        match &self.cells {
            Cells::Plain(points) => points.as_slice(),
            Cells::Mixed(cells) => cells,
        }
    }

    /// The rows as points, if they are numbers alone and none is missing.
    pub fn points(&self) -> Option<&Points<T>> {
        match &self.cells {
            Cells::Plain(points) => Some(points),
            Cells::Mixed(_) => None,
        }
    }

    /// The columns' names and kinds.
    pub fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| Schema::numbers(self.width).into())
    }

    /// A table of one row, whose `schema` has been checked.
    pub(crate) fn of_one_row(row: &[T], schema: &Arc<Schema>) -> Result<Self, Error> {
        let (expected, found) = (schema.columns.len(), row.len());
        if found != expected {
            return Err(MetricError::Dimension { expected, found }.into());
        }
        Self::checked(row.to_vec().into(), schema.clone())
    }

    /// One column's cells, from the first row to the last.
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.cells().chunks_exact(self.width()).map(move |row| row[column].to_f64())
    }
}

/// Adds to `ours` the categories that only `theirs` has, and gives our code for each of theirs.
fn adopt_categories(ours: &mut Column, theirs: &Column) -> Vec<usize> {
    let Some(listed) = &mut ours.categories else { return Vec::new() };
    let mut codes: FxHashMap<_, _> = listed.iter().cloned().zip(0..).collect();
    let code_of = |text: &Arc<str>| {
        *codes.entry(text.clone()).or_insert_with(|| {
            listed.push(text.clone());
            listed.len() - 1
        })
    };
    theirs.categories.iter().flatten().map(code_of).collect()
}

fn is_plain<T: Float>(cells: &[T], schema: &Schema) -> bool {
    // Without an early exit the pass is vectorized.
    !schema.has_categories() && cells.iter().fold(true, |all, cell| all & (cell.abs() <= T::MAX))
}

impl<T: Float> From<&Points<T>> for Table<T> {
    fn from(points: &Points<T>) -> Self {
        let (schema, width) = (OnceLock::new(), points.dimension());
        Self { cells: Cells::Plain(points.clone()), schema, width, gapless: true }
    }
}

impl<T: Float> From<&Table<T>> for Table<T> {
    fn from(table: &Self) -> Self {
        table.clone()
    }
}
