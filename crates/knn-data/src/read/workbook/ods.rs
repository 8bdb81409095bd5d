//! OpenDocument spreadsheets, whose cells are read straight from their XML.
//!
//! A `table:table` is a sheet, of `table:table-row`s, of `table:table-cell`s. A row or a cell can say
//! that it is repeated. A cell has its value in an attribute, except that text is usually in the
//! paragraphs within it. calamine reads these files too, but takes ten times the memory for a cell.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;

use calamine::{CellErrorType, Data, SheetType, SheetVisible};
use jiff::SignedDuration;
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};

use super::sheet::{Sheet, clock};
use crate::error::Problem;
use crate::table::store::require_memory;

/// A run of spaces is stored as a count, and is cut to this length.
const MOST_SPACES: u32 = 100;
/// Cells that take fewer bytes than this are read without first asking for the memory.
const SMALL: u64 = 16 << 20;

struct Content<R> {
    xml: quick_xml::Reader<R>,
    /// The bytes that the cells so far stand for, with all their repeats.
    size: u64,
    /// The size up to which there is known to be memory.
    allowed: u64,
    /// The styles that show a time as a duration, whose hours do not start again after a day.
    durations: Vec<String>,
}

/// Every sheet of a `content.xml`.
pub(super) fn read(content: impl BufRead) -> Result<Vec<(calamine::Sheet, Sheet)>, Problem> {
    let mut content = Content {
        xml: quick_xml::Reader::from_reader(content),
        size: 0,
        allowed: SMALL,
        durations: Vec::new(),
    };
    content.xml.config_mut().expand_empty_elements = true;
    let (mut sheets, mut buffer) = (Vec::new(), Vec::new());
    // A sheet is hidden by its style, and the styles come first.
    let (mut style, mut hidden) = (None, Vec::new());
    loop {
        let tag = match content.next(&mut buffer)? {
            Event::Start(tag) => tag,
            Event::End(tag) if tag.name().0 == "office:document-content" => break,
            _ => continue,
        };
        match tag.name().0 {
            "number:time-style" => {
                let is_duration =
                    attribute(&tag, "number:truncate-on-overflow")?.as_deref() == Some("false");
                content.durations.extend(attribute(&tag, "style:name")?.filter(|_| is_duration));
            }
            "style:style" => {
                style = attribute(&tag, "style:name")?;
                if content.shows_duration(&tag, "style:data-style-name")? == Some(true) {
                    content.durations.extend(style.clone());
                }
            }
            "style:table-properties" => {
                let is_hidden = attribute(&tag, "table:display")?.as_deref() == Some("false");
                hidden.extend(style.take().filter(|_| is_hidden));
            }
            "table:table" => {
                let Some(name) = attribute(&tag, "table:name")? else { continue };
                let visible = match attribute(&tag, "table:style-name")? {
                    Some(style) if hidden.contains(&style) => SheetVisible::Hidden,
                    _ => SheetVisible::Visible,
                };
                let about = calamine::Sheet { name, typ: SheetType::WorkSheet, visible };
                sheets.push((about, content.sheet()?));
            }
            _ => {}
        }
    }
    // The archive compares its checksum only once the last byte has been read.
    std::io::copy(content.xml.get_mut(), &mut std::io::sink()).map_err(Problem::damaged)?;
    Ok(sheets)
}

