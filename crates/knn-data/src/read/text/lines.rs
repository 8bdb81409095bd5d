//! Decoded text, handed out in blocks of whole lines.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2_iter, memrchr2};

use super::records::{Position, line_ends};
use super::sample::FEWEST_RECORDS;
use crate::error::{Error, Problem};
use crate::limits::MAX_LINE;
use crate::read::format::BATCH;
use crate::read::input::Bytes;
use crate::table::origin::Origin;

/// Text that is yet to be parsed.
pub(super) struct Lines {
    pub buffer: Vec<u8>,
    /// Whether the buffer reaches the end of the file.
    pub ended: bool,
    /// The line at the buffer's start.
    pub line: u64,
}

/// The text after the buffer's, which is read while that is parsed.
pub(super) struct Ahead {
    input: Box<dyn Read + Send>,
    block: Vec<u8>,
}

impl Ahead {
    pub fn new(bytes: Bytes, encoding: Option<&'static Encoding>) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        // Told that text is UTF-8, the decoder would replace bad bytes where they must be refused.
        decoder.encoding(encoding.filter(|&encoding| encoding != UTF_8));
        decoder.bom_override(true).utf8_passthru(true).strip_bom(true);
        Self { input: Box::new(decoder.build(bytes)), block: Vec::new() }
    }

    pub fn read(&mut self) -> io::Result<&[u8]> {
        self.block.clear();
        self.input.by_ref().take(BATCH as u64).read_to_end(&mut self.block)?;
        Ok(&self.block)
    }
}

impl Lines {
    /// Reads until a few lines are whole, however long they are.
    pub fn start(ahead: &mut Ahead, origin: &Origin) -> Result<Self, Error> {
        let mut lines = Self { buffer: Vec::new(), ended: false, line: 1 };
        let enough = |buffer: &[u8]| memchr2_iter(b'\n', b'\r', buffer).nth(2 * FEWEST_RECORDS);
        while !lines.ended && enough(&lines.buffer).is_none() {
            lines.extend(ahead.read(), origin)?;
        }
        Ok(lines)
    }

    pub fn extend(&mut self, block: io::Result<&[u8]>, origin: &Origin) -> Result<(), Error> {
        let whole = self.whole();
        if self.buffer.len() - whole.len() > MAX_LINE {
            return Err(self.error(origin, line_ends(whole), None, Problem::LongLine));
        }
        let block = block.map_err(|error| origin.error(error))?;
        self.buffer.extend_from_slice(block);
        self.ended = block.len() < BATCH;
        Ok(())
    }

    /// The whole lines. A carriage return at the very end may be half of a line end.
    pub fn whole(&self) -> &[u8] {
        let settled = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        match self.ended {
            true => &self.buffer,
            false => &settled[..memrchr2(b'\n', b'\r', settled).map_or(0, |last| last + 1)],
        }
    }

    /// Whether a record that starts at this byte may yet end within the limit.
    pub fn may_finish(&self, byte: usize) -> bool {
        !self.ended && self.buffer.len() - byte <= MAX_LINE
    }

    pub fn consume(&mut self, to: Position) {
        self.buffer.drain(..to.byte);
        self.line += to.line;
    }

    /// An error this many lines into the buffer.
    pub fn error(&self, origin: &Origin, lines: u64, column: Option<usize>, why: Problem) -> Error {
        origin.line_error(self.line + lines, column, why)
    }
}
