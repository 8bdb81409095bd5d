use std::sync::{Arc, OnceLock};

use knn_index::sparse::AnyPoints;
use knn_index::{Buffer, Float, MetricError, Points, SparsePoints};
use rustc_hash::FxHashMap;

use super::{Column, Copies, Schema, Tokens};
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
///
/// A table may also be one column that holds whole [sparse rows](Self::sparse), or one of
/// [texts](Self::texts). Such rows are not scaled, and take cosine, Euclidean, Manhattan or Jaccard
/// distance.
#[derive(Clone, Debug)]
pub struct Table<T: Float> {
    cells: Cells<T>,
    /// A table of plain points makes this only when it is asked for.
    schema: OnceLock<Arc<Schema>>,
    width: usize,
    /// Whether it was made from [`Points`], in which nothing can be missing. A model of such rows
    /// saves the time of learning medians.
    pub(crate) from_points: bool,
    /// What its columns of categories are split into, if those are texts.
    tokens: Option<Tokens>,
}

#[derive(Clone, Debug)]
enum Cells<T: Float> {
    /// Numbers alone, with none missing.
    Plain(Points<T>),
    Mixed(Arc<Buffer<T>>),
    Sparse(SparsePoints<T>),
}

impl<T: Float> Table<T> {
    /// Takes `cells` row after row. NaN is a missing cell, and a category is its position in its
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
            return Ok(Self {
                cells,
                schema: schema.into(),
                width,
                from_points: false,
                tokens: None,
            });
        }
        for (row, cells) in cells.chunks_exact(width).enumerate() {
            for (column, (cell, kind)) in cells.iter().zip(&schema.columns).enumerate() {
                let value = cell.to_f64();
                let is_position = |len| value as usize as f64 == value && (value as usize) < len;
                if value.is_infinite() {
                    return Err(MetricError::NotFinite { row, column, value }.into());
                }
                if !value.is_nan()
                    && kind.categories.as_ref().is_some_and(|c| !is_position(c.len()))
                {
                    return Err(Error::NoSuchCategory { row, column, value });
                }
            }
        }
        let cells = Cells::Mixed(cells.into());
        Ok(Self { cells, schema: schema.into(), width, from_points: false, tokens: None })
    }

    /// A table whose one column, which `schema` describes as numbers, holds whole sparse rows. It has
    /// no [cells](Self::cells). `Table::from(&points)` gives the same without a name.
    pub fn sparse(points: &SparsePoints<T>, schema: Schema) -> Result<Self, Error> {
        schema.check()?;
        if schema.columns.len() != 1 || schema.has_categories() {
            return Err(Error::OneColumn);
        }
        Ok(Self { schema: Arc::new(schema).into(), ..points.into() })
    }

    /// A table of one column of texts, which a model compares by the TF-IDF of their `tokens`. It
    /// learns its [`Vocabulary`](crate::prepare::Vocabulary) from the training rows alone.
    ///
    /// ```
    /// # use knn_model::{Classifier, Cosine, Table, table::Tokens};
    /// let texts = |texts: &[&str]| Table::<f64>::texts(texts, Tokens::Words);
    /// let known = texts(&["a chess game", "a font for maths"])?;
    /// let model = Classifier::params().k(1).metric(Cosine).fit(known, &["games", "fonts"])?;
    /// assert_eq!(model.predict(texts(&["Yet another card game"])?)?, [&"games"]);
    /// # Ok::<(), knn_model::Error>(())
    /// ```
    pub fn texts(texts: &[impl AsRef<str>], tokens: Tokens) -> Result<Self, Error> {
        let (mut codes, mut listed) = (FxHashMap::default(), Vec::new());
        let cells = texts.iter().map(AsRef::as_ref).map(|text| {
            *codes.entry(text).or_insert_with(|| {
                listed.push(text.into());
                T::from_f64((listed.len() - 1) as f64)
            })
        });
        let cells = cells.collect();
        // Past this many, the float could not tell two codes apart.
        if listed.len() as f64 > 2.0 / T::EPSILON.to_f64() {
            return Err(Error::ResultTooLarge { rows: listed.len(), columns: 1 });
        }
        Self::new(cells, vec![Column { name: None, categories: Some(listed) }].into())?
            .into_texts(tokens)
    }

    /// The same table, whose columns of categories are taken for [texts](Self::texts). A row's text is
    /// its cells with spaces between them. A missing cell is empty, and a query that has no other gets no answer.
    pub fn into_texts(self, tokens: Tokens) -> Result<Self, Error> {
        if !self.schema().has_only_categories() {
            return Err(Error::OneColumn);
        }
        Ok(Self { tokens: Some(tokens), ..self })
    }

    /// Copies the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        if let Some(points) = self.points() {
            return Ok(Self { cells: Cells::Plain(points.select(rows)?), ..self.clone() });
        } else if let Some(points) = self.sparse_points() {
            return Ok(Self { cells: Cells::Sparse(points.select(rows)?), ..self.clone() });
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
        let positions = schema.locate(self.schema())?;
        if !schema.has_categories() && positions.iter().copied().eq(0..self.width()) {
            return Ok(Self { schema: Arc::new(schema.clone()).into(), ..self.clone() });
        }
        let mut schema = schema.clone();
        let mut cells = Buffer::zeroed(self.len().saturating_mul(positions.len()))?;
        for (column, (kind, &position)) in schema.columns.iter_mut().zip(&positions).enumerate() {
            let codes = adopt_categories(kind, &self.schema().columns[position]);
            for (row, cell) in cells.chunks_exact_mut(positions.len()).zip(self.column(position)) {
                let is_code = kind.categories.is_some() && !cell.is_nan();
                row[column] = T::from_f64(if is_code { codes[cell as usize] as f64 } else { cell });
            }
        }
        Self::from_buffer(cells, schema)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.sparse_points().map_or_else(|| self.cells().len() / self.width(), SparsePoints::len)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row's cells. As with a slice's index, `row` must be below [`len`](Self::len).
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        match &self.cells {
            Cells::Sparse(_) => &[],
            _ => &self.cells()[row * self.width()..][..self.width()],
        }
    }

    /// All cells, row after row.
    #[inline]
    pub fn cells(&self) -> &[T] {
        match &self.cells {
            Cells::Plain(points) => points.as_slice(),
            Cells::Mixed(cells) => cells,
            Cells::Sparse(_) => &[],
        }
    }

    /// The rows as points, if they are numbers alone and none is missing.
    pub fn points(&self) -> Option<&Points<T>> {
        match &self.cells {
            Cells::Plain(points) => Some(points),
            Cells::Mixed(_) | Cells::Sparse(_) => None,
        }
    }

    /// The rows, if they are sparse points.
    pub fn sparse_points(&self) -> Option<&SparsePoints<T>> {
        if let Cells::Sparse(points) = &self.cells { Some(points) } else { None }
    }

    /// What its texts are split into, if it holds texts.
    pub fn tokens(&self) -> Option<Tokens> {
        self.tokens
    }

    /// Whether a model of it searches sparse rows: it holds such rows, or texts.
    pub fn is_sparse(&self) -> bool {
        self.tokens.is_some() || self.sparse_points().is_some()
    }

    /// Its rows sorted into groups of identical ones.
    pub fn copies(&self) -> Copies {
        match self.sparse_points() {
            Some(points) => Copies::of_sparse(self.len(), |row| points.row(row)),
            None => Copies::find(self.len(), |row| self.row(row)),
        }
    }

    /// The same rows as sparse points if `sparse` is true, and otherwise as dense ones. A table that
    /// is neither kind of points stays as it is.
    #[doc(hidden)]
    pub fn in_form(self, sparse: bool) -> Result<Self, Error> {
        Ok(match &self.cells {
            Cells::Plain(points) if sparse => {
                (&SparsePoints::from_dense(points.rows(), self.width)?).into()
            }
            Cells::Sparse(points) if !sparse => (&points.to_dense()?).into(),
            _ => self,
        })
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

    /// Each row's text in these columns of categories, with a space after each cell that is not missing.
    pub(crate) fn texts_in(&self, columns: &[usize]) -> impl Iterator<Item = String> {
        self.cells().chunks_exact(self.width()).map(move |row| {
            let cells = columns.iter().filter_map(|&column| {
                let listed = self.schema().columns[column].categories.as_ref()?;
                let code = row[column].to_f64();
                (!code.is_nan()).then(|| &*listed[code as usize])
            });
            cells.flat_map(|cell| [cell, " "]).collect()
        })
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
        Self { cells: Cells::Plain(points.clone()), schema, width, from_points: true, tokens: None }
    }
}

impl<T: Float> From<&SparsePoints<T>> for Table<T> {
    fn from(points: &SparsePoints<T>) -> Self {
        let (cells, schema) = (Cells::Sparse(points.clone()), OnceLock::new());
        Self { cells, schema, width: 1, from_points: false, tokens: None }
    }
}

impl<T: Float> From<AnyPoints<T>> for Table<T> {
    fn from(points: AnyPoints<T>) -> Self {
        match &points {
            AnyPoints::Dense(points) => points.into(),
            AnyPoints::Sparse(points) => points.into(),
        }
    }
}

impl<T: Float> From<&Table<T>> for Table<T> {
    fn from(table: &Self) -> Self {
        table.clone()
    }
}
