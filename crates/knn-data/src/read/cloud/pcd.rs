//! The header of a PCD file, which is the Point Cloud Library's format.

use std::collections::HashMap;

use super::{Body, Field, Header, HeaderLines};
use crate::error::Problem;
use crate::limits::MAX_COLUMNS;
use crate::read::array::number::Number;

pub(in crate::read) fn header(lines: &mut HeaderLines) -> Result<Header, Problem> {
    let mut entries = HashMap::<String, Vec<String>>::new();
    let body = loop {
        let line = lines.next()?;
        match &Vec::from_iter(line.split_ascii_whitespace())[..] {
            ["DATA", "ascii"] => break Body::Text(0),
            ["DATA", "binary"] => break Body::Binary(0),
            ["DATA", "binary_compressed"] => break Body::Compressed,
            ["DATA", ..] => return Err(Problem::HeaderLine { line }),
            [key, values @ ..] => {
                entries.insert(key.to_string(), values.iter().map(|&value| value.into()).collect());
            }
            [] => {}
        }
    };
    let bad = |key: &str| Problem::damaged(format!("the header above has no valid {key}"));
    let entry =
        |key: &str, at: usize| entries.get(key).and_then(|all| all.get(at)).ok_or_else(|| bad(key));
    let count = |key: &str, at: usize| entry(key, at)?.parse::<usize>().map_err(|_| bad(key));

    let (mut fields, mut total) = (Vec::new(), 0_usize);
    // Old files call their fields columns, and leave out whatever one 4-byte float implies.
    let names = entries.get("FIELDS").or(entries.get("COLUMNS")).ok_or_else(|| bad("FIELDS"))?;
    for (at, name) in names.iter().enumerate() {
        let count_or =
            |key, usual| if entries.contains_key(key) { count(key, at) } else { Ok(usual) };
        let kind = if entries.contains_key("TYPE") { entry("TYPE", at)? } else { "F" };
        let code = format!("<{}{}", kind.to_ascii_lowercase(), count_or("SIZE", 4)?);
        let number = Number::new(&code).map_err(|_| bad("TYPE and SIZE"))?;
        let count = count_or("COUNT", 1)?;
        total = total.saturating_add(count);
        let is_colour = matches!(&**name, "rgb" | "rgba") && number.size == 4 && count == 1;
        let channels = if is_colour { name.len() } else { 0 };
        fields.push(Field { name: name.clone(), number, count, channels });
    }
    if total > MAX_COLUMNS {
        return Err(Problem::TooManyColumns);
    }
    let points = match entries.contains_key("POINTS") {
        true => count("POINTS", 0)?,
        false => count("WIDTH", 0)?.saturating_mul(count("HEIGHT", 0)?),
    };
    Ok(Header { format: "PCD", fields, points, body })
}
