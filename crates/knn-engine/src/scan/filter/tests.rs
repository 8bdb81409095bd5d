//! Each term of the filter's bound, against `f64` arithmetic. Their margins cover for one another,
//! so no search shows that one of them is missing.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use knn_metric::Points;

use super::*;
use crate::scan::codes::hadamard;
use crate::scan::codes::normalize::TINY;
use crate::scan::codes::project::Projection;
use crate::scan::codes::quantize::{Code, Quantizer, ZERO};
use crate::scan::codes::table::Encoder;
use crate::simd::baseline;

const EPSILON: f64 = f32::EPSILON as f64;
/// What the dozen roundings in computing a bound can change.
const DOZEN: f64 = 6.0 * EPSILON;
const WIDTH: usize = 200;
const EUCLIDEAN: Geometry = Geometry::Norm(Norm::SquaredL2);

fn noise(seed: u64, len: usize) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..len).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn matrix(values: &[f32], columns: usize) -> Matrix {
    let mut matrix = Matrix::zeros(values.len() / columns, columns);
    let rows = matrix.rows_mut().zip(values.chunks(columns));
    rows.for_each(|(out, row)| out[..columns].copy_from_slice(row));
    matrix
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn length(norm: Norm, values: &[f64]) -> f64 {
    match norm {
        Norm::SquaredL2 => product(values, values).sqrt(),
        Norm::L1 => values.iter().map(|value| value.abs()).sum(),
        Norm::Max => values.iter().fold(0.0, |most, value| value.abs().max(most)),
    }
}

/// The point that the first row's code stands for.
fn decode(quantizer: &Quantizer, quantized: &Quantized) -> Vec<f64> {
    let bytes = bytemuck::cast_slice::<_, u8>(quantized.words(0));
    let dimension_blocks = quantizer.dimension_blocks.iter().zip(quantized.dimension_blocks(0));
    let scales =
        dimension_blocks.flat_map(|(words, code)| vec![f64::from(code.scale); 4 * words.len()]);
    bytes
        .iter()
        .zip(scales)
        .map(|(&byte, scale)| (f64::from(byte) - f64::from(ZERO)) * scale)
        .collect()
}

/// Rows along one line, each with noise of this size.
fn near_a_line(rows: usize, size: f32) -> Vec<f32> {
    let (line, positions) = (noise(1, WIDTH), noise(2, rows));
    let values = noise(3, rows * WIDTH).into_iter().enumerate();
    values.map(|(i, off)| positions[i / WIDTH] * line[i % WIDTH] + size * off).collect()
}

/// Rows, and a table of their projections.
fn projected() -> (StoredRows<f32>, CodeTable<f32>) {
    let points = Points::new(near_a_line(4096, 0.001), WIDTH).unwrap().into();
    let table = CodeTable::projected(baseline(), &points, EUCLIDEAN).unwrap().unwrap();
    (points, table)
}

/// A projection's directions, which unit rows read out exactly.
fn directions(projection: &Projection) -> Vec<Vec<f64>> {
    let units = Vec::from_iter((0..WIDTH * WIDTH).map(|i| f32::from(i / WIDTH == i % WIDTH)));
    let mut columns = Matrix::default();
    projection.apply(baseline(), &matrix(&units, WIDTH), &mut columns);
    (0..columns.columns).map(|i| columns.rows().map(|row| row[i].into()).collect()).collect()
}

#[test]
fn a_codes_error_and_offset_are_on_the_safe_side_and_close() {
    for (norm, width) in [Norm::SquaredL2, Norm::L1, Norm::Max]
        .into_iter()
        .flat_map(|norm| [4, 8, 36, 1000].map(|width| (norm, width)))
    {
        // Rows that rounding moves, that it leaves where they are, and that underflow.
        let any = noise(1, width);
        let whole = any.iter().map(|value| value.signum()).collect();
        let tiny = any.iter().map(|value| value * 1e-30).collect();
        for row in [any, whole, tiny] {
            let (normalized, mut quantized) = (matrix(&row, width), Quantized::default());
            let quantizer = Quantizer::new(norm, &normalized);
            quantizer.quantize(baseline(), &normalized, 127, &mut quantized);
            let (point, Code { offset, error }) =
                (decode(&quantizer, &quantized), quantized.codes[0]);
            let scale = quantized.dimension_blocks(0)[0].scale;
            let [scale, offset, error] = [scale, offset, error].map(f64::from);

            // The ideal row is up to three roundings and an underflow from the normalized one.
            let off = 1.5 * EPSILON * 127.0 * scale + f64::from(TINY) / 2.0;
            let gaps = Vec::from_iter(point.iter().zip(widen(&row)).map(|(a, b)| (a - b).abs()));
            let least = length(norm, &Vec::from_iter(gaps.iter().map(|gap| gap + off)));
            let most = length(norm, &gaps) + length(norm, &vec![4.0 * off; width]);
            let close = 1.0 + (width + 40) as f64 * EPSILON;
            let allowed = least * (1.0 + DOZEN)..most * close;
            assert!(allowed.contains(&error), "{norm:?}, {width}: {error} is not in {allowed:?}");

            let ideal = match norm {
                Norm::SquaredL2 => product(&point, &point),
                Norm::L1 => point.iter().map(|value| value + f64::from(ZERO) * scale).sum(),
                Norm::Max => 0.0,
            };
            assert!((ideal * (1.0 - 1e-5)..=ideal * (1.0 - DOZEN)).contains(&offset), "{norm:?}");
        }
    }
}

#[test]
fn the_tails_offset_and_error_of_several_dimension_blocks_are_on_the_safe_side_and_close() {
    let ends = [16, 48, 64, WIDTH];
    let quantizer = Quantizer::in_dimension_blocks(&ends);
    for seed in 0..20 {
        let fading = noise(seed, WIDTH).into_iter().zip(1..).map(|(value, i)| value / i as f32);
        let (row, mut quantized) = (Vec::from_iter(fading), Quantized::default());
        quantizer.quantize(baseline(), &matrix(&row, WIDTH), 127, &mut quantized);
        let (point, Code { offset, error }) = (decode(&quantizer, &quantized), quantized.codes[0]);

        for (end, dimension_block) in ends.into_iter().zip(quantized.dimension_blocks(0)) {
            let tail = length(Norm::SquaredL2, &point[end..]);
            assert!(
                (tail..=tail * (1.0 + 1e-5)).contains(&dimension_block.tail.into()),
                "after {end}"
            );
        }
        let share = f64::from(offset) / product(&point, &point);
        assert!((1.0 - 1e-5..1.0 - ends.len() as f64 * DOZEN).contains(&share), "{share}");
        let gaps = Vec::from_iter(point.iter().zip(widen(&row)).map(|(a, b)| a - b));
        let share = f64::from(error) / length(Norm::SquaredL2, &gaps);
        assert!((1.0 + DOZEN..1.01).contains(&share), "{share}");
    }
}

#[test]
fn the_operator_norm_is_a_little_more_than_any_that_the_directions_can_cause() {
    let (_, table) = projected();
    let projection = table.encoder.projection.as_ref().unwrap();
    let all = directions(projection);
    // Gershgorin's bound, with each entry as far off as a sum in 16 lanes of `f32` may be.
    let off = (WIDTH / 16 + 16) as f64 * EPSILON / 2.0;
    let sums = all.iter().map(|a| all.iter().map(|b| product(a, b).abs() + off).sum::<f64>());
    assert!((sums.fold(0.0, f64::max).sqrt()..1.002).contains(&projection.operator_norm));
}

#[test]
fn a_projected_rows_error_covers_the_rounding_of_the_product() {
    let (_, table) = projected();
    let encoder = &table.encoder;
    let all = directions(encoder.projection.as_ref().unwrap());
    // Of a row at right angles to every direction, little but that rounding is left.
    let mut row = Vec::from_iter(noise(4, WIDTH).into_iter().map(|value| 1e6 * f64::from(value)));
    for direction in all.iter().chain(&all) {
        let along = product(&row, direction);
        row.iter_mut().zip(direction).for_each(|(value, part)| *value -= along * part);
    }
    let (row, mut quantized) =
        (Vec::from_iter(row.iter().map(|&x| x as f32)), Quantized::default());
    encoder.encode::<_, f32>(baseline(), &matrix(&row, WIDTH), 127, &mut quantized);

    let (row, error) = (widen(&row), f64::from(quantized.codes[0].error));
    let gaps = all
        .iter()
        .zip(decode(&encoder.quantizer, &quantized))
        .map(|(along, code)| product(along, &row) - code);
    assert!(length(Norm::SquaredL2, &Vec::from_iter(gaps)) <= error);
    // At worst, each of the sums errs by half an epsilon a column.
    let worst = (all.len() as f64 * product(&row, &row)).sqrt() * WIDTH as f64 * EPSILON / 2.0;
    assert!((2.0 * worst..2.2 * worst).contains(&error), "{error} for {worst}");
}

#[test]
fn directions_that_let_most_rows_through_are_not_kept() {
    let fit = |size| {
        let points = Points::new(near_a_line(4096, size), WIDTH).unwrap().into();
        CodeTable::projected(baseline(), &points, EUCLIDEAN).unwrap()
    };
    assert!(fit(0.001).is_some() && fit(0.5).is_none());
}

#[test]
fn rows_that_fill_only_a_few_directions_get_directions_at_right_angles() {
    for (filled, wide) in [(3, 1.0), (7, 1.0), (WIDTH, 1e4)] {
        let size = |column| if column == 0 { wide } else { f32::from(column < filled) };
        let values = noise(1, 8192 * WIDTH).into_iter().zip(0..).map(|(x, i)| x * size(i % WIDTH));
        let points = Points::new(values.collect(), WIDTH).unwrap().into();
        let table = CodeTable::projected(baseline(), &points, EUCLIDEAN).unwrap().unwrap();
        assert!(table.encoder.projection.as_ref().unwrap().operator_norm < 1.001, "{filled}");
    }
}

#[test]
fn a_rotated_rows_error_covers_the_rounding_of_every_round() {
    // Eight groups of lanes take three rounds.
    let (row, mut quantized) = (noise(5, 128), Quantized::default());
    let (normalized, mut ideal) = (matrix(&row, 128), widen(&row));
    for _ in 0..3 {
        let (low, high) = ideal.split_at(64);
        let pairs = low.chunks(16).zip(high.chunks(16)).flat_map(|(low, high)| {
            [1.0, -1.0].map(|sign| low.iter().zip(high).map(move |(a, b)| a + sign * b))
        });
        ideal = pairs.flatten().map(|sum| sum / 2.0_f64.sqrt()).collect();
    }
    let quantizer = Quantizer::new(Norm::SquaredL2, &normalized);
    let encoder = Encoder { geometry: EUCLIDEAN, projection: None, rotates: true, quantizer };
    encoder.encode::<_, f32>(baseline(), &normalized, 127, &mut quantized);
    let decoded = decode(&encoder.quantizer, &quantized);
    let gaps = Vec::from_iter(ideal.iter().zip(decoded).map(|(a, b)| a - b));
    let error = f64::from(quantized.codes[0].error);
    assert!((0.99 * error..error).contains(&length(Norm::SquaredL2, &gaps)));

    // At worst, normalizing errs by two epsilons, and each round by one and a half.
    let mut rotated = Matrix::default();
    hadamard::rotate(baseline(), &normalized, &mut rotated);
    encoder.quantizer.quantize(baseline(), &rotated, 127, &mut quantized);
    let worst = (2.0 + 3.0 * 1.5) * EPSILON * length(Norm::SquaredL2, &widen(&row));
    assert!((worst..3.0 * worst).contains(&(error - f64::from(quantized.codes[0].error))));
}

#[test]
fn a_threshold_takes_in_the_metrics_rounding_the_operator_norm_and_the_querys_error() {
    let (points, mut table) = projected();
    table.encoder.projection.as_mut().unwrap().operator_norm = 1.1;
    let (normalizer, table, points) = (&table.normalizer, &table, &points);
    let goal = &Goal::new(1, f32::MAX);
    let shard = Shard { number: 0, count: 1 };
    let batch = QueryBatch { simd: baseline(), points, table, shard, goal, states: &mut [] };

    let longest = 3.0 * (1.0 + (WIDTH + 8) as f64 * EPSILON) * f64::from(normalizer.factor) * 1.1;
    for error in [0.0, 1e13] {
        let threshold =
            batch.threshold(9.0, &Entry { number: 0, limit: 9.0, measured: 0, error, scale: None });
        let share = f64::from(threshold) / (longest + f64::from(error));
        assert!((1.0 + DOZEN..1.0 + 1e-5).contains(&share), "{share}");
    }
}

#[test]
fn the_bound_for_a_far_query_is_on_the_safe_side_and_close() {
    let quantizer = Quantizer::in_dimension_blocks(&[WIDTH]);
    let encode = |row: &[f32]| {
        let mut quantized = Quantized::default();
        quantizer.quantize(baseline(), &matrix(row, WIDTH), 127, &mut quantized);
        (decode(&quantizer, &quantized), quantized.codes[0])
    };
    let gaps = |a: &[f64], b: &[f64]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a - b));
    let lanes = |value: f32| fearless_simd::SimdBase::splat(baseline(), value);
    for seed in 0..200 {
        let mut query = noise(seed, WIDTH);
        query[0] = 1000.0;
        let (point, code) = encode(&query);
        // The bound is tight for a row that lies along the query's rounding error.
        let along = gaps(&widen(&query), &point);
        let row = Vec::from_iter(along.iter().map(|gap| (gap * (seed % 5) as f64) as f32));
        let Code { offset, error } = encode(&row).1;
        let to_code = length(Norm::SquaredL2, &gaps(&widen(&row), &point)) as f32;

        let normalized = matrix(&query, WIDTH);
        let square = dot(baseline(), normalized.row(0), normalized.row(0));
        let far = FarBound::new(square, WIDTH, code);
        let bound = far.raise(lanes(to_code), lanes(offset), lanes(error))[0];
        let ideal = length(Norm::SquaredL2, &gaps(&widen(&row), &widen(&query)));
        let share = (f64::from(bound) - f64::from(code.error)) / ideal;
        assert!((1.0 - 2e-5..1.0 - DOZEN).contains(&share), "{seed}: {share}");
    }
}

#[test]
fn the_bound_on_an_inner_product_is_on_the_safe_side_and_close() {
    let points = Points::new(near_a_line(4096, 0.001), WIDTH).unwrap().into();
    let whole = CodeTable::whole(baseline(), &points, Geometry::InnerProduct).unwrap();
    let projected =
        CodeTable::projected(baseline(), &points, Geometry::InnerProduct).unwrap().unwrap();
    for (encoder, seed) in [&whole.encoder, &projected.encoder].into_iter().cycle().zip(0..100) {
        let encode = |row: &[f32]| {
            let mut quantized = Quantized::default();
            encoder.encode::<_, f32>(baseline(), &matrix(row, WIDTH), 127, &mut quantized);
            let tail = quantized.dimension_blocks(0).last().unwrap().tail;
            (decode(&encoder.quantizer, &quantized), f64::from(tail))
        };
        // The bound is tightest for equal rows, of which the projection leaves out the same part.
        let row = noise(seed, WIDTH);
        let (point, tail) = encode(&row);
        let ideal = encoder.operator_norm().powi(2) * product(&widen(&row), &widen(&row));
        let share = (product(&point, &point) + tail * tail) / ideal;
        assert!((1.0..1.03).contains(&share), "{seed}: {share}");
    }
}