impl<R: BufRead> Content<R> {
    fn next<'a>(&mut self, buffer: &'a mut Vec<u8>) -> Result<Event<'a>, Problem> {
        buffer.clear();
        match self.xml.read_event_into(buffer).map_err(Problem::damaged)? {
            Event::Eof => Err(Problem::damaged("its content ends early")),
            event => Ok(event),
        }
    }

    /// Whether the style that an attribute names is that of a duration, if there is that attribute.
    fn shows_duration(&self, tag: &BytesStart<'_>, key: &str) -> Result<Option<bool>, Problem> {
        Ok(attribute(tag, key)?.map(|style| self.durations.contains(&style)))
    }

    fn sheet(&mut self) -> Result<Sheet, Problem> {
        let (mut sheet, mut buffer, mut inner) = (Sheet::default(), Vec::new(), Vec::new());
        // The rows that the present one stands for, and its values with the columns of each.
        let (mut rows, mut column, mut values) = (0..0, 0, Vec::new());
        // The columns that have been described, and those whose cells are durations by default.
        let (mut described, mut durations) = (0..0, Vec::new());
        loop {
            match self.next(&mut buffer)? {
                Event::Start(tag) => match tag.name().0 {
                    "table:table-column" => {
                        described =
                            span(described.end, count(&tag, "table:number-columns-repeated")?);
                        if self.shows_duration(&tag, "table:default-cell-style-name")? == Some(true)
                        {
                            durations.push(described.clone());
                        }
                    }
                    "table:table-row" => {
                        rows = span(rows.end, count(&tag, "table:number-rows-repeated")?);
                        column = 0;
                    }
                    "table:table-cell" | "table:covered-table-cell" => {
                        let (mut value, repeats) = self.cell(&tag, &mut inner)?;
                        if let Data::DurationIso(text) = &value {
                            let by_default =
                                durations.iter().any(|columns| columns.contains(&column));
                            let own = self.shows_duration(&tag, "table:style-name")?;
                            value = time(text, own.unwrap_or(by_default));
                        }
                        let columns = span(column, repeats);
                        column = columns.end;
                        if value != Data::Empty {
                            values.push((columns, value));
                        }
                    }
                    _ => {}
                },
                Event::End(tag) if tag.name().0 == "table:table-row" && !values.is_empty() => {
                    self.require_room(rows.len(), &values)?;
                    for row in rows.clone() {
                        for (columns, value) in &values {
                            columns.clone().try_for_each(|at| sheet.add((row, at), value))?;
                        }
                    }
                    values.clear();
                }
                Event::End(tag) if tag.name().0 == "table:table" => return Ok(sheet),
                _ => {}
            }
        }
    }

    /// Refuses rows that would not fit, since a few bytes can repeat a cell a billion times.
    fn require_room(&mut self, rows: usize, values: &[(Range<u32>, Data)]) -> Result<(), Problem> {
        let text = values.iter().map(|(columns, value)| match value {
            Data::String(text) | Data::DateTimeIso(text) => {
                columns.len() as f64 * text.len() as f64
            }
            _ => 0.0,
        });
        let width = values.last().map_or(0, |(columns, _)| columns.end);
        let row = f64::from(width) * size_of::<f64>() as f64 + text.sum::<f64>();
        self.size = self.size.saturating_add((rows.max(1) as f64 * row) as u64);
        if self.size > self.allowed {
            self.allowed = self.size.saturating_mul(2);
            // The table that is made of the sheet needs as much again.
            require_memory(self.allowed.saturating_mul(2))?;
        }
        Ok(())
    }

    /// Reads to the end of a cell, and returns its value and how many columns it fills.
    fn cell(&mut self, tag: &BytesStart<'_>, buffer: &mut Vec<u8>) -> Result<(Data, u32), Problem> {
        let (mut value, mut repeats, mut is_computed) = (Data::Empty, 1, false);
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(Problem::damaged)?;
            let written = &attribute.value;
            match attribute.key.0 {
                "table:number-columns-repeated" => {
                    repeats = written.parse().map_err(Problem::damaged)?;
                }
                "office:value" => value = Data::Float(written.parse().map_err(Problem::damaged)?),
                "office:boolean-value" => value = Data::Bool(written.eq_ignore_ascii_case("true")),
                "office:date-value" => value = Data::DateTimeIso(written.to_string()),
                "office:time-value" => value = Data::DurationIso(written.to_string()),
                "office:string-value" if !written.is_empty() => {
                    value = Data::String(unescaped(&attribute)?.into());
                }
                "office:string-value" | "table:formula" => is_computed = true,
                _ => {}
            }
        }
        // An error such as `#N/A` has an empty string or a zero for its value. Only its text tells.
        if value == Data::Empty || is_computed && value == Data::Float(0.0) {
            let text = self.paragraphs(buffer)?;
            let is_error = text.starts_with("Err:")
                || text.strip_prefix('#').is_some_and(|name| name.starts_with(char::is_uppercase));
            if is_computed && is_error {
                value = Data::Error(CellErrorType::NA);
            } else if value == Data::Empty && !text.trim().is_empty() {
                value = Data::String(text);
            }
        } else {
            buffer.clear();
            self.xml.read_to_end_into(tag.name(), buffer).map_err(Problem::damaged)?;
        }
        Ok((value, repeats))
    }

    /// Reads to the end of a cell, and returns its text without that of comments and drawings.
    fn paragraphs(&mut self, buffer: &mut Vec<u8>) -> Result<String, Problem> {
        let (mut text, mut depth) = (String::new(), 0);
        loop {
            match self.next(buffer)? {
                Event::Start(tag) if tag.name().0.starts_with("text:") => {
                    depth += 1;
                    match tag.name().0 {
                        "text:p" | "text:line-break" if !text.is_empty() => text.push('\n'),
                        "text:tab" => text.push('\t'),
                        "text:s" => {
                            text += &" ".repeat(count(&tag, "text:c")?.min(MOST_SPACES) as usize);
                        }
                        _ => {}
                    }
                }
                Event::Start(tag) => {
                    let skipped = self.xml.read_to_end_into(tag.name(), &mut Vec::new());
                    skipped.map_err(Problem::damaged)?;
                }
                Event::Text(part) if depth > 0 => text += &part.xml10_content(),
                Event::GeneralRef(name) => {
                    text += &unescape(&format!("&{};", &*name)).map_err(Problem::damaged)?;
                }
                Event::End(_) if depth == 0 => return Ok(text),
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
    }
}

/// A time value such as `PT7H5M0S`, as a number of seconds if it is a duration and otherwise as the
/// time of day.
fn time(text: &str, is_duration: bool) -> Data {
    match text.parse().map(|time: SignedDuration| time.as_secs_f64()) {
        Ok(seconds) if is_duration => Data::Float(seconds),
        Ok(seconds) => Data::String(clock(seconds)),
        Err(_) => Data::String(text.to_owned()),
    }
}

fn span(start: u32, length: u32) -> Range<u32> {
    start..start.saturating_add(length)
}

fn unescaped<'a>(attribute: &Attribute<'a>) -> Result<Cow<'a, str>, Problem> {
    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Problem::damaged)
}

fn attribute(tag: &BytesStart<'_>, key: &str) -> Result<Option<String>, Problem> {
    let found = tag.try_get_attribute(key).map_err(Problem::damaged)?;
    found.map(|attribute| Ok(unescaped(&attribute)?.into())).transpose()
}

/// An attribute that counts something, and is left out where the count is one.
fn count(tag: &BytesStart<'_>, key: &str) -> Result<u32, Problem> {
    attribute(tag, key)?.map_or(Ok(1), |count| count.parse().map_err(Problem::damaged))
}
