//! Opens a workbook in whichever format it is, once it is clear that there is memory for it.

use std::io::{BufRead, BufReader, Read, Seek};

use calamine::{Data, Ods, Reader, Sheets, Xls, Xlsb, Xlsx};
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::Source;
use crate::error::Problem;
use crate::table::store::require_memory;

/// The bytes for each cell of a sheet that the library keeps whole. It copies a cell as the sheet
/// grows, and again when it hands the sheet over.
const CELL: u64 = 3 * size_of::<Data>() as u64;

pub(super) fn open(mut source: Source) -> Result<Sheets<Source>, Problem> {
    let mut mark = [0; 2];
    source.rewind().and_then(|()| source.read_exact(&mut mark)).and_then(|()| source.rewind())?;
    if &mark != b"PK" {
        return open_xls(source);
    }
    let mut archive = ZipArchive::new(&mut source).map_err(Problem::damaged)?;
    let (mut names, mut unpacked) = (Vec::new(), 0_u64);
    for at in 0..archive.len() {
        let part = archive.by_index_raw(at).map_err(Problem::damaged)?;
        names.push(String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase());
        unpacked = unpacked.saturating_add(part.size());
    }
    let has = |ending: &str| names.iter().any(|name| name.ends_with(ending));
    let is_ods = has("content.xml") && has("mimetype");
    if !is_ods && !has("_rels/.rels") && !has("workbook.xml") || has("word/document.xml") {
        return Err(Problem::Foreign { format: "a zip archive (as .npz files are)" });
    }
    // The library keeps the text that it unpacks, in buffers that grow by doubling.
    require_memory(unpacked.saturating_mul(2))?;
    if is_ods {
        let content = archive.by_name("content.xml").map_err(Problem::damaged)?;
        require_memory(ods_memory(BufReader::new(content))?)?;
    }
    drop(archive);
    source.rewind()?;
    if is_ods {
        Ods::new(source).map(Sheets::Ods).map_err(Problem::damaged)
    } else if has("workbook.bin") {
        Xlsb::new(source).map(Sheets::Xlsb).map_err(Problem::damaged)
    } else {
        Xlsx::new(source).map(Sheets::Xlsx).map_err(Problem::damaged)
    }
}

fn open_xls(mut source: Source) -> Result<Sheets<Source>, Problem> {
    let mut file = cfb::CompoundFile::open(&mut source).map_err(Problem::damaged)?;
    // An .xlsx file with a password comes in the same wrapping as an .xls file.
    if file.exists("EncryptedPackage") {
        return Err(Problem::Unsupported { what: "this workbook has a password".into() });
    }
    if let Ok(records) = file.open_stream("Workbook").or_else(|_| file.open_stream("Book")) {
        require_memory(xls_memory(BufReader::new(records)))?;
    }
    drop(file);
    source.rewind()?;
    Xls::new(source).map(Sheets::Xls).map_err(Problem::damaged)
}

/// About how many bytes the library needs for the records of an .xls file. It keeps every sheet as a
/// full rectangle of cells, however few of them are filled.
fn xls_memory(mut records: impl Read) -> u64 {
    const END_OF_SHEET: u16 = 0x000a;
    const RUN_OF_NUMBERS: u16 = 0x00bd;
    /// The types of record that hold cells. Each starts with its row and its column.
    const CELLS: [u16; 8] =
        [0x0006, 0x00d6, 0x00fd, 0x0203, 0x0204, 0x0205, 0x027e, RUN_OF_NUMBERS];
    let (mut cells, mut height, mut width) = (0, 0, 0);
    let (mut head, mut body) = ([[0; 2]; 2], Vec::new());
    while records.read_exact(head.as_flattened_mut()).is_ok() {
        let [kind, length] = head.map(u16::from_le_bytes);
        body.resize(length.into(), 0);
        if records.read_exact(&mut body).is_err() {
            break;
        }
        if kind == END_OF_SHEET {
            cells += height * width;
            (height, width) = (0, 0);
        } else if CELLS.contains(&kind)
            && let &[row, first, .., last] = body.as_chunks().0
        {
            let column = if kind == RUN_OF_NUMBERS { last } else { first };
            height = height.max(u64::from(u16::from_le_bytes(row)) + 1);
            width = width.max(u64::from(u16::from_le_bytes(column)) + 1);
        }
    }
    (cells + height * width).saturating_mul(CELL)
}

/// About how many bytes the library needs for an OpenDocument's content. It keeps every sheet as a
/// full rectangle of cells, and a few bytes can say that a row or a cell is repeated a million times.
fn ods_memory(content: impl BufRead) -> Result<u64, Problem> {
    let repeats = |tag: &BytesStart<'_>, key: &str| {
        let attribute =
            tag.contains("-repeated").then(|| tag.try_get_attribute(key).ok()?).flatten();
        attribute.and_then(|attribute| attribute.value.parse::<u32>().ok()).map_or(1.0, f64::from)
    };
    let (mut reader, mut buffer, mut bytes) =
        (quick_xml::Reader::from_reader(content), Vec::new(), 0.0);
    // The place reached in the sheet, the last row's and cell's repeats, and the rectangle in use.
    let (mut row, mut column, mut row_repeats, mut copies) = (0.0, 0.0, 1.0, 1.0);
    let (mut height, mut width) = (0.0, 0.0_f64);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(Problem::damaged)? {
            Event::Start(tag) | Event::Empty(tag) => match tag.name().0 {
                "table:table-row" => {
                    row_repeats = repeats(&tag, "table:number-rows-repeated");
                    (row, column) = (row + row_repeats, 0.0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let count = repeats(&tag, "table:number-columns-repeated");
                    (column, copies) = (column + count, count * row_repeats);
                    if ["office:", "table:formula"].iter().any(|key| tag.contains(key)) {
                        (height, width) = (row, width.max(column));
                        bytes += (copies - 1.0) * tag.len() as f64;
                    }
                }
                _ => {}
            },
            Event::Text(text) => bytes += (copies - 1.0) * 2.0 * text.trim().len() as f64,
            Event::End(tag) if tag.name().0 == "table:table" => {
                bytes += height * width * CELL as f64;
                (row, height, width) = (0.0, 0.0, 0.0);
            }
            Event::Eof => return Ok((bytes + height * width * CELL as f64) as u64),
            _ => {}
        }
    }
}
