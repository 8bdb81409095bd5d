//! Orange's tables, which have tabs between their fields.
//!
//! The header is three lines, with the columns' names, types and roles. It may also be one line, in
//! which letters before a name give the role and the type, as in `cD#species`.

use std::borrow::Cow;

use super::by_line::{Grammar, LineReader, NewRow, utf8};
use super::records::Records;
use crate::error::{Error, Problem};
use crate::read::format::Format;
use crate::read::options::Delimiter;
use crate::table::cell::Decimal;
use crate::table::declared::{Declared, Headings, Kind, Part};
use crate::table::origin::Origin;

pub(super) struct Header {
    columns: Vec<(String, Declared)>,
    lines: usize,
}

impl Header {
    /// The header at the start of the text of a file called `name`, if it is Orange's.
    pub fn find(text: &str, name: &str) -> Option<Self> {
        let mut lines = text.lines();
        let (names, is_named) = (lines.next()?, name.ends_with(".tab"));
        if !is_named && !names.contains('\t') {
            return None;
        }
        let names = fields(names).ok()?;
        let mut next = || fields(lines.next()?).ok().filter(|fields| fields.len() <= names.len());
        let full = next().zip(next()).and_then(|(types, roles)| {
            // Rows of single letters could pass for types and roles.
            let is_spelt_out = roles.iter().any(|role| role == "class" || role == "meta")
                && roles.iter().any(|role| role.is_empty());
            Self::in_three_lines(&names, &types, &roles).filter(|_| is_named || is_spelt_out)
        });
        full.or_else(|| Self::in_one_line(&names).filter(|_| is_named))
    }

    fn in_three_lines(names: &[Cow<str>], types: &[Cow<str>], roles: &[Cow<str>]) -> Option<Self> {
        let mut columns = Vec::new();
        for (at, name) in names.iter().enumerate() {
            let mut declared = Declared::default();
            match types.get(at).map_or("", |field| field) {
                "" => {}
                // A column's categories may be listed in place of its type.
                values if values.contains(' ') => declared.kind = Some(Kind::Category),
                word => declared.kind = Some(kind(word)?),
            }
            let words = roles.get(at).map_or("", |field| field);
            // Notes of the form `key=value` may follow the role.
            for word in words.split_whitespace().take_while(|word| !word.contains('=')) {
                declared.part = Some(part(word)?);
            }
            columns.push((name.to_string(), declared));
        }
        let has_type = types.iter().any(|field| kind(field).is_some());
        let has_role = columns.iter().any(|(_, declared)| declared.part.is_some());
        (has_type || has_role).then_some(Self { columns, lines: 3 })
    }

    fn in_one_line(names: &[Cow<str>]) -> Option<Self> {
        let flagged = |name: &str| {
            let (flags, name) = name.split_once('#')?;
            let mut declared = Declared::default();
            for flag in flags.matches(|_| true) {
                match flag {
                    "C" | "D" | "S" | "T" => declared.kind = kind(&flag.to_ascii_lowercase()),
                    _ => declared.part = Some(part(flag)?),
                }
            }
            (1..=2).contains(&flags.len()).then(|| (name.to_owned(), declared))
        };
        let column =
            |name: &Cow<str>| flagged(name).unwrap_or((name.to_string(), Declared::default()));
        let has_flags = names.iter().any(|name| flagged(name).is_some());
        has_flags.then(|| Self { columns: names.iter().map(column).collect(), lines: 1 })
    }
}

fn kind(word: &str) -> Option<Kind> {
    match word {
        "c" | "continuous" | "n" | "numeric" => Some(Kind::Number),
        "d" | "discrete" | "categorical" => Some(Kind::Category),
        "s" | "string" | "text" => Some(Kind::Text),
        "t" | "time" => Some(Kind::Date),
        _ => None,
    }
}

fn part(word: &str) -> Option<Part> {
    match word {
        "c" | "class" => Some(Part::Label),
        "w" | "weight" => Some(Part::Weight),
        "m" | "meta" | "i" | "ignore" => Some(Part::Aside),
        _ => None,
    }
}

fn fields(line: &str) -> Result<Vec<Cow<'_, str>>, Problem> {
    let mut fields = Vec::new();
    Records::new(line, Delimiter::TAB, Decimal::Point).read(&mut fields).map(|()| fields)
}

pub(super) fn open(
    header: Header,
    mut reader: LineReader,
    origin: &mut Origin,
) -> Result<Box<dyn Format>, Error> {
    let mut headings = Headings::default();
    (header.columns.iter().try_for_each(|(name, declared)| headings.push(name, *declared)))
        .and_then(|()| headings.describe(origin))
        .map_err(|problem| origin.error(problem))?;
    (origin.form, origin.is_table) = ("Orange's format".into(), true);
    reader.skip(header.lines, origin)?;
    Ok(reader.into_rows(Orange, None, origin))
}

struct Orange;

impl Grammar for Orange {
    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem> {
        // Orange has two more ways to write a missing cell.
        fn push(field: &str, row: &mut NewRow<'_>) -> Result<(), Problem> {
            row.push(if matches!(field, "~" | ".") { "" } else { field })
        }
        let mut rest = utf8(line)?;
        if rest.contains('"') {
            return fields(rest)?.iter().try_for_each(|field| push(field, row));
        }
        loop {
            rest = row.push_numbers(rest, b'\t', usize::MAX);
            let Some((field, after)) = rest.split_once('\t') else {
                return push(rest.trim_ascii(), row);
            };
            push(field.trim_ascii(), row)?;
            rest = after;
        }
    }
}
