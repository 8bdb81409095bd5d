//! DBSCAN from counts and streamed pairs, in memory that grows only with the rows.
//!
//! A *core* row has enough rows within the radius. Core rows that are near each other share a cluster,
//! any other row joins the cluster of a core row near it, and the rest are noise. Listing every row's
//! neighbours, as DBSCAN is often written, can take memory that grows with the square of the rows.

use knn_index::{Error, Euclidean, Index, KdTree, Points, Search, pairs};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Each row's cluster, which is named after its lowest core row, or `None` for noise.
fn dbscan(points: &Points<f32>, radius: f32, least: usize) -> Result<Vec<Option<usize>>, Error> {
    let (tree, within) = (KdTree::build(points, Euclidean)?, Search::within(radius));
    let counts = tree.count_batch(points, within)?;
    let is_core = |row: usize| counts[row] >= least;

    // This is a union-find forest: following the parents leads to the row that names the cluster.
    let mut parents = Vec::from_iter(0..points.len());
    pairs::for_each(&tree, None, within, |pair| {
        let (a, b) = (pair.first, pair.second);
        match (is_core(a), is_core(b)) {
            (true, true) => {
                let (a, b) = (root(&mut parents, a), root(&mut parents, b));
                parents[a.max(b)] = a.min(b);
            }
            (true, false) => parents[b] = a,
            (false, true) => parents[a] = b,
            (false, false) => {}
        }
    })?;
    Ok((0..points.len())
        .map(|row| Some(root(&mut parents, row)).filter(|&root| is_core(root)))
        .collect())
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}

/// Two rings of 5,000 points, one inside the other, and then three stray points.
fn clusters_of_rings() -> Result<Vec<Option<usize>>, Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut on_ring = |size: f32| {
        let (angle, reach) = (rng.random_range(0.0..7_f32), size + rng.random_range(0.0..0.2));
        [reach * angle.cos(), reach * angle.sin()]
    };
    let mut rows =
        Vec::from_iter((0..10_000).map(|row| on_ring(if row < 5000 { 1.0 } else { 2.0 })));
    rows.extend([[0.0, 0.0], [3.0, 3.0], [3.0, 3.1]]);
    dbscan(&Points::from_rows(&rows)?, 0.15, 10)
}

fn main() -> Result<(), Error> {
    for rows in clusters_of_rings()?.chunk_by(|a, b| a == b) {
        let name = rows[0].map_or("noise".into(), |row| format!("the cluster of row {row}"));
        println!("{:5} rows: {name}", rows.len());
    }
    Ok(())
}

#[test]
fn each_ring_is_a_cluster_and_the_strays_are_noise() {
    let expected = [vec![Some(0); 5000], vec![Some(5000); 5000], vec![None; 3]].concat();
    assert_eq!(clusters_of_rings().unwrap(), expected);
}
