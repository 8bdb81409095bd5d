//! One query's neighbours: where k cuts their list, and how much each counts by its distance.

use std::ops::Range;

use knn_index::{Float, NeighborList};

use super::weights::{Weights, normalize};
use crate::error::Error;
use crate::search::{Context, Duplicates, Extent, REST, TiedRows};

/// A query's list of neighbours, nearest first. Each *entry* is a training row, a whole group of
/// duplicates or the [`REST`]. The storage is kept from query to query.
pub(super) struct Neighborhood<'a, T> {
    pub tied_rows: TiedRows,
    pub duplicates: Option<&'a Duplicates>,
    /// The training row that the query is, if it was left out.
    pub own_row: Option<usize>,
    pub context: &'a Context,
    pub entries: Vec<usize>,
    pub distances: &'a [T],
    /// How many rows come before each entry, and then how many there are in all. It is empty if
    /// each entry is one row.
    starts: Vec<usize>,
    /// The weight by distance of each entry, as far as the last cut that was weighed.
    pub weights: Vec<f64>,
}

/// The entries that count for some k or radius.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cut {
    /// The entries that share the last places. Those before them count whole.
    pub tied: Range<usize>,
    /// How much each tied row counts.
    pub fraction: f64,
    /// The width of a kernel: the radius, or the distance of neighbour k + 1 if there is one.
    width: Option<f64>,
}

impl Cut {
    /// How much each row of an entry counts.
    pub fn fraction_of(&self, entry: usize) -> f64 {
        if entry < self.tied.start { 1.0 } else { self.fraction }
    }
}

impl<'a, T: Float> Neighborhood<'a, T> {
    pub fn new(tied_rows: TiedRows, context: &'a Context) -> Self {
        let duplicates = context.duplicates.as_deref();
        let (entries, starts, weights) = Default::default();
        Self {
            tied_rows,
            duplicates,
            own_row: None,
            context,
            entries,
            distances: &[],
            starts,
            weights,
        }
    }

    /// Takes the next query's list.
    #[inline]
    pub fn load(&mut self, list: NeighborList<'a, T>, own_row: Option<usize>) {
        self.own_row = own_row;
        self.distances = list.distances;
        self.entries.clear();
        self.entries.extend_from_slice(list.rows);
        // Entries at one distance are put in one order, so that sums round the same way whichever
        // search found them.
        let has_ties = || list.distances.windows(2).any(|pair| pair[0] == pair[1]);
        if self.tied_rows == TiedRows::Share && has_ties() {
            for level in equal_runs(list.distances) {
                self.entries[level].sort_unstable();
            }
        }
        self.starts.clear();
        if self.duplicates.is_some() || self.entries.last() == Some(&REST) {
            self.starts.push(0);
            let mut rows = 0;
            for &entry in &self.entries {
                rows = match entry {
                    REST => {
                        self.context.rows
                            - self.context.blank_rows().len()
                            - usize::from(own_row.is_some())
                    }
                    _ => {
                        rows + self
                            .duplicates
                            .map_or(1, |duplicates| duplicates.rows_in(entry, own_row))
                    }
                };
                self.starts.push(rows);
            }
        }
    }

    /// Whether each entry is one row.
    #[inline]
    pub fn has_single_rows(&self) -> bool {
        self.starts.is_empty()
    }

    /// The training rows that can be neighbours at all, in ascending order.
    pub fn candidates(&self) -> impl Iterator<Item = usize> {
        let mut blank = self.context.blank_rows().iter().copied().peekable();
        (0..self.context.rows).filter(move |row| blank.next_if_eq(row).is_none())
    }

