//! What an inverted index keeps beside its rows.

use knn_metric::metric::SparseMetric;
use knn_metric::{Buffer, Float, SparsePoints};

use super::scores::{GROUP, Posting};
use crate::error::Error;

/// A list is *long* at one of these levels if it has more than one row in so many. A search may stop
/// before the lists that are long at any level. Each level costs four bytes for each row.
pub(super) const LEVELS: [usize; 3] = [32, 16, 8];

/// Values are scaled so that the largest is this. Any sum of their squares then fits in an `f32`.
const LARGEST_WEIGHT: f64 = (1 << 30) as f64;
/// No weight is nearer to zero than this, so that no product of two underflows.
pub(super) const LEAST_WEIGHT: f32 = 1.0 / (1_u64 << 60) as f32;

/// For each column, the list of the rows that have it. Whatever the points' float, the lists hold
/// their values as *weights*: scaled to a common range, and rounded to `f32`.
#[derive(Debug)]
pub(super) struct Postings {
    pub metric: SparseMetric,
    /// What values are multiplied by.
    pub scale: f64,
    /// The columns that have a list, if those are few among all columns. Otherwise each has one.
    occupied: Option<Vec<u32>>,
    /// Where each list starts in `postings`, then where the last one ends.
    starts: Vec<usize>,
    /// List after list, each in ascending order of row.
    postings: Buffer<Posting>,
    /// The largest magnitude of a weight in each list.
    peaks: Vec<f32>,
    /// Each row's mass as the metric defines it, which gives its distance from rows that it has no
    /// column in common with.
    pub exact_masses: Vec<f64>,
    /// Each row's mass after scaling. This and the `tails` are padded to whole groups.
    pub masses: Buffer<f32>,
    /// For each level, the root of each row's scaled mass in the columns whose lists are long.
    pub tails: Vec<Buffer<f32>>,
    /// For each level, the mean of the tails, and then the mean of the roots of the whole masses.
    pub mean_tails: [f32; LEVELS.len()],
    pub mean_root: f32,
}

impl Postings {
    /// Inverts entered `points`, with a counting sort.
    pub fn new<T: Float>(points: &SparsePoints<T>, metric: SparseMetric) -> Result<Self, Error> {
        let (rows, entries) = (points.len(), points.columns().len());
        let occupied = (points.dimension() > entries / 4).then(|| {
            let mut columns = points.columns().to_vec();
            columns.sort_unstable();
            columns.dedup();
            columns.shrink_to_fit();
            columns
        });
        let lists = occupied.as_ref().map_or(points.dimension(), Vec::len);
        let padded = || Buffer::zeroed(rows.next_multiple_of(GROUP));
        let mut this = Self {
            metric,
            scale: match metric {
                SparseMetric::Cosine | SparseMetric::Jaccard => 1.0,
                _ => (LARGEST_WEIGHT / points.largest().to_f64()).min(1e300),
            },
            occupied,
            starts: vec![0; lists + 1],
            postings: Buffer::zeroed(entries)?,
            peaks: vec![0.0; lists],
            exact_masses: points.rows().map(|row| metric.mass(row)).collect(),
            masses: padded()?,
            tails: LEVELS.iter().map(|_| padded()).collect::<Result<_, _>>()?,
            mean_tails: [0.0; LEVELS.len()],
            mean_root: 0.0,
        };
        let renumbered = this.occupied.as_ref().map(|_| {
            let list_of = |&column: &u32| this.list_of(column).unwrap_or_default() as u32;
            Vec::from_iter(points.columns().iter().map(list_of))
        });
        this.fill(points, renumbered.as_deref().unwrap_or(points.columns()));
        Ok(this)
    }

    /// `lists` has the list of each of the points' entries.
    fn fill<T: Float>(&mut self, points: &SparsePoints<T>, mut lists: &[u32]) {
        lists.iter().for_each(|&list| self.starts[list as usize + 1] += 1);
        let levels = Vec::from_iter(self.starts[1..].iter().map(|&len| self.levels_of(len) as u8));
        for list in 1..self.starts.len() {
            self.starts[list] += self.starts[list - 1];
        }
        let (mut ends, mut postings) = (self.starts.clone(), std::mem::take(&mut self.postings));
        let all = &mut *postings;
        for (row, entries) in points.rows().enumerate() {
            // The row's mass in the lists that are long at no level, at one, and so on.
            let mut masses = [0.0; LEVELS.len() + 1];
            let own = lists.split_off(..entries.values.len()).unwrap_or_default();
            for (&list, value) in own.iter().zip(entries.values) {
                let (list, weight) = (list as usize, self.weight(value.to_f64()));
                all[ends[list]] = [row as u32, weight.to_bits()];
                ends[list] += 1;
                self.peaks[list] = self.peaks[list].greater(weight.abs());
                masses[usize::from(levels[list])] += self.mass_of(value.to_f64());
            }
            for level in (0..LEVELS.len()).rev() {
                self.tails[level][row] = masses[level + 1].sqrt() as f32;
                masses[level] += masses[level + 1];
            }
            self.masses[row] = masses[0] as f32;
        }
        self.postings = postings;
        let mean = |sum: f64| (sum / points.len().max(1) as f64) as f32;
        for (mean_tail, tails) in self.mean_tails.iter_mut().zip(&self.tails) {
            *mean_tail = mean(tails.iter().map(|&tail| f64::from(tail)).sum());
        }
        self.mean_root = mean(self.masses.iter().map(|mass| f64::from(mass.sqrt())).sum());
    }

    /// A column's list, with the largest magnitude of a weight in it.
    #[inline]
    pub fn list(&self, column: u32) -> (&[Posting], f32) {
        self.list_of(column).map_or((&[], 0.0), |list| {
            (&self.postings[self.starts[list]..self.starts[list + 1]], self.peaks[list])
        })
    }

    /// At how many of the levels a list of this length is long.
    #[inline]
    pub fn levels_of(&self, len: usize) -> usize {
        LEVELS.iter().filter(|&&one_in| len > self.exact_masses.len() / one_in).count()
    }

    /// A value as the lists hold it.
    #[inline]
    pub fn weight(&self, value: f64) -> f32 {
        if self.metric == SparseMetric::Jaccard {
            return 1.0;
        }
        let weight = (value * self.scale) as f32;
        weight.abs().greater(LEAST_WEIGHT).copysign(weight)
    }

    /// A value's mass after scaling.
    #[inline]
    pub fn mass_of(&self, value: f64) -> f64 {
        self.metric.mass_of(value * self.scale)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.occupied.as_deref().unwrap_or_default())
            + size_of_val(&self.starts[..])
            + size_of_val(&self.postings[..])
            + size_of_val(&self.peaks[..])
            + size_of_val(&self.exact_masses[..])
            + size_of_val(&self.masses[..]) * (1 + LEVELS.len())
    }

    #[inline]
    fn list_of(&self, column: u32) -> Option<usize> {
        match &self.occupied {
            Some(occupied) => occupied.binary_search(&column).ok(),
            None => Some(column as usize),
        }
    }
}
