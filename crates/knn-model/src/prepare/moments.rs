//! Sums that come out the same in any order, as in Demmel and Nguyen's reproducible summation.
//!
//! An ordinary sum rounds differently in another order of the rows, and that would decide which rows
//! are exactly as far from a query. So each term is split into a coarse and a fine part, on grids
//! that are wide enough for both sums to be exact. A term can then also be taken out again.

use super::unit_of;

/// The sums of one column's differences from its least value, and of their squares.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    differences: Sum,
    squares: Sum,
    rows: f64,
}

impl Moments {
    /// Empty sums, for this many `rows` whose differences are at most `range`.
    pub fn new(range: f64, rows: usize) -> Self {
        let rows = rows as f64;
        Self { differences: Sum::new(range, rows), squares: Sum::new(range * range, rows), rows }
    }

    /// Adds a difference a whole number of `times`, which may be negative.
    #[inline]
    pub fn add(&mut self, difference: f64, times: f64) {
        self.differences.add(difference, times);
        self.squares.add(difference * difference, times);
    }

    /// The mean difference, and the standard deviation.
    pub fn mean_and_deviation(self) -> (f64, f64) {
        let [mean, square] =
            [self.differences, self.squares].map(|sum| (sum.coarse + sum.fine) / self.rows);
        (mean, (square - mean * mean).sqrt())
    }
}

#[derive(Clone, Copy, Debug)]
struct Sum {
    coarse: f64,
    fine: f64,
    /// Adding a pivot and taking it away again rounds a part to the pivot's last digit.
    coarse_pivot: f64,
    fine_pivot: f64,
}

impl Sum {
    fn new(largest_term: f64, rows: f64) -> Self {
        let pivot = |largest_part: f64| 12.0 * unit_of(largest_part * rows);
        let coarse_pivot = pivot(largest_term);
        Self {
            coarse: 0.0,
            fine: 0.0,
            coarse_pivot,
            fine_pivot: pivot(coarse_pivot * f64::EPSILON),
        }
    }

    #[inline]
    fn add(&mut self, term: f64, times: f64) {
        let coarse = (term + self.coarse_pivot) - self.coarse_pivot;
        self.coarse += times * coarse;
        self.fine += times * ((term - coarse + self.fine_pivot) - self.fine_pivot);
    }
}
