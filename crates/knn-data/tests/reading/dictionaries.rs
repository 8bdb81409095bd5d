//! Parquet's columns of words, with a dictionary for all of their rows, for some, or for none.

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::{contents, labelled};

/// Enough for the reader to take them in several blocks.
const ROWS: usize = 80_000;

/// A file with each row's number and its label.
fn file(labels: &[Option<String>], properties: WriterProperties) -> Vec<u8> {
    let schema = "message m { required double x; optional binary y (UTF8); }";
    let schema = parse_message_type(schema).unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();

    let numbers = Vec::from_iter((0..labels.len()).map(|row| row as f64 + 0.5));
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<DoubleType>().write_batch(&numbers, None, None).unwrap();
    column.close().unwrap();

    let words = Vec::from_iter(labels.iter().flatten().map(|word| ByteArray::from(&word[..])));
    let levels = Vec::from_iter(labels.iter().map(|label| i16::from(label.is_some())));
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&words, Some(&levels), None).unwrap();
    column.close().unwrap();

    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn words_stay_in_their_rows_wherever_the_dictionary_ends() {
    // A new word comes every 1,000 rows, and takes 7 bytes of the dictionary.
    let label = |row: usize| (row % 7 != 3).then(|| format!("w{:02}", row / 1000));
    let labels = Vec::from_iter((0..ROWS).map(label));
    let numbers = (0..ROWS).filter(|&row| labels[row].is_some()).map(|row| row as f64 + 0.5);
    let expected = (numbers.collect(), labels.iter().flatten().cloned().collect());
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for bytes in [0, 70, 350, 7000] {
            let properties = WriterProperties::builder()
                .set_writer_version(version)
                .set_dictionary_enabled(bytes > 0)
                .set_dictionary_page_size_limit(bytes.max(1));
            let data = labelled(file(&labels, properties.build())).unwrap();
            assert!(contents(data).unwrap() == expected, "{version:?}, {bytes} bytes");
        }
    }
}

#[test]
fn codes_in_a_dictionary_keep_their_spelling() {
    let codes = ["007", "7", "NA", "a", "b", "c", "d"];
    let data = labelled(file(&codes.map(|code| Some(code.into())), WriterProperties::default()));
    assert_eq!(contents(data.unwrap()).unwrap().1, codes);
}
