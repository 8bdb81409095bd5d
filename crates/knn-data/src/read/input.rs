//! Undoes any gzip around a file's bytes, and tells which format they are in.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::GzDecoder;

use crate::error::Problem;

/// The third byte, the method, tells gzip from a vector's length.
const GZIP: &[u8] = b"\x1f\x8b\x08";
/// How formats that are not read begin, some of them only for lack of a feature.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive (as .xlsx, .ods and .npz files are)"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"PAR1\x15", "a Parquet file"),
    (b"\x89HDF", "an HDF5 file"),
    (b"BZh91AY&SY", "a bzip2 archive"),
    (b"7z\xbc\xaf", "a 7-Zip archive"),
    (b"\xfd7zXZ", "an xz archive"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
];

/// A tar archive has its mark after the first file's name and attributes.
const TAR: (usize, &[u8]) = (257, b"ustar");

pub(crate) type Bytes = Box<dyn BufRead + Send>;

pub(crate) enum Kind {
    Text,
    Npy,
    /// With the NumPy code of its numbers.
    Vecs(&'static str),
    /// One of big-ann-benchmarks' formats, with the NumPy code of its numbers.
    Bin(&'static str),
    Ply,
    Pcd,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "workbooks")]
    Workbook,
}

pub(crate) struct Input {
    pub bytes: Bytes,
    pub kind: Kind,
    pub gzip: bool,
    /// The bytes taken from the source so far.
    pub taken: Arc<AtomicU64>,
}

impl Input {
    pub fn new(name: &str, source: Box<dyn Read + Send>) -> Result<Self, Problem> {
        let taken = Arc::default();
        let (mut start, mut bytes) = peek(Counted { source, taken: Arc::clone(&taken) })?;
        let name = name.to_ascii_lowercase();
        // A count of rows can be any bytes, and 559,903 starts as gzip does.
        let gzip = start.starts_with(GZIP) && !matches!(named_kind(&name), Some(Kind::Bin(_)));
        if gzip {
            (start, bytes) = peek(Gzip(Some(GzDecoder::new(bytes))))?;
        }
        let kind = if let Some(kind) = named_kind(name.trim_end_matches(".gz")) {
            kind
        } else if start.starts_with(b"\x89KNN") {
            return Err(Problem::Saved);
        } else if let Some(kind) = marked_kind(&start) {
            kind
        } else if let Some((_, format)) = FOREIGN.iter().find(|(mark, _)| start.starts_with(mark)) {
            return Err(Problem::Foreign { format });
        } else if start.get(TAR.0..) == Some(TAR.1) && start.contains(&0) {
            return Err(Problem::Foreign { format: "a tar archive" });
        } else if start.starts_with(b"\x93NUMPY") || name.ends_with(".npy") {
            Kind::Npy
        } else {
            Kind::Text
        };
        Ok(Self { bytes, kind, gzip, taken })
    }
}

/// The format that a name's ending announces, among those that have no mark of their own.
fn named_kind(name: &str) -> Option<Kind> {
    Some(match name.rsplit_once('.')?.1 {
        "fvecs" => Kind::Vecs("<f4"),
        "ivecs" => Kind::Vecs("<i4"),
        "bvecs" => Kind::Vecs("|u1"),
        "fbin" => Kind::Bin("<f4"),
        "f16bin" => Kind::Bin("<f2"),
        "ibin" => Kind::Bin("<i4"),
        "u8bin" => Kind::Bin("|u1"),
        "i8bin" => Kind::Bin("|i1"),
        _ => return None,
    })
}

/// The format that a file's first bytes announce.
fn marked_kind(start: &[u8]) -> Option<Kind> {
    let mut lines = start.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let has_line = |key: &[u8]| lines.clone().any(|line| line.starts_with(key));
    let has_fields = has_line(b"FIELDS ") || has_line(b"COLUMNS ");
    let is_pcd =
        start.starts_with(b"# .PCD") || has_fields && (has_line(b"SIZE ") || has_line(b"POINTS "));
    let is_ply = has_line(b"format ") || has_line(b"comment ");
    match start {
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Kind::Parquet),
        #[cfg(feature = "workbooks")]
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Kind::Workbook),
        _ if is_ply && lines.next() == Some(b"ply") => Some(Kind::Ply),
        _ => is_pcd.then_some(Kind::Pcd),
    }
}

/// The first bytes, and all the bytes.
fn peek(mut source: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    source.by_ref().take((TAR.0 + TAR.1.len()) as u64).read_to_end(&mut start)?;
    let all = Cursor::new(start.clone()).chain(source);
    Ok((start, Box::new(BufReader::with_capacity(1 << 16, all))))
}

/// Decodes one gzip member after another. Tapes and some archivers pad them with zeros, which `gzip`
/// accepts but flate2's `MultiGzDecoder` does not.
struct Gzip(Option<GzDecoder<Bytes>>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer).map_err(|error| match error.raw_os_error() {
                Some(_) => error,
                None => {
                    io::Error::other(format!("its gzip data is damaged or cut short ({error})"))
                }
            })?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|old| GzDecoder::new(old.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(bytes: &mut Bytes) -> io::Result<bool> {
    loop {
        let ahead = bytes.fill_buf()?;
        match ahead.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => bytes.consume(zeros),
        }
    }
}

struct Counted<R> {
    source: R,
    taken: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.taken.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
