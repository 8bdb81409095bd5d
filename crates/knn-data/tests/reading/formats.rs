//! The rarer forms that ARFF, LIBSVM, PLY, PCD and `.npy` allow.

use knn_data::{Error, Selection};

use crate::arrays::npy;
use crate::{contents, labelled, table};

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
    assert_refused(&format!("{PLY}0\nnan\n1\n"), "a depth camera");
    assert_refused(&format!("{PLY}0 1 2\n"), "the header declares 1 for each line");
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
