//! smartcore's cover tree, on `f32` rows. It has no batches of its own, so rayon spreads the queries
//! over the threads.

use std::hint::black_box;

use protocol::{Answers, Clock, Data, Library, Result, Search, read};
use rayon::prelude::*;
use smartcore::algorithm::neighbour::cover_tree::CoverTree;
use smartcore::metrics::distance::{Distance, Distances};

type Row = Vec<f32>;

struct Smartcore<D: Distance<Row>> {
    points: Vec<Row>,
    metric: D,
    tree: Option<CoverTree<Row, D>>,
}

fn rows(path: &str, dimension: usize) -> Result<Vec<Row>> {
    Ok(read::<f32>(path)?.chunks(dimension).map(Vec::from).collect())
}

impl<D: Distance<Row> + Sync> Library for Smartcore<D> {
    fn build(&mut self, _: Option<usize>, clock: &mut Clock) -> Result<()> {
        self.tree = None;
        let (points, metric) = (self.points.clone(), self.metric.clone());
        self.tree = Some(clock.time(|| CoverTree::new(points, metric))?);
        Ok(())
    }

    fn search(&self, search: Search, path: &str, clock: &mut Clock) -> Result<Answers<'_>> {
        let tree = self.tree.as_ref().ok_or("no index")?;
        let queries = rows(path, self.points[0].len())?;
        let answer = |query: &Row| match search {
            Search::Radius(radius) => tree.find_radius(query, radius),
            Search::Batch(k) | Search::Single(k) | Search::Rows(k) => tree.find(query, k),
        };
        let found: std::result::Result<Vec<_>, _> = match search {
            Search::Rows(_) => return Err("this worker does not search its own rows".into()),
            Search::Single(_) => {
                clock.time(|| queries.iter().for_each(|query| drop(black_box(answer(query)))));
                queries.par_iter().map(answer).collect()
            }
            _ => clock.time(|| queries.par_iter().map(answer).collect()),
        };
        let found = found?;
        Ok(Box::new(move |i| found[i].iter().map(|&(row, far, _)| [row as f64, far]).collect()))
    }
}

fn load(data: &Data) -> Result<Option<Box<dyn Library>>> {
    if data.float != "f32" {
        return Ok(None);
    }
    let points = rows(data.path, data.dimension)?;
    Ok(match data.metric {
        "euclidean" => {
            Some(Box::new(Smartcore { points, metric: Distances::euclidian(), tree: None }))
        }
        "manhattan" => {
            Some(Box::new(Smartcore { points, metric: Distances::manhattan(), tree: None }))
        }
        _ => None,
    })
}

fn main() -> Result<()> {
    protocol::serve(load)
}
