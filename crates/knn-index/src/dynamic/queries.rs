//! The queries of a dynamic index, which have the names and the results of those of `Index`.
//! The search numbers its rows by slot, and these methods turn slots into ids.

use knn_engine::collect::Candidates;
use knn_engine::parallel;
use knn_metric::{Float, Points, Row};

use super::DynamicIndex;
use crate::error::Error;
use crate::search::batch::{self, Transformed};
use crate::search::common::usual_queries;
use crate::search::stream::{self, Blocks};
use crate::search::{NearestFirst, Neighbor, Neighbors, Search, count, in_box, single};

impl<T: Float> DynamicIndex<T> {
    usual_queries!(&(impl Row<T> + ?Sized), T);

    /// Answers one query in place of what `neighbors` held. Each neighbour's `row` is its id.
    pub fn search_into(
        &self,
        query: &(impl Row<T> + ?Sized),
        search: Search<T>,
        neighbors: &mut Vec<Neighbor<T>>,
    ) -> Result<(), Error> {
        self.by_slot(search, |search| {
            search.check(1, &self.space)?;
            let (goal, mapped) = (search.goal(0, &self.space, self.len), &mut Vec::new());
            let query = self.space.enter_row(query.coordinates(), mapped)?;
            neighbors.clear();
            self.nearest_slots(query, &goal, &mut Candidates::lease(1).get()[0], neighbors);
            Ok(goal.advance(1).inspect_err(|_| neighbors.clear())?)
        })?;
        for neighbor in neighbors {
            neighbor.row = self.id_of(neighbor.row) as usize;
            self.space.to_true_distances(std::slice::from_mut(&mut neighbor.distance));
        }
        Ok(())
    }

    /// The number of rows that [`search`](Self::search) would list.
    pub fn count(&self, query: &(impl Row<T> + ?Sized), search: Search<T>) -> Result<usize, Error> {
        self.by_slot(search, |search| single::count(self, query.coordinates(), search))
    }

    /// All live rows from the nearest to the farthest, which are found as they are taken.
    pub fn nearest_first(
        &self,
        query: &(impl Row<T> + ?Sized),
    ) -> Result<NearestFirst<'_, T>, Error> {
        let query = query.coordinates().to_vec();
        NearestFirst::new(self.len, move |k, found| {
            self.search_into(&query, Search::nearest(k), found)
        })
    }

    /// The ids of the rows in a box, in rising order, as [`Index::in_box`](crate::Index::in_box) lists rows.
    pub fn in_box(
        &self,
        low: &(impl Row<T> + ?Sized),
        high: &(impl Row<T> + ?Sized),
    ) -> Result<Vec<usize>, Error> {
        let (low, high) = (low.coordinates(), high.coordinates());
        in_box::check(&self.space, low, high)?;
        let mut ids = Vec::new();
        for segment in &self.segments {
            let rows = in_box::rows(&*segment.index, low, high).into_iter();
            ids.extend(
                rows.filter(|&row| !segment.dead.has(row)).map(|row| segment.id(row) as usize),
            );
        }
        let buffered = self.buffer.ids.iter().zip(self.buffer.values.chunks_exact(low.len()));
        let inside = buffered.filter(|(_, point)| in_box::contains(low, high, point));
        ids.extend(inside.map(|(&id, _)| id as usize));
        // Each segment's ids are in order already, and this sort merges such runs.
        ids.sort();
        Ok(ids)
    }

    /// As [`search_batch`](Self::search_batch), a block of queries at a time, in bounded memory.
    pub fn stream<'a>(
        &'a self,
        queries: &'a Points<T>,
        search: Search<'a, T>,
    ) -> Blocks<'a, Neighbors<T>> {
        stream::in_batches(
            self,
            queries.as_slice(),
            queries.dimension(),
            search,
            |block, search| self.search_batch(block, search),
        )
    }

    /// Answers many queries, on all threads of the current rayon pool. The rows in the answer are ids.
    pub fn search_batch(
        &self,
        queries: &Points<T>,
        search: Search<T>,
    ) -> Result<Neighbors<T>, Error> {
        let queries = self.space.enter(queries)?;
        let queries = Transformed::Dense(queries.as_slice());
        let mut found =
            self.by_slot(search, |search| batch::answer(self, queries, None, search))?;
        let chunks = found.rows.chunks_mut(parallel::chunk_len(4));
        parallel::for_each(&mut Vec::from_iter(chunks), &|rows| {
            rows.iter_mut().for_each(|row| *row = self.id_of(*row) as usize);
        });
        Ok(found)
    }

    /// The length of each list that [`search_batch`](Self::search_batch) would give, in bounded memory.
    pub fn count_batch(&self, queries: &Points<T>, search: Search<T>) -> Result<Vec<usize>, Error> {
        let queries = self.space.enter(queries)?;
        self.by_slot(search, |search| {
            count::each(self, Transformed::Dense(queries.as_slice()), None, search)
        })
    }

    /// Gives `run` the search with a filter that takes slots, where the user's takes ids.
    #[inline]
    fn by_slot<R>(
        &self,
        search: Search<T>,
        run: impl FnOnce(Search<T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        match search.filter.map(|filter| filter.function()) {
            None => run(search),
            Some(Some(allows)) => run(search.among(&|slot| allows(self.id_of(slot) as usize))),
            Some(None) => Err(Error::RowSetOfStaticIndex),
        }
    }
}
