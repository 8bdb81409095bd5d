//! The targets of a group of duplicate rows, summed up once so that no query has to read them all.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::average::Distribution;

/// One column of the training targets, with the rows' weights.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    /// Empty in regression.
    pub codes: &'a [u32],
    /// Empty in classification.
    pub numbers: &'a [f64],
    pub row_weights: Option<&'a [f64]>,
}

impl Column<'_> {
    /// Reads the targets of some entries into the cache. All these reads overlap, whereas in a vote
    /// each would wait for the one before.
    ///
    /// Measured gain in predicting: 1.4 times, for 8 million rows of 2 columns.
    pub fn prefetch(self, entries: &[usize]) {
        let read = |&row: &usize| match self.codes.get(row) {
            Some(&code) => u64::from(code),
            None => self.numbers.get(row).map_or(0, |number| number.to_bits()),
        };
        std::hint::black_box(entries.iter().map(read).fold(0, |all, bits| all ^ bits));
    }

    pub fn unweighted(self) -> Self {
        Self { row_weights: None, ..self }
    }

    #[inline]
    pub fn weight(self, row: usize) -> f64 {
        self.row_weights.map_or(1.0, |weights| weights[row])
    }

    /// The total of one row alone.
    #[inline]
    pub fn total(self, row: usize) -> Total {
        let (weight, class) = (self.weight(row), self.codes.get(row).copied().unwrap_or(0));
        let sum = self.numbers.get(row).map_or(0.0, |number| weight * number);
        Total { class, weight, sum, magnitude: sum.abs() }
    }
}

/// What the rows of one class add up to. In regression, all rows are of class 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Total {
    pub class: u32,
    pub weight: f64,
    /// The sum of each row's weight times its number.
    pub sum: f64,
    /// The same without signs, which bounds the rounding error of `sum`.
    magnitude: f64,
}

/// One group's targets in one column.
#[derive(Debug)]
pub(crate) struct Summary {
    /// In ascending order of class.
    totals: Vec<Total>,
    /// Only a quantile needs this.
    distribution: OnceLock<Distribution>,
}

impl Summary {
    pub(super) fn new(rows: impl Iterator<Item = usize>, column: Column<'_>) -> Self {
        let mut totals = FxHashMap::<u32, Total>::default();
        for Total { class, weight, sum, magnitude } in rows.map(|row| column.total(row)) {
            let total = totals.entry(class).or_insert(Total { class, ..Total::default() });
            total.weight += weight;
            total.sum += sum;
            total.magnitude += magnitude;
        }
        let mut totals = Vec::from_iter(totals.into_values());
        totals.sort_unstable_by_key(|total| total.class);
        Self { totals, distribution: OnceLock::new() }
    }

    /// Each class's total, less that of one row that is left out.
    #[inline]
    pub(super) fn totals(&self, left_out: Option<Total>) -> impl Iterator<Item = Total> {
        self.totals.iter().map(move |&total| match left_out {
            Some(row) if row.class == total.class => {
                Total { weight: total.weight - row.weight, sum: total.sum - row.sum, ..total }
            }
            _ => total,
        })
    }

    /// Each class's total without some of its `rows`. There is none if taking them away would leave
    /// little but rounding errors.
    pub(super) fn totals_without(&self, rows: &[usize], column: Column<'_>) -> Option<Vec<Total>> {
        let (mut left, gone) = (self.totals.clone(), Self::new(rows.iter().copied(), column));
        for gone in gone.totals {
            let position = left.partition_point(|total| total.class < gone.class);
            // Counts of classes are whole numbers, and so exact.
            let is_exact = column.row_weights.is_none() && column.numbers.is_empty();
            if !is_exact && self.is_dominated_by(gone) {
                return None;
            }
            left[position].weight -= gone.weight;
            left[position].sum -= gone.sum;
        }
        Some(left)
    }

    /// Whether this row makes up most of a total. Taking it away would then leave only rounding
    /// errors, so the others have to be added up anew. At most two rows of a class can be such.
    pub(super) fn is_dominated_by(&self, row: Total) -> bool {
        let total = self.totals[self.totals.partition_point(|total| total.class < row.class)];
        2.0 * row.weight > total.weight || 2.0 * row.magnitude > total.magnitude
    }

    /// The numbers of the `rows` that this was made of.
    pub(super) fn distribution(&self, rows: &[u32], column: Column<'_>) -> &Distribution {
        self.distribution.get_or_init(|| {
            let mut distribution = Distribution::default();
            for row in rows.iter().map(|&row| row as usize) {
                distribution.push(column.numbers[row], column.weight(row));
            }
            distribution.sort();
            distribution
        })
    }
}