    /// The candidates that are not in the [`REST`], in ascending order.
    pub fn outside_the_rest(&self) -> Vec<usize> {
        let mut rows = Vec::from_iter(self.own_row);
        for &entry in self.entries.iter().filter(|&&entry| entry != REST) {
            match self.duplicates.and_then(|duplicates| duplicates.get(entry)) {
                Some((_, large_group)) => rows.extend(large_group.iter().map(|&row| row as usize)),
                None => rows.push(entry),
            }
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    #[inline]
    pub fn cut(&self, extent: Extent) -> Cut {
        let whole = |entries, width| Cut { tied: entries..entries, fraction: 0.0, width };
        let k = match extent {
            Extent::Nearest(k) => k,
            Extent::Within(radius) => {
                let radius = T::from_f64(radius);
                let inside = self.distances.partition_point(|&distance| distance <= radius);
                return whole(inside, Some(radius.to_f64()));
            }
        };
        let next = self.entry_at(k);
        let Some(&boundary) = self.distances.get(next) else {
            // If only blank texts are left to be neighbour k + 1, it is infinitely far.
            let width = (!self.context.blank_rows().is_empty()).then_some(f64::INFINITY);
            return whole(self.distances.len(), width);
        };
        let width = Some(boundary.to_f64());
        if self.tied_rows == TiedRows::First || self.distances[self.entry_at(k - 1)] < boundary {
            return whole(next, width);
        }
        let start = self.distances.partition_point(|&distance| distance < boundary);
        let end = self.distances.partition_point(|&distance| distance <= boundary);
        let (nearer, tied) = (self.rows_before(start), self.rows_in(start..end));
        debug_assert!(nearer < k && k < nearer + tied);
        Cut { tied: start..end, fraction: (k - nearer) as f64 / tied as f64, width }
    }

    /// Weighs the entries of `cut` by their distances.
    #[inline]
    pub fn weigh(&mut self, weights: &Weights, cut: &Cut) -> Result<(), Error> {
        if cut.width.is_none() && weights.is_kernel() && !self.entries.is_empty() {
            return Err(Error::NoWidth { k: self.rows_before(cut.tied.end) });
        }
        weights.fill(&self.distances[..cut.tied.end], cut.width.unwrap_or(0.0), &mut self.weights)
    }

    /// Takes the caller's weight for each of the first ranks, and gives the cut after them. Under
    /// [`TiedRows::Share`], rows at one distance get the mean weight of the ranks that they hold.
    pub fn weigh_by_rank(&mut self, by_rank: &[f64]) -> Result<Cut, Error> {
        let rows = self.rows_before(self.entries.len());
        if by_rank.len() > rows || by_rank.is_empty() && rows > 0 {
            return Err(Error::WeightCount { rows, weights: by_rank.len() });
        }
        let (cut, mut by_rank) = (self.cut(Extent::Nearest(by_rank.len())), by_rank.to_vec());
        normalize(&mut by_rank)?;
        if self.tied_rows == TiedRows::First {
            self.weights = by_rank;
            return Ok(cut);
        }
        self.weights.clear();
        for level in equal_runs(&self.distances[..cut.tied.end]) {
            let held =
                self.rows_before(level.start)..self.rows_before(level.end).min(by_rank.len());
            let mean = by_rank[held.clone()].iter().sum::<f64>() / held.len() as f64;
            self.weights.resize(level.end, mean);
        }
        Ok(cut)
    }

    /// The first entry at the same distance as this one.
    #[inline]
    pub fn first_at_same_distance(&self, entry: usize) -> usize {
        match self.distances[..=entry] {
            [.., before, this] if before == this => self.distances.partition_point(|&d| d < this),
            _ => entry,
        }
    }

    /// The entry that holds the row at this rank, from 0. It is past the end if there is no such row.
    #[inline]
    fn entry_at(&self, rank: usize) -> usize {
        match self.has_single_rows() {
            true => rank,
            false => self.starts.partition_point(|&start| start <= rank) - 1,
        }
    }

    #[inline]
    fn rows_before(&self, entry: usize) -> usize {
        self.starts.get(entry).copied().unwrap_or(entry)
    }

    fn rows_in(&self, entries: Range<usize>) -> usize {
        self.rows_before(entries.end) - self.rows_before(entries.start)
    }
}

/// The runs of equal distances.
fn equal_runs<T: Float>(distances: &[T]) -> impl Iterator<Item = Range<usize>> {
    distances.chunk_by(|a, b| a == b).scan(0, |end, level| {
        *end += level.len();
        Some(*end - level.len()..*end)
    })
}
