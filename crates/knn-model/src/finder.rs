use std::ops::Range;

use crate::blocks::search_of_block;
use crate::preparation::Preparation;
use crate::{Blocks, Error, Float, Index, Neighborhood, Neighbors, Params, Scaler, Schema, Table};

/// The half of a [`Model`](crate::Model) that finds neighbours: the training rows, prepared and
/// indexed. It needs no targets.
///
/// ```
/// # use knn_model::{Column, Finder, Neighborhood, Params, Table};
/// let colours = |cells| Table::new(cells, vec![Column::categories("", &["red", "blue"])].into());
/// let finder = Finder::fit(&Params::new(), &colours(vec![0.0, 1.0])?)?;
/// let found = finder.search(&colours(vec![1.0])?, Neighborhood::Nearest(2))?;
/// assert_eq!((found.rows(), found.distances()), (&[1, 0][..], &[0.0, 1.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Debug)]
pub struct Finder<T: Float> {
    pub(crate) preparation: Preparation,
    pub(crate) index: Box<dyn Index<T>>,
}

impl<T: Float> Finder<T> {
    /// Learns the scaling, categories and medians of `rows`, and indexes them. A finder of
    /// [`Points`](crate::Points) learns no medians, and so takes no query with a gap.
    pub fn fit(params: &Params<T>, rows: impl Into<Table<T>>) -> Result<Self, Error> {
        let table = rows.into();
        Self::learn(params, &table, !table.gapless, usize::MAX)
    }

    /// As [`fit`](Self::fit), with no more work than these `queries` need. It looks only at their
    /// number and at whether they are plain points, so they change no answer.
    pub fn fit_for(params: &Params<T>, rows: &Table<T>, queries: &Table<T>) -> Result<Self, Error> {
        let fills = rows.points().is_none() || queries.points().is_none();
        Self::learn(params, rows, fills, queries.len())
    }

    fn learn(
        params: &Params<T>,
        table: &Table<T>,
        fills: bool,
        queries: usize,
    ) -> Result<Self, Error> {
        if table.is_empty() {
            return Err(Error::NoRows);
        }
        let (preparation, points) = Preparation::fit(params, table, fills)?;
        match params.index.build_for(&points, params.metric.clone(), queries) {
            Ok(index) => Ok(Self { preparation, index }),
            Err(error) => {
                Err(preparation.blame(error.into(), table, &Vec::from_iter(0..table.width())))
            }
        }
    }

    /// Each query's neighbours, with their distances after scaling.
    pub fn search(
        &self,
        queries: impl Into<Table<T>>,
        neighborhood: Neighborhood,
    ) -> Result<Neighbors<T>, Error> {
        let queries = queries.into();
        let places = self.schema().locate(queries.schema())?;
        self.search_part(&queries, &places, 0..queries.len(), neighborhood.search())
    }

    /// The same, in blocks that take under a second each.
    pub fn blocks(
        &self,
        queries: impl Into<Table<T>>,
        neighborhood: Neighborhood,
    ) -> Result<Blocks<'_, T>, Error> {
        Ok(self.large_blocks(queries.into(), neighborhood)?.paced_for(self.index()))
    }

    /// The training columns, with the categories that occurred in them.
    pub fn schema(&self) -> &Schema {
        &self.preparation.schema
    }

    /// The scaling of the columns of numbers, if there are any.
    pub fn scaler(&self) -> Option<&Scaler> {
        self.preparation.scaler.as_ref()
    }

    /// The index of the prepared training rows.
    pub fn index(&self) -> &dyn Index<T> {
        &*self.index
    }

    pub(crate) fn large_blocks(
        &self,
        queries: Table<T>,
        neighborhood: Neighborhood,
    ) -> Result<Blocks<'_, T>, Error> {
        let (places, len) = (self.schema().locate(queries.schema())?, queries.len());
        let search = move |part| {
            Ok(self.search_part(&queries, &places, part, search_of_block(neighborhood))?.into())
        };
        let shape = (self.index.len(), self.index.space().width());
        Ok(Blocks::new(len, shape, neighborhood, Box::new(search)))
    }

    fn search_part(
        &self,
        queries: &Table<T>,
        places: &[usize],
        part: Range<usize>,
        search: knn_index::Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        let (first, whole) = (part.start, part.len() == queries.len());
        let queries = if whole { queries } else { &queries.select(&Vec::from_iter(part))? };
        let found = self.preparation.apply(queries, places).and_then(|points| {
            let found = self.index.search_batch(&points, search);
            found.map_err(|error| self.preparation.blame(error.into(), queries, places))
        });
        found.map_err(|error| error.renumber(|row| first + row))
    }
}
