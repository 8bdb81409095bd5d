//! `.npy` and the `vecs` formats, written here byte by byte.

use knn_data::{Error, LabelSource, ReadOptions, Selection, Table};

use crate::{contents, gzip, table};

pub fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }} \n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn fvecs(rows: &[&[f32]]) -> Vec<u8> {
    let words = rows.iter().flat_map(|row| {
        [row.len() as u32].into_iter().chain(row.iter().map(|value| value.to_bits()))
    });
    words.flat_map(u32::to_le_bytes).collect()
}

/// Whether the file holds `f32`, its width and its values.
fn read(name: &str, bytes: &[u8]) -> Result<(bool, usize, Vec<f64>), Error> {
    let data = Table::from_bytes(name, bytes)?.select(&Selection::default())?;
    let (is_f32, (points, _)) = (data.is_f32(), data.into_points::<f64>()?);
    Ok((is_f32, points.dimension(), points.as_slice().to_vec()))
}

#[test]
fn every_number_type_is_read_in_both_byte_orders() {
    macro_rules! check {
        ($($type:ty: $code:literal),*) => {$(
            let values = [<$type>::MIN, 1 as $type, 2 as $type, <$type>::MAX];
            let expected = ($code == "f4", 2, values.map(|value| value as f64).to_vec());
            let little = ('<', values.map(<$type>::to_le_bytes));
            for (order, data) in [little, ('>', values.map(<$type>::to_be_bytes))] {
                let bytes = npy(&format!("'{order}{}'", $code), "False", "(2, 2)", &data.concat());
                assert_eq!(read("a.npy", &bytes).unwrap(), expected);
            }
        )*};
    }
    check!(f32: "f4", f64: "f8", i8: "i1", i16: "i2", i32: "i4", i64: "i8");
    check!(u8: "u1", u16: "u2", u32: "u4", u64: "u8");
}

#[test]
fn fortran_order_is_turned_into_rows() {
    let bytes = npy("'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]);
    assert_eq!(read("a.NPY", &bytes).unwrap(), (false, 3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
}

#[test]
fn numbers_that_straddle_buffers_are_whole() {
    let values: Vec<_> = (0..300_000).map(f64::from).collect();
    let data: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let bytes = npy("'<f8'", "False", "(300000,)", &data);
    assert_ne!(bytes.len() % 8, 0);
    assert_eq!(read("a.npy", &bytes).unwrap(), (false, 1, values));
}

#[test]
fn fvecs_stay_f32() {
    let read = read("a.fvecs", &fvecs(&[&[1.0, 2.5], &[-3.0, 4.0]])).unwrap();
    assert_eq!(read, (true, 2, vec![1.0, 2.5, -3.0, 4.0]));
}

#[test]
fn ivecs_and_bvecs_are_read_also_through_gzip() {
    let ivecs = [2, -7, 1 << 30].map(i32::to_le_bytes).concat();
    assert_eq!(read("a.ivecs", &ivecs).unwrap(), (false, 2, vec![-7.0, 1_073_741_824.0]));
    let bvecs = gzip(&[1, 0, 0, 0, 255, 1, 0, 0, 0, 3]);
    assert_eq!(read("a.bvecs.gz", &bvecs).unwrap(), (false, 1, vec![255.0, 3.0]));
}

#[test]
fn half_floats_are_widened_exactly() {
    let bits = [0x3c00_u16, 0xc100, 0x7bff, 0x0001].map(u16::to_le_bytes).concat();
    let (is_f32, _, values) = read("no extension", &npy("'<f2'", "False", "(4,)", &bits)).unwrap();
    assert_eq!((is_f32, values), (true, vec![1.0, -2.5, 65504.0, 0.5_f64.powi(24)]));
}

#[test]
fn faults_are_named() {
    let bytes = |shape| npy("'|u1'", "False", shape, &[0; 8]);
    let cases = [
        ("a.npy", bytes("(2, 2, 2)"), "shape is [2, 2, 2]"),
        ("a.npy", bytes("(8, 0)"), "shape is [8, 0]"),
        ("a.npy", bytes("(7,)"), "goes on after"),
        ("a.npy", bytes("(4294967231, 1)"), "cut short"),
        ("a.npy", bytes("(4294967232, 1)"), "more rows than the limit of 4294967231"),
        ("a.npy", bytes("(4294967296, 4294967296)"), "more columns than the limit"),
        ("a.npy", npy("'|u1'", "True", "(0, 3)", &[]), "no rows"),
        ("a.npy", npy("'<U3'", "False", "(1,)", &[0; 12]), "type is \"<U3\""),
        ("a.npy", npy("[('x', '<f4')]", "False", "(1,)", &[0; 4]), "structured"),
        ("a.npy", b"1,2\n3,4\n5,6\n".to_vec(), "not a .npy file"),
        ("a.fvecs", fvecs(&[&[1.0], &[2.0, 3.0]]), "row 1 (counted from 0): the vector's length"),
        ("a.fvecs", fvecs(&[&[1.0, 1.0], &[2.0, f32::NAN]]), "row 1, column 1 (counted from 0)"),
        ("a.fvecs", fvecs(&[&[f32::INFINITY]]), "inf is not a finite number"),
    ];
    for (name, bytes, expected) in cases {
        let message = read(name, &bytes).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(expected), "{message}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let files =
        [("a.npy", npy("'<i2'", "False", "(2, 2)", &[1; 8])), ("a.fvecs", fvecs(&[&[1.0; 3]]))];
    for (name, bytes) in files {
        assert!((0..bytes.len()).all(|len| read(name, &bytes[..len]).is_err()));
    }
}

#[test]
fn labels_come_from_an_array_or_from_text_with_or_without_a_header() {
    let folder = tempfile::tempdir().unwrap();
    let labels = |name: &str, bytes: &[u8]| -> Result<String, Error> {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let label = LabelSource::File(path, ReadOptions::default());
        let data = table("1\n2\n")?.select(&Selection { label, ..Selection::default() })?;
        Ok(contents(data)?.1.join("/"))
    };
    assert_eq!(labels("y.npy", &npy("'|i1'", "False", "(2,)", &[7, 255])).unwrap(), "7/-1");
    assert_eq!(labels("y.txt", b"big cat\nsmall dog\n").unwrap(), "big cat/small dog");
    assert_eq!(labels("y.txt", b"kind\ncat\ndog\n").unwrap(), "cat/dog");
    assert_eq!(labels("y.txt", b"kind\nNA\ndog\n").unwrap(), "dog");
    for series in [",kind\n7,cat\n3,dog\n", ",0\n0,cat\n1,dog\n"] {
        assert_eq!(labels("y.csv", series.as_bytes()).unwrap(), "cat/dog");
    }
    for (text, expected) in [
        ("cat\ndog\ncat\n", "found 3 label(s) for the 2 row(s) of t.csv"),
        ("0,1\n1,0\n", "must have one column, not 2"),
    ] {
        assert!(labels("y.txt", text.as_bytes()).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn labels_with_an_index_must_be_in_the_order_of_the_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("y.csv");
    std::fs::write(&path, "id,kind\n2,cat\n1,dog\n").unwrap();
    let label = LabelSource::File(path, ReadOptions::default());
    let selection = Selection { label, ..Selection::default() };
    assert!(table("id,x\n2,5\n1,6\n").unwrap().select(&selection).is_ok());
    let error = table("id,x\n1,6\n2,5\n").unwrap().select(&selection).unwrap_err();
    assert!(error.to_string().contains("not in the same order"));
}
