//! Registers a point cloud by the iterative closest point method (ICP), in the plane.
//!
//! Each round pairs every point of a scan with the nearest point of the map that is close enough to be
//! the same spot, and then turns and shifts the scan so that the pairs are as near as they can be.

use knn_index::{Error, Euclidean, Index, KdTree, Points, Search};

type Point = [f64; 2];

/// A turn about the origin, and then a shift.
#[derive(Clone, Copy, Debug, Default)]
struct Pose {
    angle: f64,
    shift: Point,
}

impl Pose {
    fn apply(self, [x, y]: Point) -> Point {
        let (sin, cos) = self.angle.sin_cos();
        [cos * x - sin * y + self.shift[0], sin * x + cos * y + self.shift[1]]
    }

    /// The pose that moves each first point nearest to its second, by least squares.
    fn fitting(pairs: &[(Point, Point)]) -> Self {
        let mean = |of: &dyn Fn(&(Point, Point)) -> f64| {
            pairs.iter().map(of).sum::<f64>() / pairs.len() as f64
        };
        let from = [0, 1].map(|axis| mean(&|pair| pair.0[axis]));
        let to = [0, 1].map(|axis| mean(&|pair| pair.1[axis]));
        let covariance =
            |a: usize, b: usize| mean(&|pair| (pair.0[a] - from[a]) * (pair.1[b] - to[b]));
        let angle =
            (covariance(0, 1) - covariance(1, 0)).atan2(covariance(0, 0) + covariance(1, 1));
        let turned = Self { angle, shift: [0.0; 2] }.apply(from);
        Self { angle, shift: [to[0] - turned[0], to[1] - turned[1]] }
    }
}

/// The pose that puts the scan on the map.
fn register(map: &[Point], scan: &[Point]) -> Result<Pose, Error> {
    let tree = KdTree::build(&Points::from_rows(map)?, Euclidean)?;
    // A point with no partner within half a metre is of something that the map does not show.
    let partner = Search::within(0.5).at_most(1);
    let mut pose = Pose::default();
    for _ in 0..60 {
        let moved = Vec::from_iter(scan.iter().map(|&point| pose.apply(point)));
        let found = tree.search_batch(&Points::from_rows(&moved)?, partner)?;
        let pairs = scan
            .iter()
            .zip(&found)
            .filter_map(|(&point, list)| Some((point, map[list.get(0)?.row])));
        pose = Pose::fitting(&Vec::from_iter(pairs));
    }
    Ok(pose)
}

/// A crooked room is scanned again from another place, with a table in its middle this time.
fn true_and_found_poses() -> Result<(Pose, Pose), Error> {
    let wall = |angle: f64| {
        let reach = 4.0 + (3.0 * angle).sin() + 0.5 * (5.0 * angle).cos();
        [reach * angle.cos(), reach * angle.sin()]
    };
    let map = Vec::from_iter((0..6283).map(|step| wall(f64::from(step) / 1000.0)));
    let table = (0..200).map(|step| [f64::from(step) / 200.0, 0.3]);
    let truth = Pose { angle: 0.05, shift: [0.2, -0.1] };
    let back = Pose { angle: -truth.angle, shift: [0.0; 2] };
    let seen = map.iter().copied().step_by(7).chain(table);
    let scan = seen.map(|[x, y]| back.apply([x - truth.shift[0], y - truth.shift[1]]));
    Ok((truth, register(&map, &Vec::from_iter(scan))?))
}

fn main() -> Result<(), Error> {
    let (truth, found) = true_and_found_poses()?;
    println!("The scanner moved by {truth:.3?}.\nRegistration found  {found:.3?}.");
    Ok(())
}

#[test]
fn the_pose_is_found_in_spite_of_the_table() {
    let (truth, found) = true_and_found_poses().unwrap();
    assert!((truth.angle - found.angle).abs() < 0.002, "{found:?}");
    assert!((0..2).all(|axis| (truth.shift[axis] - found.shift[axis]).abs() < 0.005), "{found:?}");
}
