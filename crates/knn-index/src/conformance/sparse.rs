//! The suite's cases for sparse rows.

use knn_metric::{BuiltinMetric, Float, Points, SparsePoints};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::data::Data;
use super::{Suite, compare};
use crate::sparse::SparseIndex;

impl Suite {
    /// Compares the inverted index with the sparse scan, on the same data with most values zeroed.
    ///
    /// # Panics
    ///
    /// With the smallest failing case that it finds.
    pub fn check_sparse<T: Float>(&self) {
        use BuiltinMetric::{Cosine, Euclidean, InnerProduct, Jaccard, Manhattan};
        let metric = select(vec![Cosine, Euclidean, Manhattan, Jaccard, InnerProduct]);
        let cases =
            (Data::strategy(self.large), metric, prop_oneof![0..20_usize, 0..300_usize], 0..4_u64);
        let outcome =
            TestRunner::new(self.config.clone()).run(&cases, |(data, metric, k, decay)| {
                let (points, queries) = data.generate::<T>();
                let (points, queries) =
                    (thinned(&points, decay)?, thinned(&queries, decay)?.to_dense()?);
                match (
                    SparseIndex::inverted(&points, metric.clone()),
                    SparseIndex::scan(&points, metric),
                ) {
                    (Ok(index), Ok(scan)) => {
                        #[cfg(feature = "serde")]
                        super::round_trip(&index, &queries, k)?;
                        compare(&index, &scan, &queries, k)
                    }
                    (index, scan) => {
                        prop_assert_eq!(index.err(), scan.err());
                        Ok(())
                    }
                }
            });
        if let Err(failure) = outcome {
            panic!("the inverted index differs from the sparse scan: {failure}");
        }
    }
}

/// Keeps column j in about one row of 1 + `decay` x j, much as texts have their j-th commonest word.
fn thinned<T: Float>(points: &Points<T>, decay: u64) -> Result<SparsePoints<T>, knn_metric::Error> {
    let rows = points.rows().zip(1_u64..).map(|(values, row)| {
        (0..).zip(values.iter().copied()).filter(move |&(column, _)| {
            let hash = (row * row * u64::from(column + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (hash >> 32).is_multiple_of(1 + decay * u64::from(column))
        })
    });
    SparsePoints::from_rows(rows, points.dimension())
}
