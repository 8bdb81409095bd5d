use knn_index::file::{self, Content, FileError, Origin, Reader, Writer};
use knn_index::{BuiltinMetric, Euclidean, IndexKind, LinearScan, Manhattan, Metric};

use super::{load, points, saved, seal_as, sections, structures};

const ROWS: usize = 100;

/// Why the file is refused once `edit` has changed its sections, under correct checksums.
fn refusal(file: &[u8], edit: impl FnOnce(&mut [Vec<u8>])) -> String {
    let mut sections = sections(file);
    assert_eq!(seal_as(file[8], &sections), file);
    edit(&mut sections);
    match load::<f32>(&seal_as(file[8], &sections)) {
        Err(FileError::Invalid { reason }) => reason,
        other => panic!("{other:?}"),
    }
}

/// The section that has this many 4-byte numbers for each row.
fn column(sections: &mut [Vec<u8>], numbers: usize) -> Option<&mut [[u8; 4]]> {
    let section = sections[1..].iter_mut().find(|section| section.len() == ROWS * numbers * 4);
    Some(section?.as_chunks_mut().0)
}

fn files() -> impl Iterator<Item = (IndexKind, Vec<u8>)> {
    structures().map(|kind| (kind, saved::<f32>(kind, "euclidean", ROWS as u32)))
}

#[test]
fn a_cut_or_a_changed_byte_is_always_an_error() {
    for (kind, file) in files() {
        assert!(load::<f32>(&file).is_ok());
        for at in 0..file.len() {
            let cut = load::<f32>(&file[..at]);
            assert!(
                matches!(cut, Err(FileError::Truncated { .. } | FileError::Foreign)),
                "{cut:?}"
            );
            for flip in [1, 0x80, 0xff] {
                let mut changed = file.clone();
                changed[at] ^= flip;
                assert!(load::<f32>(&changed).is_err(), "{kind}, byte {at}");
            }
        }
    }
}

#[test]
fn a_foreign_or_newer_file_is_told_apart() {
    assert!(matches!(load::<f32>(b"x,y\n1,2\n3,4\n5,6\n"), Err(FileError::Foreign)));
    let mut file = saved::<f32>(IndexKind::KdTree, "euclidean", 3);
    file[8] = 4;
    assert!(matches!(load::<f32>(&file), Err(FileError::Newer { version: 4 })));
}

#[test]
fn a_lying_row_count_allocates_nothing() {
    for (kind, file) in files() {
        let at = 4 + (8 + "f32".len()) + (8 + kind.name().len());
        for (rows, told) in [((1_u64 << 60) + 5, "no index holds"), (4_000_000_000, "belong")] {
            let reason = refusal(&file, |sections| {
                sections[0][at..at + 8].copy_from_slice(&rows.to_le_bytes());
            });
            assert!(reason.contains(told), "{kind}: {reason}");
        }
        // The number of columns.
        let reason = refusal(&file, |sections| sections[0][at + 8 + 7] = 0x10);
        assert_eq!(reason, "a section ends within a value");
    }
}

#[test]
fn a_row_twice_or_out_of_range_is_refused() {
    for (kind, file) in files().filter(|(_, file)| column(&mut sections(file), 1).is_some()) {
        let set = |row: u32| {
            refusal(&file, |sections| column(sections, 1).unwrap()[..2].fill(row.to_le_bytes()))
        };
        assert_eq!(set(7), "row 7 is there twice", "{kind}");
        assert_eq!(set(100), "there is no row 100 among 100 rows", "{kind}");
    }
}

