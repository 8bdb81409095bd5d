use std::fmt;

use knn_index::Search;

use crate::{Error, Float, IndexError, NeighborList, Neighbors};

/// Which training rows have a say in a prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Neighborhood {
    /// The k nearest.
    Nearest(usize),
    /// Those at most this far away after scaling, which may be none.
    Within(f64),
}

impl Neighborhood {
    /// Checks that it can be taken from `rows` training rows.
    pub(crate) fn check(self, rows: usize) -> Result<(), Error> {
        match self {
            Self::Nearest(0) => Err(Error::ZeroK),
            Self::Nearest(k) if k > rows => Err(Error::TooFewRows { k, rows }),
            Self::Within(radius) if radius.is_nan() || radius < 0.0 => {
                Err(IndexError::Radius { radius }.into())
            }
            Self::Within(_) if rows == 0 => Err(Error::NoRows),
            _ => Ok(()),
        }
    }

    pub(crate) fn search<T: Float>(self) -> Search<'static, T> {
        match self {
            Self::Nearest(k) => Search::nearest(k),
            Self::Within(radius) => Search::within(T::from_f64(radius)),
        }
    }
}

impl fmt::Display for Neighborhood {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nearest(k) => write!(out, "k = {k}"),
            Self::Within(radius) => write!(out, "radius {radius}"),
        }
    }
}

/// Each query's neighbours, for a [`Voter`](crate::Voter): a search's result, or lists of your own.
#[derive(Debug)]
pub struct Neighborhoods<T: Float> {
    pub(crate) lists: Lists<T>,
    /// The training row that the first query is, if each is one that was left out of its own list.
    pub(crate) own: Option<usize>,
}

#[derive(Debug)]
pub(crate) enum Lists<T: Float> {
    Found(Neighbors<T>),
    Given { rows: Vec<u32>, values: Vec<T>, starts: Vec<usize> },
}

impl<T: Float> Neighborhoods<T> {
    /// Lists as in a compressed sparse matrix: query i's neighbours are `rows` from `starts[i]` to
    /// `starts[i + 1]`, and `values` holds their distances or their weights.
    pub fn new(rows: Vec<u32>, values: Vec<T>, starts: Vec<usize>) -> Result<Self, Error> {
        let spans = starts.first() == Some(&0) && starts.last() == Some(&rows.len());
        if !(spans && starts.is_sorted() && values.len() == rows.len()) {
            return Err(Error::Lists);
        }
        Ok(Self { lists: Lists::Given { rows, values, starts }, own: None })
    }

    /// Picks the neighbours from distances that were computed elsewhere: for each query, any rows
    /// with their distances, in any order. The lower row comes first at equal distances. With
    /// `own`, the queries are the training rows from that one on, and each is left out of its list.
    ///
    /// ```
    /// # use knn_model::{Neighborhood, Neighborhoods};
    /// let matrix = [[0.0, 4.0, 1.0, 1.0]];
    /// let lists = matrix.iter().map(|row| (0..).zip(*row));
    /// let found = Neighborhoods::pick(lists, Neighborhood::Nearest(2), Some(0))?;
    /// assert_eq!((found.rows(), found.values()), (&[2, 3][..], &[1.0, 1.0][..]));
    /// # Ok::<(), knn_model::Error>(())
    /// ```
    pub fn pick(
        lists: impl Iterator<Item = impl Iterator<Item = (u32, T)>>,
        neighborhood: Neighborhood,
        own: Option<usize>,
    ) -> Result<Self, Error> {
        neighborhood.check(usize::MAX)?;
        let (k, radius) = match neighborhood {
            Neighborhood::Nearest(k) => (k, T::INFINITY),
            Neighborhood::Within(radius) => (usize::MAX, T::from_f64(radius)),
        };
        let (mut rows, mut values, mut starts, mut near) = (vec![], vec![], vec![0], vec![]);
        for (query, list) in lists.enumerate() {
            let own = own.and_then(|first| first.checked_add(query));
            for (row, distance) in list.filter(|&(row, _)| Some(row as usize) != own) {
                if distance < T::ZERO || distance.to_f64().is_nan() {
                    return Err(Error::Distance { row: query, distance: distance.to_f64() });
                } else if distance <= radius {
                    near.push((distance.abs().bits(), row));
                }
            }
            if k < near.len() {
                near.select_nth_unstable(k);
                near.truncate(k);
            }
            near.sort_unstable();
            rows.extend(near.iter().map(|&(_, row)| row));
            values.extend(near.drain(..).map(|(bits, _)| T::from_bits(bits)));
            starts.push(rows.len());
        }
        Self::new(rows, values, starts)
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        match &self.lists {
            Lists::Found(found) => found.len(),
            Lists::Given { starts, .. } => starts.len() - 1,
        }
    }

    /// Whether there are no queries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One query's neighbours. As with a slice's index, `query` must be below [`len`](Self::len).
    #[inline]
    pub fn of(&self, query: usize) -> NeighborList<'_, T> {
        match &self.lists {
            Lists::Found(found) => found.of(query),
            Lists::Given { rows, values, starts } => {
                let span = starts[query]..starts[query + 1];
                NeighborList { rows: &rows[span.clone()], distances: &values[span] }
            }
        }
    }

    /// Every neighbour's row, query after query.
    pub fn rows(&self) -> &[u32] {
        match &self.lists {
            Lists::Found(found) => found.rows(),
            Lists::Given { rows, .. } => rows,
        }
    }

    /// Every neighbour's distance or weight, query after query.
    pub fn values(&self) -> &[T] {
        match &self.lists {
            Lists::Found(found) => found.distances(),
            Lists::Given { values, .. } => values,
        }
    }

    /// The neighbours that a query has on average, and at least one.
    pub(crate) fn density(&self) -> usize {
        self.rows().len().div_ceil(self.len().max(1)).max(1)
    }
}

impl<T: Float> From<Neighbors<T>> for Neighborhoods<T> {
    fn from(found: Neighbors<T>) -> Self {
        Self { lists: Lists::Found(found), own: None }
    }
}
