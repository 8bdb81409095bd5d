//! Writes small tables in the formats whose cells have types.

/// A column's name and cells.
pub type Column<'a> = (&'a str, Cells);

#[derive(Clone, Debug)]
#[cfg_attr(not(all(feature = "parquet", feature = "workbooks")), allow(dead_code))]
pub enum Cells {
    Doubles(Vec<f64>),
    Singles(Vec<f32>),
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

#[cfg(feature = "parquet")]
pub fn parquet(columns: &[Column<'_>]) -> Vec<u8> {
    use parquet::basic::{ConvertedType, Repetition, Type};
    use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type};
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::types;

    let field = |(name, cells): &Column<'_>| {
        let (stored, meant) = match cells {
            Cells::Doubles(_) => (Type::DOUBLE, ConvertedType::NONE),
            Cells::Singles(_) => (Type::FLOAT, ConvertedType::NONE),
            Cells::Integers(_) => (Type::INT64, ConvertedType::NONE),
            Cells::Texts(_) => (Type::BYTE_ARRAY, ConvertedType::UTF8),
        };
        let field = types::Type::primitive_type_builder(name, stored).with_converted_type(meant);
        field.with_repetition(Repetition::REQUIRED).build().unwrap().into()
    };
    let schema =
        types::Type::group_type_builder("m").with_fields(columns.iter().map(field).collect());
    let schema = schema.build().unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for (_, cells) in columns {
        let mut column = group.next_column().unwrap().unwrap();
        let written = match cells {
            Cells::Doubles(all) => column.typed::<DoubleType>().write_batch(all, None, None),
            Cells::Singles(all) => column.typed::<FloatType>().write_batch(all, None, None),
            Cells::Integers(all) => column.typed::<Int64Type>().write_batch(all, None, None),
            Cells::Texts(all) => {
                let all = Vec::from_iter(all.iter().map(|text| ByteArray::from(&text[..])));
                column.typed::<ByteArrayType>().write_batch(&all, None, None)
            }
        };
        written.unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[cfg(feature = "workbooks")]
pub fn ods(columns: &[Column<'_>]) -> Vec<u8> {
    let text = |text: &str| {
        let text = text.replace('"', "&quot;").replace('\n', "&#10;");
        format!("office:string-value=\"{text}\"")
    };
    let number = |number: &dyn ToString| format!("office:value=\"{}\"", number.to_string());
    let attributes = |(name, cells): &Column<'_>| {
        let cells: Vec<_> = match cells {
            Cells::Doubles(all) => all.iter().map(|cell| number(cell)).collect(),
            Cells::Singles(all) => all.iter().map(|cell| number(cell)).collect(),
            Cells::Integers(all) => all.iter().map(|cell| number(cell)).collect(),
            Cells::Texts(all) => all.iter().map(|cell| text(cell)).collect(),
        };
        [vec![text(name)], cells].concat()
    };
    let columns = Vec::from_iter(columns.iter().map(attributes));
    let row = |row: usize| Vec::from_iter(columns.iter().map(|cells| &*cells[row]));
    sheet("", &Vec::from_iter((0..columns[0].len()).map(row)))
}

/// A spreadsheet with these styles, and cells with these attributes. A `>` in those starts a content.
#[cfg(feature = "workbooks")]
pub fn sheet(styles: &str, rows: &[Vec<&str>]) -> Vec<u8> {
    let cell = |cell: &&str| {
        let (attributes, shown) = cell.split_once('>').unwrap_or((cell, ""));
        format!("<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>")
    };
    let row = |row: &Vec<&str>| {
        format!("<table:table-row>{}</table:table-row>", String::from_iter(row.iter().map(cell)))
    };
    let rows = String::from_iter(rows.iter().map(row));
    let table = format!("<table:table table:name=\"S\">{rows}</table:table>");
    let content = format!("<office:document-content>{styles}{table}</office:document-content>");
    crate::ods::spreadsheet(content.as_bytes())
}
