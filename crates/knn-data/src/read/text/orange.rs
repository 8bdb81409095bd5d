//! The header of Orange's tables. Their rows are text with tabs between the fields.
//!
//! The header is three lines, with the columns' names, types and roles. It may also be one line, in
//! which letters before a name give the role and the type, as in `cD#species`.

use std::borrow::Cow;

use super::records::{Position, Records, first_line};
use crate::error::Error;
use crate::read::options::Delimiter;
use crate::table::cell::Decimal;
use crate::table::declared::{Declared, Headings, Kind, Part};
use crate::table::origin::Origin;

pub(super) struct Header {
    columns: Vec<(String, Declared)>,
    /// Where the rows start.
    pub end: Position,
}

impl Header {
    /// The header at the start of the text of a file called `name`, if it is Orange's.
    pub fn find(text: &str, name: &str) -> Option<Self> {
        let is_named = name.ends_with(".tab");
        if !is_named && !first_line(text).contains('\t') {
            return None;
        }
        let mut records = Records::new(text, Delimiter::TAB, Decimal::Point);
        let mut next = || {
            let mut fields = Vec::new();
            (!records.is_done() && records.read(&mut fields).is_ok())
                .then_some((fields, records.at))
        };
        let (names, after_names) = next()?;
        let mut next = || next().filter(|(fields, _)| fields.len() <= names.len());
        let full = next().zip(next()).and_then(|((types, _), (roles, end))| {
            // Rows of single letters could pass for types and roles.
            let is_spelt_out = roles.iter().any(|role| role == "class" || role == "meta")
                && roles.iter().any(|role| role.is_empty());
            Self::in_three_lines(&names, &types, &roles, end).filter(|_| is_named || is_spelt_out)
        });
        full.or_else(|| Self::in_one_line(&names, after_names).filter(|_| is_named))
    }

    fn in_three_lines(
        names: &[Cow<str>],
        types: &[Cow<str>],
        roles: &[Cow<str>],
        end: Position,
    ) -> Option<Self> {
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
        (has_type || has_role).then_some(Self { columns, end })
    }

    fn in_one_line(names: &[Cow<str>], end: Position) -> Option<Self> {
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
        has_flags.then(|| Self { columns: names.iter().map(column).collect(), end })
    }

    /// Records the columns in `origin`.
    pub fn describe(&self, origin: &mut Origin) -> Result<(), Error> {
        let mut headings = Headings::default();
        origin.form = "Orange's format".into();
        origin.markers = &["~", "."];
        (self.columns.iter().try_for_each(|(name, declared)| headings.push(name, *declared)))
            .and_then(|()| origin.set_columns(headings))
            .map_err(|problem| origin.error(problem))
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
