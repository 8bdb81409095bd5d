//! The inverted index of sparse rows.
//!
//! [`Postings`] holds the `lists`. It searches them by a `walk`, which adds up `scores` and compares
//! them with a `bound`.

mod bound;
mod lists;
mod scores;
mod walk;

use knn_metric::metric::SparseMetric;
use knn_metric::{Buffer, Float, SparsePoints, SparseRow};

use self::bound::Bound;
use self::lists::{List, Lists};
use self::scores::GROUP;
use self::walk::Walk;
use crate::collect::{Best, Goal};
use crate::error::Error;
use crate::parallel;
use crate::simd::InstructionSet;

/// A list is *long* at one of these levels if it has more than one row in so many. A search may stop
/// before the lists that are long at any level. Each level costs four bytes for each row.
const LEVELS: [usize; 3] = [32, 16, 8];

/// Values are scaled so that the largest is this. Any sum of their squares then fits in an `f32`.
const LARGEST_WEIGHT: f64 = (1 << 30) as f64;
/// No weight is nearer to zero than this, so that no product of two underflows.
const LEAST_WEIGHT: f32 = 1.0 / (1_u64 << 60) as f32;

/// Turns values into *weights*: scaled to a common range, and rounded to `f32`.
#[derive(Clone, Copy, Debug)]
struct Scaling {
    pub metric: SparseMetric,
    /// What values are multiplied by.
    pub scale: f64,
}

impl Scaling {
    /// A value as the lists hold it.
    #[inline]
    pub fn weight(self, value: f64) -> f32 {
        if self.metric == SparseMetric::Jaccard {
            return 1.0;
        }
        let weight = (value * self.scale) as f32;
        weight.abs().greater(LEAST_WEIGHT).copysign(weight)
    }

    /// A value's mass after scaling.
    #[inline]
    pub fn mass_of(self, value: f64) -> f64 {
        self.metric.mass_of(value * self.scale)
    }
}

/// For each column, the list of the rows that have it, and for each row, its masses.
#[derive(Debug)]
pub struct Postings {
    scaling: Scaling,
    /// The columns that have a list, if those are few among all columns. Otherwise each has one.
    occupied: Option<Vec<u32>>,
    lists: Lists,
    masses: Masses,
}

impl Postings {
    /// Inverts transformed `points`.
    pub fn new<T: Float>(points: &SparsePoints<T>, metric: SparseMetric) -> Result<Self, Error> {
        let scale = match metric {
            SparseMetric::Cosine | SparseMetric::Jaccard => 1.0,
            _ => (LARGEST_WEIGHT / points.largest().to_f64()).min(1e300),
        };
        let (scaling, entries) = (Scaling { metric, scale }, points.columns().len());
        let occupied = (points.dimension() > entries / 4).then(|| {
            let mut columns = points.columns().to_vec();
            columns.sort_unstable();
            columns.dedup();
            columns.shrink_to_fit();
            columns
        });
        let renumbered = occupied.as_ref().map(|occupied| {
            let list_of = |column| occupied.binary_search(column).unwrap_or_default() as u32;
            Vec::from_iter(points.columns().iter().map(list_of))
        });
        let numbers = renumbered.as_deref().unwrap_or(points.columns());
        let mut lengths = vec![0; occupied.as_ref().map_or(points.dimension(), Vec::len)];
        numbers.iter().for_each(|&list| lengths[list as usize] += 1);

        let by_row = || Masses::new(points, numbers, &lengths, scaling);
        let by_list = || Lists::new(points, numbers, &lengths, scaling);
        let (masses, lists) = parallel::beside(entries, by_row, by_list);
        Ok(Self { scaling, occupied, lists: lists?, masses: masses? })
    }

    /// Offers `best` those of the `points` that the lists cannot rule out. It returns false, having
    /// offered none, if the query's values are too large or too small for the lists' bounds.
    pub fn search<'g, T: Float, const COUNTING: bool>(
        &self,
        set: InstructionSet,
        points: &SparsePoints<T>,
        query: SparseRow<T>,
        goal: &Goal<'g, T>,
        best: &mut Best<'g, T, COUNTING>,
    ) -> bool {
        let Some(bound) = Bound::new(self, query.values) else { return false };
        Walk { points, postings: self, set, query, bound, goal, best }.run();
        true
    }

    #[inline]
    fn list(&self, column: u32) -> List<'_> {
        let number = match &self.occupied {
            Some(occupied) => occupied.binary_search(&column).ok(),
            None => Some(column as usize),
        };
        number.map_or_else(List::default, |number| self.lists.get(number))
    }

    /// At how many of the levels this list is long.
    #[inline]
    fn levels_of(&self, list: &List) -> usize {
        levels(list.postings.len() + list.dense.len(), self.masses.exact.len())
    }

    /// The bytes that it keeps.
    pub fn memory(&self) -> usize {
        size_of_val(self.occupied.as_deref().unwrap_or_default())
            + self.lists.bytes()
            + size_of_val(&self.masses.exact[..])
            + size_of_val(&self.masses.scaled[..]) * (1 + LEVELS.len())
    }
}

#[inline]
fn levels(len: usize, rows: usize) -> usize {
    LEVELS.iter().filter(|&&one_in| len > rows / one_in).count()
}

/// What the bounds need to know of each row.
#[derive(Debug)]
struct Masses {
    /// Each row's mass as the metric defines it, which gives its distance from rows that it has no
    /// column in common with.
    pub exact: Vec<f64>,
    /// Each row's mass after scaling. This and the `tails` are padded to whole groups.
    pub scaled: Buffer<f32>,
    /// For each level, the root of each row's scaled mass in the columns whose lists are long.
    pub tails: Vec<Buffer<f32>>,
    /// For each level, the mean of the tails.
    pub mean_tails: [f32; LEVELS.len()],
    /// The mean of the roots of the scaled masses.
    pub mean_root: f32,
}

impl Masses {
    /// `lists` has the number of the list of each of the points' entries, and `lengths` each list's length.
    fn new<T: Float>(
        points: &SparsePoints<T>,
        mut lists: &[u32],
        lengths: &[u32],
        scaling: Scaling,
    ) -> Result<Self, Error> {
        let rows = points.len();
        let levels = Vec::from_iter(lengths.iter().map(|&len| levels(len as usize, rows) as u8));
        let padded = || Buffer::zeroed(rows.next_multiple_of(GROUP));
        let mut scaled = padded()?;
        let mut tails = LEVELS.iter().map(|_| padded()).collect::<Result<Vec<_>, _>>()?;
        for (row, entries) in points.rows().enumerate() {
            // The row's mass in the lists that are long at no level, at one, and so on.
            let mut masses = [0.0; LEVELS.len() + 1];
            let own = lists.split_off(..entries.values.len()).unwrap_or_default();
            for (&list, value) in own.iter().zip(entries.values) {
                masses[usize::from(levels[list as usize])] += scaling.mass_of(value.to_f64());
            }
            for level in (0..LEVELS.len()).rev() {
                tails[level][row] = masses[level + 1].sqrt() as f32;
                masses[level] += masses[level + 1];
            }
            scaled[row] = masses[0] as f32;
        }
        let mean = |sum: f64| (sum / rows.max(1) as f64) as f32;
        let mean_tail = |level: usize| mean(tails[level].iter().map(|&tail| f64::from(tail)).sum());
        Ok(Self {
            exact: points.rows().map(|row| scaling.metric.mass(row)).collect(),
            mean_tails: std::array::from_fn(mean_tail),
            mean_root: mean(scaled.iter().map(|mass| f64::from(mass.sqrt())).sum()),
            scaled,
            tails,
        })
    }
}
