//! The header of a PLY file. Of its elements, only the vertices are read.

use super::{Body, Field, Header, HeaderLines};
use crate::error::Problem;
use crate::read::array::number::Number;

struct Element {
    name: String,
    count: usize,
    fields: Vec<Field>,
    /// Whether it has a list, so that its items differ in size.
    has_list: bool,
}

pub(in crate::read) fn header(lines: &mut HeaderLines) -> Result<Header, Problem> {
    let (mut is_text, mut order, mut elements) = (true, '<', Vec::<Element>::new());
    loop {
        let line = lines.next()?;
        let unclear = || Problem::HeaderLine { line: line.clone() };
        match (&Vec::from_iter(line.split_ascii_whitespace())[..], elements.last_mut()) {
            ([] | ["ply"] | ["comment" | "obj_info", ..] | ["format", "ascii", _], _) => {}
            (["format", "binary_little_endian", _], None) => is_text = false,
            (["format", "binary_big_endian", _], None) => (is_text, order) = (false, '>'),
            (&["element", name, count], _) => {
                let (name, count) = (name.to_owned(), count.parse().map_err(|_| unclear())?);
                elements.push(Element { name, count, fields: Vec::new(), has_list: false });
            }
            (["property", "list", _, _, _], Some(element)) => element.has_list = true,
            (&["property", kind, name], Some(element)) => {
                let number = Number::new(&format!("{order}{}", code(kind).ok_or_else(unclear)?))?;
                element.fields.push(Field { name: name.to_owned(), number, count: 1, channels: 0 });
            }
            (["end_header"], _) => break,
            _ => return Err(unclear()),
        }
    }
    let at = elements.iter().position(|element| element.name == "vertex");
    let vertices = elements.remove(at.ok_or_else(|| Problem::damaged("it has no vertices"))?);
    let before = &elements[..at.unwrap_or(0)];
    if vertices.has_list || !is_text && before.iter().any(|other| other.has_list && other.count > 0)
    {
        return Err(Problem::Unsupported {
            what: "there is a list in or before the vertices".into(),
        });
    }
    let size = |element: &Element| match is_text {
        true => element.count,
        false => element.count.saturating_mul(element.fields.iter().map(|f| f.number.size).sum()),
    };
    let others = before.iter().map(size).fold(0, usize::saturating_add);
    let body = if is_text { Body::Text(others) } else { Body::Binary(others as u64) };
    Ok(Header { format: "PLY", fields: vertices.fields, points: vertices.count, body })
}

/// NumPy's code for one of PLY's types.
fn code(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "char" | "int8" => "i1",
        "uchar" | "uint8" => "u1",
        "short" | "int16" => "i2",
        "ushort" | "uint16" => "u2",
        "int" | "int32" => "i4",
        "uint" | "uint32" => "u4",
        "float" | "float32" => "f4",
        "double" | "float64" => "f8",
        _ => return None,
    })
}
