//! Rows in the order of their ids, and the merging of such lists.

use knn_metric::{Buffer, Error as MetricError, Float, Points};

use crate::error::Error;

/// A bit for each row, and the number of those that are set.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    bits: Vec<u64>,
    pub count: usize,
}

impl Marks {
    pub fn new(rows: usize) -> Result<Self, Error> {
        let mut bits = with_capacity(rows.div_ceil(64))?;
        bits.resize(rows.div_ceil(64), 0);
        Ok(Self { bits, count: 0 })
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.count > 0 && self.bits[row / 64] >> (row % 64) & 1 == 1
    }

    /// Takes the mark off the highest row that has one, and returns that row.
    pub fn take_last(&mut self) -> Option<usize> {
        let word = self.bits.iter().rposition(|&word| word != 0)?;
        let row = word * 64 + self.bits[word].ilog2() as usize;
        self.set(row, false);
        Some(row)
    }

    #[inline]
    pub fn set(&mut self, row: usize, marked: bool) {
        if self.has(row) != marked {
            self.bits[row / 64] ^= 1 << (row % 64);
            self.count = if marked { self.count + 1 } else { self.count - 1 };
        }
    }
}

/// Transformed rows in the order of their ids, some of which may be dead.
pub(super) struct Source<'a, T: Float> {
    pub ids: &'a [u64],
    pub values: Values<'a, T>,
    pub dead: &'a Marks,
}

/// A tree's rows have to be copied out of it, and any others are borrowed.
pub(super) enum Values<'a, T: Float> {
    Copied(Buffer<T>),
    Borrowed(std::borrow::Cow<'a, [T]>),
}

/// The ids and the points of all the live rows, in the order of their ids.
pub(super) fn merge<T: Float>(
    width: usize,
    sources: &[Source<T>],
) -> Result<(Vec<u64>, Points<T>), Error> {
    let len = sources.iter().map(|source| source.ids.len() - source.dead.count).sum();
    let mut ids = with_capacity(len)?;
    let mut points = Buffer::zeroed(len * width)?;
    let mut next = vec![0; sources.len()];
    while ids.len() < len {
        // Take rows from the source with the lowest id, until another source has a lower one. With
        // ids that only rise, that is a whole source at once.
        let heads =
            || (0..sources.len()).filter_map(|at| Some((*sources[at].ids.get(next[at])?, at)));
        let (_, lowest) = heads().min().expect("a source has the rows that are left");
        let until = heads().filter(|&(_, at)| at != lowest).min().map_or(u64::MAX, |(id, _)| id);
        let (source, row) = (&sources[lowest], &mut next[lowest]);
        let values: &[T] = match &source.values {
            Values::Copied(values) => values,
            Values::Borrowed(values) => values,
        };
        let is_due = |row: usize| source.ids.get(row).is_some_and(|&id| id <= until);
        while is_due(*row) {
            let live = (*row..).take_while(|&row| is_due(row) && !source.dead.has(row)).count();
            points[ids.len() * width..][..live * width]
                .copy_from_slice(&values[*row * width..][..live * width]);
            ids.extend_from_slice(&source.ids[*row..][..live]);
            *row += live.max(1);
        }
    }
    Ok((ids, Points::from_buffer(points, width)?))
}

/// As `Vec::with_capacity`, which would abort the process where this fails.
pub(super) fn with_capacity<E>(len: usize) -> Result<Vec<E>, Error> {
    let (mut values, bytes) = (Vec::new(), len.saturating_mul(size_of::<E>()));
    values.try_reserve_exact(len).map_err(|_| MetricError::OutOfMemory { bytes })?;
    Ok(values)
}
