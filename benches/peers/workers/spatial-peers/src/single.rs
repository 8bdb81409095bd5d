//! rstar, mvtable and capt, one query at a time, for `spatial.py`.

use std::hint::black_box;

use protocol::job::report_each;
use rstar::AABB;

use crate::dynamic::{Rstar, Tree};

/// `size` is half a box's side, a radius, or the number of neighbours to take.
pub fn time(work: &str, points: &[[f32; 3]], queries: &[[f32; 3]], size: f32) {
    let tree = Rstar::of(points);
    match work {
        // rstar lists rows in no order. It is timed so, and also with the sort that gives our answer.
        "in-box" => {
            for (name, sorts) in [("rstar, unsorted", false), ("rstar, sorted", true)] {
                let mut rows = Vec::new();
                report_each(name, queries, |query| {
                    let corners =
                        AABB::from_corners(query.map(|x| x - size), query.map(|x| x + size));
                    rows.clear();
                    let _ = tree.locate_in_envelope_int(corners, |point| {
                        rows.push(point.data);
                        std::ops::ControlFlow::<()>::Continue(())
                    });
                    if sorts {
                        rows.sort_unstable();
                    }
                    black_box(&rows).len()
                });
            }
        }
        "any-within" => {
            report_each("rstar", queries, |query| {
                tree.locate_within_distance(*query, size * size).next().is_some().into()
            });
            // These two are built for the radius that they will be asked about.
            let table = mvtable::Mvt::<3>::new(points, size);
            report_each("mvtable", queries, |query| table.collides(query, size).into());
            let tree = capt::Capt::<3>::new(points, (size, size), 8);
            report_each("capt", queries, |query| tree.collides(query, size).into());
        }
        _ => report_each("rstar", queries, |query| {
            tree.nearest_neighbor_iter_with_distance_2(*query)
                .take(size as usize)
                .map(black_box)
                .count()
        }),
    }
}
