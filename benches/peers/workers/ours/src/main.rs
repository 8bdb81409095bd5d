//! Our index of the name that the argument gives. Checking the input, in `Points::new`, is timed.

use std::hint::black_box;

use knn_index::{BuiltinMetric, Float, Index, IndexKind, Neighbor, Points};
use protocol::{Answers, Clock, Data, Library, Result, Search, read};

struct Ours<T> {
    kind: IndexKind,
    metric: BuiltinMetric,
    dimension: usize,
    values: Vec<T>,
    index: Option<Box<dyn Index<T>>>,
}

impl<T: Float> Ours<T> {
    fn load(kind: IndexKind, data: &Data) -> Result<Box<dyn Library>> {
        let (metric, values) = (data.metric.parse()?, read(data.path)?);
        Ok(Box::new(Self { kind, metric, dimension: data.dimension, values, index: None }))
    }
}

fn list<T: Float>(neighbors: impl IntoIterator<Item = Neighbor<T>>) -> Vec<[f64; 2]> {
    neighbors.into_iter().map(|found| [found.row as f64, found.distance.to_f64()]).collect()
}

impl<T: Float> Library for Ours<T> {
    fn build(&mut self, queries: Option<usize>, clock: &mut Clock) -> Result<()> {
        self.index = None;
        let (values, metric) = (self.values.clone(), self.metric.clone());
        let points = clock.time(|| Points::new(values, self.dimension))?;
        self.index = Some(clock.time(|| match queries {
            Some(queries) => self.kind.build_for(&points, metric, queries),
            None => self.kind.build(&points, metric),
        })?);
        Ok(())
    }

    fn search(&self, search: Search, queries: &str, clock: &mut Clock) -> Result<Answers<'_>> {
        let index = self.index.as_deref().ok_or("no index")?;
        let (queries, dimension) = (read::<T>(queries)?, self.dimension);
        let nearest = knn_index::Search::nearest;
        let batch = |queries, search, clock: &mut Clock| -> Result<_> {
            let queries = clock.time(|| Points::new(queries, dimension))?;
            Ok(clock.time(|| index.search_batch(&queries, search))?)
        };
        let found = match search {
            Search::Batch(k) => batch(queries, nearest(k), clock)?,
            Search::Radius(radius) => {
                batch(queries, knn_index::Search::within(T::from_f64(radius)), clock)?
            }
            Search::Rows(k) => clock.time(|| index.search_rows(0..index.len(), nearest(k)))?,
            Search::Single(k) => {
                let mut found = Vec::new();
                clock.time(|| {
                    queries.chunks_exact(dimension).try_for_each(|query| {
                        index.search_into(query, nearest(k), black_box(&mut found))
                    })
                })?;
                return Ok(Box::new(move |i| {
                    let query = &queries[i * dimension..][..dimension];
                    list(index.nearest(query, k).expect("the same query was answered above"))
                }));
            }
        };
        Ok(Box::new(move |i| list(found.of(i).iter())))
    }

    fn describe(&self) -> Option<(&str, usize)> {
        self.index.as_ref().map(|index| (index.name(), index.memory()))
    }
}

fn main() -> Result<()> {
    let name = std::env::args().nth(1).ok_or("usage: ours-worker INDEX")?;
    protocol::serve(|data| match (name.parse(), data.float) {
        (Ok(kind), "f32") => Ours::<f32>::load(kind, data).map(Some),
        (Ok(kind), "f64") => Ours::<f64>::load(kind, data).map(Some),
        _ => Ok(None),
    })
}
