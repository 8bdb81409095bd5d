//! linfa-nn's ball tree, with the leaf size that the argument gives. It has no batches of its own,
//! so rayon spreads the queries over the threads.

use std::hint::black_box;

use bytemuck::Pod;
use linfa::Float;
use linfa_nn::distance::{Distance, L1Dist, L2Dist};
use linfa_nn::{BallTreeIndex, NearestNeighbourIndex};
use ndarray::{Array2, ArrayView1};
use protocol::{Answers, Clock, Data, Library, Result, Search, read};
use rayon::prelude::*;

struct Linfa<T: Float, D: Distance<T>> {
    points: &'static Array2<T>,
    leaf_size: usize,
    metric: D,
    tree: Option<BallTreeIndex<'static, T, D>>,
}

impl<T: Float + Pod, D: Distance<T>> Library for Linfa<T, D> {
    fn build(&mut self, _: Option<usize>, clock: &mut Clock) -> Result<()> {
        self.tree = None;
        let build = || BallTreeIndex::new(self.points, self.leaf_size, self.metric.clone());
        self.tree = Some(clock.time(build)?);
        Ok(())
    }

    fn search(&self, search: Search, path: &str, clock: &mut Clock) -> Result<Answers<'_>> {
        let (tree, values) = (self.tree.as_ref().ok_or("no index")?, read::<T>(path)?);
        let queries: Vec<_> = values.chunks(self.points.ncols()).map(ArrayView1::from).collect();
        let answer = |&query: &ArrayView1<T>| match search {
            Search::Radius(radius) => tree.within_range(query, T::cast(radius)),
            Search::Batch(k) | Search::Single(k) | Search::Rows(k) => tree.k_nearest(query, k),
        };
        let found: std::result::Result<Vec<_>, _> = match search {
            Search::Rows(_) => return Err("this worker does not search its own rows".into()),
            Search::Single(_) => {
                clock.time(|| queries.iter().for_each(|query| drop(black_box(answer(query)))));
                queries.par_iter().map(answer).collect()
            }
            _ => clock.time(|| queries.par_iter().map(answer).collect()),
        };
        // The driver works out a peer's distances from its rows.
        let found = found?;
        Ok(Box::new(move |i| found[i].iter().map(|&(_, row)| [row as f64, 0.0]).collect()))
    }
}

fn load<T: Float + Pod>(data: &Data, leaf_size: usize) -> Result<Option<Box<dyn Library>>> {
    let values = read::<T>(data.path)?;
    let points = Array2::from_shape_vec((values.len() / data.dimension, data.dimension), values)?;
    // The tree borrows its points, and a process loads only a few sets of them.
    let points = Box::leak(Box::new(points));
    Ok(match data.metric {
        "euclidean" => Some(Box::new(Linfa { points, leaf_size, metric: L2Dist, tree: None })),
        "manhattan" => Some(Box::new(Linfa { points, leaf_size, metric: L1Dist, tree: None })),
        _ => None,
    })
}

fn main() -> Result<()> {
    let leaf_size = std::env::args().nth(1).ok_or("usage: linfa-worker LEAF_SIZE")?.parse()?;
    protocol::serve(|data| match data.float {
        "f32" => load::<f32>(data, leaf_size),
        _ => load::<f64>(data, leaf_size),
    })
}
