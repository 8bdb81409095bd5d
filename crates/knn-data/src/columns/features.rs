//! Turns a table's chosen columns into what models and indexes take, in the table's own memory.

use std::collections::{HashMap, HashSet};

use knn_model::table::{Schema, Source, Tokens};
use knn_model::{Buffer, Class, Column, Float, Points};

use super::cleaning::Known;
use super::locator::Locator;
use super::names::Names;
use super::spelling;
use crate::error::{Error, Problem, quoted};
use crate::table::cell::Cell;
use crate::table::declared::element_name;
use crate::table::origin::Origin;
use crate::table::statistics::Levels;
use crate::table::store::Store;
use crate::table::words::Words;
use crate::table::{Table, Values, pairs};

/// The cells that are checked at a time.
const RUN: usize = 256;

/// Columns of a file, and what each is called and holds.
#[derive(Clone, Debug)]
pub(crate) struct Features {
    pub positions: Vec<usize>,
    pub schema: Schema,
    /// What the features are split into, if they are text.
    pub tokens: Option<Tokens>,
}

impl Features {
    pub fn new(columns: Vec<Column>, source: Source) -> Self {
        let positions = source.features.clone();
        Self { positions, schema: Schema { columns, source: Some(source) }, tokens: None }
    }

    /// Whether they are text or sparse rows, which only a model's table can hold.
    pub fn is_sparse(&self) -> bool {
        self.tokens.is_some() || holds_pairs(&self.schema)
    }

    /// Finds the columns of `schema` in another file: by name if both have names, and otherwise by
    /// position among the columns that are not `ignored`.
    pub fn find(schema: &Schema, origin: &Origin, ignored: &[usize]) -> Result<Self, Error> {
        if holds_pairs(schema) != (0..origin.width).any(|column| origin.has_pairs(column)) {
            return Err(origin.error(Problem::UnlikeSparse));
        }
        check_list_lengths(schema, origin)?;
        let names: Option<Vec<_>> = schema.columns.iter().map(|c| c.name.as_deref()).collect();
        let features = match (names, &origin.header) {
            (Some(names), Some(header)) => by_name(&names, schema.source.as_ref(), header, origin)?,
            _ => {
                let mut usable = vec![true; origin.width];
                ignored.iter().for_each(|&column| usable[column] = false);
                let usable: Vec<_> = (0..origin.width).filter(|&column| usable[column]).collect();
                let found = schema.positions(usable.len());
                let found = found.ok_or_else(|| origin.error(width(schema, usable.len())))?;
                found.features.iter().map(|&at| usable[at]).collect()
            }
        };
        let notations =
            schema.source.as_ref().map_or_else(Vec::new, |first| first.notations.clone());
        let source =
            Source { width: origin.width, features, notations, label: None, skipped: Vec::new() };
        Ok(Self::new(schema.columns.clone(), source))
    }

