//! rstar and kiddo's mutable tree, for `dynamic.py`.

use std::num::NonZero;
use std::time::{Duration, Instant};

use kiddo::{MutableKdTree, SquaredEuclidean};
use protocol::job::{FRAME, FRAMES, QUERIES, WINDOW, print_time};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

type Point = [f32; 3];

pub trait Tree: Sync {
    const NAME: &str;
    fn of(points: &[Point]) -> Self;
    fn insert(&mut self, id: usize, point: Point);
    fn remove(&mut self, id: usize, point: Point);
    /// The squared distance of the k-th nearest point.
    fn kth(&self, query: &Point, k: usize) -> f32;
}

pub type Rstar = RTree<GeomWithData<Point, u32>>;
pub type Kiddo = MutableKdTree<f32, 3>;

impl Tree for Rstar {
    const NAME: &str = "rstar";

    fn of(points: &[Point]) -> Self {
        Self::bulk_load(
            points.iter().zip(0..).map(|(&point, id)| GeomWithData::new(point, id)).collect(),
        )
    }

    fn insert(&mut self, id: usize, point: Point) {
        self.insert(GeomWithData::new(point, id as u32));
    }

    fn remove(&mut self, id: usize, point: Point) {
        self.remove(&GeomWithData::new(point, id as u32));
    }

    fn kth(&self, query: &Point, k: usize) -> f32 {
        let found = match k {
            1 => self.nearest_neighbor_with_distance_2(*query),
            _ => self.nearest_neighbor_iter_with_distance_2(*query).nth(k - 1),
        };
        found.map_or(f32::NAN, |(_, distance)| distance)
    }
}

impl Tree for Kiddo {
    const NAME: &str = "kiddo";

    fn of(points: &[Point]) -> Self {
        if points.is_empty() {
            Self::default()
        } else {
            Self::new_from_slice(points).expect("kiddo builds")
        }
    }

    fn insert(&mut self, id: usize, point: Point) {
        self.add(&point, id as u32).expect("kiddo takes the point");
    }

    fn remove(&mut self, id: usize, point: Point) {
        self.remove(&point, id as u32);
    }

    fn kth(&self, query: &Point, k: usize) -> f32 {
        match NonZero::new(k).filter(|_| k > 1) {
            None => self.query(query).nearest_one::<SquaredEuclidean<f32>>().execute().distance,
            Some(some) => {
                self.query(query).nearest_n::<SquaredEuclidean<f32>>(some).execute()[k - 1].distance
            }
        }
    }
}

pub fn frames<T: Tree>(points: &[Point], queries: &[Point], k: usize) {
    let (mut tree, mut total, mut checksum) = (T::of(&points[..WINDOW]), Duration::ZERO, 0.0);
    for frame in 0..FRAMES {
        let start = Instant::now();
        for old in frame * FRAME..(frame + 1) * FRAME {
            tree.insert(old + WINDOW, points[old + WINDOW]);
            tree.remove(old, points[old]);
        }
        let queries = queries[frame * QUERIES..][..QUERIES].par_iter();
        checksum += queries.map(|query| f64::from(tree.kth(query, k).sqrt())).sum::<f64>();
        total += start.elapsed();
    }
    print_time(T::NAME, total / FRAMES as u32, checksum);
}

pub fn in_turn<T: Tree>(points: &[Point], queries: &[Point]) {
    let (mut tree, mut checksum, start) = (T::of(&[]), 0.0, Instant::now());
    for (id, (&point, query)) in points.iter().zip(queries).enumerate() {
        tree.insert(id, point);
        checksum += f64::from(tree.kth(query, 1).sqrt());
    }
    print_time(T::NAME, start.elapsed(), checksum);
}
