//! kiddo, in the stem layout that the argument names.

use std::hint::black_box;
use std::num::NonZero;

use kiddo::batch::Executor;
use kiddo::{
    Chebyshev, DonnellyCyclicSimdDescent, DonnellyUnrolled, Eytzinger, KdTree, Manhattan,
    QueryResultItem, SquaredEuclidean, VecOfArenas,
};
use protocol::{Answers, Clock, Data, Library, Result, Search, read};

const LEAF: usize = 32;
/// kiddo's default leaves builds of under 262,144 points on one thread.
const PARALLEL_FROM: usize = 8192;

/// Loads the points for one combination of kiddo's compile-time parameters. `$power` is the power
/// of the true distance that the metric works in.
macro_rules! library {
    ($data:ident, $float:ty, $dimension:literal, $stems:ty, $metric:ident, $power:literal) => {{
        type Point = [$float; $dimension];
        type Leaves = VecOfArenas<$float, u32, $dimension, LEAF>;
        type Tree = KdTree<$float, u32, $stems, Leaves, $dimension, LEAF>;
        type Metric = $metric<$float>;

        struct Kiddo(Vec<Point>, Option<Tree>);

        fn list(found: &[QueryResultItem<(), u32, $float>]) -> Vec<[f64; 2]> {
            let root = |distance: $float| f64::from(distance).powf(1.0 / f64::from($power));
            found.iter().map(|found| [found.item.into(), root(found.distance)]).collect()
        }

        impl Library for Kiddo {
            fn build(&mut self, _: Option<usize>, clock: &mut Clock) -> Result<()> {
                self.1 = None;
                let builder = Tree::builder().with_parallel_construction_threshold(PARALLEL_FROM);
                self.1 = Some(clock.time(|| builder.build_from_slice(&self.0))?);
                Ok(())
            }

            fn search(&self, search: Search, path: &str, clock: &mut Clock) -> Result<Answers<'_>> {
                let tree = self.1.as_ref().ok_or("no index")?;
                let given = read::<Point>(path)?;
                let queries = if let Search::Rows(_) = search { &self.0 } else { &given };
                let executor = Executor::parallel().with_default_static_chunking();
                let batch = tree.query_batch(queries).with_executor(&executor);
                let mut scratch = tree.create_scratch::<Metric>();
                let found = match search {
                    Search::Single(1) => {
                        let one = |query| tree.query(query).nearest_one::<Metric>();
                        clock.time(|| {
                            for query in queries {
                                black_box(one(query).with_scratch(&mut scratch).execute());
                            }
                        });
                        return Ok(Box::new(move |i| {
                            list(&[tree.query(&given[i]).nearest_one::<Metric>().execute()])
                        }));
                    }
                    Search::Single(k) => {
                        let k = NonZero::try_from(k)?;
                        let some = |query| tree.query(query).nearest_n::<Metric>(k);
                        clock.time(|| {
                            for query in queries {
                                black_box(some(query).with_scratch(&mut scratch).execute());
                            }
                        });
                        return Ok(Box::new(move |i| {
                            list(&tree.query(&given[i]).nearest_n::<Metric>(k).execute())
                        }));
                    }
                    Search::Batch(1) => {
                        let found = clock.time(|| batch.nearest_one::<Metric>().execute());
                        return Ok(Box::new(move |i| list(&[found[i]])));
                    }
                    Search::Batch(k) | Search::Rows(k) => {
                        let itself = usize::from(matches!(search, Search::Rows(_)));
                        let k = NonZero::try_from(k + itself)?;
                        clock.time(|| batch.nearest_n::<Metric>(k).execute())
                    }
                    Search::Radius(radius) => {
                        let within = batch.within::<Metric>(radius.powi($power) as $float);
                        clock.time(|| within.with_result_capacity(64).execute())
                    }
                };
                Ok(Box::new(move |i| list(&found[i])))
            }
        }

        Box::new(Kiddo(read($data.path)?, None)) as Box<dyn Library>
    }};
}

/// Each line costs three instances of kiddo to compile. A block of stems fills a cache line, so its
/// height is 4 for `f32` and 3 for `f64`.
macro_rules! libraries {
    ($($float:ident $height:literal $name:literal $metric:ident $power:literal: $($d:literal)+;)+) => {
        fn load(layout: &str, data: &Data) -> Result<Option<Box<dyn Library>>> {
            Ok(Some(match (data.float, data.metric, data.dimension, layout) {
                $($(
                    (stringify!($float), $name, $d, "eytzinger") =>
                        library!(data, $float, $d, Eytzinger, $metric, $power),
                    (stringify!($float), $name, $d, "unrolled") =>
                        library!(data, $float, $d, DonnellyUnrolled<$height>, $metric, $power),
                    (stringify!($float), $name, $d, "cyclic") =>
                        library!(data, $float, $d, DonnellyCyclicSimdDescent<$height>, $metric, $power),
                )+)+
                _ => return Ok(None),
            }))
        }
    };
}

libraries! {
    f32 4 "euclidean" SquaredEuclidean 2: 2 3 4 6 8 16;
    f64 3 "euclidean" SquaredEuclidean 2: 2 3 4 8;
    f32 4 "manhattan" Manhattan 1: 3;
    f32 4 "chebyshev" Chebyshev 1: 3;
}

fn main() -> Result<()> {
    let layout = std::env::args().nth(1).ok_or("usage: kiddo-worker LAYOUT")?;
    protocol::serve(|data| load(&layout, data))
}
