//! Dialects, layouts and their faults.

use std::io::{Cursor, Read, repeat};

use knn_data::read::{Encoding, Header};
use knn_data::{ReadOptions, Reader, Selection};
use proptest::prelude::*;

use crate::{contents, gzip, labelled, last, table};

pub const SPELLINGS: &[&str] = &[
    "x,y,kind\n1.5,-2,né\n0.25,30,b\n",
    "1.5,-2,né\n0.25,30,b",
    "\u{feff}1.5;-2;né\r\n0.25;30;b\r\n",
    "x;y;kind\n1,5;-2;né\n0,25;30,0;b\n",
    "x,y,kind\n\"1,5\",-2,né\n\"0,25\",30,b\n",
    "x, m\ty, m\tkind\r1.5\t-2\tné\r.25\t3e1\tb\r",
    "x,y,kind\n1.5,\"-2\",né\n0.25, 30,\"b\"\n",
    "x|y|kind\n1.5|-2|né\n0.25|30|b\n",
    "  1.5   -2 né \n 0.25  30.  b \n",
    "1.5   -2\t\"né\"\n0.25  30\t\"b\"\n",
    "1,5 -2 \"né\"\n0,25 30 b\n3 4 NA\n5 6 ?\n",
    "# x y kind\n1.5 -2 né\n0.25 30 b\n",
    "\"x\",\"y\",\"the\nkind\"\n\"1.5\",\"-2\",\"né\"\n\"0.25\",\"30\",\"b\"\n",
    "\n  1.5, -2 , \"né\"\n   \n 0.25, +30,  b \n,,\n\n",
    "x,y,kind,\n1.5,-2,ne\u{301},\n0.25,30,b,\n",
    "x,y,kind\n1.5,-2,né,\n0.25,30,b,\n",
    "My results\n\nx,y,kind\n1.5,-2,né\n0.25,30,b\n",
    "My results,,\nSaved on,2024,\n,,\nx,y,kind\n1.5,-2,né\n0.25,30,b\n",
    "The results of my two trials\nx y kind\n1.5 -2 né\n0.25 30 b\n",
    "My results\n1.5,-2,né\n0.25,30,b\n",
    "sep=;\n1.5;-2;né\n0.25;30;b\n",
    "sep=;\nx;y;kind\n1.5;-2;né\n0.25;30;b\n",
    ",x,y,kind\n0,1.5,-2,né\n1,0.25,30,b\n",
    ",0,1,kind\n0,1.5,-2,né\n1,0.25,30,b\n",
    "\"x\" \"y\" \"kind\"\n\"1\" 1.5 -2 \"né\"\n\"2\" 0.25 30 \"b\"\n",
    "\"x\" \"y\" \"kind\"\n\"9\" 1.5 -2 \"né\"\n\"4\" 0.25 30 \"b\"\n",
    "x,y,kind\n1.5,-2,né\n\u{feff}x,y,kind\r\n0.25,30,b\nx,y,kind",
    "# Saved by \"me, today\nx,y,kind\n# a, b, c\n1.5,-2,né\n#later\n0.25,30,b\n# end",
    "# Units: a, b, c\n1.5,-2,né\n0.25,30,b\n",
    "x,y,kind\n1.5,-2,né\n0.25,30,b\n\nSource: the survey, 2024\n(2 rows)\n",
    "x,y,kind\n1.5,-2,né\n0.25,30,b\nSource: the survey,,\n",
    "x,y,kind\nkg,[m],\n1.5,-2,né\n0.25,30,b\n",
    "$1.50,(2),né\n$0.25,30,b\n",
];

#[test]
fn the_line_that_names_the_delimiter_is_no_header_of_two_columns() {
    let read = |text| labelled(text).and_then(contents).unwrap();
    assert_eq!(read("sep=;\n1;2\n3;4\n5;7\n"), read("1;2\n3;4\n5;7\n"));
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    labelled(text).and_then(contents).unwrap_err().to_string()
}

