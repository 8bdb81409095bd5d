//! Quantiles of a column, interpolated linearly.

/// Where a quantile lies: at `part` of the way from one value to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Between {
    low: f64,
    high: f64,
    part: f64,
}

impl Between {
    /// The `level` quantile of `values`, which it reorders in linear time.
    pub fn select(values: &mut [f64], level: f64) -> Option<Self> {
        Self::locate(values.len(), level, |rank| {
            *values.select_nth_unstable_by(rank, f64::total_cmp).1
        })
    }

    /// The quantile, times a `factor` that keeps the values' difference finite.
    pub fn times(self, factor: f64) -> f64 {
        self.low * factor + (self.high * factor - self.low * factor) * self.part
    }

    /// The quantile, if it is a median.
    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The `level` quantile of `len` values, which `at` gives by their rank.
    pub fn locate(len: usize, level: f64, mut at: impl FnMut(usize) -> f64) -> Option<Self> {
        let position = len.checked_sub(1)? as f64 * level;
        let (low, part) = (at(position as usize), position.fract());
        let high = if part > 0.0 { at(position as usize + 1) } else { low };
        Some(Self { low, high, part: if low == high { 0.0 } else { part } })
    }
}

/// The values in ascending order.
pub(crate) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The median of the cells that are not missing, if there are any.
pub(crate) fn median(cells: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(cells.filter(|cell| !cell.is_nan()));
    Between::select(&mut values, 0.5).map(Between::middle)
}
