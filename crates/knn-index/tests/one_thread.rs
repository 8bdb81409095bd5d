//! A global pool of one thread is never given a job. A process has only one such pool, so this test
//! has a process of its own.
#![cfg(feature = "parallel")]

use knn_index::{Error, IndexKind, Metric, Points, Rounding, Search, Shortcuts};

/// Distance on a line, which refuses to be measured on a thread of the pool.
#[derive(Debug)]
struct OnTheCaller;

impl Metric<f64> for OnTheCaller {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        assert_eq!(rayon::current_thread_index(), None);
        (a[0] - b[0]).abs()
    }

    fn shortcuts(&self, _: usize) -> Option<Shortcuts> {
        let rounding = Rounding { relative: 0.0, absolute: 0.0 };
        Some(Shortcuts { boxes: true, triangle: true, rounding })
    }
}

#[test]
fn building_and_searching_stay_on_the_calling_thread() -> Result<(), Error> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let points = Points::new((0..10_000).map(f64::from).collect(), 1)?;
    let tree = IndexKind::VpTree.build(&points, OnTheCaller)?;
    assert_eq!(tree.search_rows(0..10_000, Search::nearest(1))?.distances(), [1.0; 10_000]);
    Ok(())
}