#[test]
fn every_spelling_of_a_table_reads_the_same() {
    let utf16 = ["\u{feff}", SPELLINGS[0]].concat();
    let utf16 = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = SPELLINGS.iter().map(|text| text.as_bytes().to_vec());
    let (top, bottom) = SPELLINGS[0].as_bytes().split_at(12);
    let padded = [gzip(top), gzip(bottom), vec![0; 100_000]].concat();
    for text in texts.chain([utf16, gzip(SPELLINGS[0].as_bytes()), padded]) {
        let expected = (vec![1.5, -2.0, 0.25, 30.0], vec!["né".into(), "b".into()]);
        let read = labelled(&text).and_then(contents).map_err(|error| error.to_string());
        assert_eq!(read, Ok(expected), "{}", text.escape_ascii());
    }
}

#[test]
fn options_settle_the_encoding_the_delimiter_and_the_header() {
    let read = |bytes: &[u8], options| {
        let table = Reader::new("t", Cursor::new(bytes.to_vec()), options)?.read_all(&|_| {})?;
        contents(table.select(&last())?)
    };
    let (encoding, delimiter) = (Encoding::for_label(b"latin1"), "~".parse().ok());
    let options = ReadOptions { encoding, delimiter, ..ReadOptions::default() };
    assert_eq!(read(b"1~n\xe9\n", options.clone()).unwrap(), (vec![1.0], vec!["né".into()]));

    let options = ReadOptions { encoding: Encoding::for_label(b"utf-8"), ..options };
    assert!(read(b"1~n\xe9\n", options).unwrap_err().to_string().contains("not UTF-8"));

    let with = |header| read(b"2023,2024\n1,2\n", ReadOptions { header, ..ReadOptions::default() });
    assert_eq!(with(Header::Present).unwrap().0, [1.0]);
    assert_eq!(with(Header::Absent).unwrap().0, [2023.0, 1.0]);
}

#[test]
fn a_table_of_words_has_a_header_unless_its_first_words_recur() {
    assert_eq!(table("size,kind\nbig,a\nsmall,a\n").unwrap().rows(), 2);
    assert_eq!(table("big,a\nsmall,a\nsmall,b\n").unwrap().rows(), 3);
    assert_eq!(table("big,a\nsmall,b\nbig,a\n").unwrap().rows(), 3);
    let file = format!("size,kind\n{}", "big,a\n".repeat(5));
    assert_eq!(table(file.repeat(2)).unwrap().rows(), 10);
}

#[test]
fn a_ragged_row_is_reported_though_a_quote_is_open_far_below_it() {
    let rows = |count| "1,2,abc\n".repeat(count);
    let text = format!("{}1,2,3,4\n{}1,2,\"ab", rows(1000), rows(29_000));
    let message = table(text).unwrap_err().to_string();
    assert!(message.contains("line 1001"), "{message}");
}

#[test]
fn quotes_keep_delimiters_and_line_ends_also_after_padding() {
    let text = "1, \"a, \"\"b\"\"\"\n2,\"c\nd\"\n3,\"Big\" Joe\n4,5\" nail\n";
    let labels = contents(labelled(text).unwrap()).unwrap().1;
    assert_eq!(labels, ["a, \"b\"", "c\nd", "\"Big\" Joe", "5\" nail"]);
}

