//! Finds each missing cell's donors: the nearest rows that have its column.
//!
//! One search among the rows that have the column always does that. But a row with many missing cells would
//! be searched for many times, and a filter that rejects the first rows that a walk meets delays all
//! pruning. So each row first gets one list of rather more than k rows of any kind. Each of its missing cells
//! takes the first k donors from that list, and gets a search of its own only if the list has too
//! few. Either way the donors are the same.
//!
//! Measured gain of the shared list: 2.7 times, for 30 columns with a tenth of their cells missing.

use knn_index::incomplete::IncompleteTree;
use knn_index::{Float, Index, Neighbor, Neighbors, Points, Progress, Search};

use super::Imputer;
use crate::error::Error;

/// A shared list is at most this many times as long as its missing cells' own lists would be together. Past
/// that, few rows have the columns, and searching only among those is quicker.
const LONGEST: f64 = 8.0;
/// Building a tree of some rows takes about as long as this many filtered searches among as many.
///
/// Measured gain of such a tree: 2 times for a column that a tenth of the rows have, and 20 for a hundredth.
const AMORTIZES_A_TREE: usize = 128;

type TakeList<'a, T> = dyn FnMut(usize, &mut dyn Iterator<Item = Neighbor<T>>) + 'a;

/// The search for `count` rows that share a column with the query. Any other row is infinitely far
/// and is no donor, so a finite radius lets the tree skip all such rows together.
pub(super) fn nearest_sharing<T: Float>(count: usize, progress: &Progress) -> Search<'_, T> {
    Search::within(T::MAX / T::from_f64(2.0)).at_most(count).watch(progress)
}

/// The queries that have a missing cell in one column, and the list of donors for each.
type Donors<T> = (Vec<usize>, Neighbors<T>);

impl<T: Float> Imputer<T> {
    /// For each column, the donors of all the missing cells that these scaled `queries` have there.
    pub(super) fn donors(
        &self,
        queries: &Points<T>,
        progress: &Progress,
    ) -> Result<Vec<Donors<T>>, Error> {
        let (width, wanted) = (queries.dimension(), self.wanted());
        let mut found = vec![Donors::<T>::default(); width];
        let mut waiting = vec![Vec::new(); width];

        let length = self.shared_length(queries);
        for query in (0..queries.len()).filter(|_| length.is_none()) {
            self.missing_columns(queries.row(query)).for_each(|column| waiting[column].push(query));
        }

        let (mut donors, mut numbers) = (Vec::new(), 0..);
        if let Some(length) = length {
            for block in self.tree.stream(queries, nearest_sharing(length, progress)) {
                for (list, query) in block?.iter().zip(&mut numbers) {
                    // A list that falls short has every row that could be a donor.
                    let is_whole = list.len() < length;
                    for column in self.missing_columns(queries.row(query)) {
                        donors.clear();
                        donors
                            .extend(list.iter().filter(|it| self.has(it.row, column)).take(wanted));
                        if is_whole || donors.len() == wanted.min(self.present[column]) {
                            found[column].0.push(query);
                            found[column].1.push(donors.iter().copied());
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
                found[column].0.push(waiting[at]);
                found[column].1.push(list);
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
        !self.table.row(row)[column].to_f64().is_nan()
    }

    /// How long a list must be to serve nearly every missing cell of these queries, unless that is too long.
    fn shared_length(&self, queries: &Points<T>) -> Option<usize> {
        let (count, mut missing, mut donors) = (queries.len() as f64, 0.0, 0.0);
        for column in queries.rows().flat_map(|query| self.missing_columns(query)) {
            missing += 1.0;
            donors += self.present[column] as f64;
        }
        // The number of donors in a list is about binomial. This leaves room for three deviations,
        // and for more where each query has many missing cells that could fall short.
        let deviations = 3.0 + f64::ln(missing / count) / 2.0;
        let (fraction, wanted) = (donors / missing / self.tree.len() as f64, self.wanted() as f64);
        let length = (wanted + deviations * (wanted * (1.0 - fraction)).sqrt()) / fraction;
        (length <= LONGEST * wanted * missing / count).then(|| length.ceil() as usize)
    }
}