#[test]
fn points_that_could_not_be_indexed_are_refused() {
    for (kind, file) in files() {
        for (value, told) in [(f32::NAN, "NaN"), (f32::INFINITY, "inf"), (1e30, "overflow")] {
            let reason = refusal(&file, |all| column(all, 2).unwrap()[83] = value.to_le_bytes());
            assert!(
                reason.contains("row 41, column 1") && reason.contains(told),
                "{kind}: {reason}"
            );
        }
        let reason = refusal(&file, |sections| {
            for value in column(sections, 2).unwrap() {
                *value = (f32::from_le_bytes(*value) * 1e-30).to_le_bytes();
            }
        });
        assert!(reason.contains("underflow"), "{kind}: {reason}");

        // A scan saves its rows as they came under cosine distance, and as unit vectors under this one.
        let reason = refusal(&saved::<f32>(kind, "correlation", ROWS as u32), |sections| {
            column(sections, 3).unwrap()[15] = 2_f32.to_le_bytes();
        });
        assert_eq!(reason, "row 5 should be a unit vector, and is not", "{kind}");

        let cosine = saved::<f32>(kind, "cosine", ROWS as u32);
        let reason = refusal(&cosine, |sections| {
            let is_mapped = column(sections, 3).is_some();
            column(sections, 2 + usize::from(is_mapped)).unwrap()[0] = f32::NAN.to_le_bytes();
        });
        assert!(reason.contains("row 0, column 0: NaN"), "{kind}: {reason}");
    }
}

#[test]
fn a_point_on_the_wrong_side_of_a_split_is_refused() {
    use IndexKind::{BucketKdTree, ClassicKdTree, KdTree, VpTree};
    for kind in [KdTree, ClassicKdTree, BucketKdTree, VpTree] {
        let reason = refusal(&saved::<f32>(kind, "euclidean", ROWS as u32), |sections| {
            column(sections, 2).unwrap()[2..4].fill(1000_f32.to_le_bytes());
        });
        assert!(reason.ends_with("on the wrong side of a split"), "{kind}: {reason}");
    }
}

#[test]
fn another_float_metric_structure_or_content_is_a_typed_error() {
    let file = saved::<f32>(IndexKind::KdTree, "euclidean", 3);
    assert!(matches!(load::<f64>(&file), Err(FileError::Float { saved: "f32", wanted: "f64" })));

    let mut reader = Reader::from_bytes(&file).unwrap();
    let header = reader.header();
    assert!(matches!(header.require_metric(&Manhattan), Err(FileError::Metric { .. })));
    assert!(header.require_metric(&BuiltinMetric::minkowski(2.0).unwrap()).is_ok());
    assert!(matches!(header.require_kind(IndexKind::Linear), Err(FileError::Kind { .. })));
    assert!(header.require_kind(IndexKind::Auto).is_ok());
    assert!(matches!(reader.index::<f32>(Content::Model), Err(FileError::Content { .. })));
}

#[test]
fn a_users_metric_is_refused_before_any_byte_is_written() {
    #[derive(Debug)]
    struct Own;
    impl Metric<f32> for Own {
        fn distance(&self, a: &[f32], b: &[f32]) -> f32 {
            (a[0] - b[0]).abs()
        }
    }
    let mut bytes = Vec::new();
    let error = file::write(&LinearScan::build(&points(3), Own).unwrap(), &mut bytes).unwrap_err();
    assert!(matches!(error, FileError::Unsaveable { what } if what == "the metric Own"));
    assert_eq!(bytes, []);
}

#[test]
fn added_sections_come_back_and_none_may_be_left_over() {
    let (scan, mut bytes) = (LinearScan::build(&points::<f32>(3), Euclidean).unwrap(), Vec::new());
    let origin = |places: [usize; 2]| Some(Origin { width: 4, places: places.into() });
    for places in [[1, 1], [0, 4]] {
        assert!(
            Writer::with_origin(&mut bytes, Content::Index, &scan, &[], origin(places)).is_err()
        );
    }
    let mut writer =
        Writer::with_origin(&mut bytes, Content::Index, &scan, &["x".into()], origin([3, 0]))
            .unwrap();
    writer.value(&(5_u8, "five")).unwrap();
    writer.array(&[1.5, 2.5]).unwrap();
    writer.finish().unwrap();

    let mut reader = Reader::from_bytes(&bytes).unwrap();
    assert_eq!(reader.header().columns, ["x", ""]);
    assert_eq!(reader.header().origin, origin([3, 0]));
    assert_eq!(reader.index::<f32>(Content::Index).unwrap().len(), 3);
    assert_eq!(reader.value::<(u8, String)>().unwrap(), (5, "five".into()));
    assert_eq!(reader.array::<f64>(2).unwrap(), [1.5, 2.5]);
    reader.finish().unwrap();
    let error = Reader::from_bytes(&bytes).unwrap().into_index::<f32>().unwrap_err();
    assert_eq!(error.to_string(), "the file is not valid: 120 bytes follow its end");
}
