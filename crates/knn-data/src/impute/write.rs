//! A filled table as delimited text.

use std::io::{self, Write};

use super::Filled;
use crate::write::push_field;

/// Text is written once there is this much.
const BUFFER: usize = 1 << 16;

impl Filled {
    /// Writes the header, if there was one, and every row. Delimited text keeps its delimiter, and
    /// any other file becomes CSV.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (delimiter, width) = (self.origin.delimiter.unwrap_or(b','), self.origin.width);
        let after = |column: usize| if column + 1 < width { delimiter } else { b'\n' };
        let mut text = Vec::new();
        for (column, name) in self.origin.header.iter().flat_map(|names| names.iter().enumerate()) {
            push_field(&mut text, name, delimiter);
            text.push(after(column));
        }
        let (mut cells, mut quoted) = (self.cells.iter().peekable(), self.quoted.iter().peekable());
        for row in 0..self.texts.rows() {
            for column in 0..width {
                let filled = cells.next_if(|cell| (cell.0, cell.1) == (row, column));
                let is_quoted = quoted.next_if_eq(&&(row, column)).is_some();
                match filled.map_or(self.texts.get(row, column), |cell| &cell.2) {
                    "NA" if is_quoted || filled.is_some() => text.extend(b"\"NA\""),
                    // Without its quotes, such a row would be read as a comment.
                    field if column == 0 && field.starts_with("# ") => {
                        let start = text.len();
                        push_field(&mut text, field, delimiter);
                        if text[start] != b'"' {
                            text.insert(start, b'"');
                            text.push(b'"');
                        }
                    }
                    field => push_field(&mut text, field, delimiter),
                }
                text.push(after(column));
            }
            if text.len() >= BUFFER {
                out.write_all(text.drain(..).as_slice())?;
            }
        }
        out.write_all(&text)?;
        out.flush()
    }
}
