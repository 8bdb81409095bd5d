//! OpenDocument spreadsheets, whose XML is written by hand here.

use std::io::{Cursor, Write};

use knn_data::{ReadOptions, Reader};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{contents, labelled, last, table};

const SPREADSHEET: &str = "application/vnd.oasis.opendocument.spreadsheet";

/// A hidden sheet, and one with each way to write a cell.
pub const CONTENT: &str = r#"<office:document-content>
<style:style style:name="h"><style:table-properties table:display="false"/></style:style>
<table:table table:name="Hidden" table:style-name="h">
 <table:table-row table:number-rows-repeated="3">
  <table:table-cell table:number-columns-repeated="2" office:value="7"/>
 </table:table-row>
</table:table>
<table:table table:name="R &amp; D">
 <table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
 <table:table-row-group><table:table-row table:number-rows-repeated="2">
  <table:table-cell table:number-columns-repeated="2" office:value="1.5"><text:p>2</text:p></table:table-cell>
  <table:table-cell>
   <office:annotation><text:p>A comment</text:p></office:annotation>
   <text:p>a<text:s text:c="2"/><text:span>&lt;&#233;</text:span></text:p><text:p>b</text:p>
  </table:table-cell>
  <table:table-cell table:number-columns-repeated="16000"/>
 </table:table-row></table:table-row-group>
 <table:table-row>
  <table:covered-table-cell office:value="-3"/><table:table-cell office:value="4e2"/>
  <table:table-cell office:string-value="c&amp;d"><text:p>Shown</text:p></table:table-cell>
 </table:table-row>
 <table:table-row>
  <table:table-cell table:number-columns-repeated="2" office:value="5"/>
  <table:table-cell office:boolean-value="true"/>
 </table:table-row>
 <table:table-row>
  <table:table-cell table:number-columns-repeated="2" office:value="6"/>
  <table:table-cell office:string-value=""><text:p>#DIV/0!</text:p></table:table-cell>
 </table:table-row>
 <table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>
</table:table></office:document-content>"#;

fn archive(kind: &str, manifest: &str, content: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let names = ["mimetype", "META-INF/manifest.xml", "content.xml"];
    for (name, part) in names.into_iter().zip([kind.as_bytes(), manifest.as_bytes(), content]) {
        zip.start_file(name, options).unwrap();
        zip.write_all(part).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn spreadsheet(content: &[u8]) -> Vec<u8> {
    archive(SPREADSHEET, "", content)
}

#[test]
fn repeats_are_spread_and_a_cell_is_its_value_without_its_comment() {
    let data = labelled(spreadsheet(CONTENT.as_bytes())).unwrap();
    assert!(data.to_string().contains("sheet \"R & D\" of 2"), "{data}");
    let (numbers, labels) = contents(data).unwrap();
    assert_eq!(numbers, [1.5, 1.5, 1.5, 1.5, -3.0, 400.0, 5.0, 5.0]);
    assert_eq!(labels, ["a  <é\nb", "a  <é\nb", "c&d", "TRUE"]);
}

#[test]
fn a_hidden_sheet_is_read_when_it_is_named() {
    let options = ReadOptions { sheet: Some("hidden".into()), ..ReadOptions::default() };
    let reader = Reader::new("t", Cursor::new(spreadsheet(CONTENT.as_bytes())), options).unwrap();
    let data = reader.read_all(&|_| {}).unwrap().select(&last()).unwrap();
    assert_eq!(contents(data).unwrap().0, [7.0; 3]);
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let content = CONTENT.as_bytes();
    let mut altered = spreadsheet(content);
    let digit = altered.windows(3).position(|text| text == b"4e2").unwrap();
    altered[digit] = b'5';
    for (file, cause) in [
        (archive("application/vnd.oasis.opendocument.text", "", content), "no spreadsheet"),
        (archive(SPREADSHEET, "<manifest:encryption-data/>", b"?"), "has a password"),
        (spreadsheet(&content[..CONTENT.rfind('<').unwrap()]), "ends early"),
        (altered, "damaged"),
    ] {
        let error = table(file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
