//! Saved indexes of sparse rows.

use knn_index::file::{self, FileError};
use knn_index::sparse::SparseIndex;
use knn_index::{Cosine, Index, IndexKind, Search, SparsePoints};

use super::{load, seal, sections};

/// The committed files hold these rows.
fn index(kind: IndexKind) -> SparseIndex<f32> {
    let row =
        |i: u32| (0..i % 4).map(move |j| ((i * 7 + j * 3) % 11 * 190_000_000, (i + j) as f32));
    SparseIndex::build(kind, &SparsePoints::from_rows((0..12).map(row), 1 << 31).unwrap(), Cosine)
        .unwrap()
}

fn path(kind: IndexKind) -> String {
    format!("{}/tests/indexes/files/format-2/{kind}.knn", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn committed_files_give_the_answers_of_a_fresh_scan() {
    let expected = index(IndexKind::SparseScan).search_rows(0..12, Search::nearest(5));
    for &kind in IndexKind::SPARSE {
        let loaded = file::load::<f32>(path(kind)).unwrap();
        assert_eq!((loaded.kind(), loaded.dimension()), (Some(kind), 1 << 31));
        assert_eq!(loaded.search_rows(0..12, Search::nearest(5)), expected);
        let mut again = Vec::new();
        file::write(&*loaded, &mut again).unwrap();
        assert_eq!(sections(&again), sections(&std::fs::read(path(kind)).unwrap()));
    }
}

#[test]
fn any_changed_byte_gives_an_error_or_an_index_that_equals_its_scan() {
    let sound = sections(&std::fs::read(path(IndexKind::Inverted)).unwrap());
    let mut refused = 0;
    for (section, byte) in
        (1..sound.len()).flat_map(|at| (0..sound[at].len()).map(move |byte| (at, byte)))
    {
        let mut changed = sound.clone();
        changed[section][byte] ^= 0xc1;
        match load::<f32>(&seal(&changed)) {
            Err(FileError::Invalid { .. }) => refused += 1,
            loaded => {
                let loaded = loaded.unwrap();
                let scan = index(IndexKind::SparseScan);
                let scan =
                    scan.rebuild(SparseIndex::of(&*loaded).unwrap().points().clone()).unwrap();
                let search = Search::nearest(3);
                assert_eq!(loaded.search_rows(0..12, search), scan.search_rows(0..12, search));
            }
        }
    }
    assert!(refused > 50, "{refused}");
}

#[test]
#[ignore = "writes the file of a new structure, to be committed"]
fn write_missing_files() {
    for &kind in IndexKind::SPARSE.iter().filter(|&&kind| !std::fs::exists(path(kind)).unwrap()) {
        file::save(&index(kind), path(kind)).unwrap();
    }
}
