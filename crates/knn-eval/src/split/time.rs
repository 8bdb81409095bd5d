use knn_model::{Float, Params, Scale, Search, Table};

use crate::error::Error;

/// Two rows are near in time if fewer than this fraction of all rows lie between them.
const NEAR: f64 = 0.05;
/// This many rows have their nearest neighbour looked up.
const SAMPLE: usize = 1000;

/// Whether most rows' nearest neighbours are also their neighbours in time, and far more often than
/// by chance. A shuffled split then tests each row with the help of the rows just before and after
/// it, which no real forecast has, and [`Folds::time_ordered`](crate::Folds::time_ordered) is the
/// honest test.
pub fn follows_time<T: Float>(
    params: &Params<T>,
    table: &Table<T>,
    times: &[f64],
) -> Result<bool, Error> {
    let rows = table.len();
    let order = in_order_of(times, rows)?;
    let sorted = Vec::from_iter(order.iter().map(|&row| times[row]));
    // The positions in `sorted` that are near a row. Rows at one time are always near each other.
    let window = |row: usize| {
        let margin = (NEAR * rows as f64) as usize;
        let start = sorted.partition_point(|&time| time < times[row]).saturating_sub(margin);
        start..rows.min(sorted.partition_point(|&time| time <= times[row]) + margin)
    };
    let sample = Vec::from_iter(order.iter().copied().step_by(rows.div_ceil(SAMPLE).max(1)));
    let params = params.suited_to(table);
    // A learned scale needs targets, and the rows drift just as much under the standard one.
    let scale = Some(params.get_scale()).filter(|&scale| scale != Scale::Learned);
    let found = params
        .scale(scale.unwrap_or(Scale::Standard))
        .finder(table)?
        .search(table.select(&sample)?, Search::nearest(2))?;

    let (mut near, mut by_chance) = (0, 0.0);
    for (&row, list) in sample.iter().zip(&found) {
        let window = &sorted[window(row)];
        let is_near =
            |&other: &usize| (window[0]..=window[window.len() - 1]).contains(&times[other]);
        near += usize::from(list.rows.iter().find(|&&other| other != row).is_some_and(is_near));
        by_chance += window.len() as f64 / rows as f64;
    }
    Ok(2 * near > sample.len() && near as f64 > 2.0 * by_chance)
}

/// The `rows` from the earliest to the latest.
pub(super) fn in_order_of(times: &[f64], rows: usize) -> Result<Vec<usize>, Error> {
    if times.len() != rows {
        return Err(Error::TimeCount { rows, times: times.len() });
    } else if let Some(row) = times.iter().position(|time| time.is_nan()) {
        return Err(Error::NoTime { row });
    }
    let mut order = Vec::from_iter(0..rows);
    order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    Ok(order)
}
