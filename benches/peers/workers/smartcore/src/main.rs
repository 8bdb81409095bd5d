//! smartcore's classifier, with the search that the argument names. It uses one thread by itself,
//! so a large batch is shared out here.

use std::thread;

use protocol::Result;
use protocol::models::serve;
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters};

/// Fewer queries than this do not repay starting a thread.
const LEAST_SHARE: usize = 64;

fn main() -> Result<()> {
    let linear =
        std::env::args().nth(1).ok_or("usage: smartcore-worker linear|cover-tree")? == "linear";
    let threads: usize = std::env::var("RAYON_NUM_THREADS")?.parse()?;
    serve(|job, clock| {
        let width = job.dimension;
        let matrix =
            |values: &[f64]| DenseMatrix::new(values.len() / width, width, values.into(), false);
        let share = (job.queries.len() / width).div_ceil(threads).max(LEAST_SHARE);
        let parts: std::result::Result<Vec<_>, _> =
            job.queries.chunks(share * width).map(matrix).collect();
        let (points, parts) = (matrix(&job.points)?, parts?);
        let (first, others) = parts.split_first().ok_or("no queries")?;
        let algorithm =
            if linear { KNNAlgorithmName::LinearSearch } else { KNNAlgorithmName::CoverTree };
        let params = KNNClassifierParameters::default().with_k(job.k).with_algorithm(algorithm);
        let (_model, labels) = clock.time(|| -> Result<_> {
            let model = KNNClassifier::fit(&points, &job.labels, params)?;
            let labels = thread::scope(|scope| -> Result<_> {
                let jobs =
                    Vec::from_iter(others.iter().map(|part| scope.spawn(|| model.predict(part))));
                let mut labels = model.predict(first)?;
                for job in jobs {
                    labels.extend(job.join().map_err(|_| "a thread panicked")??);
                }
                Ok(labels)
            })?;
            Ok((model, labels))
        })?;
        Ok(labels.into_iter().map(f64::from).collect())
    })
}
