//! An index of your own, checked by the conformance suite and measured beside a built-in one.
//!
//! It sorts the rows by their first column. A search works outwards from the query's place, until
//! the gap in that column alone is too wide.

use std::borrow::Cow;
use std::ops::Range;

use knn_index::compare::Comparison;
use knn_index::conformance::Suite;
use knn_index::structure::{self, Best, Space, Structure};
use knn_index::{Error, Euclidean, Float, Index, IndexKind, Points, Search, SharedMetric};

#[derive(Clone, Debug)]
struct Sweep<T: Float> {
    space: Space<T>,
    points: Points<T>,
    /// Each row's first coordinate and number, in order.
    sorted: Vec<(T, u32)>,
}

fn build<T: Float>(
    points: &Points<T>,
    metric: SharedMetric<T>,
) -> Result<Box<dyn Index<T>>, Error> {
    let (space, points) = structure::enter(points, metric)?;
    if !space.shortcuts().is_some_and(|shortcuts| shortcuts.boxes) {
        return Err(Error::unsupported(Sweep::<T>::NAME, &space));
    }
    let mut sorted: Vec<_> = points.rows().map(|point| point[0]).zip(0..).collect();
    sorted.sort_by(|a, b| a.0.to_f64().total_cmp(&b.0.to_f64()));
    Ok(Box::new(Sweep { space, points, sorted }))
}

impl<T: Float> Structure for Sweep<T> {
    type Float = T;
    const NAME: &str = "sweep";

    fn walk<const COUNTING: bool>(&self, query: &[T], best: &mut Best<T, COUNTING>) {
        let (below, above) = self.sorted.split_at(self.sorted.partition_point(|x| x.0 < query[0]));
        let (mut below, mut above, mut corner) = (below.iter().rev(), above.iter(), query.to_vec());
        let mut step = |next: Option<&(T, u32)>| {
            let Some(&(first, row)) = next else { return false };
            corner[0] = first;
            best.count_other_calls(1);
            // A row at exactly the limit may still win its tie.
            let near = self.space.bound_beyond(query, &corner) <= best.limit();
            if near {
                best.visit(1);
                best.offer(self.space.reduced_distance(query, self.points.row(row as usize)), row);
            }
            near
        };
        let mut open = (true, true);
        while open != (false, false) {
            open = (open.0 && step(below.next()), open.1 && step(above.next()));
        }
    }

    fn metric_space(&self) -> &Space<T> {
        &self.space
    }

    fn row_count(&self) -> usize {
        self.points.len()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.points.as_slice()) + size_of_val(&*self.sorted)
    }

    fn stored_rows(&self, rows: Range<usize>) -> Cow<'_, [T]> {
        self.points.range(rows).into()
    }
}

fn main() -> Result<(), Error> {
    Suite::new(20).check::<f32>(&build);
    Suite::new(20).check::<f64>(&build);
    println!("The sweep passes the conformance suite.");

    let spiral = (0..2000).map(f64::from).flat_map(|i| [i.sqrt() * i.cos(), i.sqrt() * i.sin()]);
    let points = Points::new(spiral.collect(), 2)?;
    let comparison = Comparison::new(&points, None, Euclidean, Search::nearest(3))?;
    let tree = comparison.measure_kind(IndexKind::ClassicKdTree, None);
    for measured in [comparison.measure(&build)?, tree?] {
        assert!(measured.matches_scan);
        let calls = measured.work.unwrap_or_default().calls();
        println!("{}: {calls:.0} calls of the metric for a query", measured.name);
    }
    Ok(())
}

#[test]
fn the_sweep_equals_the_scan() {
    main().unwrap();
}
