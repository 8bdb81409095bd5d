//! The real distances of chosen pairs of a row and a query.

use fearless_simd::Simd;
use knn_metric::space::{Norm, StoredRows};

use crate::counting_sort::counting_sort;
use crate::scan::distance::Geometry;
use crate::scan::gather::{AHEAD_BYTES, transform};
use crate::scan::query::QueryState;
use crate::scan::shortlist::Pair;
use crate::simd::{
    Gaps, InnerProduct, L1, LANES, Lanes, Max, Real, SquaredL2, kernel, load_first, prefetch,
    transpose,
};

/// Rows of this many bytes stay in the cache while all their pairs are measured.
const CACHED_BYTES: usize = 1 << 18;
/// Transformed rows of about this many bytes stay in the cache until they are measured.
const TRANSFORMED_BYTES: usize = 1 << 16;

/// Gives each query those of its rows that are within its limit, and empties `pairs`.
#[inline(never)]
pub(crate) fn measure<S: Simd, T: Real>(
    simd: S,
    points: &StoredRows<T>,
    geometry: Geometry,
    pairs: &mut Vec<Pair>,
    states: &mut [QueryState<T>],
) {
    if states.len() > 1 {
        group_by_row(points, pairs);
    }
    let width = points.width();
    if let Some(points) = points.as_points() {
        measure_in(simd, (points.as_slice(), width), geometry, pairs, pairs, states);
    } else {
        // Other rows are transformed a few at a time, and numbered by their place in the buffer.
        let (mut numbers, mut buffer, mut renumbered) = (Vec::new(), Vec::new(), Vec::new());
        let len = (TRANSFORMED_BYTES / (width * size_of::<T>())).next_multiple_of(LANES).max(LANES);
        for some in pairs.chunks(len) {
            numbers.clear();
            numbers.extend(some.iter().map(|&[row, _]| row as usize));
            transform(simd, points, &numbers, &mut buffer);
            renumbered.clear();
            renumbered.extend((0..).zip(some).map(|(at, &[_, state])| [at, state]));
            measure_in(simd, (&buffer, width), geometry, &renumbered, some, states);
        }
    }
    pairs.clear();
}

/// Measures `pairs` whose rows are among these `values` of this width. Each row is offered under the
/// number that it has in `named`.
#[inline(never)]
fn measure_in<S: Simd, T: Real>(
    simd: S,
    values: (&[T], usize),
    geometry: Geometry,
    pairs: &[Pair],
    named: &[Pair],
    states: &mut [QueryState<T>],
) {
    let by_norm = match geometry {
        Geometry::Norm(Norm::SquaredL2) => by_norm::<S, T, SquaredL2>,
        Geometry::Norm(Norm::L1) => by_norm::<S, T, L1>,
        Geometry::Norm(Norm::Max) => by_norm::<S, T, Max>,
        Geometry::InnerProduct => by_norm::<S, T, InnerProduct>,
    };
    by_norm(simd, values, pairs, named, states);
}

/// Brings pairs with nearby rows together, so that a row which several queries want is read once.
fn group_by_row<T: Real>(points: &StoredRows<T>, pairs: &mut Vec<Pair>) {
    let shift = CACHED_BYTES.div_ceil(points.width() * size_of::<T>()).ilog2();
    let groups = (points.len() >> shift) + 1;
    if (4..=pairs.len()).contains(&groups) {
        let keyed = pairs.iter().map(|&pair| ((pair[0] >> shift) as usize, pair));
        *pairs = counting_sort(keyed, groups).0;
    }
}

/// The 16 lanes hold one pair's 16 accumulators. Those of 16 pairs are then transposed, so that they
/// can be summed all at once and in the order that the metric defines.
fn by_norm<S: Simd, T: Real, N: Gaps>(
    simd: S,
    (values, width): (&[T], usize),
    pairs: &[Pair],
    named: &[Pair],
    states: &mut [QueryState<T>],
) {
    let ahead = AHEAD_BYTES.div_ceil(width * size_of::<T>());
    kernel!(simd, {
        let zero = T::Lanes::splat(simd, T::ZERO);
        let mut sums = [zero; LANES];
        for (start, some) in (0..).step_by(LANES).zip(pairs.chunks(LANES)) {
            for (i, (sum, &[row, state])) in sums.iter_mut().zip(some).enumerate() {
                let (row, query) = (&values[row as usize * width..], states[state as usize].query);
                let later_row = pairs.get(start + i + ahead).unwrap_or(&some[i])[0] as usize;
                // A row seldom starts on a cache line, so its whole groups do not reach its last one.
                let (later, last) = values[later_row * width..][..width].as_chunks::<LANES>();
                last.iter().step_by(LANES / 2).for_each(|value| prefetch(simd, value));
                prefetch(simd, &values[(later_row + 1) * width - 1]);
                let (groups, rest) = query[..width].as_chunks::<LANES>();
                let mut total = zero;
                for ((query, row), later) in groups.iter().zip(row.as_chunks().0).zip(later) {
                    prefetch(simd, later);
                    let gaps = N::between::<S, T>(
                        simd,
                        T::Lanes::load(simd, query),
                        T::Lanes::load(simd, row),
                    );
                    total = N::combine(total, N::term(gaps));
                }
                if !rest.is_empty() {
                    let (query, at) = (&query[width - rest.len()..], width - rest.len());
                    let query = load_first(simd, query, rest.len());
                    let gaps =
                        N::between::<S, T>(simd, query, load_first(simd, &row[at..], rest.len()));
                    total = N::combine(total, N::term(gaps));
                }
                *sum = total;
            }
            let accumulators = transpose(sums);
            let mut distances = accumulators[0];
            for &accumulator in &accumulators[1..] {
                distances = N::combine(distances, accumulator);
            }
            for (&[row, state], distance) in named[start..].iter().zip(distances.array()) {
                let state = &mut states[state as usize];
                state.found.push(distance, row);
                state.found.len -= usize::from(distance > state.limit);
                state.measured += 1;
            }
        }
    });
}
