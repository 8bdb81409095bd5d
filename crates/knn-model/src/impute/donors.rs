//! Finds each gap's donors: the nearest rows that have its column.
//!
//! One search among the rows that have the column always does that. But a row with many gaps would
//! be searched for many times, and a filter that rejects the first rows that a walk meets delays all
//! pruning. So each row first gets one list of rather more than k rows of any kind. Each of its gaps
//! takes the first k donors from that list, and gets a search of its own only if the list has too
//! few. Either way the donors are the same.

use knn_index::incomplete::IncompleteTree;
use knn_index::{Float, Index, Neighbor, Neighbors, Points, Progress, Search};

use super::Imputer;
use crate::error::Error;

/// A shared list is at most this many times as long as its gaps' own lists would be together. Past
/// that, few rows have the columns, and searching only among those is quicker.
const LONGEST: f64 = 8.0;
/// Building a tree of some rows takes about as long as this many filtered searches among as many.
const AMORTIZES_A_TREE: usize = 128;

type TakeList<'a, T> = dyn FnMut(usize, &mut dyn Iterator<Item = Neighbor<T>>) + 'a;

/// The search for `count` rows that share a column with the query. Any other row is infinitely far
/// and is no donor, so a finite radius lets the tree skip all such rows together.
pub(super) fn nearest_sharing<T: Float>(count: usize, progress: &Progress) -> Search<'_, T> {
    Search::within(T::MAX / T::from_f64(2.0)).at_most(count).watch(progress)
}

/// The donors of some gaps in one column.
pub(super) struct Donors<T> {
    /// The query that each list belongs to.
    queries: Vec<usize>,
    rows: Vec<usize>,
    distances: Vec<T>,
    starts: Vec<usize>,
}

impl<T: Float> Donors<T> {
    pub fn new() -> Self {
        Self { queries: Vec::new(), rows: Vec::new(), distances: Vec::new(), starts: vec![0] }
    }

    /// Adds a query's list.
    pub fn push(&mut self, query: usize, list: impl Iterator<Item = Neighbor<T>>) {
        for Neighbor { row, distance } in list {
            self.rows.push(row);
            self.distances.push(distance);
        }
        self.queries.push(query);
        self.starts.push(self.rows.len());
    }

    /// The queries, and their lists.
    pub fn finish(self) -> Result<(Vec<usize>, Neighbors<T>), Error> {
        Ok((self.queries, Neighbors::from_parts(self.rows, self.distances, self.starts)?))
    }
}

impl<T: Float> Imputer<T> {
    /// For each column, the donors of all the gaps that these scaled `queries` have there.
    pub(super) fn donors(
        &self,
        queries: &Points<T>,
        progress: &Progress,
    ) -> Result<Vec<Donors<T>>, Error> {
        let (width, wanted) = (queries.dimension(), self.wanted());
        let mut found = Vec::from_iter((0..width).map(|_| Donors::new()));
        let mut waiting = vec![Vec::new(); width];

        let length = self.shared_length(queries);
        for query in (0..queries.len()).filter(|_| length.is_none()) {
            self.gaps(queries.row(query)).for_each(|column| waiting[column].push(query));
        }

        let (mut donors, mut numbers) = (Vec::new(), 0..);
        if let Some(length) = length {
            for block in self.tree.stream(queries, nearest_sharing(length, progress)) {
                for (list, query) in block?.iter().zip(&mut numbers) {
                    // A list that falls short has every row that could be a donor.
                    let is_whole = list.len() < length;
                    for column in self.gaps(queries.row(query)) {
                        donors.clear();
                        donors
                            .extend(list.iter().filter(|it| self.has(it.row, column)).take(wanted));
                        if is_whole || donors.len() == wanted.min(self.present[column]) {
                            found[column].push(query, donors.iter().copied());
                        } else {
                            waiting[column].push(query);
                        }
                    }
                }
            }
        }

        for (column, waiting) in waiting.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
            let search = nearest_sharing(wanted, progress);
            self.search_column(column, &queries.select(waiting)?, search, &mut |at, list| {
                found[column].push(waiting[at], list);
            })?;
        }
        Ok(found)
    }

    /// Gives `take` each query's number, and its answer among the rows that have `column`.
    pub(super) fn search_column(
        &self,
        column: usize,
        queries: &Points<T>,
        search: Search<'_, T>,
        take: &mut TakeList<'_, T>,
    ) -> Result<(), Error> {
        let (has, mut numbers) = (|row| self.has(row, column), 0..);
        let mut run = |tree: &IncompleteTree<T>, search, row_of: &dyn Fn(usize) -> usize| {
            for block in tree.stream(queries, search) {
                for (list, query) in block?.iter().zip(&mut numbers) {
                    take(query, &mut list.iter().map(|it| Neighbor { row: row_of(it.row), ..it }));
                }
            }
            Ok(())
        };
        if queries.len() * self.tree.len() < AMORTIZES_A_TREE * self.present[column] {
            return run(&self.tree, search.among(&has), &|row| row);
        }
        let rows = Vec::from_iter((0..self.tree.len()).filter(|&row| has(row)));
        let tree = IncompleteTree::build(&self.points.select(&rows)?, self.metric.clone())?;
        run(&tree, search, &|row| rows[row])
    }

    /// Whether a fitted row has a column.
    #[inline]
    pub(super) fn has(&self, row: usize, column: usize) -> bool {
        self.presence[column][row / 64] >> (row % 64) & 1 == 1
    }

    /// How long a list must be to serve nearly every gap of these queries, unless that is too long.
    fn shared_length(&self, queries: &Points<T>) -> Option<usize> {
        let (count, mut gaps, mut donors) = (queries.len() as f64, 0.0, 0.0);
        for column in queries.rows().flat_map(|query| self.gaps(query)) {
            gaps += 1.0;
            donors += self.present[column] as f64;
        }
        // The number of donors in a list is about binomial. This leaves room for three deviations,
        // and for more where each query has many gaps that could fall short.
        let deviations = 3.0 + f64::ln(gaps / count) / 2.0;
        let (share, wanted) = (donors / gaps / self.tree.len() as f64, self.wanted() as f64);
        let length = (wanted + deviations * (wanted * (1.0 - share)).sqrt()) / share;
        (length <= LONGEST * wanted * gaps / count).then(|| length.ceil() as usize)
    }
}