    /// These of the features, in this order.
    pub fn pick(&self, features: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], features: &[usize]) -> Vec<T> {
            features.iter().filter_map(|&at| all.get(at).cloned()).collect()
        }
        let source = self.schema.source.as_ref().map(|source| Source {
            features: pick(&source.features, features),
            notations: pick(&source.notations, features),
            ..source.clone()
        });
        let schema = Schema { columns: pick(&self.schema.columns, features), source };
        Self { positions: pick(&self.positions, features), schema, tokens: self.tokens }
    }

    /// If a second file has two features, puts first the one whose name says that it is the
    /// latitude, and returns their columns.
    pub fn latitude_first(&mut self, origin: &Origin) -> Option<[usize; 2]> {
        let positions: &mut [usize; 2] = self.positions.as_mut_slice().try_into().ok()?;
        let [first, second] = positions.map(|column| origin.name(column).unwrap_or_default());
        // Columns that were matched by name are in the order that the first file settled.
        let is_matched = self.schema.columns.iter().all(|column| column.name.is_some());
        if !is_matched && spelling::is_longitude_first(first, second) {
            positions.reverse();
        }
        Some(*positions)
    }

    /// What the first file says of each of these columns of a second one.
    pub(super) fn known(&self) -> Vec<Known<'_>> {
        let notations = self.schema.source.as_ref().map_or(&[][..], |source| &source.notations);
        let known = |(at, column): (usize, &Column)| Known {
            column: self.positions[at],
            notation: notations.get(at),
            codes: column
                .categories
                .as_ref()
                .map(|all| all.iter().cloned().map(Class::Word).collect()),
        };
        let columns = if holds_pairs(&self.schema) { &[][..] } else { &self.schema.columns };
        columns.iter().enumerate().map(known).collect()
    }

    /// Points out the first category in another file that the first file did not have.
    pub fn new_category(&self, table: &Table) -> Option<String> {
        self.schema.columns.iter().zip(&self.positions).find_map(|(column, &at)| {
            let known: HashSet<_> = column.categories.as_ref()?.iter().collect();
            let mut found = table.categories(at).into_iter().zip(&table.levels(at).list);
            let (new, level) = found.find(|(category, _)| !known.contains(category))?;
            let place = table.origin.row_place(level.first_row, Some(at));
            Some(format!("{place}: {} is unlike every category in training", quoted(&new)))
        })
    }

    /// The features, in which a cell may be missing.
    pub fn table<T: Float>(
        &self,
        mut table: Table,
    ) -> Result<(knn_model::Table<T>, Locator), Error> {
        if holds_pairs(&self.schema) {
            let points = table.sparse_points(self.positions[0]).map_err(Into::into);
            let locator = Locator::new(table.origin, Vec::new());
            let table =
                points.and_then(|points| knn_model::Table::sparse(&points, self.schema.clone()));
            return Ok((table.map_err(|error| locator.locate(error))?, locator));
        }
        let (mut schema, mut categories) = (self.schema.clone(), Vec::new());
        for (at, column) in schema.columns.iter_mut().enumerate() {
            if let Some(list) = &mut column.categories {
                table.exact_levels(self.positions[at])?;
                *list = table.categories(self.positions[at]);
                categories.push((at, table.take_levels(self.positions[at])));
            }
        }
        let (cells, locator) = self.cells(table, &categories, true)?;
        let table = knn_model::Table::from_buffer(cells, schema).and_then(|table| {
            self.tokens.into_iter().try_fold(table, knn_model::Table::into_texts)
        });
        Ok((table.map_err(|error| locator.locate(error))?, locator))
    }

    /// The features, which must all be numbers.
    pub fn points<T: Float>(&self, table: Table) -> Result<(Points<T>, Locator), Error> {
        if self.is_sparse() {
            return Err(table.origin.error(Problem::Refused(knn_model::Error::NeedsColumns)));
        }
        let (cells, locator) = self.cells(table, &[], false)?;
        let points = Points::from_buffer(cells, self.positions.len())
            .map_err(|error| locator.locate(error))?;
        Ok((points, locator))
    }

    fn cells<T: Float>(
        &self,
        table: Table,
        categories: &[(usize, Levels)],
        allows_missing: bool,
    ) -> Result<(Buffer<T>, Locator), Error> {
        let Table { origin, words, values: Values { narrow, wide }, digits, .. } = table;
        drop(digits);
        let job =
            Conversion { origin: &origin, words: &words, columns: &self.positions, allows_missing };
        let cells =
            if narrow.is_empty() { job.run(wide, categories) } else { job.run(narrow, categories) };
        Ok((cells?, Locator::new(origin, self.positions.clone())))
    }
}

/// The schema of sparse rows whose queries may come from a LIBSVM file.
pub fn libsvm_schema() -> Schema {
    vec![Column::numbers(pairs::TITLE)].into()
}

/// Whether `schema` is that of a LIBSVM file.
fn holds_pairs(schema: &Schema) -> bool {
    schema.columns == libsvm_schema().columns
}

/// Refuses a list that cannot be the one that the first file had under its name. Matching the elements
/// by name would otherwise cut a longer list short, and compare embeddings of different models.
fn check_list_lengths(schema: &Schema, origin: &Origin) -> Result<(), Error> {
    let names = schema.columns.iter().map(|column| column.name.as_deref());
    let features: HashMap<_, _> = names.zip(0..).collect();
    for start in (0..origin.width).filter(|&at| origin.declared(at).list == Some(at)) {
        let Some(list) = origin.name(start).and_then(|it| it.strip_suffix("[0]")) else { continue };
        let elements =
            (start..origin.width).take_while(|&at| origin.declared(at).list == Some(start));
        let found = elements.count();
        let feature = |at: usize| Some((at + 1, *features.get(&Some(&*element_name(list, at)))?));
        let last =
            (found..).map_while(feature).last().or_else(|| (0..found).rev().find_map(feature));
        let Some((expected, last)) = last else { continue };
        // The features may be only the start of a list, whose rest then followed them unused.
        let unused = schema.source.as_ref().map_or(0, |source| {
            let taken = source.features.iter().copied().chain(source.label);
            let end = source.features[last] + 1;
            taken.filter(|&at| at >= end).min().unwrap_or(source.width).saturating_sub(end)
        });
        if !(expected..=expected + unused).contains(&found) {
            return Err(origin.error(Problem::ListLength { list: list.into(), found, expected }));
        }
    }
    Ok(())
}

