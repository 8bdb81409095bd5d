//! A robot drives along a fence, and keeps a map of only its last few scans.

use knn_index::{DynamicIndex, Error, Euclidean, Points, Search};

const POINTS_PER_SCAN: u64 = 500;
const SCANS_KEPT: u64 = 20;

/// A scan's points get consecutive ids, so an id tells which scan saw its point.
fn ids_of(scan: u64) -> Vec<u64> {
    (scan * POINTS_PER_SCAN..(scan + 1) * POINTS_PER_SCAN).collect()
}

/// The robot moves a metre for each scan, and sees the metre of fence that is 2 m to its side.
fn fence(scan: u64) -> Result<Points<f32>, Error> {
    let point =
        |step: u64| [scan as f32 + (step / 10) as f32 / 50.0, 2.0, (step % 10) as f32 / 10.0];
    Ok(Points::new((0..POINTS_PER_SCAN).flat_map(point).collect(), 3)?)
}

/// The map after this many scans.
fn drive(scans: u64) -> Result<DynamicIndex<f32>, Error> {
    let mut map = DynamicIndex::new(3, Euclidean)?;
    for scan in 0..scans {
        map.insert_batch(&ids_of(scan), &fence(scan)?)?;
        if let Some(oldest) = scan.checked_sub(SCANS_KEPT) {
            map.remove_batch(&ids_of(oldest))?;
        }
    }
    Ok(map)
}

fn main() -> Result<(), Error> {
    for scans in [10, 100, 1000] {
        let map = drive(scans)?;
        let nearest = map.search(&[0.0; 3], Search::nearest(1))?[0];
        println!(
            "After {scans} scans the map holds {} points in {} kB. The one nearest to the start is {:.1} m from it, in scan {}.",
            map.len(),
            map.memory() / 1000,
            nearest.distance,
            nearest.row as u64 / POINTS_PER_SCAN
        );
    }
    Ok(())
}

#[test]
fn the_map_forgets_the_old_scans() {
    let map = drive(100).unwrap();
    assert_eq!(map.len(), 10_000);
    assert_eq!(map.search(&[0.0; 3], Search::nearest(1)).unwrap()[0].row as u64, ids_of(80)[0]);
}
