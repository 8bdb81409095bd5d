//! A line that could be a row is a row.

use knn_data::columns::Role;
use knn_data::{ReadOptions, Selection};

use crate::{cells, labelled, lines, mixed, role, table, table_with};

fn read(text: &str) -> Vec<Vec<String>> {
    cells(table(text).unwrap().select(&mixed()).unwrap())
}

#[test]
fn a_line_that_fits_its_columns_is_no_comment_and_no_footer() {
    assert_eq!(
        read("song,x\nE,1\n# 1 Hit,9\n# a remark, in prose\n"),
        [["E", "1"], ["# 1 Hit", "9"]]
    );
    assert_eq!(read("# made today\n# 1 Hit,9\nE,1\n"), [["# 1 Hit", "9"], ["E", "1"]]);
    let firms = "firm,phone,staff\nAcme Tools,111,5\nBolt Works,222,7\nZenith Glass";
    assert_eq!(read(&format!("{firms},,\n"))[2], ["Zenith Glass", "", ""]);
    assert!(table(firms).unwrap_err().to_string().contains("line 4: found 1 field"));
}

#[test]
fn whatever_is_skipped_is_reported() {
    let report = labelled("# one\nx,y\n1,a\n,\n2,b\n3,b\nSource: us,\n").unwrap().to_string();
    assert!(report.contains("starting at line 2"), "{report}");
    assert!(report.contains("skipped: an empty row (line 4); a footer (line 7)"), "{report}");
    assert!(labelled("# one\n1,2,a\n2,3,b\n").unwrap().to_string().contains("a comment (line 1)"));
}

#[test]
fn with_all_rows_nothing_below_the_header_is_skipped() {
    let text = "name,x\nkg,m\na,1\n# b,c\nname,x\n,\nd,2\nTotal,3\n";
    let options = ReadOptions { all_rows: true, ..ReadOptions::default() };
    let selection = Selection { categories: crate::owned(&["1", "2"]), ..mixed() };
    let all = |text| table_with("t", text, options.clone()).unwrap().select(&selection).unwrap();
    assert_eq!(cells(all(text)).len(), 7);
    assert_eq!(cells(all("name,x\na,1\nb,2\nTotal,9\n")).len(), 3);
}

#[test]
fn quoted_lines_are_text_unless_they_are_plainly_rows() {
    assert_eq!(read("n,why\n1,\"I like:\n3, 9 and 13\"\n2,b\n")[0][1], "I like:\n3, 9 and 13");
    let error = table("n,x,y\na,1,2\n\"b,2,3\nc,3,4\nd\",4,5\n").unwrap_err().to_string();
    assert!(error.contains("line 3: a stray quote"), "{error}");
}

#[test]
fn years_and_counts_can_name_columns() {
    let titles = |text| table(text).unwrap().select(&mixed()).unwrap().feature_titles();
    assert_eq!(
        titles("land,2019,2020,2021\nChile,1.5,2.5,3\nPeru,2,1,4\n"),
        ["land", "2019", "2020", "2021"]
    );
    assert_eq!(titles("# of rooms,rent\n2,500\n3,700\n"), ["# of rooms", "rent"]);
    assert!(
        table("land,2010,2020\nChile,1.5,2.5\n")
            .unwrap_err()
            .to_string()
            .contains("a header or a row")
    );
    assert_eq!(read("Ada,1990,1995,2000\nBen,1980,1984,1999\n").len(), 2);
}

#[test]
fn one_column_is_not_split_at_its_spaces() {
    for names in [
        ["name", "red mill", "blue barn"],
        ["full name", "Ada Byron", "Alan Turing"],
        ["address", "12 High St", "4 Mill Lane"],
    ] {
        assert_eq!(read(&names.join("\n")), [[names[1]], [names[2]]]);
    }
    let words = table_with("t.txt", "size kind\nbig a\nsmall a\n", ReadOptions::default()).unwrap();
    assert_eq!(words.width(), 2);
}

#[test]
fn codes_are_dates_only_if_they_could_be() {
    for code in ["51-4033", "11-1011", "2019-20", "40-47-84", "DEC-1042"] {
        assert_eq!(role("job", |_| code.into()), Some(Role::Category), "{code}");
    }
    for date in ["11-2011", "2019-12", "31.1.24", "9999-12-31", "3 Dec 1999", "7:05"] {
        assert_eq!(role("job", |_| date.into()), Some(Role::Date), "{date}");
    }
}

#[test]
fn na_is_a_code_among_codes_unless_the_file_shows_otherwise() {
    let reading = |others: [&str; 2], first_x: &str| {
        let line = |i: usize| {
            format!(
                "{},{}",
                if i == 1 { first_x } else { "1.5" },
                ["NA", others[0], others[1]][i % 3]
            )
        };
        let data = table(lines("x,region", 30, line)).unwrap().select(&mixed()).unwrap();
        let note = data
            .to_string()
            .lines()
            .find(|line| line.contains("NA in"))
            .map(|line| line.trim()[..15].to_owned());
        (cells(data)[0][1].clone(), note.unwrap_or_default())
    };
    assert_eq!(reading(["EU", "APAC"], "2"), ("NA".into(), "read as a value".into()));
    assert_eq!(reading(["EU", "APAC"], "NA"), (String::new(), "read as missing".into()));
    assert_eq!(reading(["\"EU\"", "\"APAC\""], "2"), (String::new(), "read as missing".into()));
    for others in [["YES", "NO"], ["M", "F"], ["Pave", "Grvl"]] {
        assert_eq!(reading(others, "2"), (String::new(), String::new()));
    }
}

#[test]
fn an_option_leaves_only_empty_cells_missing() {
    let options = ReadOptions { only_empty_missing: true, ..ReadOptions::default() };
    let table = table_with("t", "word,x\nnull,1\nNA,2\n?,-9999\n,3\n", options).unwrap();
    assert_eq!(
        cells(table.select(&mixed()).unwrap()),
        [["null", "1"], ["NA", "2"], ["?", "-9999"], ["", "3"]]
    );
}
