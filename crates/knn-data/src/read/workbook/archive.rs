//! Opens a workbook in whichever format it is, once it is clear that there is memory for it.

use std::io::{BufReader, Read, Seek};

use calamine::{Data, Reader, Sheets, Xls, Xlsb, Xlsx};
use zip::ZipArchive;

use super::{Book, Source, ods};
use crate::error::Problem;
use crate::table::store::require_memory;

/// The bytes for each cell of a sheet that the library keeps whole. It copies a cell as the sheet
/// grows, and again when it hands the sheet over.
const CELL: u64 = 3 * size_of::<Data>() as u64;
const PASSWORD: &str = "this workbook has a password";

pub(super) fn open(mut source: Source) -> Result<Book, Problem> {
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
    // The text that is unpacked may be kept, in buffers that grow by doubling.
    require_memory(unpacked.saturating_mul(2))?;
    if is_ods {
        return open_ods(archive);
    }
    drop(archive);
    source.rewind()?;
    let book = if has("workbook.bin") {
        Sheets::Xlsb(Xlsb::new(source).map_err(Problem::damaged)?)
    } else {
        Sheets::Xlsx(Xlsx::new(source).map_err(Problem::damaged)?)
    };
    Ok(Book::Excel(book.into()))
}

fn open_ods(mut archive: ZipArchive<&mut Source>) -> Result<Book, Problem> {
    let mut part = |name| {
        let part = archive.by_name(name).map_err(Problem::damaged)?;
        std::io::read_to_string(part).map_err(Problem::damaged)
    };
    if !part("mimetype")?.contains("opendocument.spreadsheet") {
        return Err(Problem::Foreign { format: "a document that is no spreadsheet" });
    }
    if part("META-INF/manifest.xml")?.contains(":encryption-data") {
        return Err(Problem::Unsupported { what: PASSWORD.into() });
    }
    let content = archive.by_name("content.xml").map_err(Problem::damaged)?;
    ods::read(BufReader::with_capacity(1 << 16, content)).map(Book::OpenDocument)
}

fn open_xls(mut source: Source) -> Result<Book, Problem> {
    let mut file = cfb::CompoundFile::open(&mut source).map_err(Problem::damaged)?;
    // An .xlsx file with a password comes in the same wrapping as an .xls file.
    if file.exists("EncryptedPackage") {
        return Err(Problem::Unsupported { what: PASSWORD.into() });
    }
    if let Ok(records) = file.open_stream("Workbook").or_else(|_| file.open_stream("Book")) {
        require_memory(xls_memory(BufReader::new(records)))?;
    }
    drop(file);
    source.rewind()?;
    Ok(Book::Excel(Sheets::Xls(Xls::new(source).map_err(Problem::damaged)?).into()))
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
