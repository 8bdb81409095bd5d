//! A filled table as delimited text.

use std::collections::HashSet;
use std::io::{self, Write};

use super::Filled;
use crate::write::{Escaping, write_if_full};

impl Filled {
    /// Chooses how the table's text is written.
    #[must_use]
    pub fn escaping(self, escaping: Escaping) -> Self {
        Self { escaping, ..self }
    }

    /// Writes the header, if there was one, and every row. Delimited text keeps its delimiter, and
    /// any other file becomes CSV.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (delimiter, width) = (self.origin.delimiter.unwrap_or(b','), self.origin.width);
        let after = |column: usize| if column + 1 < width { delimiter } else { b'\n' };
        let push =
            |text: &mut _, field| self.escaping.count(self.escaping.format(text, field, delimiter));
        let mut text = Vec::new();
        for (column, name) in self.origin.header.iter().flat_map(|names| names.iter().enumerate()) {
            push(&mut text, name);
            text.push(after(column));
        }
        let (mut cells, mut quoted) = (self.cells.iter().peekable(), self.quoted.iter().peekable());
        let has_quotes: HashSet<_> = self.quoted.iter().map(|&(_, column)| column).collect();
        for row in 0..self.texts.rows() {
            for column in 0..width {
                let filled = cells.next_if(|cell| (cell.0, cell.1) == (row, column));
                let is_quoted = quoted.next_if_eq(&&(row, column)).is_some();
                match filled.map_or(self.texts.get(row, column), |cell| &cell.2) {
                    "NA" if is_quoted || filled.is_some() && has_quotes.contains(&column) => {
                        text.extend(b"\"NA\"")
                    }
                    // Without its quotes, such a row might be read as a comment.
                    field if column == 0 && field.starts_with("# ") => {
                        let start = text.len();
                        push(&mut text, field);
                        if text[start] != b'"' {
                            text.insert(start, b'"');
                            text.push(b'"');
                        }
                    }
                    field => push(&mut text, field),
                }
                text.push(after(column));
            }
            write_if_full(&mut text, out)?;
        }
        out.write_all(&text)?;
        out.flush()
    }
}