#[test]
fn a_backslash_escapes_a_quote_only_where_that_closes_the_field() {
    let labels = |text: &str| contents(labelled(text).unwrap()).unwrap().1;
    let from_r = [r#"1 "a \"b\" c""#, r#"2 "6\" nail""#, r#"3 "5\"""#].join("\n");
    assert_eq!(labels(&from_r), [r#"a "b" c"#, r#"6" nail"#, r#"5""#]);
    assert_eq!(labels(&[r#"1,"C:\a\""#, r#"2,"b\""c""#].join("\n")), [r"C:\a\", r#"b\"c"#]);
}

#[test]
fn text_of_several_lines_with_delimiters_in_it_is_still_one_field() {
    let data = labelled("1,\"12 High St\nBath, Somerset\"\n2,b\n").unwrap();
    assert_eq!(contents(data).unwrap().1, ["12 High St\nBath, Somerset", "b"]);
}

#[test]
fn a_first_cell_that_starts_with_a_hash_can_be_a_value() {
    assert_eq!(table("#,x\n#ff0000,1\n#N/A,2\n#N/A,\n").unwrap().rows(), 3);
}

#[test]
fn what_is_skipped_far_down_a_file_is_reported() {
    let rows = "0.5,a,\n".repeat(200_000);
    let text = format!("x,y,\n{rows}x,y,\n# half\n{rows}1.5,b,see me\nSource: us\n");
    let report = labelled(text).unwrap().to_string();
    let skipped = "skipped: a comment (line 200003); the header again (line 200002); \
        a footer (line 400005); a note in an unnamed column (line 400004)";
    assert!(report.contains("400001 rows") && report.contains(skipped), "{report}");
}

#[test]
fn a_bad_cell_is_named_by_line_and_column_under_any_line_ending() {
    for end in ["\n", "\r\n", "\r"] {
        let text = "x,y,kind\n\n1,2,\"two\nlines\"\n7,8,NA\n\n3,,b\n".replace('\n', end);
        assert_eq!(refusal(text), r#"t.csv, line 7, column 2 ("y"): the value is missing"#);
    }
}

#[test]
fn rows_and_lines_survive_being_cut_into_blocks_and_pieces() {
    let long = "-\r\n".repeat(30);
    let rows = 25_000;
    let text: String = (0..rows).map(|i| format!("{i}.5,\"{long}{}\"\r\n\r\n", i % 7)).collect();
    assert!(text.len() > 2 << 20);
    let (values, labels) = contents(labelled(&text).unwrap()).unwrap();
    assert!(values.into_iter().eq((0..rows).map(|i| f64::from(i) + 0.5)));
    assert!(labels.into_iter().eq((0..rows).map(|i| format!("{long}{}", i % 7))));
    assert_eq!(refusal(text + "?,c\r\n"), "t.csv, line 800001, column 1: the value is missing");
}

#[test]
fn each_fault_gets_its_own_message() {
    let cases: [(&[u8], &str); 26] = [
        (b"", "t.csv: there are no rows"),
        (b"x,y\n", "t.csv: there are no rows"),
        (b"1\n2\n", "t.csv: there is only one column"),
        (b"<!DOCTYPE html>\n<p>Not found, sorry\n", "this is HTML or XML"),
        (b"BZh91AY&SY\xff", "this is a bzip2 archive"),
        (&gzip(&[&b"t.csv"[..], &[0; 252], b"ustar\0"].concat()), "this is a tar archive"),
        (b"1,2,a\n3,b\n", "line 2: found 2 field(s) between commas, but the table has 3"),
        (b"x,y\n7,2,a\n3,4,b\n", "line 2: found 3 field(s) between commas, but the table has 2"),
        (b"1,a\n2,\"b\n3,c\n", "line 2: a quote opens here and is never closed"),
        (b"1,\"a\n2,\"b\"\n", "line 1: a quote opens here, and the next is in the middle"),
        (b"a,1.5\nb,2\nTotal,9.5\n", "line 3: the last row starts with \"Total\""),
        (b"n,x,y\na,1,p\n\",2,p\nc,3,q\n\",4,q\n", "line 3: a stray quote here and another"),
        (b"x,y,z\n1,2,a\nSource: us\n3,4,b\n", "line 3: found 1 field(s)"),
        (b"n,x,y\na,1,p\nb,2\n", "line 3: found 2 field(s)"),
        (b"1,a\n2,n\xe9\n", "line 2: this is not UTF-8 text"),
        (b"1\0,\0a\0\n\0", "line 1: this is not UTF-8 text"),
        (b"NA,NA,a\n1,2,a\n", "line 1, column 1: the value is missing"),
        (b"x,y\n1,\n2,?\n", "column 2 (\"y\"): no row has a label"),
        (b"1,2x,a\n3,4,b\n", "line 1, column 2: \"2x\" is not a number, but other fields"),
        (b"1.5 -2 a\nb c 5 -2\n", "line 1, column 4: \"a\" is not a number, but other fields"),
        (b"1,7\n2,9007199254740993.0\n", "line 2, column 2: 9.007199254740992e15 has too many"),
        (b"% Irises\n@RELATION iris\n@DATA\n1,a\n", "the file is damaged: it has no columns"),
        (b"+1 1:0.7 3:1 \n-1 2:nan\n", "line 2: \"2:nan\" is not index:value"),
        (b"7z\xbc\xaf\x27\x1c", "this is a 7-Zip archive"),
        (b"{\"x\": 1, \"y\": 2}\n", "this is JSON"),
        (&gzip(b"1,a\n2,b\n")[..20], "t.csv: its gzip data is damaged or cut short"),
    ];
    for (text, expected) in cases {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn an_endless_line_and_too_many_columns_are_refused() {
    let endless = Cursor::new("1,a\n".repeat(10)).chain(repeat(b'7'));
    let table = Reader::new("t", endless, ReadOptions::default()).unwrap().read_all(&|_| {});
    assert!(table.unwrap_err().to_string().contains("line 11: the line is longer than the limit"));
    assert!(refusal(",".repeat(1_000_000)).contains("line 1: there are more columns than"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn plain_decimals_round_as_the_standard_library_does(
        cells in prop::collection::vec("-?[0-9]{1,10}(\\.[0-9]{1,10})?", 1..40),
    ) {
        let read = contents(table(cells.join("\n"))?.select(&Selection::default())?)?.0;
        let expected = cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_bits());
        prop_assert!(read.into_iter().map(f64::to_bits).eq(expected));
    }

    #[test]
    fn short_fields_in_a_row_come_back_exactly(
        cells in prop::collection::vec("-?[0-9]{1,4}|[0-9]\\.[0-9]", 2..40),
    ) {
        let read = contents(table(cells.join(","))?.select(&Selection::default())?)?.0;
        prop_assert!(read.into_iter().eq(cells.iter().map(|cell| cell.parse::<f64>().unwrap())));
    }

    #[test]
    fn written_words_come_back_beside_their_numbers(
        rows in prop::collection::vec((-998..999, "w[ab,\"\r\né]{0,3}z", any::<[bool; 2]>()), 1..20),
        long in prop::bool::weighted(0.05),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
    ) {
        let mut text = String::new();
        for (number, word, [quoted, spaced]) in &rows {
            let (quote, word) = (if *quoted { "\"" } else { "" }, word.replace('"', "\"\""));
            text += &format!("{quote}{number}{quote},\"{word}\"{}", end.repeat(1 + *spaced as usize));
        }
        // A long file is cut into several pieces.
        let times = if long { 200_000 / text.len() } else { 1 };
        let expected = rows.into_iter().map(|(number, word, _)| (f64::from(number), word));
        let expected = expected.clone().cycle().take(times * expected.len()).unzip();
        prop_assert!(contents(labelled(text.repeat(times))?)? == expected);
    }

    #[test]
    fn written_numbers_come_back_exactly(
        rows in prop::collection::vec([prop::num::f64::NORMAL; 3], 1..20),
        (delimiter, mark) in prop::sample::select(vec![
            (",", "."), (";", "."), (";", ","), ("\t", "."), (" , ", "."), ("  ", "."),
        ]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r", "\n\n"]),
    ) {
        let spell = |value: f64| format!("{value:e}").replace('.', mark);
        let lines: Vec<_> = rows.iter().map(|row| row.map(spell).join(delimiter)).collect();
        let data = table(lines.join(end))?.select(&Selection::default())?;
        prop_assert_eq!(contents(data)?.0, rows.concat());
    }
}

#[test]
fn rows_that_grow_shorter_outgrow_the_room_that_the_first_ones_suggested() {
    let (folder, rows) = (tempfile::tempdir().unwrap(), 40_000);
    let padding = |row| " ".repeat(if row < 2200 { 1000 } else { 0 });
    let text = crate::lines("x,y", rows, |row| format!("{row}.5,{}a", padding(row)));
    let path = folder.path().join("t.csv");
    std::fs::write(&path, text).unwrap();
    let table = knn_data::Table::read(path, knn_data::ReadOptions::default()).unwrap();
    let (numbers, _) = contents(table.select(&crate::last()).unwrap()).unwrap();
    assert!(numbers.into_iter().eq((0..rows).map(|row| row as f64 + 0.5)));
}
