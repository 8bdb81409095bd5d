//! Values that stand for a missing cell.

use knn_data::{Dataset, Selection};

use crate::{last, lines, owned, second_file, table};

/// A table whose feature is `code` in its first three rows, and then rises from `start` by `step`.
fn read(code: &str, (start, step): (i32, i32), missing: &[&str]) -> Dataset {
    let cell = |i| if i < 3 { code.into() } else { (start + step * i as i32).to_string() };
    let text = lines("x,y", 40, |i| format!("{},{}", cell(i), i % 2));
    table(text).unwrap().select(&Selection { missing: owned(missing), ..last() }).unwrap()
}

fn gaps(data: Dataset) -> usize {
    data.into_table::<f64>().unwrap().0.cells().iter().filter(|cell| cell.is_nan()).count()
}

#[test]
fn a_well_known_code_is_missing_where_the_column_is_nowhere_near_it() {
    for (code, numbers) in [("-9999", (-20, 1)), ("-999.0", (0, 100)), ("\u{2212}999", (0, 1))] {
        let data = read(code, numbers, &[]);
        assert!(data.to_string().contains(r#"999 in 3 cell(s) of "x""#), "{data}");
        assert_eq!(gaps(data), 3);
    }
    assert_eq!(gaps(read("-999", (-900, 50), &[])), 0);
    assert_eq!(gaps(read("-999", (0, 1), &[""])), 0);
}

#[test]
fn any_other_far_value_is_pointed_out_until_it_is_named() {
    for code in ["-200", "99999"] {
        let warning = format!("{code} occurs 3 times, far from the other values, in \"x\"");
        assert!(read(code, (0, 1), &[]).warnings()[0].contains(&warning));
        let data = read(code, (0, 1), &["none,-200", "99999.0"]);
        assert!(!data.warnings().concat().contains("far from"));
        assert_eq!(gaps(data), 3);
    }
    assert!(read("-30", (0, 1), &[]).warnings().is_empty());
    assert_eq!(gaps(read("n.d.", (0, 1), &["n.d."])), 3);
}

#[test]
fn a_label_that_is_a_code_for_missing_is_no_label() {
    let text = lines("x,y", 40, |i| format!("1,{}", if i < 3 { -9999.0 } else { i as f64 / 2.0 }));
    let data = table(text).unwrap().select(&last()).unwrap();
    assert!(data.to_string().contains("37 rows, after leaving out 3 with no label"));
}

#[test]
fn a_second_file_has_the_codes_that_the_first_would_have() {
    let gaps_in = |first, cell| gaps(second_file(&first, &format!("x,y\n{cell},1\n")).unwrap());
    assert_eq!(gaps_in(read("0", (0, 1), &[]), "-999"), 1);
    assert_eq!(gaps_in(read("0", (-900, 50), &[]), "-999"), 0);
    assert_eq!(gaps_in(read("0", (0, 1), &["none"]), "none"), 1);
}
