//! The rarer forms that ARFF, LIBSVM, PLY, PCD and `.npy` allow.

use knn_data::{Error, ReadOptions, Selection, Task};

use crate::arrays::npy;
use crate::{cells, contents, labelled, last, lines, mixed, owned, table, table_with};

const ARFF: &str = "@relation r\n@attribute x real\n@attribute y real\n";
const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nend_header\n";

fn numbers(bytes: impl AsRef<[u8]>) -> Result<Vec<f64>, Error> {
    Ok(contents(table(bytes)?.select(&Selection::default())?)?.0)
}

#[track_caller]
fn assert_refused(text: &str, message: &str) {
    let error = numbers(text).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn in_arff_only_a_quoted_question_mark_is_a_value() {
    let header = "@relation r\n@attribute x real\n@attribute c {'?', '\\101\\477'}\n@data\n";
    let rows = "1,'?'\n2,?\n{0 3, 1 ?}\n{0 4}\n5,\"A'7\"\n";
    let (features, labels) = contents(labelled(format!("{header}{rows}")).unwrap()).unwrap();
    assert_eq!(features, [1.0, 4.0, 5.0]);
    assert_eq!(labels, ["?", "?", "A'7"]);
}

#[test]
fn an_arff_row_may_follow_data_on_its_line_and_end_in_a_comment() {
    for rows in [" 1,2\r\n3,4", "{0 1, 1 2}\n3,4\n", " %a\n1,2 %b, c\n{0 3, 1 4}%d\n"] {
        assert_eq!(numbers(format!("{ARFF}@data{rows}")).unwrap(), [1.0, 2.0, 3.0, 4.0]);
    }
    assert_refused(&format!("{ARFF}@data 1,2\n3\n"), "line 5: the line has 1 value(s)");
}

#[test]
fn minus_999_is_a_number_in_arff_clouds_and_arrays() {
    let values = [0.0_f64, 1.0, -999.0];
    let array = npy("'<f8'", "False", "(3,)", values.map(f64::to_le_bytes).as_flattened());
    let arff = "@relation r\n@attribute x real\n@data\n";
    let [arff, ply] = [arff, PLY].map(|header| format!("{header}0\n1\n-999\n").into_bytes());
    for file in [array, arff, ply] {
        assert_eq!(numbers(file).unwrap(), values);
    }
}

#[test]
fn libsvm_may_have_slack_ids_and_padded_indices_but_no_costs() {
    let rows = |text: &str| {
        let (table, _) = labelled(text).unwrap().into_table::<f64>().unwrap();
        format!("{:?}", table.sparse_points().unwrap())
    };
    for text in ["1 qid:1 sid:1 1:5 2:7\n2 sid:2 1:1\n", "1 01:5 02:7\n2 01:1\n"] {
        assert_eq!(rows(text), rows("1 1:5 2:7\n2 1:1\n"));
    }
    assert!(!labelled("1 08:30 09:15.5\n2 07:45 10:00.5\n").is_ok_and(|times| times.is_sparse()));
    assert_refused("1 cost:2 1:5 2:7\n2 1:1\n", "line 1: this row has a cost");
}

#[test]
fn a_ply_header_may_end_its_lines_with_carriage_returns() {
    let text = format!("{PLY}10\n1\n2\n").replace('\n', "\r");
    assert_eq!(numbers(text).unwrap(), [10.0, 1.0, 2.0]);
    // The first byte of the points is a line feed.
    let binary = PLY.replace("ascii", "binary_big_endian").replace("float", "uchar");
    for end in ["\r", "\r\n"] {
        assert_eq!(numbers(binary.replace('\n', end) + "\n\x01\x02").unwrap(), [10.0, 1.0, 2.0]);
    }
}

#[test]
fn an_old_pcd_header_has_columns_of_floats() {
    let header = |data| format!("COLUMNS x y\nPOINTS 1\nDATA {data}\n");
    let points = [1.5_f32, 2.0].map(f32::to_le_bytes);
    assert_eq!(
        numbers([header("binary").as_bytes(), points.as_flattened()].concat()).unwrap(),
        [1.5, 2.0]
    );
    assert_eq!(numbers(header("ascii") + "1.5 2\n").unwrap(), [1.5, 2.0]);
}

#[test]
fn a_bad_point_is_refused_with_its_cause() {
    assert_refused(&format!("{PLY}nan\nnan\nnan\n"), "\"x\" (empty)");
    assert_refused("COLUMNS x y\nPOINTS 2\nDATA ascii\n0 0\n1 nan\n", "a depth camera");
    assert_refused(&format!("{PLY}0 1 2\n"), "the header declares 1 for each line");
}

#[test]
fn points_without_coordinates_are_skipped_with_a_warning() {
    let header = |data| format!("COLUMNS x y\nPOINTS 3\nDATA {data}\n");
    let points = [1.5, 2.0, f32::NAN, f32::NAN, 3.0, 4.0].map(f32::to_le_bytes);
    let binary = [header("binary").as_bytes(), points.as_flattened()].concat();
    for file in [binary, (header("ascii") + "1.5 2\nnan nan\n3 4\n").into_bytes()] {
        let data = crate::table(&file).unwrap().select(&Default::default()).unwrap();
        assert!(data.warnings().concat().contains("1 such point(s) are skipped"));
        assert_eq!(numbers(file).unwrap(), [1.5, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn numpy_types_have_several_spellings() {
    for descr in ["'=f8'", "'f8'", "'<d'", "'float64'"] {
        assert_eq!(numbers(npy(descr, "False", "(1,)", &1.5_f64.to_le_bytes())).unwrap(), [1.5]);
    }
    for (descr, value) in [("'u1'", 255.0), ("'b'", -1.0), ("'b1'", 1.0)] {
        assert_eq!(numbers(npy(descr, "False", "(1,)", &[255])).unwrap(), [value]);
    }
}

#[test]
fn a_packed_colour_is_its_red_green_and_blue() {
    let header =
        |kind, data| format!("FIELDS x rgb\nSIZE 4 4\nTYPE F {kind}\nPOINTS 1\nDATA {data}\n");
    // As a float, this opaque colour is a NaN.
    let colour = 0xff_c8_02_03_u32;
    let binary =
        [header("F", "binary").as_bytes(), &1.5_f32.to_le_bytes(), &colour.to_le_bytes()].concat();
    let as_integer = format!("{}1.5 {colour}\n", header("U", "ascii"));
    let as_float =
        format!("{}1.5 {:e}\n", header("F", "ascii"), f32::from_bits(colour & 0xff_ff_ff));
    for file in [binary, as_integer.into(), as_float.into()] {
        let selection = Selection { features: owned(&["x", "rgb"]), ..Selection::default() };
        let data = table(file).unwrap().select(&selection).unwrap();
        assert_eq!(contents(data).unwrap().0, [1.5, 200.0, 2.0, 3.0]);
    }
}

#[test]
fn word_vectors_may_have_a_tab_but_not_too_few_words() {
    let vectors = |gap| {
        String::from_iter((0..3).map(|row| format!("w{row}{gap}{row}.5{}\n", " 1".repeat(9))))
    };
    assert_eq!(numbers(vectors("\t")).unwrap(), numbers(vectors(" ")).unwrap());
    assert_eq!(numbers(vectors(" york\t")).unwrap().len(), 30);
    assert_refused(&format!("5 10\n{}", vectors(" ")), "announces 5 words, but it has 3");
    assert_eq!(numbers(format!("2 10\n{}", vectors(" "))).unwrap().len(), 30);
}

#[test]
fn libsvm_labels_are_classes_only_if_they_are_numbered_as_classes_are() {
    let task = |label: fn(usize) -> usize| {
        let text = lines("", 260, |row| format!("{} 1:{row} 2:1", label(row)));
        labelled(text).unwrap().targets().unwrap().task()
    };
    assert_eq!(task(|row| 1 + row % 26), Task::Classify);
    assert_eq!(task(|row| row / 5), Task::Regress);
    assert_eq!(task(|row| 1950 + row % 26), Task::Regress);
}

#[test]
fn rows_from_orange_may_break_lines_or_stop_short() {
    let text = "x\tkind\tnote\nc\td\td\n\tclass\t\n1\ta\t\"one\ntwo\"\n2\tb\n~\tb\t# 3\n";
    for end in ["\n", "\r\n", "\r"] {
        let read = || table_with("t.tab", text.replace('\n', end), ReadOptions::default()).unwrap();
        let note = format!("one{end}two");
        assert_eq!(
            cells(read().select(&mixed()).unwrap()),
            [["1", &*note], ["2", ""], ["", "# 3"]]
        );
        assert_eq!(read().select(&last()).unwrap().targets().unwrap().len(), 3);
    }
}

#[test]
fn an_unknown_binary_file_is_called_that() {
    let floats =
        Vec::from_iter((0..100_u8).flat_map(|value| f32::from(value).sqrt().to_le_bytes()));
    for bytes in [&floats[..], b"SQLite format 3\0\x10\0\x01\x01\0@  \0\0", &[0; 64]] {
        let error = numbers(bytes).unwrap_err().to_string();
        assert!(error.contains("a binary file of a kind that is not read"), "{error}");
    }
}
