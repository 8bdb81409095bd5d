//! Cells of Parquet files and workbooks keep the type that they were stored with.

use knn_data::read::Decimal;
use knn_data::{ReadOptions, Selection, Task};

use crate::writers::{Cells, ods, parquet, sheet};
use crate::{cells, contents, labelled, mixed, table, table_with};

fn texts(all: &[&str]) -> Cells {
    Cells::Texts(crate::owned(all))
}

#[test]
fn text_stays_text_and_a_number_is_that_number() {
    let codes = ["01067", "1.50", "NA", "null", "two\nlines", "'-ve"];
    let numbers = [1.234, -999.0, 1.0, 2.0, 3.0, 4.0];
    let columns = [("2020", texts(&codes)), ("x", Cells::Doubles(numbers.into()))];
    for file in [parquet(&columns), ods(&columns)] {
        let data = table(file).unwrap().select(&mixed()).unwrap();
        assert_eq!(data.feature_titles(), ["2020", "x"]);
        let expected =
            codes.iter().zip(numbers).map(|(code, x)| vec![code.to_string(), x.to_string()]);
        assert_eq!(cells(data), Vec::from_iter(expected));
    }
}

#[test]
fn many_postcodes_are_categories_and_no_fault() {
    let codes = Cells::Texts((0..90).map(|row| (20_000 + row % 30).to_string()).collect());
    let data = table(parquet(&[("postcode", codes)])).unwrap().select(&mixed()).unwrap();
    assert_eq!(data.schema().columns[0].categories.as_ref().map(Vec::len), Some(30));
}

#[test]
fn stored_text_becomes_numbers_only_under_a_given_mark() {
    let rows = [
        r#"office:string-value="x""#,
        r#"office:value="1.125""#,
        r#"office:string-value="1,35""#,
        r#"office:value="2""#,
    ];
    let file = sheet("", &rows.map(|cell| vec![cell]));
    let error = table(&file).unwrap().select(&Selection::default()).unwrap_err().to_string();
    assert!(error.contains(r#"line 3, column 1 ("x"): "1,35" is stored as text"#), "{error}");
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    let data = table_with("t", file, options).unwrap().select(&Selection::default()).unwrap();
    assert_eq!(contents(data).unwrap().0, [1.125, 1.35, 2.0]);
}

#[test]
fn an_error_is_missing_and_a_duration_is_its_seconds() {
    let styles = r#"<number:time-style style:name="N" number:truncate-on-overflow="false"/>
        <style:style style:name="long" style:data-style-name="N"/>"#;
    let rows = [
        vec![r#"office:string-value="x""#, r#"office:string-value="took""#],
        vec![
            r#"office:value="0" table:formula="of:=NA()">#N/A"#,
            r#"table:style-name="long" office:time-value="PT26H0M1S""#,
        ],
        vec![
            r#"office:value="0" table:formula="of:=1-1">0"#,
            r#"table:style-name="long" office:time-value="PT1M30.5S""#,
        ],
    ];
    let data = table(sheet(styles, &rows)).unwrap().select(&mixed()).unwrap();
    assert_eq!(cells(data), [["", "93601"], ["0", "90.5"]]);
}

#[test]
fn features_of_float32_stay_f32() {
    let singles = || Cells::Singles(vec![0.1, 0.2]);
    let is_f32 = |second| {
        labelled(parquet(&[("a", singles()), ("b", second), ("y", texts(&["p", "q"]))]))
            .unwrap()
            .is_f32()
    };
    assert!(is_f32(singles()) && is_f32(texts(&["u", "v"])));
    assert!(!is_f32(Cells::Doubles(vec![0.1, 0.2])));
}

#[test]
fn long_integers_are_exact_classes_and_refused_coordinates() {
    let long = || Cells::Integers(vec![1 << 60, (1 << 60) + 1, 5]);
    let data = labelled(parquet(&[("x", Cells::Doubles(vec![0.5; 3])), ("y", long())])).unwrap();
    assert_eq!(data.targets().unwrap().task(), Task::Classify);
    assert_eq!(contents(data).unwrap().1, ["1152921504606846976", "1152921504606846977", "5"]);
    let error =
        table(parquet(&[("t", long())])).unwrap().select(&Selection::default()).unwrap_err();
    assert!(error.to_string().contains("rounded to one float"), "{error}");
}

#[test]
fn the_index_of_pandas_or_dask_is_neither_label_nor_feature() {
    for name in ["__index_level_0__", "__index_level_1__", "__null_dask_index__"] {
        let columns = [
            ("x", Cells::Doubles(vec![0.5, 1.5])),
            ("y", texts(&["p", "q"])),
            (name, Cells::Integers(vec![7, 7])),
        ];
        let csv = format!("x,y,{name}\n0.5,p,7\n1.5,q,7\n");
        for file in [parquet(&columns), csv.into_bytes()] {
            assert_eq!(
                contents(labelled(file).unwrap()).unwrap(),
                (vec![0.5, 1.5], crate::owned(&["p", "q"]))
            );
        }
    }
}

#[test]
fn lists_that_are_stored_as_text_are_spread() {
    let columns = [("v", texts(&["[1, 2]", "[3.5, 4]"])), ("y", texts(&["7", "8"]))];
    for file in [parquet(&columns), ods(&columns)] {
        assert_eq!(contents(labelled(file).unwrap()).unwrap().0, [1.0, 2.0, 3.5, 4.0]);
    }
}