fn by_name(
    names: &[&str],
    source: Option<&Source>,
    header: &[String],
    origin: &Origin,
) -> Result<Vec<usize>, Error> {
    // If each name is where it was in the first file, even columns that share a name can be matched.
    let old = source.map_or_else(|| (0..names.len()).collect(), |source| source.features.clone());
    if old.iter().zip(names).all(|(&at, name)| header.get(at).is_some_and(|new| new == name)) {
        return Ok(old);
    }
    let (index, mut taken) = (Names::new(origin), vec![false; origin.width]);
    let find = |name: &&str| match index.counterpart(name)? {
        column if !std::mem::replace(&mut taken[column], true) => Ok(column),
        _ => Err(origin.error(Problem::AmbiguousColumn { name: name.to_string() })),
    };
    names.iter().map(find).collect()
}

fn width(schema: &Schema, found: usize) -> Problem {
    let features = schema.columns.len();
    let expected = match &schema.source {
        Some(source) if source.width != features => {
            format!("all {} of the first file, or its {features} feature(s) alone", source.width)
        }
        _ => features.to_string(),
    };
    Problem::Width { found, expected }
}

/// Drops the columns that are not features, and turns the rest into floats in place.
struct Conversion<'a> {
    origin: &'a Origin,
    words: &'a Words,
    columns: &'a [usize],
    /// Whether a cell may be missing.
    allows_missing: bool,
}

impl Conversion<'_> {
    fn run<S: Float, T: Float>(
        &self,
        cells: Store<S>,
        categories: &[(usize, Levels)],
    ) -> Result<Buffer<T>, Error> {
        let (mut cells, width) = (self.keep_columns(cells), self.columns.len());
        if !categories.is_empty() {
            for row in cells.chunks_exact_mut(width) {
                for (at, levels) in categories {
                    let code = levels.position(row[*at].to_f64());
                    row[*at] = S::from_f64(code.map_or(f64::NAN, f64::from));
                }
            }
        }
        let cast = |cell: S| T::from_f64(cell.to_f64());
        // Without an early exit, a run is checked with vector instructions. An array of `f32` then
        // becomes points 1.7 times as fast.
        let is_clean =
            |run: &[S]| run.iter().fold(true, |all, &cell| all & (cast(cell).abs() <= T::MAX));
        let suspect = (0..).step_by(RUN).zip(cells.chunks(RUN)).filter(|(_, run)| !is_clean(run));
        for (at, &cell) in suspect.flat_map(|(start, run)| (start..).zip(run)) {
            if !cast(cell).to_f64().is_finite() {
                let column = self.columns[at % width];
                let problem = match self.words.unpack(cell.to_f64()) {
                    Cell::Missing if self.allows_missing => continue,
                    Cell::Missing if self.origin.is_cloud => Problem::InvalidPoint,
                    Cell::Missing => Problem::Missing,
                    Cell::Word(word) => self.origin.declared(column).not_a_number(word.to_owned()),
                    Cell::Number(value) if value.is_infinite() => Problem::NotFinite { value },
                    Cell::Number(value) => Problem::TooLarge { value, limit: T::MAX.to_f64() },
                };
                return Err(self.origin.cell_error(at / width, column, problem));
            }
        }
        cells.into_buffer().map_err(|problem| self.origin.error(problem))
    }

    fn keep_columns<S: Float>(&self, mut cells: Store<S>) -> Store<S> {
        let (columns, stride) = (self.columns, self.origin.width);
        if !columns.iter().copied().eq(0..stride) {
            let (rows, mut kept) = (cells.len() / stride, Vec::new());
            for row in 0..rows {
                kept.clear();
                kept.extend(columns.iter().map(|&column| cells[row * stride + column]));
                cells[row * kept.len()..][..kept.len()].copy_from_slice(&kept);
            }
            cells.truncate(rows * columns.len());
        }
        cells
    }
}
