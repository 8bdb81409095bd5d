//! A search never changes an index: its memory and its work are the same before and after.

use knn_index::{DynamicIndex, Euclidean, Index, IndexKind, Points, RowSet, Search};

use crate::uniform;

/// Most rows are equal, so `Auto` takes a kd-tree, which is then slow for queries from anywhere else.
fn mostly_equal() -> Points<f32> {
    let mut values = uniform::<f32>(8000, 50, 1).as_slice().to_vec();
    values[..7200 * 50].fill(0.0);
    Points::new(values, 50).unwrap()
}

fn assert_unchanged_by_searching(index: &dyn Index<f32>) {
    let (queries, search) = (uniform(1100, 50, 2), Search::nearest(3));
    let state = || (index.memory(), index.profile(queries.row(0), search).unwrap());
    let before = state();
    index.search_batch(&queries, search).unwrap();
    index.search_rows(5..9, search).unwrap();
    let set = RowSet::from_list(index, 7000..7500).unwrap();
    for query in queries.rows().take(50) {
        index.search(query, search).unwrap();
        index.search(query, search.among_rows(&set)).unwrap();
    }
    assert_eq!(state(), before, "{}", index.name());
}

#[test]
fn an_index_is_complete_when_it_is_built() {
    for kind in [IndexKind::Auto, IndexKind::KdTree, IndexKind::Quantized] {
        for queries in [1, 100, usize::MAX] {
            let index = kind.build_for(&mostly_equal(), Euclidean, queries).unwrap();
            assert_unchanged_by_searching(&*index);
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn an_index_is_complete_when_it_is_loaded() {
    use knn_index::file::{self, Reader};

    for kind in [IndexKind::KdTree, IndexKind::Quantized] {
        let (built, mut bytes) = (kind.build(&mostly_equal(), Euclidean).unwrap(), Vec::new());
        file::write(&*built, &mut bytes).unwrap();
        let loaded = file::read::<f32>(&bytes[..]).unwrap();
        assert_eq!(loaded.memory(), built.memory());
        assert_unchanged_by_searching(&*loaded);

        let for_one =
            Reader::from_bytes(&bytes).unwrap().for_queries(1).into_index::<f32>().unwrap();
        assert_eq!(for_one.memory() < built.memory(), kind == IndexKind::Quantized);
    }
}

#[test]
fn only_an_edit_merges_the_segments_of_a_dynamic_index() {
    let mut index = DynamicIndex::new(3, Euclidean).unwrap();
    for (point, id) in uniform::<f32>(9000, 3, 1).rows().zip(0..) {
        index.insert(id, point).unwrap();
    }
    let before = index.memory();
    index.search_batch(&uniform(20_000, 3, 2), Search::nearest(1)).unwrap();
    assert_eq!(index.memory(), before);
}
