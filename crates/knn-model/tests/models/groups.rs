use knn_model::index::Neighbor;
use knn_model::index::stream::Blocks;
use knn_model::search::Groups;
use knn_model::{BuiltinMetric, IndexKind, Neighbors, Points, Search};

use crate::noise;

fn lists(blocks: Blocks<'_, Neighbors<f64>>) -> Vec<Vec<Neighbor<f64>>> {
    let of_block = |block: Neighbors<f64>| Vec::from_iter(block.iter().map(Vec::from_iter));
    blocks.flat_map(|block| of_block(block.unwrap())).collect()
}

#[test]
fn groups_answer_as_a_filtered_linear_scan_does() {
    // Whole numbers make many ties. So many rows take a radius search several blocks.
    let lattice = |rows: usize, seed: usize| {
        let values = (0..2 * rows).map(|at| (noise(seed + at) * 12.0).floor() + 1.0);
        Points::new(values.collect(), 2).unwrap()
    };
    let (rows, queries) = (lattice(3000, 0), lattice(200, 9000));
    // The groups differ widely in size, and group 1 is empty.
    let group = |at: usize| 2 * (noise(20_000 + at).powi(3) * 30.0) as u32;
    let of_queries = Vec::from_iter((0..200).map(|at| (at % 9 > 0).then_some(at % 70)));

    for metric in [BuiltinMetric::Manhattan, BuiltinMetric::Cosine] {
        let scan = IndexKind::Linear.build(&rows, metric).unwrap();
        let groups = Groups::new(&*scan, (0..3000).map(group).collect(), IndexKind::Auto).unwrap();
        for search in [Search::nearest(40), Search::within(0.01)] {
            let found = lists(groups.stream(&queries, &of_queries, search).unwrap());
            assert_eq!(found.len(), 200);
            for (at, found) in found.iter().enumerate() {
                let shares = |row| Some(group(row)) == of_queries[at];
                assert_eq!(*found, scan.search(queries.row(at), search.among(&shares)).unwrap());
            }
            let found = lists(groups.stream_rows(search));
            assert_eq!(found.len(), 3000);
            for (at, found) in found.iter().enumerate().step_by(23) {
                let shares = |row| row != at && group(row) == group(at);
                assert_eq!(*found, scan.search(rows.row(at), search.among(&shares)).unwrap());
            }
        }
    }
}
