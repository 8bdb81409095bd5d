//! Half-precision floats and bytes answer as the same rows do when they are widened.

use knn_index::structure::enter;
use knn_index::{
    BuiltinMetric, Cosine, Error, Euclidean, Float, Index, IndexKind, LinearScan, MetricError,
    NarrowPoints, NarrowType, Points, RowSet, Search,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{config, noise, uniform};

/// Rows whose later columns vary less, so that a long scan of them projects.
pub fn narrow(of: NarrowType, rows: usize, width: usize, seed: u64) -> NarrowPoints {
    let values = noise(seed).take(rows * width).enumerate();
    let values = values.map(|(at, value)| value / (1 + at % width / 8) as f32);
    let points = match of {
        NarrowType::Float16 => {
            let halves = values.map(|value| half::f16::from_f32(value).to_bits());
            NarrowPoints::from_f16_bits(&Vec::from_iter(halves), width)
        }
        NarrowType::Int8 => {
            NarrowPoints::from_i8(&Vec::from_iter(values.map(|it| (it * 128.0) as i8)), width)
        }
        _ => NarrowPoints::from_u8(&Vec::from_iter(values.map(|it| (it * 256.0) as u8)), width),
    };
    points.unwrap()
}

fn check<T: Float>(
    points: &NarrowPoints,
    queries: &NarrowPoints,
    metric: &str,
    k: usize,
) -> Result<(), TestCaseError> {
    let metric: BuiltinMetric = metric.parse()?;
    let queries = queries.to_points::<T>()?;
    let widened = LinearScan::build(&points.to_points::<T>()?, metric.clone());
    for kind in [IndexKind::Linear, IndexKind::Quantized, IndexKind::Auto] {
        let (index, scan) =
            match (kind.build_narrow::<T>(points, metric.clone(), usize::MAX), &widened) {
                (Ok(index), Ok(scan)) => (index, scan),
                (index, scan) => {
                    prop_assert_eq!(index.as_ref().err(), scan.as_ref().err());
                    continue;
                }
            };
        let nearest = Search::nearest(k);
        prop_assert_eq!(
            index.search_batch(&queries, nearest),
            scan.search_batch(&queries, nearest)
        );
        prop_assert_eq!(index.nearest(queries.row(0), k), scan.nearest(queries.row(0), k));
        let own = 0..scan.len().min(5);
        prop_assert_eq!(index.search_rows(own.clone(), nearest), scan.search_rows(own, nearest));
        let thirds = RowSet::from_list(&index, (0..scan.len()).step_by(3))?;
        prop_assert_eq!(
            index.search_batch(&queries, nearest.among_rows(&thirds)),
            scan.search_batch(&queries, nearest.among(&|row| row % 3 == 0))
        );
        #[cfg(feature = "serde")]
        {
            let mut bytes = Vec::new();
            knn_index::file::write(&index, &mut bytes)?;
            let loaded = knn_index::file::read::<T>(&bytes[..])?;
            prop_assert_eq!(loaded.memory(), index.memory());
            prop_assert_eq!(
                loaded.search_batch(&queries, nearest),
                scan.search_batch(&queries, nearest)
            );
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn every_kind_of_narrow_rows_answers_as_widened_ones(
        of in select(vec![NarrowType::Float16, NarrowType::Int8, NarrowType::Uint8]),
        metric in select(vec![
            "euclidean", "squared-euclidean", "cosine", "inner-product", "manhattan", "hamming-bits",
            "jaccard", "correlation",
        ]),
        rows in prop_oneof![0..70_usize, 0..3000_usize],
        width in prop_oneof![1..20_usize, 1..140_usize],
        k in 1..30_usize,
        is_f32: bool,
        seed: u64,
    ) {
        let (points, queries) = (narrow(of, rows, width, seed), narrow(of, 9, width, !seed));
        if is_f32 { check::<f32>(&points, &queries, metric, k)? } else { check::<f64>(&points, &queries, metric, k)? }
    }
}

#[test]
fn every_half_widens_to_its_value_or_is_refused() {
    for bits in 0..=u16::MAX {
        let value = half::f16::from_bits(bits).to_f32();
        match NarrowPoints::from_f16_bits(&[0, bits], 1) {
            Ok(points) => {
                assert_eq!(points.to_points::<f32>().unwrap().row(1)[0].to_bits(), value.to_bits())
            }
            Err(error) => {
                assert_eq!(
                    error.to_string(),
                    format!("row 1, column 0: {value} is not a finite number")
                );
                assert!(!value.is_finite());
            }
        }
    }
}

#[test]
fn a_scan_keeps_no_wider_or_second_copy() -> Result<(), Error> {
    let (rows, width) = (4000, 128);
    for (of, most) in [(NarrowType::Float16, 1.6), (NarrowType::Int8, 2.2)] {
        let index = IndexKind::Quantized.build_narrow::<f32>(
            &narrow(of, rows, width, 1),
            Euclidean,
            1000,
        )?;
        assert!(index.memory() as f64 <= most * (rows * width * of.size()) as f64, "{of:?}");
    }
    let points = uniform::<f32>(rows, width, 1);
    let peak = allocation_counter::measure(|| drop(LinearScan::build(&points, Cosine))).bytes_max;
    assert!(peak < size_of_val(points.as_slice()) as u64 / 10, "{peak}");
    Ok(())
}

#[test]
fn a_row_that_is_scaled_when_it_is_read_has_the_bits_of_a_mapped_one() -> Result<(), Error> {
    let values = [3.0, 4e-310, 0.0, 0.0, -1e300, 7e299, 0.1, 0.2];
    let points = Points::new(values.to_vec(), 2)?;
    let scan = LinearScan::build(&points, Cosine)?;
    assert_eq!(
        knn_index::structure::stored_rows(&scan, 0..4)?,
        enter(&points, Cosine)?.1.as_slice()
    );
    Ok(())
}

#[test]
fn the_largest_product_is_the_nearest_and_only_it_has_negative_radii() -> Result<(), Error> {
    let points =
        Points::from_rows(&[[1.0, 0.0], [0.0, 5.0], [3.0, 1.0], [-2.0, 0.0], [0.0, -5.0]])?;
    for kind in [IndexKind::Linear, IndexKind::Quantized, IndexKind::Inverted, IndexKind::Auto] {
        let index = kind.build(&points, BuiltinMetric::InnerProduct)?;
        let found =
            index.nearest(&[1.0, 0.0], 5)?.into_iter().map(|it| (it.row, it.distance.to_string()));
        let expected = [(2, "-3"), (0, "-1"), (1, "0"), (4, "0"), (3, "2")];
        assert!(found.eq(expected.map(|(row, distance)| (row, distance.to_owned()))), "{kind}");
        assert_eq!(index.count(&[1.0, 0.0], Search::within(-1.0))?, 2);
    }
    let refusal = IndexKind::KdTree.build(&points, BuiltinMetric::InnerProduct).unwrap_err();
    assert!(refusal.to_string().contains("cannot serve the metric inner-product"), "{refusal}");
    let scan = LinearScan::build(&points, Cosine)?;
    assert_eq!(scan.within(&[1.0, 0.0], -1.0), Err(Error::Radius { radius: -1.0 }));
    Ok(())
}

proptest! {
    #![proptest_config(config(10))]

    /// The suite's rows are seldom many and regular enough to be projected.
    #[test]
    fn projected_codes_lose_no_large_product(
        width in select(vec![100, 300]),
        offset in select(vec![0.0, 1.0, 1e3]),
        row_size in select(vec![1e-15, 1.0, 1e12]),
        query_size in select(vec![1e-20, 1.0, 1e3]),
        seed: u64,
    ) {
        // A projection keeps the 16 wide columns, and the rows' lengths differ by up to three times.
        let size = |at: usize| if at % width < 16 { 1.0 } else { 0.05 };
        let values = noise(seed).take(4000 * width).enumerate();
        let values = values.map(|(at, value)| value * size(at) * (1 + at / width % 3) as f32);
        let values = Vec::from_iter(values);
        let points = Points::new(values.iter().map(|x| (x + offset) * row_size).collect(), width)?;
        // Each query is the part of a row that the projection leaves out.
        let queries = values[..30 * width].iter().enumerate();
        let queries = queries.map(|(at, value)| if at % width < 16 { 0.0 } else { value * query_size });
        let queries = Points::new(queries.collect(), width)?;

        let index = IndexKind::Quantized.build(&points, BuiltinMetric::InnerProduct)?;
        let scan = LinearScan::build(&points, BuiltinMetric::InnerProduct)?;
        let search = Search::nearest(5);
        prop_assert_eq!(index.search_batch(&queries, search)?, scan.search_batch(&queries, search)?);
        prop_assert_eq!(index.search_rows(0..30, search)?, scan.search_rows(0..30, search)?);
    }
}

#[test]
fn packed_bits_are_counted_and_other_values_refused() -> Result<(), Error> {
    let points = NarrowPoints::from_u8(&[0b1111_0000, 1, 0b1010_1010, 0], 2)?;
    let index = IndexKind::Auto.build_narrow::<f32>(&points, BuiltinMetric::HammingBits, 1)?;
    let distances =
        |query: [f32; 2]| index.nearest(&query, 2).map(|all| [all[0].distance, all[1].distance]);
    assert_eq!(distances([255.0, 0.0])?, [4.0, 5.0]);
    assert_eq!(distances([-1.0, 0.0])?, [4.0, 5.0]);
    for value in [0.5, 256.0, -129.0] {
        let refusal = MetricError::NotByte { row: 0, column: 1, value: value.into() };
        assert_eq!(distances([0.0, value]), Err(refusal.into()));
    }
    Ok(())
}
